-- Context switches on each CPU. A preemption takes it from a task that could still run.
SELECT cpu, count(*) AS switches,
       count(*) FILTER (WHERE prev_state & 255 = 0 AND prev_pid <> 0) AS preemptions
FROM sched_switch
GROUP BY cpu;
