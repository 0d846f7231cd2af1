"""Answers a query with SQLite, one temporary table for each step."""
import fnmatch
import functools
import itertools
import json
import re
import sqlite3
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Optional

import functions
from clauses import Clauses, is_subquery, meets_subquery
from events import Event, Format
from expressions import Typed, common_type, comparable, converted, translate
from functions import HISTOGRAM, TEXT, UNSIGNED
from relation import CONSTANT, FINISHED, STREAM, Relation, Source
from syntax import Expr, Invalid, Join, Select, SetOperation, Table, parse, parts

THE_END = 2**62
VIEWS = parse(Path(__file__).with_name("views.sql").read_text()).named
INEQUALITIES = ("<", "<=", ">", ">=")
COMMON_TYPES = {"common_timestamp": Typed("", UNSIGNED), "common_cpu": Typed("", UNSIGNED),
                "common_comm": Typed("", TEXT)}
FRAMES = [f"stack[{n}]" for n in range(5)]


@dataclass
class Answer:
    rows: list[list[Any]]
    ordered: bool


@dataclass
class Side:
    """The rows that take part in a join, and their keys."""
    rows: Relation
    keys: list[Typed] = field(default_factory=list)
    cpus: list[str] = field(default_factory=list)  # of each key's event
    tests: list[str] = field(default_factory=lambda: ["1"])

    def key_list(self, other: "Side") -> list[str]:
        return [key.through_join() for key in self.keys] + [
            f"CASE WHEN {key.sql} = 0 THEN {cpu} ELSE -1 END"
            for key, cpu, peer in zip(self.keys, self.cpus, other.keys)
            if key.is_task or peer.is_task]


def terms(condition: Optional[Expr]) -> list[Expr]:
    if condition and condition.op == "AND":
        return terms(condition.args[0]) + terms(condition.args[1])
    return [condition] if condition else []


def sides(before: Relation, after: Relation, condition: list[Expr]) -> tuple[Side, Side]:
    start, end = Side(before), Side(after)
    both = Relation("", before.sources + after.sources, before.using)

    def side_of(expr: Expr) -> Optional[Side]:
        aliases, last = both.mentions(expr), after.sources[0].alias
        # A constant hides no start, which a LEFT JOIN would show.
        return end if aliases <= {last} else start if last not in aliases else None

    for term in condition:
        if side := side_of(term):
            side.tests.append(translate(term, both.resolve).truth())
            continue
        if term.op != "=" or not all(map(side_of, term.args)):
            raise Invalid("ON takes keys, and conditions on one side")
        for arg in term.args:
            side = end if side_of(arg) is end else start
            side.keys.append(translate(arg, both.resolve))
            side.cpus.append(both.home(arg) or side.rows.cpus()[-1])
        comparable([start.keys[-1], end.keys[-1]])
    return start, end


