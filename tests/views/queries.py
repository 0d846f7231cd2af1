"""Prints the views of the fixture for one seed: a name and a SELECT on each line.

Those named exact_* see only lseek(777, ...), so a workload decides all of their rows.
"""
import random
import sys

SEEK = "sys_enter_lseek"
PAIR = f"{SEEK} e JOIN sys_exit_lseek x ON e.common_pid = x.common_pid"

# FROM, conditions of which the first always holds, keys, and values.
EXACT = [
    (SEEK, ["fd = 777", "offset > 2", "offset % 2 = 0", "comm != 'x'", "offset IN (1, 3, 9)"],
     ["whence", "offset", "comm", "offset / 4", "offset > 3", "log2(offset)", "offset - 5",
      "CASE WHEN offset < 3 THEN 'low' ELSE 'h\\igh' END", "hex(offset)"],
     ["offset", "offset * 3", "offset - 6", "offset + whence", "CAST(offset AS u64)"]),
    (PAIR, ["e.fd = 777", "x.ret < 0", "e.offset BETWEEN 2 AND 8", "e.comm LIKE '%o%'"],
     ["e.whence", "x.ret", "errno_name(x.ret)", "e.comm", "e.offset & 1"],
     ["e.offset", "x.ret", "e.offset + x.ret", "e.offset / 2"]),
]
OTHERS = [
    ("wakeups", ["pid > 0", "prio < 121", "latency > 1us"], ["comm", "cpu", "prio", "pid"],
     ["latency", "latency / 1000", "prio"]),
    ("syscalls", ["id < 20", "ret < 0", "name = 'read'"], ["name", "comm", "errno_name(ret)"],
     ["latency", "ret"]),
    ("block_io", ["bytes >= 0", "rwbs LIKE 'W%'"], ["dev", "rwbs", "comm", "dev_name(dev)"],
     ["latency", "bytes", "sector"]),
    ("irqs", ["irq >= 0", "cpu = 0"], ["name", "irq", "cpu"], ["latency"]),
    ("softirqs", ["vec < 10", "vec != 1"], ["name", "vec", "cpu"], ["latency"]),
    ("off_cpu", ["pid > 0", "latency > 1ms"], ["comm", "state", "pid"], ["latency"]),
    ("kmalloc", ["bytes_req > 0", "node = -1"], ["call_site", "sym(call_site)", "comm", "stack"],
     ["bytes_req", "bytes_alloc - bytes_req"]),
    ("sched_switch", ["prev_pid != 0", "next_comm GLOB '*w*'"],
     ["prev_comm", "next_comm", "prev_state", "common_comm"], ["next_prio", "prev_prio - 120"]),
    ("signal_generate", ["sig > 0"], ["sig", "comm", "common_comm"], ["code", "result"]),
    ("sys_enter_openat", ["flags >= 0", "dfd = 777"], ["filename", "dfd", "comm"], ["flags"]),
    ("sched_process_exec", ["pid > 0"], ["filename", "comm"], ["old_pid"]),
    ("ftrace.print", ["common_pid > 0", "buf GLOB 'frame*'"], ["buf = 'frame1'", "comm"],
     ["common_pid"]),
    ("kprobe('ksys_lseek')", ["fd = 777"], ["whence", "comm", "func"], ["offset"]),
    ("kprobe('vfs_read')", ["count > 0"], ["file->f_flags", "comm"], ["count"]),
    ("kretprobe('vfs_write')", ["retval != 0"], ["comm", "retval > 100"], ["retval"]),
    ("calls('vfs_read*')", ["duration > 0"], ["func", "comm"], ["duration"]),
]
AGGREGATES = ["count(*)", "count({x})", "count(DISTINCT {x})", "sum({x})", "avg({x})", "min({x})",
              "max({x})", "arg_max({k}, {x})", "arg_min({k}, {x})", "histogram({x})",
              "histogram({x}, 4)", "percentile({x}, 99.9)", "median({x})", "sum({x}) * 1.5",
              "percentile_cont(0.25) WITHIN GROUP (ORDER BY {x})", "max({x}) - min({x})",
              "count(*) FILTER (WHERE {x} > 4)", "sum({x}) FILTER (WHERE {c})"]

