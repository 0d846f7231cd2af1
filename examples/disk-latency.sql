-- How long each disk takes to complete a request.
SET $min = 0;    -- only requests that took at least this long
SET $disk = '*'; -- only disks whose MAJOR:MINOR matches this glob

SELECT dev_name(dev) AS disk, count(*) AS requests, histogram(latency) AS latency
FROM block_io
WHERE ($min = 0 OR latency >= $min)
  AND ($disk = '*' OR dev_name(dev) GLOB $disk)
GROUP BY disk;
