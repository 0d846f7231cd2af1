-- The programs that fault the most pages in.
SELECT comm, count(*) AS faults
FROM kprobe('handle_mm_fault')
GROUP BY comm ORDER BY faults DESC LIMIT 20;
