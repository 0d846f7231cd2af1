#!/usr/bin/python3
"""Span joins and ASOF joins on made-up recordings, against SQLite. Usage: timed_joins.py [SEEDS]

The recordings have what a workload cannot force: equal timestamps, spans that nest and overlap,
and starts that are replaced, discarded or never ended.
"""
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import recording  # noqa: E402
from workload import FIRE, Step  # noqa: E402

HISTQL = Path(os.environ["HISTQL_BUILD"]) / "histql"
ALPHA, BETA, GAMMA = range(3)
EVENTS, START = 2500, 10**9

# `k` is known only at a pair's end, and `m` from its start. `seq` is the order of last events.
COLUMNS = "a.ts, b.ts - a.ts AS latency, a.n AS id, b.n AS seq, {0}.pid, b.k, a.m"
PAIRS = "FROM alpha a {1} JOIN beta b ON a.pid = b.pid AND a.j = {2} AND b.j = {2}"
PAIRING = f"(SELECT {COLUMNS} {PAIRS}"
TABLES = f"""WITH r AS {PAIRING.format('b', '', 0)} UNLESS gamma c ON c.pid = a.pid AND c.m = 0),
    s AS {PAIRING.format('b', '', 1)}), l AS {PAIRING.format('a', 'LEFT', 1)}),
    g AS (SELECT ts, n AS id, n AS seq, pid, k, m FROM gamma) """
BOTH = "(SELECT {0} FROM r UNION ALL SELECT {0} FROM s UNION ALL SELECT {0} FROM l)".format(
    "ts, latency, id, seq, pid, k, m")

INSIDE = "BETWEEN r.ts AND r.ts + r.latency"
SPANS = [
    f"r {{}} JOIN g ON g.pid = r.pid AND g.ts {INSIDE}",
    f"r {{}} JOIN s ON s.pid = r.pid AND s.ts {INSIDE}",
    f"r {{}} JOIN s ON s.k = r.k AND s.ts {INSIDE}",
    f"r {{}} JOIN s ON s.ts {INSIDE} AND s.pid != r.pid AND s.m > 1 AND r.m < 3",
    f"r {{}} JOIN s ON s.pid = r.pid AND s.m + 1 = r.k AND s.ts {INSIDE} WHERE r.latency > 9",
    f"r {{}} JOIN s ON s.pid = r.pid AND s.ts {INSIDE} WHERE s.m IS NULL OR s.m = 2",
    f"r {{}} JOIN s ON s.k = r.k AND s.ts {INSIDE} WHERE r.k = 1",
    f"r {{}} JOIN s ON s.pid = r.pid AND s.ts + s.latency {INSIDE}",
    f"s {{}} JOIN r ON s.pid = r.pid AND s.ts {INSIDE}",
    f"g {{}} JOIN r ON g.k = r.m AND g.ts {INSIDE}",
    f"r {{}} JOIN l ON l.pid = r.pid AND l.ts {INSIDE}",
    "l {} JOIN g ON g.pid = l.pid AND g.ts BETWEEN l.ts AND l.ts + l.latency",
    f"{BOTH} r {{}} JOIN g ON g.pid = r.pid AND g.ts {INSIDE}",
    f"r {{}} JOIN {BOTH} s ON s.k = r.k AND s.ts {INSIDE}",
    f"r {{}} JOIN s ON s.pid = r.pid AND s.ts {INSIDE} AND s.m IN (SELECT 1 UNION SELECT 2)",
    "r {} JOIN g ON g.ts >= r.ts AND g.ts < r.ts + r.latency AND g.k = r.k",
    "r {} JOIN g ON r.ts < g.ts AND g.ts - r.ts <= r.latency AND g.pid = r.pid",
    "r {} JOIN s ON s.pid = r.pid AND s.ts >= r.ts AND s.ts + s.latency <= r.ts + r.latency",
    "r {} JOIN s ON s.k = r.k AND s.ts < r.ts + r.latency AND s.ts + s.latency > r.ts",
    "g {} JOIN s ON s.pid = g.pid AND s.ts BETWEEN g.ts - 7 AND g.ts + 20",
    "g {} JOIN s ON s.ts - g.ts BETWEEN 3 AND 5",
    f"r {{0}} JOIN s ON s.pid = r.pid AND s.ts {INSIDE} "
    "{0} JOIN g ON g.pid = s.pid AND g.ts BETWEEN s.ts AND s.ts + s.latency",
    f"r {{0}} JOIN g ON g.pid = r.pid AND g.ts {INSIDE} "
    f"{{0}} JOIN s ON s.k = g.k AND s.ts {INSIDE}",
]

