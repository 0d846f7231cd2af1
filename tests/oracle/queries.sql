-- The oracle's fixed queries: a name, then the query, and a blank line between two. Each must have
-- an answer that is not empty, and must run with --engine kernel unless its name ends in [auto].
-- alpha, beta and gamma are the events of workload.py. A name that starts with "trap" is a case
-- that the obvious trigger answers wrongly, with no error. Text after "sabotage:" goes to histql
-- alone, to prove that the oracle can fail. "window of N" runs with task-window and --size N, and
-- such a query must depend neither on times nor on events outside the workload.

-- wake-up latency per task
SELECT s.next_comm AS task, count(*), avg(s.ts - w.ts), max(s.ts - w.ts) AS worst
FROM sched_waking w JOIN sched_switch s ON w.pid = s.next_pid GROUP BY task ORDER BY worst DESC LIMIT 10

-- slow system calls of a command [with ls]
SELECT e.id, x.$time - e.$time AS time FROM raw_syscalls.sys_enter AS e JOIN raw_syscalls.sys_exit AS x
ON e.common_pid == x.common_pid AND e.id == x.id WHERE time > 10

-- allocations per task name
SELECT comm, count(*), sum(bytes_req) FROM kmalloc GROUP BY comm

-- count
SELECT count(*) FROM alpha

-- every field as a row
SELECT * FROM alpha

-- rows with a filter
SELECT n, x, s FROM beta WHERE x > 0 AND t != 'red'

-- rows end at their limit
SELECT n, ts FROM alpha WHERE j = 1 LIMIT 5

-- computed rows
SELECT n, x + y, u * 3, w - b FROM alpha WHERE x + y > 2

-- sorted rows
SELECT n, x FROM alpha ORDER BY x DESC, n LIMIT 7

-- all plain aggregates
SELECT k, count(*), sum(m), avg(m), min(m), max(m) FROM alpha GROUP BY k

-- aggregates of no rows
SELECT count(*) + 1, sum(x), min(x), max(u), avg(x) FROM alpha WHERE n > 100000

-- having, order and limit
SELECT b, count(*) AS c FROM alpha GROUP BY b HAVING c > 1 ORDER BY c DESC LIMIT 4

-- groups by position and by expression
SELECT j + 1, m / 1000000, count(*) FROM beta GROUP BY 1, 2

-- groups by task and CPU
SELECT pid, cpu, count(*), min(ts), max(ts) FROM alpha GROUP BY pid, cpu

-- more keys than a trigger holds
SELECT j, b, h, i, cpu, count(*) FROM alpha GROUP BY j, b, h, i, cpu

-- more sums than a trigger holds
SELECT j, sum(x), sum(y), sum(u), sum(w), sum(i), sum(h), sum(b) FROM alpha GROUP BY j

-- latency of each pair
SELECT a.n, b.n, a.ts, b.ts - a.ts FROM alpha a JOIN beta b ON a.k = b.k

-- latency per key
SELECT k, count(*), sum(b.ts - a.ts), min(b.ts - a.ts), max(b.ts - a.ts)
FROM alpha a JOIN beta b USING (k) GROUP BY k

-- latency per field of the start
SELECT a.t, count(*), avg(b.ts - a.ts) FROM alpha a JOIN beta b ON b.j = a.j GROUP BY a.t

-- latency in microseconds
SELECT a.n, b.$time - a.$time, TIMESTAMP_DELTA FROM alpha a JOIN beta b ON a.j = b.j

-- a condition on the latency
SELECT a.n, b.n FROM alpha a JOIN beta b ON a.j = b.j WHERE b.ts - a.ts > 200us

-- a join on three keys
SELECT a.n, b.n FROM alpha a JOIN beta b ON a.j = b.j AND a.cpu = b.cpu AND a.common_pid = b.common_pid

-- a join on text
SELECT a.n, b.n, a.t FROM alpha a JOIN beta b ON a.t = b.t

-- conditions in ON choose the events
SELECT a.n, b.n FROM alpha a JOIN beta b ON a.j = b.j AND a.x > 0 AND b.y < 5

-- OR across both tables
SELECT a.n, b.n FROM alpha a JOIN beta b ON a.j = b.j WHERE a.x < 0 OR b.b = 1

-- a field of the start against one of the end
SELECT a.n, b.n FROM alpha a JOIN beta b ON a.j = b.j WHERE a.m < b.m

-- WHERE tells a self-join's starts from its ends
SELECT a.n, b.n FROM alpha a JOIN alpha b ON a.j = b.j WHERE a.x > 0 AND b.x <= 0

