#!/bin/sh
# What histql sqlhist prints, and what it refuses, with no kernel.
# shellcheck disable=SC2016 # the kernel's variables start with $ too
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

calls='FROM sys_enter s JOIN sys_exit e ON s.common_pid = e.common_pid'

sqlhist() {
	"$HISTQL_SOURCE/tests/sql/offline-sqlhist" "$@"
}

# prints NAME PATTERN ARGUMENT...
prints() {
	name=$1
	pattern=$2
	shift 2
	tap_like "$name" "$(sqlhist "$@" 2>&1; echo "status $?")" "*$pattern*status 0"
}

# refuses MESSAGE ARGUMENT...
refuses() {
	message=$1
	shift
	tap_like "refuses: $message" "$(sqlhist "$@" 2>&1 >/dev/null; echo "status $?")" \
		"*error: *$message*status 2"
}

prints 'each cast' \
	"'hist:keys=call_site.sym-offset,ptr.hex,bytes_alloc.buckets=8:vals=bytes_req,node' >> " \
	'SELECT CAST(call_site AS sym-offset), CAST(ptr AS Hex), CAST(bytes_alloc AS buckets=010),
	CAST(bytes_req AS _COUNTER_), CAST(node AS __COUNTER__) FROM kmalloc'
prints 'the other casts' 'keys=id.syscall,common_pid.execname,ret.log2' \
	'SELECT CAST(id AS syscall), CAST(common_pid AS comm), CAST(ret AS log) FROM sys_exit'
prints 'the special fields' 'keys=stacktrace,common_timestamp.usecs if COMM == "dd"' \
	'SELECT x.STACKTRACE, x.TIMESTAMP_USECS FROM sys_exit x WHERE x.comm = "dd"'
prints 'words are joined, and few are reserved' 'keys=id if ret < -1' \
	SELECT left.id AS and FROM sys_exit left WHERE 'left.\ret' '<' -- -1
prints 'a quote stays inside the shell word' "comm ~ \"it'\\\\''s\"'" \
	"SELECT pid FROM sched_waking WHERE comm ~ \"it's\""
prints 'an instance' 'instances/other/events/kmem/kfree/trigger' -B other 'SELECT ptr FROM kfree'
prints 'a modifier on a field' 'warning: .log2 after ret*keys=ret'"'" 'SELECT ret.log2 FROM sys_exit'
prints 'a stack and a string of any length' 's:ev unsigned long st??; char f??'"'" -n ev \
	'SELECT s.STACKTRACE st, s.filename f FROM sched_process_exec s JOIN sys_exit e
	ON s.pid = e.common_pid'
prints 'a self-join goes by its aliases' 'keys=prev_pid:*keys=next_pid:' \
	'SELECT b.next_pid FROM sched_switch a JOIN sched_switch b ON b.next_pid = a.prev_pid'
prints "arithmetic on the end's fields uses up the start" 'ev__e1=ret-id,ev__e2=$ev__s1+0:' \
	-n ev "SELECT e.ret - e.id AS d $calls"
prints '-s needs a start, and fires no event' \
	'ev__e1=ret,ev__e2=$ev__s2:onchange($ev__e1).snapshot():size' \
	-n ev -c ret -s "SELECT s.id, e.ret $calls"
for time in common_timestamp x.common_timestamp raw_syscalls.sys_exit.common_timestamp; do
	prints "$time.usecs" "keys=common_timestamp.usecs'" "SELECT $time.usecs FROM sys_exit x"
done
prints 'a latency in microseconds' 'ev__s1=common_timestamp.usecs*=common_timestamp.usecs-$ev__s1' \
	-n ev "SELECT e.common_timestamp.usecs - s.common_timestamp.usecs AS lat $calls"
prints 'the CPU and the name' 'warning: comm*keys=common_cpu,common_pid.execname if common_cpu < 2' \
	'SELECT common_cpu, comm FROM sys_exit WHERE cpu < 2'
prints 'the same in a join' 's:ev u32 common_cpu; char comm??'"'"'*=common_pid.execname' \
	-n ev "SELECT e.common_cpu, s.comm $calls"
prints "an event's own fields come first" "keys=comm,common_cpu'" 'SELECT COMM, CPU FROM sched_waking'
prints '-h' 'Usage: histql sqlhist' -h

refuses 'unknown option -x' -x 'SELECT id FROM sys_exit'
refuses 'either a statement or -f'
refuses 'only one -m or -c' -m a -c b 'SELECT id FROM sys_exit'
refuses '-s, -S and -T need -m or -c' -s "SELECT e.ret $calls"
refuses 'no column is called "lat"' -m lat "SELECT e.ret $calls"
refuses 'no field "x" to save' -m ret -S id,x "SELECT e.ret $calls"
refuses 'cannot be the name of an event' -n 'a;b' "SELECT e.ret $calls"
refuses 'cannot be the name of an event' -n x "SELECT e.ret $calls"
refuses 'cannot be the name of an instance' -B ../x 'SELECT id FROM sys_exit'
refuses 'only letters, digits' "SELECT e.ret AS \`a; u64 b\` $calls"
refuses 'would name the wrong task' 'SELECT e.comm FROM sys_enter s JOIN sys_exit e ON s.id = e.id'
refuses "cannot compare the task's name" 'SELECT e.id FROM sys_enter s JOIN sys_exit e ON s.comm = e.comm'
refuses 'bits of the CPU' 'SELECT id FROM sys_exit WHERE common_cpu & 1'
refuses 'malformed number' 'SELECT id FROM sys_exit WHERE ret = 089'
refuses 'no field "rte"*Did you mean "ret"' 'SELECT rte FROM sys_exit'
refuses "needs its event's name" "SELECT ret $calls"
refuses 'needs a label' "SELECT e.ret - s.id $calls"
refuses 'only in a join' 'SELECT ret - id AS d FROM sys_exit'
refuses 'only with TIMESTAMP_USECS' "SELECT e.TIMESTAMP_USECS - s.TIMESTAMP AS d $calls"
refuses 'both ns and microseconds' "SELECT TIMESTAMP_DELTA a, TIMESTAMP_DELTA_USECS b $calls"
refuses 'tests both events' "SELECT e.ret $calls WHERE s.id = 1 || e.id = 1"
refuses 'computed column' "SELECT TIMESTAMP_DELTA lat $calls WHERE lat > 1"
refuses 'compared with a number' 'SELECT id FROM sys_exit WHERE ret = "1"'
refuses 'cannot hold this string' 'SELECT id FROM sys_exit WHERE COMM = "a
b"'
refuses 'not a counter' 'SELECT CAST(ret AS _COUNTER_) FROM sys_exit'
refuses 'at most 3 keys' 'SELECT ptr, node, bytes_req, bytes_alloc FROM kmalloc'
refuses 'do not match' 'SELECT e.ret FROM sched_waking s JOIN sys_exit e ON s.comm = e.id'
refuses 'an array cannot pass' "SELECT s.args $calls"
refuses '16 variables' "SELECT $(seq -f 'e.ret - s.id AS d%g,' 16) e.id $calls"
tap_done
