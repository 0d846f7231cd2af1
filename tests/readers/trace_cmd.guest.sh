#!/bin/sh
# Real files of trace-cmd and of --record, which libtracecmd and `trace-cmd report` must read alike.
# quick on: none
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

cp "$HISTQL_BUILD/histql" . || exit
PATH=$PWD:$PATH
reference=$HISTQL_BUILD/tests/readers/reference
instance=/sys/kernel/tracing/instances/theirs

extracts() {
	mkdir "$instance" && echo 1 >"$instance/events/rcu/rcu_utilization/enable" &&
		echo 1 >"$instance/events/sched/enable" && sleep 0.01 && echo 0 >"$instance/tracing_on" &&
		trace-cmd extract -B theirs -o zstd.dat
	status=$?
	[ ! -d "$instance" ] || rmdir "$instance"
	[ "$status" = 0 ] && trace-cmd convert --file-version 6 -i zstd.dat -o 6.dat &&
		"$reference" zstd.dat 6.dat
}
tap_case "an instance's records and all formats, in versions 6 and 7" extracts

reports_strings() {
	trace-cmd report zstd.dat | sed -n 's/.* rcu_utilization: *//p' >theirs && [ -s theirs ] &&
		histql -F csv -i zstd.dat 'SELECT s FROM rcu_utilization' | sed 1d | diff - theirs
}
tap_case 'strings behind pointers' reports_strings

reports_recorded() {
	histql -F csv --record ours.dat "SELECT comm, sig, stack IS NULL FROM signal_generate
		WHERE sig = 10" -- sh -c 'trap "" USR1; kill -USR1 $$; kill -USR1 $$' &&
		"$reference" ours.dat && trace-cmd report ours.dat >shown && cat shown &&
		[ "$(grep -c 'sh-.*signal_generate: *sig=10' shown)" = 2 ] &&
		[ "$(grep -c '=> .*sys_kill' shown)" -ge 2 ]
}
tap_case 'a file of --record, with stacks' reports_recorded

reports_capture() {
	histql --size 1024 --capture frozen.dat "SELECT max(latency) FROM wakeups
		CAPTURE 'sched:*', 'function:vfs_*' ON MAX(latency)" -- sleep 0.1 &&
		"$reference" frozen.dat && trace-cmd report -t frozen.dat >shown || return
	sed -n 's/.* \([0-9]*\)\.\([0-9]*\): sched_switch:.*/\1\2/p' shown >theirs && [ -s theirs ] &&
		histql -F csv -i frozen.dat 'SELECT ts FROM sched_switch' | sed 1d | diff - theirs
}
tap_case 'a capture' reports_capture
tap_done
