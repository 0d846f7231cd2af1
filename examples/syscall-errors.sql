-- Which system calls fail, for whom, and with which error.
SELECT comm, syscall_name(id) AS name, errno_name(ret) AS error, count(*) AS failures
FROM raw_syscalls.sys_exit
WHERE ret BETWEEN -4095 AND -1
GROUP BY comm, name, error ORDER BY failures DESC LIMIT 20;