WRITTEN = f"""\
rows_seek SELECT CAST(offset AS u64) AS at, whence, comm AS who FROM {SEEK} WHERE fd = 777
rows_pair SELECT CAST(e.offset AS u64) AS at, CAST(x.ret AS int) AS ret, \
x.ts - e.ts AS latency FROM {PAIR} WHERE e.fd = 777
rows_wake SELECT pid AS woken, latency, latency / 1000 AS us FROM wakeups WHERE latency > 1ms
rows_of_rows SELECT at + 1 AS next FROM rows_seek WHERE at > 2
exact_of_seek SELECT who, count(*), sum(at) FROM rows_seek GROUP BY 1
exact_of_pair SELECT ret, max(at), avg(at) FROM rows_pair GROUP BY 1
exact_of_rows SELECT count(*), min(next) FROM synthetic.rows_of_rows
of_wake SELECT woken, max(latency), histogram(latency) FROM rows_wake GROUP BY 1
exact_wide SELECT max(CAST(offset AS u64)) + 18446744073709551000 AS top FROM {SEEK} WHERE fd = 777
exact_nested SELECT n, count(*) FROM (SELECT comm, count(*) AS n FROM {SEEK} WHERE fd = 777 \
GROUP BY 1) GROUP BY 1
exact_distinct SELECT DISTINCT count(*) AS n FROM {SEEK} WHERE fd = 777 GROUP BY offset
exact_with WITH s AS (SELECT offset AS o FROM {SEEK} WHERE fd = 777) SELECT sum(o) AS `é` FROM s
exact_joined WITH s AS (SELECT e.offset AS o, x.ret AS r FROM {PAIR} WHERE e.fd = 777) \
SELECT coalesce(errno_name(r), 'none'), abs(min(o) - 9), -max(o) FROM s GROUP BY r
chain SELECT count(*), max(c.ts - a.ts) FROM {SEEK} a JOIN sys_exit_lseek b \
ON a.common_pid = b.common_pid JOIN sys_enter_close c ON b.common_pid = c.common_pid
renames SELECT a.newcomm, count(*) FROM task_rename a JOIN sched_switch b \
ON a.newcomm = b.prev_comm AND a.pid = b.prev_pid GROUP BY 1
frames SELECT a.cpu, count(*), max(b.ts - a.ts) FROM ftrace.print a JOIN ftrace.print b \
ON a.common_pid = b.common_pid AND a.buf = 'frame1' AND b.buf = 'frame2' GROUP BY 1"""


def draw(rng: random.Random, source: tuple[str, list[str], list[str], list[str]]) -> str:
    table, conditions, all_keys, values = source
    keys = rng.sample(all_keys, rng.choice([0, 1, 1, 1, 2]))
    items = keys + [form.format(x=rng.choice(values), k=rng.choice(all_keys),
                                c=rng.choice(conditions))
                    for form in rng.sample(AGGREGATES, rng.choice([1, 2, 2, 3]))]
    where = " AND ".join(dict.fromkeys([conditions[0], rng.choice(conditions)]))
    text = f"SELECT {', '.join(items)} FROM {table} WHERE {where}"
    if keys:
        text += " GROUP BY " + ", ".join(str(n + 1) for n in range(len(keys)))
        text += rng.choice(["", "", " HAVING count(*) > 1"])
        text += rng.choice(["", "", " ORDER BY 1 DESC", " ORDER BY count(*) DESC, 1 LIMIT 3"])
    return text


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    print(WRITTEN)
    for n in range(40):
        print(f"exact_{n}", draw(rng, EXACT[n % len(EXACT)]))
    for n in range(4 * len(OTHERS)):
        print(f"other_{n}", draw(rng, OTHERS[n % len(OTHERS)]))


main()
