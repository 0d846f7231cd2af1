"""Reads what `perf script --ns -F comm,tid,cpu,time,event[,trace][,ip,sym,dso]` prints."""
import re
from typing import NamedTuple

SAMPLE = re.compile(r" *(.*?) +(\d+) +\[(\d+)\] +(\d+)\.(\d+): +(\S+): ?(.*)")


class Sample(NamedTuple):
    row: str  # as CSV: ts, cpu, common_pid, comm, event
    fields: str
    frames: list[tuple[int, str, str]]  # an address, its function, and its file


def samples_of(text: str) -> list[Sample]:
    samples: list[Sample] = []
    for line in text.splitlines():
        if line.startswith("\t"):
            address, function, file = line.split(maxsplit=2)
            samples[-1].frames.append((int(address, 16), function, file.strip("()")))
        elif line:
            found = SAMPLE.match(line)
            assert found, line
            comm, task, cpu, seconds, fraction, event, fields = found.groups()
            name = "profile" if event.startswith("cpu-clock") else event.split(":")[1]
            samples.append(Sample(f"{int(seconds + fraction)},{int(cpu)},{task},{comm},{name}",
                                  fields, []))
    return samples
