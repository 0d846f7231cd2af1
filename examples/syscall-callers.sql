-- The programs that make the most system calls. Add -I 1s for a display like top's.
SET $top = 20; -- rows to show

SELECT comm, count(*) AS calls
FROM raw_syscalls.sys_enter
GROUP BY comm ORDER BY calls DESC LIMIT $top;
