-- A flight recorder that a program freezes with a marker.
-- To freeze it: echo freeze >/sys/kernel/tracing/trace_marker
-- What happened before that goes to histql.trace, or to --capture FILE.
SET $marker = 'freeze%'; -- a pattern for LIKE

SELECT ts, cpu, pid
FROM ftrace.print
WHERE buf LIKE $marker
LIMIT 1
CAPTURE 'sched:sched_switch', 'function:vfs_*' ON FIRST;
