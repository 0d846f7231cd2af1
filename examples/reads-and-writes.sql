-- Each task's calls of read() and write(), and their bytes, side by side.
SET $top = 20; -- rows to show

-- Unlike an inner join, a union keeps the tasks that do only one of the two.
WITH sides(comm, reads, bytes_read, writes, bytes_written) AS (
    SELECT comm, count(*), sum(ret), 0, 0 FROM sys_exit_read WHERE ret >= 0 GROUP BY comm
    UNION ALL
    SELECT comm, 0, 0, count(*), sum(ret) FROM sys_exit_write WHERE ret >= 0 GROUP BY comm)
SELECT comm, sum(reads) AS reads, sum(bytes_read) AS bytes_read,
       sum(writes) AS writes, sum(bytes_written) AS bytes_written
FROM sides
GROUP BY comm ORDER BY sum(bytes_read + bytes_written) DESC LIMIT $top;
