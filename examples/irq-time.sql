-- The time spent in each device's interrupt handler.
SET $min = 0; -- only runs that took at least this long

SELECT irq, name, count(*) AS interrupts, sum(latency) AS total, max(latency) AS worst
FROM irqs
WHERE $min = 0 OR latency >= $min
GROUP BY irq, name ORDER BY total DESC;
