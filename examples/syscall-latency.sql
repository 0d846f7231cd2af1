-- The system calls in which the most time is spent.
SELECT name, count(*) AS calls, sum(latency) AS total, avg(latency) AS mean, max(latency) AS worst
FROM syscalls
GROUP BY name ORDER BY total DESC LIMIT 20;
