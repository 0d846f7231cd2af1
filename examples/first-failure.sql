-- A flight recorder, frozen when a kernel function first returns an error.
-- The events and function calls before that go to histql.trace, or to --capture FILE.
SELECT ts, comm, errno_name(retval) AS error
FROM kretprobe('vfs_rmdir')
WHERE retval < 0
LIMIT 1
CAPTURE 'sched:sched_switch', 'function:vfs_*' ON FIRST;
