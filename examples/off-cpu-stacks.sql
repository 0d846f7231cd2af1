-- Where in the kernel tasks block, and for how long. With -F folded it feeds a flame graph.
SELECT comm, stack, count(*) AS waits, sum(latency) AS blocked
FROM off_cpu
WHERE state & 3 <> 0 -- asleep, and not just preempted
GROUP BY comm, stack ORDER BY blocked DESC LIMIT 100;
