-- Which system calls fail, for whom, and with which error.
SET $comm = '*'; -- only tasks whose name matches this glob
SET $top = 20;   -- rows to show

SELECT comm, name, errno_name(ret) AS error, count(*) AS failures
FROM syscalls
WHERE ret BETWEEN -4095 AND -1
  AND ($comm = '*' OR comm GLOB $comm)
GROUP BY comm, name, error ORDER BY failures DESC LIMIT $top;
