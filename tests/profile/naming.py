#!/usr/bin/python3
"""User addresses get the right name or none, whatever becomes of the files; see namer.c."""
import os
import platform
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILT = Path(os.environ["HISTQL_BUILD"]) / "tests/profile"
FIRST, SECOND = BUILT / "first.so", BUILT / "second.so"
BASE, NOBODY = 0x7000000, 0x7FFF0000  # an address, and ids that no task has
results = []


def check(name, got, pattern):
    results.append(bool(re.fullmatch(pattern, got)))
    print(f"{'ok' if results[-1] else 'not ok'} {len(results)} - {name}")
    if not results[-1]:
        print(f"#     got: {got[:500]!r}\n# pattern: {pattern}")


class Namer:
    def __init__(self):
        self.process = subprocess.Popen([BUILT / "namer"], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, errors="surrogateescape")
        self.last_id = NOBODY

    def ask(self, *words):
        assert self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().removesuffix("\n")

    def map(self, path, pid=None, verb="map", start=BASE, size=0x10000, offset=0, status=None):
        """The whole file, in a new process unless one is given."""
        status = status or os.stat(path)
        self.last_id += 1
        self.ask(verb, pid or self.last_id, start, size, offset, os.major(status.st_dev),
                 os.minor(status.st_dev), status.st_ino, path)
        return pid or self.last_id

    def name(self, pid, address=None):
        return self.ask("name", pid, address or BASE + CODE)


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


CODE, SIZE = (int(word, 16) for word in re.findall(
    r"(\w+) (\w+) t first_plugin", output("nm", "-S", FIRST))[0])


def copy(source, name):
    return Path(shutil.copy(source, name)).absolute()


def renamed(name, symbol):
    output("objcopy", "--redefine-sym", f"first_plugin={symbol}", FIRST, name)
    return Path(name).absolute()


def next_tick():
    """A file's times are coarse."""
    now = time.time_ns()
    while Path("clock").write_text("x") and Path("clock").stat().st_ctime_ns <= now:
        time.sleep(0.001)


def mappings(namer):
    pid = namer.map(FIRST)
    check("a local function of a library", namer.name(pid), "first_plugin")
    check("a frame has its offset, size and file", namer.ask("stack", pid, BASE + CODE + 1),
          rf"first_plugin\+0x1/0x{SIZE:x} \(first.so\)")
    check("a return address may lie just past its function",
          namer.ask("stack", pid, BASE + CODE + SIZE, BASE + CODE + SIZE),
          rf"(?!first_plugin).*\|first_plugin\+0x{SIZE:x}/.*")
    check("no symbol: the file and the offset", namer.name(pid, BASE + 0x11), r"first.so\+0x11")
    check("no mapping: the address", namer.name(pid, 0x1234), "0x1234")
    check("a walk that leaves the code is cut", namer.ask("stack", pid, BASE + CODE, 7, BASE + 1),
          r"first_plugin[^|]*\|\.\.\.")
    child, thread = pid + 1000, pid + 1001
    namer.ask("fork", child, child, pid)
    namer.ask("fork", pid, thread, pid)
    namer.map(SECOND, pid)
    check("an address that is used again, and a C++ name", namer.name(pid),
          r"second::plugin\(int\)")
    check("a thread shares the mappings", namer.name(thread), "second::.*")
    check("a child keeps those of its birth", namer.name(child), "first_plugin")
    namer.map(SECOND, child, start=BASE + 16, size=16, offset=0x20)
    check("a mapping that is split keeps its offsets",
          " ".join(namer.name(child, BASE + at) for at in (15, 16, 32, CODE)),
          r"first.so\+0xf second.so\+0x20 first.so\+0x20 first_plugin")
    namer.ask("exec", child)
    check("an exec leaves none", namer.name(child), "0x.*")
    namer.ask("exit", pid)
    check("a task's last events come after its exit", namer.name(pid), "second::.*")
    namer.ask("wait", 1)
    namer.ask("exit", child)
    check("it is then forgotten, and its thread is not", namer.name(pid) + namer.name(thread),
          "0x[0-9a-f]+second::.*")


def replacements(namer):
    unnamed = rf"lib.so\+0x{CODE:x}"
    for held in (False, True):
        path = copy(FIRST, "lib.so")
        pid = namer.map(path, verb="hold" if held else "map")
        copy(SECOND, "new.so").rename(path)
        check(f"a file that another replaced, {'held' if held else 'not held'}", namer.name(pid),
              "first_plugin" if held else unnamed)
        pid = namer.map(copy(FIRST, "lib.so"), verb="hold" if held else "map")
        before = path.stat()
        next_tick()
        copy(SECOND, "lib.so")
        if not held:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        check(f"one that was overwritten, {'held' if held else 'with its old time'}",
              namer.name(pid), unnamed)
    namer.name(namer.map(copy(FIRST, "lib.so")))
    next_tick()
    check("what is mapped after that has the new names",
          namer.name(namer.map(copy(SECOND, "lib.so"))), "second::.*")
    os.mkfifo("fifo")
    for path in (Path("fifo").absolute(), Path("/dev/zero")):
        check(f"{path.name} is not opened", namer.name(namer.map(path)), rf"{path.name}\+0x.*")


