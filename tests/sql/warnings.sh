#!/bin/sh
# Comparisons that cannot mean what was wanted draw one warning, and their neighbours none.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

# says WARNING TABLE CONDITION
says() {
	"$histql" -t "$HISTQL_SOURCE/tests/schema/6.12" "EXPLAIN SELECT 1 FROM $2 WHERE $3" >out 2>err
	tap_like "$2: $3" "$? $(wc -l <err) $(cat err)" "0 $((${#1} > 0)) ${1:+histql: warning: *$1*}"
}

says 'write 75.073697s' sched_switch 'ts BETWEEN 75.073697 AND 75.128079'
says 'write 75s' wakeups '75.000000 < ts'
says 'write 1.5s' '(SELECT max(ts) AS last FROM kfree)' 'last IN (1.5, 2.5)'
says '' sched_switch 'ts BETWEEN 75.073697s AND 75.128079s'
says '' sched_switch 'ts > 7.5e10 AND ts > 0 AND ts / 1e9 > 75.07'
says '' wakeups 'latency > 1.5'

long=a-very-long-process-name
for table in kfree sched_waking wakeups syscalls '(SELECT comm FROM kfree GROUP BY 1)'; do
	says 'at 15 bytes, so *comm never matches a text of 24' "$table" "comm = '$long'"
done
says 'text of 16' sched_switch "'0123456789abcdef' != next_comm"
says 'text of 24' kfree "comm IN ('sh', '$long', '${long}s')"
says 'text of 24' kfree "CASE comm WHEN '$long' THEN 1 END"
says 'text of 16' kfree "comm LIKE '%0123456789abcde_%'"
says 'text of 16' kfree "comm GLOB '0123456789abcde[a-z]'"
says 'rwbs is a char?*never matches a text of 24' block_rq_issue "rwbs = '$long'"
says '' kfree "comm = '0123456789abcde' OR comm < '$long'"
says '' kfree "comm LIKE '%%0123456789abcde%' OR comm GLOB '*[a-z][abcdefghijklmnopq]*'"
says '' sched_process_exec "filename = '$long'"

# A raw number is true, but its name may be that of another call. The call's own event is exact.
says '32-bit programs' sys_enter "syscall_name(id) LIKE 'write%'"
says '32-bit programs' sys_exit "id IN ('writev', 'read')"
says '32-bit programs' sys_exit "syscall_name(id) = 'exit'"
says '' sys_enter "id IN (20, 0)"
says '' sys_enter "id = 'read'"
says '' syscalls "name LIKE 'write%'"

recording=$HISTQL_SOURCE/examples/wakeups.dat
shown=$("$histql" -i "$recording" 'SELECT ts FROM sched_switch LIMIT 1' | tail -n 1 | tr -d ' ')
expect 'a time from a table works once it has its unit' 0 'n?1' '' -i "$recording" -F csv \
	"SELECT count(*) > 0 AS n FROM sched_switch WHERE ts BETWEEN ${shown}s - 1us AND ${shown}s + 1us"
tap_done
