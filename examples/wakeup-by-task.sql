-- The tasks with the worst wake-up latency.
SELECT comm, count(*) AS wakeups, avg(latency) AS mean, max(latency) AS worst
FROM wakeups
GROUP BY comm ORDER BY worst DESC LIMIT 20;
