-- Which functions of a set return which error, and on what path.
SET $function = 'vfs_r*'; -- a name or a glob
SET $top = 20;            -- rows to show

SELECT func, errno_name(retval) AS error, count(*) AS failures, stack
FROM kretprobe($function)
WHERE retval BETWEEN -4095 AND -1
GROUP BY func, error, stack ORDER BY failures DESC LIMIT $top;
