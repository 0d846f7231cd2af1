#!/bin/sh
# tracers.sh BUILD OUT PATTERN: in the guest, runs each tracer whose name matches PATTERN over its
# workload. What they print goes to OUT/NAME, and what the stopwatch saw to OUT/NAME.time.
# shellcheck disable=SC2016 # $ is the kernel's and bpftrace's in these quotes
set -u
out=$2 pattern=$3 tracing=/sys/kernel/tracing
export HISTQL_GUEST=1

# From RAM, so that no figure includes the emulated file system.
mkdir -p /run/bin
cp "$1/histql" "$1/bench/load" "$1/bench/sql_peer" /run/bin
PATH=/run/bin:$PATH
programs="/bin/sh /etc/ld.so.cache $(command -v bpftrace)"
# shellcheck disable=SC2046,SC2086 # touching a file copies it into the root's overlay
touch $programs $(ldd $programs /run/bin/* 2>/dev/null | grep -o '[[:space:]]/[^ ]*' | sort -u)
calls='/run/bin/load calls 20000'
trips='/usr/bin/chrt -f 1 /run/bin/load pingpong 5000'
many_calls='/run/bin/load calls 100000'

# measure NAME COMMAND...
measure() {
	name=$1
	shift
	echo "$name" | grep -qE "$pattern" || return 0
	# Each writer appends: the tracer and its workload share the file.
	load time /run/time "$@" >>/run/output 2>&1 || echo "failed with status $?" >>/run/output
	cp /run/time "$out/$name.time"
	mv /run/output "$out/$name" 2>/dev/null
}

# ours NAME WORKLOAD [OPTION...] SQL
ours() {
	name=$1 workload=$2
	shift 2
	# shellcheck disable=SC2086 # the workload is several words
	measure "$name" histql -F csv "$@" -- $workload
}

# counted NAME WORKLOAD TRIGGER: prints a command that counts a synthetic event during a workload
counted() {
	folder=$tracing/events/synthetic/$1
	echo "echo '$3' >>$folder/trigger && $2 && cat $folder/hist; echo '!$3' >>$folder/trigger"
}

# by_hand NAME WORKLOAD SINK START START_KEYS END END_KEYS FIELD TYPE
by_hand() {
	first="hist:keys=$5:ts=common_timestamp.usecs"
	second="hist:keys=$7:lat=common_timestamp.usecs-\$ts:onmatch(${4%/*}.${4#*/}).trace(paired,$8,\$lat)"
	measure "$1" sh -c "cd $tracing; echo 'paired $9 key; u64 lat' >>synthetic_events
		echo '$first' >>events/$4/trigger; echo '$second' >>events/$6/trigger
		$(counted paired "$2" "$3")
		echo '!$second' >>events/$6/trigger; echo '!$first' >>events/$4/trigger
		echo '!paired' >>synthetic_events"
}

stats='hist:keys=key:vals=lat:most=lat:onmax($most).save(lat)'
buckets='hist:keys=key,lat.log2'
call_pairs='FROM sys_enter e JOIN sys_exit x ON e.common_pid = x.common_pid'
wake_pairs='FROM sched_waking w JOIN sched_switch s ON w.pid = s.next_pid'
peer_calls='SELECT e.id AS key, (x.TIMESTAMP_USECS - e.TIMESTAMP_USECS) AS lat
	FROM sys_enter AS e JOIN sys_exit AS x ON e.common_pid = x.common_pid'
peer_wakes='SELECT w.pid AS key, (s.TIMESTAMP_USECS - w.TIMESTAMP_USECS) AS lat
	FROM sched_waking AS w JOIN sched_switch AS s ON w.pid = s.next_pid'

# bpf_pairs START KEY END KEY STATEMENTS
bpf_pairs() {
	echo "tracepoint:$1 { @t[$2] = nsecs; } tracepoint:$3 { \$t = @t[$4];
		if (\$t) { \$l = nsecs - \$t; $5 delete(@t[$4]); } } END { clear(@t); }"
}

# peers WORK SINK STATEMENTS, where KEY in the statements stands for the group
peers() {
	by_hand "calls-$1.hand" "$calls" "$2" raw_syscalls/sys_enter common_pid,id \
		raw_syscalls/sys_exit common_pid,id id long
	by_hand "wakes-$1.hand" "$trips" "$2" sched/sched_waking pid \
		sched/sched_switch next_pid next_pid pid_t
	measure "calls-$1.sqlhist" sql_peer paired "$peer_calls" "$(counted paired "$calls" "$2")"
	measure "wakes-$1.sqlhist" sql_peer paired "$peer_wakes" "$(counted paired "$trips" "$2")"
	measure "calls-$1.bpftrace" bpftrace -c "$calls" -e "$(bpf_pairs raw_syscalls:sys_enter tid \
		raw_syscalls:sys_exit tid "$(echo "$3" | sed 's/KEY/args->id/g')")"
	measure "wakes-$1.bpftrace" bpftrace -c "$trips" -e "$(bpf_pairs sched:sched_waking args-\>pid \
		sched:sched_switch args-\>next_pid "$(echo "$3" | sed 's/KEY/args->next_pid/g')")"
}

