-- The number and duration of calls to each of a set of kernel functions.
SELECT func, count(*), min(duration), avg(duration), max(duration)
FROM calls('vfs_*')
GROUP BY func;
