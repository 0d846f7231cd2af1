-- Who sends which signal to whom, and with what result.
SET $signal = -1; -- only the signal with this number

SELECT e.comm AS sender, e.pid AS target, e.sig, x.ret
FROM sys_enter_kill e JOIN sys_exit_kill x ON e.common_pid = x.common_pid
WHERE $signal = -1 OR e.sig = $signal;
