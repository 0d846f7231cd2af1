-- Each call of a kernel function, beside a kernel variable at its entry.
SET $function = 'do_sys_openat2'; -- a name or a glob

SELECT ts, kvar('jiffies') AS jiffies, common_comm AS comm, func, sym(caller) AS caller, retval, duration
FROM calls($function);
