-- How long each kernel mutex is held, and who held it longest.
-- A hold begins when mutex_lock() returns, which is `duration` after it was called.
SET $min = 0;  -- only holds that took at least this long
SET $top = 20; -- rows to show

WITH holds AS (
    SELECT l.lock, l.comm, u.ts - l.ts - l.duration AS held
    FROM calls('mutex_lock') l JOIN kprobe('mutex_unlock') u ON l.lock = u.lock)
SELECT lock, count(*) AS holds, avg(held) AS mean, max(held) AS longest,
       arg_max(comm, held) AS holder
FROM holds
WHERE $min = 0 OR held >= $min
GROUP BY lock ORDER BY longest DESC LIMIT $top;
