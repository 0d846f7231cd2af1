#!/bin/bash
# Runs share the kernel with each other and with other tools, and report all that they lose.
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

eight_at_once() {
	local i runs=() queries=("SELECT count(*), sum(e.offset) $pairs" "SELECT count(*), sum(offset) $seeks")
	local engines=(kernel kernel kernel user)
	for i in {0..7}; do
		histql -F csv --size 128 --engine "${engines[i / 2]}" "${queries[i % 2]}" \
			-- sh -c ": >started$i; exec sleep 1000" >"out$i" 2>"err$i" &
		runs+=($!)
	done
	for i in {0..7}; do await test -e "started$i" || return; done
	work seek 100
	kill -TERM "${runs[@]}"
	for i in {0..7}; do
		wait "${runs[i]}"
		status=$? out=$(<"out$i") err=$(<"err$i")
		expect 0 100,5050 || return
	done
}

cleanup_spares_the_living() {
	histql -n "SELECT count(*) $pairs" >first.sh && histql -n "SELECT max(e.offset) $pairs" >second.sh &&
		sh first.sh >/dev/null && sh second.sh >/dev/null || return
	start "SELECT count(*) $pairs" || return
	local with_all
	with_all=$(whole_state)
	histql "SELECT count(*) FROM calls('ksys_lseek')" -- sh -c "kill -KILL \$PPID"
	[ "$(whole_state)" != "$with_all" ] || { echo 'the killed run left nothing'; return 1; }
	# Any run cleans up, in any namespace.
	unshare -pfm --mount-proc histql "SELECT count(*) $seeks" -- true >/dev/null
	clean_state=$with_all is_clean || return
	work seek 5
	finish
	sh first.sh remove && sh second.sh remove && expect 0 5
}

cleanup_needs_no_instance() {
	local prefix=histql_0123456789ab
	printf '%s\n' "s:${prefix}_row u64 value" "p:$prefix/probe ksys_lseek" \
		"e:$prefix/text synthetic.${prefix}_row copy=\$value" >>"$tracefs"/dynamic_events
	echo "hist:keys=common_cpu:relayed=ip:onmatch(ftrace.print).trace(${prefix}_row,\$relayed)" \
		>>"$tracefs"/events/ftrace/print/trigger || return
	mkdir "$tracefs/instances/${prefix}_rows"
	histql --cleanup
}

closed_pipe() {
	histql -F csv "SELECT offset $seeks" -- work steady 2>err | head -n 2 >out
	outcome 0
	expect 0 0
}

full_disk() {
	histql "SELECT count(*) $pairs" -- work seek 1 >/dev/full 2>err
	outcome $?
	expect 1 '*' '*No space*'
}

missing_command() {
	run "SELECT count(*) $pairs" -- ./no-such-command
	[[ $err == *no-such-command* ]]
}

# meddled_with ENGINE SHELL-COMMAND
meddled_with() {
	start --engine "$1" "SELECT count(*) $seeks" || return
	work seek 5
	(cd "$instance" && eval "$2")
	work seek 5
	finish
	expect 3 '*' '*another tool*'
}

relay_is_removed() {
	local triggers=$tracefs/events/ftrace/print/trigger
	start 'SELECT count(*) FROM ftrace.print' || return
	: >"$triggers"
	echo 'hist:keys=common_pid' >>"$triggers"
	finish
	expect 3 '*' '*another tool*'
}

# Instances inherit these. With them, the ring would keep its oldest events, and print numbers.
others_options_stay_out() {
	printf '%s\n' nooverwrite raw | xargs -n1 echo >>"$tracefs"/trace_options
	run --buffer 16k --capture frozen "SELECT count(*) $seeks AND offset = 5000
		CAPTURE 'syscalls:sys_enter_lseek' ON FIRST" -- work seek 5000
	printf '%s\n' overwrite noraw | xargs -n1 echo >>"$tracefs"/trace_options
	expect 0 1 && grep -E 'offset: (0x)?1387,' frozen
}

script_is_removed_in_the_end() {
	local probe
	histql -n "SELECT count(*) FROM kprobe('ksys_lseek')" >held.sh && sh held.sh || return
	probe=$(cd "$tracefs" && echo events/histql_s*/histql_s*/enable)
	echo 1 >"$tracefs/instances/bystander/$probe"
	sh held.sh remove && return 1
	echo 0 >"$tracefs/instances/bystander/$probe"
	sh held.sh remove
}

