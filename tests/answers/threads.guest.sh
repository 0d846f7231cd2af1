#!/bin/sh
# More threads than the triggers take, so that the process takes the rest. See churn.c.
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

seeks='FROM sys_enter_lseek e JOIN sys_exit_lseek x USING (common_pid) WHERE e.fd = 777'

answer_once 'system calls' 300 --size 512 --only \
	"SELECT count(*) FILTER (WHERE name = 'prctl') / 2 FROM syscalls" -- churn 300
answer_once 'wake-ups' churned,300 --size 256 \
	"SELECT comm, count(*) FROM wakeups WHERE comm = 'churned' GROUP BY 1" -- churn 300
answer_once 'aggregates of both shares' 300,45150,1,300,150.5,1 --size 256 \
	"SELECT count(*), sum(e.offset), min(e.offset), max(e.offset), avg(e.offset),
		min(x.ts - e.ts) > 0 $seeks" -- churn 300
tap_done
