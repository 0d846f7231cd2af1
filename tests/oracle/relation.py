"""The rows of one step of a query, and what is known of them.

They are in a temporary table, which has two columns of its own: `at`, the number of the event that
brought the row, and `ord`, the row's place in the table.
"""
from dataclasses import dataclass, field
from typing import Optional

from expressions import Typed
from functions import SIGNED, UNSIGNED
from syntax import Expr, Invalid

CONSTANT, STREAM, FINISHED = range(3)  # when the rows are known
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
    timing: int = STREAM
    in_time_order: bool = True
    ordered: bool = True  # the manual says in which order the rows come
    may_stream: bool = False  # only its results make it wait, and a query may not read them
    cuts: bool = True  # these are events, whose text is cut when they are grouped
    end: str = ""  # the column that has the time of a row's last event
    events: frozenset[str] = frozenset()

    def columns(self) -> list[Typed]:
        return list(self.sources[0].columns.values())

    def need_order(self) -> None:
        if not self.ordered:
            raise Invalid("this depends on an order that is not defined")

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
        if expr.window:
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
