#!/usr/bin/python3
"""Every row of the table of rules is in the manual, and in a plan of rules.cases."""
import os
import re
from pathlib import Path

SOURCE = Path(os.environ["HISTQL_SOURCE"])
table = (SOURCE / "planner/rules/table.h").read_text()
manual = (SOURCE / "docs/performance.md").read_text()
plans = re.findall(r"^\trules: (.*)", (SOURCE / "tests/codegen/rules.cases").read_text(), re.M)
rules = re.findall(r'_RULE\(\w+,\s*"(.*?)",\s*"(.*?)"', table)

checks = [(0 < len(rules) == len(re.findall(r"^\w+_RULE\(", table, re.M)), "each row is read")]
for name, help_ in rules:
    checks.append((f"| `{name}` | {help_}" in manual, f"{name} is in the manual"))
    checks.append((any(name in plan.split(", ") for plan in plans), f"{name} has a case"))
for number, (passed, title) in enumerate(checks, 1):
    print(f"{'not ' * (not passed)}ok {number} - {title}")
print(f"1..{len(checks)}")
