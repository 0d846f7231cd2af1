"""Gives an expression its type and spells it for SQLite."""
from dataclasses import dataclass
from fractions import Fraction
from typing import Callable, Optional

from functions import HISTOGRAM, OPERATORS, REAL, SIGNED, TEXT, UNSIGNED
from syntax import Expr, Invalid

NEUTRAL, NULL = "neutral", "null"  # of literals, which take their sign from the other operands
INTEGERS = (SIGNED, UNSIGNED, NEUTRAL, NULL)
CASTS = {"int": (SIGNED, 32), "long": (SIGNED, 64)} | {
    f"{type_[0]}{bits}": (type_, bits) for type_ in (SIGNED, UNSIGNED) for bits in (8, 16, 32, 64)}
NAMING = {"hex": "hexadecimal", "syscall_name": "syscall_name", "errno_name": "errno_name",
          "dev_name": "dev_name"}
AGGREGATES = ("count sum avg min max arg_min arg_max percentile median percentile_cont "
              "percentile_disc histogram").split()


@dataclass(frozen=True)
class Typed:
    sql: str
    type: str
    is_task: bool = False

    def settled(self) -> str:
        return SIGNED if self.type in (NEUTRAL, NULL) else self.type

    def integer(self) -> str:
        if self.type not in INTEGERS:
            raise Invalid(f"{self.type} is not an integer")
        return self.sql

    def real(self) -> str:
        return self.sql if self.type == REAL else f"to_real({self.integer()})"

    def truth(self) -> str:
        return f"({self.sql if self.type == REAL else self.integer()} <> 0)"

    def through_join(self) -> str:
        return f"substr({self.sql}, 1, 255)" if self.type == TEXT else self.sql

    def as_key(self) -> str:
        return f"rtrim({self.through_join()}, ' ')" if self.type == TEXT else self.sql


# Translates the names, and whatever else depends on the clause; None for the rest.
Resolver = Callable[[Expr], Optional[Typed]]


def literal(value: "int | Fraction | str | None") -> Typed:
    if value is None:
        return Typed("NULL", NULL)
    if isinstance(value, str):
        return Typed("'" + value.encode().decode("latin-1").replace("'", "''") + "'", TEXT)
    if isinstance(value, Fraction):
        return Typed(repr(float(value)), REAL)
    return Typed(f"x'{value:016x}'", UNSIGNED) if value >= 2**63 else Typed(f"(0+{value})", NEUTRAL)


def common_type(args: list[Typed]) -> str:
    types = {arg.type for arg in args} - {NULL}
    if HISTOGRAM in types or (TEXT in types and len(types) > 1):
        raise Invalid("these types do not mix")
    return next((type_ for type_ in (TEXT, REAL, SIGNED, UNSIGNED) if type_ in types), SIGNED)


def converted(arg: Typed, type_: str) -> str:
    if type_ == REAL:
        return arg.real()
    return f"wrap({arg.sql}, '{type_}')" if (arg.type, type_) == (UNSIGNED, SIGNED) else arg.sql


def comparable(args: list[Typed]) -> list[str]:
    if common_type(args) == REAL:
        return [f"comparable_with_real({arg.sql})" for arg in args]
    return [arg.sql for arg in args]


def arithmetic(op: str, a: Typed, b: Typed) -> Typed:
    type_ = common_type([a, b])
    if type_ == REAL and op in "+-*/":
        return Typed(f"({a.real()} {op} {b.real()})", REAL)
    type_ = SIGNED if op == "-" else a.settled() if op in ("<<", ">>") else type_
    return Typed(f"compute('{op}', '{type_}', {a.integer()}, {b.integer()})", type_)


def cast(arg: Typed, target: str) -> Typed:
    if target == "real":
        return Typed(arg.real(), REAL)
    if target == "text":
        return arg if arg.type == TEXT else Typed(f"to_text({arg.integer()})", TEXT)
    if target not in CASTS:
        raise Invalid(f"no type {target}")
    type_, bits = CASTS[target]
    sql = f"CAST({arg.sql} AS INTEGER)" if arg.type in (TEXT, REAL) else arg.integer()
    return Typed(f"wrap({sql}, '{type_}', {bits})", type_, arg.is_task and bits >= 32)


