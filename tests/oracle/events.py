"""Reads event formats and the pages of a ring buffer, as an x86-64 kernel writes them."""
import bisect
import re
import struct
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Iterator, Optional

from functions import SIGNED, TEXT, UNSIGNED

PAGE = 4096
PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
# The format of a system call shows every argument as eight unsigned bytes.
ARGUMENTS = {"int": (4, SIGNED), "pid_t": (4, SIGNED), "unsigned int": (4, UNSIGNED),
             "umode_t": (2, UNSIGNED), "off_t": (8, SIGNED), "long": (8, SIGNED)}


class Overrun(Exception):
    """The reference's own recording lost events."""


@dataclass
class Field:
    name: str
    offset: int
    size: int
    type: str
    is_task: bool = False
    is_dynamic: bool = False

    def read(self, record: bytes) -> Any:
        offset, size = self.offset, self.size
        if self.is_dynamic:
            offset, size = struct.unpack_from("<HH", record, offset)
        data = record[offset:offset + size]
        if self.type == TEXT:
            return data.partition(b"\0")[0].decode("latin-1")
        return int.from_bytes(data, "little", signed=self.type == SIGNED)


class Format:
    def __init__(self, system: str, text: str):
        self.system, self.text = system, text
        self.name, self.id = text.split()[1], int(text.split()[3])
        self.fields: list[Field] = []
        for c_type, name, length, *numbers in re.findall(
                r"field:(.*?) ?(\w+)(\[.*\])?;\s+offset:(\d+);\s+size:(\d+);\s+signed:(\d)", text):
            offset, size, signed = map(int, numbers)
            type_ = SIGNED if signed else UNSIGNED
            if name.startswith("common_") and name != "common_pid":
                continue
            if "char[]" in c_type or (c_type == "char" and length):
                self.fields.append(Field(name, offset, size, TEXT, is_dynamic=not length))
            elif name == "args":
                self.fields += [Field(f"args[{n}]", offset + 8 * n, 8, type_) for n in range(6)]
            else:
                if system == "syscalls":
                    size, type_ = ARGUMENTS.get(c_type, (size, type_))
                self.fields.append(Field(name, offset, size, type_,
                                         c_type == "pid_t" or name == "common_pid"))
        self.index = {field.name: n for n, field in enumerate(self.fields)}


@dataclass
class Event:
    format: Format
    time: int
    cpu: int
    values: tuple[Any, ...]
    comm: Optional[str] = None
    stack: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Any:
        return self.values[self.format.index[name]]


def records(pages: bytes, page_size: int) -> Iterator[tuple[int, bytes]]:
    for base in range(0, len(pages), page_size):
        time, commit = struct.unpack_from("<QQ", pages, base)
        if commit >> 31:
            raise Overrun()
        at, end = base + 16, base + 16 + (commit & 0xfffff)
        while at < end:
            head, word = struct.unpack("<II", pages[at:at + 8].ljust(8))
            kind, delta = head & 31, head >> 5
            if kind in (TIME_EXTEND, TIME_STAMP):
                time = (word << 27) + delta + (time if kind == TIME_EXTEND else 0)
                at += 8
            elif kind == PADDING:
                # The writer counted a discarded record's delta, as libtraceevent does.
                time += delta
                at = at + 4 + word if delta else end
            else:
                time += delta
                size = 4 * kind or word
                yield time, pages[at + (4 if kind else 8):at + 4 + size]
                at += 4 + size


def decode(formats: list[Format], rings: list[bytes], page_size: int = PAGE) -> list[Event]:
    """The events of all CPUs that have one of `formats`, in time order."""
    by_id = {format_.id: format_ for format_ in formats}
    events = [Event(format_, time, cpu, tuple(field.read(record) for field in format_.fields))
              for cpu, pages in enumerate(rings) for time, record in records(pages, page_size)
              if (format_ := by_id.get(record[0] | record[1] << 8))]
    return sorted(events, key=lambda event: event.time)


class Names:
    """Each task's name at any time, from a list of tasks and the forks and renames after it."""

    def __init__(self, first: dict[int, str], events: list[Event]):
        self.changes = defaultdict(list, {pid: [(0, name)] for pid, name in first.items()})
        for event in events:
            if event.format.name in ("task_newtask", "task_rename"):
                name = event["newcomm" if event.format.name == "task_rename" else "comm"]
                pid = event["pid" if "pid" in event.format.index else "common_pid"]
                self.changes[pid].append((event.time, name))

    def at(self, event: Event) -> str:
        if event["common_pid"] == 0:
            return f"swapper/{event.cpu}"
        changes = self.changes[event["common_pid"]] or [(0, "?")]
        return changes[bisect.bisect_left(changes, (event.time,)) - 1][1]

    def last(self) -> dict[int, str]:
        return {pid: changes[-1][1] for pid, changes in self.changes.items() if changes}
