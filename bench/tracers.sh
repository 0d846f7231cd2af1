#!/bin/sh
# tracers.sh BUILD PEER OUT PART PATTERN: in the guest, runs each tracer of PART whose name matches
# PATTERN over its workload. PEER is the folder from fetch-bpftrace. What a tracer prints goes to
# OUT/NAME, what the stopwatch saw to OUT/NAME.time, and histql's EXPLAIN to OUT/NAME.plan.
# shellcheck disable=SC2016 # $ is the kernel's and bpftrace's in these quotes
set -u
peer=$2 out=$3 part=$4 pattern=$5 tracing=/sys/kernel/tracing
export HISTQL_GUEST=1

# From RAM, so that no figure includes the emulated file system.
mkdir -p /run/bin
cp "$1/histql" "$1/bench/load" "$1/bench/sql_peer" /run/bin
PATH=/run/bin:$PATH
programs='/bin/sh /etc/ld.so.cache'
libraries=$peer/usr/lib/x86_64-linux-gnu
loader="$libraries/ld-linux-x86-64.so.2 --library-path $libraries"
# shellcheck disable=SC2046,SC2086 # touching a file copies it into the root's overlay
touch $programs $(ldd $programs /run/bin/* 2>/dev/null | grep -o '[[:space:]]/[^ ]*' | sort -u)
calls='/run/bin/load calls 20000'
trips='/usr/bin/chrt -f 1 /run/bin/load pingpong 5000'
many_calls='/run/bin/load calls 100000'
function=__task_pid_nr_ns # getppid() calls it once

is_wanted() {
	echo "$1" | grep -qE "$pattern"
}

# measure NAME COMMAND...
measure() {
	name=$1
	shift
	is_wanted "$name" || return 0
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

# explain NAME ENGINE SQL
explain() {
	! is_wanted "$1" || histql --engine "$2" "EXPLAIN $3" >"$out/$1.plan"
}

# in_triggers WORK WORKLOAD SQL
in_triggers() {
	ours "$1.histql" "$2" "$3"
	explain "$1.histql" auto "$3"
}

# with_reader NAME ENGINE SQL: a run of one call gives what does not depend on their number.
with_reader() {
	# The first run of a query may find out facts, which the others then know.
	explain "$1.many" "$2" "$3"
	ours "$1.few" '/run/bin/load calls 1' --engine "$2" --buffer 32M "$3"
	ours "$1.many" "$many_calls" --engine "$2" --buffer 32M "$3"
}

# both_engines WORK SQL
both_engines() {
	in_triggers "$1" "$calls" "$2"
	with_reader "$1.user" user "$2"
}

# by_bpftrace NAME WORKLOAD PROGRAM
# shellcheck disable=SC2046,SC2086
by_bpftrace() {
	is_wanted "$1" || return 0
	if [ ! -f /run/peer-version ]; then
		touch "$peer/usr/bin/bpftrace" $($loader --list "$peer/usr/bin/bpftrace" | grep -o "$peer/[^ ]*")
		$loader "$peer/usr/bin/bpftrace" --version | tee /run/peer-version >"$out/peer-version"
	fi
	measure "$1" $loader "$peer/usr/bin/bpftrace" -c "$2" -e "$3"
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
wake_stats="SELECT w.pid, count(*), avg(s.ts - w.ts), max(s.ts - w.ts) $wake_pairs GROUP BY 1"

# bpf_pairs START KEY END KEY STATEMENTS
bpf_pairs() {
	echo "$1 { @t[$2] = nsecs; } $3 { \$t = @t[$4];
		if (\$t) { \$l = nsecs - \$t; $5 delete(@t, $4); } } END { clear(@t); }"
}

# bpf_wakes STATEMENTS, where KEY stands for the group
bpf_wakes() {
	bpf_pairs tracepoint:sched:sched_waking args.pid tracepoint:sched:sched_switch args.next_pid \
		"$(echo "$1" | sed 's/KEY/args.next_pid/g')"
}

# bpf_count NAME KEY
bpf_count() {
	by_bpftrace "$1.bpftrace" "$calls" "tracepoint:raw_syscalls:sys_enter { @[$2] = count(); }"
}

# peers WORK SINK STATEMENTS
peers() {
	by_hand "calls-$1.hand" "$calls" "$2" raw_syscalls/sys_enter common_pid,id \
		raw_syscalls/sys_exit common_pid,id id long
	by_hand "wakes-$1.hand" "$trips" "$2" sched/sched_waking pid \
		sched/sched_switch next_pid next_pid pid_t
	measure "calls-$1.sqlhist" sql_peer paired "$peer_calls" "$(counted paired "$calls" "$2")"
	measure "wakes-$1.sqlhist" sql_peer paired "$peer_wakes" "$(counted paired "$trips" "$2")"
	by_bpftrace "calls-$1.bpftrace" "$calls" "$(bpf_pairs tracepoint:raw_syscalls:sys_enter tid \
		tracepoint:raw_syscalls:sys_exit tid "$(echo "$3" | sed 's/KEY/args.id/g')")"
	by_bpftrace "wakes-$1.bpftrace" "$trips" "$(bpf_wakes "$3")"
}

untraced() {
	# shellcheck disable=SC2086
	$calls >"$out/calls.untraced" && $trips >"$out/wakes.untraced"
}

count_names() {
	both_engines comm 'SELECT comm, count(*) FROM sys_enter GROUP BY comm'
	bpf_count comm comm
}

instructions() {
	untraced
	both_engines view-stats 'SELECT id, count(*), avg(latency), max(latency) FROM syscalls GROUP BY 1'
	both_engines view-histogram 'SELECT id, count(*), histogram(latency) FROM syscalls GROUP BY 1'
	both_engines view-p99 'SELECT id, count(*), percentile(latency, 99) FROM syscalls GROUP BY 1'
	both_engines function "SELECT 110, count(*), avg(duration) FROM calls('$function')"
	both_engines count 'SELECT id, count(*) FROM sys_enter GROUP BY id'
	in_triggers calls-stats "$calls" \
		"SELECT x.id, count(*), avg(x.ts - e.ts), max(x.ts - e.ts) $call_pairs GROUP BY 1"
	in_triggers calls-histogram "$calls" "SELECT x.id, count(*), histogram(x.ts - e.ts) $call_pairs GROUP BY 1"
	in_triggers wakes-stats "$trips" "$wake_stats"
	in_triggers wakes-histogram "$trips" "SELECT w.pid, count(*), histogram(s.ts - w.ts) $wake_pairs GROUP BY 1"
	in_triggers wakes-view "$trips" 'SELECT pid, count(*), histogram(latency) FROM wakeups GROUP BY 1'
	ours other-call.histql "$calls" "SELECT count(*), max(latency) FROM syscalls WHERE name = 'mkdir'"
	ours other-pid.histql "$calls" 'SELECT count(*), max(latency) FROM syscalls WHERE pid = 1'
	for key in tgid process cgroup; do
		with_reader $key auto "SELECT $key, count(*) FROM sys_enter GROUP BY 1"
	done
	for size in few many; do
		[ $size = few ] && workload='/run/bin/load calls 1' || workload=$many_calls
		ours "stream.$size" "$workload" --buffer 32M -o /run/rows "SELECT x.id, x.ts - e.ts $call_pairs"
		[ ! -f /run/rows ] || echo "110,$(grep -c '^110,' /run/rows)" >>"$out/stream.$size"
		rm -f /run/rows
	done
	explain stream.many auto "SELECT x.id, x.ts - e.ts $call_pairs"
	count_names
	peers stats "$stats" '@s[KEY] = stats($l); @m[KEY] = max($l);'
	peers histogram "$buckets" '@h[KEY] = hist($l);'
	by_bpftrace function.bpftrace "$calls" \
		"$(bpf_pairs kprobe:$function tid kretprobe:$function tid '@s[110] = stats($l);')"
	bpf_count count args.id
	bpf_count pid pid
	bpf_count cgroup cgroup
}

# What only a later kernel can do.
newest() {
	untraced
	count_names
}

growth() {
	for groups in 1 13000 130000; do
		ours "groups.$groups" "/run/bin/load seeks 130000 $groups" --size $((groups < 128 ? 128 : groups)) \
			'SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM sys_enter_lseek
			 WHERE common_pid = $target GROUP BY offset)'
	done
}

# The guest's clock leaps while it waits for the host's files, so the fastest round counts.
start() {
	for round in 1 2 3; do
		ours start.histql.$round '/run/bin/load now' "$wake_stats"
		measure start.sqlhist.$round sql_peer paired "$peer_wakes" '/run/bin/load now'
		by_bpftrace start.bpftrace.$round '/run/bin/load now' "$(bpf_wakes '@s[KEY] = stats($l);')"
	done
}

"$part"
