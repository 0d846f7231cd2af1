"""Runs histql on a file's contents, and prints TAP."""
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(os.environ.get("HISTQL_SOURCE", Path(__file__).resolve().parents[2]))
HISTQL = Path(os.environ.get("HISTQL_BUILD", SOURCE / "build")) / "histql"
results: list[bool] = []


class Answer(NamedTuple):
    status: int
    rows: list[str]
    messages: str


def ask(content: bytes | Path, sql: str, *options: str, piped: bool = False) -> Answer:
    """The rows are CSV, without the first line."""
    with open(os.memfd_create("trace"), "wb") as file:
        path = str(content) if isinstance(content, Path) else f"/dev/fd/{file.fileno()}"
        given = b"" if isinstance(content, Path) else content
        file.write(given)
        file.flush()
        ran = subprocess.run([HISTQL, "-F", "csv", "-i", "-" if piped else path, *options, sql],
                             input=given if piped else b"", pass_fds=[file.fileno()],
                             capture_output=True)
    said = ran.stderr.decode(errors="replace").replace("<stdin>", "FILE").replace(path, "FILE")
    return Answer(ran.returncode, ran.stdout.decode(errors="replace").splitlines()[1:], said)


def check(name: str, holds: object, detail: object) -> None:
    results.append(bool(holds))
    print(f"{'ok' if holds else 'not ok'} {len(results)} - {name}")
    if not holds:
        print(f"# {detail!r:.3000}")


def done() -> int:
    print(f"1..{len(results)}")
    return not all(results)
