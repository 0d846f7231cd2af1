-- The system calls that are made most.
SET $comm = '*'; -- only tasks whose name matches this glob
SET $top = 20;   -- rows to show

SELECT name, count(*) AS calls
FROM syscalls
WHERE $comm = '*' OR comm GLOB $comm
GROUP BY name ORDER BY calls DESC LIMIT $top;
