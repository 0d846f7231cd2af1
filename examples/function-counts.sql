-- Every kernel function that a command calls, and from where.
-- All functions need a scope or an end: histql --only --tool function-counts -- COMMAND
SET $function = '*'; -- a glob or a list
SET $top = 40;       -- rows to show

SELECT func, sym(caller) AS caller, count(*) AS calls
FROM functions($function)
GROUP BY 1, 2 ORDER BY calls DESC LIMIT $top;