class Reference:
    def __init__(self, formats: list[Format], events: list[Event]):
        self.db = functions.connect()
        self.formats = {format_.name: format_ for format_ in formats}
        self.events = events
        self.loaded: set[str] = set()
        self.made: list[str] = []
        self.numbers = itertools.count()
        self.words: Optional[set[str]] = None  # of the query; no other field can be of use
        self.last: tuple[str, Answer] = "", Answer([], True)

    def answer(self, text: str) -> Answer:
        if text != self.last[0]:
            self.last = text, self.work_out(text)
        return self.last[1]

    def work_out(self, text: str) -> Answer:
        words = set(re.findall(r"\w+", text.lower()))
        is_wide = re.search(r"(?i)(select|distinct|all|[,.])\s*\*", text) or words & set(VIEWS)
        self.words = None if is_wide else words
        self.db.execute("BEGIN")
        try:
            result = self.select(parse(text), VIEWS)
            columns = result.columns()
            rows = self.db.execute(f"SELECT {', '.join(column.sql for column in columns)} "
                                   f"FROM {result.table} ORDER BY ord").fetchall()
        finally:
            while self.made:
                self.db.execute(f"DROP TABLE {self.made.pop()}")
            self.db.execute("COMMIT")
        return Answer([[json.loads(value) if column.type == HISTOGRAM and value
                        else functions.load(value) for column, value in zip(columns, row)]
                       for row in rows], result.ordered)

    def make(self, sql: str, is_constant: bool = False) -> str:
        name = f"t{next(self.numbers)}"
        if is_constant:
            sql = sql.replace("compute(", "checked_compute(").replace("exact_sum(", "checked_sum(")
        try:
            self.db.execute(f"CREATE TABLE {name} AS {sql}")
        except sqlite3.OperationalError as error:
            if "checked_" in sql and "user-defined" in str(error):
                raise Invalid("an overflow, where no event is read") from error
            raise
        self.made.append(name)
        return name

    def fresh(self, like: Typed) -> Typed:
        return Typed(f"c{next(self.numbers)}", like.settled(), like.is_task)

    def load(self, name: str) -> dict[str, Typed]:
        """Makes the table of an event, and returns its columns."""
        if name not in self.formats:
            raise Invalid(f"no table {name}")
        kinds = COMMON_TYPES | {f.name: Typed("", f.type, f.is_task)
                                for f in self.formats[name].fields}
        kinds |= dict.fromkeys(FRAMES, Typed("", TEXT))
        if name not in self.loaded:
            self.loaded.add(name)
            self.db.execute(f"CREATE TABLE {name} (at, {', '.join(map(repr, kinds))})")
            self.db.executemany(
                f"INSERT INTO {name} VALUES (?{', ?' * len(kinds)})",
                ([at, event.time, event.cpu, event.comm, *map(functions.store, event.values),
                  *(event.stack + (None,) * len(FRAMES))[:len(FRAMES)]]
                 for at, event in enumerate(self.events) if event.format.name == name))
        return kinds

    def scan(self, name: str, alias: str) -> Relation:
        if ":" in name:
            names = [each for each, format_ in self.formats.items()
                     if fnmatch.fnmatchcase(f"{format_.system}:{each}", name)]
            if not names:
                raise Invalid(f"no event matches {name}")
            pid, *_ = [self.load(each)["common_pid"] for each in names]
            kinds = COMMON_TYPES | {"common_pid": pid, "event": Typed("", TEXT)}
            rows = "({})".format(" UNION ALL ".join(
                f"SELECT at, {', '.join(list(kinds)[:-1])}, '{each}' AS event FROM {each}"
                for each in names))
        else:
            names, rows, kinds = [name], name, self.load(name)
        columns = {column: self.fresh(kind) for column, kind in kinds.items()
                   if self.words is None or column.startswith("common_")
                   or column.partition("[")[0] in self.words}
        renamed = ", ".join(f'"{column}" AS {typed.sql}' for column, typed in columns.items())
        table = self.make(f"SELECT at, at AS ord, {renamed} FROM {rows}")
        star = ["common_timestamp", "common_cpu"] + list(kinds)[3:-len(FRAMES)]
        return Relation(table, [Source(alias, columns, star, [columns["common_cpu"].sql], name)],
                        end=columns["common_timestamp"].sql, events=frozenset(names))

    def table(self, table: Table, named: dict[str, Select]) -> Relation:
        source = table.source
        if source is None:
            return Relation("(SELECT 0 AS at, 0 AS ord)", [Source("", {}, [], [])], timing=CONSTANT,
                            in_time_order=False, cuts=False)
        if isinstance(source, SetOperation):
            return self.combine(source.op, self.select(source.first, named),
                                self.select(source.second, named))
        if isinstance(source, str):
            if source not in named:
                return self.scan(source, table.alias)
            source, named = named[source], {n: s for n, s in named.items() if n != source}
        rows = self.select(source, named)
        rows.sources[0].alias = table.alias
        return rows

    def combine(self, op: str, first: Relation, second: Relation) -> Relation:
        both = first, second
        if len(first.columns()) != len(second.columns()):
            raise Invalid(f"the operands of {op} differ in width")
        columns = [self.fresh(Typed("", common_type([a, b]), a.is_task and b.is_task))
                   for a, b in zip(first.columns(), second.columns())]
        names = dict(zip(first.sources[0].columns, columns))
        listed, cpu = ", ".join(column.sql for column in columns), f"c{next(self.numbers)}"

        def values(rows: Relation) -> str:
            cuts = op != "UNION ALL" and rows.timing == STREAM and rows.cuts
            return ", ".join(
                f"{Typed(converted(own, column.type), column.type).as_key(cuts)} AS {column.sql}"
                for own, column in zip(rows.columns(), columns))

        timing = first.timing if first.timing == second.timing else FINISHED
        result = Relation("", [Source("", names, list(names), [])], timing=timing, cuts=False,
                          in_time_order=False, events=first.events | second.events)
        if op != "UNION ALL":
            operands = f" {op} ".join(f"SELECT {values(rows)} FROM {rows.table}" for rows in both)
            return replace(result, timing=FINISHED if timing else CONSTANT, table=self.make(
                f"SELECT {THE_END} AS at, row_number() OVER (ORDER BY {listed}) AS ord, {listed} "
                f"FROM ({operands})"))
        operands = " UNION ALL ".join(
            f"SELECT at, {n} AS side, ord, {(rows.cpus() or ['NULL'])[-1]} AS {cpu}, "
            f"{values(rows)} FROM {rows.table}" for n, rows in enumerate(both))
        result.table = self.make(f"""
            SELECT at, row_number() OVER (ORDER BY {'at, ' * (timing == STREAM)} side, ord) AS ord,
                   {cpu}, {listed} FROM ({operands})""")
        if timing != STREAM:
            may_stream = any(rows.timing == STREAM or rows.may_stream for rows in both)
            return replace(result, may_stream=may_stream,
                           ordered=first.ordered and second.ordered and not may_stream)
        # Two rows of one event come in no stated order.
        in_order = first.in_time_order and second.in_time_order and not first.events & second.events
        result.sources[0].cpus, result.sources[0].homes = [cpu], dict.fromkeys(names, cpu)
        ends = [column.sql for column, a, b in zip(columns, first.columns(), second.columns())
                if (a.sql, b.sql) == (first.end, second.end)]
        return replace(result, in_time_order=in_order, ordered=in_order, end="".join(ends[:1]),
                       cuts=first.cuts and second.cuts)

    def discarded(self, before: Relation, join: Join, named: dict[str, Select]) -> str:
        """For each start, the first later event that UNLESS names."""
        if not join.unless:
            return "NULL"
        start, unless = sides(before, self.table(join.unless[0], named), terms(join.unless[1]))
        keys = unless.key_list(start)
        table = self.make(f"SELECT at AS u_at, {numbered(keys, 'u')} FROM {unless.rows.table} "
                          f"WHERE {' AND '.join(unless.tests)}")
        tests = [f"u{n} = {key}" for n, key in enumerate(start.key_list(unless))] + start.tests
        return f"(SELECT min(u_at) FROM {table} WHERE u_at > at AND {' AND '.join(tests)})"

    def pair(self, start: Side, end: Side, left: bool, discarded: str) -> Relation:
        """A start's fate is decided by the next row of its key, be that an end or a start."""
        if not (start.rows.in_time_order and end.rows.in_time_order and start.keys):
            raise Invalid("a pairing takes events in time order, and a key")
        keys = [f"k{n}" for n in range(len(start.key_list(end)))]
        keyless = " OR ".join(key + " IS NULL" for key in keys)
        fates = self.make(f"""
            SELECT *, lead(is_start) OVER by_key AS replaced,
                      CASE WHEN {keyless} THEN at ELSE lead(at) OVER by_key END AS next_at,
                      lead(ord) OVER by_key AS next_ord
            FROM (SELECT 1 AS is_start, at, ord, {numbered(start.key_list(end), 'k')},
                         {discarded} AS discarded_at
                  FROM {start.rows.table} WHERE {' AND '.join(start.tests)}
                  UNION ALL
                  SELECT 0, at, ord, {numbered(end.key_list(start), 'k')}, NULL
                  FROM {end.rows.table} WHERE {' AND '.join(end.tests)})
            WINDOW by_key AS (PARTITION BY {', '.join(keys)},
                              CASE WHEN {keyless} THEN 2 * ord + is_start END
                              ORDER BY at, is_start, ord)""")
        sources = start.rows.sources + end.rows.sources
        table = self.make(f"""
            SELECT coalesce(next_at, {THE_END}) AS at,
                   row_number() OVER (ORDER BY next_at NULLS LAST, f.replaced NULLS LAST, next_ord,
                                      f.ord) AS ord,
                   coalesce(f.replaced, 0) AS replaced, {carried(sources, True)}
            FROM {fates} f JOIN {start.rows.table} s ON s.ord = f.ord
            LEFT JOIN {end.rows.table} e ON e.ord = next_ord AND NOT f.replaced
            WHERE is_start AND ({int(left)} OR NOT f.replaced)
              AND (discarded_at IS NULL OR discarded_at >= next_at + coalesce(f.replaced, 0))""")
        return Relation(table, sources, start.rows.using, in_time_order=not left, end=end.rows.end,
                        cuts=start.rows.cuts and end.rows.cuts,
                        events=start.rows.events | end.rows.events)

    def plain_join(self, before: Relation, after: Relation, left: bool, on: str,
                   cuts_text: bool = False) -> Relation:
        """In `on`, the tables are called s and e. A span join is a plain one too."""
        sources, timings = before.sources + after.sources, {before.timing, after.timing}
        table = self.make(f"""
            SELECT max(s.at, coalesce(e.at, 0)) AS at, row_number() OVER (ORDER BY s.ord) AS ord,
                   {carried(sources, cuts_text)}
            FROM {before.table} s {'LEFT' * left} JOIN {after.table} e ON {on}""",
                          timings == {CONSTANT})
        waits = left and (before.timing, after.timing) == (CONSTANT, STREAM)
        return Relation(table, sources, before.using, FINISHED if waits else max(timings),
                        in_time_order=False, ordered=False, events=before.events | after.events,
                        cuts=timings == {STREAM} and before.cuts and after.cuts)

    def lookup(self, before: Relation, after: Relation, left: bool, on: list[Expr]) -> Relation:
        both = Relation("", before.sources + after.sources)
        times = [term for term in on if compares_sides(both, term)]
        if len(times) != 1 or {before.timing, after.timing} != {STREAM}:
            raise Invalid("a lookup takes two streams, and one comparison of times")
        row, state = sides(before, after, [term for term in on if term is not times[0]])
        time = translate(times[0].args[times[0].op in (">", ">=")], both.resolve)
        tests = row.tests + state.tests + [translate(times[0], both.resolve).truth()] + [
            f"{a} = {b}" for a, b in zip(row.key_list(state), state.key_list(row))]
        rows = self.plain_join(before, after, left, f"""e.ord = (
            SELECT ord FROM {after.table} WHERE {' AND '.join(tests)}
            ORDER BY {time.sql} DESC, ord DESC LIMIT 1)""", cuts_text=True)
        # Of the lookups that are prompt, this knows those of one event by another.
        if (all(side.sources[0].event and not side.sources[1:] for side in (before, after))
                and all(arg.op == "name" for arg in times[0].args)
                and len(rows.events) == len(before.events) + len(after.events) == 2):
            return replace(rows, in_time_order=True, ordered=True, end=before.end)
        return rows

    def joined(self, select: Select, named: dict[str, Select]) -> tuple[Relation, list[Expr]]:
        """The rows of the FROM clause, and the terms of WHERE that are still to be applied."""
        rows, where = self.table(select.table, named), terms(select.where)
        for join in select.joins:
            after = self.table(join.table, named)
            first, last = rows.sources[0], after.sources[0]
            if any(source.alias == last.alias for source in rows.sources):
                raise Invalid("an alias is used twice")
            on = terms(join.on) + [
                Expr(">=" if join.asof and name == join.using[-1] else "=",
                     [Expr("name", value=(source.alias, name)) for source in (first, last)])
                for name in join.using]
            both = Relation("", rows.sources + [last], join.using)
            asked = [part.rows for part in parts([on, join.unless])
                     if isinstance(part, Expr) and is_subquery(part)]
            if rows.timing == after.timing == STREAM and any(other.timing for other in asked):
                raise Invalid("a join by time cannot wait for a subquery")
            if join.left and any(seeks_both_sides(both, term) for term in on):
                raise Invalid("a LEFT JOIN seeks both sides' values in a subquery")
            if join.asof:
                rows = self.lookup(rows, after, join.left, on)
            elif {rows.timing, after.timing} != {STREAM} or any(
                    compares_sides(both, term) for term in on):
                tests = [translate(term, both.resolve).truth() for term in on]
                rows = self.plain_join(rows, after, join.left, " AND ".join(tests) or "1")
            else:
                start, end = sides(rows, after, on)
                for twin in rows.sources:
                    if not join.left and same_columns(twin, last, start, end):
                        alone = [{twin.alias}, {last.alias}]
                        on += [term for term in where if both.mentions(term) in alone]
                        if any(part.rows.timing for part in parts(on)
                               if isinstance(part, Expr) and is_subquery(part)):
                            raise Invalid("a side of a self-join cannot wait for a subquery")
                        where = [term for term in where if both.mentions(term) not in alone]
                start, end = sides(rows, after, on)
                rows = self.pair(start, end, join.left, self.discarded(rows, join, named))
            rows.using = rows.using + join.using
            rows.cuts = rows.cuts and not meets_subquery([on, join.unless])
        return rows, where

    def subqueries(self, select: Select, named: dict[str, Select]) -> list[Relation]:
        found = [part for part in parts(select)
                 if isinstance(part, Expr) and is_subquery(part)]
        for expr in found:
            expr.rows = self.select(expr.value, named)
        return [expr.rows for expr in found]

    def select(self, select: Select, named: dict[str, Select]) -> Relation:
        named = named | select.named
        subqueries = self.subqueries(select, named)
        rows, where = self.joined(select, named)
        clauses = Clauses(select, rows)
        kept = " AND ".join(clauses.of_row(term).truth() for term in where) or "1"
        results = [clauses.of_result(expr) for expr, _ in clauses.items]
        order = [clauses.of_result(clauses.by_position(key.expr), True) for key in select.order]
        table, make = rows.table, functools.partial(self.make, is_constant=rows.timing == CONSTANT)
        if clauses.grouped:
            keys = [key.as_key(clauses.cuts) for key in clauses.keys]
            having = clauses.of_result(select.having, True).truth() if select.having else "1"
            table, kept = make(f"""
                SELECT {THE_END} AS at, count(*),
                       row_number() OVER (ORDER BY {', '.join(keys) or 'NULL'}) AS ord,
                       {numbered(keys + clauses.aggregates, 'g')}
                FROM {table} WHERE {kept} {'GROUP BY' if keys else ''} {', '.join(keys)}"""), having
        for n, window in enumerate(clauses.windows):
            table = make(f"""
                SELECT *, {window.sql.replace('@place', f'place{n}')} AS w{n} FROM (
                    SELECT *, row_number() OVER (ORDER BY {window.order}) AS place{n}
                    FROM {table} WHERE {kept})""")
        holds_rows = clauses.grouped or clauses.holds_rows
        cuts = (rows.cuts and not holds_rows and not meets_subquery(select)
                and (rows.timing == STREAM or not clauses.windows))
        timing = rows.timing
        if any(other.timing for other in subqueries) or (timing and (holds_rows or order)):
            timing = FINISHED
        values = [value.as_key(cuts and select.distinct) for value in results + order]
        cpus = rows.cpus() if timing == STREAM else []
        events = ", ".join(["at", *cpus])
        table = f"(SELECT {events}, ord, {numbered(values, 'v')} FROM {table} WHERE {kept})"
        if select.distinct:
            table = make(f"SELECT * FROM {table}")
            table = self.make(f"SELECT * FROM {table} WHERE ord IN (SELECT min(ord) FROM {table} "
                              f"GROUP BY {', '.join(f'v{n}' for n in range(len(results)))})")
        columns = dict(zip(clauses.names(), map(self.fresh, results)))
        sort = "".join(f"v{n} {key.direction}, "
                       for n, key in enumerate(select.order, len(results)))
        table = make(f"""
            SELECT {events}, row_number() OVER (ORDER BY {sort} ord) AS ord,
                   {', '.join(f'v{n} AS {column.sql}' for n, column in enumerate(columns.values()))}
            FROM {table} ORDER BY ord LIMIT {select.limit} OFFSET {select.offset}""")
        homes = {name: rows.home(expr) if cpus else ""
                 for name, (expr, _) in zip(columns, clauses.items)}
        ends = [column.sql for column, value in zip(columns.values(), results)
                if value.sql == rows.end]
        is_of_stream = rows.timing == STREAM or rows.may_stream
        result = Relation(
            table, [Source("", columns, list(columns), cpus, homes=homes)], timing=timing,
            in_time_order=rows.in_time_order and timing == STREAM,
            ordered=rows.ordered or clauses.grouped or set(results) <= set(order), cuts=cuts,
            may_stream=is_of_stream and not (clauses.grouped or order),
            end="".join(ends[:1]), events=rows.events)
        if select.limit >= 0 or select.offset:
            result.need_order()
        return result


def seeks_both_sides(both: Relation, expr: Expr) -> bool:
    sought = both.mentions(expr.args[0]) if expr.op == "IN SELECT" else set()
    return ((both.sources[-1].alias in sought and len(sought) > 1)
            or any(seeks_both_sides(both, arg) for arg in expr.args))


def compares_sides(both: Relation, term: Expr) -> bool:
    aliases = both.mentions(term)
    return term.op in INEQUALITIES and both.sources[-1].alias in aliases and len(aliases) > 1


def carried(sources: list[Source], cuts_text: bool) -> str:
    return ", ".join([f"{column.through_join() if cuts_text else column.sql} AS {column.sql}"
                      for source in sources for column in source.columns.values()]
                     + [cpu for source in sources if not source.event for cpu in source.cpus])


def numbered(values: list[str], prefix: str) -> str:
    return ", ".join(f"{value} AS {prefix}{n}" for n, value in enumerate(values))


def same_columns(first: Source, last: Source, start: Side, end: Side) -> bool:
    twins = dict(zip(first.columns.values(), last.columns.values()))
    return first.event == last.event != "" and list(map(twins.get, start.keys)) == end.keys
