# shellcheck shell=sh
# TAP for shell tests: . "$HISTQL_SOURCE/tests/tap.sh", some tap_* checks, and tap_done last.
# In a guest suite, tap_case also fails a case that leaves anything behind in tracefs.

# Whether a run warns of its cost would depend on the speed of the machine.
export HISTQL_COST_LIMIT=1000000

tap_count=0
tap_failures=0

# tap_note TEXT: a comment, of any number of lines.
tap_note() {
	printf '%s\n' "$*" | sed 's/^/# /'
}

# tap_pass NAME
tap_pass() {
	tap_count=$((tap_count + 1))
	printf 'ok %d - %s\n' "$tap_count" "$1"
}

# tap_fail NAME [DETAIL]...
tap_fail() {
	tap_count=$((tap_count + 1))
	tap_failures=$((tap_failures + 1))
	printf 'not ok %d - %s\n' "$tap_count" "$1"
	shift
	for tap_detail; do
		tap_note "$tap_detail"
	done
}

# tap_ok NAME COMMAND...: passes if COMMAND succeeds. Its output is shown only if it fails.
tap_ok() {
	tap_name=$1
	shift
	if tap_output=$("$@" 2>&1); then
		tap_pass "$tap_name"
	else
		tap_fail "$tap_name" "status $? from: $*" "$tap_output"
	fi
}

# tap_is NAME GOT WANTED
tap_is() {
	if [ "$2" = "$3" ]; then
		tap_pass "$1"
	else
		tap_fail "$1" "   got: $2" "wanted: $3"
	fi
}

# tap_like NAME GOT PATTERN: PATTERN is a shell pattern for the whole of GOT.
tap_like() {
	# shellcheck disable=SC2254
	case $2 in
	$3) tap_pass "$1" ;;
	*) tap_fail "$1" "    got: $2" "pattern: $3" ;;
	esac
}

# Prints all that a run may not leave changed. An event with a trigger shows in set_event.
tracing_state() {
	[ -n "${HISTQL_GUEST:-}" ] || return 0
	(
		cd /sys/kernel/tracing || exit
		echo instances/* /run/histql/*
		exec grep -v '^#' dynamic_events set_event set_event_pid set_event_notrace_pid \
			events/ftrace/print/trigger trace_clock tracing_on current_tracer \
			set_ftrace_filter
	)
}

# tap_case NAME COMMAND...: as tap_ok, and the tracing state must be the same afterwards.
tap_case() {
	tap_name=$1
	shift
	tap_before=$(tracing_state)
	tap_output=$("$@" 2>&1)
	tap_status=$?
	tap_after=$(tracing_state)
	if [ "$tap_status" != 0 ]; then
		tap_fail "$tap_name" "status $tap_status from: $*" "$tap_output"
	elif [ "$tap_after" != "$tap_before" ]; then
		tap_fail "$tap_name" 'tracefs before:' "$tap_before" 'and after:' "$tap_after"
	else
		tap_pass "$tap_name"
	fi
}

# Prints the plan and exits.
tap_done() {
	echo "1..$tap_count"
	exit $((tap_failures != 0))
}
