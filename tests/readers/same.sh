# shellcheck shell=sh
# What the suites that compare forms of one trace share.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"
cp "$HISTQL_BUILD/histql" . || exit

# Text has microseconds, trace-cmd's short form no R+, and the latency format 8 bytes of comm.
untimed='SELECT cpu, common_pid, substr(common_comm, 1, 7) = substr(prev_comm, 1, 7), prev_comm,
		prev_pid, prev_prio, prev_state & 255, next_comm, next_pid, next_prio FROM sched_switch;
	SELECT cpu, common_pid, comm, pid, prio, target_cpu FROM sched_waking;
	SELECT parent_comm, parent_pid, child_comm, child_pid FROM sched_process_fork;
	SELECT common_pid, buf FROM print;
	SELECT pid, comm, prio, cpu FROM wakeups;
	SELECT pid, comm, state & 255 FROM off_cpu;
	SELECT dev + 0, sector, bytes, rwbs, comm FROM block_io;
	SELECT cpu, irq, name FROM irqs;
	SELECT cpu, vec + 0, name FROM softirqs'
# shellcheck disable=SC2034
timed="$untimed;
	SELECT (ts + 500) / 1000, (ts + latency + 500) / 1000, pid FROM wakeups;
	SELECT (ts + 500) / 1000, cpu, common_pid, comm, event FROM '*:*' WHERE event != 'print'"

# record DIRECTORY [EVENT]...: leaves a few hundred events in that instance, which is then off.
record() (
	cd "$1" && shift && echo 0 >tracing_on && : >trace || exit
	printf '%s\n' sched_switch sched_waking sched_wakeup sched_process_fork block_rq_issue \
		block_rq_complete irq_handler_entry irq_handler_exit softirq_entry softirq_exit "$@" \
		>set_event
	for name in 'a b-1 [002] 3:' 'x pid=7 ==> y' 123; do
		(
			printf %s "$name" >/proc/self/comm
			echo 1 >tracing_on
			/run/bin/dd if=/dev/vda of=/dev/null bs=4k count=2 iflag=direct 2>/dev/null
			echo "  a marker: k=v, $name" >trace_marker
		)
	done
	echo 0 >tracing_on
)

# rows FILE SQL [OPTION]...: prints them, and the status unless that is 0.
rows() {
	rows_file=$1 rows_sql=$2
	shift 2
	./histql -F csv -i "$rows_file" "$@" "$rows_sql" 2>err || { echo "status $?" && cat err; }
}

# same WANTED FILE SQL [OPTION]...: the rows are those of the file WANTED, in which all went well.
same() {
	same_wanted=$1
	shift
	! grep -A9 '^status ' "$same_wanted" && [ "$(wc -l <"$same_wanted")" -gt 20 ] &&
		rows "$@" | diff "$same_wanted" -
}
