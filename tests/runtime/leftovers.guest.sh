#!/bin/bash
# Nothing stays behind that cannot be removed, after a kill or when a module is to be unloaded.
# symbols: live
# quick on: newest
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

# A module with events, that no other module or suite uses.
sends='FROM nbd_header_sent a JOIN nbd_payload_sent b USING (common_pid)'

killed() {
	histql --engine kernel --size 128 "$1" -- sh -c "kill -KILL \$PPID"
	[ -d "$(echo "$tracefs"/instances/histql_????????????)" ] && histql --cleanup
}

module_stays() {
	! rmmod nbd && [ -d "$tracefs"/events/nbd ]
}

run_holds_module() {
	modprobe nbd nbds_max=0 && start "$@" && module_stays || return
	finish
	expect 0 0 && rmmod nbd
}

view_holds_module() {
	modprobe nbd nbds_max=0 && histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) $sends" &&
		module_stays || return
	run 'SELECT * FROM seeks; DROP MATERIALIZED VIEW seeks' && expect 0 0 && rmmod nbd
}

script_holds_module() {
	modprobe nbd nbds_max=0 && histql --emit "SELECT count(*) $sends" >script && sh script &&
		module_stays && sh script remove && rmmod nbd
}

cleanup_frees_module() {
	modprobe nbd nbds_max=0 && killed "SELECT count(*) $sends" && rmmod nbd
}

add_bystanders
# Some kernels print these three's triggers in a way that they do not take back.
check 'a killed join on the CPU is cleaned up' killed 'SELECT histogram(latency) FROM irqs'
check 'so is a self-join that divides' killed "SELECT max(b.count / 1000 - a.cpu)
	FROM sys_enter_read a JOIN sys_enter_read b USING (common_pid)"
check 'so is a query of markers' killed 'SELECT count(*) FROM ftrace.print'
check 'a join holds its module' run_holds_module --engine kernel "SELECT count(*) $sends"
check 'so does the user engine' run_holds_module --engine user "SELECT count(*) $sends"
check 'so does a view' view_holds_module
check 'so does a script' script_holds_module
check 'cleaning up lets the module go' cleanup_frees_module
tap_done
