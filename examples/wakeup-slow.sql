-- Each slow wake-up, as it happens.
SET $min = 100us; -- only wake-ups that took longer than this
SET $comm = '*';  -- only tasks whose name matches this glob

SELECT ts, cpu, pid, comm, prio, latency
FROM wakeups
WHERE latency > $min
  AND ($comm = '*' OR comm GLOB $comm);
