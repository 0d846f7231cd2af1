#!/usr/bin/python3
"""perf.data in the forms that this machine's perf cannot write, and damaged. It needs no perf.

With a directory as its argument, it writes the fuzzer's samples there instead.
"""
import ctypes
import os
import random
import struct
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from asking import SOURCE, ask, check, done
from perf_script import samples_of

IP, TID, TIME, READ, CHAIN, ID, CPU, PERIOD, RAW, BRANCHES, IDENTIFIER = (
    1 << bit for bit in (0, 1, 2, 4, 5, 6, 7, 8, 10, 11, 16))
KERNEL, USER = 2**64 - 128, 2**64 - 512
CLOCK, TRACEPOINT = 11, 12  # the events' ids
FORMAT = """name: tick
ID: 300
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;

print fmt: "n=%d", REC->n
"""
PAGE = """\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;
\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;
\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;
\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;
"""
SYMBOLS = "ffffffff81000000 T outer\nffffffff81000100 T inner\nffffffff81000200 T end\n"


def zstd(data: bytes) -> bytes:
    library, out = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(len(data) + 1024)
    size = library.ZSTD_compress(out, ctypes.c_size_t(len(out)), data, ctypes.c_size_t(len(data)),
                                 1)
    return out.raw[:size]


@dataclass
class Writer:
    order: str = "<"
    attribute_bytes: int = 128
    where_id: int = IDENTIFIER
    clock_fields: int = CPU
    period: int = 1
    symbols: str = SYMBOLS  # only an old perf has them
    records: list[bytes] = field(default_factory=list)

    def pack(self, codes: str, *values: int | bytes) -> bytes:
        return struct.pack(self.order + codes, *values)

    def record(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def fields(self, event: int) -> int:
        return IP | TID | TIME | PERIOD | CHAIN | self.where_id | (
            CPU | RAW if event == TRACEPOINT else self.clock_fields)

    def origin(self, event: int, pid: int, time: int, cpu: int) -> bytes:
        return (self.pack("IIQ", pid, pid, time) +
                (self.pack("Q", event) if self.where_id == ID else b"") +
                (self.pack("II", cpu, 0) if self.fields(event) & CPU else b""))

    def outermost(self, event: int) -> bytes:
        return self.pack("Q", event) if self.where_id == IDENTIFIER else b""

    def sample(self, event: int, time: int, pid: int = 7, cpu: int = 0, n: int = 0) -> None:
        chain = [KERNEL, 0xffffffff81000110, 0xffffffff81000020, USER, 0x1234]
        body = (self.outermost(event) + self.pack("Q", chain[1]) +
                self.origin(event, pid, time, cpu) + self.pack("Q", 1000))
        if self.fields(event) & READ:
            body += self.pack("6Q", 2, 0, 0, 0, 0, 0)
        body += self.pack("6Q", len(chain), *chain)
        if event == TRACEPOINT:
            body += self.pack("IHBBii", 12, 300, 0, 0, pid, n)
        if self.fields(event) & BRANCHES:
            body += self.pack("4Q", 1, 0, 0, 0)
        self.records.append(self.record(9, body, 1))

    def change(self, kind: int, body: bytes, time: int, misc: int = 0) -> None:
        self.records.append(self.record(
            kind, body + self.origin(CLOCK, 7, time, 0) + self.outermost(CLOCK), misc))

    def attributes(self, event: int) -> bytes:
        kind, config, period = (2, 300, self.period) if event == TRACEPOINT else (1, 0, 1000)
        sample_id_all = 1 << (18 if self.order == "<" else 63 - 18)
        known = self.pack("IIQQQQQ", kind, self.attribute_bytes, config, period,
                          self.fields(event), 8 | 4 | 1, sample_id_all)
        return known.ljust(128, b"\0").ljust(self.attribute_bytes, b"\x5a")[:self.attribute_bytes]

    def sized(self, text: str, code: str = "Q") -> bytes:
        return self.pack(code, len(text)) + text.encode()

    def tracing_data(self) -> bytes:
        data = (b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096) +
                b"header_page\0" + self.sized(PAGE) + b"header_event\0" + self.sized("") +
                self.pack("II", 0, 1) + b"test\0" + self.pack("I", 1) + self.sized(FORMAT) +
                self.sized(self.symbols, "I") + self.sized("", "I") + self.sized(""))
        return data + bytes(-len(data) % 8)

    def names(self) -> bytes:
        return self.pack("II", 2, self.attribute_bytes) + b"".join(
            self.attributes(event) + self.pack("I", 0) + self.sized(name, "I")
            for event, name in ((CLOCK, "cpu-clock\0"), (TRACEPOINT, "test:tick\0")))

    def magic(self) -> bytes:
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def pipe(self) -> bytes:
        tracing = self.tracing_data()
        return (self.magic() + self.pack("Q", 16) +
                b"".join(self.record(64, self.attributes(event) + self.pack("Q", event))
                         for event in (CLOCK, TRACEPOINT)) +
                self.record(80, self.pack("Q", 12) + self.names()) +
                self.record(80, self.pack("QQ", 200, 0)) +
                self.record(66, self.pack("II", len(tracing), 0)) + tracing +
                b"".join(self.records))

    def file(self) -> bytes:
        each, data = self.attribute_bytes + 16, b"".join(self.records)
        start, tracing, names = 120 + 2 * each, self.tracing_data(), self.names()
        features = start + len(data) + 32
        return (self.magic() + self.pack("8Q", 104, each, 120, 2 * each, start, len(data), 0, 0) +
                self.pack("6Q", 1 << 1 | 1 << 12, 0, 0, 0, CLOCK, TRACEPOINT) +
                self.attributes(CLOCK) + self.pack("QQ", 104, 8) +
                self.attributes(TRACEPOINT) + self.pack("QQ", 112, 8) + data +
                self.pack("4Q", features, len(tracing), features + len(tracing), len(names)) +
                tracing + names)

    def compress(self, padded: bool) -> "Writer":
        """In pieces that end within records."""
        packed = zstd(b"".join(self.records))
        pieces = [packed[at:at + 50] for at in range(0, len(packed), 50)]
        self.records = [self.record(83, self.pack("Q", len(piece)) + piece + bytes(-len(piece) % 8))
                        if padded else self.record(81, piece) for piece in pieces]
        return self


