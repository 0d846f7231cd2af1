"""Writes trace.dat files (version 6), from a guest's pages or from a script with no kernel."""
import random
import struct
from pathlib import Path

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
OPTION_UNAME = 5


def sized(text: str, code: str = "Q") -> bytes:
    return struct.pack("<" + code, len(text)) + text.encode("latin-1")


def write(path: Path, formats: list[Format], rings: list[bytes],
          names: dict[int, str], symbols: str = "") -> Reference:
    """Returns the reference for the file, in which a task has only its last name."""
    systems = sorted({format_.system for format_ in formats})
    head = b"\x17\x08\x44tracing6\0\0\x08" + struct.pack("<I", PAGE)
    head += b"header_page\0" + sized(HEADER_PAGE) + b"header_event\0" + sized("# none\n")
    head += struct.pack("<II", 0, len(systems))
    for system in systems:
        texts = [sized(format_.text) for format_ in formats if format_.system == system]
        head += system.encode() + b"\0" + struct.pack("<I", len(texts)) + b"".join(texts)
    head += sized(symbols, "I") + sized("", "I")
    head += sized("".join(f"{pid} {name}\n" for pid, name in names.items()))
    head += struct.pack("<I", len(rings)) + b"options  \0" + struct.pack("<H", OPTION_UNAME)
    head += sized("Linux guest 6 x86_64\0", "I") + b"\0\0flyrecord\0"
    start = offset = (len(head) + 16 * len(rings)) // PAGE * PAGE + PAGE
    for ring in rings:
        head += struct.pack("<QQ", offset, len(ring))
        offset += len(ring)
    path.write_bytes(head.ljust(start, b"\0") + b"".join(rings))
    events = decode(formats, rings)
    for event in events:
        pid = event["common_pid"]
        event.comm = names.get(pid) if pid else f"swapper/{event.cpu}"
    return Reference(formats, events)


def workload_formats() -> list[Format]:
    lines, offset = "", 0
    for c_type, name, size, signed in LAYOUT:
        lines += f"\tfield:{c_type} {name};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
        lines += "\n" * (name == "common_pid")
        offset += size
    return [Format(workload.SYSTEM, f'name: {name}\nID: {FIRST_ID + n}\nformat:\n{lines}\n'
                                    'print fmt: "n=%u", REC->n\n')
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
    cpus, names = {}, {}
    for step in workload.script(seed):
        time += int(2**rng.uniform(1, 29))
        if step.action == workload.MOVE:
            cpus[step.task] = step.values["x"]
        elif step.action == workload.RENAME:
            names[FIRST_PID + step.task] = step.values["t"]
        else:
            rings[cpus[step.task]].append((time, record_of(step)))
    return write(path, workload_formats(), list(map(paged, rings)), names)
