#!/bin/sh
# ASOF JOIN, whose triggers must read a state again and again. The answers follow from steady.c.
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

answer 'arithmetic leaves the state, and an event is not its own' '10,40,820 50,50,1275' \
	"SELECT s.count, count(*), sum(e.count - s.count) FROM sys_enter_write e
	 ASOF JOIN sys_enter_write s ON e.pid = s.pid AND e.ts > s.ts AND s.fd = 778 AND s.count IN (10, 50)
	 WHERE e.fd IN (777, 778) GROUP BY 1" -- steady
answer 'a pairing as the state' 6,600,1 --only \
	"SELECT count(*), sum(w.ret), min(e.ts - w.ts) > 0 FROM sys_enter_kill e
	 ASOF JOIN (SELECT a.ts, a.pid, x.ret FROM sys_enter_write a JOIN sys_exit_write x USING (common_pid)) w
	 ON e.common_pid = w.pid AND e.ts >= w.ts" -- steady
answer 'WHERE brings no older state back' 'one three three three' --only \
	"SELECT s.newcomm FROM sys_enter_kill e ASOF JOIN task_rename s USING (common_pid, ts)
	 WHERE s.newcomm != 'two'" -- steady
tap_done
