"""Runs cases in a guest, and works out what each histql process should have answered."""
import bisect
import fnmatch
import functools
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
from syntax import Select, Table, parse, parts

TASK_EVENTS = ["task:task_newtask", "task:task_rename"]
SYSTEMS = {r"alpha|beta|gamma": workload.SYSTEM, r"sys_(enter|exit)": "raw_syscalls",
           r"sys_\w+": "syscalls", r"sched_\w+": "sched", r"kmalloc|kfree": "kmem",
           r"(soft)?irq_\w+": "irq", r"hrtimer_\w+": "timer", r"task_\w+": "task"}
# Queries on the kernel's own events see the other queries at work, so fewer of them run at once.
BATCH, BUSY_BATCH = 24, 4
MOST_ORDERS = 1024  # of concurrent events, that are tried before an answer counts as wrong


def tables(select: Select, named: dict[str, Select]) -> Iterator[str]:
    named = named | select.named
    for part in parts(select):
        if isinstance(part, Select):
            yield from tables(part, named)
        elif isinstance(part, Table) and isinstance(name := part.source, str):
            if name in named:
                yield from tables(named[name], named)
            else:
                yield from fnmatch.filter(workload.EVENTS, name.split(":")[1]) if ":" in name else [
                    name]


@functools.cache
def events_of(case: Case) -> list[str]:
    return sorted({next(f"{system}:{name}" for pattern, system in SYSTEMS.items()
                        if re.fullmatch(pattern, name)) for name in tables(parse(case.sql), VIEWS)})


def is_busy(case: Case) -> bool:
    return not all(event.startswith(workload.SYSTEM) for event in events_of(case))


def can_race(case: Case) -> bool:
    """Whether the query itself joins events that no lock orders. No built-in view does."""
    return case.engine != "user" and {"sched_waking", "sched_switch"} <= set(
        tables(parse(case.sql), {}))


def bystander_events(cases: list[Case]) -> set[str]:
    return set(TASK_EVENTS).union(*map(events_of, cases),
                                  ["sched:sched_wakeup"] * any(map(can_race, cases)))


def concurrent(events: list[Event], everything: list[Event]) -> Iterator[tuple[int, int]]:
    """The places of a sched_waking and a switch of its task, where the first may not have ended.

    It has ended once its CPU has made another event, or its sched_wakeup has come anywhere.
    """
    def tasks(event: Event) -> set[int]:
        return {event[name] for name in ("pid", "prev_pid", "next_pid")
                if name in event.format.index} - {0}

    def has_ended(first: Event, time: int) -> bool:
        since, until = (bisect.bisect(times, at) for at in (first.time, time))
        return any(event.cpu == first.cpu or (
            (first.format.name, event.format.name) == ("sched_waking", "sched_wakeup")
            and event["pid"] == first["pid"]) for event in everything[since:until])

    times = [event.time for event in everything]
    for n, first in enumerate(events):
        for m in range(n + 1, len(events)):
            second = events[m]
            if second.cpu == first.cpu or has_ended(first, second.time):
                break
            if ({first.format.name, second.format.name} == {"sched_waking", "sched_switch"}
                    and tasks(first) & tasks(second)):
                yield n, m


