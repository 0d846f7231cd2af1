"""Runs cases in a guest, and works out what each histql process should have answered."""
import bisect
import itertools
import re
import shlex
import subprocess
import tarfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator

import recording
import workload
from case import HERE, SOURCE, Case, Outcome, compare, on_recording
from events import Event, Format, Names, Overrun, decode
from reference import VIEWS, Reference
from syntax import Select, Table, parse

TASK_EVENTS = ["task:task_newtask", "task:task_rename"]
SYSTEMS = {r"alpha|beta|gamma": workload.SYSTEM, r"sys_(enter|exit)": "raw_syscalls",
           r"sys_\w+": "syscalls", r"sched_\w+": "sched", r"kmalloc|kfree": "kmem",
           r"(soft)?irq_\w+": "irq", r"hrtimer_\w+": "timer", r"task_\w+": "task"}
# Queries on the kernel's own events see the other queries at work, so fewer of them run at once.
BATCH, BUSY_BATCH = 24, 4


def tables(select: Select, named: dict[str, Select]) -> Iterator[str]:
    named = named | select.named
    used: list[Table] = [select.table] + [join.table for join in select.joins] + [
        join.unless[0] for join in select.joins if join.unless]
    for table in used:
        source = named.get(table.source, table.source) if isinstance(
            table.source, str) else table.source
        yield from [source] if isinstance(source, str) else tables(source, named)


def events_of(case: Case) -> list[str]:
    return sorted({next(f"{system}:{name}" for pattern, system in SYSTEMS.items()
                        if re.fullmatch(pattern, name)) for name in tables(parse(case.sql), VIEWS)})


def is_busy(case: Case) -> bool:
    return not all(event.startswith(workload.SYSTEM) for event in events_of(case))


def can_race(case: Case) -> bool:
    """A task can be woken on one CPU while it leaves another. Triggers then see either order."""
    return case.engine != "user" and {"sched:sched_waking", "sched:sched_switch"} <= set(
        events_of(case))


def raced_orders(events: list[Event]) -> Iterator[list[Event]]:
    """Each order in which one wake-up and a switch of its task, on two CPUs, change places.

    The earlier one's CPU must have done nothing since, so that it may still be in its triggers.
    """
    def tasks(event: Event) -> set[int]:
        return {event[name] for name in ("pid", "prev_pid", "next_pid")
                if name in event.format.index} - {0}

    for n, first in enumerate(events):
        for m in range(n + 1, len(events)):
            second = events[m]
            if second.cpu == first.cpu:
                break
            if second.format is not first.format and tasks(first) & tasks(second):
                yield events[:n] + events[n + 1:m + 1] + [first] + events[m + 1:]


def batched(cases: list[Case]) -> list[list[Case]]:
    def kind(case: Case) -> tuple[int, str, int]:
        if case.command:
            return 1, "", case.seed
        if is_busy(case):
            return BUSY_BATCH, events_of(case)[0], case.seed
        return BATCH, "", case.seed

    batches = []
    for (size, _, _), alike in itertools.groupby(sorted(cases, key=kind), kind):
        group = list(alike)
        batches += [group[n:n + size] for n in range(0, len(group), size)]
    return batches


def write_batch(folder: Path, cases: list[Case]) -> None:
    folder.mkdir()
    lines = []
    for n, case in enumerate(cases):
        (folder / f"{n}.sql").write_text(case.typed())
        path = f"{folder.name}/{n}"
        arguments = ["query", path, " ".join(events_of(case)), "--engine", case.engine, "--size",
                     "2048" if is_busy(case) else "512", "--buffer",
                     "2M" if is_busy(case) else "512K", "-f", path + ".sql"]
        if case.command:
            arguments += ["--", case.command]
            (folder / f"{n}.ends").touch()
        lines += [f"export {name}={value}" for name, value in case.environment().items()]
        lines.append(shlex.join(arguments))
    (folder / "queries").write_text("\n".join(lines) + "\n")
    (folder / "events").write_text("\n".join(set(TASK_EVENTS).union(*map(events_of, cases))) + "\n")
    (folder / "steps").write_bytes(b"".join(
        step.packed() for step in workload.script(cases[0].seed, is_busy(cases[0]))))
    if is_busy(cases[0]):
        (folder / "tasks").touch()


def boot(build: Path, kernel: str, batches: list[list[Case]], work: Path) -> None:
    given = work / "in"
    given.mkdir()
    for name, kind in ("workload", "-pie"), ("shim.so", "-shared"):
        subprocess.run(["cc", "-O1", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-fPIC", kind,
                        "-o", given / name, (HERE / name).with_suffix(".c")], check=True)
    (given / "fetch").write_text(workload.fetch_arguments())
    events = set(TASK_EVENTS).union(*(events_of(case) for cases in batches for case in cases))
    (given / "events").write_text("".join(event.replace(":", "/") + "\n" for event in events))
    for n, cases in enumerate(batches):
        write_batch(given / f"batch{n:04}", cases)
    with tarfile.open(work / "in.tar", "w") as tar:
        tar.add(given, ".")
    subprocess.run([SOURCE / "tests/guest/boot", "-k", kernel, "-m", "3072", "-w", work, "-t",
                    str(300 + 20 * sum(map(len, batches))), "env", f"HISTQL_SOURCE={SOURCE}",
                    f"HISTQL_BUILD={build}", HERE / "batches.sh", work], check=True)
    subprocess.run(["tar", "xmf", "out.tar"], cwd=work, check=True)


