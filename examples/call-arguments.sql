-- The call tree under a kernel function, with arguments and results.
SET $root = 'ksys_read';  -- a name, a glob or a list
SET $functions = 'vfs_*'; -- which functions to show beneath it; most kernels need 256 or fewer
SET $min = 0;             -- only trees whose root took at least this long

SELECT call, pid, depth, duration, func, retval, args
FROM graph($root, $functions)
WHERE root_duration >= $min;
