#!/usr/bin/env python3
"""Traces in text: one set of events in each form and wrapping, types, damage and losses."""
import gzip
import html
import random
import sys
import zlib
from collections.abc import Callable
from typing import NamedTuple

from asking import SOURCE, Answer, ask, check, done

HEADER = "# tracer: nop\n#\n#           TASK-PID     CPU#  TIMESTAMP  FUNCTION\n"
NAMES = ["Web Content", "kworker/u8:1-ev", "a-1 [002] 3:", "12345", "x pid=9 prio=1", "#x-"]
STATES = {"S": 1, "D": 2, "R": 0, "I": 128, "Z": 32}
SWITCHES = ("SELECT ts, cpu, common_pid, prev_comm, prev_pid, prev_state + 0, next_comm, next_pid "
            "FROM sched_switch")
ALL = (f"{SWITCHES}; SELECT comm, pid, target_cpu FROM sched_wakeup; "
       "SELECT pid, latency FROM wakeups")


class Switch(NamedTuple):
    """Task `next` is woken 3 us before it."""
    us: int
    cpu: int
    prev: int
    state: str
    next: int


def name(pid: int) -> str:
    return NAMES[pid % len(NAMES)]


def switches(count: int) -> list[Switch]:
    return [Switch(5_000_000 + 10 * i, i % 3, 100 + i, list(STATES)[i % 5], 101 + i)
            for i in range(count)]


def long_form(s: Switch, state: str = "") -> list[str]:
    return [f"sched_wakeup: comm={name(s.next)} pid={s.next} prio=120 target_cpu={s.cpu:03}",
            f"sched_switch: prev_comm={name(s.prev)} prev_pid={s.prev} prev_prio=120 prev_state="
            f"{state or s.state} ==> next_comm={name(s.next)} next_pid={s.next} next_prio=120"]


def short_form(s: Switch, letters: str) -> list[str]:
    state = letters[STATES[s.state].bit_length()]
    return [f"sched_wakeup:         {name(s.next)}:{s.next} [120] success=1 CPU:{s.cpu:03}",
            f"sched_switch:         {name(s.prev)}:{s.prev} [120] {state} ==> "
            f"{name(s.next)}:{s.next} [120]"]


def lines(context: str = "{comm:>16}-{pid:<7} [{cpu:03}] d..2. {seconds:>12}: ",
          form: Callable[[Switch], list[str]] = long_form, count: int = 12) -> list[str]:
    return [context.format(comm=name(s.prev), pid=s.prev, cpu=s.cpu, us=us,
                           seconds=f"{us // 10**6}.{us % 10**6:06}") + message
            for s in switches(count) for us, message in zip((s.us - 3, s.us), form(s))]


def text(rows: list[str], prefix: str = "", end: str = "\n") -> str:
    return "".join(prefix + row + end for row in rows)


def wanted(count: int) -> list[str]:
    all = switches(count)
    return ([f"{s.us}000,{s.cpu},{s.prev},{name(s.prev)},{s.prev},{STATES[s.state]},"
             f"{name(s.next)},{s.next}" for s in all] + ["comm,pid,target_cpu"] +
            [f"{name(s.next)},{s.next},{s.cpu}" for s in all] + ["pid,latency"] +
            [f"{s.next},3000" for s in all])


def expect(title: str, content: str | bytes, sql: str, rows: list[str], status: int = 0,
           says: str = "", options: tuple[str, ...] = ()) -> None:
    answer = ask(content.encode() if isinstance(content, str) else content, sql, *options)
    check(title, answer[:2] == (status, rows) and says in answer.messages, answer)


