-- The programs that fault the most pages in.
SET $top = 20; -- rows to show

SELECT comm, count(*) AS faults
FROM kprobe('handle_mm_fault')
GROUP BY comm ORDER BY faults DESC LIMIT $top;
