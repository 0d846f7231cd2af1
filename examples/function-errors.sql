-- Which functions of a set return an error, which error, and on what path.
SELECT func, errno_name(retval) AS error, count(*) AS failures, stack
FROM kretprobe('vfs_r*')
WHERE retval BETWEEN -4095 AND -1
GROUP BY func, error, stack ORDER BY failures DESC LIMIT 20;
