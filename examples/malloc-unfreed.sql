-- What programs got from malloc() and never freed, by the calling function.
SET $top = 20; -- rows to show

WITH releases AS (
    SELECT tgid, arg1 AS block FROM uprobe('libc.so.6', 'free')
    UNION ALL
    SELECT tgid, arg1 FROM uprobe('libc.so.6', 'realloc')
)
SELECT m.process, sym(m.caller) AS function, count(*) AS blocks, sum(m.arg1) AS bytes
FROM calls('libc.so.6', 'malloc') m
LEFT JOIN releases r ON r.tgid = m.tgid AND r.block = CAST(m.retval AS unsigned long)
WHERE r.block IS NULL AND m.retval != 0
  AND NOT replaced(m) -- an address that was given out again had been freed some other way
GROUP BY 1, 2 ORDER BY bytes DESC LIMIT $top;
