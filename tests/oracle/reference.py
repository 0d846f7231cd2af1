"""Answers a query with SQLite, one temporary table for each step.

Every such table has two columns of its own: `at`, the number of the event that brought the row,
and `ord`, the row's place in the table.
"""
import itertools
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Iterator, Optional

import functions
from events import Event, Format
from expressions import (Typed, comparable, has_aggregate, is_aggregate, translate,
                         translate_aggregate)
from functions import HISTOGRAM, SIGNED, TEXT, UNSIGNED
from syntax import Expr, Invalid, Join, Select, Table, parse

THE_END = 2**62
VIEWS = parse(Path(__file__).with_name("views.sql").read_text()).named
COMMON = {"pid": "common_pid", "cpu": "common_cpu", "ts": "common_timestamp",
          "timestamp": "common_timestamp", "comm": "common_comm"}


@dataclass
class Source:
    """One table of a FROM clause."""
    alias: str
    columns: dict[str, Typed]
    star: list[str]
    cpus: list[str]  # the columns that say where each of a row's events happened, in time order
    event: str = ""
    homes: dict[str, str] = field(default_factory=dict)  # a subquery's column: one of `cpus`

    def find(self, name: str) -> Optional[Typed]:
        if name in self.columns or not self.event:
            return self.columns.get(name)
        if name in ("$time", "timestamp_usecs"):
            return Typed(f"({self.columns['common_timestamp'].sql} / 1000)", UNSIGNED)
        return self.columns.get(COMMON.get(name, ""))


@dataclass
class Relation:
    table: str
    sources: list[Source]
    using: list[str] = field(default_factory=list)
    in_time_order: bool = True

    def owner(self, expr: Expr) -> Optional[Source]:
        alias, name = expr.value
        if alias:
            found = [source for source in self.sources if source.alias == alias]
        elif len(self.sources) == 1 or name in self.using:
            found = [source for source in self.sources if source.find(name)][:1]
        else:
            found = [source for source in self.sources if name in source.columns]
        if len(found) > 1:
            raise Invalid(f"{name} is ambiguous")
        return found[0] if found else None

    def cpus(self) -> list[str]:
        return [cpu for source in self.sources for cpu in source.cpus]

    def home(self, expr: Expr) -> str:
        """The CPU of the last event that `expr` reads, or nothing."""
        if expr.op == "call" and expr.value == "lag":
            return self.cpus()[-1]
        if expr.op == "name" and (source := self.owner(expr)):
            return source.cpus[0] if source.event else source.homes[expr.value[1]]
        return max(filter(None, map(self.home, expr.args)), key=self.cpus().index, default="")

    def resolve(self, expr: Expr) -> Optional[Typed]:
        if expr.op == "call" and expr.value == "replaced":
            return Typed("replaced", SIGNED)
        if expr.op != "name":
            return None
        if expr.value == ("", "timestamp_delta"):
            first, last = (self.sources[n].columns["common_timestamp"].sql for n in (0, -1))
            return Typed(f"({last} - {first})", SIGNED)
        source = self.owner(expr)
        return source.find(expr.value[1]) if source else None

    def mentions(self, expr: Expr) -> set[str]:
        """The aliases of the tables that `expr` reads."""
        if expr.op == "name":
            source = self.owner(expr)
            return {source.alias} if source else {"", *(source.alias for source in self.sources)}
        return set().union(*map(self.mentions, expr.args))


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
    if not (before.in_time_order and after.in_time_order):
        raise Invalid("only events can be joined")
    start, end = Side(before), Side(after)
    both = Relation("", before.sources + after.sources, before.using)

    def side_of(expr: Expr) -> Optional[Side]:
        aliases, last = both.mentions(expr), after.sources[0].alias
        return end if aliases == {last} else start if last not in aliases else None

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
    if not start.keys:
        raise Invalid("a join needs a key")
    return start, end


