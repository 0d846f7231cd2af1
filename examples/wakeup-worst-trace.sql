-- The worst wake-up of a real-time task, and the trace up to it.
-- The trace goes to histql.trace, or to --capture FILE.
SET $prio = 100; -- only tasks whose prio is below this; 140 is all

SELECT ts, cpu, pid, comm, prio, latency
FROM wakeups
WHERE prio < $prio
ORDER BY latency DESC LIMIT 1
CAPTURE 'sched:*', 'irq:*' ON MAX(latency);
