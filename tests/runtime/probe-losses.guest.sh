#!/bin/bash
# A probe that is switched off, or whose program is replaced, never passes for one that saw no calls.
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

kprobes=/sys/kernel/debug/kprobes/enabled
ftrace=/proc/sys/kernel/ftrace_enabled
own="SELECT count(*) FROM kprobe('ksys_lseek')"
# Another tool's kprobe, which is much quicker to look up.
lseeks="SELECT count(*) FROM bystanders.probe"
mains="SELECT count(*) FROM uprobe('./probed', 'main')"
drop='DROP MATERIALIZED VIEW seeks'

# while_off SWITCH COMMAND...
while_off() {
	local result
	echo 0 >"$1" || return
	"${@:2}"
	result=$?
	echo 1 >"$1"
	return "$result"
}

is_refused() {
	run "$1" -- true && expect 1 '' '*switched off*'
}

all_are_refused() {
	is_refused "$own" && is_refused "CREATE MATERIALIZED VIEW seeks AS $lseeks" && ! sh script ||
		return
	run "SELECT count(*) $seeks" -- work seek 2 && expect 0 2
}

without_debugfs() {
	# shellcheck disable=SC2016
	unshare -m sh -c 'umount /sys/kernel/debug && histql -F csv "$0" -- true' "$lseeks" >out 2>err
	outcome $?
	expect "$@"
}

switched_for_a_moment() {
	run "$lseeks" -- sh -c "echo 0 >$1; work seek 2; echo 1 >$1; work seek 3"
	expect 3 '*' "*switched $1*"
}

switched_under_a_view() {
	histql "CREATE MATERIALIZED VIEW seeks AS $lseeks" && work seek 2 || return
	run 'SELECT * FROM seeks' && expect 0 '[1-9]*' || return
	while_off "$1" run 'SELECT * FROM seeks' && expect 3 '*' '*switched off*' || return
	run "SELECT * FROM seeks; $drop" && expect 3 '*' '*switched off*'
}

# Each makes ./probed, and prints a command that replaces it.
by_mv() {
	cp work probed && cp work new && echo 'mv new probed'
}

by_link() {
	cp work old && cp work new && ln -s old probed && echo 'ln -sf new probed'
}

# replaced_in_a_run HOW ARGUMENT...
replaced_in_a_run() {
	local replace
	rm -f probed && replace=$($1) || return
	run "${@:2}" "$mains" -- sh -c "./probed seek 1; $replace; ./probed seek 1"
	expect 3 1 '*replaced*/probed*'
}

replaced_under_a_view() {
	local replace
	rm -f probed && replace=$($1) &&
		histql "CREATE MATERIALIZED VIEW seeks AS $mains;
			CREATE MATERIALIZED VIEW entries AS SELECT cpu FROM uprobe('./probed', 'main')" &&
		./probed seek 1 || return
	run 'SELECT * FROM seeks' && expect 0 1 && $replace || return
	run 'SELECT count(*) FROM entries' -- ./probed seek 1 && expect 3 0 '*replaced*' || return
	run "SELECT * FROM seeks; $drop; DROP MATERIALIZED VIEW entries" && expect 3 1 '*replaced*'
}

add_bystanders
histql --emit "$own" >script || exit
# Linux 7.3 does not let ftrace be switched off.
switches="$kprobes $ftrace"
LC_ALL=C while_off $ftrace true 2>&1 | grep -q 'not supported' && switches=$kprobes
for switch in $switches; do
	check "$switch: off, it refuses probes alone" while_off "$switch" all_are_refused
	check "$switch: switching it in a run is a loss" switched_for_a_moment "$switch"
	check "$switch: so it is under a view" switched_under_a_view "$switch"
done
check 'without debugfs, kprobes that are on run' without_debugfs 0
check 'and those that are off are refused' while_off $kprobes without_debugfs 1 '' '*off*'
check 'a program that mv replaces in a run is a loss' replaced_in_a_run by_mv
check 'so is a link that changes, in the user engine too' replaced_in_a_run by_link --engine user
check 'a program that mv replaces under a view is a loss' replaced_under_a_view by_mv
check 'so is a link that changes' replaced_under_a_view by_link
tap_done
