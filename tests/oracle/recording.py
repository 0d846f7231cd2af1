"""Writes trace.dat files (version 6), from a guest's pages or from a script with no kernel."""
import random
import struct
from pathlib import Path
from typing import Optional

import workload
from events import PAGE, TIME_EXTEND, Format, decode
from reference import Reference

HEADER_PAGE = """\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;
\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;
\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;
\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;
"""
LAYOUT = [("unsigned short", "common_type", 2, 0), ("unsigned char", "common_flags", 1, 0),
          ("unsigned char", "common_preempt_count", 1, 0), ("int", "common_pid", 4, 1),
          ("unsigned long", "__probe_ip", 8, 0)] + [
    (type_, name, int(type_[1:]) // 8, int(type_[0] == "s"))
    for name, type_ in workload.NUMBERS.items()] + [
    ("__data_loc char[]", name, 4, 1) for name in workload.STRINGS]
FIRST_ID, FIRST_PID = 1000, 300
OPTION_DATE, OPTION_UNAME = 1, 5
DATE_OFFSET = 7 * 10**9
STACK_ID, FUNCTIONS_AT, FUNCTION_BYTES = 4, 0xffffffff81000000, 0x40
FUNCTIONS = ["abc", "red", "green", "vfs_read", "a_c"]
STACK_FIELDS = LAYOUT[:4] + [("long", "size", 8, 1), ("unsigned long", "caller[8]", 64, 0)]


def sized(text: str, code: str = "Q") -> bytes:
    return struct.pack("<" + code, len(text)) + text.encode("latin-1")


def write(path: Path, formats: list[Format], rings: list[bytes],
          names: dict[int, str], symbols: str = "",
          stacks: Optional[dict[int, tuple[str, ...]]] = None) -> Reference:
    """Returns the reference for the file, in which a task has only its last name.

    With `stacks`, by their events' times, the file is one of `trace-cmd record -T --date`.
    """
    systems = sorted({format_.system for format_ in formats})
    head = b"\x17\x08\x44tracing6\0\0\x08" + struct.pack("<I", PAGE)
    head += b"header_page\0" + sized(HEADER_PAGE) + b"header_event\0" + sized("# none\n")
    own = [sized(format_text("kernel_stack", STACK_ID, STACK_FIELDS, '"stack"'))] * bool(stacks)
    head += struct.pack("<I", len(own)) + b"".join(own) + struct.pack("<I", len(systems))
    for system in systems:
        texts = [sized(format_.text) for format_ in formats if format_.system == system]
        head += system.encode() + b"\0" + struct.pack("<I", len(texts)) + b"".join(texts)
    head += sized(symbols, "I") + sized("", "I")
    head += sized("".join(f"{pid} {name}\n" for pid, name in names.items()))
    head += struct.pack("<I", len(rings)) + b"options  \0" + struct.pack("<H", OPTION_UNAME)
    head += sized("Linux guest 6 x86_64\0", "I")
    if stacks:
        head += struct.pack("<H", OPTION_DATE) + sized(f"{DATE_OFFSET // 1000:#x}\0", "I")
    head += b"\0\0flyrecord\0"
    start = offset = (len(head) + 16 * len(rings)) // PAGE * PAGE + PAGE
    for ring in rings:
        head += struct.pack("<QQ", offset, len(ring))
        offset += len(ring)
    path.write_bytes(head.ljust(start, b"\0") + b"".join(rings))
    events = decode(formats, rings)
    for event in events:
        pid = event["common_pid"]
        event.comm = names.get(pid) if pid else f"swapper/{event.cpu}"
        if stacks:
            event.time += DATE_OFFSET
            event.stack = stacks[event.time]
    return Reference(formats, events)


def format_text(event: str, id_: int, layout: list[tuple[str, str, int, int]], printed: str) -> str:
    lines, offset = "", 0
    for c_type, name, size, signed in layout:
        lines += f"\tfield:{c_type} {name};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
        lines += "\n" * (name == "common_pid")
        offset += size
    return f"name: {event}\nID: {id_}\nformat:\n{lines}\nprint fmt: {printed}\n"


def workload_formats() -> list[Format]:
    return [Format(workload.SYSTEM, format_text(name, FIRST_ID + n, LAYOUT, '"n=%u", REC->n'))
            for n, name in enumerate(workload.EVENTS)]


def record_of(step: workload.Step) -> bytes:
    values = step.values | {"common_type": FIRST_ID + step.event,
                            "common_pid": FIRST_PID + step.task}
    fixed, strings, end = b"", b"", sum(size for _, _, size, _ in LAYOUT)
    for _, name, size, _ in LAYOUT:
        value = values.get(name, 0)
        if isinstance(value, str):
            text = value.encode() + b"\0"
            value = len(text) << 16 | end + len(strings)
            strings += text
        fixed += (value % 256**size).to_bytes(size, "little")
    return fixed + strings + bytes(-len(fixed + strings) % 4)


def stack_of(step: workload.Step) -> tuple[bytes, tuple[str, ...]]:
    """A record of one to four frames, and their names."""
    rng = random.Random(step.values["n"])
    frames = [(rng.randrange(len(FUNCTIONS)), rng.choice([4, 24]))
              for _ in range(rng.randint(1, 4))]
    addresses = [FUNCTIONS_AT + n * FUNCTION_BYTES + offset for n, offset in frames]
    return (struct.pack(f"<HHiq{len(frames)}Q", STACK_ID, 0, FIRST_PID + step.task, len(frames),
                        *addresses),
            tuple(f"{FUNCTIONS[n]}+{offset:#x}/{FUNCTION_BYTES:#x}" for n, offset in frames))


def paged(records: list[tuple[int, bytes]]) -> bytes:
    pages: list[tuple[int, bytearray]] = []
    last = 0
    for time, record in records:
        if not pages or len(pages[-1][1]) + len(record) + 16 > PAGE - 16:
            pages.append((time, bytearray()))
            last = time
        data, delta, last = pages[-1][1], time - last, time
        if delta >> 27:
            data += struct.pack("<II", delta % 2**27 << 5 | TIME_EXTEND, delta >> 27)
            delta = 0
        data += (struct.pack("<I", delta << 5 | len(record) // 4) if len(record) <= 112
                 else struct.pack("<II", delta << 5, len(record) + 4)) + record
    return b"".join((struct.pack("<QQ", time, len(data)) + data).ljust(PAGE, b"\0")
                    for time, data in pages)


def simulate(path: Path, seed: int) -> Reference:
    """Writes what a kernel would record of the script of this seed."""
    rng, time = random.Random(seed), 10**10
    rings: list[list[tuple[int, bytes]]] = [[], []]
    cpus, names, stacks = {}, {}, {}
    for step in workload.script(seed):
        time += int(2**rng.uniform(1, 29))
        if step.action == workload.MOVE:
            cpus[step.task] = step.values["x"]
        elif step.action == workload.RENAME:
            names[FIRST_PID + step.task] = step.values["t"]
        else:
            stack, stacks[time] = stack_of(step)
            rings[cpus[step.task]] += [(time - DATE_OFFSET, record)
                                       for record in (record_of(step), stack)]
    symbols = "".join(f"{FUNCTIONS_AT + n * FUNCTION_BYTES:x} T {name}\n"
                      for n, name in enumerate(FUNCTIONS + ["_etext"]))
    return write(path, workload_formats(), list(map(paged, rings)), names, symbols, stacks)
