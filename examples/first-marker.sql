-- A flight recorder that a program freezes: echo freeze >/sys/kernel/tracing/trace_marker
-- What happened before that goes to histql.trace, or to --capture FILE.
SELECT ts, cpu, pid
FROM ftrace.print
WHERE buf LIKE 'freeze%'
LIMIT 1
CAPTURE 'sched:sched_switch', 'function:vfs_*' ON FIRST;
