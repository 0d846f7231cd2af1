-- The time that each process spends in system calls, over all its threads.
SET $call = '*'; -- only system calls whose name matches this glob
SET $top = 20;   -- rows to show

SELECT tgid, process, count(*) AS calls, sum(latency) AS total, avg(latency) AS mean,
       max(latency) AS worst
FROM syscalls
WHERE $call = '*' OR name GLOB $call
GROUP BY tgid, process ORDER BY total DESC LIMIT $top;
