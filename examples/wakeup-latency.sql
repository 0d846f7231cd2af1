-- How long tasks wait for a CPU once they are woken.
SET $min = 0;    -- only wake-ups that took at least this long
SET $comm = '*'; -- only tasks whose name matches this glob

SELECT count(*) AS wakeups, median(latency) AS p50, percentile(latency, 99) AS p99,
       histogram(latency) AS latency
FROM wakeups
WHERE ($min = 0 OR latency >= $min)
  AND ($comm = '*' OR comm GLOB $comm);
