#!/usr/bin/python3 -B
"""The shell on a terminal, with a saved schema."""
import os
import signal
import sys
import tempfile
from pathlib import Path

from terminal import Terminal, check, done

if "#define HAVE_EDIT" not in Path(os.environ["HISTQL_BUILD"], "config.h").read_text():
    print("1..0 # SKIP built without libedit")
    sys.exit()

home = tempfile.TemporaryDirectory()


def start():
    terminal = Terminal("-t", os.environ["HISTQL_SOURCE"] + "/tests/schema/6.12", HOME=home.name)
    terminal.prompt()
    return terminal


def enter(keys):
    shell.type(keys)
    shell.until("\n")
    return shell.prompt()


shell = start()
shell.type("DESCRIBE\n")
shell.prompt("...> ")
seen = enter("sched_switch;\n")
check("a statement takes several lines", "next_prio" in seen, seen)

seen = enter("SELECT nope FROM sched_switch;\n")
check("an error is underlined, and the shell goes on", "^~~~" in seen, seen)

seen = enter("descr\t sched_waki\t;\n")
check("Tab completes a keyword and an event", "target_cpu" in seen, seen)

enter("CREATE VIEW mine AS SELECT next_pid AS who FROM sched_switch;\n")
seen = enter("DESCRIBE min\t;\n")
check("and a view of an earlier statement", "who" in seen, seen)

seen = enter("DESCRIBE sched_wak\t")
check("several choices are listed", "sched_wakeup_new" in seen and "sched_waking" in seen, seen)

shell.type("\x03")
shell.prompt()
for line, wanted, unwanted in [
        ("\\d", "sched_waking", "error"), (".tables", "kmalloc", "error"),
        (".tables sched_w%", "sched_waking", "kmalloc"),
        ("\\d sched_waki\t", "target_cpu", "error"),
        (".schema wakeups;", "latency", "error"), ("\\d calls('vfs_rea*')", "retval", "error"),
        ("\\dv", "built-in", "error"), ("\\df log%", "log2", "histogram"),
        ("\\?", "need no semicolon", "error"), ("HELP select", "need no semicolon", "error"),
        (".help", "need no semicolon", "error"), ("\\x", "unknown command \\x", "...>"),
        ("DESCRIBE calls('vfs_symli\t');", "vfs_symlink(", "error"),
        ("DESCRIBE kretprobe( 'ext4:ext4_file_wr\t');", "ext4_file_write_iter(", "error")]:
    seen = enter(line + "\n")
    check(f"{line!r} answers at once", wanted in seen and unwanted not in seen, seen)

seen = enter("SELECT * FROM kprobe('vfs_re\t")
check("Tab lists a probe's functions, and no keyword",
      "vfs_read " in seen and "vfs_readv" in seen and "vfs_write" not in seen, seen)
shell.type("\x03")
shell.prompt()
shell.type("EXPLAIN SELECT count(*) FROM sched_switch s\n")
shell.prompt("...> ")
seen = enter("WHERE s.prev_pr\t = 7;\n")
check("Ctrl-C drops the line; Tab knows the fields of an earlier line", "prev_prio" in seen
      and "error" not in seen, seen)

shell.type("\x04")
status, seen = shell.finish()
check("Ctrl-D leaves with status 0", status == 0, seen)
check("only its owner can read the history",
      Path(home.name, ".histql_history").stat().st_mode & 0o077 == 0)

shell = start()
seen = enter("\x10\n")
check("the next shell recalls the whole statement", "hist:keys" in seen, seen)
shell.type("quit\n")
check("quit leaves", shell.finish()[0] == 0)

shell = start()
shell.type("SELECT\n")
shell.prompt("...> ")
shell.type("\\q\n")
check("so does \\q, even inside a statement", shell.finish()[0] == 0)

shell = start()
os.kill(shell.pid, signal.SIGTERM)
check("so does SIGTERM", shell.finish()[0] == 0)
done()
