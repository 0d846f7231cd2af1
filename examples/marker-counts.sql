-- The texts that programs write to trace_marker, and how often.
SET $top = 20; -- rows to show

SELECT buf AS marker, count(*) AS times
FROM ftrace.print
GROUP BY marker ORDER BY times DESC LIMIT $top;
