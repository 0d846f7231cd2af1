-- The sizes that programs most often ask the C library for.
SET $comm = '*'; -- only tasks whose name matches this glob
SET $top = 20;   -- rows to show

SELECT comm, arg1 AS size, count(*) AS calls
FROM uprobe('libc.so.6', 'malloc')
WHERE $comm = '*' OR comm GLOB $comm
GROUP BY comm, size ORDER BY calls DESC LIMIT $top;