def test_forms() -> None:
    plain = HEADER + text(lines())
    latency = lines("{comm:>8.8}-{pid:<7} {cpu:3}dNh2. {us}us+: ")
    forms: dict[str, str | bytes] = {
        "trace": plain, "trace_pipe": text(lines()),
        "no flags": text(lines("{comm:>16}-{pid:<5} [{cpu:03}] {seconds}: ")),
        "four flags, and a tgid": text(lines("{comm}-{pid} (  77) [{cpu:03}] dNs. {seconds}: ")),
        "an unknown tgid": text(lines(" <...>-{pid} (-----) [{cpu:03}] .... {seconds}000: ")),
        "PREEMPT_RT's flags": text(lines("{comm:>16}-{pid} [{cpu:03}] d..h3.. {seconds}: ")),
        "the latency format": text(latency),
        "states as numbers": text(lines(form=lambda s: long_form(s, str(STATES[s.state])))),
        "a vendor's fields": text([row + " extra=1" for row in lines()]),
        "trace-cmd report": "version = 6\nCPU 3 is empty\ncpus=4\n" + text(lines(
            "{comm:>16}-{pid:<5} [{cpu:03}] {seconds}: ", lambda s: short_form(s, "RSDTtZXxW"))),
        "a newer one": text(lines(form=lambda s: short_form(s, "RSDTtXZPI"))),
        "an instance's prefix": text(lines(), "my-inst: "),
        "a console": "[    0.1] Linux version 6\r\n" + text(latency, "[   12.345678] ", "\r\n"),
        "dmesg -r, with callers": text(latency, "<0>[   12.345678][ T1234] "),
        "syslog": text(latency, "Dec 29 21:00:01 host-1 kernel: [   12.345678] "),
        "CRLF": plain.replace("\n", "\r\n"), "CR": plain.replace("\n", "\r"),
        "a byte-order mark": text(lines()).encode("utf-8-sig"), "UTF-16": plain.encode("utf-16"),
        "no last newline": plain[:-1], "gzip": gzip.compress(plain.encode()),
        "atrace": "capturing trace... done\nTRACE:\n" + plain,
        "atrace -z": b"TRACE:\n" + zlib.compress(plain.encode()),
        "systrace": "<!DOCTYPE html>\n<script>" + "x(a-1);" * 40000 + "\n</script>\n"
                    '  <script class="trace-data" type="application/text">\n' + plain +
                    '  </script>\n<script class="trace-data">{"a": 1}</script>\n</html>',
        "an old systrace": '<html>\nvar linuxPerfData = "\\\n' + plain.replace("\n", "\\n\\\n") +
                           '\\n";\n</script>\n',
        "a page's plain text": "<html><body><pre>" + html.escape(plain) + "</pre>\n",
        "a terminal's colours": "\x1b[?2004l\r" + text(lines(), "\x1b[0;32m", "\x1b[m\x1b[K\r\n"),
        "a mail's quotes": text(lines(), "> "),
        "the verbose latency format": text(lines(
            "{comm:>16} {pid:7} {cpu:3} 1 00000002 0000001f [{us:08x}] 0.123ms (+0.003ms): ")),
        "a shell around it": "$ cat trace\n" + plain + "$ exit\n",
    }
    for title, content in forms.items():
        expect(title, content, ALL, wanted(12))
    tasks = "SELECT DISTINCT comm FROM sched_switch"
    for title in ("trace", "an instance's prefix", "trace-cmd report", "a terminal's colours",
                  "a mail's quotes", "the verbose latency format"):
        expect(f"task names in {title}", forms[title], tasks, [name(100 + i) for i in range(6)])
    for prefix in "[2024-01-01 10:00:00] [ 1.000000] ", "<0>[ 1.000000] -(0)[12:sh]":
        expect(f"task names after {prefix}", text(latency, prefix), tasks,
               [name(100 + i)[:8].rstrip() for i in range(6)])
    expect("names that are not known", forms["an unknown tgid"],
           "SELECT DISTINCT comm IS NULL, tgid IS NULL FROM sched_switch", ["1,1"])
    expect("a tgid and flags", forms["four flags, and a tgid"],
           "SELECT DISTINCT tgid, common_flags, common_preempt_count FROM sched_switch",
           ["77,53,0"])
    expect("what is skipped is counted", forms["a shell around it"], "SHOW TABLES",
           ["sched,sched_switch", "sched,sched_wakeup"], says="2 lines of FILE are no part")
    for title in "trace", "states as numbers":
        expect(f"off_cpu with {title}", HEADER + text(lines(count=2) + [
            " <idle>-0 [001] 6.000000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 "
            f"prev_state={'R' if title == 'trace' else 0} ==> next_comm=a next_pid=101 "
            "next_prio=1"]),
            "SELECT pid, latency FROM off_cpu WHERE state = 'D'", ["101,999990000"])


