-- The programs that make the most system calls. Add -I 1s for a display like top's.
SELECT comm, count(*) AS calls
FROM raw_syscalls.sys_enter
GROUP BY comm ORDER BY calls DESC LIMIT 20;
