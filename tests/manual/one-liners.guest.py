#!/usr/bin/python3
"""Each query of docs/one-liners.md finds what a workload is known to do; see examples/workload.c.

A section's queries run at once. examples.guest.py runs the page's whole commands.
"""
# quick on: none
# modules: ext4
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
import pages  # noqa: E402

BUILD = Path(os.environ["HISTQL_BUILD"])
WORKLOAD = """
./workload file+calls+errors+memory ext4/data; ./workload network; ./workload starves
dd if=/dev/vdb of=/dev/null bs=8k count=30 iflag=direct status=none
sync ext4/data; getent ahosts 127.0.0.9 >/dev/null; sh -c 'test -e absent || exit 42'; true
"""
RUNS = None  # for what the workload cannot cause, or not for sure: the query only has to run
# By the first cell of its row, a pattern for some line of a query's CSV.
ANSWERS = {
    "files opened": r"^workload,missing$",
    "system calls by program": r"^workload,\d{4,}$",
    "system calls by name": r"^getppid,10\d\d$",
    "bytes read by program": r"^dd,2[45]\d{4}$",
    "sizes of reads": r'^dd,.*:8192,""high"":16384,""count"":30}',
    "a function's results, in even buckets": r':3000,""high"":3200,""count"":13}',
    "time in a function": r"^workload,.*low",
    "members of a structure": r"^vdb$",
    "counts of many events": r"^sched_process_exec,8$",
    "stacks that lead to a switch": r"do_wait",
    "kernel stacks on the CPU": r"do_syscall_64",
    "sizes of disk requests": r'^dd,.*:8192,""high"":16384,""count"":30}',
    "page faults by program": r"^toucher,3\d\d$",
    "`execsnoop`": r"^\d+,\d+,getent ahosts 127.0.0.9$",
    "`exitsnoop`": r"^\d+,sh,42$",
    "`capable`": r"^workload,23,0$",  # CAP_SYS_NICE
    "`statsnoop`": r"^sh,absent,-2$",
    "`syncsnoop`": r",sync,sys_enter_fsync$",
    "`vfsstat`, `vfscount`": r"^vfs_read,\d{3,}$",
    "`filetop`": r"^workload,data,32100$",
    "`ext4dist`": r"^ext4_sync_file,.*:1}",
    "`ext4slower`": RUNS,
    "`runqlat`": r"low",
    "`runqslower`": r"^sleeper,\d+,\d{9,}$",
    "`cpudist`": r"low",
    "`tcplife`": r"^\d+,127.0.0.1,4321,\d+$",
    "`tcpretrans`": RUNS,
    "`gethostlatency`": r"^getent,127.0.0.9,\d+$",
    "`oomkill`": RUNS,
    "`funccount`": r"^tcp_sendmsg,50$",
    "`stackcount`": r"^vfs_write.*ksys_write",
    "`argdist`": r"^12345,77$",
    "`trace`": r"^workload,missing,-2$",
    "`perf stat -a -A -e context-switches`": r"^1,\d+$",
    "`perf stat -a -e 'block:*'`": r"^block_rq_issue,\d\d+$",
    "`perf record -e page-faults -g`": r"^toucher,memory.*,300$",
    "`perf trace -s`": r"^workload,rmdir,7,",
    "`perf sched latency`": r"^sleeper,\d+,[\d.]+,\d{9,}$",
    "`perf sched timehist`": r"^\d+,sleeper,",
    "`perf probe --add 'tcp_sendmsg size'`": r"^workload,333$",
}


def sections():
    """For each section that has queries, their SQL by the first cell of their rows."""
    for text in (pages.SOURCE / "docs/one-liners.md").read_text().split("\n## "):
        if queries := dict(re.findall(r"(?m)^\| (.*?) \| `(SELECT [^`]*)`", text)):
            yield queries


def results(queries):
    """The run, and each query's CSV."""
    script = "".join(f"SELECT 1 AS next_query; {sql};\n" for sql in queries)
    run = subprocess.run(["./histql", "--at-once", "-F", "csv", "-o", "rows", "--buffer", "16M",
                          script, "--", "sh", "-c", WORKLOAD], capture_output=True, text=True)
    shutil.rmtree("moved", ignore_errors=True)
    if run.returncode:
        return run, [""] * len(queries)
    return run, Path("rows").read_text(errors="replace").split("next_query\n1\n")[1:]


def main():
    for program in (BUILD / "histql", BUILD / "tests/examples/workload"):
        shutil.copy(program, ".")
    subprocess.run("mkdir ext4 && mkfs.ext4 -q -F /dev/vda 8M && mount /dev/vda ext4", shell=True,
                   check=True)
    checks = []
    for queries in sections():
        run, tables = results(queries.values())
        for name, table in zip(queries, tables, strict=True):
            pattern = ANSWERS.get(name, "it has no answer here")
            rows = table.partition("\n")[2]
            passed = table and (pattern is RUNS or re.search(pattern, rows, re.MULTILINE))
            checks.append((name, passed, f"{pattern}\n{run.stderr}{table[:1500]}"))
    subprocess.run(["umount", "ext4"], check=True)
    unused = set(ANSWERS) - {name for name, _, _ in checks}
    checks.append(("each answer is that of a query", not unused, str(unused)))
    for number, (name, passed, detail) in enumerate(checks, 1):
        print(f"{'' if passed else 'not '}ok {number} - {name}")
        if not passed:
            print(re.sub("(?m)^", "# ", detail))
    print(f"1..{len(checks)}")
    return not all(passed for _, passed, _ in checks)


if __name__ == "__main__":
    sys.exit(main())