-- a self-join on different columns
SELECT a.n, b.n, b.ts - a.ts FROM alpha a JOIN alpha b ON a.j = b.k

-- trap: an end with no start gives no row
SELECT b.n, b.x FROM alpha a JOIN beta b ON a.k = b.k

-- trap: a start is used up, even if it is only copied
SELECT a.x, a.t FROM alpha a JOIN beta b ON a.j = b.j

-- trap: two aggregates share one start
SELECT count(*) FILTER (WHERE b.x > 0), count(*) FILTER (WHERE b.y > 0), max(a.m), sum(a.m)
FROM alpha a JOIN beta b ON a.j = b.j

-- trap: text keeps its value through two joins
SELECT a.n, a.s, b.t FROM alpha a JOIN beta b ON a.j = b.j JOIN gamma c ON c.j = b.j

-- a rename, then two events
SELECT a.n, b.n FROM task_rename r JOIN alpha a ON r.common_pid = a.common_pid JOIN beta b ON b.j = a.j

-- trap: keys of different signs
SELECT a.n, b.n, a.k FROM alpha a JOIN beta b ON a.k = b.j

-- trap: both events have a field of one name
SELECT a.x, b.x, b.x + 1, a.x + 1 FROM alpha a JOIN beta b ON a.j = b.j

-- trap: an event joined to its own predecessor
SELECT a.n, b.n, b.x - a.x FROM alpha a JOIN alpha b ON a.j = b.j

-- trap: three events must come in order
SELECT a.n, b.n, c.n, c.ts - a.ts FROM alpha a JOIN beta b ON a.j = b.j JOIN gamma c ON c.j = a.j

-- trap: WHERE leaves no stale start
SELECT a.n, b.n FROM alpha a JOIN beta b ON a.j = b.j WHERE a.x > 0 AND b.x > 0

-- trap: rows of two CPUs stay apart
SELECT n, cpu, x - y FROM alpha WHERE m > w

-- trap: a computed value is used again
SELECT a.n, (b.m - a.m) * 2 + (b.m - a.m) * b.b - 7 FROM alpha a JOIN beta b ON a.j = b.j

-- trap: a computed key
SELECT k + 1 AS next, sum(x + y), sum(m * 2) FROM alpha GROUP BY next

-- trap: division by a constant is exact
SELECT w / 1000, b / 7, count(*) FROM alpha GROUP BY 1, 2

-- trap: a latency divided by a constant
SELECT (b.ts - a.ts) / 1000 AS us, count(*) FROM alpha a JOIN beta b ON a.j = b.j GROUP BY us

-- trap: division of negative numbers [auto]
SELECT x / 2, x % 3, count(*), sum(i / 7), sum(x / y) FROM alpha GROUP BY 1, 2

-- trap: log2 is the floor
SELECT log2(u), count(*) FROM alpha GROUP BY 1

-- trap: log2 of negative numbers
SELECT log2(x), count(*) FROM alpha GROUP BY 1

-- trap: narrow fields are widened
SELECT n, w - j, b * 200, h * h, i + i FROM alpha WHERE w - j < 0 OR b * 200 > 255

-- trap: sums of narrow fields
SELECT sum(w - j), sum(b * 200), sum(i), sum(h) FROM alpha

-- trap: signed extremes
SELECT j, min(x), max(x), min(i), max(h) FROM alpha GROUP BY j

-- trap: the maximum of negative numbers, and of zeros
SELECT x, max(x), min(x), max(u - u) FROM alpha WHERE x <= 0 GROUP BY x

-- trap: unsigned extremes
SELECT j, min(u), max(u), sum(u), avg(u) FROM alpha GROUP BY j

-- trap: more than sixteen values
SELECT j, min(x), max(x), min(y), max(y), min(u), max(u), min(v), max(v), min(w), max(w), min(i),
       max(i), min(h), max(h), min(b), max(b), min(m), max(m) FROM alpha GROUP BY j

-- trap: more than sixteen columns through a join [auto]
SELECT a.n, a.k, a.m, a.x, a.y, a.u, a.v, a.w, a.i, a.h, a.b, a.ts, b.n, b.k, b.m, b.x, b.y, b.u, b.v
FROM alpha a JOIN beta b ON a.j = b.j

-- trap: comparisons whose difference overflows [auto]
SELECT count(*) FILTER (WHERE x < y), count(*) FILTER (WHERE u < v), count(*) FILTER (WHERE x < u),
       count(*) FILTER (WHERE x = u) FROM alpha