def story(writer: Writer) -> Writer:
    """CPU 1's ring comes first. Task 7 is renamed between its events, and after it forked 8."""
    writer.change(3, writer.pack("II8s", 7, 7, b"first"), 0)
    writer.change(10, writer.pack("IIQQQIIQQII16s", 7, 7, 0x1000, 0x1000, 0, 8, 1, 99, 0, 5, 2,
                                  b"/no/program"), 0, 2)
    writer.sample(TRACEPOINT, 300, 8, 1, -3)
    writer.sample(TRACEPOINT, 500, 7, 1, 5)
    writer.records.append(writer.record(68, b""))
    writer.sample(TRACEPOINT, 100, 7, 0, 1)
    writer.change(7, writer.pack("IIIIQ", 8, 7, 8, 7, 200), 200)
    writer.change(3, writer.pack("II8s", 7, 7, b"second"), 250)
    writer.sample(CLOCK, 400, 8)
    writer.records.append(writer.record(99, bytes(8)))
    return writer


FORMS = {
    "plain": story(Writer()),
    "big-endian": story(Writer(order=">")),
    "longer-attributes": story(Writer(attribute_bytes=200)),
    "oldest-attributes": story(Writer(attribute_bytes=64, where_id=ID)),
    "counts-and-branches": story(Writer(clock_fields=CPU | READ | BRANCHES)),
    "compressed": story(Writer()).compress(False),
    "compressed-and-padded": story(Writer()).compress(True),
}
if sys.argv[1:]:
    Path(sys.argv[1], "file.data").write_bytes(FORMS["counts-and-branches"].file())
    Path(sys.argv[1], "pipe.data").write_bytes(FORMS["big-endian"].pipe())
    Path(sys.argv[1], "compressed.data").write_bytes(FORMS["compressed-and-padded"].file())
    sys.exit()

BOTH = ("SELECT ts, cpu, pid, comm, n FROM tick; "
        "SELECT ts, comm, process, func, event, period, stack[1], ustack[0] FROM profile")
ROWS = ["100,0,7,first,1", "300,1,8,first,-3", "500,1,7,second,5",
        "400,first,first,inner,cpu-clock,1000,outer+0x20/0x100,program+0x234"]
