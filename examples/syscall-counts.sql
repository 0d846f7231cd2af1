-- The system calls that are made most.
SELECT syscall_name(id) AS name, count(*) AS calls
FROM raw_syscalls.sys_enter
GROUP BY name ORDER BY calls DESC LIMIT 20;
