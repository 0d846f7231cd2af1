#!/bin/bash
# A view is read while it runs: in intervals too, and with all the losses that a run would report.
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

drop='DROP MATERIALIZED VIEW seeks'
calls="FROM calls('./work', 'fibonacci')"

recursion_is_a_loss() {
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) $calls;
		CREATE MATERIALIZED VIEW finished AS SELECT duration $calls" && work recurse 1 || return
	run 'SELECT * FROM seeks' && expect 0 1 || return
	run 'SELECT count(*) FROM finished' -- work recurse 10 && expect 3 89 '* 88 *nested*' || return
	run 'SELECT count(*) FROM finished' -- work recurse 1 && expect 0 1 || return
	run "SELECT * FROM seeks; $drop; DROP MATERIALIZED VIEW finished" && expect 3 91 '* 88 *nested*'
}

busy_view_loses_nothing() {
	local worker
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) FROM calls('libc.so.6', 'syscall')" || return
	work steady &
	worker=$!
	run 'SELECT * FROM seeks; SELECT * FROM seeks; SELECT * FROM seeks'
	kill "$worker"
	wait "$worker"
	histql "$drop" && expect 0
}

# No workload can make a wake-up race, so a trigger stands in for one.
negative_latency_does_not_win() {
	local file=$tracefs/instances/bystander/events/syscalls/sys_enter_lseek/trigger
	# shellcheck disable=SC2016
	local firing='hist:keys=fd:v1=0+offset-6:onmatch(syscalls.sys_enter_lseek).trace(seeks,$v1)'
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT latency FROM wakeups WHERE pid = 4000000;
		CREATE MATERIALIZED VIEW worst AS SELECT max(latency), min(latency), sum(latency),
			count(*) FILTER (WHERE latency > 1) FROM seeks" &&
		echo "$firing if fd == 777" >>"$file" || return
	work seek 9
	echo "!$firing if fd == 777" >>"$file"
	run "SELECT * FROM worst; DROP MATERIALIZED VIEW worst; $drop" && expect 0 3,-5,-9,2
}

# change_is_a_loss SELECT FUNCTION: the function runs in the view's instance.
change_is_a_loss() {
	histql "CREATE MATERIALIZED VIEW seeks AS $1" || return
	(cd "$tracefs"/instances/histql_???????????? && $2) || return
	run 'SELECT count(*) FROM seeks' -- work seek 2
	histql "$drop" && expect 3 '*' '*another tool changed*'
}

change_formula() {
	local file=events/syscalls/sys_enter_lseek/trigger old
	old=$(sed -n 's/common_cpucommon_cpu/common_cpu/g; s/ \[active\]//p' "$file")
	echo "!$old" >>"$file" && echo "${old/offset+5/offset+6}" >>"$file"
}

hide_tasks() {
	echo 1 >set_event_pid
}

# The two workloads are in different intervals, because a result comes out between them.
gives_intervals() {
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) AS n, sum(offset) AS total $seeks" &&
		work seek 7 || return
	run -I 300ms 'SELECT n, total FROM seeks WHERE n > 0' -- sh -c 'work seek 1
		until grep -q ,1,1 out; do sleep 0.1; done; work seek 1; work seek 1'
	expect 0 '[1-9]*,1,1 [1-9]*' &&
		[ "$(awk -F, 'NR > 1 { n += $2; total += $3 } END { print n, total }' out)" = '3 3' ] ||
		return
	run -I 100ms -d 200ms 'SELECT n FROM seeks' && expect 0 '[1-9]*,0' || return
	run "SELECT * FROM seeks; $drop" && expect 0 10,31
}

maxima_have_no_intervals() {
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT max(offset) AS top $seeks" && work seek 7 || return
	run -I 1s 'SELECT * FROM seeks' -- true && expect 2 '' '*cannot be split into intervals*' || return
	histql -F prometheus -I 1s 'SELECT * FROM seeks' -- true | grep 'top 7$' && histql "$drop"
}

add_bystanders
check 'a call inside itself is a loss, for as long as it concerns the reader' recursion_is_a_loss
check 'calls that come during a reading are no loss' busy_view_loses_nothing
check "an aggregate of a row view keeps a latency's sign" negative_latency_does_not_win
check "a change to a row view's trigger is a loss" change_is_a_loss \
	"SELECT CAST(offset AS u64) + 5 AS next $seeks" change_formula
check "so is one to an aggregate's tasks" change_is_a_loss "SELECT count(*) $seeks" hide_tasks
check 'intervals have what came after the query started' gives_intervals
check 'a maximum has running totals, but no intervals' maxima_have_no_intervals
tap_done
