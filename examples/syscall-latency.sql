-- The system calls in which the most time is spent.
SET $min = 0;    -- only calls that took at least this long
SET $comm = '*'; -- only tasks whose name matches this glob
SET $top = 20;   -- rows to show

SELECT name, count(*) AS calls, sum(latency) AS total, avg(latency) AS mean, max(latency) AS worst
FROM syscalls
WHERE ($min = 0 OR latency >= $min)
  AND ($comm = '*' OR comm GLOB $comm)
GROUP BY name ORDER BY total DESC LIMIT $top;
