#!/usr/bin/python3
"""Runs the *.cases files: SQL, and the plan and commands or the diagnostic that it must give.

A case is one line, with any options in brackets before the SQL, and then its outcome on lines
that start with a tab. `cases.py FILE` prints FILE with the present outcomes, for review.
"""
import os
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(os.environ["HISTQL_SOURCE"])
HISTQL = Path(os.environ["HISTQL_BUILD"]) / "histql"
ALWAYS_THE_SAME = re.compile(r"mkdir|4194303|^true >|trace_clock$|buffer_size_kb$")
# These add the same lines to most joins, so only a case with the option +tasks has them.
TASK_RULES = ["task-window", "task-exit"]
# The same goes for these, most plans with work in the process, and the option +process.
PROCESS_RULES = ["unfiltered", "no-frames", "integer-keys", "one-argument"]
# The schema has no findings. These are its kernel's, unless a case has the option FACT=yes or no.
FINDINGS = ["text_keys_end=yes", "string_sentinels=yes", "marker_globs=yes",
            "whole_stack_records=yes"]


def brief(command):
    """`FILE: TEXT`, with the run's prefix as P and the defaults left out."""
    append = r"^(?:echo|printf '%s\\n'|env printf '%b\\n') '(.*)' >> (\S+)$"
    text, file = re.findall(append, command)[0]
    file = re.sub(r"^instances/|events/|/trigger$", "", file)
    line = f"{file}: " + text.replace("'\\''", "'").replace(":size=16384", "")
    return re.sub(r"histql_[0-9a-z]+", "P", line)


def outcome(case):
    options, sql = re.findall(r"^(?:\[(.*?)\] )?(.*)", case)[0]
    facts = [word for word in options.split() if word.endswith(("=yes", "=no"))]
    words = [word for word in options.split() if word not in facts]
    off = [w[1:] for w in words if w.startswith("!")]
    if "+tasks" not in words and "all" not in off:
        off += TASK_RULES
    if "+process" not in words and "all" not in off:
        off += PROCESS_RULES
    settings = {"HISTQL_DISABLE_RULES": ",".join(off), "HISTQL_FACTS": ",".join(FINDINGS + facts)}
    emits = "--emit" in words
    run = subprocess.run([HISTQL, "-t", SOURCE / "tests/schema/6.12",
                          *(word for word in words if not word.startswith(("!", "+"))),
                          sql if emits else "EXPLAIN " + sql],
                         capture_output=True, text=True, env={**os.environ, **settings})
    if run.returncode:
        return [f"status {run.returncode}: {run.stderr.splitlines()[0]}"]
    plan, _, rest = run.stdout.partition("install_all" if emits else "commands, in tracefs:")
    commands = re.findall(r"^\t(?!is_gone)(.*) \|\| return$" if emits else r"^  (.*)", rest, re.M)
    plan = re.sub(r"(?m)^perf: .*", lambda line: re.sub(r"histql_[0-9a-z]+", "P", line[0]), plan)
    return (re.findall(r"^(?:engine|reason|reader|rules|perf): .*", plan, re.M)
            + [brief(line) for line in commands if not ALWAYS_THE_SAME.search(line)])


def cases(path):
    return re.findall(r"^(#.*|)\n|^(.+)\n((?:\t.*\n)*)", path.read_text(), re.M)


def rewrite(path):
    for comment, case, _ in cases(path):
        print(case or comment, *(outcome(case) if case else []), sep="\n\t")


def check():
    count = 0
    for path in sorted((SOURCE / "tests/codegen").glob("*.cases")):
        for _, case, expected in cases(path):
            if not case:
                continue
            count += 1
            got = "".join(f"\t{line}\n" for line in outcome(case))
            print(f"{'' if got == expected else 'not '}ok {count} - {case.replace('#', '')}")
            if got != expected:
                print(re.sub(r"^", "# ", f"expected:\n{expected}got:\n{got}", flags=re.M))
    print(f"1..{count}")


if len(sys.argv) > 1:
    rewrite(Path(sys.argv[1]))
else:
    check()
