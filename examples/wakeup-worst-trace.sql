-- The worst wake-up latency of a real-time task, and the trace that led to it.
-- The trace goes to histql.trace, or to --capture FILE.
SELECT ts, cpu, pid, comm, prio, latency
FROM wakeups
WHERE prio < 100
ORDER BY latency DESC LIMIT 1
CAPTURE 'sched:*', 'irq:*' ON MAX(latency);
