#!/usr/bin/python3 -B
# quick on: 6.12
"""Live queries on a terminal: the status line, redrawing, colour, and Ctrl-C in the shell."""
import os
import re

from terminal import Terminal, check, done

QUERY = "SELECT count(*) AS switches FROM sched_switch"
STATUS = r"Collecting: \d+:\d\d, \d+ events?\. Ctrl-C stops\."
COLOUR = r"\x1b\[[0-9;]*m"

shell = Terminal(HOME=os.getcwd())
shell.prompt()
for turn in ("a query", "the next query"):
    shell.type(QUERY + ";\n")
    shell.until(STATUS)
    shell.type("\x03")
    seen = shell.prompt()
    check(f"Ctrl-C ends {turn} and not the shell", re.search(r"switches.*[1-9]", seen, re.S), seen)
check("the status line is cleared before the result", re.search(r"\r\x1b\[K.*switches", seen), seen)
check("a terminal gets colour", re.search(COLOUR, seen), seen)
shell.type("\x04")
check("the shell leaves with status 0", shell.finish()[0] == 0)

top = Terminal("-I", "300ms", QUERY, NO_COLOR="1")
top.until("switches")
seen = top.until("switches")
top.type("\x03")
status, rest = top.finish()
check("intervals are redrawn in place", status == 0 and "\x1b[H" in seen, seen)
check("NO_COLOR turns colour off", not re.search(COLOUR, seen + rest), seen + rest)
done()
