-- How long tasks wait for a CPU once they are woken.
SELECT count(*) AS wakeups, median(latency) AS p50, percentile(latency, 99) AS p99,
       histogram(latency) AS latency
FROM wakeups;
