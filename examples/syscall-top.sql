-- The three system calls that each task makes most.
SET $top = 3;    -- calls to show for each task
SET $comm = '*'; -- only tasks whose name matches this glob

WITH ranked AS (
    SELECT comm, row_number() OVER (PARTITION BY comm ORDER BY count(*) DESC, name) AS place,
           name, count(*) AS calls
    FROM syscalls
    WHERE $comm = '*' OR comm GLOB $comm
    GROUP BY comm, name)
SELECT * FROM ranked
WHERE place <= $top
ORDER BY comm, place;
