#!/bin/sh
# irqs_off and preempt_off, and their tools.
# only on: 6.12-debug
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

ours="sym(caller) = '_raw_spin_lock_irq' AND sym(parent) = '__set_current_blocked'"
for view in irqs_off preempt_off; do
	tool=$(echo $view | tr _ -)
	tap_case "$tool runs in triggers" histql -F csv -o rows --engine kernel --set top=1000 --tool "$tool" \
		-- ./masks
	# shellcheck disable=SC2016
	tap_ok 'and names who began the sections' awk -F, '{ print }
		$1 == "_raw_spin_lock_irq" && $2 == "__set_current_blocked" { ok = $3 >= 50 && 0 < $4 && $4 <= $5 }
		END { exit !ok }' rows

	# Each lies within one of the calls, so it has the right start and the right end.
	answer_once "each call has one section of $view" 50,50,masks --only \
		"SELECT count(*), count(*) FILTER (WHERE s.ts + s.latency < c.ts + c.latency), max(s.comm)
		 FROM syscalls c JOIN $view s ON s.pid = c.pid AND s.ts BETWEEN c.ts AND c.ts + c.latency
		 WHERE c.name = 'rt_sigprocmask' AND c.comm = 'masks' AND $ours" -- ./masks
done

has_stack() {
	histql -F folded --only 'SELECT stack, count(*) FROM irqs_off GROUP BY 1' -- ./masks >out
	grep 'sys_rt_sigprocmask;.*__set_current_blocked;.* 50$' out
}
tap_case 'the stack is that of the start' has_stack
tap_done
