#!/bin/bash
# Nothing stays behind that cannot be removed, after a kill or when a module is to be unloaded.
# only on: 6.1 6.18 newest
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

# A module with events, that nothing else holds.
commits='FROM jbd2_start_commit a JOIN jbd2_end_commit b USING (common_pid)'

killed() {
	histql --engine kernel --size 128 "$1" -- sh -c "kill -KILL \$PPID"
	[ -d "$(echo "$tracefs"/instances/histql_????????????)" ] && histql --cleanup
}

module_stays() {
	! rmmod jbd2 && [ -d "$tracefs"/events/jbd2 ]
}

run_holds_module() {
	modprobe jbd2 && start "$@" && module_stays || return
	finish
	expect 0 0 && rmmod jbd2
}

view_holds_module() {
	modprobe jbd2 && histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) $commits" &&
		module_stays || return
	run 'SELECT * FROM seeks; DROP MATERIALIZED VIEW seeks' && expect 0 0 && rmmod jbd2
}

script_holds_module() {
	modprobe jbd2 && histql --emit "SELECT count(*) $commits" >script && sh script &&
		module_stays && sh script remove && rmmod jbd2
}

cleanup_frees_module() {
	modprobe jbd2 && killed "SELECT count(*) $commits" && rmmod jbd2
}

add_bystanders
# Some kernels print these three's triggers in a way that they do not take back.
check 'a killed join on the CPU is cleaned up' killed 'SELECT histogram(latency) FROM irqs'
check 'so is a self-join that divides' killed "SELECT max(b.count / 1000 - a.cpu)
	FROM sys_enter_read a JOIN sys_enter_read b USING (common_pid)"
check 'so is a query of markers' killed 'SELECT count(*) FROM ftrace.print'
check 'a join holds its module' run_holds_module --engine kernel "SELECT count(*) $commits"
check 'so does the user engine' run_holds_module --engine user "SELECT count(*) $commits"
check 'so does a view' view_holds_module
check 'so does a script' script_holds_module
check 'cleaning up lets the module go' cleanup_frees_module
tap_done
