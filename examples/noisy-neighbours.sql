-- The CPU time of each cgroup, and the time that it waited for a CPU.
-- Before Linux 6.8, the CPU time of real-time tasks is left out.
SET $top = 20; -- rows to show

SELECT cgroup, sum(ran) AS cpu_time, sum(waited) AS wait_time, count(waited) AS waits,
       sum(preempted) AS preemptions, max(waited) AS worst_wait
FROM (SELECT cgroup(pid) AS cgroup, runtime AS ran, NULL AS waited, 0 AS preempted
      FROM sched_stat_runtime
      UNION ALL
      SELECT cgroup, NULL, latency, preempted FROM run_queue)
GROUP BY cgroup ORDER BY cpu_time DESC LIMIT $top;
