#!/usr/bin/python3
"""Random queries on constant tables give SQLite's answers, or are refused; and few are refused.

usage: compare.py [SEEDS [FIRST_SEED]]. Each seed makes its own tables and 100 queries.
"""
import collections
import json
import math
import os
import re
import sqlite3
import subprocess
import sys

sys.dont_write_bytecode = True
import queries  # noqa: E402

PROGRAM = os.path.join(os.environ["HISTQL_BUILD"], "histql")
SCHEMA = os.path.join(os.environ["HISTQL_SOURCE"], "tests", "schema", "6.12")
QUERIES_PER_SEED = 100
QUERIES_PER_RUN = 20
MOST_REFUSED = 0.05
END = '{"end of result":0}'
Case = collections.namedtuple("Case", "sql short is_ordered rows")


def make_cases(seed):
    generator = queries.Generator(seed)
    database = sqlite3.connect(":memory:")
    for name, (columns, rows) in generator.tables.items():
        database.execute(f"CREATE TABLE {name}({','.join(columns)})")
        database.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(columns))})", rows)
    cases: list[Case] = []
    while len(cases) < QUERIES_PER_SEED:
        sql, is_ordered = generator.query()
        try:
            rows = database.execute(sql).fetchall()
        except sqlite3.OperationalError:
            continue
        tables = ", ".join(generator.definition(name) for name in sorted(generator.used))
        cases.append(Case(f"WITH {tables} {sql}" if tables else sql, sql, is_ordered, rows))
    return cases


def answers(cases):
    """Each case with its rows, or with the message that refuses it."""
    cases = list(cases)
    while cases:
        script = "".join(f"{case.sql}; SELECT 0 AS `end of result`;\n" for case in cases)
        done = subprocess.run([PROGRAM, "-t", SCHEMA, "-F", "json", "-f", "-"], input=script,
                              text=True, capture_output=True)
        if done.returncode not in (0, 2):
            sys.exit(f"status {done.returncode}: {done.stderr}")
        rows: list[list] = []
        finished = 0
        for line in done.stdout.splitlines():
            if line.replace(": ", ":") == END:
                yield cases[finished], rows
                finished, rows = finished + 1, []
            else:
                rows.append(list(json.loads(line).values()))
        if not done.returncode:
            assert finished == len(cases)
            return
        place = re.search(r":(\d+):\d+", done.stderr)
        assert place, done.stderr
        yield cases.pop(int(place[1]) - 1), done.stderr
        del cases[:finished]


def sort_key(row):
    return [(0, 0) if value is None else (2, value) if isinstance(value, str)
            else (1, float(f"{value:.9g}")) for value in row]


def same_value(ours, theirs):
    if isinstance(ours, float) and isinstance(theirs, (int, float)):
        return math.isclose(ours, theirs, rel_tol=1e-11, abs_tol=1e-9)
    return ours == theirs and not isinstance(theirs, float)


def same_rows(case, rows):
    ours, theirs = (each if case.is_ordered else sorted(each, key=sort_key)
                    for each in (rows, case.rows))
    return len(ours) == len(theirs) and all(
        len(x) == len(y) and all(map(same_value, x, y)) for x, y in zip(ours, theirs))


def main():
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 6
    first = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    refusals: collections.Counter[str] = collections.Counter()
    wrong = 0
    for seed in range(first, first + seeds):
        cases = make_cases(seed)
        for start in range(0, len(cases), QUERIES_PER_RUN):
            for case, answer in answers(cases[start:start + QUERIES_PER_RUN]):
                if isinstance(answer, str):
                    message = answer.split("error: ")[1].splitlines()[0]
                    refusals[re.sub(r'"[^"]*"', "X", message)] += 1
                elif not same_rows(case, answer):
                    wrong += 1
                    print(f"# seed {seed}: {case.short}\n#   histql: {str(answer)[:300]}\n"
                          f"#   SQLite: {str(case.rows)[:300]}")
    for message, count in refusals.most_common():
        print(f"# {count} refused: {message}")
    total, refused = seeds * QUERIES_PER_SEED, sum(refusals.values())
    few = refused <= total * MOST_REFUSED
    print(f"{'not ok' if wrong else 'ok'} 1 - {wrong} of {total} answers differ from SQLite's")
    print(f"{'ok' if few else 'not ok'} 2 - {refused} of {total} queries are refused\n1..2")
    return bool(wrong) or not few


if __name__ == "__main__":
    sys.exit(main())
