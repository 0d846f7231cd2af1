-- The kernel locks that tasks wait for the longest.
SELECT b.lock_addr AS lock, count(*) AS waits, sum(e.ts - b.ts) AS total, max(e.ts - b.ts) AS worst
FROM contention_begin b JOIN contention_end e USING (common_pid, lock_addr)
GROUP BY lock ORDER BY total DESC LIMIT 20;
