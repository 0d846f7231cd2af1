-- The bytes read from each file, by the name that it was opened with.
-- Only a descriptor that the reading process got from openat() during the run has a name.
SET $file = '*'; -- only paths that match this glob
WITH descriptors AS (
    SELECT x.ts, x.tgid, x.ret AS fd, coalesce(e.filename, '(unreadable name)') AS filename
    FROM sys_enter_openat e JOIN sys_exit_openat x USING (common_pid) WHERE x.ret >= 0
    UNION ALL
    SELECT ts, tgid, fd, NULL FROM sys_enter_close),
reads AS (
    SELECT e.ts, e.tgid, e.fd, x.ret FROM sys_enter_read e JOIN sys_exit_read x USING (common_pid)
    UNION ALL
    SELECT e.ts, e.tgid, e.fd, x.ret
    FROM sys_enter_pread64 e JOIN sys_exit_pread64 x USING (common_pid))
SELECT d.filename, sum(r.ret) AS bytes, count(*) AS reads
FROM reads r ASOF JOIN descriptors d ON r.tgid = d.tgid AND r.fd = d.fd AND r.ts >= d.ts
WHERE r.ret >= 0 AND d.filename GLOB $file
GROUP BY d.filename ORDER BY bytes DESC;
