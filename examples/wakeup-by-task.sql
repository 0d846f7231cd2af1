-- The tasks with the worst wake-up latency.
SET $min = 0;  -- only wake-ups that took at least this long
SET $top = 20; -- rows to show

SELECT comm, count(*) AS wakeups, avg(latency) AS mean, max(latency) AS worst
FROM wakeups
WHERE $min = 0 OR latency >= $min
GROUP BY comm ORDER BY worst DESC LIMIT $top;
