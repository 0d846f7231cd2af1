-- The number and duration of calls to some functions of a module, which must be loaded.
SELECT func, count(*), min(duration), avg(duration), max(duration)
FROM calls('ext4:ext4_file_*')
GROUP BY func;
