#!/bin/sh
# stack_used, against the stack pointer that another probe takes; and what a kernel lacks.
# only on: 6.1 6.12 6.12-rt 6.12-debug 6.18 newest
# quick on: 6.1 newest
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

# A system call is given the user's registers, which lie in the last page of the stack.
call=__x64_sys_rt_sigprocmask
echo "p:own/call $call regs=\$arg1:u64 sp=\$stack:u64" >>/sys/kernel/tracing/dynamic_events
for engine in $engines; do
	answer_once "it is the distance to the stack's end, engine $engine" 50,1 --engine "$engine" --only \
		"SELECT k.n, k.used = o.used
		 FROM (SELECT count(*) n, sum(stack_used) used FROM kprobe('$call') WHERE comm = 'masks') k,
		      (SELECT sum(regs / 4096 * 4096 + 4096 - sp) used FROM own.call
		       WHERE common_pid IN (\$target)) o" -- ./masks
done
echo '-:own/call' >>/sys/kernel/tracing/dynamic_events

# The kernel may start each call's stack at a random depth.
deepest() {
	echo "SELECT max(stack_used) FROM kprobe('$call');" |
		cat - "$HISTQL_SOURCE/examples/deepest-stack.sql" >both.sql
	histql -F csv --size 1024 --only --at-once --set "function=$call" -f both.sql -- ./masks >out
	cat out
	grep -q "^$(sed -n 2p out),$call,masks,.*$call+.*;" out
}
tap_case 'deepest-stack gives the maximum, and its frames' deepest

answer_once 'it is NULL in an interrupt' 1,0 \
	"SELECT count(*) > 0, count(stack_used) FROM kprobe('hrtimer_interrupt')" -- sleep 0.01

lacks() {
	got=$(outcome -d 1ms "$1")
	cat err
	[ "$got" = 'status 1' ] && grep -q "$2" err
}
if [ "$HISTQL_KERNEL" = 6.1 ]; then
	tap_case 'timerlat() names its option' lacks 'SELECT * FROM timerlat(1ms)' CONFIG_TIMERLAT_TRACER
	tap_case 'so does irqs_off' lacks 'SELECT * FROM irqs_off' CONFIG_IRQSOFF_TRACER
	tap_case 'and preempt_off' lacks 'SELECT * FROM preempt_off' CONFIG_PREEMPT_TRACER
fi
tap_done
