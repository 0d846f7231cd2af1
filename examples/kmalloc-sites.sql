-- The kernel functions that allocate the most memory, and how much of it is only rounding up.
SELECT sym(call_site) AS function, count(*) AS calls, sum(bytes_alloc) AS bytes,
       sum(bytes_alloc) - sum(bytes_req) AS wasted
FROM kmalloc
GROUP BY function ORDER BY bytes DESC LIMIT 20;