def test_order() -> None:
    """Enough lines for several blocks."""
    rows = lines(count=1500)
    for title, order in [("in order", rows), ("backwards", rows[::-1]),
                         ("a CPU at a time", sorted(rows, key=lambda row: row[24:31])),
                         ("shuffled", random.Random(1).sample(rows, len(rows)))]:
        expect(f"lines {title}", text(order), ALL, wanted(1500))
    stacked = [f" a-1 [000] 1.{i:06}: e: n={i}\n b-2 [001] 1.{i:06}: other: {'x' * 99}\n"
               f" a-1 [000] 1.{i:06}: <stack trace>\n => __traceiter_e\n => f{i}\n => g (ffff)\n"
               for i in range(2000)]
    expect("stacks, after another CPU's line", "".join(stacked),
           "SELECT n, stack FROM e", [f"{i},f{i};g" for i in range(2000)])
    expect("equal times keep their order", events("e: n=3", "f: n=1", "e: n=2", step=0),
           "SELECT n FROM e UNION ALL SELECT n FROM f", ["3", "1", "2"])


def events(*messages: str, step: int = 1) -> str:
    return text([f" a-1 [000] .... {1 + i * step}.000000: {m}" for i, m in enumerate(messages)])


def test_types() -> None:
    cases = [("1", "-2", "s64", "1", "-2"), ("1", str(2**64 - 1), "u64", "1", str(2**64 - 1)),
             ("-1", str(2**64 - 1), "text", "'-1", str(2**64 - 1)), ("0", "0x1f", "u64", "0", "31"),
             ("10", "ffff8881", "u64", "0x10", "0xffff8881"), ("10", "1f", "text", "10", "1f"),
             ("3", "-0.25", "real", "3.0", "-0.25"), ("007", "x y", "text", "007", "x y"),
             ("5 [ns]", "", "s64", "5", ""), ('"a b=1"', "(fault)", "text", "a b=1", ""),
             ("(____ptrval____)", "(nil)", "u64", "", "0x0"),
             ("{1 2}", "1.2.3", "text", "{1 2}", "1.2.3")]
    file = events(*(f"e{i}: v={case[line]} w=1" for i, case in enumerate(cases) for line in (0, 1)))
    got = ask(file.encode(), ";".join(
        f"DESCRIBE e{i}; SELECT v, w FROM e{i}" for i in range(len(cases)))).rows
    types = [row.split(",")[1] for row in got if row.startswith("v,") and row != "v,w"]
    values = [row[:-2] for row in got if row.endswith(",1")]
    check("types come from all lines", types == [case[2] for case in cases], got)
    check("and so do values", values == [value for case in cases for value in case[3:]], values)
    expect("keys that some lines lack", events("e: a=1", "e: b=x y a=2", "e: a=3 a=4"),
           "SELECT a, b, a_2, text FROM e", ["1,,,a=1", "2,x y,,b=x y a=2", "3,,4,a=3 a=4"])
    for first, rows in [("a=1 bb=x y, c=3", ["1,x y", "c", "3"]),
                        ("bb=x a=1 c=3", ["1,x", "c", "3"]),
                        ("a=1 bb=x/y=2 c=3", ["1,x/y=2", "c", "3"]), ("a=1 c=3", ["1,", "c", "3"]),
                        ('a=1 bb="x c=2" c=3', ["1,x c=2", "c", "3"]),
                        ("a = 1 bb = x c = 3", ["1,x", "c", "3"])]:
        expect(f"some of the keys of {first}", events("e: a=0 bb=z c=0", f"e: {first}"),
               "SELECT a, bb FROM e WHERE a; SELECT c FROM e WHERE c", rows)
    expect("the second of two equal keys", events("e: a=1 a=2"), "SELECT a_2 FROM e", ["2"])
    expect("punctuation", events("e: dev = (8,1), ino = 3, [t=5] (u=6) comm=12 mode=0644"),
           "SELECT * FROM e", ['1000000000,0,1,"(8,1)",3,5,6,12,420'])
    expect("a name that holds a key",
           events("sched_stat_runtime: comm=x pid=7 y pid=8 runtime=9 [ns]"),
           "SELECT comm, pid, runtime FROM sched_stat_runtime", ["x pid=7 y,8,9"])
    expect("events whose keys mislead",
           events("task_rename: pid=1 oldcomm=a b=1 newcomm=c oom_score_adj=0",
                  "regmap_reg_write: 1-001a reg=10 val=20", "clock_enable: gpu state=1 cpu_id=0",
                  "workqueue_queue_work: work struct=00000010 function=f workqueue=w cpu=1"),
           "SELECT oldcomm FROM task_rename; SELECT reg + 0, val + 0 FROM regmap_reg_write; "
           "SELECT name FROM clock_enable; SELECT work FROM workqueue_queue_work",
           ["a b=1", "reg + 0,val + 0", "16,32", "name", "gpu", "work", "0x10"])
    file = events(*(f"{event}: flags=10 a=050 n=10 pid=10 one=1 all={10 + i}"
                    for event in ("e", "ext4_e") for i in range(10)))
    answer = ask(file.encode(), "SELECT * FROM e; SELECT * FROM ext4_e; SELECT one FROM e")
    doubted = [line.split()[1] for line in answer.messages.splitlines() if "hexadecimal" in line]
    check("bases in doubt", doubted == ["e.flags", "e.a", "e.n", "ext4_e.flags", "ext4_e.a"],
          answer)
    expect("a base that is known", events("tcp_probe: n=10 sock_cookie=10", "i2c_read: a=050 l=10",
                                          "i2c_read: a=01a l=10"),
           "SELECT n, sock_cookie + 0 FROM tcp_probe; SELECT sum(a + 0) AS a, sum(l) AS l "
           "FROM i2c_read", ["10,16", "a,l", "106,20"])
    for odd, cut in [("s=a x=1 n=2 m=3", ["e.s"]), ("s=a n=1 n=2 m=3", ["e.s", "e.n"]),
                     ("s=a n=2 m=3 x=1", []), ("s=a/x=1 n=2 m=3", [])]:
        answer = ask(events("e: s=z n=0 m=0", f"e: {odd}").encode(), "SELECT s, n, m FROM e")
        check(f"values in doubt in {odd}", cut == [
            line.split()[2] for line in answer.messages.splitlines() if "line 2 " in line], answer)
    expect("the states of old kernels", events(*(
        f"sched_switch: prev_comm=a prev_pid=1 prev_prio=1 prev_state={state} ==> next_comm=b "
        "next_pid=2 next_prio=1" for state in ("D|K", "D|N", "K|T", "D|W", "x", "D|K|N"))),
        "SELECT prev_state + 0, prev_state = 'D' FROM sched_switch",
        ["2,1", "128,0", "4,0", "2,1", "16,0", "128,0"])
    expect("no keys", events("e: just words"), "SELECT * FROM e", ["1000000000,0,1,just words"])
    expect("markers", events("tracing_mark_write: B|1|a: b=c", "print:   tracing_mark_write:  E",
                             "0: old"), "SELECT buf FROM ftrace.print", ["B|1|a: b=c", " E", "old"])
    expect("system calls",
           events("sys_openat(dfd: ffffff9c, flags: 10)", "sys_openat -> 0xfffffffe",
                  "sys_enter_openat: dfd: 0x00000003, flags: 0x00000001", "sys_exit_openat: 0x10"),
           "SELECT dfd, flags, ret FROM sys_enter_openat JOIN sys_exit_openat USING (common_pid)",
           ["-100,16,-2", "3,1,16"])
    expect("and as new kernels print them",
           events('sys_openat(dfd: 4294967196, filename: 16 "a, b: 1", flags: O_RDWR|O_CREAT, '
                  'mode: 0644)'),
           "SELECT dfd, filename, flags, mode FROM sys_enter_openat",
           ["-100,16,O_RDWR|O_CREAT,420"])
    written = ['a", count: 0x1, buf: 0x1 "', "a, b)", events("e: n=2")[:-1]]
    dumps = [(data.encode().hex(":"), data) for data in written]
    expect("whatever a call wrote", events(
        *(f'sys_write(fd: 1, buf: 0x10 ({dump}) "{data}", count: 0x20)' for dump, data in dumps),
        *(f'sys_write(fd: 1, buf: 0x10 ({dump}, ...) "{data}"..., count: 0x20)'
          for dump, data in dumps), "sys_write(fd: 1, buf: 0x10 (01:02, ...), count: 0x20)"),
        "SELECT count(*), sum(fd), sum(buf), sum(count) FROM sys_enter_write", ["7,7,112,224"])
    expect("and whatever its files are called", events(
        *(f'sys_link(old: 0x10 "{path}", n: 1, new: 0x20 "{path}"..., m: 2)'
          for path in ('a", b', 'a", n: 5', '"', ""))),
        "SELECT count(*), sum(n), sum(new), sum(m) FROM sys_enter_link", ["4,4,128,8"])
    expect("the function tracer", events("f <-g", "h.part.0 [m] <-f+0x1/0x2", "function:  i"),
           "SELECT ip, parent_ip FROM ftrace.function", ["f,g", "h.part.0,f", "i,"])
    expect("addresses", events("e: at=f+0x1/0x2 [m]", "e: at=g [m]", "e: at=h"),
           "SELECT sym(at) FROM e", ["f", "g", "h"])
    expect("a clock that counts", " a-1 [000] 77: e: n=1\n", "SELECT ts FROM e", ["77"],
           says="ticks")
    expect("a last value that is empty",
           events("kfree_skb: skbaddr=1 protocol=8 location=f reason:"),
           "SELECT protocol, location, length(reason) FROM kfree_skb", ["8,f,0"])
    schema = ("-t", str(SOURCE / "tests/schema/6.12"))
    file = events("contention_begin: 00000010 (flags=SPIN)", "sys_enter: NR 1 (0, 0, 0, 0, 0, 0)",
                  "writeback_start: bdi a b=2: sb_dev 8:1 nr_pages=-1 sync_mode=0 kupdate=1 "
                  "range_cyclic=1 background=0 reason=periodic cgroup_ino=1")
    expect("a schema's print format", file,
           "SELECT name, sb_dev + 0, for_kupdate, reason + 0 FROM writeback_start "
           "WHERE reason = 'periodic'", [f"a b=2,{8 << 20 | 1},1,3"], options=schema)
    expect("its system calls", file, "SELECT syscall_name(id) FROM sys_enter", ["write"],
           options=schema)
    expect("and its events that have no line", file, "SELECT count(*) FROM kfree", ["0"],
           says="no line of kfree", options=schema)
    expect("which are unknown without it", file, "SELECT count(*) FROM kfree", [], 2, "no event")
    expect("a trace.dat takes none", (SOURCE / "examples/wakeups.dat").read_bytes(), SWITCHES,
           [], 2, "takes no schema", schema)


