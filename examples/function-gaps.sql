-- The longest times between one traced function and the next on the same CPU.
SELECT cpu, lag(func) OVER (PARTITION BY cpu) AS previous, func,
       ts - lag(ts) OVER (PARTITION BY cpu) AS gap
FROM kprobe('vfs_*link')
ORDER BY gap DESC LIMIT 20;
