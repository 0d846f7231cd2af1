-- What each slow call of a kernel function did inside, as a call tree.
-- All functions need an end or a scope: give -d, --only or -p.
SET $root = 'ext4_sync_file'; -- a name, a glob or a list
SET $functions = '*';         -- which functions to show beneath it
SET $min = 10ms;              -- only trees whose root took at least this long
SET $depth = 100;             -- the deepest level to show

SELECT call, pid, depth, duration, self, func
FROM graph($root, $functions)
WHERE root_duration >= $min AND depth <= $depth;