-- trap: a literal wider than its field
SELECT count(*) FILTER (WHERE b < 256), count(*) FILTER (WHERE b = 256), count(*) FILTER (WHERE h > -40000),
       count(*) FILTER (WHERE w != 4294967296), count(*) FILTER (WHERE u > -1),
       count(*) FILTER (WHERE x < 9223372036854775808) FROM alpha

-- trap: a leading zero is not octal
SELECT count(*), sum(b + 010) FROM alpha WHERE b < 010

-- trap: patterns that start with a digit or a bang
SELECT count(*) FILTER (WHERE s LIKE '1%'), count(*) FILTER (WHERE s GLOB '!*'),
       count(*) FILTER (WHERE t GLOB '1*') FROM alpha

-- trap: a negated class does not match the empty text [auto]
SELECT s, count(*) FROM alpha WHERE s GLOB '[!a]*' GROUP BY s

-- trap: LIKE takes glob characters literally
SELECT s, count(*) FROM alpha WHERE s LIKE 'a*%' OR s LIKE '[a]' OR s LIKE 'a\b' OR s LIKE '_?_' GROUP BY s

-- trap: a bit test on the CPU [auto]
SELECT count(*) FROM alpha WHERE cpu & 1

-- trap: awkward text as a key
SELECT s, count(*), max(n) FROM alpha GROUP BY s

-- trap: awkward text in filters
SELECT s, count(*) FROM beta WHERE s IN ('it''s', 'say "x"', 'a:b if c', '', 'abc ', 'a,b') GROUP BY s

-- trap: long text through a join
SELECT a.s, b.s FROM alpha a JOIN beta b ON a.j = b.j

-- trap: two text keys [auto]
SELECT s, t, count(*) FROM alpha GROUP BY s, t

-- trap: comm follows renames [auto]
SELECT comm, count(*), sum(m) FROM alpha GROUP BY comm

-- trap: comm follows forks
SELECT comm, count(*) FROM sys_enter_lseek GROUP BY comm

-- a condition on comm
SELECT j, count(*) FROM alpha WHERE comm LIKE 'w%' GROUP BY j

-- trap: system call arguments have their declared types
SELECT fd, offset, count(*), min(offset), sum(offset) FROM sys_enter_lseek WHERE offset < 5 GROUP BY fd, offset

-- trap: a negative int argument
SELECT which, count(*) FROM sys_enter_getpriority WHERE which = -100 OR which = 7 GROUP BY which

-- trap: a failed call is not paired with another call's entry
SELECT e.offset, x.ret, x.ts - e.ts FROM sys_enter_lseek e JOIN sys_exit_lseek x ON e.common_pid = x.common_pid
WHERE e.fd = 100 AND x.ret < 0

-- trap: an element of an array [auto]
SELECT args[1], count(*) FROM sys_enter WHERE id = 8 AND args[0] = 999 GROUP BY 1

-- trap: idle tasks do not pair across CPUs through a cast
SELECT a.cpu, b.cpu, count(*), sum(b.ts - a.ts) FROM sched_switch a
JOIN sched_switch b ON CAST(a.prev_pid AS u32) = CAST(b.next_pid AS long) GROUP BY 1, 2

-- trap: idle tasks of a chain's first event are on that event's CPU [auto]
SELECT a.cpu, c.cpu, count(*) FROM sched_waking a JOIN sched_switch b ON a.pid = b.next_pid
JOIN sched_switch c ON a.common_pid = c.prev_pid WHERE a.common_pid = 0 GROUP BY 1, 2

-- trap: idle tasks do not pair across CPUs
SELECT a.prev_pid, a.cpu, b.cpu, count(*), sum(b.ts - a.ts)
FROM sched_switch a JOIN sched_switch b ON a.prev_pid = b.next_pid GROUP BY 1, 2, 3

-- trap: a short text key against a long one [auto]
SELECT a.n, r.oldcomm FROM alpha a JOIN task_rename r ON a.comm = r.oldcomm

-- trap: chains in a task and in an interrupt
SELECT count(*), sum(x.ts - e.ts), max(x.ts - e.ts) FROM hrtimer_expire_entry e JOIN hrtimer_expire_exit x
ON e.cpu = x.cpu WHERE x.ts - e.ts > 100

-- each wake-up as a row
SELECT w.pid, w.comm, s.ts - w.ts FROM sched_waking w JOIN sched_switch s ON w.pid = s.next_pid WHERE w.comm LIKE 'w%'

-- switches per pair of tasks
SELECT prev_comm, next_comm, count(*) FROM sched_switch GROUP BY 1, 2

