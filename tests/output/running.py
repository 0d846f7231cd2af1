"""Runs histql on the sample recording, and prints TAP."""
import json
import os
import subprocess

BUILD = os.environ["HISTQL_BUILD"]
RECORDING = os.path.join(os.environ["HISTQL_SOURCE"], "examples", "wakeups.dat")
results: list[bool] = []


def run(form, sql, *options, recording=RECORDING):
    return subprocess.run([f"{BUILD}/histql", "-i", recording, "-F", form, *options, sql],
                          capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)


def rows_of(sql, *options):
    return [json.loads(line) for line in run("json", sql, *options).stdout.splitlines()]


def sample(name, form):
    """One of the made-up results in formats.c."""
    return subprocess.check_output([f"{BUILD}/tests/output/formats", name, form], encoding="utf-8")


def lossy_recording(folder):
    """The sample, with statistics that tell of 7 lost events."""
    with open(RECORDING, "rb") as whole, open(f"{folder}/lossy.dat", "wb") as lossy:
        lossy.write(whole.read().replace(b"\noverrun: 0\n", b"\noverrun: 7\n", 1))
    return lossy.name


def check(name, got, wanted):
    results.append(got == wanted)
    print(f"{'ok' if results[-1] else 'not ok'} {len(results)} - {name}", flush=True)
    if not results[-1]:
        print(f"#    got: {got!r:.1500}\n# wanted: {wanted!r:.1500}")


def done():
    print(f"1..{len(results)}")
    return not all(results)
