#!/usr/bin/python3
"""Every query in the README, the docs and the man pages compiles, and no function is left out."""
import csv
import glob
import os
import re
import shlex
import subprocess
import sys

SOURCE = os.environ["HISTQL_SOURCE"]
PROGRAM = os.path.join(os.environ["HISTQL_BUILD"], "histql")
SCHEMA = os.path.join(SOURCE, "tests", "schema", "6.12")
ABOUT_TEST_TABLES = ("testing.md",)
# Tables that only a file has.
SAMPLES = {r"FROM profile\b(?!\()": "perf_data/file.data", "FROM bprint": "trace_dat/7-printk.dat"}

START = r"(?:EXPLAIN|SELECT|WITH|CREATE|DESCRIBE|SHOW|DROP)\s"
QUOTED = rf"""(?:"{START}[^"]*"|'{START}[^']*')"""
# A block of SQL, or an argument of the program.
FOUND = re.compile(
    rf"^```sql\n(?P<fenced>(?s:.*?))^```"
    rf"|^\.EX\n(?P<example>{START}(?s:.*?))^\.EE"
    rf"|^\n(?P<indented>    {START}.*\n(?:    .*\n)*)"
    rf"|histql sqlhist (?P<sqlhist>[^\n'\"]*{QUOTED})"
    rf"|histql (?:[^\n'\"]|(?<=\\)\n)*(?P<argument>{QUOTED})",
    re.MULTILINE)


def unroff(text):
    return text.replace("\\-", "-").replace("\\(aq", "'").replace("\\e", "\\")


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


def queries(path):
    with open(path, encoding="utf-8") as page:
        text = unroff(page.read()) if "/man/" in path else page.read()
    for match in FOUND.finditer(text):
        place = f"{os.path.basename(path)}:{text.count(chr(10), 0, match.end()) + 1}"
        found = match.group(match.lastgroup or 0)
        if match.lastgroup == "sqlhist":
            yield place, [word for word in shlex.split(found) if word != "-e"], None
        else:
            yield place, None, found[1:-1] if match.lastgroup == "argument" else found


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
    paths = [path for pattern in ("README.md", "docs/*.md", "man/*")
             for path in sorted(glob.glob(os.path.join(SOURCE, pattern)))
             if not path.endswith(ABOUT_TEST_TABLES)]
    cases = [case for path in paths for case in queries(path)]
    views = {match[1]: match[0] for _, _, sql in cases
             for match in re.finditer(r"CREATE (?:MATERIALIZED )?VIEW (\w+) AS[^;]*", sql or "")}
    failures = 0
    for number, (place, sqlhist, sql) in enumerate(cases, 1):
        words = ([os.path.join(SOURCE, "tests/sql/offline-sqlhist"), *sqlhist] if sqlhist
                 else [PROGRAM, *catalog(sql), reviewed(with_views(sql, views))])
        run = subprocess.run(words, capture_output=True, text=True)
        print(f"{'not ' if run.returncode else ''}ok {number} - {place}")
        if run.returncode:
            failures += 1
            print(re.sub("(?m)^", "# ", run.stderr))
    pages = {place.split(":")[0] for place, _, _ in cases}
    searched = pages >= {"language.md", "sqlhist.md", "histql.1", "histql.7"}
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
