-- The time that each user's tasks spend in system calls.
SET $call = '*'; -- only system calls whose name matches this glob
SET $top = 20;   -- rows to show

SELECT user_name(uid) AS user, count(*) AS calls, sum(latency) AS total, avg(latency) AS mean,
       max(latency) AS worst
FROM syscalls
WHERE $call = '*' OR name GLOB $call
GROUP BY uid ORDER BY total DESC LIMIT $top;
