"""Makes random expressions over the columns that it is given."""
import random
from dataclasses import dataclass, field
from typing import Callable

import workload
from workload import EDGES, TEXTS, WORDS

KEYS = ["k", "j", "b", "common_pid", "cpu", "i"]
PATTERNS = {"LIKE": ["a%", "%c", "%b%", "a_c", "_", "%", "", "1%", "!%", "a*c", "a?c", "[a]",
                     "a\\b", "%e%", "re_", "%'%", '%"%', "L%d", "L%f", "gr__", "w%", "%  ", "__"],
            "GLOB": ["a*", "*c", "*b*", "a?c", "?", "*", "", "1*", "!*", "[a-c]*", "[^a]*", "[!r]*",
                     "a[*]c", "a\\b", "*[0-9]", "r?d*", "L*e?", "[[]*", "a%c", "*o*o*", "*e"]}
CASTS = "s8 u8 s16 u16 s32 u32 s64 u64 int long integer bigint smallint".split()
# In each, the first match that a backtracking matcher finds is also the longest.
REGEXPS = ["^a", "c$", "(b+)", "([a-c]+)", r"(\d+)", "^(.)(.)", "e+n?", "(?i)abc", r"\w+ \w+", "^$",
           "(r|g)(e|r)", "L{3}a", r"\s", "[^a-z]+"]
DURATIONS = ["0", "40us", "1ms", "20ms", "INTERVAL '1 ms'", "INTERVAL '1 second 5 ms'",
             "INTERVAL 300 microseconds"]
COMPARISONS = ["=", "!=", "<", "<=", ">", ">=", "==", "<>"]


@dataclass
class Columns:
    integers: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # integers with few values
    texts: list[str] = field(default_factory=list)
    latencies: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)  # of a row's events, in their order
    named: list[str] = field(default_factory=list)  # called ret or sig
    stacks: list[str] = field(default_factory=list)

    def __add__(self, other: "Columns") -> "Columns":
        return Columns(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))


