-- The latest wake-up from a timer, and the trace up to it. Needs CONFIG_TIMERLAT_TRACER.
-- The trace goes to histql.trace, or to --capture FILE.
SET $period = 1ms; -- between two ticks

SELECT ts, cpu, comm AS interrupted, irq_latency, thread_latency
FROM timerlat($period)
ORDER BY thread_latency DESC LIMIT 1
CAPTURE 'sched:sched_switch', 'sched:sched_waking', 'irq:*', 'timer:hrtimer_expire_*'
ON MAX(thread_latency);
