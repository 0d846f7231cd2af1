#!/usr/bin/python3
"""Recordings of other machines, and damaged ones. DAMAGES=N tries N random damages of each form."""
import os
import random
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(os.environ["HISTQL_BUILD"])
PAGE = 4096
CHUNK = 10 * PAGE
TICK, IDLE, STACK = 20, 21, 4
EVENTS = 1200
TOTALS = "SELECT count(*), sum(n), min(big), max(name), max(comm) FROM tick"
WHOLE = f"{EVENTS},{sum(range(EVENTS)) - 5 * EVENTS},{2**63},name9,worker"
OPTIONS, DATE, STATISTICS, BUFFER, UNAME, CPU_COUNT, STRINGS, HEADERS = 0, 1, 2, 3, 5, 8, 15, 16
PRINTING = '"%d", REC->common_pid'
CODES = {4: "I", 8: "Q"}


def event_format(name: str, number: int, fields: list[tuple[str, int, int]],
                 printing: str = PRINTING) -> str:
    text, offset = f"name: {name}\nID: {number}\nformat:\n", 0
    common = [("unsigned short common_type", 2, 0), ("unsigned char common_flags", 1, 0),
              ("unsigned char common_preempt_count", 1, 0), ("int common_pid", 4, 1)]
    for part in common, fields:
        for declared, size, signed in part:
            text += f"\tfield:{declared};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
            offset += size
        text += "\n"
    return f"{text}print fmt: {printing}\n"


