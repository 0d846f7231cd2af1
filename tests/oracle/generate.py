"""Makes random queries over the workload's events. A seed always gives the same query."""
import random
import re
from dataclasses import dataclass, field
from typing import Callable, Optional

import workload
from workload import EDGES, TEXTS, WORDS

EVENTS = [f"{workload.SYSTEM}.{event}" for event in workload.EVENTS]
KEYS = ["k", "j", "b", "common_pid", "cpu", "i"]
PATTERNS = {"LIKE": ["a%", "%c", "%b%", "a_c", "_", "%", "", "1%", "!%", "a*c", "a?c", "[a]",
                     "a\\b", "%e%", "re_", "%'%", '%"%', "L%d", "L%f", "gr__", "w%", "%  ", "__"],
            "GLOB": ["a*", "*c", "*b*", "a?c", "?", "*", "", "1*", "!*", "[a-c]*", "[^a]*", "[!r]*",
                     "a[*]c", "a\\b", "*[0-9]", "r?d*", "L*e?", "[[]*", "a%c", "*o*o*", "*e"]}
CASTS = "s8 u8 s16 u16 s32 u32 s64 u64 int long".split()
COMPARISONS = ["=", "!=", "<", "<=", ">", ">=", "==", "<>"]


@dataclass
class Columns:
    integers: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # integers with few values
    texts: list[str] = field(default_factory=list)
    latencies: list[str] = field(default_factory=list)

    def __add__(self, other: "Columns") -> "Columns":
        return Columns(self.integers + other.integers, self.keys + other.keys,
                       self.texts + other.texts, self.latencies + other.latencies)


