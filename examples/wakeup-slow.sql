-- Each wake-up that took more than 100 microseconds, as it happens.
SELECT ts, cpu, pid, comm, prio, latency
FROM wakeups
WHERE latency > 100us;
