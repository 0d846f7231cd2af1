#!/bin/bash
# A failure or a signal at any moment leaves nothing, changes nothing of others', and never gives a
# wrong result with status 0.
# quick on: 6.12
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

# Between them they use every kind of object. Each is a name, the result, and histql's arguments.
scenario() {
	command=(-- work seek 3)
	case $1 in
	join) wanted='3,6,*' arguments=("SELECT count(*), sum(e.offset), histogram(x.ts - e.ts) $pairs") ;;
	stream) wanted='1,* 2,* 3,*' arguments=("SELECT e.offset, x.ts - e.ts $pairs") ;;
	names) wanted=work,3 arguments=(--only --engine user "SELECT comm, count(*) $seeks GROUP BY 1") ;;
	lanes) wanted=3,6 arguments=(--engine user "SELECT count(*), sum(offset) $seeks") ;;
	text)
		wanted=a,1 command=(-- work open a)
		arguments=(--engine user 'SELECT filename, count(stack) FROM sys_enter_openat
			WHERE dfd = 777 GROUP BY 1')
		# The kprobe that reads the name on such a kernel has no stack of the event's.
		if histql --explain "${arguments[@]}" 2>&1 | grep -q 'error.*event_probe_pointers'; then
			arguments[2]=${arguments[2]/stack/*}
		fi
		;;
	kprobe) wanted=3 arguments=(--only "SELECT count(*) FROM calls('ksys_lseek')") ;;
	uprobe) wanted=1 arguments=("SELECT count(*) FROM uprobe('$PWD/work', 'main')") ;;
	marker)
		wanted=0 command=(-- true)
		arguments=("SELECT count(*) FROM ftrace.print WHERE buf = 'go'")
		;;
	capture)
		wanted=3
		arguments=("SELECT count(*) $seeks CAPTURE 'task:*', 'function:ksys_lseek' ON FIRST")
		;;
	view)
		wanted=0 command=()
		arguments=("CREATE MATERIALIZED VIEW seeks AS SELECT count(*) AS n $pairs; SELECT n FROM seeks;
			DROP MATERIALIZED VIEW seeks")
		;;
	rows)
		wanted='' command=()
		arguments=("CREATE MATERIALIZED VIEW seeks AS SELECT x.ret $pairs; DROP MATERIALIZED VIEW seeks")
		;;
	*) return 1 ;;
	esac
	arguments=(--size 128 --buffer 64k "${arguments[@]}" "${command[@]}")
}

survives() {
	local kind=$1
	with_fault "$kind:$2" "${arguments[@]}" 2>/dev/null
	case $kind:$status in
	KILL:137) histql --cleanup 2>/dev/null ;;
	change:0 | allocation:0 | memory:0) expect 0 "$wanted" ;;
	change:1 | allocation:1 | memory:1) expect 1 '*' '?*' ;;
	INT:* | TERM:* | HUP:*) [[ $status == @(0|1|129|130|143) ]] ;;
	*) expect 1 ;;
	esac || return
	[[ $err != *'cannot remove /run/histql/'* ]] || histql --cleanup 2>/dev/null
	# A view is made whole or not at all, and a whole one can be dropped.
	((${#command[@]})) || histql 'DROP MATERIALIZED VIEW IF EXISTS seeks' || return
	is_clean
}

# Experiments would add moments to the first run of a scenario that the later ones lack.
histql --check >/dev/null
add_bystanders
# The sample is two faults for each scenario, and others on each kernel.
read -r turn _ < <(uname -r | cksum)
faults=(change KILL INT allocation TERM memory HUP)
for name in ${SCENARIOS:-join stream names text kprobe uprobe marker capture view rows lanes}; do
	if ! scenario "$name" || ! count_moments "${arguments[@]}" || ((changes == 0)); then
		tap_fail "$name: has changes and allocations that can fail" "status $status: $err"
		continue
	fi
	check "$name: gives its result" expect 0 "$wanted"
	tap_note "$name: $changes changes, $allocations allocations"
	kinds="${faults[0]} ${faults[1]}"
	faults=("${faults[@]:2}" "${faults[@]:0:2}")
	[ -z "${THOROUGH:-}" ] || kinds=${faults[*]}
	for kind in ${KINDS:-$kinds}; do
		last=$changes
		[[ $kind != @(allocation|memory) ]] || last=$allocations
		turn=$(((turn * 31 + 7) % 1000003))
		if [ -n "${THOROUGH:-}" ]; then
			check "$name: $kind at each of $last moments" sweep 1 1 "$last" survives "$kind"
		else
			check "$name: $kind" sweep $((1 + turn % last)) "$last" "$last" survives "$kind"
		fi
	done
done
[ -n "${SCENARIOS:-}${KINDS:-}${THOROUGH:-}${ONLY:-}" ] || tap_is 'no case is missing' "$tap_count" 33
tap_done
