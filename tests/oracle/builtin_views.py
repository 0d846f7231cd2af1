#!/usr/bin/python3
"""The built-in views on made-up recordings, in orders that no workload can force."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import recording  # noqa: E402
from case import SOURCE  # noqa: E402
from events import Format  # noqa: E402

HISTQL = Path(os.environ["HISTQL_BUILD"]) / "histql"
FORMATS = {path.parent.name: Format(path.parent.parent.name, path.read_text())
           for system in ("sched", "block", "raw_syscalls", "power")
           for path in (SOURCE / "tests/schema/6.12/events" / system).glob("*/format")}
NO_SECTOR = 2**64 - 1
SECTION = """name: {}
ID: {}
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:s32 caller_offs;\toffset:8;\tsize:4;\tsigned:1;
\tfield:s32 parent_offs;\toffset:12;\tsize:4;\tsigned:1;

print fmt: "caller=%d", REC->caller_offs
"""
FORMATS |= {name: Format("preemptirq", SECTION.format(name, number)) for number, name in
            enumerate(["irq_disable", "irq_enable", "preempt_disable", "preempt_enable"], 5000)}
SYMBOLS = "ffffffff81000000 T _stext\nffffffff81000100 T lock\nffffffff81000200 T user\n"

WAKING, WAKEUP = ("sched_waking", {"pid": 7}), ("sched_wakeup", {"pid": 7})
RUNS = "sched_switch", {"next_pid": 7}
SLEEPS, PREEMPTED, DIES = (("sched_switch", {"prev_pid": 7, "prev_state": state})
                           for state in (1, 256, 16))


def request(event, sector, sectors, rwbs):
    return f"block_rq_{event}", {"sector": sector, "nr_sector": sectors, "rwbs": rwbs}


def record_of(name, values):
    record = bytearray(96)
    for field in FORMATS[name].fields:
        value = values.get(field.name, 0)
        data = value.encode() if isinstance(value, str) else value.to_bytes(field.size, "little")
        record[field.offset:field.offset + len(data)] = data
    return FORMATS[name].id.to_bytes(2, "little") + record[2:]


def answer(sql, events, undescribed=(), form="csv"):
    """Event n happens at n ns. Gives the rows, the status and the messages."""
    with tempfile.NamedTemporaryFile() as file:
        ring = recording.paged([(n, record_of(*event)) for n, event in enumerate(events, 1)])
        recording.write(Path(file.name), [format_ for name, format_ in FORMATS.items()
                                          if name not in undescribed], [ring], {}, SYMBOLS)
        run = subprocess.run([HISTQL, "-F", form, "-i", file.name, sql], capture_output=True,
                             text=True)
    return run.stdout.split()[1:], run.returncode, run.stderr


def cases():
    sql = "SELECT ts, latency FROM wakeups"
    # The first is woken as it leaves; the second and third while they go on running.
    life = [WAKING, SLEEPS, WAKEUP, RUNS, WAKING, WAKEUP, PREEMPTED, RUNS, WAKING, WAKEUP, SLEEPS,
            WAKING, WAKEUP, RUNS, WAKING, WAKEUP, DIES, RUNS]
    yield "a task's life", answer(sql, life), ["1,3", "12,2"], 0, ""
    yield ("a task that runs before its wake-up is through",
           answer(sql, [PREEMPTED, WAKING, RUNS, WAKEUP, SLEEPS]), [], 0, "")
    for absent, rows, note in ((WAKEUP, ["1,2", "9,1"], ""),
                               (WAKING, ["2,1", "9,1"], "starts at sched_wakeup")):
        events = [event for event in life if event != absent]
        yield f"no record of {absent[0]}", answer(sql, events), rows, 0, note
        yield f"no format of {absent[0]}", answer(sql, events, [absent[0]]), rows, 0, note

    sql = "SELECT rwbs, sector, latency FROM block_io"
    read, done, again = (request(event, 0, 8, "R") for event in ("issue", "complete", "requeue"))
    flush, flushed = request("issue", 0, 0, "FF"), request("complete", NO_SECTOR, 0, "FF")
    yield ("a flush beside a read of sector 0",
           answer(sql, [read, flush, flushed, request("complete", 0, 0, "WS"), done]),
           ["FF,0,1", "R,0,4"], 0, "")
    yield ("requests that are issued again",
           answer(sql, [read, again, flush, request("requeue", 0, 0, "FF"), read, flush, flushed,
                        done]), ["FF,0,1", "R,0,3"], 0, "")
    yield ("two flushes at once", answer(sql, [flush, flush, flushed, flushed]), ["FF,0,1"], 3,
           "in flight at once")

    for view, what in ("irqs_off", "irq"), ("preempt_off", "preempt"):
        off = f"{what}_disable", {"common_pid": 7, "caller_offs": 0x110, "parent_offs": 0x200}
        on = f"{what}_enable", {"common_pid": 8}
        idle: tuple[str, dict[str, int]] = "cpu_idle", {}
        yield (f"{view} leaves out an idle CPU",
               answer(f"SELECT ts, pid, sym(caller), sym(parent), latency FROM {view}",
                      [on, off, RUNS, on, off, idle, on, off, on]),
               ["2,7,lock,user,2", "8,7,lock,user,1"], 0, "")

    call = [("sys_enter", {"id": 20}), ("sys_exit", {"id": 20})]
    yield "a call's number", answer("SELECT id FROM syscalls", call), ["20"], 0, ""
    # The calls of another architecture's recording have no names.
    if os.uname().machine == "x86_64":
        yield "its name", answer("SELECT name FROM syscalls", call), ["writev"], 0, "32-bit"
        yield ("its number in a table", answer("SELECT id FROM sys_enter", call, form="markdown"),
               ["id", "|", "|", "---", "|", "|", "writev", "|"], 0, "32-bit")


for count, (name, (rows, status, said), wanted, wanted_status, words) in enumerate(cases(), 1):
    right = (rows, status) == (wanted, wanted_status) and (words in said if words else not said)
    print(f"{'not ' * (not right)}ok {count} - {name}")
    if not right:
        print(f"# {rows}, status {status}, {said!r}")
print(f"1..{count}")
