#!/bin/bash
# What keeps the function and graph tracers from harming a machine, or another tool.
# only on: 6.12 6.12-rt 6.18 newest
# quick on: none
# shellcheck source=tests/graphs/common.sh
. "$HISTQL_SOURCE/tests/graphs/common.sh"

other=$tracefs/instances/other
mkdir $other || exit
for place in $tracefs $other; do
	echo read_zero >"$place/set_ftrace_filter"
	echo function >"$place/current_tracer"
done

settings() (
	cd $tracefs || exit
	echo instances/*
	grep '' enabled_functions {,instances/other/}{current_tracer,set_ftrace_*,trace_options} \
		set_graph_* max_graph_depth tracing_thresh | sed 's/\ttramp:.*//'
)
before=$(settings)

# start SQL: returns once it runs, as process $running.
start() {
	rm -f started
	mkfifo started
	env --default-signal=INT histql -F csv "$1" -- sh -c 'echo $$ >started; exec sleep 1000' \
		>rows 2>messages &
	running=$!
	read -r sleeper <started
}

trees="SELECT count(*) FROM graph('ksys_read', 'read_zero') WHERE depth = 1"
start "$trees"
work reads=5
kill -TERM $running
wait $running
tap_is 'a signal ends the run' "$? $(tail -n 1 rows)" '0 5'
tap_is 'and all is as before' "$(settings)" "$before"

for signal in HUP INT USR1; do
	start "$trees"
	kill -$signal $running
	wait $running
	kill "$sleeper"
	tap_is "and after SIG$signal" "$(settings)" "$before"
done 2>/dev/null

for query in "$trees" "SELECT count(*) FROM functions('read_zero,vfs_*')"; do
	start "$query"
	work reads=5
	kill -KILL $running "$sleeper"
	wait $running 2>/dev/null
	tap_ok 'kill -9 leaves the tracer running' test "$(settings)" != "$before"
	histql --cleanup 2>messages
	tap_is 'and --cleanup stops it' "$(settings)" "$before"
done

for place in $tracefs $other; do
	tap_is "another tool's tracer in $place saw every call" \
		"$(grep -c ' read_zero <-' "$place/trace")" 15
	echo nop >"$place/current_tracer"
	: >"$place/set_ftrace_filter"
done
rmdir $other

# The reader is stopped, so the small ring must overrun. Each tree has the same three rows.
# shellcheck disable=SC2016
histql -F csv --only --buffer 16K "SELECT n, count(*) < 2000 FROM (SELECT count(*) AS n
	FROM graph('ksys_read', 'vfs_read,read_zero') WHERE comm = 'work' GROUP BY call) GROUP BY n" \
	-- sh -c 'kill -STOP $PPID; work reads=2000; kill -CONT $PPID' >rows 2>messages
tap_is 'lost pages give status 3, and no broken tree' "$? $(tail -n +2 rows)" '3 3,1'

echo 1 >$tracefs/max_graph_depth
tap_like "another tool's limit on the depth is refused" "$(histql "$trees" -- true 2>&1)" \
	'*another tool has set max_graph_depth*'
echo 0 >$tracefs/max_graph_depth
histql "$trees" -- sh -c "echo 1 >$tracefs/max_graph_depth" >rows 2>messages
tap_is 'and reported if it comes during the run' $? 3
echo 0 >$tracefs/max_graph_depth

everything="SELECT count(*) > 0 FROM functions('*')"
histql "$everything" -- true 2>messages
tap_like 'all functions need an end or a scope' "$? $(<messages)" '2 *more than 5000 need*'
ask_tool function-counts top=100000
run --only -- work reads=25
answered 'every function that a command calls' function-counts '*read_zero,vfs_read,25 *'
tap_is '-d is an end' "$(histql -F csv -d 10ms "$everything" 2>messages | tail -n 1)" 1
tap_is 'a fixed pid is a scope' "$(histql -F csv "SELECT count(*) FROM functions('*')
	WHERE pid = \$target AND func = 'read_zero'" -- work reads=7 2>&1 | tail -n 1)" 7
tap_done
