#!/usr/bin/python3
"""Runs each example of the manual as it is written. PAGES=REGEX picks some by FILE:LINE.

Live queries end with a short workload. The real-time kernel is the one that has timerlat.
"""
# only on: 6.12-rt
# quick on: none
# modules: ext4
# timeout: 1500
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
import pages  # noqa: E402

BUILD = Path(os.environ["HISTQL_BUILD"])
SAMPLES = pages.SOURCE / "tests/readers/samples"
PATIENCE_S = 120
TRACEFS = Path("/sys/kernel/tracing")
# What this kernel cannot run must say why. The known answers run it on 6.12-debug.
REFUSED = {"--tool irqs-off": "CONFIG_IRQSOFF_TRACER"}

PRELUDE = f"""
set -o pipefail
sudo() {{ "$@"; }}
adb() {{ cat {SAMPLES}/text/trace; }}
flamegraph.pl() {{ grep ' [0-9]*$'; }}
histql() {{
    for word; do
        case $word in
        -- | -i | -t | sqlhist | --tools | --show-tool | --cleanup | --check)
            ./histql "$@"
            return
        esac
    done
    ./histql "$@" -- ./workload file+network data
}}
"""


def make_files():
    """Those that the examples name."""
    for program in (BUILD / "histql", BUILD / "tests/examples/workload"):
        shutil.copy(program, ".")
    Path("examples").symlink_to(pages.SOURCE / "examples")
    for path in Path("examples").iterdir():
        Path(path.name).symlink_to(path)
    Path("incident.sql").symlink_to("dashboard.sql")
    Path("Makefile").write_text("all:\n\t@sleep 0\n")
    Path("/var/lib/prometheus/node-exporter").mkdir(parents=True, exist_ok=True)
    # The sample is an excerpt, and says so.
    trace = re.sub(rb".*(LOST \d+ EVENTS|entries-in-buffer).*\n", b"",
                   (SAMPLES / "text/trace").read_bytes())
    Path("systrace.html").write_bytes(
        b'<!DOCTYPE html>\n<script class="trace-data">\n' + trace + b"</script>\n")
    Path("trace.txt").write_bytes(trace)
    subprocess.run(["xz", "-0", "trace.txt"], check=True)


def shell(command):
    """One that hangs is killed, after it has shown where."""
    with open("output", "w+", errors="replace") as output:
        child = subprocess.Popen(["bash", "-c", PRELUDE + command], stdin=subprocess.DEVNULL,
                                 stdout=output, stderr=output, start_new_session=True)
        try:
            child.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            subprocess.run(["ps", "-L", "-o", "tid,stat,wchan:30,comm", "-s", str(child.pid)],
                           stdout=output)
            os.killpg(child.pid, signal.SIGKILL)
        output.seek(0)
        return subprocess.CompletedProcess(command, child.wait(), output.read())


def remove_sqlhist(printed, clock):
    """As docs/sqlhist.md says to."""
    for line in reversed(printed.splitlines()):
        line = re.sub(r"^echo 's:(\w+) [^']*'", r"echo '-:synthetic/\1'", line)
        subprocess.run(["sh", "-c", line.replace("'hist:", "'!hist:")], check=True)
    (TRACEFS / "trace_clock").write_text(clock)


def heading(output):
    """The names above a table's rule, or None."""
    found = re.search(r"^(.*)\n *-+(?:  -+)*$", output, re.MULTILINE)
    return found and found[1].split()


def fault(example, run):
    for words, reason in REFUSED.items():
        if words in example.text:
            return None if run.returncode and reason in run.stdout else f"no word of {reason}"
    if run.returncode != (3 if "events lost" in example.shown else 0):
        return f"status {run.returncode}"
    if example.shown and " -i " in example.text and run.stdout.rstrip() != example.shown:
        return "the page shows other output"
    if heading(example.shown) not in (None, heading(run.stdout)):
        return "the page shows other columns"
    return None


def run_example(example, others_views):
    command = f"histql {shlex.quote(example.text)}" if example.is_sql else example.text
    for name, creation in others_views.items():
        if re.search(rf"FROM {name}\b", command):
            command = (f"trap './histql \"DROP MATERIALIZED VIEW {name}\"' EXIT\n"
                       f"./histql {shlex.quote(creation)} && {command}")
    clock = (TRACEFS / "trace_clock").read_text().split("[")[1].split("]")[0]
    run = shell(command)
    if "sqlhist -e" in command and not run.returncode:
        remove_sqlhist(run.stdout, clock)
    return run


def main():
    found = pages.examples()
    # one-liners.guest.py checks the answers of that page's SQL.
    chosen = [example for example in found if re.search(os.environ.get("PAGES", ""), example.place)
              and not (example.is_sql and example.page == "docs/one-liners.md")]
    make_files()
    failures = 0
    for number, example in enumerate(chosen, 1):
        own = pages.views(other for other in found if other.page == example.page)
        run = run_example(example, {name: creation for name, creation in pages.views(found).items()
                                    if name not in own})
        wrong = fault(example, run)
        failures += bool(wrong)
        print(f"{'not ' if wrong else ''}ok {number} - {example.place}")
        for line in [*example.text.splitlines(), *run.stdout.splitlines()[-14:], wrong or ""]:
            print("#", line[:160], flush=True)
    print(f"1..{len(chosen)}")
    return failures != 0


if __name__ == "__main__":
    sys.exit(main())
