-- The longest sections with preemption off, and who began them. Needs CONFIG_PREEMPT_TRACER.
SET $top = 20; -- rows

SELECT sym(caller) AS caller, sym(parent) AS parent, count(*) AS sections,
       avg(latency) AS mean, max(latency) AS worst
FROM preempt_off
GROUP BY 1, 2 ORDER BY worst DESC LIMIT $top;
