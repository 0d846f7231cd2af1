#!/bin/sh
# The guest's part of a live run: batches.sh WORK, where live.py has put WORK/in.tar.
# All queries of a batch run at once, over one run of the workload. A bystander instance records
# the same events unfiltered, and the forks and renames. WORK/out.tar takes all back.
set -eu
export HISTQL_GUEST=1
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

work=$1
tracing=/sys/kernel/tracing
bystander=$tracing/instances/oracle
mkdir /run/oracle && cd /run/oracle && tar xf "$work/in.tar"
cp "$HISTQL_BUILD/histql" .
# The shim would take an experiment for the query. Only a missing feature makes the status 1.
./histql --check >/dev/null || [ $? = 1 ]
taskset -cp 0 $$ >/dev/null
# Else the readers would raise their priority, and read each other's calls while the workload waits.
renice -n -1 -p $$ >/dev/null

./workload | for event in alpha beta gamma; do
	read -r offset
	echo "p:oracle/$event $PWD/workload:$offset $(cat fetch)" >>$tracing/dynamic_events
done
# They stand in for tracepoints, whose strings can always be read, as theirs can. histql distrusts
# those of another tool's probe, which it knows by the print format.
for event in alpha beta gamma; do
	sed 's/^print fmt: "/&at /' $tracing/events/oracle/$event/format >$event.format
	mount --bind $event.format $tracing/events/oracle/$event/format
done
mkdir $bystander
echo mono >$bystander/trace_clock
echo 16384 >$bystander/buffer_size_kb
while read -r event; do
	mkdir -p "schema/events/$event"
	cat "$tracing/events/$event/format" >"schema/events/$event/format"
done <events
mkfifo ready

drain() {
	for cpu in 0 1; do
		dd if=$bystander/per_cpu/cpu$cpu/trace_pipe_raw of="$1.cpu$cpu" bs=4096 \
			iflag=nonblock 2>/dev/null || true
	done
}

# Called by a batch's list: query PATH EVENTS ARGUMENT...
query() {
	path=$1 events=$2
	shift 2
	ORACLE_OUT=$path ORACLE_EVENTS=$events LD_PRELOAD=$PWD/shim.so \
		./histql -F json -o "$path.out" "$@" >/dev/null 2>"$path.err" &
	running="$running $!:$path"
}

before=$(tracing_state)
for batch in batch*; do
	cat "$batch/events" >$bystander/set_event
	[ ! -e "$batch/tasks" ] || grep '' /proc/[0-9]*/comm >"$batch/tasks" 2>/dev/null || true
	running=
	# The reader sees the end of the pipe once every query has started or died.
	cat ready &
	reader=$!
	# shellcheck source=/dev/null
	. "./$batch/queries" 9>ready
	wait $reader
	./workload "$batch/steps" >"$batch/window"
	for job in $running; do
		[ -e "${job#*:}.ends" ] || kill "${job%:*}" 2>/dev/null || true
	done
	for job in $running; do
		wait "${job%:*}" && status=0 || status=$?
		echo "$status" >"${job#*:}.status"
	done
	after=$(tracing_state)
	[ "$after" = "$before" ] || echo "$after" >"$batch/left"
	before=$after
	echo 0 >$bystander/tracing_on
	drain "$batch/all"
	echo 1 >$bystander/tracing_on
done
tar cf "$work/out.tar" schema batch*
