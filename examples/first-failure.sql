-- A flight recorder, frozen when a kernel function first returns an error.
-- The events and function calls before that go to histql.trace, or to --capture FILE.
SET $function = 'vfs_rmdir'; -- a name or a glob

SELECT ts, comm, errno_name(retval) AS error
FROM kretprobe($function)
WHERE retval < 0
LIMIT 1
CAPTURE 'sched:sched_switch', 'function:vfs_*' ON FIRST;
