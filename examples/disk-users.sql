-- The tasks that send disks the most. Writes often come from the kernel's own worker threads.
SELECT comm,
       sum(bytes) FILTER (WHERE rwbs LIKE '%R%') AS bytes_read,
       sum(bytes) FILTER (WHERE rwbs LIKE '%W%') AS bytes_written
FROM block_rq_issue
GROUP BY comm ORDER BY sum(bytes) DESC LIMIT 20;
