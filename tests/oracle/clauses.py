"""What names, aggregates and windows mean in the clauses of one SELECT."""
from dataclasses import dataclass, replace
from typing import Any, Iterator, Optional

from expressions import (Typed, common_type, converted, goes_by_order, has, is_aggregate, translate,
                         translate_aggregate)
from functions import SIGNED
from relation import STREAM, Relation
from syntax import Expr, Invalid, Select, parts


@dataclass
class WindowCall:
    order: str  # of the rows in the column `@place`, which `sql` may use
    sql: str


def is_subquery(expr: Expr) -> bool:
    return expr.op == "select"


def meets_subquery(tree: Select | list[Any]) -> bool:
    """A column that is sought among constants is tested as if they were a plain list."""
    listed = [id(part.args[1]) for part in parts(tree)
              if isinstance(part, Expr) and part.op == "IN SELECT" and not part.args[1].rows.timing
              and has(lambda each: each.op == "name", part.args[0])]
    return any(isinstance(part, Expr) and is_subquery(part) and id(part) not in listed
               for part in parts(tree))


class Clauses:
    def __init__(self, select: Select, rows: Relation):
        self.rows, self.given_names = rows, select.names
        self.items: list[tuple[Expr, str]] = []
        for expr, alias in select.items:
            self.items += [(expr, alias)] if expr.op != "star" else [
                (Expr("name", value=(source.alias, name)), "")
                for source in rows.sources for name in source.star
                if expr.value in ("", source.alias)]
        self.aliases = {("", alias): expr for expr, alias in self.items if alias}
        groups = [Expr("result", [expr]) for expr, _ in self.items if not has(
            lambda part: is_aggregate(part) or part.window, expr)] if select.groups_all else list(
            map(self.by_position, select.groups))
        self.keys = list(map(self.of_row, groups))
        self.aggregates: list[str] = []
        self.windows: list[WindowCall] = []
        self.holds_rows = False  # for a window that does not stream
        self.grouped = bool(self.keys) or has(is_aggregate, self.items)
        aliased = [expr for expr, name in self.items
                   if any(key.op == "name" and key.value == ("", name) for key in groups)]
        self.cuts = rows.cuts and not meets_subquery(
            [select.where, groups, aliased, self.aggregate_calls(select)])
        if not self.grouped and select.having:
            raise Invalid("HAVING needs groups")

    def aggregate_calls(self, select: Select) -> list[Expr]:
        return [part for part in parts([self.items, select.having, select.order])
                if isinstance(part, Expr) and is_aggregate(part)]

    def names(self) -> Iterator[str]:
        if self.given_names and len(self.given_names) != len(self.items):
            raise Invalid("the names and the columns differ in number")
        seen = set()
        for n, (expr, alias) in enumerate(self.items):
            name = (self.given_names[n] if self.given_names
                    else alias or (expr.value[1] if expr.op == "name" else ""))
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
            if goes_by_order(expr):
                self.rows.need_order()
            value = translate_aggregate(expr, self.of_row, self.cuts)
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
            if part.window:
                self.windows.append(WindowCall("", ""))
                number = len(self.windows) - 1
                return replace(self.of_window(part, self.windows[number]), sql=f"w{number}")
            return self.of_group(part) if self.grouped else self.rows.resolve(part)
        return translate(expr, resolve)

    def of_window(self, call: Expr, window: WindowCall) -> Typed:
        assert call.window
        name, is_stream = call.value, self.rows.timing == STREAM and not self.grouped
        if has(lambda part: part.window, [call.args, call.filter, call.window]):
            raise Invalid("a window in a window")
        order = [f"{self.of_result(key.expr).sql} {key.direction}" for key in call.window.order]
        streams = (name == "lag" and is_stream and len(call.args) == 1
                   and order in ([], [f"{self.rows.end} ASC"]))
        keys = [self.of_result(key).as_key(streams and self.cuts) for key in call.window.partition]
        partition = f"PARTITION BY {', '.join(keys) or 'NULL'}"
        by_place = f" OVER ({partition} ORDER BY @place)"
        by_keys = f" OVER ({partition} ORDER BY {', '.join(order) or 'NULL'})"
        window.order = ", ".join(order + ["ord"])
        if not self.grouped and (name in ("row_number", "lag", "lead") or goes_by_order(call)):
            self.rows.need_order()
        if name == "lag" and is_stream and not self.rows.in_time_order:
            raise Invalid("lag() goes by time")
        self.holds_rows |= not streams
        if name in ("row_number", "rank", "dense_rank") and not call.args:
            value = Typed(f"{name}(){by_place if name == 'row_number' else by_keys}", SIGNED)
        elif name in ("lag", "lead") and 1 <= len(call.args) <= 3:
            x, *rest = map(self.of_result, call.args)
            type_ = common_type([x, *rest[1:]])
            args = [converted(x, type_)] + [arg.integer() for arg in rest[:1]] + [
                converted(arg, type_) for arg in rest[1:]]
            value = Typed(f"{name}({', '.join(args)}){by_place}", type_, x.is_task and not rest[1:])
        elif is_aggregate(replace(call, window=None)):
            value = translate_aggregate(call, self.of_result, False, by_keys)
        else:
            raise Invalid(f"{name}() takes no window")
        window.sql = value.sql
        return value
