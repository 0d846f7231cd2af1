#!/bin/bash
# functions(), graph() and calls() of many functions, on calls that are known; see work.c.
# modules: ext4
# quick on: 6.12
# shellcheck source=tests/graphs/common.sh
. "$HISTQL_SOURCE/tests/graphs/common.sh"

mkdir disk && mkfs.ext4 -q -F /dev/vda 16M && mount /dev/vda disk || exit

# The entry point of a system call ends with a jump to the function that does the work.
tail_call="SELECT depth, func, count(COLUMN), min(self) >= 0
	FROM graph('__x64_sys_read', 'ksys_read,read_zero') GROUP BY 1, 2"
jumped='0,__x64_sys_read,2,1 1,ksys_read,2,1 2,read_zero,2,1'

# Arguments and results come from probes, on every kernel.
ask tail "${tail_call/COLUMN/retval}"
ask_tool call-arguments "functions='vfs_read'"
ask_tool error-origin "root='ksys_write'" "functions='vfs_write,write_full'"
run --only -- work reads=2 fills
one_read() {
	echo "$1,*,0,*,ksys_read,777,\"fd=77, buf=0x*, count=777\"" \
		"$1,*,1,*,vfs_read,777,\"file=0xffff*, buf=0x*, count=777, pos=0x*\""
}
answered 'named arguments and results' call-arguments "$(one_read '[0-9]') $(one_read '[0-9]')"
answered 'a tail call is a child' tail "$jumped"
answered 'the deepest function that returned an error' error-origin 'ksys_write,ENOSPC,write_full,1'

ask_tool function-counts "function='vfs_*,read_*'"
run --only -- work reads=25
answered 'functions by caller' function-counts '*read_zero,vfs_read,25 *'

if ! has_graph_tracer; then
	ask tree "SELECT depth, func, sum(self) OVER () = max(duration) OVER ()
		FROM graph('ext4_sync_file', 'file_write_and_wait_range')"
	run --only -- work syncs=disk/file
	answered 'a tree from probes' tree '0,ext4_sync_file,1 1,file_write_and_wait_range,1'
	for table in "graph('ext4_sync_file')" "calls('ext4_*')"; do
		tap_like "$table says why not" "$(histql -d 1s "SELECT count(*) FROM $table" 2>&1)" \
			'*at most 256*lacks the graph tracer in an instance*'
	done
	umount disk
	tap_done
fi

wandering="graph('hrtimer_nanosleep,sched_setaffinity,do_timer_settime,ext4_sync_file')"
ask_tool call-tree min=1
ask_tool call-flame "root='ksys_read'"
ask_tool function-profile top=5000
ask sums "SELECT root, count(*), sum(parts = whole), min(least) >= 0
	FROM (SELECT arg_min(func, depth) AS root, sum(self) AS parts, max(root_duration) AS whole,
		min(self) AS least FROM $wandering GROUP BY call) GROUP BY root"
ask sleep "SELECT min(duration) >= 2ms FROM $wandering WHERE func = 'hrtimer_nanosleep'"
ask moves "SELECT count(*) > 0 FROM (SELECT count(DISTINCT cpu) AS n FROM $wandering GROUP BY call)
	WHERE n = 2"
ask interrupts "SELECT count(*) FROM $wandering
	WHERE func GLOB '*apic_timer*' OR func GLOB 'irq_e*_rcu' OR func = 'hrtimer_interrupt'"
ask inside "SELECT count(*) > 0 FROM graph('do_timer_settime') t JOIN graph('hrtimer_interrupt') i
	ON i.pid = t.pid AND i.ts BETWEEN t.ts AND t.ts + t.duration WHERE t.depth + i.depth = 0"
ask listed "SELECT depth, func, sym(caller), count(*) FROM graph('ksys_read', 'read_zero')
	GROUP BY 1, 2, 3"
ask tail "${tail_call/COLUMN/self}"
run --only -- work reads=3 wanders syncs=disk/file
answered "an fsync's tree" call-tree '1,*,0,*,ext4_sync_file 1,*,1,*,file_write_and_wait_range *'
answered 'self time by path' call-flame '*read_zero*vfs_read*ksys_read*'
answered "all of a file system's functions" function-profile '*ext4_sync_file,1,*'
took=$(awk -F, 'NR == 1 { print $4 }' call-tree.rows)
answered 'with their total and longest time' function-profile "*ext4_sync_file,1,$took,$took *"
answered 'self adds up to the duration' sums \
	'do_timer_settime,100,100,1 ext4_sync_file,1,1,1 hrtimer_nanosleep,2,2,1 sched_setaffinity,2,2,1'
answered 'across sleeps' sleep 1
answered 'across a change of CPU' moves 1
answered 'an interrupt came within a call' inside 1
answered 'and its functions are no children' interrupts 0
answered 'a tail call is a child, for the tracer too' tail "${jumped//,2,/,3,}"
answered 'only listed functions count for the depth' listed '0,ksys_read,,3 1,read_zero,ksys_read,3'

# A join's later table has no scope, so it cannot share a tracer with all functions.
ask spans "SELECT count(*) FROM calls('*read*') c JOIN calls('*read*') i
	ON i.pid = c.pid AND i.ts BETWEEN c.ts AND c.ts + c.duration
	WHERE c.func = 'ksys_read' AND i.func IN ('vfs_read', 'read_zero')"
run --only -- work reads=3
answered 'a call is a span' spans 6
umount disk
tap_done
