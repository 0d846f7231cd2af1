-- Each file that is opened, by whom, and with what result.
SELECT e.comm, x.ret, CASE WHEN x.ret < 0 THEN errno_name(x.ret) ELSE '' END AS error, e.filename
FROM sys_enter_openat e JOIN sys_exit_openat x ON e.common_pid = x.common_pid;
