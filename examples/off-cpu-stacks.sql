-- Where in the kernel tasks block, and for how long. With -F folded it feeds a flame graph.
SET $min = 0;    -- only waits that took at least this long
SET $comm = '*'; -- only tasks whose name matches this glob
SET $top = 100;  -- rows to show

SELECT comm, stack, count(*) AS waits, sum(latency) AS blocked
FROM off_cpu
WHERE state & 3 <> 0 -- asleep, and not just preempted
  AND ($min = 0 OR latency >= $min)
  AND ($comm = '*' OR comm GLOB $comm)
GROUP BY comm, stack ORDER BY blocked DESC LIMIT $top;
