# shellcheck shell=bash
# What the runtime's guest suites share. With THOROUGH=1 they try every moment, not a sample.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

tracefs=/sys/kernel/tracing
cp "$HISTQL_BUILD"/{histql,tests/runtime/work,tests/runtime/faults.so} . || exit
PATH=$PWD:$PATH

# shellcheck disable=SC2034
seeks='FROM sys_enter_lseek WHERE fd = 777'
# shellcheck disable=SC2034
pairs='FROM sys_enter_lseek e JOIN sys_exit_lseek x ON e.common_pid = x.common_pid WHERE e.fd = 777'

# Another tool's histogram, synthetic event, kprobe, marker trigger and instance.
add_bystanders() {
	mkdir $tracefs/instances/bystander
	echo 's:bystander u64 value' >>$tracefs/dynamic_events
	echo 'p:bystanders/probe ksys_lseek' >>$tracefs/dynamic_events
	echo 'hist:keys=common_pid' >>$tracefs/events/ftrace/print/trigger
	echo 'hist:keys=fd if fd == 778' >>$tracefs/events/syscalls/sys_enter_lseek/trigger
	echo 1 >$tracefs/instances/bystander/events/task/task_rename/enable
	echo 'kept' >$tracefs/trace_marker
	clean_state=$(whole_state)
	trap remove_bystanders EXIT
}

remove_bystanders() {
	echo '!hist:keys=fd if fd == 778' >>$tracefs/events/syscalls/sys_enter_lseek/trigger
	echo '!hist:keys=common_pid' >>$tracefs/events/ftrace/print/trigger
	printf '%s\n' -:bystanders/probe -:synthetic/bystander >>$tracefs/dynamic_events
	rmdir $tracefs/instances/bystander
	: >$tracefs/trace
}

whole_state() {
	cd $tracefs || exit
	echo instances/* /run/histql/*
	# The task's name in a line of the trace comes from a small cache, which forgets in time.
	exec sed -s '1F; /^#/d; s/^.*\(-[0-9]* *\[[0-9]*\] \)/\1/' dynamic_events \
		set_event{,_pid,_notrace_pid} trace{,_clock,_options} tracing_{on,cpumask} \
		current_tracer set_ftrace_filter buffer_{size_kb,percent} \
		events/ftrace/print/trigger events/syscalls/sys_enter_lseek/{hist,filter} \
		instances/bystander/{set_event,trace_clock,tracing_on} 2>&1
}

is_clean() {
	local state
	state=$(whole_state)
	[ "$state" = "$clean_state" ] && return
	diff <(echo "$clean_state") <(echo "$state")
	return 1
}

# check NAME FUNCTION [ARG]...: passes if FUNCTION does, and leaves the whole state as it was.
check() {
	local name=$1
	shift
	[[ $name =~ ${ONLY:-.} ]] || return 0
	if ("$@" && is_clean) >details 2>&1; then
		tap_pass "$name"
	else
		tap_fail "$name" "$(tail -n 40 details)"
		histql --cleanup 2>/dev/null
		histql "DROP MATERIALIZED VIEW IF EXISTS seeks" 2>/dev/null
	fi
	[ -z "${TIMES:-}" ] || tap_note "$SECONDS s"
}

# Runs histql, with its result in $out, its messages in $err and its status in $status.
run() {
	histql -F csv "$@" >out 2>err
	outcome $?
}

outcome() {
	status=$1
	out=$(<out)
	err=$(<err)
}

# expect STATUS [ROWS [MESSAGES]]: patterns for the rows after the header, and for the messages.
expect() {
	local rows=
	[[ $out != *$'\n'* ]] || rows=${out#*$'\n'}
	# shellcheck disable=SC2053
	[[ $status == "$1" && ${rows//$'\n'/ } == ${2-*} && $err == ${3-*} ]] && return
	printf 'wanted: %s\ngot status %s\n%s\n%s\n' "$*" "$status" "${out:0:2000}" "$err"
	return 1
}

# with_fault KIND:MOMENT ARGUMENT...: as `run`, with a fault that faults.c describes.
with_fault() {
	FAULT=$1 FAULT_COUNTS=counts LD_PRELOAD=$PWD/faults.so histql -F csv "${@:2}" >out 2>err
	outcome $?
}

# count_moments ARGUMENT...: as `run`, and sets $changes and $allocations, or fails.
count_moments() {
	rm -f counts
	changes=0 allocations=0
	with_fault none:0 "$@"
	# shellcheck disable=SC2034
	read -r changes allocations <counts && ((allocations > 0))
}

# sweep FIRST STEP LAST COMMAND...: adds each moment to COMMAND in turn. No moment is a failure.
sweep() {
	local moment
	((0 < $1 && $1 <= $3)) || { echo "there are no moments from $1 to $3"; return 1; }
	for ((moment = $1; moment <= $3; moment += $2)); do
		"${@:4}" "$moment" || { echo "at moment $moment, status $status: $err"; return 1; }
	done
}

# Waits for a command to succeed. The limit only keeps a failure from hanging the suite.
await() {
	local limit=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < limit)) || { echo "gave up waiting for: $*"; return 1; }
		sleep 0.05
	done
}

# Starts histql in the background, and returns once its query runs. `finish` ends it.
start() {
	rm -f started
	histql -F csv "$@" -- sh -c ': >started; exec sleep 1000' >out 2>err &
	running=$!
	await test -e started
	instance=$(echo $tracefs/instances/histql_????????????)
	export instance
}

finish() {
	kill -TERM "$running"
	wait "$running"
	outcome $?
}
