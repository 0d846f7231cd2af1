-- Kernel allocations that were not freed when the run ended. Look there for a leak.
SET $top = 20; -- rows to show

SELECT sym(a.call_site) AS function, count(*) AS blocks, sum(a.bytes_alloc) AS bytes
FROM kmalloc a LEFT JOIN kfree f ON a.ptr = f.ptr
WHERE f.ptr IS NULL
  AND NOT replaced(a) -- an address that was given out again had been freed some other way
GROUP BY function ORDER BY bytes DESC LIMIT $top;
