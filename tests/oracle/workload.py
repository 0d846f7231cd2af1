"""The steps that workload.c performs, made from a seed, and the events that it defines."""
import random
import struct
from dataclasses import dataclass, field
from typing import Any

SYSTEM, EVENTS = "oracle", ["alpha", "beta", "gamma"]
FIRE, MOVE, RENAME, SYSCALL, SLEEP, FORK = range(6)
TASKS = 3
SYS_CLOSE, SYS_LSEEK, SYS_GETPRIORITY = 3, 8, 140

# n counts the events; k, j and t have few values, to serve as keys; m is moderate, and the rest
# are extreme.
NUMBERS = {"n": "u32", "k": "s64", "j": "u32", "m": "s64", "x": "s64", "y": "s64", "u": "u64",
           "v": "u64", "w": "u32", "i": "s32", "h": "s16", "b": "u8"}
STRINGS = {"s": 320, "t": 16}
EDGES = sorted({sign * (2**power + step) for sign in (1, -1) for step in (-1, 0, 1)
                for power in (0, 1, 3, 7, 8, 10, 15, 16, 20, 31, 32, 43, 53, 62, 63)}
               | {3, 5, -5, 10, 100, 999, 1000, 1500, 2999, 10**6})
LONG = "L" * 250
TEXTS = ["", "a", "abc", "ABC", "abc ", "abc  ", " abc", "abd", "ab", "1abc", "12", "-7", "!abc",
         "a*c", "a?c", "a%c", "a_c", "a\\b", "[a]", "it's", 'say "x"', "'\"", "a,b", "a:b if c",
         "{ x }", "=1+1", "tab\there", "two\nlines", "\x1b[31m", "größe", "日本", "x" * 50,
         "y" * 51, LONG + "abcd", LONG + "abcde", LONG + "abcdef", LONG + "abcdeg", LONG + "a    z"]
WORDS = ["", "red", "red ", "Red", "green", "blue", "1st"]
NAMES = ["worker", "worker two", "w", "fifteen-letters", "9lives", "a,b}"]


@dataclass
class Step:
    action: int
    task: int
    event: int = 0
    values: dict[str, Any] = field(default_factory=dict)

    def packed(self) -> bytes:
        """A `struct step`."""
        numbers = [self.values.get(name, 0) % 2**64 for name in NUMBERS]
        return struct.pack(f"<{3 + len(numbers)}Q", self.action, self.task, self.event,
                           *numbers) + b"".join(
            self.values.get(name, "").encode().ljust(size, b"\0") for name, size in STRINGS.items())


def fetch_arguments() -> str:
    """How a uprobe reads the fields from the step that its function is given."""
    fetches, offset = [], 24
    for name, type_ in (NUMBERS | dict.fromkeys(STRINGS, "string")).items():
        fetches.append(f"{name}=+{offset}(%di):{type_}")
        offset += STRINGS.get(name, 8)
    return " ".join(fetches)


def event_values(rng: random.Random, n: int) -> dict[str, Any]:
    values: dict[str, Any] = {
        name: rng.choice(EDGES) if rng.random() < .6 else rng.randint(-4, 12) for name in NUMBERS}
    return values | {
        "n": n, "k": rng.choice([-1, 0, 1, 2, 3, 2**32 - 1, -2**63]),
        "j": rng.choice([0, 1, 2, 2**32 - 1]), "m": int(2**rng.uniform(0, 22)) - 1,
        "s": rng.choice(TEXTS), "t": rng.choice(WORDS)}


def script(seed: int, with_kernel_events: bool = False, events: int = 240) -> list[Step]:
    rng = random.Random(seed)
    steps = [Step(action, task, values={"x": task % 2, "t": NAMES[task]})
             for task in range(TASKS) for action in (MOVE, RENAME)]
    task = 0
    for n in range(events):
        if rng.random() < .2:
            task = rng.randrange(TASKS)
        if rng.random() < .06:
            steps.append(Step(MOVE, task, values={"x": rng.randrange(2)}))
        if rng.random() < .04:
            steps.append(Step(RENAME, task, values={"t": rng.choice(NAMES)}))
        steps.append(Step(FIRE, task, rng.choice([0, 0, 1, 1, 2]), event_values(rng, n)))
        if with_kernel_events:
            steps.append(kernel_step(rng, task))
    return steps


def kernel_step(rng: random.Random, task: int) -> Step:
    """x is a system call's number, and y, u and v are its arguments. Descriptor 100 is a file."""
    choice = rng.random()
    if choice < .6:
        return Step(SYSCALL, task, values={
            "x": SYS_LSEEK, "y": rng.choice([100, 100, 100, 999, -1, 2**32 + 100]),
            "u": rng.choice([0, 1, 7, -7, 4096, -2**40, 2**31]), "v": rng.choice([0, 0, 1, 77])})
    if choice < .7:
        return Step(SYSCALL, task, values={"x": SYS_CLOSE, "y": rng.choice([-1, 998, 999])})
    if choice < .85:
        return Step(SYSCALL, task, values={
            "x": SYS_GETPRIORITY, "y": rng.choice([0, -100, 2**32 - 100, 7])})
    if choice < .97:
        return Step(SLEEP, task, values={"x": rng.randrange(100, 3000)})
    return Step(FORK, task, values={"t": rng.choice(NAMES)})
