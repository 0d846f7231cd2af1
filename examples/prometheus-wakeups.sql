-- Wake-up latency alone, as a Prometheus histogram.
-- histql --tool prometheus-wakeups -F prometheus -I 15s -o FILE

-- How long tasks wait for a CPU once they are woken.
SELECT histogram(latency) AS wakeup_latency, sum(latency) AS wakeup_latency_sum
FROM wakeups;