def event_columns(prefix: str) -> Columns:
    return Columns([prefix + name for name in [*workload.NUMBERS, "x", "u", "m", "ts", "cpu"]],
                   [prefix + name for name in KEYS],
                   [prefix + name for name in ("s", "s", "t", "t", "comm")], times=[prefix + "ts"],
                   stacks=[prefix + "stack"])


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Formulas:
    """`wildness` weighs the parts of the language that triggers can seldom run."""

    def __init__(self, seed: int, is_recorded: bool):
        self.rng = random.Random(seed)
        # What only a recording can check has draws of its own, so the rest is as in a live query.
        self.recorded = random.Random(f"recorded {seed}") if is_recorded else None
        self.wildness = self.rng.choice([0, 0, 0, .2, .5, 1])
        self.parameters: list[str] = []

    def subquery(self, is_single: bool, is_text: bool = False) -> str:
        raise NotImplementedError

    def one_of(self, words: str) -> str:
        return self.rng.choice(words.split())

    def maybe_parameter(self, value: str) -> str:
        if not self.chance(.04):
            return value
        self.parameters.append(f"SET $p{len(self.parameters)} = {value}; ")
        return f"$p{len(self.parameters) - 1}"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *options: tuple[float, Callable[[], str]]) -> str:
        weights, makers = zip(*options)
        return str(self.rng.choices(makers, weights)[0]())

    def some(self, make: Callable[[], str], most: int) -> list[str]:
        return [make() for _ in range(self.rng.randint(1, most))]

    def constant(self, most: int = 2**64 - 1) -> str:
        value = self.rng.choice(EDGES + [2**64 - 1] if self.chance(.5) else range(-2, 12))
        value = min(max(value, -2**63), most)
        return self.maybe_parameter(hex(value) if value > 0 and self.chance(.1) else str(value))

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
            (wild / 3, lambda: f"CAST({self.text(columns, 0)} AS {rng.choice(CASTS)})"),
            (.3, lambda: f"({inner()})::{rng.choice(CASTS + ['numeric', 'decimal(9, 2)'])}"),
            (.2, lambda: rng.choice(["(+ {})", "floor({})", "ceil({})"]).format(inner())),
            (.7, lambda: f"time_bucket({rng.choice(['1', '10', '1024', *DURATIONS[1:]])}, "
                         f"{inner()})"),
            (.3 + wild, lambda: f"{self.one_of('min max least greatest')}({inner()}, "
                                f"{', '.join(self.some(operand, 2))})"),
            (.2 + wild, lambda: f"{self.one_of('nullif nullif ifnull')}({inner()}, {operand()})"),
            (.2 + wild / 2, lambda: f"iif({test()}, {', '.join(self.some(operand, 2))})"),
            (wild, lambda: f"length({self.text(columns, depth - 1)})"),
            (wild / 2, lambda: f"instr({self.text(columns, depth - 1)}, {self.piece(columns)})"),
            (wild / 2, lambda: f"CAST({self.real(columns)} AS {rng.choice(CASTS)})"),
            (wild / 2, lambda: self.subquery(True)))

    def otherwise(self, value: str) -> str:
        return f"ELSE {value} " if self.chance(.7) else ""

    def real(self, columns: Columns) -> str:
        x = self.integer(columns, 1)
        return self.pick(
            (1, lambda: f"CAST({x} AS {self.one_of('real float double')})"),
            (2, lambda: f"(({x}) {self.rng.choice('+-*/')} 2.5)"),
            (1, lambda: f"{self.one_of('floor ceil round sqrt')}(({x}) % 9999 / 4.0)"),
            (.5, lambda: f"round(({x}) % 9999 / 16.0, {self.rng.randint(-1, 4)})"),
            (.5, lambda: f"sqrt({x})"),
            (.5, lambda: f"pow({x}, {self.one_of('0 2 3 0.5 -1')})"))

    def piece(self, columns: Columns) -> str:
        return self.text(columns, 0) if self.chance(.2) else quoted(
            self.rng.choice(["", "a", "b", " ", "e", "ab", "LL", "ö", "本", ",", "a "]))

    def made_text(self, columns: Columns, depth: int) -> str:
        rng, text = self.rng, self.text(columns, depth - 1)

        def place() -> str:
            return f"{rng.choice(columns.keys)} % 5" if self.chance(.3) else str(rng.randint(-4, 5))

        def piece() -> str:
            return self.piece(columns)

        pattern = rng.choice(REGEXPS)
        return self.pick(
            (2, lambda: f"substr({text}, {', '.join(self.some(place, 2))})"),
            (2, lambda: f"{self.one_of('lower upper trim ltrim rtrim')}({text})"),
            (1, lambda: f"{self.one_of('trim ltrim rtrim')}({text}, {piece()})"),
            (1, lambda: f"replace({text}, {piece()}, {piece()})"),
            (1, lambda: f"concat({text}, {self.value(columns, depth - 1)}, {piece()})"),
            (1.5, lambda: f"({text} || {rng.choice([piece(), rng.choice(columns.integers)])})"),
            (1, lambda: f"split_part({text}, {piece()}, {self.one_of('1 2 3 -1 -2')})"),
            (1, lambda: f"regexp_extract({text}, {quoted(pattern)}"
                        f"{', 1' * ('(' in pattern.replace('(?', '') and self.chance(.6))})"),
            (1, lambda: f"printf('{self.one_of('%d %5d %-4d| %05d %+d %,d %x %#x %o %u')}:"
                        f"{self.one_of('%s %.2s %8s %-6s| %q')}', "
                        f"{self.integer(columns, 0)}, {text})"),
            (.3, lambda: f"printf('{self.one_of('%f %.1f %9.3f %e %g')}', "
                         f"{self.integer(columns, 0)} % 9999 / 7.0)"),
            (.3, lambda: f"CAST({self.integer(columns, 0)} % 9999 / 7.0 AS varchar(3))"),
            (1, lambda: f"{self.one_of('nullif min max least greatest')}({text}, {self.string()})"),
            (.3, lambda: self.subquery(True, True)))

    def or_recorded(self, text: str, columns: Columns) -> str:
        rng = self.recorded
        if not rng or rng.random() > .04:
            return text
        if columns.stacks and rng.random() < .6:
            return f"{rng.choice(columns.stacks)}[{rng.randrange(5)}]"
        return f"datetime({rng.choice(columns.times * 4 + columns.integers)})"

    def text(self, columns: Columns, depth: int = 1) -> str:
        if columns.texts and (depth <= 0 or not self.chance(.45 * self.wildness)):
            return self.or_recorded(self.rng.choice(columns.texts), columns)
        return self.pick(
            (8 * bool(columns.texts), lambda: self.made_text(columns, depth)),
            (1, lambda: f"hex({self.integer(columns, depth - 1)})"),
            (1, lambda: f"CAST({self.integer(columns, depth - 1)} AS text)"),
            (1, lambda: f"coalesce(syscall_name({self.rng.choice(columns.keys)} % 300), 'none')"),
            (1, lambda: f"errno_name({self.rng.choice(columns.integers)} % 11)"),
            (depth, lambda: f"CASE WHEN {self.condition(columns, 0)} THEN {self.text(columns, 0)} "
                            f"{self.otherwise(self.string())}END"))

    def string(self) -> str:
        text = quoted(self.rng.choice(self.rng.choice([TEXTS, WORDS, workload.NAMES])))
        return f"lower({text})" if self.chance(.05) else self.maybe_parameter(text)

    def by_name(self, column: str) -> str:
        names = ("'EPERM' 'ENOENT' 'ESRCH' 'EINTR' 'EIO'" if column.endswith("ret") else
                 "'SIGHUP' 'SIGINT' 'SIGQUIT' 'SIGKILL'")
        form = self.rng.choice(["{0} = {1}", "{1} != {0}", "{0} IN ({1}, {2})"])
        return form.format(column, self.one_of(names), self.one_of(names))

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
            (.2 + wild / 2, lambda: f"{integer()} {compare} {rng.choice(['2.5', '-0.5', '3.0'])}"),
            (8 * bool(columns.named), lambda: self.by_name(rng.choice(columns.named))),
            (.5, lambda: f"(({integer()}) IS {maybe_not}{rng.choice(['', 'DISTINCT FROM '])}"
                         f"({rng.choice([integer(), self.constant()])}))"),
            (.3, lambda: f"(({integer()}) " + rng.choice(
                ["IS TRUE)", "IS NOT TRUE)", "IS FALSE)", "ISNULL)", "NOTNULL)"])),
            (.5, lambda: f"{self.text(columns)} {maybe_not}ILIKE "
                         f"{quoted(rng.choice(PATTERNS['LIKE']))}"),
            (.3, lambda: f"{self.text(columns)} {maybe_not}{self.one_of('LIKE ILIKE')} "
                         f"'{self.one_of('a/%c a/_% %/%% _/__ a//%')}' ESCAPE '/'"),
            (wild, lambda: f"{self.text(columns)} {maybe_not}REGEXP {quoted(rng.choice(REGEXPS))}"),
            (wild, lambda: f"({integer()}) {maybe_not}IN {self.subquery(False)}"),
            (wild / 3, lambda: f"{self.text(columns)} {maybe_not}IN {self.subquery(False, True)}"),
            (wild / 3, lambda: f"({maybe_not}EXISTS {self.subquery(False)})"))

    def value(self, columns: Columns, depth: int = 2) -> str:
        if self.chance(.25):
            return self.text(columns, min(depth, 1))
        return self.integer(columns, depth)

    def sort_key(self, key: str) -> str:
        return (key + self.rng.choice(["", " DESC", " DESC", " ASC"])
                + self.rng.choice(["", "", "", " NULLS FIRST", " NULLS LAST"]))

    def lag(self, columns: Columns) -> str:
        partition = f"PARTITION BY {self.rng.choice(columns.keys)}" if self.chance(.8) else ""
        order = f" ORDER BY {columns.times[-1]}" if columns.times and self.chance(.2) else ""
        return f"lag({self.integer(columns, 1)}) OVER ({partition}{order})"

    def window(self, columns: Columns, is_integer: bool = False) -> str:
        rng, x = self.rng, self.integer(columns, 1)
        call = self.pick(
            (3, lambda: self.one_of("row_number() rank() dense_rank()")),
            (2, lambda: f"{self.one_of('lag lead')}({x}"
                        f"{rng.choice(['', ', 0', ', 2', f', 1, {self.constant()}'])})"),
            (1, lambda: f"{self.one_of('sum min max count')}({x})"),
            (1 - is_integer, lambda: f"{self.one_of('lag lead')}({self.text(columns)})"),
            (4 - 4 * is_integer, lambda: self.aggregate(columns)))
        partition = self.some(lambda: rng.choice(columns.keys + columns.texts[:1]), 2)
        order = self.some(lambda: self.sort_key(self.value(columns, 1)), 2)
        return (f"{call} OVER (" + f"PARTITION BY {', '.join(partition)} " * self.chance(.6)
                + f"ORDER BY {', '.join(order)}" * self.chance(.7) + ")")

    def aggregate(self, columns: Columns) -> str:
        rng, x, wild = self.rng, self.integer(columns), self.wildness
        spreads = "total stddev variance stddev_pop var_pop"
        return self.pick(
            (3, lambda: "count(*)"),
            (8, lambda: f"{rng.choice(['sum', 'sum', 'avg', 'min', 'max'])}({x})"),
            (1, lambda: f"count({rng.choice(['', 'DISTINCT '])}{self.value(columns)})"),
            (1.5, lambda: f"arg_{rng.choice(['min', 'max'])}({self.value(columns)}, {x})"),
            (.2 + self.wildness, lambda: f"{rng.choice(['min', 'max'])}({self.text(columns)})"),
            (1, lambda: f"histogram({x}{rng.choice(['', '', ', 1', ', 10', ', 4096'])})"),
            (.5, lambda: f"percentile({x}, {rng.choice([0, 7, 50, 90, 99.9, 100])})"),
            (.2, lambda: f"median({x})"),
            (.7, lambda: f"{self.one_of('sum avg min count median histogram ' + spreads)}"
                         f"({self.one_of('DISTINCT DISTINCT ALL')} {x})"),
            (.7, lambda: f"{self.one_of(spreads)}({rng.choice([x, rng.choice(columns.keys)])})"),
            (wild, lambda: f"group_concat(DISTINCT {self.value(columns)})"),
            (wild, lambda: f"{self.one_of('group_concat string_agg')}({self.value(columns)}, "
                           f"{rng.choice([quoted(''), quoted(' | ')])})"),
            (.3, lambda: f"percentile_{rng.choice(['cont', 'disc'])}"
                         f"({rng.choice([0, .25, .5, .9, 1])}) WITHIN GROUP (ORDER BY {x})"),
        ) + (f" FILTER (WHERE {self.condition(columns, 1)})" if self.chance(.15) else "")
