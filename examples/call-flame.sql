-- Where the time under a kernel function goes, sleep included: a flame graph, with -F folded.
SET $root = 'vfs_write'; -- a name, a glob or a list
SET $functions = '*';    -- which functions to tell apart beneath it

SELECT path, sum(self) AS self
FROM graph($root, $functions)
GROUP BY path ORDER BY 2 DESC;
