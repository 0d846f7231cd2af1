-- A flight recorder that a program freezes with a marker.
-- To freeze it: echo freeze >/sys/kernel/tracing/trace_marker
-- What happened before that goes to histql.trace, or to --capture FILE.
SET $marker = 'freeze*'; -- the marker's text, as a glob

SELECT ts, cpu, pid
FROM ftrace.print
WHERE buf GLOB $marker
LIMIT 1
CAPTURE 'sched:sched_switch', 'function:vfs_*' ON FIRST;
