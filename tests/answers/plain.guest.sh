#!/bin/sh
# Ordinary queries, whose answers follow from steady.c.
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

writes='FROM sys_enter_write WHERE fd IN (777, 778)'
pairs='FROM sys_enter_write e JOIN sys_exit_write x USING (common_pid)'

answer 'a count and a sum' 100,5050 "SELECT count(*), sum(count) $writes" -- steady
answer 'no events' 0, 'SELECT count(*), sum(count) FROM sys_enter_write WHERE fd = 779' -- steady
answer 'groups, with their least and greatest' '777,50,1,99 778,50,2,100' \
	"SELECT fd, count(*), min(count), max(count) $writes GROUP BY fd" -- steady
answer 'arithmetic in a key' '0,49 1,50 2,1' "SELECT count / 50, count(*) $writes GROUP BY 1" -- steady
answer 'percentiles' 50,90 "SELECT percentile(count, 50), percentile(count, 90) $writes" -- steady
answer 'a join' 50,2550,2550 \
	"SELECT count(*), sum(e.count), sum(x.ret) $pairs WHERE e.fd = 778" -- steady
answer 'latencies are positive' 50,1 \
	"SELECT count(*), min(x.ts - e.ts) > 0 $pairs WHERE e.fd = 778" -- steady
answer 'a stream of pairs' '96,96 98,98 100,100' \
	"SELECT e.count, x.ret $pairs WHERE e.fd = 778 AND e.count > 94" -- steady
answer 'text as a key and in a filter' 'three,3 two,2' \
	"SELECT newcomm, count(*) FROM task_rename WHERE newcomm GLOB 't[hw]*' GROUP BY 1" -- steady
answer 'text of any length' "$PWD/steady,1" \
	"SELECT filename, count(*) FROM sched_process_exec WHERE filename LIKE '%steady' GROUP BY 1" \
	-- "$PWD/steady"
answer 'a kprobe' 100 --only "SELECT count(*) FROM kprobe('ksys_write')" -- steady
answer 'a uprobe' 100 "SELECT count(*) FROM uprobe('$PWD/steady', 'probed')" -- steady
answer 'a built-in view' 6 --only "SELECT count(*) FROM syscalls WHERE name = 'kill'" -- steady

if [ "$engines" != auto ]; then
	histql "CREATE MATERIALIZED VIEW sizes AS SELECT fd, sum(count) AS bytes $writes GROUP BY fd" &&
		steady && steady
	answer_once 'a materialized view counts with no process' '777,5000 778,5100' 'SELECT * FROM sizes'
	tap_ok 'and is dropped' histql 'DROP MATERIALIZED VIEW sizes'
fi
tap_done
