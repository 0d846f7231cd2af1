"""Finds the examples in the README and the manual: blocks of SQL, and commands that run histql."""
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(os.environ["HISTQL_SOURCE"])
ABOUT_TEST_TABLES = "testing.md"

START = r"(?:EXPLAIN|SELECT|WITH|CREATE|DESCRIBE|SHOW|DROP)\s"
BLOCKS = re.compile(
    r"^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```"
    r"|^\.EX\n(?P<roff>(?s:.*?))^\.EE"
    r"|^\n(?P<indented>(?:    .*\n)+)"
    r"|`(?P<inline>SELECT [^`]* FROM [^`]*|histql [^`]*(?:\"|--tool )[^`]*)`",
    re.MULTILINE)
# Recorders count too, since the commands after them read their files.
COMMAND = re.compile(r"(?:^|\| )(?:sudo )?(?:histql |trace-cmd record |perf record )")
SYNOPSIS = re.compile(r"\[OPTION\]| \.\.\.$")


@dataclass
class Example:
    page: str
    line: int
    text: str
    is_sql: bool
    shown: str = ""  # the output that the page gives

    @property
    def place(self):
        return f"{self.page}:{self.line}"


def is_whole(command):
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return False
    return not command.endswith("|")


def commands(block):
    """Each command's first line, its text and, where commands have a prompt, its output."""
    lines = list(enumerate(block.splitlines()))
    prompted = block.startswith("$ ")
    while lines:
        number, text = lines.pop(0)
        text, shown = text.removeprefix("$ "), []
        while COMMAND.search(text) and not is_whole(text):
            text += "\n" + lines.pop(0)[1]
        while prompted and lines and not lines[0][1].startswith("$ "):
            shown.append(lines.pop(0)[1])
        if COMMAND.search(text) and not SYNOPSIS.search(text):
            yield number, text, "\n".join(shown)


def examples_of(path):
    page, text = str(path.relative_to(SOURCE)), path.read_text(encoding="utf-8")
    if path.parent.name == "man":
        text = text.replace("\\-", "-").replace("\\(aq", "'").replace("\\e", "\\")
    for match in BLOCKS.finditer(text):
        kind = match.lastgroup or ""
        block = re.sub("(?m)^    ", "", match[kind]) if kind == "indented" else match[kind]
        line = text.count("\n", 0, match.start(kind)) + 1
        if match["language"] == "text":
            continue
        if match["language"] == "sql" or re.match(START, block):
            yield Example(page, line, block, True)
        else:
            for number, command, shown in commands(block):
                yield Example(page, line + number, command, False, shown)


def examples():
    return [example for pattern in ("README.md", "docs/*.md", "examples/README.md", "man/*")
            for path in sorted(SOURCE.glob(pattern)) if path.name != ABOUT_TEST_TABLES
            for example in examples_of(path)]


def views(found):
    """The statement that creates each view, by its name. A page may read another page's."""
    return {match[1]: match[0] for example in found for match in
            re.finditer(r'CREATE (?:MATERIALIZED )?VIEW (\w+) AS[^;"]*', example.text)}