def function(name: str, args: list[Typed]) -> Typed:
    if name == "coalesce" and len(args) > 1:
        type_ = common_type(args)
        return Typed(f"coalesce({', '.join(converted(arg, type_) for arg in args)})", type_)
    if len(args) == 1 and name == "abs":
        if args[0].type == REAL:
            return Typed(f"abs({args[0].sql})", REAL)
        return Typed(f"magnitude({args[0].integer()})", UNSIGNED)
    if len(args) == 1 and name == "log2":
        return Typed(f"floor_log2({args[0].integer()})", SIGNED)
    if len(args) == 1 and name in NAMING:
        return Typed(f"{NAMING[name]}({args[0].integer()})", TEXT)
    raise Invalid(f"{name}() cannot be called here, or so")


def translate(expr: Expr, resolve: Resolver) -> Typed:
    if known := resolve(expr):
        return known
    op, args = expr.op, [translate(arg, resolve) for arg in expr.args]
    if op == "literal":
        return literal(expr.value)
    if op in OPERATORS:
        return arithmetic(op, *args)
    if op == "NEGATE":
        return arithmetic("-", literal(0), args[0])
    if op in ("AND", "OR"):
        return Typed(f"({args[0].truth()} {op} {args[1].truth()})", SIGNED)
    if op == "NOT":
        return Typed(f"(NOT {args[0].truth()})", SIGNED)
    if op == "ISNULL":
        return Typed(f"({args[0].sql} IS NULL)", SIGNED)
    if op in ("LIKE", "GLOB"):
        if common_type(args) != TEXT:
            raise Invalid(f"{op} takes text")
        pattern = f"replace({args[1].sql}, '[!', '[^')" if op == "GLOB" else args[1].sql
        return Typed(f"({args[0].sql} {op} {pattern})", SIGNED)
    if op in ("=", "!=", "<", "<=", ">", ">=", "IN"):
        first, *rest = comparable(args)
        return Typed(f"({first} {op} ({', '.join(rest)}))", SIGNED)
    if op == "CASE":
        type_ = common_type(args[1::2] + args[-1:])
        arms = " ".join(f"WHEN {test.truth()} THEN {converted(result, type_)}"
                        for test, result in zip(args[::2], args[1::2]))
        return Typed(f"CASE {arms} ELSE {converted(args[-1], type_)} END", type_)
    if op == "CAST":
        return cast(args[0], expr.value)
    if op == "call":
        return function(expr.value, args)
    raise Invalid(f"no column {expr.value}")


def is_aggregate(expr: Expr) -> bool:
    return expr.op == "call" and expr.value in AGGREGATES


def has_aggregate(expr: Expr) -> bool:
    return is_aggregate(expr) or any(map(has_aggregate, expr.args))


def constant(call: Expr) -> Fraction:
    if len(call.args) != 2 or not isinstance(call.args[1].value, (int, Fraction)):
        raise Invalid(f"{call.value}() takes a constant")
    return Fraction(call.args[1].value)


def unfiltered(call: Expr, args: list[Typed]) -> Typed:
    name = call.value
    if name == "count" and not args:
        return Typed("count(*)", SIGNED)
    if not args or (name.startswith("arg_") and len(args) != 2):
        raise Invalid(f"{name}() lacks an argument")
    x, type_ = args[0], args[0].settled()
    if name == "count":
        return Typed(f"count({'DISTINCT' if call.distinct else ''} {x.as_key()})", SIGNED)
    if name in ("min", "max"):
        return Typed(f"{name}({x.as_key()})", type_)
    if name in ("arg_min", "arg_max"):
        pick = "at_least" if name == "arg_min" else "at_most"
        by = f"CASE WHEN {x.sql} IS NOT NULL THEN {args[1].sql} END"
        return Typed(f"{pick}({by}, ord, {x.as_key()})", type_)
    if name in ("sum", "avg"):
        return Typed(f"exact_{name}({x.sql if type_ == REAL else x.integer()}, '{type_}')",
                     REAL if name == "avg" else type_)
    if name == "histogram":
        width = constant(call) if args[1:] else 0
        return Typed(f"histogram({x.integer()}, {width}, '{type_}')", HISTOGRAM)
    share = Fraction(1, 2) if name == "median" else constant(call)
    if name == "percentile_cont":
        return Typed(f"percentile_cont({x.integer()}, '{share}')", REAL)
    return Typed(f"percentile({x.integer()}, '{share / 100 if name == 'percentile' else share}')",
                 type_)


def translate_aggregate(call: Expr, resolve: Resolver) -> Typed:
    result = unfiltered(call, [translate(arg, resolve) for arg in call.args])
    if not call.filter:
        return result
    return Typed(f"{result.sql} FILTER (WHERE {translate(call.filter, resolve).truth()})",
                 result.type)