class Reference:
    def __init__(self, formats: list[Format], events: list[Event]):
        self.db = functions.connect()
        self.formats = {format_.name: format_ for format_ in formats}
        self.events = events
        self.loaded: set[str] = set()
        self.made: list[str] = []
        self.numbers = itertools.count()

    def answer(self, text: str) -> list[list[Any]]:
        try:
            result = self.select(parse(text), VIEWS)
            columns = list(result.sources[0].columns.values())
            rows = self.db.execute(f"SELECT {', '.join(column.sql for column in columns)} "
                                   f"FROM {result.table} ORDER BY ord").fetchall()
        finally:
            while self.made:
                self.db.execute(f"DROP TABLE {self.made.pop()}")
        return [[json.loads(value) if column.type == HISTOGRAM and value else functions.load(value)
                 for column, value in zip(columns, row)] for row in rows]

    def make(self, sql: str) -> str:
        name = f"t{next(self.numbers)}"
        self.db.execute(f"CREATE TABLE {name} AS {sql}")
        self.made.append(name)
        return name

    def fresh(self, like: Typed) -> Typed:
        return Typed(f"c{next(self.numbers)}", like.settled(), like.is_task)

    def scan(self, name: str, alias: str) -> Relation:
        if name not in self.formats:
            raise Invalid(f"no table {name}")
        kinds = {"common_timestamp": Typed("", UNSIGNED), "common_cpu": Typed("", UNSIGNED),
                 "common_comm": Typed("", TEXT)} | {
            f.name: Typed("", f.type, f.is_task) for f in self.formats[name].fields}
        if name not in self.loaded:
            self.loaded.add(name)
            self.db.execute(f"CREATE TABLE {name} (at, {', '.join(map(repr, kinds))})")
            self.db.executemany(
                f"INSERT INTO {name} VALUES (?{', ?' * len(kinds)})",
                ([at, event.time, event.cpu, event.comm, *map(functions.store, event.values)]
                 for at, event in enumerate(self.events) if event.format.name == name))
        columns = {column: self.fresh(kind) for column, kind in kinds.items()}
        renamed = ", ".join(f'"{column}" AS {typed.sql}' for column, typed in columns.items())
        table = self.make(f"SELECT at, at AS ord, {renamed} FROM {name}")
        star = ["common_timestamp", "common_cpu"] + list(kinds)[3:]
        return Relation(table, [Source(alias, columns, star, [columns["common_cpu"].sql], name)])

    def table(self, table: Table, named: dict[str, Select]) -> Relation:
        source = table.source
        if isinstance(source, str):
            if source not in named:
                return self.scan(source, table.alias)
            source, named = named[source], {n: s for n, s in named.items() if n != source}
        rows = self.select(source, named)
        rows.sources[0].alias = table.alias
        return rows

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
        carried = ", ".join(
            [f"{column.through_join()} AS {column.sql}"
             for source in sources for column in source.columns.values()]
            + [cpu for source in sources if not source.event for cpu in source.cpus])
        table = self.make(f"""
            SELECT coalesce(next_at, {THE_END}) AS at,
                   row_number() OVER (ORDER BY next_at NULLS LAST, f.replaced NULLS LAST, next_ord,
                                      f.ord) AS ord,
                   coalesce(f.replaced, 0) AS replaced, {carried}
            FROM {fates} f JOIN {start.rows.table} s ON s.ord = f.ord
            LEFT JOIN {end.rows.table} e ON e.ord = next_ord AND NOT f.replaced
            WHERE is_start AND ({int(left)} OR NOT f.replaced)
              AND (discarded_at IS NULL OR discarded_at >= next_at + coalesce(f.replaced, 0))""")
        return Relation(table, sources, start.rows.using, in_time_order=not left)

    def joined(self, select: Select, named: dict[str, Select]) -> tuple[Relation, list[Expr]]:
        """The rows of the FROM clause, and the terms of WHERE that are still to be applied."""
        rows, where = self.table(select.table, named), terms(select.where)
        for join in select.joins:
            after = self.table(join.table, named)
            first, last = rows.sources[0], after.sources[0]
            if any(source.alias == last.alias for source in rows.sources):
                raise Invalid("an alias is used twice")
            on = terms(join.on) + [
                Expr("=", [Expr("name", value=(source.alias, name)) for source in (first, last)])
                for name in join.using]
            start, end = sides(rows, after, on)
            both = Relation("", rows.sources + [last], join.using)
            for twin in rows.sources:
                if not join.left and same_columns(twin, last, start, end):
                    alone = [{twin.alias}, {last.alias}]
                    on += [term for term in where if both.mentions(term) in alone]
                    where = [term for term in where if both.mentions(term) not in alone]
            start, end = sides(rows, after, on)
            rows = self.pair(start, end, join.left, self.discarded(rows, join, named))
            rows.using = rows.using + join.using
        return rows, where

    def select(self, select: Select, named: dict[str, Select]) -> Relation:
        rows, where = self.joined(select, named | select.named)
        clauses = Clauses(select, rows)
        kept = " AND ".join(clauses.of_row(term).truth() for term in where) or "1"
        results = [clauses.of_result(expr) for expr, _ in clauses.items]
        order = [clauses.of_result(clauses.by_position(expr), True) for expr, _ in select.order]
        table = rows.table
        if clauses.grouped:
            keys = [key.as_key() for key in clauses.keys]
            having = clauses.of_result(select.having, True).truth() if select.having else "1"
            table, kept = self.make(f"""
                SELECT {THE_END} AS at, count(*),
                       row_number() OVER (ORDER BY {', '.join(keys) or 'NULL'}) AS ord,
                       {numbered(keys + clauses.aggregates, 'g')}
                FROM {table} WHERE {kept} {'GROUP BY' if keys else ''} {', '.join(keys)}"""), having
        values = [value.as_key() if select.distinct else value.sql for value in results + order]
        in_time_order = rows.in_time_order and not (order or clauses.grouped)
        cpus = rows.cpus() if in_time_order else []
        events = ", ".join(["at", *cpus])
        table = self.make(
            f"SELECT {events}, ord, {numbered(values, 'v')} FROM {table} WHERE {kept}")
        if select.distinct:
            table = self.make(f"SELECT * FROM {table} WHERE ord IN (SELECT min(ord) FROM {table} "
                              f"GROUP BY {', '.join(f'v{n}' for n in range(len(results)))})")
        columns = dict(zip(clauses.names(), map(self.fresh, results)))
        sort = "".join(f"v{n} {'DESC' if descending else ''}, "
                       for n, (_, descending) in enumerate(select.order, len(results)))
        table = self.make(f"""
            SELECT {events}, row_number() OVER (ORDER BY {sort} ord) AS ord,
                   {', '.join(f'v{n} AS {column.sql}' for n, column in enumerate(columns.values()))}
            FROM {table} ORDER BY ord LIMIT {-1 if select.limit is None else select.limit}""")
        homes = {name: rows.home(expr) if cpus else ""
                 for name, (expr, _) in zip(columns, clauses.items)}
        return Relation(table, [Source("", columns, list(columns), cpus, homes=homes)],
                        in_time_order=in_time_order)


