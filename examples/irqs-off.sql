-- The longest sections with interrupts off, and who began them. Needs CONFIG_IRQSOFF_TRACER.
SET $top = 20; -- rows

SELECT sym(caller) AS caller, sym(parent) AS parent, count(*) AS sections,
       avg(latency) AS mean, max(latency) AS worst
FROM irqs_off
GROUP BY 1, 2 ORDER BY worst DESC LIMIT $top;
