-- Blocked time by user and kernel stack: a flame graph, with -F folded.
-- Programs that were built without frame pointers need --unwind dwarf.
SELECT comm, ustack, stack, sum(latency) AS blocked
FROM off_cpu
WHERE state & 3 <> 0 -- asleep, and not just preempted
GROUP BY comm, ustack, stack ORDER BY blocked DESC;
