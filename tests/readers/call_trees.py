#!/usr/bin/python3
"""Call trees from traces in text, against a model; and the plans of live tables of calls."""
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from asking import HISTQL, SOURCE, ask, check, done

HEADER = "# tracer: function_graph\n"
SCHEMA = SOURCE / "tests/schema/6.12"
NAMES = ["top", "left", "right", "other"]


@dataclass
class Call:
    name: str
    own: int
    children: list["Call"] = field(default_factory=list)

    @property
    def duration(self) -> int:
        return self.own + sum(child.duration for child in self.children)


def grow(rng: random.Random, depth: int) -> Call:
    if depth and not rng.randrange(8):
        return Call("irq_exit_rcu", 7, [Call("left", 11)])
    return Call(rng.choice(NAMES), rng.randrange(1, 5000),
                [grow(rng, depth + 1) for _ in range(rng.randrange(4) if depth < 4 else 0)])


def lines(call: Call, depth: int = 0) -> Iterator[str]:
    time, indent = f"{call.duration / 1000:.3f} us", "  " * depth
    if not call.children:
        yield f"{time:>12} |  {indent}{call.name}();"
        return
    yield f"{'':12} |  {indent}{call.name}() {{"
    for child in call.children:
        yield from lines(child, depth + 1)
    yield f"{time:>12} |  {indent}}}"


def trace(tasks: dict[int, list[str]], rng: random.Random) -> bytes:
    """The tasks take turns, each on any CPU."""
    text = HEADER
    while waiting := [pid for pid in tasks if tasks[pid]]:
        pid = rng.choice(waiting)
        text += (f"  {10 + len(text) / 1e6:.6f} |   {rng.randrange(2)})    work-{pid}    | "
                 f"{tasks[pid].pop(0)}\n")
    return text.encode()


def listed(call: Call) -> list[Call]:
    """Its children in graph('top', 'left,right')."""
    return [each for child in call.children if child.name != "irq_exit_rcu"
            for each in (listed(child) if child.name == "other" else [child])]


def rows(call: Call, depth: int = 0, caller: str = "") -> Iterator[str]:
    own = call.duration - sum(child.duration for child in listed(call))
    yield f"{depth},{call.name},{caller},{call.duration},{own}"
    for child in listed(call):
        yield from rows(child, depth + 1, call.name)


def roots(call: Call) -> list[Call]:
    return [call] if call.name == "top" else [r for child in call.children for r in roots(child)]


def compare(seed: int) -> None:
    rng = random.Random(seed)
    calls = {pid: [grow(rng, 0) for _ in range(12)] for pid in (101, 102, 103)}
    text = trace({pid: [line for c in calls[pid] for line in lines(c)] for pid in calls}, rng)
    wanted = [f"{pid},{row}" for pid in calls for call in calls[pid] for root in roots(call)
              for row in rows(root)]
    got = ask(text, "SELECT pid, depth, func, caller, duration, self "
                    "FROM graph('top', 'left, right') ORDER BY pid")
    check(f"random trees, seed {seed}", wanted and got[:2] == (0, wanted), got)


def plan(sql: str, facts: str = "", schema: Path = SCHEMA) -> str:
    ran = subprocess.run([HISTQL, "-t", schema, "--explain", sql],
                         env={**os.environ, "HISTQL_FACTS": facts}, capture_output=True, text=True)
    return ran.stdout + ran.stderr


for number in range(4):
    compare(number)

small = list(lines(Call("top", 1000, [Call("left", 2000, [Call("right", 500)]),
                                      Call("right", 250)])))


def of_one_task(texts: list[str]) -> bytes:
    return trace({101: list(texts)}, random.Random(0))


