#!/usr/bin/python3
"""Finished tables that are made from a recording give SQLite's answers, in each interval too."""
import json
import os
import sqlite3
import subprocess
import sys

PROGRAM = os.path.join(os.environ["HISTQL_BUILD"], "histql")
RECORDING = os.path.join(os.environ["HISTQL_SOURCE"], "examples", "wakeups.dat")
TABLES = {"sched_switch": "ts, cpu, prev_pid, next_pid, next_comm, next_prio",
          "sched_waking": "ts, cpu, pid, comm, prio"}
NAMES = "(SELECT column1 AS cpu, column2 AS name FROM (VALUES (0, 'first'), (0, 'a '), (9, 'no')))"
WOKEN = "(SELECT pid, count(*) AS n FROM sched_waking GROUP BY pid)"
RUN = "(SELECT next_pid AS pid, count(*) AS m FROM sched_switch GROUP BY 1)"
QUERIES = [
    f"SELECT s.ts, name FROM sched_switch s JOIN {NAMES} c USING (cpu)",
    f"SELECT name, count(*) FROM {NAMES} c, sched_switch s WHERE s.cpu = c.cpu GROUP BY 1",
    f"SELECT s.ts, name FROM sched_switch s LEFT JOIN {NAMES} c ON s.cpu = c.cpu AND next_pid > 0",
    f"SELECT name, count(ts) FROM {NAMES} c LEFT JOIN sched_switch USING (cpu) GROUP BY name",
    f"SELECT ts, n FROM sched_switch JOIN {WOKEN} w ON w.pid = next_pid WHERE next_prio = 120",
    f"SELECT n, count(ts) FROM {WOKEN} w LEFT JOIN sched_switch ON w.pid = prev_pid GROUP BY n",
    f"SELECT * FROM {RUN} LEFT JOIN {WOKEN} USING (pid)",
    f"SELECT count(*), sum(m) FROM {RUN} a JOIN {WOKEN} b ON a.pid < b.pid",
    "SELECT pid FROM sched_waking UNION SELECT next_pid FROM sched_switch",
    "SELECT comm FROM sched_waking INTERSECT SELECT next_comm FROM sched_switch",
    "SELECT next_pid FROM sched_switch EXCEPT SELECT pid FROM sched_waking EXCEPT SELECT 1",
    "SELECT ts, pid FROM sched_waking UNION ALL SELECT ts, next_pid FROM sched_switch",
    "SELECT 0, 0 UNION ALL SELECT ts, pid FROM sched_waking UNION ALL SELECT * FROM " + WOKEN,
    "SELECT count(*), sum(pid) FROM (SELECT pid FROM sched_waking UNION ALL VALUES (5))",
    "SELECT cpu, count(*) * 100 / (SELECT count(*) FROM sched_switch) FROM sched_switch GROUP BY 1",
    "SELECT ts FROM sched_switch WHERE next_pid NOT IN (SELECT pid FROM sched_waking)",
    "SELECT count(*) FROM sched_switch WHERE next_comm IN (SELECT comm FROM sched_waking)",
    "SELECT sum(ts - (SELECT min(ts) FROM sched_waking)) FROM sched_switch",
    "SELECT EXISTS (SELECT 1 FROM sched_waking WHERE prio < 120), (SELECT pid FROM sched_waking)",
    "SELECT ts FROM sched_switch ORDER BY ts DESC LIMIT 2 OFFSET 3",
]
# Each gives one row, which a dashboard shows as it is for the whole run so far.
TOTALS = [query for query in QUERIES if query.startswith("SELECT count(*)")] + [
    f"SELECT count(*), sum(n) FROM sched_switch JOIN {WOKEN} w ON w.pid = next_pid",
    f"SELECT count(ts) FROM {NAMES} c LEFT JOIN sched_switch USING (cpu)",
    f"SELECT count(*) FROM sched_switch JOIN {NAMES} c USING (cpu)",
]


def output(*words):
    return subprocess.run([PROGRAM, "-i", RECORDING, *words], check=True, text=True,
                          stdout=subprocess.PIPE).stdout.splitlines()


def rows_of(*words):
    return [tuple(json.loads(line).values()) for line in output("-F", "json", *words)]


EVENTS = {name: rows_of(f"SELECT {columns} FROM {name}") for name, columns in TABLES.items()}


def expected(query, start=0, end=1 << 63):
    database = sqlite3.connect(":memory:")
    for name, columns in TABLES.items():
        database.execute(f"CREATE TABLE {name}({columns})")
        database.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(EVENTS[name][0]))})",
                             [row for row in EVENTS[name] if start <= row[0] < end])
    return database.execute(query).fetchall()


def comparisons():
    times = [row[0] for rows in EVENTS.values() for row in rows]
    length = (max(times) - min(times)) * 2 // 5
    interval = ["-I", f"{length}ns"]
    ends = [row[0] for row in rows_of(*interval, "SELECT count(*) FROM sched_switch")]
    assert len(ends) >= 3
    for query in QUERIES:
        yield query, rows_of(query), expected(query)
        # A stream's last interval has its full length as its label.
        yield ("-I " + query,
               [(min(row[0], ends[-1]), *row[1:]) for row in rows_of(*interval, query)],
               [(end, *row) for start, end in zip([0] + ends, ends)
                for row in expected(query, start, end)])
    for query in TOTALS:
        wanted = expected(query)[0]
        samples = [line for line in output("-F", "prometheus", *interval, query)
                   if line[:1].isalpha() and "lost_events" not in line]
        yield ("running totals of " + query,
               [tuple(int(line.split()[1]) for line in samples[-len(wanted):])], [wanted])


def main():
    failures = number = 0
    for number, (name, ours, theirs) in enumerate(comparisons(), 1):
        same = bool(theirs) and sorted(ours, key=repr) == sorted(theirs, key=repr)
        print(f"{'' if same else 'not '}ok {number} - {name}")
        if not same:
            failures += 1
            print(f"# histql: {len(ours)} rows, {ours[:5]}\n# SQLite: {len(theirs)}, {theirs[:5]}")
    print(f"1..{number}")
    return failures != 0


if __name__ == "__main__":
    sys.exit(main())
