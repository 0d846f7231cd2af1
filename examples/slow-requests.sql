-- Where the slow calls of a program's function spent their time.
-- A row is one kind of system call inside one request. The rest of its duration
-- was spent in the program itself, in page faults, or waiting for a CPU.
SET $program = 'libc.so.6';    -- the program or library
SET $function = 'getaddrinfo'; -- its function that handles one request
SET $min = 20ms;               -- a request is slow if it takes longer
SELECT r.ts, r.pid, r.comm, r.duration, s.name AS call, count(s.ts) AS calls,
       sum(s.latency) AS time, 100 * sum(s.latency) / r.duration AS percent
FROM calls($program, $function) r
LEFT JOIN syscalls s ON s.pid = r.pid AND s.ts BETWEEN r.ts AND r.ts + r.duration
WHERE r.duration > $min
GROUP BY r.ts, r.pid, r.comm, r.duration, s.name
ORDER BY r.duration DESC, r.ts, time DESC;
