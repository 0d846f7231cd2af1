-- The kernel functions that allocate the most memory. What is wasted is rounding up.
SET $comm = '*'; -- only tasks whose name matches this glob
SET $top = 20;   -- rows to show

SELECT sym(call_site) AS function, count(*) AS calls, sum(bytes_alloc) AS bytes,
       sum(bytes_alloc) - sum(bytes_req) AS wasted
FROM kmalloc
WHERE $comm = '*' OR comm GLOB $comm
GROUP BY function ORDER BY bytes DESC LIMIT $top;
