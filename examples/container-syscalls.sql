-- The time that each container spends in system calls; NULL is all the rest.
SET $call = '*'; -- only system calls whose name matches this glob
SET $top = 20;   -- rows to show

SELECT container, count(*) AS calls, sum(latency) AS total, avg(latency) AS mean,
       max(latency) AS worst
FROM syscalls
WHERE $call = '*' OR name GLOB $call
GROUP BY container ORDER BY total DESC LIMIT $top;
