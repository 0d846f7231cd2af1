-- Where the CPU goes, by whole stacks: a flame graph, with -F folded.
-- Programs that were built without frame pointers need --unwind dwarf.
SET $hz = 99; -- samples a second on each busy CPU
SELECT comm, ustack, stack, count(*) AS samples
FROM profile($hz)
GROUP BY comm, ustack, stack ORDER BY samples DESC;