whole = of_one_task(small)
# A call at the depth of `left`, before its exit.
preempted = small[:3] + list(lines(Call("other", 9, [Call("right", 4)]), 1))
for title, content, sql, options, status, answer in (
        ("calls()", whole, "SELECT func, duration FROM calls('left,right')", (), 0,
         ["right,500", "left,2500", "right,250"]),
        ("a flame graph", whole, "SELECT path, sum(self) FROM graph GROUP BY 1 ORDER BY 2",
         ("-F", "folded"), 0, ["top;left;right 500", "top 1000", "top;left 2000"]),
        ("the table format indents", whole, "SELECT depth, func FROM graph", ("-F", "table"), 0,
         ["    0  top", "    1    left", "    2      right", "    1    right"]),
        ("a root that never returns", of_one_task(small[:-1]), "SELECT count(*) FROM graph", (), 0,
         ["0"]),
        ("a tree that lacks an exit", of_one_task(small[:3] + small[4:] + small),
         "SELECT count(*) FROM graph('top')", (), 3, ["4"]),
        ("a call that is preempted as it returns",
         of_one_task(preempted + [small[3] + " /* left */"] + small[4:]),
         "SELECT depth, func, self FROM graph('top')", (), 0,
         ["0,top,1000", "1,left,2000", "2,right,500", "1,right,250"]),
        ("an exit that may be another call's", of_one_task(preempted + small[3:] + small),
         "SELECT count(*) FROM graph('top')", (), 3, ["4"]),
        ("a root that lacks its exit", of_one_task(small[:-1] + small),
         "SELECT count(*) FROM graph('top')", (), 3, ["4"]),
        ("a tree that lacks an entry", of_one_task(small[:1] + small[2:] + small),
         "SELECT count(*) FROM graph('top')", (), 3, ["4"])):
    got = ask(content, sql, *options)
    shown = [row.removeprefix("  ") if "table" in options else row for row in got.rows]
    check(title, got.status == status and shown[-len(answer):] == answer, got)

for sql, facts, wanted_texts in (
        ("SELECT count(*) FROM functions('vfs_read*,ext4:*')", "",
         ["tracer: function on 10 functions in all tasks; each call costs", "'*:mod:ext4'"]),
        ("SELECT sum(self) FROM graph('ksys_read') WHERE pid = 7", "",
         ["function_graph on 123 functions in the chosen tasks", "'7' >> ", "set_ftrace_pid"]),
        ("SELECT args FROM graph('ksys_read', 'vfs_read')", "", ["vfs_read arg1_"]),
        ("SELECT self FROM graph('ksys_read', 'vfs_read')", "graph_tracer=no", ["r4096:"]),
        ("SELECT retval FROM graph('ksys_read')", "kprobes=no", ["CONFIG_FUNCTION_GRAPH_RETVAL"]),
        ("SELECT func FROM functions('vfs_read')", "function_tracer=no",
         ["CONFIG_FUNCTION_TRACER"]),
        ("SELECT func FROM functions('vfs_read,vfs_raed')", "", ['"vfs_raed" is missing']),
        ("SELECT func FROM calls('vfs_read,')", "", ["an empty item"]),
        ("SELECT func FROM functions('vfs_rea[ d]')", "", ["can hold only"]),
        ("SELECT stack FROM functions('vfs_read')", "", ["records no stack"]),
        ("SELECT func FROM functions('vfs_read') UNION ALL SELECT func FROM graph('vfs_read')", "",
         ["one tracer"])):
    said = plan(sql, facts)
    check(f"{sql} {facts}", all(text in said for text in wanted_texts), said)

# A kernel with 256 functions of one kind, and those that mark the end of a task or an interrupt.
with tempfile.TemporaryDirectory() as scratch:
    larger = Path(shutil.copytree(SCHEMA, Path(scratch) / "schema", copy_function=shutil.copyfile))
    marks = ["do_task_dead", "irq_exit", "irq_exit_rcu", "preempt_schedule_irq"]
    names = marks + [f"many_{n}" for n in range(256)]
    with open(larger / "kallsyms", "a") as symbols:
        symbols.writelines(f"{0x110000000 + 64 * n:x} t {name}\n" for n, name in enumerate(names))
    with open(larger / "available_filter_functions", "a") as functions:
        functions.writelines(name + "\n" for name in names)
    for sql, wanted_texts, unwanted in (
            ("SELECT self FROM graph('many_0', 'many_1')",
             ["on 2 functions", "'do_task_dead'", "'irq_exit*'", "'preempt_schedule_irq'"],
             "r4096"),
            ("SELECT retval FROM graph('many_0', 'many_*')", marks + ["many_255"], "leaves out"),
            ("SELECT retval FROM graph('many_0', 'irq_exit_rcu')", marks, "leaves out"),
            ("SELECT duration FROM calls('many_*,vfs_read')", ["on 257 functions"], "irq_exit")):
        said = plan(sql, schema=larger)
        check(sql, all(text in said for text in wanted_texts) and unwanted not in said, said)
sys.exit(done())
