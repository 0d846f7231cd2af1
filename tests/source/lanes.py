#!/usr/bin/python3
"""A trace.dat whose CPUs are read in several threads gives what one reading in order gives."""
import os
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import recordings  # noqa: E402
from recordings import (EVENTS, STATISTICS, Answer, Recording, ask, check, expect,  # noqa: E402
                        forms, results)

CPUS = [0, 1, 2, 5, 6]
QUERIES = [
    "SELECT count(*), sum(n), avg(n), min(n), max(n), sum(big), avg(big), min(big) FROM tick",
    "SELECT name, comm, count(*), histogram(n), percentile(n, 90), max(ts) FROM tick GROUP BY 1, 2",
    "SELECT n % 7, cpu, median(n), histogram(n, 99), total(n) FROM tick WHERE n != 9 GROUP BY 1, 2",
    "SELECT nullif(n % 2, 0), min(nullif(n % 3, 0)), max(n) FILTER (WHERE n < 0) FROM tick "
    "GROUP BY 1",
    "SELECT count(*), max(n) FROM tick WHERE n < -100",
    "SELECT count(*), sum(v) FROM (SELECT n AS v FROM tick UNION ALL SELECT x FROM idle)",
    "SELECT (SELECT max(n) FROM tick) - (SELECT min(n) FROM tick WHERE cpu = 5)",
    "WITH t AS (SELECT cpu, count(*) c FROM tick GROUP BY 1) SELECT * FROM t a JOIN t b USING (c)",
    # These need the order, or the catalog.
    "SELECT arg_max(n, cpu), count(DISTINCT name), group_concat(n) FROM tick WHERE n < 30",
    "SELECT count(*), sum(gap) FROM (SELECT n - lag(n) OVER () AS gap FROM tick) WHERE gap = 1",
    "SELECT sym(4096 + n % 100), count(*) FROM tick GROUP BY 1",
]


def in_order(path: Path, sql: str) -> Answer:
    """With one CPU to run on, histql starts no thread."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    answer = ask(path, sql)
    os.sched_setaffinity(0, allowed)
    return answer


def same(name: str, path: Path, sql: str, status: int = 0) -> None:
    got, wanted = ask(path, sql), in_order(path, sql)
    check(name, got == wanted and got.status == status, (got, wanted))


def test_answers(folder: Path) -> None:
    for form, path in forms(Recording(cpus=CPUS), folder).items():
        expect(f"known totals, {form}",
               ask(path, "SELECT count(*), sum(n), min(n), max(big) FROM tick"),
               [f"{EVENTS},{sum(range(EVENTS)) - 5 * EVENTS},-5,{2**63 + EVENTS - 1}"])
    for sql in QUERIES:
        same(sql, path, sql)


def test_trouble(folder: Path) -> None:
    sql = "SELECT cpu, count(*) FROM tick GROUP BY 1"
    for name, recording in (
            ("a gap", Recording(missed=40, gap=range(80, 160))),
            ("a gap before the first page", Recording(missed=7, gap=range(0, 0))),
            ("a gap of unknown size", Recording(missed=-1, gap=range(80, 160))),
            ("fewer records than the statistics say",
             Recording(options=[(STATISTICS, f"CPU: 0\nread events: {EVENTS + 3}\n")]))):
        same(name, recording.write(folder / "lossy.dat"), sql, 3)
    same("two instances", Recording(instances=["", "other"]).write(folder / "two.dat"), sql)
    path = Recording().write(folder / "damaged.dat")
    path.write_bytes(path.read_bytes()[:-recordings.PAGE] + bytes(recordings.PAGE))
    same("damage", path, sql, 1)


def test_large(folder: Path) -> None:
    """A lane keeps only some thousands of groups."""
    recordings.EVENTS = count = 20_000
    path = Recording().write(folder / "large.dat")
    expect("many groups", ask(path, "SELECT count(*), sum(c) FROM "
                                    "(SELECT count(*) AS c FROM tick GROUP BY n)"),
           [f"{count},{count}"])


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        for test in test_answers, test_trouble, test_large:
            test(Path(folder))
    print(f"1..{len(results)}")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
