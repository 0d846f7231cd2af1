#!/bin/bash
# Names, scopes and stacks are the true ones, and text stays text.
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

names_follow_a_family() {
	run --engine "$1" "SELECT offset, comm, count(*) $seeks GROUP BY 1, 2" -- work family
	expect 0 '1,leader,1 2,thread,1 3,leader,1 4,work,1'
}

# A switch records the name of the task that it leaves, kernel threads and idle tasks included.
# In the middle of its exec, a thread and the dead leader swap ids: a limit in docs/production.md.
names_match_the_scheduler() {
	run --engine user 'SELECT count(*) FILTER (WHERE comm IS NULL OR comm != prev_comm
			AND NOT (comm = "leader" AND prev_comm = "doomed")
			AND NOT (comm = "doomed" AND prev_comm = "leader" AND prev_state & 48)),
		max(comm GLOB "kworker/*"), max(comm GLOB "swapper/*") FROM sched_switch' \
		-- sh -c 'work family; dd if=/dev/vda of=/dev/vdb count=64 conv=fsync status=none; sleep 0.2'
	expect 0 0,1,1
}

# scope_of_a_process QUERY [COMMAND...]: the workload runs before, and as, the command's parent.
scope_of_a_process() {
	local query=$1
	shift
	rm -f go
	# shellcheck disable=SC2016
	"$@" bash -c 'work wait go &
		target=$!
		histql -F csv -p $target "$0" >out 2>err &
		run=$!
		until ls -l /proc/$run/fd | grep -qE "hist$|raw$" || ! kill -0 $run; do sleep 0.1; done
		until [ "$(cut -d" " -f1 /proc/$run/syscall)" = 7 ] || ! kill -0 $run; do sleep 0.1; done
		work seek 9
		: >go
		wait $run' "$query"
	outcome $?
	expect 0 2,3
}

target_in_a_namespace() {
	# shellcheck disable=SC2016
	unshare -pf --mount-proc histql -F csv --engine user \
		"SELECT comm, count(*) $seeks"' AND common_pid = $target GROUP BY 1' -- work seek 4 >out 2>err
	outcome $?
	expect 0 work,4
}

stacks_agree() {
	local in_table query="SELECT stack FROM $1 GROUP BY 1"
	run -F json --only --engine kernel "$query" -- work seek 1
	expect 0 || return
	in_table=$out
	run -F json --only --engine user "$query" -- work seek 1
	expect 0 && [[ $out == "$in_table" && $out == *do_syscall_64+0x* && $out != *trigger* ]] && return
	printf '%s\n' "$in_table" "$out"
	return 1
}

hostile=('} hitcount: 9' $'a\n{ b: 1 }' '"q",'\''r' $'\e[2J' $'\xff\xfe' '=1+1' '!x' '9z' $'t\tu')
escaped=('"} hitcount: 9"' '"a\n{ b: 1 }"' '"\"q\",'\''r"' '"\u001b[2J"' '"\\xff\\xfe"' '"=1+1"' '"!x"'
	'"9z"' '"t\tu"')

# has_each_once: $out is JSON with one row for each hostile name.
has_each_once() {
	local name
	expect 0 || return
	for name in "${escaped[@]}"; do
		[[ ${out// /} == *"{\"t\":${name// /},\"n\":1}"* ]] || { echo "no $name in $out"; return 1; }
	done
	[ "$(wc -l <out)" = ${#hostile[@]} ]
}

hostile_task_names() {
	run -F json --engine "$1" "SELECT comm AS t, count(*) AS n $seeks GROUP BY 1" -- work names "${hostile[@]}"
	has_each_once
}

files='SELECT filename AS t, count(*) AS n FROM sys_enter_openat WHERE dfd = 777 GROUP BY 1'

hostile_file_names() {
	run -F json --engine "$1" "$files" -- work open "${hostile[@]}"
	has_each_once
}

nothing_raw_on_a_terminal() {
	run -F table "$files" -- work open "${hostile[@]}"
	expect 0 && ! LC_ALL=C grep -qP '[\x00-\x09\x0b-\x1f\xfe\xff]' out
}

# The forgery copies the kernel's own text for an entry, whatever the key is called.
forged_entry_is_lost() {
	local entry
	start --engine kernel "$files" || return
	work open first
	entry=$(grep -hm1 '^{.* first' "$instance"*/events/histql*/*/hist "$instance"*/events/synthetic/histql*/hist)
	work open "$(printf '%-50s' x) }${entry#*\}}"$'\n'"${entry%%first*}$(printf '%-50s' forged)"
	finish
	expect 3 '' '*text*'
}

add_bystanders
for engine in kernel user; do
	check "$engine: comm follows renames, threads, children and exec" names_follow_a_family $engine
	check "$engine: hostile task names stay text" hostile_task_names $engine
	check "$engine: hostile file names stay text" hostile_file_names $engine
done
check "followed names are the scheduler's" names_match_the_scheduler
check '-p takes a thread and its child, and no other' scope_of_a_process "SELECT count(*), sum(offset) $seeks"
check '-p does so for a join' scope_of_a_process "SELECT count(*), sum(e.offset) $pairs"
check '-p does so in a PID namespace' scope_of_a_process "SELECT count(*), sum(offset) $seeks" \
	unshare -pf --mount-proc
check "the target's id and name are right in a PID namespace" target_in_a_namespace
check "a tracepoint's stack is the same in both engines" stacks_agree 'sys_enter_lseek WHERE fd = 777'
check "so is a kprobe's" stacks_agree "kprobe('ksys_lseek')"
check 'a table shows no control byte' nothing_raw_on_a_terminal
check 'a file name that forges an entry makes the table lost' forged_entry_is_lost
tap_done
