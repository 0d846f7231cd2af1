#!/bin/sh
# One trace in every form of text gives the rows that its trace.dat gives.
# only on: 6.12 newest
# quick on: 6.12
# shellcheck source=tests/readers/same.sh
. "$HISTQL_SOURCE/tests/readers/same.sh"
instance=/sys/kernel/tracing/instances/forms
mkdir $instance || exit

calls="SELECT e.common_pid, e.id + 0, x.ret FROM sys_enter e JOIN sys_exit x USING (common_pid);
	SELECT fd, count FROM sys_enter_read; SELECT ret FROM sys_exit_openat"
arguments='SELECT args[0], args[5] FROM sys_enter; SELECT dfd FROM sys_enter_openat'
flags='SELECT common_flags & 127, common_preempt_count FROM sched_waking'
# These cannot be told from the lines alone.
declared="SELECT name, count(*) FROM syscalls GROUP BY 1 ORDER BY 1;
	SELECT member + 0, symbolic(member), size FROM rss_stat;
	SELECT clone_flags, oom_score_adj FROM task_newtask"

echo 1 >$instance/options/record-tgid
record $instance raw_syscalls:* sys_enter_read sys_enter_openat sys_exit_openat rss_stat \
	task_newtask
cat $instance/trace >with-tgid
echo 0 >$instance/options/record-tgid
cat $instance/trace >plain
rows $instance/trace "$declared" >in-place
tap_ok "reading an instance's trace consumes nothing" cmp plain $instance/trace
tap_like 'and its trace_pipe is refused' "$(rows $instance/trace_pipe "$flags")" 'status 1*consume*'
echo 0 >$instance/options/irq-info && cat $instance/trace >no-flags
echo 1 >$instance/options/latency-format && cat $instance/trace >latency
echo 0 >$instance/options/latency-format
trace-cmd extract -B forms -o trace.dat >/dev/null 2>&1
[ ! -d $instance ] || rmdir $instance

rows trace.dat "$timed; $calls" >wanted
rows trace.dat "$untimed" >wanted-untimed
rows trace.dat "$arguments; $flags" >wanted-details
tap_ok 'the trace has the odd names' grep -q '^[0-9]*,[0-9]*,[01],a b-1 \[002\] 3:,' wanted
tap_ok 'the file trace, with the formats beside it' same in-place trace.dat "$declared"
for form in plain with-tgid no-flags; do
	tap_ok "$form" same wanted $form "$timed; $calls"
done
tap_ok 'with a schema' same wanted plain "$timed; $calls" -t /sys/kernel/tracing
tap_ok 'arrays and flags' same wanted-details with-tgid "$arguments; $flags"
tap_ok 'the latency format' same wanted-untimed latency "$untimed"
for options in '' '-R -t'; do
	# shellcheck disable=SC2086
	trace-cmd report $options trace.dat >printed 2>/dev/null
	tap_ok "trace-cmd report $options" same wanted printed "$timed; $calls"
done
trace-cmd report -l trace.dat >printed 2>/dev/null
tap_ok 'trace-cmd report -l' same wanted-untimed printed "$untimed"
tap_done
