-- The system calls that are made most.
SELECT name, count(*) AS calls
FROM syscalls
GROUP BY name ORDER BY calls DESC LIMIT 20;