# The table that looks, the state, the state's time, and the rest.
LOOKUPS = [
    ("g", "s", "s.ts + s.latency", "g.k = s.k AND g.ts >= s.ts + s.latency", ""),
    ("g", "s", "s.ts + s.latency", "g.k = s.k AND g.ts > s.ts + s.latency", "WHERE s.m = 1"),
    ("g", "s", "s.ts", "g.pid = s.pid AND g.ts >= s.ts", ""),
    ("g", "s", "s.ts", "g.k = s.k AND s.ts < g.ts AND s.m != 1 AND g.m != 2", ""),
    ("g", "s", "s.ts", "g.ts >= s.ts + 10", ""),
    ("r", "g", "g.ts", "r.pid = g.pid AND r.ts >= g.ts", "WHERE r.pid = 301"),
    ("r", "g", "g.ts", "r.k = g.k AND r.ts + r.latency >= g.ts", ""),
    ("r", "s", "s.ts", "r.k = s.k AND r.m = s.m AND r.ts >= s.ts", ""),
    ("l", "g", "g.ts", "l.k = g.k AND l.ts >= g.ts", ""),
    ("g", "g h", "h.ts", "g.k = h.k AND g.ts >= h.ts", ""),
    ("g", "g h", "h.ts", "g.k = h.k AND g.ts > h.ts", ""),
]