def debug_files(namer):
    os.mkdir(".debug")
    for proof, removed in (("build id", ".none"), ("checksum", ".note.gnu.build-id")):
        output("objcopy", "--only-keep-debug", FIRST, "lib.debug")
        output("objcopy", "-S", "-R", removed, "--add-gnu-debuglink=lib.debug", FIRST, "stripped")

        def name():
            return namer.name(namer.map(copy("stripped", f"stripped{len(results)}")))

        check(f"a debug file beside it, by its {proof}", name(), "first_plugin")
        os.rename("lib.debug", ".debug/lib.debug")
        check("or in .debug", name(), "first_plugin")
        output("objcopy", "--only-keep-debug", SECOND, ".debug/lib.debug")
        os.mkfifo("lib.debug")
        check("but not another program's, or a FIFO", name(), r"stripped\d+\+0x.*")
        os.remove("lib.debug")


def odd_names(namer):
    check("control bytes stay text", namer.name(namer.map(renamed("odd", "a\n\x1b[2Jb"))),
          r"a\\n\\x1b\[2Jb")
    # Each type is a pair of the one before.
    bomb = "_Z1f1pIiiE" + "".join(f"S_IS{i}_S{i}_E" for i in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
    check("a name that would demangle to terabytes stays as it is",
          namer.name(namer.map(renamed("bomb", bomb))), bomb)


def damage(namer):
    whole, chance, names = FIRST.read_bytes(), random.Random(1), set()
    sections = struct.unpack_from("Q", whole, 0x28)[0] if whole[4] == 2 else 0
    for attempt in range(600):
        data = bytearray(whole if attempt % 4 else whole[:chance.randrange(1, len(whole))])
        for _ in range(chance.randrange(8)):
            at = chance.choice((chance.randrange(700),
                                chance.randrange(sections - 1500, len(whole))))
            data[at:at + 4] = chance.choice((b"\xff" * 4, bytes(4), chance.randbytes(4)))
        path = Path(f"damaged{attempt}").absolute()
        path.write_bytes(data)
        names.add(re.sub(r"\d+\+0x.*", "", namer.name(namer.map(path))))
        path.unlink()
    check("damaged files", f"{'' in names} {names >= {'first_plugin', 'damaged'}}", "False True")
    if sections:
        data = bytearray(whole)
        for header in range(sections, len(whole), 64):
            if struct.unpack_from("I", whole, header + 4)[0] == 2:
                struct.pack_into("Q", data, header + 32, 24 << 32)
        Path("sparse").write_bytes(data)
        os.truncate("sparse", 128 << 30)
        check("a symbol table of 96 GiB", namer.name(namer.map(Path("sparse").absolute())),
              r"sparse\+0x.*")


def perf_maps(namer):
    """The process is the namer itself, so that the name in /tmp is ours."""
    pid = namer.process.pid
    path = Path(f"/tmp/perf-{pid}.map")
    namer.ask("read", pid)
    namer.ask("map", pid, BASE, 0x1000, 0, 0, 0, 0, "//anon")
    try:
        Path("target").write_text(f"{BASE:x} 10 secret\n")
        path.symlink_to(Path("target").absolute())
        check("a perf map is no link", namer.name(pid, BASE), "0x.*")
        path.unlink()
        os.mkfifo(path)
        check("and no FIFO", namer.name(pid, BASE), "0x.*")
        path.unlink()
        path.write_text(f"{BASE:x} 10 stale\n")
        os.utime(path, (1, 1))
        check("nor older than its process", namer.name(pid, BASE), "0x.*")
        path.write_text(f"junk\n\n{BASE:x} 20 old code\x07\n{BASE + 16:x} 8 ne")
        check("its whole lines name code", namer.ask("stack", pid, BASE + 16),
              r"old code\\x07\+0x10/0x20 \(jit\)")
        with path.open("a") as file:
            file.write("w\n")
        check("and later ones win", namer.name(pid, BASE + 16) + namer.name(pid, BASE), "newold.*")
        path.write_text(f"{BASE:x} 20 {'anew' * 20}\n")
        check("one that is written again in place starts afresh",
              namer.name(pid, BASE + 16), "(anew)+")
    finally:
        path.unlink(missing_ok=True)


def unwinding(namer):
    namer.ask("read", namer.process.pid)
    check("unwinding passes through the C library", namer.ask("unwind", 1 << 16),
          r"unwind_here.*\|compare.*\(libc.*\|main\+.*\|_start\+[^|]*")
    check("a copy that is too short says so", namer.ask("unwind", 1), r"unwind_here[^|]*\|\.\.\.")


def main():
    if "define HAVE_DW " not in (BUILT / "../../config.h").read_text():
        print("1..0 # SKIP needs libdw")
        return 0
    tests = [mappings, replacements, debug_files, odd_names, damage, perf_maps]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for test in tests + [unwinding] * (platform.machine() == "x86_64"):
            namer = Namer()
            test(namer)
            namer.process.communicate()
            check(f"{test.__name__}: a clean end", str(namer.process.wait()), "0")
    print(f"1..{len(results)}")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