def test_damage() -> None:
    rows, count = lines(), "SELECT count(*) FROM sched_switch"
    for title, line, says in [
            ("words", "what is this?", "line 5 of FILE cannot be read"),
            ("half a line", rows[1][:90], "line 5 "),
            ("two lines in one", rows[1] + rows[2], "line 5 "),
            ("no name", rows[1][:55], "line 5 "),
            ("a long line", rows[1] + "x" * 200000, "line 5 "),
            ("zeros", "\0" * 500 + rows[1], "line 5 "),
            ("a huge time", rows[1].replace(" 5.0", " 99999999999.0"), "line 5 "),
            ("a huge CPU", rows[1].replace("[000]", "[99999]"), "line 5 "),
            ("the kernel's loss", "CPU:1 [LOST 17 EVENTS]", "17 events lost"),
            ("one with no count", "CPU:1 [LOST EVENTS]", "line 5 of FILE says"),
            ("trace-cmd's", "CPU:1 [8 EVENTS DROPPED]", "8 events lost"),
            ("the console's", "[ 1.000000] ** 4 printk messages dropped **", "4 events lost"),
            ("a buffer that wrapped", "##### CPU 2 buffer started ####", "line 5 "),
            ("a header's", "# entries-in-buffer/entries-written: 24/30   #P:2", "6 events lost")]:
        expect(f"status 3 for {title}", text([*rows[:4], line, *rows[4:]]), count, ["12"], 3, says)
    whole, wrong = text(rows).encode(), []
    for size in range(len(whole) - len(rows[-1]) + 15, len(whole) - 1, 7):
        answer = ask(whole[:size], count)
        if answer.status != 3 or "line 24 " not in answer.messages or answer.rows[0] not in "11 12":
            wrong.append((size, answer))
    check("a last line that is cut anywhere", not wrong, wrong)
    expect("or in its last value", whole[:-2], count, ["12"], 3, "line 24 of FILE has no newline")
    for last, status in ("7", 0), ("1", 3), ("8", 3):
        expect(f"a last value, {last}, with no newline",
               events("e: n=7", "e: n=1", "e: n=120", f"e: n={last}")[:-1],
               "SELECT count(*) FROM e", ["4"], status)
    expect("a message that runs into the next event", events("e: n=1", "f: hello")[:-1] +
           events("e: n=2"), "SELECT count(*) FROM e", ["1"], 3, "line 2 ")
    expect("but a marker may quote one", events("tracing_mark_write: " + events("e: n=2")[:-1]),
           "SELECT count(*) FROM print", ["1"])
    expect("a loss after the part that is read",
           events("e: n=1", "e: n=2", "e: n=3") + "CPU:0 [LOST 1 EVENTS]\n",
           "SELECT count(*) FROM e", ["1"], options=("-d", "500ms"))
    expect("fewer lines than the header says",
           "# entries-in-buffer/entries-written: 99/99\n" + text(rows), count, ["12"], 3,
           "24 of the 99")
    expect("as in the file of one CPU", "# entries-in-buffer/entries-written: 9/9   #P:2\n" +
           events("e: n=1"), "SELECT n FROM e", ["1"], says="1 of the 9")
    expect("in a capture", "# entries-in-buffer/entries-written: 99/99\n" + text(rows) +
           "# histql: the pair ends here\n", count, ["12"])
    for held, table, status in (2, "e", 0), (2, "f", 3), (3, "e", 3):
        expect(f"a message of two lines, {table} of {held} events",
               f"# entries-in-buffer/entries-written: {held}/{held}\n" +
               events("f: n=1\ntwo", "e: n=1"), f"SELECT count(*) FROM {table}", ["1"], status,
               "line 3 ")
    file = events(*["tracing_mark_write: one\n\n# two\nx-3 three", "e: n=1 s=a\nb",
                    "sched_waking: comm=a\nb pid=7 prio=1 target_cpu=000"] * 500, "e: n=1 s=c")
    sql = ("SELECT count(*), replace(buf, '\n', '/') AS b FROM print GROUP BY buf; "
           "SELECT sum(n) AS n, sum(length(s)) AS s FROM e; "
           "SELECT sum(pid) AS pid, min(length(comm)) AS comm FROM sched_waking")
    for end in "\n", "\r\n":
        expect(f"a text is joined if no event is missing, with {end!r}",
               ("# entries-in-buffer/entries-written: 1501/1501\n" + file).replace("\n", end), sql,
               ["500,one//# two/x-3 three", "n,s", "501,1501", "pid,comm", "3500,3"], 0,
               "2000 lines of FILE were read as the rest")
    expect("and else not", events("tracing_mark_write: one\n# two", "e: n=1"),
           "SELECT buf FROM print", ["one"], 3, "line 2 ")
    expect("and in Perfetto's", "# entries-in-buffer/entries-written: 30624/30624   #P:4\n" +
           text(rows), count, ["12"])
    expect("a header, and nothing that can be read", HEADER + "?\n", count, [], 1, "line 4")
    expect("too many kinds of events", events(*(f"e{i}:" for i in range(10001))), count, [], 1,
           "more than 10000")
    expect("too many keys", events("e: " + " ".join(f"k{i}={i}" for i in range(99))),
           "SELECT k63 FROM e", ["63"], says="more keys")