# shellcheck disable=SC2086
{
	measure calls.untraced $calls
	measure wakes.untraced $trips
}

ours calls-stats.histql "$calls" \
	"SELECT x.id, count(*), avg(x.ts - e.ts), max(x.ts - e.ts) $call_pairs GROUP BY 1"
ours view-stats.histql "$calls" 'SELECT id, count(*), avg(latency), max(latency) FROM syscalls GROUP BY 1'
ours wakes-stats.histql "$trips" \
	"SELECT w.pid, count(*), avg(s.ts - w.ts), max(s.ts - w.ts) $wake_pairs GROUP BY 1"
call_histogram="SELECT x.id, count(*), histogram(x.ts - e.ts) $call_pairs GROUP BY 1"
ours calls-histogram.histql "$calls" "$call_histogram"
ours wakes-histogram.histql "$trips" "SELECT w.pid, count(*), histogram(s.ts - w.ts) $wake_pairs GROUP BY 1"
ours calls-p99.histql "$calls" "SELECT x.id, count(*), percentile(x.ts - e.ts, 99) $call_pairs GROUP BY 1"
ours count.histql "$calls" 'SELECT id, count(*) FROM sys_enter GROUP BY id'
by_comm='SELECT comm, count(*) FROM sys_enter GROUP BY comm'
ours comm-kernel.histql "$calls" "$by_comm"
ours other-call.histql "$calls" "SELECT count(*), max(latency) FROM syscalls WHERE name = 'mkdir'"
ours other-pid.histql "$calls" 'SELECT count(*), max(latency) FROM syscalls WHERE pid = 1'

# Where the process works too, a run of one call gives what does not depend on their number.
for size in few many; do
	[ $size = few ] && workload='/run/bin/load calls 1' || workload=$many_calls
	ours "user-histogram.$size" "$workload" --engine user --buffer 32M "$call_histogram"
	ours "comm-user.$size" "$workload" --engine user --buffer 32M "$by_comm"
	for key in tgid process cgroup; do
		ours "$key.$size" "$workload" --buffer 32M "SELECT $key, count(*) FROM sys_enter GROUP BY 1"
	done
	ours "stream.$size" "$workload" --buffer 32M -o /run/rows "SELECT x.id, x.ts - e.ts $call_pairs"
	[ ! -f /run/rows ] || echo "110,$(grep -c '^110,' /run/rows)" >>"$out/stream.$size"
	rm -f /run/rows
done

for groups in 1 13000 130000; do
	ours "groups.$groups" "/run/bin/load seeks 130000 $groups" --size $((groups < 128 ? 128 : groups)) \
		'SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM sys_enter_lseek
		 WHERE common_pid = $target GROUP BY offset)'
done

peers stats "$stats" '@s[KEY] = stats($l); @m[KEY] = max($l);'
peers histogram "$buckets" '@h[KEY] = hist($l);'
measure count.bpftrace bpftrace -c "$calls" -e 'tracepoint:raw_syscalls:sys_enter { @[args->id] = count(); }'
measure comm.bpftrace bpftrace -c "$calls" -e 'tracepoint:raw_syscalls:sys_enter { @[comm] = count(); }'
for key in pid cgroup; do
	measure $key.bpftrace bpftrace -c "$calls" -e "tracepoint:raw_syscalls:sys_enter { @[$key] = count(); }"
done

# The guest's clock leaps while it waits for the host's files, so the fastest round counts.
for round in 1 2 3 4 5 6; do
	ours start.histql.$round '/run/bin/load now' \
		"SELECT w.pid, count(*), avg(s.ts - w.ts), max(s.ts - w.ts) $wake_pairs GROUP BY 1"
	measure start.sqlhist.$round sql_peer paired "$peer_wakes" '/run/bin/load now'
	measure start.bpftrace.$round bpftrace -c '/run/bin/load now' -e "$(bpf_pairs sched:sched_waking \
		args-\>pid sched:sched_switch args-\>next_pid '@s[args->next_pid] = stats($l);')"
done