-- calls per system call
SELECT id, count(*) FROM raw_syscalls.sys_enter GROUP BY id

-- one system call by its number
SELECT x.ret, count(*), sum(x.ts - e.ts) FROM sys_enter e JOIN sys_exit x ON e.common_pid = x.common_pid
WHERE e.id = 8 GROUP BY x.ret

-- three events with a change of key
SELECT a.j, count(*), sum(c.ts - a.ts), max(c.ts - b.ts) FROM alpha a JOIN beta b ON a.j = b.j
JOIN gamma c ON c.k = b.k GROUP BY a.j

-- UNLESS
SELECT a.n, b.n FROM alpha a JOIN beta b ON a.j = b.j UNLESS gamma c ON c.j = a.j

-- UNLESS with a condition
SELECT count(*), sum(b.ts - a.ts) FROM alpha a JOIN beta b ON a.j = b.j UNLESS gamma c ON c.j = a.j AND c.x > 0

-- FILTER
SELECT j, count(*) FILTER (WHERE x < 0), sum(m) FILTER (WHERE t = 'red'), max(u) FILTER (WHERE b = 1) FROM alpha GROUP BY j

-- arg_max and arg_min
SELECT j, arg_max(n, x), arg_min(t, u), arg_max(s, b) FROM alpha GROUP BY j

-- the pair with the worst latency
SELECT arg_max(a.n, b.ts - a.ts), max(b.ts - a.ts) FROM alpha a JOIN beta b ON a.k = b.k

-- IN and BETWEEN
SELECT x, count(*) FROM alpha WHERE x IN (-1, 0, 1, 2147483648) OR i BETWEEN -3 AND 3 AND b NOT IN (1, 2) GROUP BY x

-- LIKE and GLOB
SELECT t, count(*) FROM alpha WHERE t LIKE 'r_d%' OR s GLOB '[a-c]*' AND t NOT LIKE '%e' GROUP BY t

-- count of distinct values
SELECT j, count(DISTINCT k), count(DISTINCT t) FROM alpha GROUP BY j

-- histograms
SELECT histogram(x), histogram(u), histogram(i, 10) FROM alpha

-- a histogram of latency
SELECT a.j, histogram(b.ts - a.ts) FROM alpha a JOIN beta b ON a.j = b.j GROUP BY a.j

-- percentiles
SELECT j, median(m), percentile(m, 99), percentile(x, 10), percentile(u, 100) FROM alpha GROUP BY j

-- percentiles of latency
SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY b.ts - a.ts), percentile_cont(0.5) WITHIN GROUP (ORDER BY b.ts - a.ts)
FROM alpha a JOIN beta b ON a.j = b.j

-- a subquery
SELECT j, sum(d) FROM (SELECT j, x - y AS d FROM alpha WHERE b < 100) WHERE d != 0 GROUP BY j

-- a view and WITH
CREATE VIEW pairs AS SELECT a.t AS word, b.ts - a.ts AS took FROM alpha a JOIN beta b USING (j);
WITH totals AS (SELECT word, sum(took) AS total FROM pairs GROUP BY word) SELECT count(*), max(total) FROM totals

-- the view wakeups
SELECT pid, comm, count(*), sum(latency), max(latency) FROM wakeups GROUP BY pid, comm

-- a percentile of wakeups
SELECT percentile(latency, 99), histogram(latency) FROM wakeups

-- the view syscalls
SELECT name, count(*), sum(latency), max(latency) FROM syscalls GROUP BY name

-- the view syscalls, by both parts of its packed key
SELECT pid, id, count(*), max(latency) FROM syscalls GROUP BY pid, id

-- a count from the ranges of a percentile
SELECT id, count(*), percentile(latency, 90) FROM syscalls GROUP BY id

-- a maximum by comm, past a synthetic event
SELECT comm, count(*), max(offset), sum(offset * 3) FROM sys_enter_lseek GROUP BY comm

-- the view syscalls, by name
SELECT pid, ret, latency FROM syscalls WHERE name = 'getpriority'

-- the view irqs
SELECT irq, name, count(*), sum(latency) FROM irqs GROUP BY irq, name

-- the view softirqs
SELECT cpu, name, count(*), sum(latency), max(latency) FROM softirqs GROUP BY cpu, name

-- the view off_cpu [auto]
SELECT pid, count(*), sum(latency) FROM off_cpu GROUP BY pid

-- LEFT JOIN [auto]
SELECT a.n, b.n, replaced(a) FROM alpha a LEFT JOIN beta b ON a.k = b.k UNLESS gamma c ON c.k = a.k

