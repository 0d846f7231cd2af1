-- Wake-up latency as a Prometheus histogram; histql-prometheus.service runs it.
-- A column called NAME_sum becomes the _sum of the histogram called NAME.
SELECT histogram(latency) AS wakeup_latency, sum(latency) AS wakeup_latency_sum
FROM wakeups;