class Clauses:
    """What names mean in the clauses of one SELECT, before and after its grouping."""

    def __init__(self, select: Select, rows: Relation):
        self.rows = rows
        self.items: list[tuple[Expr, str]] = []
        for expr, alias in select.items:
            self.items += [(expr, alias)] if expr else [
                (Expr("name", value=(source.alias, name)), "")
                for source in rows.sources for name in source.star]
        self.aliases = {("", alias): expr for expr, alias in self.items if alias}
        self.keys = [self.of_row(self.by_position(expr)) for expr in select.groups]
        self.aggregates: list[str] = []
        self.grouped = bool(self.keys) or any(has_aggregate(expr) for expr, _ in self.items)
        if not self.grouped and select.having:
            raise Invalid("HAVING needs groups")

    def names(self) -> Iterator[str]:
        seen = set()
        for n, (expr, alias) in enumerate(self.items):
            name = alias or (expr.value[1] if expr.op == "name" else "")
            yield f"{name}#{n}" if name in seen else name
            seen.add(name)

    def by_position(self, expr: Expr) -> Expr:
        if expr.op != "literal":
            return expr
        if not isinstance(expr.value, int) or not 1 <= expr.value <= len(self.items):
            raise Invalid("no such position")
        item = self.items[expr.value - 1]
        return Expr("result", [item[0]])

    def of_row(self, expr: Expr) -> Typed:
        def resolve(part: Expr) -> Optional[Typed]:
            if part.op == "result":
                return translate(part.args[0], self.rows.resolve)
            known = self.rows.resolve(part)
            if not known and part.op == "name" and part.value in self.aliases:
                return translate(self.aliases[part.value], self.rows.resolve)
            return known
        return translate(expr, resolve)

    def of_group(self, expr: Expr) -> Optional[Typed]:
        if is_aggregate(expr):
            value = translate_aggregate(expr, self.of_row)
            self.aggregates.append(value.sql)
            return Typed(f"g{len(self.keys) + len(self.aggregates) - 1}", value.type)
        if expr.op == "literal":
            return None
        try:
            value = translate(expr, self.rows.resolve)
        except Invalid:
            return None
        return replace(value, sql=f"g{self.keys.index(value)}") if value in self.keys else None

    def of_result(self, expr: Expr, sees_aliases: bool = False) -> Typed:
        def resolve(part: Expr) -> Optional[Typed]:
            if part.op == "result":
                return self.of_result(part.args[0])
            if sees_aliases and part.op == "name" and part.value in self.aliases:
                return self.of_result(self.aliases[part.value])
            if self.grouped:
                return self.of_group(part)
            if part.op == "call" and part.value == "lag" and self.rows.in_time_order:
                value, *keys = (translate(e, self.rows.resolve) for e in part.args + part.partition)
                partition = ", ".join(key.sql for key in keys) or "NULL"
                return Typed(f"lag({value.sql}) OVER (PARTITION BY {partition} ORDER BY ord)",
                             value.settled(), value.is_task)
            return self.rows.resolve(part)
        return translate(expr, resolve)


def numbered(values: list[str], prefix: str) -> str:
    return ", ".join(f"{value} AS {prefix}{n}" for n, value in enumerate(values))


def same_columns(first: Source, last: Source, start: Side, end: Side) -> bool:
    twins = dict(zip(first.columns.values(), last.columns.values()))
    return first.event == last.event != "" and list(map(twins.get, start.keys)) == end.keys
