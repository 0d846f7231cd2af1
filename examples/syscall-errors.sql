-- Which system calls fail, for whom, and with which error.
SELECT comm, name, errno_name(ret) AS error, count(*) AS failures
FROM syscalls
WHERE ret BETWEEN -4095 AND -1
GROUP BY comm, name, error ORDER BY failures DESC LIMIT 20;
