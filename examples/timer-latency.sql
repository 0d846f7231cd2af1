-- How late a real-time thread wakes from a timer, for each CPU. Needs CONFIG_TIMERLAT_TRACER.
SET $period = 1ms; -- between two ticks

SELECT cpu, count(*) AS ticks, median(irq_latency) AS irq_median, max(irq_latency) AS irq_worst,
       median(thread_latency) AS median, percentile(thread_latency, 99) AS p99,
       percentile(thread_latency, 99.9) AS p999, max(thread_latency) AS worst
FROM timerlat($period)
GROUP BY cpu ORDER BY cpu;