for name, form in FORMS.items():
    for content, piped in (form.file(), False), (form.pipe(), True):
        got = ask(content, BOTH, piped=piped)
        check(f"{name}, as a {'pipe' if piped else 'file'}",
              (got.status, [row for row in got.rows if row[:1].isdigit()], got.messages) ==
              (0, ROWS, ""), got)

# Both are from perf 6.1, and the text is what `perf script` printed of the pipe.
REAL = SOURCE / "tests/readers/samples/perf_data"
got = ask((REAL / "real-pipe.data").read_bytes(),
          "SELECT ts, cpu, common_pid, comm, event FROM '*'", piped=True)
check("a real pipe", got[:2] == (0, [sample.row for sample in samples_of(
    (SOURCE / "tests/readers/real-pipe.txt").read_text())]) and len(got.rows) == 24, got)
got = ask(REAL / "real-compressed.data", "SELECT filename, stack[0], stack[4], stack[5] "
          "FROM sched_process_exec LIMIT 1")
check("a real file, whose kernel has no names here", "have no names" in got.messages and
      got.rows == ["/usr/bin/sh,0xffffffff968662f9,0xffffffff9720012f,"], got)

with tempfile.TemporaryDirectory() as home:
    os.environ["HOME"] = home
    copy = Path(home, ".debug/.build-id/ab", "ab" * 19, "kallsyms")
    copy.parent.mkdir(parents=True)
    copy.write_text(SYMBOLS.replace("ff81", "ff9a") + "ffffffffc0000000 t stale\t[module]\n")
    for build, wanted in (b"\xab", "inner,"), (b"\xac", "0xffffffff81000110,"):
        moved = story(Writer(symbols=""))
        moved.change(10, moved.pack("IIQQQB3x20sII24s", 0, 0, 0, 0, 0xffffffff81000000, 20,
                                    build * 20, 0, 0, b"[kernel.kallsyms]outer"), 0, 1 | 1 << 14)
        got = ask(moved.file(), "SELECT func, nullif(sym(0xffffffffa7000000), "
                  "'0xffffffffa7000000') FROM profile")
        check(f"~/.debug has the symbols of another boot: {wanted}", got.rows == [wanted], got)

shuffled, times = Writer(), list(range(1, 5001))
random.Random(1).shuffle(times)
for time in times + list(range(5001, 9001)):
    shuffled.sample(TRACEPOINT, time, n=time)
got = ask(shuffled.file(), "SELECT n FROM tick")
check("records in any order, with no rounds", got.rows == [str(n) for n in range(1, 9001)], got)
got = ask(shuffled.file(), "SELECT count(*) FROM tick", "-d", "6us")
check("-d counts from the first sample", got[:2] == (0, ["6000"]), got)


def expect(name: str, content: bytes, status: int, words: str,
           sql: str = "SELECT count(*) FROM tick") -> None:
    got = ask(content, sql)
    check(name, got.status == status and words in got.messages and
          (status != 3 or got.rows == ["3"]), got)


lossy = story(Writer())
lossy.change(2, lossy.pack("QQ", TRACEPOINT, 40), 600)
expect("lost records", lossy.pipe(), 3, "40 events")
lossy.change(13, lossy.pack("Q", 40), 0)
expect("their total at the end is not added", lossy.file(), 3, "40 events")
expect("a tracepoint that was only sampled", story(Writer(period=10)).file(), 3, "-c or -F")
expect("samples with no CPU", story(Writer(clock_fields=0)).file(), 2, "recorded without it",
       "SELECT cpu FROM profile")
whole = FORMS["plain"].pipe()
expect("a pipe that breaks off", whole[:-3], 3, f"at byte {len(whole) - 16}")
whole = FORMS["plain"].file()
START = 120 + 2 * 144
expect("a file that is cut", whole[:START + 100], 1, f"at byte {START}")
expect("perf was killed", whole[:48] + bytes(8) + whole[56:START + 56], 1, "did not end properly")
expect("a record of size 0", whole[:START + 6] + bytes(2) + whole[START + 8:], 1,
       f"at byte {START}: a record has an impossible size")
for unknown in 0, 13:
    stranger = story(Writer())
    stranger.sample(unknown, 600)
    expect(f"a sample of the unknown event {unknown}", stranger.file(), 1, "of no event")
expect("a part of a directory", Writer(records=[Writer().record(80, struct.pack("<QQ", 24, 1))])
       .pipe(), 1, "--threads")
sys.exit(done())
