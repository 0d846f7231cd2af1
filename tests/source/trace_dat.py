#!/usr/bin/python3
"""The parts of a trace.dat: times, strings, trace_printk, statistics and limits.

With a folder as its argument, it writes the fuzzer's samples there instead.
"""
import resource
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.dont_write_bytecode = True
import recordings  # noqa: E402
from recordings import (DATE, PAGE, STATISTICS, WHOLE, Recording, ask, check,  # noqa: E402
                        event_format, expect, forms)

CLOCK, OFFSET, RECORDER, SHIFT, SCALE = 4, 7, 9, 12, 14
BPRINT, BPUTS, NAMED = 6, 7, 30
CHUNKS = 5000
SAMPLE = Path(__file__).resolve().parents[1] / "readers/samples/trace_dat/wakeups.dat"
REFERENCE = recordings.BUILD / "tests/readers/reference"
STRINGS = {0x2000: r"n=%d %5u %-4s| %c%hhd %hx %#llx %ld%%\n", 0x2100: r"%ps %pS %pI4 %*d %.2s %#x",
           0x2200: r"said \"hi\"\tthere\n", 0x2300: "idle"}


@dataclass
class Printks(Recording):
    """One page of trace_printk's records, and of an event that points to a string."""
    pointers: list[int] = field(default_factory=lambda: [0x2300, 0])

    def headers(self) -> list[bytes]:
        parts, ip = super().headers(), ("unsigned long ip", self.long, 0)
        bprint = event_format("bprint", BPRINT, [ip, ("const char * fmt", self.long, 0),
                                                 ("u32 buf[]", 0, 0)],
                              '"%ps: %s", (void *)REC->ip, REC->fmt')
        bputs = event_format("bputs", BPUTS, [ip, ("const char * str", self.long, 0)],
                             '"%ps: %s", (void *)REC->ip, REC->str')
        named = event_format("named", NAMED, [("const char * s", self.long, 0), ("int n", 4, 1)],
                             '"%s %s", REC->s, __print_symbolic(REC->n, { (1 << 2) | 1, "five" })')
        parts[1] = self.pack("I", 2) + self.sized(bprint) + self.sized(bputs)
        parts[2] = self.pack("I", 1) + b"test\0" + self.pack("I", 1) + self.sized(named)
        parts[4] = self.sized("".join(f'{at:#x} : "{text}"\n' for at, text in STRINGS.items()), "I")
        return parts

    def pages(self, numbers: range) -> bytes:
        records = [
            (BPRINT, self.pack("LLiI", 0x1008, 0x2000, -3, 12) + b"ab\0x\xfe\0" +
             self.pack("HQL", 0xbeef, 2**40, 256**self.long - 9)),
            (BPRINT, self.pack("LLLL", 0x1008, 0x2100, 0x1008, 0x1044) + b"1.2.3.4\0" +
             self.pack("ii", 3, 7) + b"xyz\0" + bytes(4)),
            (BPUTS, self.pack("LL", 0x1008, 0x2200)),
            *((NAMED, self.pack("Li", pointer, 5)) for pointer in self.pointers)]
        data = b"".join(self.entry(1, self.pack("HBBi", kind, 0, 0, 77) + fields)
                        for kind, fields in records)
        return (self.pack("QL", 1000, len(data)) + data).ljust(PAGE, b"\0")


def shifts(interpolates: bool, *cpus: list[tuple[int, int, int, int]]) -> tuple[int, bytes]:
    """A correction is a time, an offset, a scale and the bits of its fraction."""
    option = struct.pack("<QII", 1, interpolates, len(cpus))
    for corrections in cpus:
        columns = [each[n] for n in range(3) for each in corrections]
        option += struct.pack(f"<I{len(columns)}q", len(corrections), *columns)
    return SHIFT, option + b"".join(struct.pack("<Q", each[3]) for cpu in cpus for each in cpu)


SPANS = [(1100, 5000, 1, 0), (1500, 5400, 1, 0), (1900, 5600, 1, 0)]
TIMES: dict[str, tuple[list[tuple[int, str | bytes]], str]] = {
    "an offset": ([(OFFSET, "-400")], "600,1799"),
    "a date and an offset": ([(DATE, "0x10"), (OFFSET, "5")], "17005,18204"),
    "ticks": ([(CLOCK, "local [x86-tsc]"), (SCALE, struct.pack("<IIQ", 3 << 29, 31, 77))],
              "750,1649"),
    "a guest's one correction": ([shifts(False, [(0, 500, 1, 0)], [(0, -100, 1, 0)])], "901,2698"),
    "its steps": ([shifts(False, SPANS, SPANS)], "6000,7599"),
    "its slopes": ([shifts(True, SPANS, SPANS)], "5901,7949"),
    "its scale": ([shifts(False, *[[(0, 0, 3, 1), (9, 0, 3, 1)]] * 2)], "1500,3298"),
}


def agrees(name: str, paths: list[Path]) -> None:
    """A build may be without libtracecmd, and the known answers hold there too."""
    if REFERENCE.exists():
        done = subprocess.run([REFERENCE, *paths], capture_output=True, text=True)
        check(f"libtracecmd agrees on {name}", done.returncode == 0, done.stdout + done.stderr)


def test_times(folder: Path) -> None:
    paths = []
    for name, (options, span) in TIMES.items():
        paths.append(Recording(options=options).write_version_7(folder / name, "none"))
        expect(f"times go by {name}", ask(paths[-1], "SELECT min(ts), max(ts) FROM tick"), [span])
    agrees("these times", paths)
    expect("ticks that stay ticks are noted",
           ask(Recording(options=[(CLOCK, "[counter]")]).write(folder / "t.dat")), [WHOLE],
           words="not nanoseconds")