def other_orders(case: Case, reference: Reference, everything: list[Event]) -> Iterator[Reference]:
    """The same events, with some that were concurrent the other way round; the fewest first."""
    def reordered(pairs: tuple[tuple[int, int], ...]) -> Reference:
        places = {n: m + .5 for n, m in pairs}
        order = sorted(range(len(reference.events)), key=lambda n: places.get(n, n))
        return Reference(list(reference.formats.values()), [reference.events[n] for n in order])

    answer = reference.answer(case.sql)
    pairs = [pair for pair in concurrent(reference.events, everything)
             if reordered((pair,)).answer(case.sql) != answer]
    choices = (choice for count in range(1, len(pairs) + 1)
               for choice in itertools.combinations(pairs, count))
    return map(reordered, itertools.islice(choices, MOST_ORDERS))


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
                     case.size or ("2048" if is_busy(case) else "512"), "--buffer",
                     "2M" if is_busy(case) else "512K", "-f", path + ".sql"]
        if case.command:
            arguments += ["--", case.command]
            (folder / f"{n}.ends").touch()
        lines += [f"export {name}={value}" for name, value in case.environment().items()]
        lines.append(shlex.join(arguments))
    (folder / "queries").write_text("\n".join(lines) + "\n")
    (folder / "events").write_text("\n".join(bystander_events(cases)) + "\n")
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
    events = bystander_events([case for cases in batches for case in cases])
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

    def latest(self, event: Event) -> Event:
        """At the last moment at which another instance can have seen it."""
        after = bisect.bisect(self.events, event.time, key=lambda each: each.time)
        return replace(event, time=self.events[after].time - 1 if after < len(self.events)
                       else self.ended)

    def surely_fired(self, events: list[Event], end: int) -> list[Event]:
        """From Linux 6.13 on, a task can be preempted between two instances' records of a call.

        Only its next call shows that histql's instance had its turn before the end.
        """
        last = {event["common_pid"]: event.time for event in self.events
                if event.time < end and "syscalls" in event.format.system}
        return [event for event in events if "syscalls" not in event.format.system
                or event.time < last[event["common_pid"]]]

    def reference(self, case: Case, stem: Path, is_late: bool = False) -> Reference:
        log: dict[str, list[str]] = defaultdict(list)
        for entry in ("\n" + stem.with_suffix(".log").read_text()).split("\n@")[1:]:
            log[entry.split()[0]].append(entry.partition(" ")[2])
        if log["started"] and not log["drained"]:
            raise RuntimeError("the shim did not see histql stop and remove its instance")
        wanted = events_of(case)
        formats = [f for f in self.formats if f"{f.system}:{f.name}" in wanted]
        specific = [Format("syscalls", text) for text in log["format"]]
        own = decode(formats + specific, rings(stem), *map(int, log["page"]))
        ended = min([self.ended, *map(int, log["stopping"] if is_busy(case) else [])])
        everything = [event for event in self.events if event.format in formats]
        hidden = [event for event in missed(own, everything) if self.began < event.time < ended]
        if not any(state.startswith("1*") for state in log["enable"]):
            hidden = self.surely_fired(hidden, min(map(int, log["stopping"]), default=ended))
        events = with_specific_calls(own, specific) + [
            self.latest(event) if is_late else event for event in hidden]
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
                not compare(case, 0, output, errors, other)
                for other in other_orders(case, reference, self.events)):
            print(f"# equal, with concurrent events in their other order: {case.name}")
            problem = None
        # Where triggers see events that the ring's filter hides, no record has their exact times.
        is_shared = not int(status) and "@enable 1*" in stem.with_suffix(".log").read_text()
        if (not case.disabled_rules and case.engine == "auto" and kernel != "5.10"
                and not is_shared):
            problem = problem or "triggers and the process did not share the tasks"
        untimed = (str(problem).startswith("row ") and is_shared
                   and self.reference(case, stem, True).answer(case.sql)
                   != reference.answer(case.sql))
        if (self.folder / "left").exists():
            untimed = False
            problem = f"its batch left this in tracefs:\n{(self.folder / 'left').read_text()}"
        return Outcome(case, kernel, problem, lost=int(status) == 3, untimed=untimed,
                       in_triggers=not int(status) and ran_in_triggers(stem))


def run(build: Path, kernel: str, cases: list[Case], work: Path) -> Iterator[Outcome]:
    """A case for the user engine on the kernel's events also runs on a recording of its batch."""
    batches = batched(cases)
    boot(build, kernel, batches, work)
    formats = [Format(path.parent.parent.name, path.read_text())
               for path in work.glob("schema/events/*/*/format")]
    for folder, members in zip(sorted(work.glob("batch*")), batches):
        try:
            batch, path = Batch(folder, formats), folder / "trace.dat"
        except Overrun:
            yield from (Outcome(case, kernel, "the bystander's recording lost events", lost=True)
                        for case in members)
            continue
        recorded = recording.write(path, formats, rings(folder / "all"), batch.names.last())
        for n, case in enumerate(members):
            try:
                outcome = batch.judge(n, case, kernel)
            except Overrun:
                outcome = Outcome(case, kernel, "the shim's recording lost events", lost=True)
            yield outcome
            if case.engine == "user" and is_busy(case) and not outcome.lost:
                yield on_recording(build / "histql", case, path, recorded)