cpu_goes_offline() {
	start --engine user "SELECT count(*) $seeks" || return
	taskset -c 1 work seek 5
	echo 0 >/sys/devices/system/cpu/cpu1/online
	work seek 5
	finish
	echo 1 >/sys/devices/system/cpu/cpu1/online
	expect 3 10 '*CPU*'
}

full_table_warns_at_once() {
	start --size 128 --engine kernel "SELECT count(*) FROM sys_enter_lseek a JOIN sys_enter_close b
		ON a.offset = b.fd AND a.fd = 777" || return
	work seek 200
	await grep -q 'being dropped' err
	finish
	expect 3 '*' '* 72 *--size*'
}

full_table_in_every_format() {
	local format
	for format in ${THOROUGH:+table tsv json markdown folded} prometheus; do
		run -F "$format" --size 128 "SELECT hex(offset), count(*) $seeks GROUP BY offset" -- work seek 200
		expect 3 '*' '* 72 *--size*' || return
	done
}

# The reader is stopped, so the ring must overflow; what is counted and what is lost add up.
ring_overrun() {
	start --buffer 16k --engine user "SELECT count(*) $seeks" || return
	kill -STOP "$running"
	work seek 5000
	kill -CONT "$running"
	finish
	expect 3 && expect 3 '*' "* $((5000 - ${out#*$'\n'})) *--buffer*"
}

# A return probe can wait for 4,096 calls at once.
# The kernel counts every task's misses, so the function is one that nothing else calls.
missed_returns() {
	run --only "SELECT count(*) FROM kretprobe('__x64_sys_readv') WHERE retval = 0" -- work block 4100
	expect 3 4096 '* 4 *missed a probe*'
}

too_much_memory() {
	run --buffer 1024m --engine user "SELECT count(*) $seeks" -- true
	expect 1 '' '*50% of*available*'
}

intervals_add_up() {
	run -I 100ms --engine "$1" "SELECT whence, count(*), sum(offset) $seeks GROUP BY 1" \
		-- sh -c 'work seek 1000; sleep 0.3; work seek 1000'
	expect 0 && [ "$(awk -F, 'NR > 1 { n += $3; s += $4 } END { print n, s }' out)" = '2000 1001000' ]
}

extremes_survive_a_race() {
	local keys=${THOROUGH:+4000}
	run --engine kernel "SELECT whence, min(offset), max(offset), arg_max(cpu, offset), count(*)
		$seeks GROUP BY 1" -- work race "${keys:=200}"
	expect 0 && awk -F, -v keys="$keys" 'NR > 1 && $2 == 2 * $1 && $3 == $2 + 1 && $4 == 1 && $5 == 2 { n++ }
		END { print n, "right"; exit n != keys }' out
}

event=events/syscalls/sys_enter_lseek
add_bystanders
check 'eight runs at once each give the right answer' eight_at_once
check 'a run removes what a killed one left, and spares live runs and scripts' cleanup_spares_the_living
check '--cleanup finds objects whose instance is gone' cleanup_needs_no_instance
check 'a closed pipe ends the run' closed_pipe
check 'a full disk is status 1' full_disk
check 'a missing command is reported' missing_command
check 'triggers removed by another tool are noticed' meddled_with kernel ": >$event/trigger"
check 'so is a changed pid filter' meddled_with kernel 'echo 1 >set_event_pid'
check 'so is a disabled event' meddled_with user 'echo 0 >events/enable'
check 'so is a cleared ring' meddled_with user 'sleep 0.5; : >trace'
check "so is the removal of a marker's relay" relay_is_removed
check "the top level's options do not reach a capture" others_options_stay_out
check "a script's remove fails while its probe is in use, and can be repeated" script_is_removed_in_the_end
check 'a CPU that goes offline is reported, and its events are kept' cpu_goes_offline
check "a join's full table warns during the run" full_table_warns_at_once
check 'a full table gives the count, the remedy and status 3' full_table_in_every_format
check 'an overrun is counted exactly' ring_overrun
check 'missed return probes are counted exactly' missed_returns
check 'a plan that needs too much memory is refused' too_much_memory
check "the kernel's intervals add up" intervals_add_up kernel
check "the user engine's intervals add up" intervals_add_up user
check 'min, max and arg_max are right when CPUs race' extremes_survive_a_race
tap_done
