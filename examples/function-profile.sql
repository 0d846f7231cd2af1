-- The count, total and longest time of every function of a file system.
SET $function = 'ext4:*'; -- a glob or a list, of any number of functions
SET $top = 40;            -- rows to show

SELECT func, count(*) AS calls, sum(duration) AS total, max(duration) AS longest
FROM calls($function)
GROUP BY func ORDER BY total DESC LIMIT $top;