def rings(stem: Path) -> list[bytes]:
    return [stem.with_suffix(f".cpu{cpu}").read_bytes() for cpu in (0, 1)]


def first_names(path: Path) -> dict[int, str]:
    """/proc adds to a kworker's name what it is working on."""
    lines = re.findall(r"/proc/(\d+)/comm:(.*)", path.read_text() if path.exists() else "")
    return {int(pid): re.sub(r"^(kworker/[\du][^-+]*).*", r"\1", name)[:15] for pid, name in lines}


def with_specific_calls(events: list[Event], specific: list[Format]) -> list[Event]:
    """Gives a raw system call event the time of the call's own event, if histql used that."""
    times: dict[tuple[int, str], int] = {}
    result = []
    # The shim enables the raw events last, so each follows the call's own.
    for event in events:
        key = event["common_pid"], "_".join(event.format.name.split("_")[:2])
        if event.format in specific:
            times[key] = event.time
        else:
            result.append(replace(event, time=times.pop(key, event.time)))
    return result


def identity(event: Event) -> tuple[Any, ...]:
    """What two instances' records of one event agree on.

    Each reads the tasks afresh, and between the two another CPU may reap, rename or move one.
    """
    values = [value for field, value in zip(event.format.fields, event.values)
              if field.is_task or event.format.system != "sched"]
    return event.format.id, event.cpu, *values


def missed(own: list[Event], everything: list[Event]) -> list[Event]:
    """The bystander's events that histql's instance lacks, as its filters kept them out.

    They do not change the answer if those filters are right.
    """
    times = defaultdict(list)
    for event in everything:
        times[identity(event)].append(event.time)
    for event in own:
        if alike := times[identity(event)]:
            # The bystander was there first, so it sees each event first, by however long.
            del alike[max(0, bisect.bisect(alike, event.time) - 1)]
    return [event for event in everything if event.time in times[identity(event)]]


def ran_in_triggers(stem: Path) -> bool:
    """By what the shim found in tracefs, whatever the plan says."""
    states = re.findall(r"(?m)^@enable (.*)", stem.with_suffix(".log").read_text())
    return "0*" in states and not any(state.startswith("1") for state in states)


class Batch:
    """What the guest sent back of one batch."""

    def __init__(self, folder: Path, formats: list[Format]):
        self.folder, self.formats = folder, formats
        self.events = decode(formats, rings(folder / "all"))
        self.names = Names(first_names(folder / "tasks"), self.events)
        self.began, self.ended = map(int, (folder / "window").read_text().split())

    def reference(self, case: Case, stem: Path) -> Reference:
        log: dict[str, list[str]] = defaultdict(list)
        for entry in ("\n" + stem.with_suffix(".log").read_text()).split("\n@")[1:]:
            log[entry.split()[0]].append(entry.partition(" ")[2])
        if log["started"] and not log["drained"]:
            raise RuntimeError("the shim did not see histql stop and remove its instance")
        wanted = events_of(case)
        formats = [f for f in self.formats if f"{f.system}:{f.name}" in wanted]
        specific = [Format("syscalls", text) for text in log["format"]]
        own = decode(formats + specific, rings(stem))
        ended = min([self.ended, *map(int, log["stopping"] if is_busy(case) else [])])
        everything = [event for event in self.events if event.format in formats]
        events = with_specific_calls(own, specific) + [
            event for event in missed(own, everything) if self.began < event.time < ended]
        return Reference(formats, [
            replace(event, comm=self.names.at(event))
            for event in sorted(events, key=lambda event: event.time)
            if "syscalls" not in event.format.system or event["common_pid"] != int(log["pid"][0])])

    def judge(self, n: int, case: Case, kernel: str) -> Outcome:
        stem = self.folder / str(n)
        status, output, errors = (
            path.read_bytes() if (path := stem.with_suffix(end)).exists() else b""
            for end in (".status", ".out", ".err"))
        reference: Any = None if int(status) else self.reference(case, stem)
        problem = compare(case, int(status), output, errors, reference)
        if str(problem).startswith("row ") and can_race(case) and any(
                not compare(case, 0, output, errors, Reference(self.formats, order))
                for order in raced_orders(reference.events)):
            print(f"# equal, once a wake-up and its switch change places: {case.name}")
            problem = None
        if (self.folder / "left").exists():
            problem = f"its batch left this in tracefs:\n{(self.folder / 'left').read_text()}"
        return Outcome(case, kernel, problem, lost=int(status) == 3,
                       in_triggers=not int(status) and ran_in_triggers(stem))


def run(build: Path, kernel: str, cases: list[Case], work: Path) -> Iterator[Outcome]:
    """A case for the user engine on the kernel's events also runs on a recording of its batch."""
    batches = batched(cases)
    boot(build, kernel, batches, work)
    formats = [Format(path.parent.parent.name, path.read_text())
               for path in work.glob("schema/events/*/*/format")]
    for folder, members in zip(sorted(work.glob("batch*")), batches):
        batch, path = Batch(folder, formats), folder / "trace.dat"
        recorded = recording.write(path, formats, rings(folder / "all"), batch.names.last())
        for n, case in enumerate(members):
            try:
                outcome = batch.judge(n, case, kernel)
            except Overrun:
                outcome = Outcome(case, kernel, "the shim's recording lost events", lost=True)
            yield outcome
            if case.engine == "user" and is_busy(case) and not outcome.lost:
                yield on_recording(build / "histql", case, path, recorded)
