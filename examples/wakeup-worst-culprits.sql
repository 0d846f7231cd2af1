-- Who had the CPU while a task waited for it, in the worst wake-up.
-- Each switch during the wait ends a turn, which began at the switch before.
SET $min = 100us; -- leave out shorter waits; each of the others is kept until the end
SET $comm = '*'; -- only the waits of tasks whose name matches this glob
WITH switches AS (
    SELECT ts, cpu, prev_pid, prev_comm, prev_prio, lag(ts) OVER (PARTITION BY cpu) AS since
    FROM sched_switch),
turns AS (
    SELECT w.ts, w.cpu, w.pid, w.comm, w.latency,
           s.prev_pid AS ran_pid, s.prev_comm AS ran_comm, s.prev_prio AS ran_prio,
           sum(s.ts - CASE WHEN s.since > w.ts THEN s.since ELSE w.ts END) AS ran
    FROM wakeups w JOIN switches s ON s.cpu = w.cpu AND s.ts BETWEEN w.ts AND w.ts + w.latency
    WHERE w.latency >= $min
      AND ($comm = '*' OR w.comm GLOB $comm)
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8)
SELECT ts, cpu, pid, comm, latency, ran_pid, ran_comm, ran_prio, ran
FROM (SELECT *, rank() OVER (ORDER BY latency DESC, ts, pid) AS place FROM turns)
WHERE place = 1 ORDER BY ran DESC;
