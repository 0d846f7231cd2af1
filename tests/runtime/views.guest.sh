#!/bin/bash
# Materialized views outlive their maker, and go only when they are dropped.
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

drop='DROP MATERIALIZED VIEW seeks'
stored=/run/histql/seeks.view

counts_with_no_process() {
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT e.whence AS w, count(*) AS n, max(e.offset) AS top
		$pairs GROUP BY 1" || return
	work seek 5
	histql --cleanup
	run 'SELECT n, top FROM seeks' && expect 0 5,5 || return
	work seek 7
	run 'SELECT sum(n) + 1, max(top) FROM Seeks WHERE w = 0' && expect 0 13,7 || return
	run 'SHOW VIEWS' && expect 0 '*seeks,materialized*' || return
	run "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) $seeks" && expect 2 || return
	[ "$(stat -c %u:%a /run/histql "$stored" | xargs)" = '0:700 0:600' ] || return
	# Another container's cleanup sees no definition, and must leave the view all the same.
	unshare -m sh -c 'mount -t tmpfs none /run && histql --cleanup'
	run 'SELECT n FROM seeks' && expect 0 12 && histql "$drop"
}

# refuses SED-SCRIPT MESSAGE
refuses() {
	sed "$1" original >"$stored"
	run 'SELECT * FROM seeks'
	expect 1 '' "$2" >/dev/null || expect 2 '' "$2"
}

distrusts_its_file() {
	histql --size 128 "CREATE MATERIALIZED VIEW seeks AS SELECT offset, count(*) $seeks GROUP BY 1" &&
		cp "$stored" original || return
	refuses '1s/"format":2/"format":3/' '*format 3*' && refuses "\$d" '*damaged*' &&
		refuses 's/size=128/size=256/' '*damaged*' || return
	chmod o+w "$stored"
	refuses '' '*others than root*' || return
	chmod o-w "$stored"
	work seek 130
	run 'SELECT count(*) FROM seeks' && expect 3 128 '* 2 *' && histql "$drop"
}

rows_become_an_event() {
	local recorder=$tracefs/instances/recorder
	# shellcheck disable=SC2016
	local firing='hist:keys=pid:v1=0+pid:onmatch(task.task_newtask).trace(seeks,$v1)'
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT CAST(e.offset AS u64) AS at $pairs" || return
	run "CREATE MATERIALIZED VIEW v AS SELECT cpu $seeks" && expect 2 '' '*two letters*' || return
	mkdir "$recorder"
	echo 1 >"$recorder"/events/synthetic/seeks/enable
	run "$drop" && expect 1 '' '*used by the instance recorder*' || return
	echo 0 >"$recorder"/events/synthetic/seeks/enable
	# A trigger that fires the event shows only when the event will not go.
	echo "$firing if pid == 0" >>"$recorder"/events/task/task_newtask/trigger || return
	run "$drop"
	echo "!$firing if pid == 0" >>"$recorder"/events/task/task_newtask/trigger
	rmdir "$recorder"
	expect 1 '' '*another tool*' || return
	run 'SELECT at FROM synthetic.seeks' -- work seek 2
	expect 0 '1 2' && histql "$drop"
}

recorders_are_ready() {
	(($(find /proc/[0-9]*/fd -lname '*/recorder/per_cpu/*/trace_pipe_raw' 2>/dev/null | wc -l) >= $(nproc)))
}

# trace-cmd records nothing if its command ends before its readers have begun.
seek_when_recorded() {
	await recorders_are_ready && sleep 0.5 && work seek 3
}

# trace-cmd resets the tracing state that it finds, so it gets an instance of its own.
trace_cmd_records_rows() {
	export -f await recorders_are_ready seek_when_recorded
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT CAST(offset AS u64) AS at $seeks" &&
		trace-cmd record -o rows.dat -B recorder -e synthetic:seeks bash -c seek_when_recorded &&
		histql "$drop" || return
	run -i rows.dat 'SELECT at FROM seeks'
	expect 0 '1 2 3'
}

drop_names_a_process() {
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) AS n $seeks" || return
	work seek 2
	exec 8<"$(echo "$tracefs"/instances/histql_????????????)/tracing_on"
	run "$drop" 8<&-
	exec 8<&-
	expect 1 '' "*used by process $BASHPID*" || return
	run 'SELECT n FROM seeks' && expect 0 2 && histql "$drop"
}

row_view_reports_its_losses() {
	histql --size 128 "CREATE MATERIALIZED VIEW seeks AS SELECT a.whence FROM sys_enter_lseek a
		JOIN sys_enter_close b ON a.offset = b.fd AND a.fd = 777" || return
	work seek 130
	run 'SELECT count(*) FROM seeks' -- true && expect 0 || return
	run 'SELECT count(*) FROM synthetic.seeks' -- work seek 200 && expect 3 '*' '* 72 *' || return
	run 'CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM seeks; SELECT * FROM total;
		DROP MATERIALIZED VIEW total'
	expect 3 '*' '* 74 *' && histql "$drop"
}

# No workload can make a latency negative, so a trigger stands in for one.
latency_keeps_its_sign() {
	local file=$tracefs/instances/bystander/events/syscalls/sys_enter_lseek/trigger
	# shellcheck disable=SC2016
	local firing='hist:keys=fd:v1=0+offset-6:onmatch(syscalls.sys_enter_lseek).trace(seeks,$v1)'
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT latency FROM wakeups WHERE pid = 1" &&
		echo "$firing if fd == 777" >>"$file" || return
	run 'SELECT min(latency) FROM seeks' -- work seek 1
	echo "!$firing if fd == 777" >>"$file"
	histql "$drop" && expect 0 -5
}

abandoned_row_view_goes() {
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT cpu $seeks" || return
	echo "-:synthetic/$(basename "$tracefs"/events/synthetic/histql_*_kept)" >>"$tracefs"/dynamic_events
	histql --cleanup
}

listed_or_fails() {
	with_fault "allocation:$1" 'SHOW VIEWS'
	[ "$status" = 1 ] || expect 0 '*seeks*'
}

never_hidden() {
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) AS n $seeks" &&
		count_moments 'SHOW VIEWS' && expect 0 '*seeks*' &&
		sweep 1 1 "$allocations" listed_or_fails || return
	histql "$drop"
}

add_bystanders
check 'a lack of memory hides no view' never_hidden
check "a row view's losses are those of its readers" row_view_reports_its_losses
check "a row view's latency keeps its sign" latency_keeps_its_sign
check 'a row view that is given up is cleaned up whole' abandoned_row_view_goes
check 'an aggregate counts with no process, and reading never resets it' counts_with_no_process
check 'a definition that is foreign, damaged or writable is refused' distrusts_its_file
check 'a row view is an event, and stays whole while it is used' rows_become_an_event
check 'DROP names a process that holds the view open' drop_names_a_process
remove_bystanders
trap - EXIT
tap_case 'trace-cmd records a row view' trace_cmd_records_rows
tap_done
