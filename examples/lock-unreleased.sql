-- Kernel mutexes taken during the run and still held at its end.
SELECT l.ts, l.lock, l.pid, l.comm
FROM calls('mutex_lock') l LEFT JOIN kprobe('mutex_unlock') u ON l.lock = u.lock
WHERE u.lock IS NULL AND NOT replaced(l);
