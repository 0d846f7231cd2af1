-- The time spent in each device's interrupt handler.
SELECT irq, name, count(*) AS interrupts, sum(latency) AS total, max(latency) AS worst
FROM irqs
GROUP BY irq, name ORDER BY total DESC;
