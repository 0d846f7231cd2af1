-- The tasks that send disks the most. Writes often come from the kernel's own worker threads.
SET $disk = '*'; -- only disks whose MAJOR:MINOR matches this glob
SET $top = 20;   -- rows to show

SELECT comm,
       sum(bytes) FILTER (WHERE rwbs LIKE '%R%') AS bytes_read,
       sum(bytes) FILTER (WHERE rwbs LIKE '%W%') AS bytes_written
FROM block_rq_issue
WHERE $disk = '*' OR dev_name(dev) GLOB $disk
GROUP BY comm ORDER BY sum(bytes) DESC LIMIT $top;
