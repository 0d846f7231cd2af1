-- Where the CPU goes: the functions, of programs and of the kernel, that run.
SET $hz = 99; -- samples a second on each busy CPU
SET $top = 20; -- how many rows
SELECT func, user_mode, count(*) AS samples
FROM profile($hz)
GROUP BY func, user_mode ORDER BY samples DESC LIMIT $top;
