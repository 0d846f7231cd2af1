-- Where the time under a kernel function goes: a flame graph, with -F folded.
-- All functions need an end or a scope: give -d, --only or -p.
SET $root = 'vfs_write'; -- a name, a glob or a list
SET $functions = '*';    -- which functions to tell apart beneath it

SELECT path, sum(self) AS self
FROM graph($root, $functions)
GROUP BY path ORDER BY 2 DESC;
