#!/bin/bash
# The trace that examples/wakeup-worst-trace.sql captures must hold the wake-up and the switch
# that its result names.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

# worst LEAST COMMAND...: LEAST is a latency in ns that the command is sure to cause.
worst() {
	local least=$1
	shift
	"$HISTQL_BUILD/histql" -F csv -o rows --capture trace \
		-f "$HISTQL_SOURCE/examples/wakeup-worst-trace.sql" -- "$@" || return
	cat rows
	IFS=, read -r ts cpu pid _ prio latency < <(tail -n +2 rows)
	((prio < 100 && latency >= least)) || return
	# The trace has timestamps of its own, so its last wait of the task need only overlap ours.
	awk -v woken="$ts" -v ran="$((ts + latency))" -v pid="$pid" -v cpu="$cpu" '
		function now() {
			match($0, / [0-9]+\.[0-9]+: /)
			return substr($0, RSTART, RLENGTH - 2) * 1e9
		}
		/ sched_waking: / && index($0, " pid=" pid " ") { waking = now() }
		/ sched_switch: / && index($0, " next_pid=" pid " ") {
			named = waking && waking <= ran && now() >= woken &&
				index($0, sprintf("[%03d]", cpu))
			waking = 0
		}
		END { exit !named }' trace && return
	grep "pid=$pid " trace | tail
	return 1
}

tap_case 'beside cyclictest' worst 1 cyclictest -q -m -p 80 -t 2 -i 10000 -l 100
tap_case 'two waits that overlap' worst 200000000 "$HISTQL_BUILD/tests/examples/workload" starves
tap_done
