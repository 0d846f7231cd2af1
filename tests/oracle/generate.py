"""Makes random queries over the workload's events. A seed always gives the same query."""
import re
from typing import Callable, Optional

import workload
from formulas import DURATIONS, KEYS, Columns, Formulas, event_columns

EVENTS = [f"{workload.SYSTEM}.{event}" for event in workload.EVENTS]
EVENT_PATTERNS = [f"'{workload.SYSTEM}:{glob}'" for glob in ("*", "*a", "[ab]*", "?????", "b*")]
SET_OPERATORS = ["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"]
# Their results may differ from the reference's in the last bit, so nothing is sorted by them.
INEXACT = r"\b(histogram|percentile_cont|stddev|variance|stddev_pop|var_pop|total)\("
MOST_SUBQUERIES, MOST_SIGNED = 3, 2**63 - 1


class Generator(Formulas):
    """With `tests_keys`, the query is a join whose WHERE has a term on the join's keys."""

    def __init__(self, seed: int, is_recorded: bool, tests_keys: bool):
        super().__init__(seed, is_recorded)
        self.tests_keys = tests_keys
        self.definitions: list[str] = []
        self.subqueries = 0
        self.number_name = self.one_of("ret sig")  # of a column that is compared with names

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

    def rows_of(self, source: str, inner: Columns, may_finish: bool) -> tuple[str, bool]:
        """A SELECT of the columns that `derived` names, and whether it is a stream."""
        key, one, label = self.rng.choice(inner.keys), self.integer(inner), self.text(inner)
        two, tail, times = self.integer(inner), "", inner.times or ["NULL"]
        first, last, is_stream = times[0], times[-1], not may_finish or self.chance(.4)
        if is_stream:
            two = self.lag(inner) if may_finish and self.chance(.3 * self.wildness) else two
        elif self.chance(.6):
            one, two, tail = "count(*)", f"sum({two})", " GROUP BY 1, 4, 5"
            first, last = f"min({first})", f"max({last})"
        elif self.chance(.5):
            two = self.window(inner, True)
        else:
            tail = f" ORDER BY {self.sort_key('2')}, 1, 3, 4, 5, 6, 7 LIMIT {self.one_of('5 30')}"
        number = f"{self.rng.choice(inner.keys)}{self.rng.choice(['', ' - 3'])}"
        # Whether the label is cut would depend on whether the subquery's column is read.
        if "SELECT" in one + two and not tail.startswith(" GROUP BY"):
            label = f"rtrim(substr({label}, 1, 200))"
        return (f"SELECT {key} AS key, {one} AS one, {two} AS two, {label} AS label, "
                f"({number})::s32 AS {self.number_name}, {first} AS ts, {last} AS done "
                f"FROM {source}{self.where(inner)}{tail}"), is_stream and bool(inner.times)

    def named(self, select: str, alias: str, names: str = "") -> str:
        if self.chance(.5):
            return f"({select}) {alias}{names}"
        self.definitions.append(f"named{len(self.definitions)}{names} AS ({select})")
        return f"named{len(self.definitions) - 1} {alias}"

    def derived(self, depth: int, alias: str, may_finish: bool) -> tuple[str, Columns]:
        """A subquery or a WITH name, which may be a set operation. Only a stream has times."""
        select, is_stream = self.rows_of(*self.source(depth - 1), may_finish)
        while self.chance(.3):
            other, streams = self.rows_of(*self.source(0), may_finish)
            op = self.rng.choice(SET_OPERATORS) if may_finish else "UNION ALL"
            select = f"SELECT * FROM ({select})" if " LIMIT " in select else select
            select += f" {op} " + (f"({other})" if " LIMIT " in other else other)
            is_stream &= streams and op == "UNION ALL"
        p = alias + "."
        return self.named(select, alias), Columns(
            [p + "key", p + "one", p + "two"], [p + "key"], [p + "label"],
            times=[p + "ts", p + "done"] * is_stream, named=[p + self.number_name])

    def constants(self, alias: str) -> tuple[str, Columns]:
        """The last row gives each column a type that no other operand can change."""
        rows = self.some(lambda: f"({self.one_of('0 1 2 3 NULL 4294967295')}, "
                                 f"{self.constant(MOST_SIGNED)}, {self.string()})", 5)
        rows.append("(-1, -2, 'red')")
        return self.named("VALUES " + ", ".join(rows), alias, "(key, one, label)"), Columns(
            [f"{alias}.key", f"{alias}.one"], [f"{alias}.key"], [f"{alias}.label"])

    def finished(self, alias: str) -> tuple[str, Columns]:
        while self.chance(.65):
            definitions = list(self.definitions)
            text, columns = self.derived(1, alias, True)
            if not columns.times:
                return text, columns
            self.definitions = definitions
        return self.constants(alias)

    def stream(self, alias: str) -> tuple[str, Columns]:
        if self.chance(.3 * self.wildness + .1):
            return self.derived(1, alias, False)
        if self.chance(.15):
            p = alias + "."
            return f"{self.rng.choice(EVENT_PATTERNS)} {alias}", Columns(
                [p + "ts", p + "cpu", p + "pid"], [p + "cpu", p + "pid"], [p + "event", p + "comm"],
                times=[p + "ts"])
        return f"{self.rng.choice(EVENTS)} {alias}", event_columns(alias + ".")

    def equality(self, a: Columns, b: Columns) -> str:
        if self.chance(.15):
            return f"{self.rng.choice(a.texts)} = {self.rng.choice(b.texts)}"
        return f"{self.rng.choice(a.keys)} = {self.rng.choice(b.keys)}"

    def with_finished(self) -> tuple[str, Columns]:
        """Ordinary joins. A stream may stand on either side."""
        first = self.rng.choice([self.stream, self.stream, self.finished])("a")
        tables = [first] + [self.finished(alias) for alias in "bc"[:self.rng.choice([1, 1, 2])]]
        self.rng.shuffle(tables)
        text, columns = tables[0]
        for table, more in tables[1:]:
            on = self.equality(columns, more)
            if self.chance(.4):
                on += f" {self.one_of('AND AND AND OR')} ({self.condition(columns + more, 1)})"
            is_small = len(tables) == 2 and "(key, one" in text + table
            text += f"{self.rng.choice([',', ' CROSS JOIN'])} {table}" if is_small and self.chance(
                .5) else f" {self.one_of('INNER LEFT')} JOIN {table} ON {on}"
            columns += more
        columns.times = []
        return text, columns

    def by_time(self) -> tuple[str, Columns]:
        """A span join or a lookup."""
        rng = self.rng
        text, before = self.joined() if self.chance(.3) else self.stream("a")
        table, after = self.stream("s")
        own, other = rng.choice(after.times), rng.choice(before.times)
        # Rows that wait for a subquery are in no span, and with no key that is a cross join.
        on = [self.equality(before, after)] * (self.chance(.85) or self.subqueries > 0)
        on += [f"({self.condition(side, 1)})" for side in (before, after) if self.chance(.2)]
        is_lookup, left = self.chance(.5), "LEFT " * self.chance(.1 + .3 * self.wildness)
        if is_lookup:
            on.append(rng.choice([f"{other} >= {own}", f"{other} > {own}", f"{own} <= {other}",
                                  f"{other} >= {own} + {rng.choice(DURATIONS)}"]))
        else:
            low, high = (f"{time} {sign} {rng.choice(DURATIONS)}" if self.chance(.6) else time
                         for time, sign in ((before.times[0], "-"), (before.times[-1], "+")))
            on.append(rng.choice([f"{own} BETWEEN {low} AND {high}",
                                  f"{after.times[-1]} > {low} AND {high} >= {after.times[0]}"]))
            on += [f"({self.condition(before + after, 1)})"] * self.chance(.2)
        rng.shuffle(on)
        text += f" {'ASOF ' * is_lookup}{left}JOIN {table} ON {' AND '.join(on)}"
        columns = before + after
        columns.keys = [key for key in columns.keys if "replaced" not in key]
        columns.latencies.append(f"({own} - {other})")
        columns.times = before.times if is_lookup and not left and self.chance(.5) else []
        if columns.times and self.chance(.3):
            text += f" JOIN {rng.choice(EVENTS)} e ON e.k = {rng.choice(columns.keys)}"
            columns += event_columns("e.")
        return text, columns

    def of_derived(self, depth: int) -> tuple[str, Columns]:
        text, columns = self.derived(depth, "d", self.chance(.3 + .5 * self.wildness))
        if not columns.times or not self.chance(.3):
            return text, columns
        text += f" JOIN {self.rng.choice(EVENTS)} e ON d.key = e.k"
        return text, columns + event_columns("e.")

    def source(self, depth: int) -> tuple[str, Columns]:
        more, wild = depth > 0, self.wildness
        makers: list[Callable[[], tuple[str, Columns]]] = [
            lambda: (self.rng.choice(EVENTS), event_columns("")), self.joined,
            lambda: self.of_derived(depth), self.by_time, self.with_finished,
            lambda: self.stream("a")]
        return self.rng.choices(makers, [4, 4, more * (.6 + 2 * wild), more * (.3 + 3 * wild),
                                         more * (.1 + 3 * wild), more * (.3 + wild)])[0]()

    def subquery(self, is_single: bool, is_text: bool = False) -> str:
        self.subqueries += 1
        if self.subqueries > MOST_SUBQUERIES or self.chance(.2):
            return "(VALUES ({}), (NULL), ({}))".format(
                *(self.string(), "'abc '") if is_text else (self.constant(MOST_SIGNED), -1))
        source, columns = self.source(0)
        value = self.text(columns) if is_text else self.integer(columns, 1)
        if is_single and self.chance(.8):
            value = f"{self.one_of('min max' if is_text else 'min max sum count')}({value})"
        return f"(SELECT {value} FROM {source}{self.where(columns)})"

    def where(self, columns: Columns) -> str:
        return f" WHERE {self.condition(columns)}" if self.chance(.55) else ""

    def key_condition(self, source: str) -> str:
        equated = re.findall(r"([pqrz]\.\w+) = ([pqrz]\.\w+)", source)
        keys = [key for pair in equated for key in pair if key[2:] in KEYS] or ["p.k"]
        return self.condition(Columns(keys, keys), 1)

    def ending(self, items: list[str], probability: float) -> str:
        """ORDER BY, LIMIT and OFFSET. Rows in no stated order need a sort by every result."""
        rng, text = self.rng, ""
        usable = [n for n, item in enumerate(items, 1) if not re.search(INEXACT, item)]
        if usable and self.chance(probability):
            keys = rng.sample(usable, len(usable) if self.chance(.3) else min(
                len(usable), rng.randint(1, 2)))
            text += " ORDER BY " + ", ".join(self.sort_key(rng.choice(["o", ""]) + str(n))
                                             for n in keys)
        if self.chance(.15):
            text += rng.choice([" LIMIT {}", " LIMIT {}", " LIMIT {} OFFSET {}", " LIMIT {}, {}",
                                " OFFSET {}"]).format(*rng.choices([1, 3, 10], k=2))
        return text

    def listing(self, columns: Columns) -> tuple[str, list[str], str]:
        """What comes before the results, the results, and what follows WHERE."""
        wild = self.wildness
        items = self.some(lambda: self.pick(
            (8, lambda: self.value(columns)), (wild, lambda: self.lag(columns)),
            (.3 + 3 * wild, lambda: self.window(columns)), (wild, lambda: self.real(columns))), 4)
        is_distinct = self.chance(.15) and not re.search(INEXACT, str(items))
        head = "DISTINCT " if is_distinct else "ALL " * self.chance(.05)
        return head, items, self.ending(items, .2)

    def grouping(self, columns: Columns) -> tuple[str, list[str], str]:
        keys = [self.rng.choice(columns.keys) if self.chance(.55) else self.value(columns)
                for _ in range(self.rng.choice([0, 0, 1, 1, 1, 1, 2, 2, 3, 4]))]
        items, tail = keys + self.some(lambda: self.aggregate(columns), 4), ""
        if keys:
            tail = " GROUP BY " + ("ALL" if self.chance(.1) else ", ".join(
                self.rng.choice([key, f"o{n}", str(n)]) for n, key in enumerate(keys, 1)))
        if self.chance(.15):
            tail += " HAVING " + self.pick(
                (2, lambda: "count(*) > 1"), (1, lambda: f"count(*) * 9 > {self.subquery(True)}"),
                (2, lambda: f"max({self.integer(columns, 1)}) > {self.constant()}"))
        if self.chance(.1):
            items.append(f"sum({self.integer(columns, 1)}) / count(*) + 1")
        if keys and self.chance(.15):
            totals = ["count(*)", f"sum({self.integer(columns, 0)})"]
            labels = [f"min({self.text(columns, 0)})"]
            items.append(self.window(Columns(totals, [key for key in keys if key in columns.keys]
                                             + ["count(*) % 2"], labels)))
        return "", items, tail + self.ending(items, .35)

    def compound(self) -> str:
        """Few values, so that the operands have some in common."""
        is_wide, text = self.chance(.5), ""
        for n in range(self.rng.choice([2, 2, 3])):
            source, columns = self.source(self.chance(.3))
            key = self.rng.choice(columns.keys) if self.chance(.7) else self.integer(columns, 1)
            text += (f" {self.rng.choice(SET_OPERATORS)} " * (n > 0) + f"SELECT {key} AS o1"
                     + f", {self.text(columns)} AS o2" * is_wide
                     + f" FROM {source}{self.where(columns)}" + " GROUP BY ALL" * self.chance(.15))
        return text + self.ending(["", ""][:1 + is_wide], .3)

    def simple(self) -> str:
        source, columns = self.joined() if self.tests_keys else self.source(2)
        where = self.where(columns)
        if self.tests_keys:
            where += f" {'AND' if where else 'WHERE'} ({self.key_condition(source)})"
        head, items, tail = self.listing(columns) if self.chance(.3) else self.grouping(columns)
        listed = ", ".join(f"{item} AS o{n}" for n, item in enumerate(items, 1))
        return f"SELECT {head}{listed} FROM {source}{where}{tail}"

    def select(self) -> str:
        is_compound = self.chance(.02 + .15 * self.wildness) and not self.tests_keys
        body = self.compound() if is_compound else self.simple()
        named = f"WITH {', '.join(self.definitions)} " if self.definitions else ""
        return "".join(self.parameters) + named + body


def query(seed: int, is_valid: Callable[[str], bool], is_recorded: bool,
          tests_keys: bool = False) -> str:
    """Draws until a query will do: one may break the rules of types, or match no event."""
    found: Optional[str] = None
    for attempt in range(100):
        if is_valid(found := Generator(seed * 100 + attempt, is_recorded, tests_keys).select()):
            return found
    raise RuntimeError(f"no valid query for seed {seed}, such as {found}")