@dataclass
class Recording:
    """Event n happens at 1000 + n ns, and the CPUs and instances take turns."""
    order: str = "<"
    long: int = 8
    instances: list[str] = field(default_factory=lambda: [""])
    cpus: list[int] = field(default_factory=lambda: [0, 1])
    options: Sequence[tuple[int, str | bytes]] = field(default_factory=list)
    missed: int = 0
    gap: range = range(80, 80)  # CPU 0 lacks these events, and its next page tells of `missed`
    stacks: bool = False
    printing: str = PRINTING

    def pack(self, codes: str, *values: int) -> bytes:
        return struct.pack(self.order + codes.replace("L", CODES[self.long]), *values)

    def sized(self, text: str, code: str = "Q") -> bytes:
        return self.pack(code, len(text)) + text.encode()

    def entry(self, delta: int, data: bytes) -> bytes:
        words = len(data) // 4
        header = delta << 5 | words if self.order == "<" else words << 27 | delta
        return self.pack("I", header) + data

    def tick(self, n: int, delta: int) -> bytes:
        record = self.pack("HBBiL", TICK, 0, 0, 77, (n - 5) % 256**self.long)
        record += self.pack("QI", 2**63 + n, 8 << 16 | len(record) + 12)
        record += b"name%d\0\0\0" % (n % 10)
        stack = self.pack("HBBiLLL", STACK, 0, 0, 77, 0, 0x1008, 0x1044)
        return self.entry(delta, record) + self.entry(0, stack) * (self.stacks and n % 2)

    def pages(self, numbers: range) -> bytes:
        pages = b""
        for start in range(0, len(numbers), 40):
            part = numbers[start:start + 40]
            if part[0] in self.gap and not part[0] % 2:
                continue
            data = b"".join(self.tick(n, (n != part[0]) * numbers.step) for n in part)
            flags = (3 if self.missed > 0 else 2) << 30 if self.missed else 0
            flags *= part[0] == self.gap.stop
            pages += (self.pack("QL", 1000 + part[0], len(data) | flags) + data +
                      self.pack("L", max(self.missed, 0))).ljust(PAGE, b"\0")
        return pages

    def stream(self, instance: int, cpu: int) -> bytes:
        if cpu not in self.cpus:
            return b""
        first = instance * len(self.cpus) + self.cpus.index(cpu)
        return self.pages(range(first, EVENTS, len(self.instances) * len(self.cpus)))

    def magic(self, version: int) -> bytes:
        return (b"\x17\x08\x44tracing%d\0" % version +
                self.pack("BBI", self.order == ">", self.long, PAGE))

    def text_options(self) -> list[tuple[int, bytes]]:
        return [(kind, text.encode() + b"\0" if isinstance(text, str) else text)
                for kind, text in self.options]

    def headers(self) -> list[bytes]:
        """Page layout, ftrace's events, other events, symbols, printk formats and task names."""
        long = self.long
        page = (f"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{long};\tsigned:1;\n"
                f"\tfield: char data;\toffset:{8 + long};\tsize:{PAGE - 8 - long};\tsigned:1;\n")
        stack = event_format("kernel_stack", STACK, [("long size", long, 1),
                                                     ("unsigned long caller[8]", 8 * long, 0)])
        tick = event_format("tick", TICK, [("long n", long, 1), ("u64 big", 8, 0),
                                           ("__data_loc char[] name", 4, 1)], self.printing)
        return [
            b"header_page\0" + self.sized(page) + b"header_event\0" + self.sized("#\n"),
            self.pack("I", 1) + self.sized(stack),
            self.pack("I", 1) + b"test\0" + self.pack("I", 2) + self.sized(tick) +
            self.sized(event_format("idle", IDLE, [("int x", 4, 1)])),
            self.sized("1000 T inner\n1040 T outer\n1100 T last\n", "I"), self.sized("", "I"),
            self.sized("77 worker\n")]

    def write(self, path: Path) -> Path:
        """The list of each later instance has a page of its own, and then comes the data."""
        head = b"".join([self.magic(6), *self.headers(), self.pack("I", max(self.cpus) + 1),
                         b"options  \0"])
        options = self.text_options() + [
            (BUFFER, self.pack("Q", PAGE * (n + 1)) + name.encode() + b"\0")
            for n, name in enumerate(self.instances[1:])]
        for kind, value in options:
            head += self.pack("HI", kind, len(value)) + value
        head += self.pack("H", 0)
        data = b""
        for n in range(len(self.instances)):
            head += b"flyrecord\0"
            for cpu in range(max(self.cpus) + 1):
                pages = self.stream(n, cpu)
                head += self.pack("QQ", PAGE * len(self.instances) + len(data), len(pages))
                data += pages
            head = head.ljust(PAGE * (n + 1), b"\0")
        path.write_bytes(head + data)
        return path

    def compressed(self, data: bytes, compression: str) -> bytes:
        packed = zlib.compress(data) if compression == "zlib" else subprocess.run(
            ["zstd", "-c", "--no-check", f"--stream-size={len(data)}"],
            input=data, capture_output=True, check=True).stdout
        return self.pack("II", len(packed), len(data)) + packed

    def write_version_7(self, path: Path, compression: str) -> Path:
        """Follows trace-cmd.dat.v7(5). `trace-cmd convert` would mount this machine's tracefs."""
        packs = compression != "none"

        def stored(data: bytes) -> bytes:
            return self.compressed(data, compression) if packs else data

        head = self.magic(7) + compression.encode() + (b"\0" b"1.5.4\0" if packs else b"\0\0")
        file = bytearray(head + bytes(8))
        options = self.text_options() + [(CPU_COUNT, self.pack("I", max(self.cpus) + 1))]

        def add_section(kind: int, data: bytes, is_compressed: bool) -> bytes:
            offset = self.pack("Q", len(file))
            file.extend(self.pack("HHIQ", kind, is_compressed, 0, len(data)) + data)
            return offset

        for kind, data in enumerate(self.headers(), HEADERS):
            options.append((kind, add_section(kind, stored(data), packs)))
        for n, name in enumerate(self.instances):
            start, data, table = len(file) + 16, b"", self.pack("II", PAGE, len(self.cpus))
            for cpu in self.cpus:
                pages = self.stream(n, cpu)
                data += bytes(-(start + len(data)) % PAGE)
                if packs:
                    chunks = [stored(pages[at:at + CHUNK]) for at in range(0, len(pages), CHUNK)]
                    pages = self.pack("I", len(chunks)) + b"".join(chunks)
                # The size leaves out the number of chunks.
                table += self.pack("IQQ", cpu, start + len(data), len(pages) - 4 * packs)
                data += pages
            options.append((BUFFER, add_section(BUFFER, data, packs) + name.encode() +
                            b"\0local\0" + table))
        options.append((OPTIONS, bytes(8)))
        file[len(head):len(head) + 8] = add_section(OPTIONS, b"".join(
            self.pack("HI", kind, len(value)) + value for kind, value in options), False)
        add_section(STRINGS, stored(b"section\0"), packs)
        path.write_bytes(file)
        return path


@dataclass
class Answer:
    status: int
    rows: list[str]
    messages: str

    def is_refusal(self) -> bool:
        """Nothing but histql's own words: the libraries stay silent."""
        lines = self.messages.splitlines()
        return self.status == 1 and not self.rows and 0 < len(lines) <= 2 and "histql" in lines[0]


