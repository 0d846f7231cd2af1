#!/bin/sh
# What was traced from boot, and the forms that only the top-level buffer has.
# boot with: trace_event=initcall:initcall_start,initcall:initcall_finish
# only on: 6.12 newest
# quick on: newest
# shellcheck source=tests/readers/same.sh
. "$HISTQL_SOURCE/tests/readers/same.sh"
top=/sys/kernel/tracing
events=$(cat $top/set_event)

cat $top/trace >before
tap_is 'the calls made at boot are paired' \
	"$(rows $top/trace 'SELECT count(*), count(*) > 100, min(s.ts) < 60s FROM initcall_start s
		JOIN initcall_finish f ON s.func = f.func AND s.common_pid = f.common_pid' | tail -n +2)" \
	"$(grep -c ' initcall_finish: ' before),1,1"
tap_ok 'and are still there' cmp before $top/trace

record $top
rows $top/trace "$timed" >wanted
# It fails once it would have to wait.
dd if=$top/trace_pipe iflag=nonblock bs=64k >pipe 2>/dev/null
tap_ok 'trace_pipe' same wanted pipe "$timed"

record $top
rows $top/trace "$untimed" >wanted
echo z >/proc/sysrq-trigger
# The console may lag behind. The dump is between two lines of dashes.
until [ "$(grep -ac -- '--------------' /run/job/console)" -ge 2 ]; do sleep 0.1; done
tap_ok 'the console after SysRq-z' same wanted /run/job/console "$untimed"
dmesg -r >log
tap_ok "and the kernel's log" same wanted log "$untimed"

echo "$events" >$top/set_event
echo 1 >$top/tracing_on
tap_done
