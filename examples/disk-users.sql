-- The programs that read from and write to disks the most.
SELECT comm,
       sum(bytes) FILTER (WHERE rwbs LIKE '%R%') AS bytes_read,
       sum(bytes) FILTER (WHERE rwbs LIKE '%W%') AS bytes_written
FROM block_rq_issue
GROUP BY comm ORDER BY sum(bytes) DESC LIMIT 20;
