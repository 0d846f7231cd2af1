-- The time spent in each kind of soft interrupt, on each CPU.
SET $min = 0; -- only runs that took at least this long

SELECT name, cpu, count(*) AS runs, sum(latency) AS total, max(latency) AS worst
FROM softirqs
WHERE $min = 0 OR latency >= $min
GROUP BY name, cpu ORDER BY total DESC;