-- joined subqueries see their whole text [auto]
SELECT a.f, b.f, count(*) FROM (SELECT j, s LIKE 'L%f' AS f FROM alpha) a
JOIN (SELECT j, s LIKE 'L%f' AS f FROM beta) b USING (j) GROUP BY 1, 2

-- lag [auto]
SELECT n, ts - lag(ts) OVER (PARTITION BY j) FROM alpha

-- DISTINCT [auto]
SELECT DISTINCT j, t FROM alpha

-- CASE, CAST and names [auto]
SELECT CASE WHEN x < 0 THEN 'minus' WHEN x > 0 THEN 'plus' END, CAST(u AS s8), hex(w), errno_name(i % 11),
       abs(x), x >> 3, u << 60, dev_name(w) FROM alpha

-- WHERE on a self-join that is the second join [auto]
SELECT q.n, r.n FROM beta p JOIN beta q ON q.cpu = p.cpu JOIN beta r ON r.j = p.j WHERE r.t != '1st'

-- comm of both events of a pair
SELECT e.comm, x.comm, e.offset, x.ts - e.ts FROM sys_enter_lseek e JOIN sys_exit_lseek x USING (common_pid)

-- latency per comm, with a condition on a narrow argument
SELECT e.comm, count(*), max(x.ts - e.ts), arg_max(x.ret, x.ts - e.ts)
FROM sys_enter_lseek e JOIN sys_exit_lseek x USING (common_pid) WHERE e.fd = 100 GROUP BY e.comm

-- trap: the name after a call that changes it
SELECT x.comm, count(*) FROM sys_enter_prctl e JOIN sys_exit_prctl x USING (common_pid) GROUP BY 1

-- the names on both sides of that call [auto]
SELECT e.comm, x.comm, count(*) FROM sys_enter_prctl e JOIN sys_exit_prctl x USING (common_pid) GROUP BY 1, 2

-- system calls per comm
SELECT comm, name, count(*), sum(latency) FROM syscalls WHERE ret < 0 GROUP BY comm, name

-- the oracle notices a ring filter that hides too much
SELECT n, x FROM alpha WHERE b > 1
-- sabotage: AND j != 2

-- the oracle notices a start that is wrongly ignored
SELECT sum(b.ts - a.ts) FROM alpha a JOIN beta b ON a.j = b.j
-- sabotage: AND a.b != 1

-- trap: a mean whose sum overflows
SELECT avg(x), avg(u), avg(ts) FROM alpha

-- trap: means of extreme fields and expressions, by one key
SELECT j, avg(x), avg(u), avg(x + y), avg(u * 3) FROM alpha GROUP BY j

-- trap: means of extreme values, by two keys
SELECT j, k, avg(y), avg(v), avg(x - y) FROM alpha GROUP BY j, k

-- a system call and an error by name [auto]
SELECT id, count(*) FROM sys_exit WHERE id IN ('lseek', 'close') AND ret = 'EBADF' GROUP BY 1

-- GROUP BY ALL takes the keys of a subquery's groups [auto]
SELECT j, count(*) FROM (SELECT j, k FROM alpha GROUP BY j, k) GROUP BY ALL

-- a constant in ON hides no start of a LEFT JOIN [auto]
SELECT count(*), count(b.n) FROM alpha a LEFT JOIN beta b ON a.j = b.j AND 1 > 2

-- printf of NULL [auto]
SELECT printf('%d %s %q', nullif(j, 1), nullif(t, 'red'), nullif(t, 'red')), count(*) FROM alpha
GROUP BY 1

-- a window that nothing reads still keeps text whole [auto]
SELECT label, count(*) FROM (SELECT rank() OVER (), t AS label FROM alpha) GROUP BY 1

-- and so does a subquery [auto]
SELECT count(*) FROM (SELECT t, sum((SELECT max(k) FROM gamma)) FROM alpha GROUP BY 1)

-- tasks that the triggers have room for [auto, window of 2048]
SELECT a.k, count(*), sum(b.x), min(a.u) FROM alpha a JOIN beta b USING (common_pid) WHERE b.x != 0 GROUP BY 1

-- tasks that the process must take [auto, window of 128]
SELECT count(*), sum(b.x), max(a.u), avg(a.i) FROM alpha a JOIN beta b USING (common_pid)

-- system calls of tasks that may be on either side [auto, window of 512]
SELECT count(*), sum(e.offset), min(x.ret) FROM sys_enter_lseek e JOIN sys_exit_lseek x USING (common_pid)
WHERE e.fd IN (100, 999)
