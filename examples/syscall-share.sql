-- Each task's share of all system calls.
SET $top = 20; -- rows to show

SELECT comm, count(*) AS calls, round(100.0 * count(*) / sum(count(*)) OVER (), 1) AS percent
FROM raw_syscalls.sys_enter
GROUP BY comm ORDER BY calls DESC LIMIT $top;