def test_machines(folder: Path) -> None:
    paths = []
    for order, long, compression in (">", 4, "zlib"), (">", 8, "zstd"), ("<", 4, "zstd"):
        paths.append(Recording(order, long).write_version_7(folder / f"{order}{long}", compression))
        expect(f"{compression}, byte order {order}, longs of {long}", ask(paths[-1]), [WHOLE])
    # Debian's library has no zlib.
    agrees("those, and on a real file", [*paths[1:], SAMPLE])


def test_strings(folder: Path) -> None:
    path = folder / "t.dat"
    for order, long in ("<", 8), (">", 4):
        Printks(order, long, cpus=[0]).write(path)
        expect(f"trace_printk, byte order {order}, longs of {long}",
               ask(path, "SELECT text FROM bprint UNION ALL SELECT text FROM bputs"),
               ["n=-3    12 ab  | x-2 beef 0x10000000000 -9%",
                "inner outer+0x4/0xc0 1.2.3.4   7 xy 0x0", '"said ""hi""\tthere"'])
    expect("a pointer's text, a null pointer, and a format's names",
           ask(path, "SELECT s, n FROM named", "--names"), ["idle,five", ",five"], words="NULL")
    Printks(cpus=[0], pointers=[0x2300, 0x2301]).write(path)
    expect("text that the file lacks", ask(path, "SELECT count(*), count(s) FROM named"), ["2,1"],
           3, "lacks the text")
    expect("is the pointer under *", ask(path, "SELECT s FROM (SELECT * FROM named)"),
           ["idle", "0x2301"])
    expect("a user's text is in no table", ask(path, "SELECT user_str(s) FROM named"), [], 2,
           "does not hold")


def test_losses(folder: Path) -> None:
    path = folder / "t.dat"
    late: list[tuple[int, str | bytes]] = [
        (STATISTICS, "CPU: 0\nentries: 0\nread events: 0\n"), (STATISTICS, "\nBuffer: own\n\n"),
        (STATISTICS, f"CPU: 0\nentries: 4\nread events: {recordings.EVENTS}\n")]
    Recording(instances=["own"], options=late).write_version_7(path, "none")
    expect("an instance that was extracted while it traced is whole", ask(path), [WHOLE])
    Recording(cpus=[0], missed=321, gap=range(80, 120)).write(path)
    answer = ask(path, "SELECT count(*) FROM tick", "-d", "100ns")
    expect("a query that ends inside the gap of the only CPU", answer, ["80"], 3, "321 ")


def test_damage(folder: Path) -> None:
    path = folder / "t.dat"
    for form, original in forms(Recording(cpus=[0]), folder).items():
        whole = original.read_bytes()
        is_packed = not form.endswith(("6", "none"))
        # The second chunk's size, or the third page's.
        at = (PAGE + 12 + struct.unpack_from("<I", whole, PAGE + 4)[0] if is_packed else 3 * PAGE)
        path.write_bytes(whole[:at + 4 + 4 * (not is_packed)] + b"\xff\xff\xff\x3f" +
                         whole[at + 8 + 4 * (not is_packed):])
        expect(f"{form}: damage has its place", ask(path), [], 1, f"damaged at byte {at}:")
        expect("and does not concern a query that ends before it",
               ask(path, "SELECT count(*) FROM tick", "-d", "50ns"), ["50"])
    for name, printing in [("brackets", "(" * 100000), ("signs", "-" * 100000),
                           ("terms", "__print_symbolic(REC->n, { 1" + "+1" * 100000 + ', "" })')]:
        expect(f"a format of endless {name}",
               ask(Recording(printing=f'"%s", {printing}').write_version_7(path, "none")), [WHOLE])
    expect("a later histql's file",
           ask(Recording(options=[(RECORDER, "histql recording 2\n")]).write(path)), [], 1, "later")


def test_memory(folder: Path) -> None:
    """Every chunk is the same, so that the file is quick to make."""
    class Long(Recording):
        def pages(self, numbers: range) -> bytes:
            return super().pages(range(1)) * 10

        def compressed(self, data: bytes, compression: str) -> bytes:
            return super().compressed(data, compression) * (
                CHUNKS if len(data) == recordings.CHUNK else 1)

    path = Long(cpus=[0]).write_version_7(folder / "t.dat", "zstd")
    whole = path.read_bytes()
    path.write_bytes(whole[:PAGE] + struct.pack("<I", CHUNKS) + whole[PAGE + 4:])
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    answer = ask(path, "SELECT count(*) FROM tick")
    grown = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss - before
    check("200 MB of pages need no more memory than a few",
          answer.rows == [str(10 * CHUNKS)] and grown < 8 << 10, (answer, grown))


def write_samples(folder: Path) -> None:
    recordings.EVENTS = 60
    Recording(">", 4, instances=["", "a"], cpus=[0], stacks=True, missed=3, gap=range(0, 0),
              options=[(STATISTICS, "CPU: 0\nentries: 9\n")]).write(folder / "6.dat")
    Recording(options=[shifts(True, SPANS), (SCALE, struct.pack("<IIQ", 3, 1, 0)), (
        RECORDER, "histql recording 1\nstart 1\nend 9000\ntails 1\nscope 77\n")]).write_version_7(
            folder / "7-zlib.dat", "zlib")
    Printks(cpus=[0]).write_version_7(folder / "7-printk.dat", "none")


def main() -> int:
    if sys.argv[1:]:
        write_samples(Path(sys.argv[1]))
        return 0
    with tempfile.TemporaryDirectory() as folder:
        for test in test_times, test_machines, test_strings, test_losses, test_damage, test_memory:
            test(Path(folder))
    print(f"1..{len(recordings.results)}")
    return not all(recordings.results)


if __name__ == "__main__":
    sys.exit(main())
