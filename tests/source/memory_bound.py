#!/usr/bin/python3
"""--memory stops each growing operator, with the exact result up to the moment that it names."""
import re
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import recordings  # noqa: E402

FIRST_TIME = 1000
QUERIES = {
    "a sort": "SELECT n, name FROM tick ORDER BY n DESC",
    "groups": "SELECT n, count(*) FROM tick GROUP BY n",
    "DISTINCT": "SELECT DISTINCT n FROM tick",
    "count(DISTINCT)": "SELECT count(DISTINCT n) FROM tick",
    "waiting starts": "SELECT count(*) FROM tick a LEFT JOIN tick b ON a.big = b.n",
    "lag": "SELECT count(*), max(p) FROM (SELECT lag(ts) OVER (PARTITION BY n) p FROM tick)",
    "buckets": "SELECT histogram(n, 1) FROM tick",
    "percentiles": "SELECT n % 200, percentile(n * n, 50), median(n * n * n) FROM tick GROUP BY 1",
}


def main():
    recordings.EVENTS = 60000
    with tempfile.TemporaryDirectory() as folder:
        path = recordings.Recording().write(Path(folder) / "t.dat")
        for name, sql in QUERIES.items():
            cut = recordings.ask(path, sql, "--memory", "1M")
            moment = re.search(r"complete up to ts 0\.(\d{9})s", cut.messages)
            span = int(moment[1]) - FIRST_TIME if moment else 1
            whole = recordings.ask(path, sql, "-d", f"{span}ns")
            recordings.check(name, (cut.status, whole.status) == (3, 0) and cut.rows == whole.rows
                             and 1 < span < recordings.EVENTS, (cut.messages, whole.messages))
        ample = recordings.ask(path, QUERIES["count(DISTINCT)"], "--memory", "1G")
        recordings.expect("a query that needs less is whole", ample, [str(recordings.EVENTS)])
    print(f"1..{len(recordings.results)}")
    return not all(recordings.results)


if __name__ == "__main__":
    sys.exit(main())
