#!/usr/bin/python3
"""Every query in the README, the docs and the man pages compiles, and no function is left out."""
import csv
import os
import re
import shlex
import subprocess
import sys

sys.dont_write_bytecode = True
import pages  # noqa: E402

SOURCE = os.environ["HISTQL_SOURCE"]
PROGRAM = os.path.join(os.environ["HISTQL_BUILD"], "histql")
SCHEMA = os.path.join(SOURCE, "tests", "schema", "6.12")
# The small schema lacks its events and functions; one-liners.guest.py runs its queries.
NEEDS_A_KERNEL = "docs/one-liners.md"
# Tables that only a file has.
SAMPLES = {r"FROM profile\b(?!\()": "perf_data/file.data", "FROM bprint": "trace_dat/7-printk.dat"}

QUOTED = rf"""(?:"{pages.START}[^"]*"|'{pages.START}[^']*')"""


def reviewed(sql):
    """The script with no statement that needs a kernel."""
    script = []
    for statement in re.sub("--.*", "", sql).replace("$target", "1").split(";"):
        statement = statement.strip()
        if re.match("SELECT|WITH|CREATE MATERIALIZED", statement):
            script.append("EXPLAIN " + statement)
        if not re.match("SELECT|WITH", statement):
            script.append(statement.replace(" MATERIALIZED", ""))
    return ";\n".join(script)


def queries(found):
    """Each one's place, and either the arguments of sqlhist or SQL."""
    for example in found:
        if example.page == NEEDS_A_KERNEL:
            continue
        if example.is_sql:
            yield example.place, None, example.text
        elif example.text.startswith("histql sqlhist"):
            words = shlex.split(example.text)[2:]
            yield example.place, [word for word in words if word != "-e"], None
        elif quoted := re.search(QUOTED, example.text):
            yield example.place, None, quoted[0][1:-1]


def with_views(sql, views):
    """A page may read a view that another block has created."""
    needed = [text for name, text in views.items()
              if re.search(rf"\b{name}\b", sql) and f"VIEW {name} AS" not in sql]
    return ";".join(needed + [sql])


def catalog(sql):
    for pattern, sample in SAMPLES.items():
        if re.search(pattern, sql):
            return "-i", os.path.join(SOURCE, "tests/readers/samples", sample)
    return "-t", SCHEMA


def unlisted_functions(page, start, end, mention):
    """The names from SHOW FUNCTIONS that the page's section on functions does not have."""
    shown = subprocess.run([PROGRAM, "-t", SCHEMA, "-F", "csv", "SHOW FUNCTIONS"],
                           capture_output=True, text=True, check=True).stdout
    names = [row["name"] for row in csv.DictReader(shown.splitlines())]
    assert "count" in names and "hex" in names
    with open(os.path.join(SOURCE, page), encoding="utf-8") as file:
        text = file.read().split(start)[1].split(end)[0]
    return [name for name in names if not re.search(mention.format(name), text, re.MULTILINE)]


def main():
    found = pages.examples()
    cases, views = list(queries(found)), pages.views(found)
    failures = 0
    for number, (place, sqlhist, sql) in enumerate(cases, 1):
        words = ([os.path.join(SOURCE, "tests/sql/offline-sqlhist"), *sqlhist] if sqlhist
                 else [PROGRAM, *catalog(sql), reviewed(with_views(sql, views))])
        run = subprocess.run(words, capture_output=True, text=True)
        print(f"{'not ' if run.returncode else ''}ok {number} - {place}")
        if run.returncode:
            failures += 1
            print(re.sub("(?m)^", "# ", run.stderr))
    seen = {os.path.basename(place.split(":")[0]) for place, _, _ in cases}
    searched = seen >= {"language.md", "sqlhist.md", "histql.1", "histql.7"}
    print(f"{'' if searched else 'not '}ok {len(cases) + 1} - each kind of page was searched")
    manuals = (("docs/functions.md", "# Functions\n", "\n## What triggers do", r"`{}[(`]"),
               ("man/histql.7", "\n.SS Functions\n", "\n.SS ", r"^\.B.*\b{}\b"))
    for number, manual in enumerate(manuals, len(cases) + 2):
        missing = unlisted_functions(*manual)
        failures += bool(missing)
        print(f"{'not ' if missing else ''}ok {number} - {manual[0]} lists every function",
              *missing)
    print(f"1..{len(cases) + 1 + len(manuals)}")
    return failures != 0 or not searched


if __name__ == "__main__":
    sys.exit(main())
