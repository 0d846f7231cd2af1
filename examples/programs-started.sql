-- Each program that is started, as it happens.
SET $file = '*'; -- only paths that match this glob

SELECT ts, pid, filename
FROM sched_process_exec
WHERE $file = '*' OR filename GLOB $file;
