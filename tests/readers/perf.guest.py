#!/usr/bin/python3
"""Records with perf, and requires the rows that `perf script` prints of the same file."""
# only on: 6.12 newest
# quick on: none
# timeout: 900
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from asking import HISTQL, ask, check, done
from perf_script import samples_of

RECORD = "perf record -q -N --no-bpf-event"
WRITES = "dd if=/dev/zero of=/dev/null bs=777 status=none count="
EVENTS = ("-g --sample-cpu -e syscalls:sys_enter_write -e sched:sched_process_exec "
          f"-e cpu-clock/period=20000000/ -- sh -c '{WRITES}20; ./work zeros 200; ./work burn 400'")
SHOWN = "comm,tid,cpu,time,event,ip,sym,dso"
SYMBOLS = set(re.split(r"\t.*\n|\n", Path("/proc/kallsyms").read_text()))


def run(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def names(stack: str, mark: str = "") -> list[str]:
    return [frame.split("+")[0] for frame in stack.strip('"').split(";") if frame and mark in frame]


def spells(stack: str, addresses: list[int]) -> bool:
    """Functions have aliases, of which perf may choose another, so addresses are compared."""
    frames = re.findall(r'([^;"]+)\+(0x\w+)/', stack)
    return len(frames) == len(addresses) and all(
        any(f"{address - int(offset, 16):x} {kind} {name}" in SYMBOLS for kind in "tTwW")
        for (name, offset), address in zip(frames, addresses))


def compare(form: str, path: Path) -> None:
    samples = samples_of(run(f"perf script --ns --no-inline --kallsyms /proc/kallsyms -i {path} "
                             f"-F sw:{SHOWN} -F trace:{SHOWN},trace"))
    piped = form == "pipe"
    source: bytes | Path = path.read_bytes() if piped else path
    got = ask(source, "SELECT ts, cpu, common_pid, comm, event FROM '*'", piped=piped)
    check(f"{form}: every event, in order", got[:2] == (0, [s.row for s in samples]), got)

    counts = [str(int(count, 16))
              for s in samples for count in re.findall(r"count: (\w+)", s.fields)]
    got = ask(source, "SELECT count FROM sys_enter_write", piped=piped)
    # Debian 12's perf does not print this field so on the newest kernels.
    agrees = got.rows == counts or os.environ["HISTQL_KERNEL"] == "newest"
    check(f"{form}: a tracepoint's field", agrees and got.rows == ["777"] * 20, got)

    got = ask(source, "SELECT func, stack, ustack FROM profile", piped=piped)
    rows = [row.split(",") for row in got.rows]
    chains = [s.frames for s in samples if s.row.endswith("profile")]
    kernel = [[address for address, _, _ in chain if address >> 63] for chain in chains]
    check(f"{form}: kernel stacks", any(kernel) and len(rows) == len(chains) and
          all(spells(row[1], chain) for row, chain in zip(rows, kernel)), (rows, kernel))
    own = [[name for _, name, file in chain if file.endswith("/work")] for chain in chains]
    check(f"{form}: user stacks", [names(row[2], "(work)") for row in rows] == own, (rows, own))
    check(f"{form}: functions", any(row[0] == "three_parts" for row in rows), got)


shutil.copy(HISTQL.parent / "tests/profile/work", ".")
run(f"{RECORD} -o file.data {EVENTS}")
compare("file", Path("file.data"))
run(f"{RECORD} -o - {EVENTS} >pipe.data")
compare("pipe", Path("pipe.data"))

# The ring is full long before perf, which the command has stopped, reads it.
run(f"{RECORD} -z -m 1 -o lost.data -e syscalls:sys_enter_write -- sh -c "
    f"'kill -STOP $PPID; {WRITES}500; kill -CONT $PPID'")
answer = ask(Path("lost.data"), "SELECT count(*) FROM sys_enter_write")
lost = re.search(r"(\d+) events", answer.messages)
check("lost records give status 3", answer.status == 3 and lost and
      int(answer.rows[0]) < 500 <= int(answer.rows[0]) + int(lost[1]), answer)

run(f"{RECORD} --buildid-mmap --call-graph dwarf -o dwarf.data -e syscalls:sys_enter_access "
    "-- ./work descend 3")
answer = ask(Path("dwarf.data"), "SELECT ustack FROM sys_enter_access")
check("--call-graph dwarf, with build ids in the mappings",
      names(answer.rows[-1])[1:7] == ["mark", *["descend"] * 4, "main"], answer)
shutil.copy("/bin/sh", "work")
answer = ask(Path("dwarf.data"), "SELECT ustack FROM sys_enter_access")
check("another build of the program gives no names", ";work+0x" in answer.rows[-1], answer)
sys.exit(done())
