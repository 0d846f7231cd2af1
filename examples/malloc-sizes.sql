-- The sizes that programs most often ask the C library for.
SELECT comm, arg1 AS size, count(*) AS calls
FROM uprobe('libc.so.6', 'malloc')
GROUP BY comm, size ORDER BY calls DESC LIMIT 20;
