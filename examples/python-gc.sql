-- The pauses of Python's garbage collector, from its static probes.
SET $python = 'python3'; -- the program, or the libpython that it is linked to

SELECT s.comm, s.arg1 AS generation, count(*) AS collections, sum(d.arg1) AS objects,
       sum(d.ts - s.ts) AS paused, max(d.ts - s.ts) AS longest
FROM usdt($python, 'python:gc__start') s JOIN usdt($python, 'python:gc__done') d USING (common_pid)
GROUP BY 1, 2 ORDER BY paused DESC;
