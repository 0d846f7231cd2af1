-- The longest times between one traced function and a CPU's next.
SET $function = 'vfs_*link'; -- a name or a glob
SET $top = 20;               -- rows to show

SELECT cpu, lag(func) OVER (PARTITION BY cpu) AS previous, func,
       ts - lag(ts) OVER (PARTITION BY cpu) AS gap
FROM kprobe($function)
ORDER BY gap DESC LIMIT $top;