def event_columns(prefix: str) -> Columns:
    return Columns([prefix + name for name in [*workload.NUMBERS, "x", "u", "m", "ts", "cpu"]],
                   [prefix + name for name in KEYS],
                   [prefix + name for name in ("s", "s", "t", "t", "comm")])


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Generator:
    """`wildness` weighs the parts of the language that triggers can seldom run.

    With `tests_keys`, the query is a join whose WHERE has a term on the join's keys.
    """

    def __init__(self, seed: int, tests_keys: bool = False):
        self.tests_keys = tests_keys
        self.rng = random.Random(seed)
        self.wildness = self.rng.choice([0, 0, .2, 1])
        self.definitions: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *options: tuple[float, Callable[[], str]]) -> str:
        weights, makers = zip(*options)
        return str(self.rng.choices(makers, weights)[0]())

    def some(self, make: Callable[[], str], most: int) -> list[str]:
        return [make() for _ in range(self.rng.randint(1, most))]

    def constant(self) -> str:
        value = self.rng.choice(EDGES + [2**64 - 1] if self.chance(.5) else range(-2, 12))
        value = max(value, -2**63)
        return hex(value) if value > 0 and self.chance(.1) else str(value)

    def bracket(self, text: str) -> str:
        return text if self.chance(.25) else f"({text})"

    def integer(self, columns: Columns, depth: int = 2) -> str:
        rng, wild = self.rng, self.wildness
        if depth <= 0 or self.chance(.5):
            latency = columns.latencies and self.chance(.3)
            return rng.choice(columns.latencies if latency else columns.integers)

        def inner() -> str:
            return self.integer(columns, depth - 1)

        def operand() -> str:
            return self.constant() if self.chance(.4) else inner()

        def test() -> str:
            return self.condition(columns, depth - 1)

        return self.pick(
            (6, lambda: self.bracket(f"{inner()} {rng.choice('+-*')} {operand()}")),
            (1, lambda: self.bracket(f"{self.constant()} {rng.choice('+-*')} {inner()}")),
            (2, lambda: self.bracket(
                f"{inner()} {rng.choice('//%')} {rng.choice([1, 2, 3, 7, 1000, 1024, 10**7])}")),
            (.5, lambda: f"log2({inner()})"),
            (.5, lambda: f"(- {inner()})"),
            (.5, lambda: f"CAST({inner()} AS {rng.choice(CASTS)})"),
            (2 * wild, lambda: self.bracket(f"{inner()} {rng.choice('/%&|')} {operand()}")),
            (.2 + wild, lambda: self.bracket(f"{inner()} {rng.choice(['<<', '>>'])} " + rng.choice(
                ["1", "8", "63", "64", "-3", inner()]))),
            (wild, lambda: f"abs({inner()})"),
            (wild, lambda: f"({test()})"),
            (wild, lambda: f"coalesce({inner()}, {operand()})"),
            (wild, lambda: f"CASE WHEN {test()} THEN {operand()} {self.otherwise(operand())}END"),
            (wild / 2, lambda: f"CASE {rng.choice(columns.keys)} WHEN 1 THEN {operand()} "
                               f"WHEN {self.constant()} THEN {inner()} END"),
            (wild / 3, lambda: f"CAST({self.text(columns, 0)} AS {rng.choice(CASTS)})"))

    def otherwise(self, value: str) -> str:
        return f"ELSE {value} " if self.chance(.7) else ""

    def real(self, columns: Columns) -> str:
        return self.pick(
            (1, lambda: f"CAST({self.integer(columns, 1)} AS real)"),
            (2, lambda: f"(({self.integer(columns, 1)}) {self.rng.choice('+-*/')} 2.5)"))

    def text(self, columns: Columns, depth: int = 1) -> str:
        if columns.texts and (depth <= 0 or not self.chance(.3 * self.wildness)):
            return self.rng.choice(columns.texts)
        return self.pick(
            (1, lambda: f"hex({self.integer(columns, depth - 1)})"),
            (1, lambda: f"CAST({self.integer(columns, depth - 1)} AS text)"),
            (1, lambda: f"coalesce(syscall_name({self.rng.choice(columns.keys)} % 300), 'none')"),
            (1, lambda: f"errno_name({self.rng.choice(columns.integers)} % 11)"),
            (depth, lambda: f"CASE WHEN {self.condition(columns, 0)} THEN {self.text(columns, 0)} "
                            f"{self.otherwise(self.string())}END"))

    def string(self) -> str:
        return quoted(self.rng.choice(self.rng.choice([TEXTS, WORDS, workload.NAMES])))

    def condition(self, columns: Columns, depth: int = 2) -> str:
        rng, wild = self.rng, self.wildness
        if depth > 0 and self.chance(.35):
            a, b = (self.condition(columns, depth - 1) for _ in "ab")
            return self.bracket(rng.choice([f"{a} AND {b}", f"{a} OR {b}", f"{a} OR {b}",
                                            f"NOT ({a})", f"{a} && {b}", f"{a} || {b}"]))

        def integer() -> str:
            return self.integer(columns, min(depth, 1))

        compare, maybe_not = rng.choice(COMPARISONS), "NOT " * self.chance(.3)
        matcher = rng.choice(list(PATTERNS))
        return self.pick(
            (6, lambda: f"{integer()} {compare} {self.constant()}"),
            (1, lambda: f"{self.constant()} {compare} {integer()}"),
            (2, lambda: f"{integer()} {compare} {integer()}"),
            (1, lambda: f"{integer()} {maybe_not}IN ({', '.join(self.some(self.constant, 5))})"),
            (1, lambda: f"{integer()} {maybe_not}BETWEEN {rng.choice(EDGES[1:60])} "
                        f"AND {self.constant()}"),
            (.7, lambda: f"{rng.choice(columns.integers)} & {self.constant()}"),
            (.3, integer),
            (1, lambda: f"{self.text(columns)} {rng.choice(['=', '!=', '!='])} {self.string()}"),
            (.5, lambda: f"{self.text(columns)} {maybe_not}IN "
                         f"({', '.join(self.some(self.string, 4))})"),
            (2, lambda: f"{self.text(columns)} {maybe_not}{matcher} "
                        f"{quoted(rng.choice(PATTERNS[matcher]))}"),
            (.2 + wild, lambda: f"({integer()} IS {maybe_not}NULL)"),
            (wild, lambda: f"{self.text(columns)} {compare} "
                           f"{rng.choice([self.text(columns), self.string()])}"),
            (wild / 2, lambda: f"{integer()} {maybe_not}IN ({integer()}, NULL, {self.constant()})"),
            (wild / 2, lambda: f"{self.real(columns)} {compare} {self.constant()}"),
            (.2 + wild / 2, lambda: f"{integer()} {compare} {rng.choice(['2.5', '-0.5', '3.0'])}"))

    def join_keys(self, before: str, after: str) -> list[str]:
        choices = [("k", "k")] * 4 + [("j", "j"), ("t", "t"), ("common_pid", "common_pid")] * 2 + [
            ("k", "j"), ("j", "k"), ("cpu", "cpu"), ("s", "s"), ("i", "k"), ("j", "b"), ("u", "x")]
        if self.chance(.2 + self.wildness / 3):
            choices += [("k + 1", "k"), ("j", "n % 3"), ("t", "s"), ("comm", "comm")] * 2
        pairs = self.rng.sample(choices, self.rng.choice([1, 1, 1, 1, 2, 2, 3]))
        return [" = ".join(self.rng.sample([f"{before}.{a}", f"{after}.{b}"], 2)) for a, b in pairs]

    def on(self, before: str, after: str, filtered: list[str]) -> str:
        return "ON " + " AND ".join(self.join_keys(before, after) + [
            f"({self.condition(event_columns(alias + '.'), 1)})"
            for alias in filtered if self.chance(.2)])

    def joined(self) -> tuple[str, Columns]:
        rng = self.rng
        count = rng.choice([2, 2, 2, 2, 3, 3, 4 if self.wildness else 2])
        events = rng.sample(EVENTS, min(count, 3)) if self.chance(.7) else []
        events += [rng.choice(EVENTS) for _ in range(count - len(events))]
        text, columns = f"{events[0]} p", event_columns("p.")
        for n in range(1, count):
            alias, earlier = "pqrz"[n], rng.choice("pqrz"[:n])
            left = n == count - 1 and self.chance(.25 * self.wildness)
            text += f" {'LEFT ' * left}JOIN {events[n]} {alias} " + (
                f"USING ({rng.choice(['k', 'j', 'k, j', 't'])})" if count == 2 and self.chance(.15)
                else self.on(earlier, alias, [earlier, alias]))
            if self.chance(.15):
                text += f" UNLESS {rng.choice(EVENTS)} u{n} {self.on(earlier, f'u{n}', [f'u{n}'])}"
            columns += event_columns(alias + ".")
            columns.latencies.append(f"({alias}.ts - {earlier}.ts)")
            columns.keys += [f"replaced({earlier})"] * (3 * left)
        return text, columns

    def derived(self, depth: int) -> tuple[str, Columns]:
        """A subquery, a WITH name or a view, of rows or of groups."""
        source, inner = self.source(depth - 1)
        columns = Columns(["d.key", "d.one", "d.two"], ["d.key"], ["d.label"])
        key, one, label = self.rng.choice(inner.keys), self.integer(inner), self.text(inner)
        two, groups = self.integer(inner), ""
        if self.chance(.3 * self.wildness):
            one, two, groups = "count(*)", f"sum({two})", " GROUP BY 1, 4"
        elif self.chance(.3 * self.wildness):
            two = self.lag(inner)
        select = (f"SELECT {key} AS key, {one} AS one, {two} AS two, {label} AS label "
                  f"FROM {source}{self.where(inner)}{groups}")
        if self.chance(.5):
            text = f"({select}) d"
        else:
            self.definitions.append(f"named{len(self.definitions)} AS ({select})")
            text = f"named{len(self.definitions) - 1} d"
        if groups or not self.chance(.3):
            return text, columns
        text += f" JOIN {self.rng.choice(EVENTS)} e ON d.key = e.k"
        return text, columns + event_columns("e.")

    def source(self, depth: int) -> tuple[str, Columns]:
        if depth > 0 and self.chance(.12):
            return self.derived(depth)
        if self.chance(.5):
            return self.joined()
        return self.rng.choice(EVENTS), event_columns("")

    def where(self, columns: Columns) -> str:
        return f" WHERE {self.condition(columns)}" if self.chance(.55) else ""

    def key_condition(self, source: str) -> str:
        equated = re.findall(r"([pqrz]\.\w+) = ([pqrz]\.\w+)", source)
        keys = [key for pair in equated for key in pair if key[2:] in KEYS] or ["p.k"]
        return self.condition(Columns(keys, keys), 1)

    def lag(self, columns: Columns) -> str:
        partition = f"PARTITION BY {self.rng.choice(columns.keys)}" if self.chance(.8) else ""
        return f"lag({self.integer(columns, 1)}) OVER ({partition})"

    def value(self, columns: Columns) -> str:
        return self.text(columns) if self.chance(.25) else self.integer(columns)

    def aggregate(self, columns: Columns) -> str:
        rng, x = self.rng, self.integer(columns)
        return self.pick(
            (3, lambda: "count(*)"),
            (8, lambda: f"{rng.choice(['sum', 'sum', 'avg', 'min', 'max'])}({x})"),
            (1, lambda: f"count({rng.choice(['', 'DISTINCT '])}{self.value(columns)})"),
            (1.5, lambda: f"arg_{rng.choice(['min', 'max'])}({self.value(columns)}, {x})"),
            (.2 + self.wildness, lambda: f"{rng.choice(['min', 'max'])}({self.text(columns)})"),
            (1, lambda: f"histogram({x}{rng.choice(['', '', ', 1', ', 10', ', 4096'])})"),
            (.5, lambda: f"percentile({x}, {rng.choice([0, 7, 50, 90, 99.9, 100])})"),
            (.2, lambda: f"median({x})"),
            (.3, lambda: f"percentile_{rng.choice(['cont', 'disc'])}"
                         f"({rng.choice([0, .25, .5, .9, 1])}) WITHIN GROUP (ORDER BY {x})"),
        ) + (f" FILTER (WHERE {self.condition(columns, 1)})" if self.chance(.15) else "")

    def ending(self, items: list[str], probability: float) -> str:
        """ORDER BY and LIMIT. An interpolated percentile may differ in its last bit."""
        usable = [n for n, item in enumerate(items, 1)
                  if not item.startswith(("histogram", "percentile_cont"))]
        text = ""
        if usable and self.chance(probability):
            text += " ORDER BY " + ", ".join(self.some(
                lambda: self.rng.choice(["o", ""]) + str(self.rng.choice(usable))
                + self.rng.choice(["", " DESC", " DESC", " ASC"]), 2))
        return text + (f" LIMIT {self.rng.choice([1, 3, 10])}" if self.chance(.15) else "")

    def select(self) -> str:
        source, columns = self.joined() if self.tests_keys else self.source(2)
        where, distinct, tail = self.where(columns), "", ""
        if self.tests_keys:
            where += f" {'AND' if where else 'WHERE'} ({self.key_condition(source)})"
        if self.chance(.3):
            items = self.some(lambda: self.pick(
                (8, lambda: self.value(columns)), (self.wildness, lambda: self.lag(columns)),
                (self.wildness / 2, lambda: self.real(columns))), 4)
            distinct = "DISTINCT " * self.chance(.15)
            tail = self.ending(items, .2)
        else:
            keys = [self.rng.choice(columns.keys) if self.chance(.55) else self.value(columns)
                    for _ in range(self.rng.choice([0, 0, 1, 1, 1, 1, 2, 2, 3, 4]))]
            items = keys + self.some(lambda: self.aggregate(columns), 4)
            if keys:
                tail = " GROUP BY " + ", ".join(self.rng.choice([key, f"o{n}", str(n)])
                                                for n, key in enumerate(keys, 1))
            if self.chance(.15):
                tail += " HAVING " + self.rng.choice(
                    ["count(*) > 1", f"max({self.integer(columns, 1)}) > {self.constant()}"])
            if self.chance(.1):
                items.append(f"sum({self.integer(columns, 1)}) / count(*) + 1")
            tail += self.ending(items, .35)
        listed = ", ".join(f"{item} AS o{n}" for n, item in enumerate(items, 1))
        named = f"WITH {', '.join(self.definitions)} " if self.definitions else ""
        return f"{named}SELECT {distinct}{listed} FROM {source}{where}{tail}"


def query(seed: int, is_valid: Callable[[str], bool], tests_keys: bool = False) -> str:
    """Draws until a query will do: one may break the rules of types, or match no event."""
    found: Optional[str] = None
    for attempt in range(100):
        if is_valid(found := Generator(seed * 100 + attempt, tests_keys).select()):
            return found
    raise RuntimeError(f"no valid query for seed {seed}, such as {found}")
