#!/bin/sh
# What becomes of a task's columns and of --cgroup before anything runs.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

schema=$HISTQL_SOURCE/tests/schema/6.12
recording=$HISTQL_SOURCE/examples/wakeups.dat

# plan NAME PATTERN SQL [OPTION]...
plan() {
	plan_name=$1 pattern=$2
	shift 2
	expect "$plan_name" 0 "$pattern" '' -t "$schema" --explain "$@"
}

# refused NAME MESSAGE SQL [OPTION]...
refused() {
	refused_name=$1 message=$2
	shift 2
	expect "$refused_name" 2 '' "*$message*" -t "$schema" --explain "$@"
}

plan 'they are read in the process, behind what the kernel can filter' \
	"engine: user*scan*: bytes_req, tgid, uid*echo 'bytes_req > 9' >>*" \
	'SELECT tgid, count(*) FROM kmalloc WHERE uid = 5 AND bytes_req > 9 GROUP BY 1'
plan 'an alias wins, and runs in triggers' 'engine: kernel*hist:keys=bytes_req*' \
	'SELECT bytes_req AS uid, count(*) FROM kmalloc GROUP BY uid'
plan 'a function is a column of the scan that has its id' \
	'*scan sched.sched_switch: next_pid, ppid(next_pid), process(ppid(next_pid))*' \
	'SELECT process(ppid(next_pid)) FROM sched_switch ORDER BY 1'
plan "wakeups has the woken task's" '*sched_switch:*s.cgroup(next_pid)*' 'SELECT cgroup FROM wakeups'
plan "block_io has the issuer's" '*block_rq_issue:*i.process*' 'SELECT process FROM block_io'
plan 'each event of a pattern has them' '*softirq_entry:*process(ppid)*softirq_exit:*process(ppid)*' \
	"SELECT event, process(ppid) FROM 'irq:softirq_e*'"
plan '--cgroup goes by the task that a view is about' '*i.pid_in_cgroup(next_pid)*' \
	--cgroup /a 'SELECT count(*) FROM off_cpu'
plan 'and reaches into a subquery' '*scan kmem.kfree:*pid_in_cgroup*' \
	--cgroup /a 'SELECT (SELECT count(*) FROM kfree)'

# switch MICROSECONDS FROM STATE TO, and wake MICROSECONDS PID
switch() {
	echo "t-$2 [000] d..2. 1.0000$1: sched_switch: prev_comm=t prev_pid=$2 prev_prio=120" \
		"prev_state=$3 ==> next_comm=t next_pid=$4 next_prio=120"
}

wake() {
	echo "w-9 [001] d..2. 1.0000$1: sched_waking: comm=t pid=$2 prio=120 target_cpu=000"
	echo "w-9 [001] d..2. 1.0000$(($1 + 1)): sched_wakeup: comm=t pid=$2 prio=120 target_cpu=000"
}

{
	wake 10 1 && switch 13 0 R 1 # woken
	switch 20 1 R+ 2             # 2 has waited since before the trace
	wake 22 1 && switch 27 2 S 1 # preempted on its way to sleep, and woken as it waits
	wake 30 1 && switch 35 1 R 3 # woken as it runs, and then it yields
	switch 39 3 X 1
	switch 50 1 S 3 # another task with that id
} >trace
expect 'run_queue counts each wait once' 0 'pid,latency,preempted?1,3000,0?1,7000,1?1,4000,1' '' \
	-i trace -F csv 'SELECT pid, latency, preempted FROM run_queue'
echo 't-1 [000] ..... 2.000000: execs: n=5' >>trace
expect 'an event hides a later built-in view' 0 'n?5' '' -i trace -F csv 'SELECT n FROM execs'

refused 'triggers cannot have them' 'followed in the process' --engine kernel 'SELECT tgid FROM kfree'
refused 'nor keep to a cgroup' 'followed in the process' --engine kernel --cgroup /a \
	'SELECT count(*) FROM kfree'
refused 'nor can a materialized view' 'followed in the process' \
	'CREATE MATERIALIZED VIEW v AS SELECT cgroup, count(*) FROM kfree GROUP BY 1'
refused 'or its scope' '--cgroup cannot apply' --cgroup /a \
	'CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM kfree'
refused 'a group has no moment' 'as one event has it' \
	'SELECT cgroup(pid) FROM (SELECT pid FROM kfree GROUP BY 1)'
refused 'nor has an aggregate' 'as one event has it' 'SELECT cgroup(max(pid)) FROM kfree'
refused 'nor have two events' 'as one event has it' \
	'SELECT uid(a.pid + b.pid) FROM kmalloc a JOIN kfree b USING (ptr)'
refused 'nor has no event' 'as one event has it' 'SELECT tgid(1)'
refused 'an id is a number' 'integer' 'SELECT tgid(comm) FROM kfree'
refused 'a path is not empty' 'empty' --cgroup '' 'SELECT count(*) FROM kfree'
expect 'a recording has no such columns' 2 '' '*no field "tgid"*' -i "$recording" \
	'SELECT tgid FROM sched_switch'
expect 'nor functions' 2 '' "*not a file's*" -i "$recording" 'SELECT tgid(pid) FROM sched_switch'
expect 'nor cgroups' 2 '' '*--cgroup is for*' -i "$recording" --cgroup /a 'SELECT 1'
expect 'run_queue needs all its events' 2 '' '*run_queue needs sched_wakeup*' -i "$recording" \
	'SELECT * FROM run_queue'
tap_done