def made_up(seed):
    """(time, event, values). Some tasks go quiet for long, with their spans open."""
    rng, time, events = random.Random(seed), START, []
    for n in range(EVENTS):
        time += rng.choice((0, 0, 1, 1, 2, 5))
        tasks = [task for task in range(5) if task < 2 or (n // 400 + task) % 3]
        events.append((time, rng.randrange(3), {
            "n": n, "pid": recording.FIRST_PID + rng.choice(tasks), "j": rng.randrange(2),
            "k": rng.randrange(3), "m": rng.randrange(4)}))
    return events


def write(path, events):
    records = [(time, recording.record_of(Step(FIRE, v["pid"] - recording.FIRST_PID, event, v)))
               for time, event, v in events]
    recording.write(path, recording.workload_formats(), [recording.paged(records)], {})


def database(events):
    tables: dict[str, list[tuple[int | None, ...]]] = {name: [] for name in "rslg"}
    waiting: list[dict[int, tuple[int, dict[str, int]]]] = [{}, {}]

    def unpaired(start, a):
        tables["l"].append((start, None, a["n"], None, a["pid"], None, a["m"]))

    for time, event, v in events:
        starts, pid = waiting[v["j"]], v["pid"]
        if event == GAMMA:
            tables["g"].append((time, None, v["n"], v["n"], pid, v["k"], v["m"]))
            if v["m"] == 0:
                waiting[0].pop(pid, None)
        elif event == ALPHA:
            if v["j"] and pid in starts:
                unpaired(*starts[pid])
            starts[pid] = time, v
        elif pid in starts:
            start, a = starts.pop(pid)
            for name in "sl" if v["j"] else "r":
                tables[name].append((start, time - start, a["n"], v["n"], pid, v["k"], a["m"]))
    for start in waiting[1].values():
        unpaired(*start)
    db = sqlite3.connect(":memory:")
    for name, rows in tables.items():
        db.execute(f"CREATE TABLE {name} (ts, latency, id, seq, pid, k, m)")
        db.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        db.execute(f"CREATE INDEX {name}_ts ON {name} (ts)")
    return db


def queries():
    """Each as histql and SQLite take it."""
    for left in ("", "LEFT"):
        for span in SPANS:
            ids = ", ".join(f"{name}.id" for name in sorted(set(re.findall(r"\b([rslg])\.", span))))
            yield (f"SELECT {ids} FROM {span.format(left)}",) * 2
        for table, state, time, on, where in LOOKUPS:
            name = state[-1]
            head = f"SELECT {table}.id, {name}.id FROM {table}"
            yield (f"{head} ASOF {left} JOIN {state} ON {on} {where}",
                   f"{head} {left} JOIN {state} ON {name}.rowid = (SELECT rowid FROM {state} "
                   f"WHERE {on} ORDER BY {time} DESC, seq DESC LIMIT 1) {where}")
    yield ("SELECT g.id, s.id, r.id FROM g ASOF JOIN s ON g.k = s.k AND g.ts >= s.ts "
           f"LEFT JOIN r ON r.pid = g.pid AND s.ts {INSIDE}",
           "SELECT g.id, s.id, r.id FROM g JOIN s ON s.rowid = (SELECT rowid FROM s WHERE "
           "g.k = s.k AND g.ts >= s.ts ORDER BY s.ts DESC, seq DESC LIMIT 1) "
           f"LEFT JOIN r ON r.pid = g.pid AND s.ts {INSIDE}")


def run(path, sql, *options):
    done = subprocess.run([HISTQL, "-F", "csv", "-i", path, *options, sql], capture_output=True,
                          text=True)
    return done.stdout.split()[1:] if not done.returncode else [done.stderr]


def random_cases(path, seed):
    events = made_up(seed)
    write(path, events)
    db = database(events)
    for number, (sql, reference) in enumerate(queries()):
        wanted = sorted(",".join("" if value is None else str(value) for value in row)
                        for row in db.execute(reference))
        assert wanted, sql
        if (seed + number) % 2:
            got = run(path, TABLES + sql)
        else:
            got = [row.split(",", 1)[1] for row in run(path, TABLES + sql, "-I", "300ns")]
        yield f"seed {seed}: {sql}", sorted(got), wanted


def fixed_cases(path):
    def story(*events):
        write(path, [(START + time, event, {"n": n, "pid": 300, "j": j, "k": 0, "m": 1})
                     for n, (time, event, j) in enumerate(events)])

    def by_interval(sql):
        return [row.split(",", 1)[1] for row in run(path, TABLES + sql, "-I", "10ns")]

    # An r from 0 to 12, an s from 5 to 25, an r with nothing in it from 32 to 39, and a g at 55.
    story((0, ALPHA, 0), (5, ALPHA, 1), (12, BETA, 0), (25, BETA, 1), (32, ALPHA, 0),
          (39, BETA, 0), (55, GAMMA, 0))
    yield ("a row counts in the interval in which it is known",
           by_interval("SELECT count(*), count(s.id) FROM r LEFT JOIN s ON s.pid = r.pid AND "
                       f"s.ts {INSIDE}"), ["0,0", "0,0", "1,1", "1,0", "0,0", "0,0"])
    yield ("a state outlives the interval",
           by_interval("SELECT count(*) FROM beta e ASOF JOIN alpha s ON e.j = s.j AND "
                       "e.ts >= s.ts"), ["0", "1", "1", "1", "0", "0"])
    story((0, GAMMA, 0), (3, ALPHA, 0), (3, BETA, 0), (4, GAMMA, 0), (5, ALPHA, 0), (6, BETA, 0))
    yield ("a pairing follows a lookup, at the same time",
           run(path, "SELECT s.n, a.n, b.n FROM alpha a ASOF JOIN gamma s USING (k, ts) "
                     "JOIN beta b ON b.pid = a.pid"), ["0,1,2", "3,4,5"])
    yield ("a union as the state",
           run(path, "SELECT b.n, s.n FROM beta b ASOF JOIN (SELECT ts, pid, n FROM alpha "
                     "WHERE n = 1 UNION ALL SELECT ts, pid, n FROM gamma) s USING (pid, ts)"),
           ["2,1", "5,3"])
    yield ("a pairing follows a span join",
           run(path, "SELECT g.n, a.n, b.n FROM gamma g JOIN alpha a ON a.ts BETWEEN g.ts AND "
                     "g.ts + 3 JOIN beta b ON b.pid = a.pid"), ["0,1,2", "3,4,5"])


def main():
    count = 0
    with tempfile.NamedTemporaryFile() as file:
        path = Path(file.name)
        seeds = range(int(sys.argv[1]) if sys.argv[1:] else 1)
        for cases in [fixed_cases(path)] + [random_cases(path, seed) for seed in seeds]:
            for name, got, wanted in cases:
                count += 1
                print(f"{'not ' * (got != wanted)}ok {count} - {name}")
                if got != wanted:
                    print(f"# got {len(got)} rows: {(sorted(set(got) - set(wanted)) or got)[:9]}")
                    print(f"# wanted {len(wanted)}: {sorted(set(wanted) - set(got))[:9]}")
    print(f"1..{count}")


main()
