-- Where programs wait for locks and conditions, by user stack.
-- A C library that was built without frame pointers needs --unwind dwarf.
SET $top = 20; -- how many rows
SELECT e.comm,
       CASE e.op & 127 -- without the flags for a private futex and for the clock
            WHEN 0 THEN 'FUTEX_WAIT' WHEN 6 THEN 'FUTEX_LOCK_PI' WHEN 9 THEN 'FUTEX_WAIT_BITSET'
            WHEN 11 THEN 'FUTEX_WAIT_REQUEUE_PI' ELSE 'FUTEX_LOCK_PI2' END AS operation,
       e.ustack, count(*) AS waits, sum(x.ts - e.ts) AS waited
FROM sys_enter_futex e JOIN sys_exit_futex x USING (common_pid)
WHERE e.op & 127 IN (0, 6, 9, 11, 13)
GROUP BY 1, 2, 3 ORDER BY waited DESC LIMIT $top;