def test_graph() -> None:
    """Task 7 sleeps in g() on CPU 0, before any line has named it, and ends on CPU 1."""
    calls = [(0, 7, "", "f(a=1, b=2) {"), (0, 7, "0.250 us", "  h [m](); /* = -22 */"),
             (0, 7, "", "  g() {"), (1, 8, "+ 11.000 us", "f(); /* ret=0x10 */"),
             (1, 8, "", "/* a | marker */"), (1, 7, "! 100.500 us", "  }"),
             (1, 7, "# 1000.00 us", "} /* f ret=0x0 */"), (0, 9, "1.000 us", "}"),
             (0, 9, "", "never() {")]
    plain = [f" {cpu}) {took:<13} |  {call}" for cpu, _, took, call in calls]
    for at, switch in (7, " 0)   a b-1-7    =>    c-9   "), (5, " 1)    c-8    =>  a b-1-7  "):
        plain[at:at] = [" " + "-" * 42, switch, " " + "-" * 42, ""]
    forms = {
        "plain": text(plain),
        "with all columns": text([
            f"  5.{i:06} | {cpu:3})   a b-{pid}   |  d..1 | {took:<13} |  {call}"
            for i, (cpu, pid, took, call) in enumerate(calls)]),
        "from trace-cmd": text([
            f"  a-{pid} [{cpu:03}] 5.{i:06}: funcgraph_{'exit' if '}' in call else 'entry'}: "
            f"{took:<13} |  {call}" for i, (cpu, pid, took, call) in enumerate(calls)])}
    for title, content in forms.items():
        expect(f"a graph, {title}", content,
               "SELECT pid, depth, func, duration, self, path, args, retval FROM graph "
               "ORDER BY pid, depth, func; SELECT pid, buf FROM print",
               ['7,0,f,1000000,899250,f,"a=1, b=2",0', "7,1,g,100500,100500,g;f,,",
                "7,1,h,250,250,h;f,,-22", "8,0,f,11000,11000,f,,16", "pid,buf", "8,a | marker"])
    expect("an interrupt is no child", text([
        " 0)               |  f() {", " 0)   ==========> |", " 0)   2.000 us    |    irq();",
        " 0)   <========== |", " 0)   1.000 us    |    g();", " 0)   9.000 us    |  }"]),
        "SELECT func, self FROM graph('f')", ["f,8000", "g,1000"], says="pid may be 0")
    expect("a line of a graph that is cut", text([*plain[:2], plain[2][:22], *plain[3:]]),
           "SELECT count(*) FROM funcgraph_entry", ["4"], 3, "line 3 ")
    expect("the function tracer, as functions()", events("f <-g", "h <-f"),
           "SELECT func, caller FROM functions('f')", ["f,g"])


def test_s390dbf() -> None:
    file = ("01 01401200731:000002 3 * 0012 00000000009b7b32  61 7c 00 00 | a|..\n"
            "00 01401200730:177434 2 - 01 5b1fea some text: n=1\n"
            "00 01401200732:000000 2 - 01 10  no newline00 01401200733:000000 1 - 00 20  next\n")
    answer = ask(file.encode(), "SELECT datetime(ts), area, level, exception, cpu, hex(caller), "
                                "text, data FROM s390dbf")
    check("s390dbf", answer == Answer(0, [
        "2014-05-27T14:25:30.177434Z,0,2,0,1,0x5b1fea,some text: n=1,",
        "2014-05-27T14:25:31.000002Z,1,3,1,12,0x9b7b32,a|,61 7c 00 00",
        "2014-05-27T14:25:32.000000Z,0,2,0,1,0x10,no newline,",
        "2014-05-27T14:25:33.000000Z,0,1,0,0,0x20,next,"], ""), answer)


if __name__ == "__main__":
    for test in test_forms, test_order, test_types, test_damage, test_graph, test_s390dbf:
        test()
    sys.exit(done())
