-- A program's calls by argument, with their results, also where they recurse.
SET $file = 'libc.so.6';  -- a program or library
SET $function = 'malloc'; -- a name, a glob or a list
SET $top = 40;            -- rows to show

SELECT func, arg1, count(*) AS calls, min(retval) AS least, max(retval) AS most,
       max(duration) AS longest
FROM calls($file, $function)
GROUP BY func, arg1 ORDER BY calls DESC, arg1 LIMIT $top;