def ask(path: Path, sql: str = TOTALS, *options: str) -> Answer:
    done = subprocess.run([str(BUILD / "histql"), "-F", "csv", "-i", str(path), *options, sql],
                          capture_output=True, text=True, errors="replace", timeout=120)
    return Answer(done.returncode, done.stdout.splitlines()[1:], done.stderr)


results: list[bool] = []


def check(name: str, passed: bool, detail: object) -> None:
    results.append(passed)
    print(f"{'ok' if passed else 'not ok'} {len(results)} - {name}")
    if not passed:
        print(f"# {detail!r:.2000}")


def expect(name: str, answer: Answer, rows: list[str], status: int = 0, words: str = "") -> None:
    said = words in answer.messages if words else not answer.messages
    check(name, answer.status == status and answer.rows == rows and said, answer)


def forms(recording: Recording, folder: Path) -> dict[str, Path]:
    paths = {"version 6": recording.write(folder / "6.dat")}
    for compression in "none", "zlib", "zstd":
        paths[f"version 7, compression {compression}"] = recording.write_version_7(
            folder / f"{compression}.dat", compression)
    return paths


def test_machines(folder: Path) -> None:
    path = folder / "t.dat"
    for order in "<>":
        for long in CODES:
            expect(f"byte order {order}, longs of {long}", ask(Recording(order, long).write(path)),
                   [WHOLE])
    for form, file in forms(Recording(instances=["", "a", "b"], cpus=[1, 4]), folder).items():
        expect(f"instances and CPUs merge by time in {form}", ask(file, "SELECT ts, cpu FROM tick"),
               [f"{1000 + n},{(1, 4)[n % 2]}" for n in range(EVENTS)], words="several instances")
    expect("a query that ends early hears of them too", ask(file, "SELECT ts FROM tick LIMIT 3"),
           ["1000", "1001", "1002"], words="several instances")
    Recording(">", 4, cpus=[0], stacks=True).write(path)
    answer = ask(path, "SELECT stack IS NULL, count(*) FROM tick GROUP BY stack")
    expect("a stack belongs to the event before it", answer, ["1,600", "0,600"],
           words="without one")
    answer = ask(path, "SELECT DISTINCT stack FROM tick WHERE n = 0")
    check("frames have names", "outer+0x4/0xc0" in str(answer.rows), answer)
    answer = ask(path, "SELECT stack, stack[0], stack[1], stack[9] FROM tick WHERE n = 0")
    check("stack[n] is a frame", answer.rows[-1].endswith(",inner+0x8/0x40,outer+0x4/0xc0,"),
          answer)
    expect("an event that was not recorded", ask(path, "SELECT count(*) FROM idle"), ["0"],
           words="not recorded")
    answer = ask(path, f"{TOTALS}; {TOTALS}")
    check("each statement reads it all", answer.rows.count(WHOLE) == 2, answer)
    name = "SELECT syscall_name(1) IS NULL FROM tick LIMIT 1"
    for machine, unnamed in (os.uname().machine, "0"), ("vax", "1"):
        Recording(options=[(UNAME, f"Linux host 6.1 {machine}")]).write(path)
        expect(f"system calls of a {machine}", ask(path, name), [unnamed])


def test_wall_clock(folder: Path) -> None:
    sql = "SELECT datetime(ts) FROM tick LIMIT 1"
    expect("datetime needs a recording's date", ask(Recording().write(folder / "t.dat"), sql), [],
           2, "wall clock")
    dated = Recording(options=[(DATE, hex(1769851800123456))])
    for form, file in forms(dated, folder).items():
        expect(f"datetime goes by it in {form}", ask(file, sql), ["2026-01-31T09:30:00.123457Z"])


