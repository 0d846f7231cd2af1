-- The time spent in each kind of soft interrupt, on each CPU.
SELECT name, cpu, count(*) AS runs, sum(latency) AS total, max(latency) AS worst
FROM softirqs
GROUP BY name, cpu ORDER BY total DESC;
