-- Each file that is opened, by whom, and with what result.
SET $comm = '*'; -- only tasks whose name matches this glob
SET $file = '*'; -- only paths that match this glob

SELECT e.comm, x.ret, CASE WHEN x.ret < 0 THEN errno_name(x.ret) ELSE '' END AS error, e.filename
FROM sys_enter_openat e JOIN sys_exit_openat x ON e.common_pid = x.common_pid
WHERE ($comm = '*' OR e.comm GLOB $comm)
  AND ($file = '*' OR e.filename GLOB $file);
