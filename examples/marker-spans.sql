-- The time from a marker B|pid|name to its E, as Android's atrace writes them.
-- Spans may lie inside each other. All markers are kept in memory until the run ends.
WITH markers AS (
    SELECT ts, pid, buf, buf GLOB 'B|*' AS begins FROM ftrace.print
    WHERE buf GLOB 'B|*' OR buf = 'E' OR buf GLOB 'E|*'
), levels AS (
    SELECT *, sum(iif(begins, 1, -1)) OVER (PARTITION BY pid ORDER BY ts) - begins AS depth
    FROM markers
), spans AS (
    SELECT begins, lag(buf) OVER (PARTITION BY pid, depth ORDER BY ts) AS opening,
           ts - lag(ts) OVER (PARTITION BY pid, depth ORDER BY ts) AS duration
    FROM levels
)
SELECT regexp_extract(opening, '^B\|[^|]*\|(.*)', 1) AS name, count(*) AS spans,
       sum(duration) AS total, max(duration) AS longest
FROM spans
WHERE NOT begins AND opening IS NOT NULL
GROUP BY name ORDER BY total DESC;
