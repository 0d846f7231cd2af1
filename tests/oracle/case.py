"""One query to check, and the comparison of histql's rows with the reference's."""
import json
import math
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from reference import Reference

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
PARAMETER = re.compile(r"SET \$(\w+) = ('(?:[^']|'')*'|[^;]*); ")


@dataclass(frozen=True)
class Case:
    name: str
    sql: str
    engine: str = "auto"
    # task-window filters the ring, and the shim then has no exact time for what triggers see.
    disabled_rules: str = "task-window"
    size: str = ""  # of its tables, if not the usual
    seed: int = 0  # of the workload
    needs_rows: bool = False
    may_fall_back: bool = False  # to auto, where triggers refuse it live, or would cut text
    command: str = ""
    sabotage: str = ""  # added to the SQL for histql alone, whose answer must then be refused
    sets: bool = False  # the parameters get their values from --set

    def typed(self) -> str:
        def other_default(found: re.Match[str]) -> str:
            """Text keeps a default, without which '12' would be a number."""
            if found[2][0] == "'":
                return f"SET ${found[1]} = 'other'; "
            return f"SET ${found[1]} = 77; " * (len(found[2]) % 2)

        sql = PARAMETER.sub(other_default, self.sql) if self.sets else self.sql
        return f"{sql} {self.sabotage}"

    def settings(self) -> list[str]:
        return [f"--set={name}=" + (value[1:-1].replace("''", "'") if value[0] == "'" else value)
                for name, value in PARAMETER.findall(self.sql)
                if self.sets and len(re.findall(rf"\${name}\b", self.sql)) > 1]

    def environment(self) -> dict[str, str]:
        return {"HISTQL_DISABLE_RULES": self.disabled_rules}


@dataclass
class Outcome:
    case: Case
    where: str
    problem: Optional[str]
    lost: bool = False  # histql said so, with status 3
    untimed: bool = False  # the answer depends on times that the reference could not learn
    in_triggers: bool = False  # triggers saw the query's events, and the process none of them


def shown(row: list[Any]) -> list[Any]:
    """As in JSON, a byte that is no UTF-8 is an escape."""
    return [value.encode("latin-1").decode(errors="backslashreplace") if isinstance(value, str)
            else value for value in row]


def sort_key(row: list[Any]) -> tuple[str, list[float]]:
    """For rows in no stated order. Reals may differ in their last bits, and so come last."""
    return (repr([value for value in row if not isinstance(value, (float, list))]),
            [value for value in row if isinstance(value, float)])


def same(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):
        return isinstance(got, list) and wanted == [
            [[bucket["low"], bucket["high"]], bucket["count"]] for bucket in got if bucket["count"]]
    if isinstance(wanted, float):
        return isinstance(got, (int, float)) and math.isclose(got, wanted, rel_tol=1e-12)
    if isinstance(wanted, int) and isinstance(got, str):
        return got.startswith("0x") and int(got, 16) == wanted
    return type(got) is type(wanted) and got == wanted


def compare(case: Case, status: int, output: bytes, errors: bytes,
            reference: Reference) -> Optional[str]:
    """What is wrong with histql's answer, if anything."""
    if status:
        return f"status {status}: {errors.decode(errors='replace').strip()[:1500]}"
    try:
        got = [json.loads(line, object_pairs_hook=list_or_bucket) for line in output.splitlines()]
    except ValueError as error:
        return f"bad JSON: {error}"
    answer = reference.answer(case.sql)
    wanted = list(map(shown, answer.rows))
    if not answer.ordered:
        got, wanted = sorted(got, key=sort_key), sorted(wanted, key=sort_key)
    if case.needs_rows and not any(any(row) for row in wanted):
        return "the workload gives this query no answer to check"
    for n in range(max(len(got), len(wanted))):
        ours, theirs = (rows[n] if n < len(rows) else [] for rows in (got, wanted))
        if len(ours) != len(theirs) or not all(map(same, ours, theirs)):
            return None if case.sabotage else (
                f"row {n + 1} differs; histql has {len(got)} rows and SQLite {len(wanted)}\n"
                f"histql: {ours!r:.600}\nSQLite: {theirs!r:.600}")
    return "the oracle took a wrong answer for right" if case.sabotage else None


def list_or_bucket(pairs: list[tuple[str, Any]]) -> Any:
    is_bucket = [name for name, _ in pairs] == ["low", "high", "count"]
    return dict(pairs) if is_bucket else [value for _, value in pairs]


def rules_of(histql: Path, case: Case, *source: str | Path) -> list[str]:
    plan = subprocess.run([histql, *source, "--explain", case.sql], capture_output=True,
                          env=case.environment(), timeout=300).stdout.decode(errors="replace")
    return [name for line in plan.splitlines() if line.startswith("rules: ")
            for name in line.removeprefix("rules: ").split(", ")]


def on_recording(histql: Path, case: Case, path: Path, reference: Reference) -> Outcome:
    run = subprocess.run([histql, "-F", "json", "-i", path, *case.settings(), case.typed()],
                         capture_output=True, env=case.environment(), timeout=300)
    return Outcome(case, "a recording",
                   compare(case, run.returncode, run.stdout, run.stderr, reference))
