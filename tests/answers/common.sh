# shellcheck shell=sh
# What the known-answer suites share. They are POSIX sh, and use only what busybox has.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

# Copies in RAM start faster, and can be probed.
cp "$HISTQL_BUILD/histql" . && find "$HISTQL_WORKLOADS" -type f -exec cp {} . ';' || exit
PATH=$PWD:$PATH

# Without hist triggers, the planner must find its own way to the process.
engines='kernel user'
[ -e /sys/kernel/tracing/events/sched/sched_switch/hist ] || engines=auto

# outcome ARGUMENT...: prints histql's CSV rows on one line, and its status unless that is 0.
# Its messages go to the file err. Small tables are much quicker to make in the emulator.
outcome() {
	histql -F csv --size 1024 "$@" >out 2>err || echo "status $?" >>out
	awk 'NR > 1 || /^status / { printf "%s%s", space, $0; space = " " }' out
}

# answer_once NAME WANTED ARGUMENT...: the outcome is WANTED, and tracefs is left as it was.
answer_once() {
	answer_name=$1 answer_wanted=$2
	shift 2
	tap_case "$answer_name" outcome_is "$answer_wanted" "$@"
}

outcome_is() {
	wanted=$1
	shift
	got=$(outcome "$@")
	printf '   got: %s\nwanted: %s\n' "$got" "$wanted"
	cat err
	[ "$got" = "$wanted" ]
}

# answer NAME WANTED ARGUMENT...: the same, in each engine.
answer() {
	name=$1 rows=$2
	shift 2
	for engine in $engines; do
		answer_once "$name, engine $engine" "$rows" --engine "$engine" "$@"
	done
}
