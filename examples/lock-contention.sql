-- The kernel locks that tasks wait for the longest.
SET $min = 0;  -- only waits that took at least this long
SET $top = 20; -- rows to show

SELECT b.lock_addr AS lock, count(*) AS waits, sum(e.ts - b.ts) AS total, max(e.ts - b.ts) AS worst
FROM contention_begin b JOIN contention_end e USING (common_pid, lock_addr)
WHERE $min = 0 OR e.ts - b.ts >= $min
GROUP BY lock ORDER BY total DESC LIMIT $top;
