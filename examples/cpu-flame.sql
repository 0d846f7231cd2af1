-- Where the CPU goes, by whole stacks: a flame graph, with -F html or folded.
-- Programs that were built without frame pointers need --unwind dwarf.
SET $hz = 99; -- samples a second on each busy CPU
SELECT process, ustack, stack, count(*) AS samples
FROM profile($hz)
GROUP BY process, ustack, stack ORDER BY samples DESC;
