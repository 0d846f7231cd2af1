-- Each program that is started, with its command line, its parent and its user.
-- A line of more than 2,560 bytes is cut there, and ends in three dots.
SET $line = '*'; -- only command lines that match this glob

SELECT ts, pid, ppid, process(ppid) AS parent, user_name(uid) AS user, cmdline
FROM execs
WHERE $line = '*' OR cmdline GLOB $line;
