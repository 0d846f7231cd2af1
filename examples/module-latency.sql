-- The number and duration of calls to a loaded module's functions.
SET $function = 'ext4:ext4_file_*'; -- MODULE:GLOB
SET $min = 0;                       -- only calls that took at least this long

SELECT func, count(*), min(duration), avg(duration), max(duration)
FROM calls($function)
WHERE $min = 0 OR duration >= $min
GROUP BY func;
