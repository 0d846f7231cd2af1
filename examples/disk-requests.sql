-- Each disk request, as it completes.
SET $min = 0;    -- only requests that took at least this long
SET $disk = '*'; -- only disks whose MAJOR:MINOR matches this glob
SET $comm = '*'; -- only tasks whose name matches this glob

SELECT ts, comm, dev, rwbs, sector, bytes, latency
FROM block_io
WHERE ($min = 0 OR latency >= $min)
  AND ($disk = '*' OR dev_name(dev) GLOB $disk)
  AND ($comm = '*' OR comm GLOB $comm);