def test_losses(folder: Path) -> None:
    path = folder / "t.dat"
    statistics = "CPU: 0\noverrun: {}\ncommit overrun: 0\ndropped events: {}\n"
    for name, recording, count in [
            ("a page tells of lost events", Recording(missed=321), 321),
            ("so do the statistics",
             Recording(options=[(STATISTICS, statistics.format(9, 70))]), 79),
            ("a loss that both tell of counts once",
             Recording(missed=321, options=[(STATISTICS, statistics.format(321, 0))]), 321)]:
        expect(name, ask(recording.write(path)), [WHOLE], 3, f"{count} ")
    answer = ask(Recording(missed=321).write(path), "SELECT ts FROM tick LIMIT 1")
    expect("a query that ends before the loss is complete", answer, ["1000"])
    for gap in range(0, 400), range(80, 400):
        answer = ask(Recording(missed=321, gap=gap).write(path), "SELECT max(n) FROM tick", "-d",
                     "200ns")
        check(f"one that ends inside the gap {gap} is not",
              answer.status == 3 and "321 " in answer.messages, answer)
    answer = ask(Recording(options=[(STATISTICS, statistics.format(0, 70))]).write(path),
                 "SELECT ts FROM tick LIMIT 1")
    expect("nor one that ends where a loss may lie", answer, ["1000"], 3, "70 ")
    expect("a gap of unknown size", ask(Recording(missed=-1).write(path)), [WHOLE], 3,
           "does not say how many")


def test_record_counts(folder: Path) -> None:
    for name, read, unread, missing in [
            ("statistics from after the last reading", EVENTS, 0, 0),
            ("from before it", 40, EVENTS - 40, 0),
            ("events that came after it", EVENTS, 77, 0),
            ("statistics from while events still came", 40, 50, 0),
            ("fewer records than were read", EVENTS + 5, 0, 5),
            ("fewer than were read and unread", 40, EVENTS - 33, 7),
            ("fewer than were unread", 0, EVENTS + 9, 9)]:
        halves = [(read // 2, unread // 2), (read - read // 2, unread - unread // 2)]
        options = [(STATISTICS, f"CPU: {cpu}\nentries: {left}\nread events: {taken}\n")
                   for cpu, (taken, left) in enumerate(halves)]
        expect(name, ask(Recording(options=options).write(folder / "t.dat")), [WHOLE],
               3 if missing else 0, f" {missing} events lost" if missing else "")


def test_damage(folder: Path) -> None:
    path, rng = folder / "t.dat", random.Random(1)
    paths = forms(Recording(options=[(STATISTICS, f"CPU: 0\nentries: {EVENTS}\n")]), folder)
    whole = paths["version 6"].read_bytes()
    for name, at, junk in [("a page that claims too much", 3 * PAGE + 8, b"\xff\xff"),
                           ("the same, as the first", PAGE + 8, b"\xff\xff"),
                           ("the same, as the last", len(whole) - PAGE + 8, b"\xff\xff"),
                           ("a page that sends the library astray", 3 * PAGE + 8,
                            struct.pack("<QII", 2**26, 1 << 5 | 29, 2**25)),
                           ("a page of zeros", 3 * PAGE, bytes(PAGE)),
                           ("a record with no end", 3 * PAGE + 16, bytes(4) + b"\xff\xff\0\0"),
                           ("not a recording", 0, b"#!")]:
        path.write_bytes(whole[:at] + junk + whole[at + len(junk):])
        answer = ask(path)
        check(name, answer.is_refusal(), answer)
    answer = ask(Recording(printing='"%s", __print_symbolic(REC->n, { 1 / 0, "" })').write(path))
    check("a format that divides by zero", answer.is_refusal() or answer.rows == [WHOLE], answer)
    for form, original in paths.items():
        whole = original.read_bytes()
        wrong: list[object] = []
        for size in [0, 11, 30, len(whole) - 1] + rng.sample(range(len(whole)), 12):
            path.write_bytes(whole[:size])
            answer = ask(path)
            # Version 7 ends with descriptions that nothing needs.
            if not answer.is_refusal() and answer != Answer(0, [WHOLE], ""):
                wrong.append((size, answer))
        check(f"{form}, cut short", not wrong, wrong)
        used, wrong = [at for at, byte in enumerate(whole) if byte], []
        for _ in range(int(os.environ.get("DAMAGES", 25))):
            at, byte = rng.choice(used[:rng.choice([1500, len(used)])]), rng.randrange(256)
            path.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1:])
            answer = ask(path, "SELECT count(*) FROM tick")
            # Nothing can show that one record's id has become that of another event.
            is_silent = answer.status == 0 and not answer.messages
            if not 0 <= answer.status <= 3 or "Sanitizer" in answer.messages or (
                    is_silent and answer.rows not in ([str(EVENTS)], [str(EVENTS - 1)])):
                wrong.append((at, byte, answer))
        check(f"{form}, with a wrong byte: no crash, and no silent wrong count", not wrong, wrong)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        for test in test_machines, test_wall_clock, test_losses, test_record_counts, test_damage:
            test(Path(folder))
    print(f"1..{len(results)}")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
