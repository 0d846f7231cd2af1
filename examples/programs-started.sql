-- Each program that is started, as it happens.
SELECT ts, pid, filename
FROM sched_process_exec;
