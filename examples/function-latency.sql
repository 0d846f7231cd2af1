-- The number and duration of calls to a set of kernel functions.
SET $function = 'vfs_*'; -- a name or a glob
SET $min = 0;            -- only calls that took at least this long

SELECT func, count(*), min(duration), avg(duration), max(duration)
FROM calls($function)
WHERE $min = 0 OR duration >= $min
GROUP BY func;
