#!/usr/bin/env python3
"""What all readers share: pipes, compression, and the names of foreign formats."""
import bz2
import gzip
import io
import lzma
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path

from asking import HISTQL, SOURCE, Answer, ask, check, done

COUNT = "SELECT count(*), sum(next_pid) FROM sched_switch"
WHOLE = (SOURCE / "examples/wakeups.dat").read_bytes()


def test_packings(folder: Path) -> None:
    wanted = ask(WHOLE, COUNT)
    check("the plain file", wanted.status == 0 and len(wanted.rows) == 1, wanted)
    deflated = zlib.compress(WHOLE + bytes(range(14)) * 20000, 0)
    for name, packed in [
            ("plain", WHOLE), ("gzip", gzip.compress(WHOLE)),
            ("gzip twice", gzip.compress(gzip.compress(WHOLE))),
            ("gzip with padding", gzip.compress(WHOLE) + bytes(100)),
            ("two gzip members", gzip.compress(WHOLE[:999]) + gzip.compress(WHOLE[999:])),
            ("atrace -z", b"capturing trace... done\nTRACE:\n" + deflated),
            ("atrace -z through a terminal", (b"TRACE:\n" + deflated).replace(b"\n", b"\r\n"))]:
        answers = [ask(packed, COUNT), ask(packed, COUNT, piped=True)]
        check(f"{name}, as a file and from a pipe", answers == [wanted] * 2, answers)
    os.mkfifo(folder / "fifo")
    with subprocess.Popen(["cp", SOURCE / "examples/wakeups.dat", folder / "fifo"]):
        answer = ask(folder / "fifo", COUNT)
    check("a named pipe", answer == wanted, answer)
    os.environ["TMPDIR"] = str(folder / "none")
    answer = ask(WHOLE, COUNT, piped=True)
    check("no room for a copy", refuses(answer, "Set TMPDIR"), answer)
    os.environ["TMPDIR"] = str(folder)
    ask(WHOLE, COUNT, piped=True)
    check("no copy is left", os.listdir(folder) == ["fifo"], os.listdir(folder))
    del os.environ["TMPDIR"]


def refuses(answer: Answer, *words: str) -> bool:
    return answer.status == 1 and not answer.rows and all(w in answer.messages for w in words)


def test_refusals(folder: Path) -> None:
    zipped, tarred, packed = io.BytesIO(), io.BytesIO(), gzip.compress(WHOLE)
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("trace.dat", WHOLE)
    with tarfile.open(fileobj=tarred, mode="w:gz") as tar:
        tar.add(SOURCE / "examples/wakeups.dat", "trace.dat")
    deep = WHOLE
    for _ in range(5):
        deep = gzip.compress(deep)
    for content, *words in [
            (b"", "is empty"), (bytes(5000), "not a trace"), (b"Dear all,\n", "not a trace"),
            (packed[:5000], "cut short at byte 5000", "zcat"),
            (packed[:-8] + bytes(8), "damaged at byte"), (deep, "more than 4 times"),
            (lzma.compress(WHOLE), "with xz", "xz -dc"), (bz2.compress(WHOLE), "bzip2 -dc"),
            (b"\x28\xb5\x2f\xfd\x04", "zstd -dc"), (zipped.getvalue(), "zip archive", "unzip -p"),
            (tarred.getvalue(), "tar archive"), (b"\xc1\x1f\xfc\xc1\0\0", "CTF", "babeltrace2"),
            (b"\n\x06\x32\x04\n\x02\x08\x06\n\x02\x50\x01", "Perfetto", "traceconv systrace"),
            (b'{ "traceEvents": [] }', "Trace Event JSON", "jq -r"),
            (b'[\n{"name": "a", "ph": "B"}', "Trace Event JSON"),
            (b"  perf 12 [001] 5.000001: sched:sched_waking: comm=a pid=1\n", "perf script"),
            (b"java 12/14 5.000001:   250000 cpu-clock:\n\tffff81 f+0x1 (k)\n", "perf script"),
            (b'execve("/bin/ls", ["ls"], 0x7ffd /* 9 vars */) = 0\n', "strace"),
            (b"  8,0    3        1     0.000000000   697  G   W 223490 + 8 [a]\n", "blkparse")]:
        assert isinstance(content, bytes)
        answer = ask(content, COUNT)
        check(f"named: {words[0]}", refuses(answer, *map(str, words)), answer)
    answer = ask(folder, COUNT)
    check("a directory", refuses(answer, "is a directory"), answer)
    (folder / "metadata").touch()
    answer = ask(folder, COUNT)
    check("a directory of CTF", refuses(answer, "CTF"), answer)
    answer = ask(Path("/dev/zero"), COUNT)
    check("an endless file", refuses(answer, "not a trace"), answer)


def test_waiting() -> None:
    ran = subprocess.run([HISTQL, "-i", "-"], input=WHOLE, capture_output=True)
    check("SQL cannot share the pipe", ran.returncode == 2 and b"give SQL" in ran.stderr, ran)
    with subprocess.Popen([HISTQL, "-i", "-", COUNT], stdin=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        assert process.stdin and process.stderr
        # More than a pipe holds, so histql is reading once this returns.
        process.stdin.write(WHOLE + bytes(1 << 20))
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
        check("Ctrl-C ends the wait for a pipe", process.wait() == 1 and b"stopped" in said, said)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        test_packings(Path(temporary))
        test_refusals(Path(temporary))
    test_waiting()
    sys.exit(done())
