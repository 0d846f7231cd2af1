"""Gives an expression its type and spells it for SQLite."""
import errno
import re
import signal
from dataclasses import dataclass
from fractions import Fraction
from typing import Callable, Optional

from functions import HISTOGRAM, OPERATORS, REAL, SIGNED, TEXT, UNSIGNED, syscall_names
from syntax import Expr, Invalid, parts

NEUTRAL, NULL = "neutral", "null"  # of literals, which take their sign from the other operands
INTEGERS = (SIGNED, UNSIGNED, NEUTRAL, NULL)
CASTS = {"int": (SIGNED, 32)} | dict.fromkeys(["long", "integer", "bigint", "smallint"],
                                              (SIGNED, 64)) | {
    f"{type_[0]}{bits}": (type_, bits) for type_ in (SIGNED, UNSIGNED) for bits in (8, 16, 32, 64)}
NAMING = {"hex": "hexadecimal", "syscall_name": "syscall_name", "errno_name": "errno_name",
          "dev_name": "dev_name"}
# What to take from the count, and the power of the variance.
SPREADS = {"variance": (1, 1), "var_samp": (1, 1), "var_pop": (0, 1), "stddev": (1, .5),
           "stddev_samp": (1, .5), "stddev_pop": (0, .5)}
AGGREGATES = ("count sum avg min max arg_min arg_max percentile median percentile_cont "
              "percentile_disc histogram total group_concat").split() + list(SPREADS)
SYNONYMS = {"ifnull": "coalesce", "if": "iif", "ceiling": "ceil", "power": "pow",
            "char_length": "length", "strpos": "instr", "substring": "substr", "format": "printf",
            "string_agg": "group_concat"}
# The types of the arguments, as a pattern of t for text and i for integer; and of the result.
SQLITE_TEXT = {"length": ("t", SIGNED), "instr": ("tt", SIGNED), "substr": ("tii?", TEXT),
               "lower": ("t", TEXT), "upper": ("t", TEXT), "trim": ("tt?", TEXT),
               "ltrim": ("tt?", TEXT), "rtrim": ("tt?", TEXT), "replace": ("ttt", TEXT)}
OTHER_TEXT = {"split_part": ("tti", TEXT), "regexp_extract": ("tti?", TEXT),
              "regexp_like": ("tt", SIGNED)}
CONDITIONS = "OR || AND NOT = != < <= > >= IS IN LIKE ILIKE GLOB REGEXP EXISTS".split() + [
    "IN SELECT"]
# The numbers that names stand for, by the column that they are compared with.
NAMED: dict[str, Callable[[], dict[str, int]]] = {
    "ret": lambda: {name: -number for number, name in errno.errorcode.items()},
    "sig": lambda: {each.name: each.value for each in signal.Signals},
    "id": lambda: {name: number for number, name in syscall_names().items()},
    "prev_state": lambda: {"R": 0, "S": 1, "D": 2, "I": 128}}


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

    def text(self) -> str:
        if self.type in (TEXT, NULL):
            return self.sql
        return f"CAST({self.sql} AS TEXT)" if self.type == REAL else f"to_text({self.integer()})"

    def through_join(self) -> str:
        return f"substr({self.sql}, 1, 255)" if self.type == TEXT else self.sql

    def as_key(self, cuts: bool) -> str:
        return f"rtrim({self.through_join()}, ' ')" if self.type == TEXT and cuts else self.sql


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
    if target in ("real", "float", "double"):
        return Typed(f"CAST({arg.sql} AS REAL)" if arg.type == TEXT else arg.real(), REAL)
    if target in ("text", "char", "varchar"):
        return Typed(arg.text(), TEXT)
    if target in ("numeric", "decimal") and arg.type in (SIGNED, UNSIGNED, REAL):
        return arg
    if target not in CASTS:
        raise Invalid(f"no type {target}")
    type_, bits = CASTS[target]
    sql = (f"CAST({arg.sql} AS INTEGER)" if arg.type == TEXT else
           f"truncate({arg.sql}, '{type_}')" if arg.type == REAL else arg.integer())
    return Typed(f"wrap({sql}, '{type_}', {bits})", type_, arg.is_task and bits >= 32)


def case(args: list[Typed]) -> Typed:
    type_ = common_type(args[1::2] + args[-1:])
    arms = " ".join(f"WHEN {test.truth()} THEN {converted(result, type_)}"
                    for test, result in zip(args[::2], args[1::2]))
    return Typed(f"CASE {arms} ELSE {converted(args[-1], type_)} END", type_)


def extreme(name: str, args: list[Typed]) -> Typed:
    """The true values decide, and the one that wins takes the common type."""
    type_, values = common_type(args), comparable(args)
    if name in ("least", "greatest"):
        values = [f"coalesce({', '.join([value] + values)})" for value in values]
    sql = f"{'min' if name in ('min', 'least') else 'max'}({', '.join(values)})"
    return Typed(converted(Typed(sql, UNSIGNED), type_) if type_ in (SIGNED, REAL) else sql, type_)


def text_function(name: str, args: list[Typed]) -> Typed:
    wanted, type_ = (SQLITE_TEXT | OTHER_TEXT)[name]
    if not re.fullmatch(wanted, "".join("t" if arg.type == TEXT else "i" if arg.integer() else ""
                                        for arg in args)):
        raise Invalid(f"{name}() does not take these types")
    listed = ", ".join(arg.sql for arg in args)
    return Typed(f"{name}({listed})" if name in OTHER_TEXT else f"native('{name}({{}})', {listed})",
                 type_)


def function(name: str, args: list[Typed]) -> Typed:
    if name in SQLITE_TEXT or name in OTHER_TEXT:
        return text_function(name, args)
    if name == "coalesce" and len(args) > 1:
        type_ = common_type(args)
        return Typed(f"coalesce({', '.join(converted(arg, type_) for arg in args)})", type_)
    if name in ("min", "max", "least", "greatest") and len(args) > 1:
        return extreme(name, args)
    if name == "iif" and len(args) in (2, 3):
        return case((args + [literal(None)])[:3])
    if name == "nullif" and len(args) == 2:
        return Typed(f"CASE WHEN {' = '.join(comparable(args))} THEN NULL ELSE {args[0].sql} END",
                     args[0].settled())
    if name == "concat" and args:
        return Typed("(" + " || ".join(f"coalesce({arg.text()}, '')" for arg in args) + ")", TEXT)
    if name == "printf" and args:
        values = [converted(arg, SIGNED) for arg in args]
        if args[1:] and args[1].type == UNSIGNED:
            # %d shows it whole. The generator's formats have no other d.
            whole = f"replace(replace({values[0]}, '%+d', '+%u'), 'd', 'u')"
            values[0] = f"iif({values[1]} < 0, {whole}, {values[0]})"
        return Typed(f"native_of_nulls('printf({{}})', {', '.join(values)})", TEXT)
    if name in ("floor", "ceil") and len(args) == 1:
        return Typed(f"real_{name}({args[0].sql})" if args[0].type == REAL else args[0].integer(),
                     args[0].settled())
    if name == "round" and len(args) in (1, 2):
        return Typed(f"round({args[0].real()}, {args[1].integer() if args[1:] else 0})", REAL)
    if (name, len(args)) in (("sqrt", 1), ("pow", 2)):
        return Typed(f"{'to_power' if args[1:] else 'square_root'}"
                     f"({', '.join(arg.real() for arg in args)})", REAL)
    if name == "time_bucket" and len(args) == 2 and args[0].type == NEUTRAL:
        type_ = args[1].settled()
        return Typed(f"time_bucket({args[0].sql}, {args[1].integer()}, '{type_}')", type_)
    if len(args) == 1 and name == "abs":
        if args[0].type == REAL:
            return Typed(f"abs({args[0].sql})", REAL)
        return Typed(f"magnitude({args[0].integer()})", UNSIGNED)
    if len(args) == 1 and name == "datetime":
        return Typed(f"wall_clock({args[0].integer()})", TEXT)
    if len(args) == 1 and name == "log2":
        return Typed(f"floor_log2({args[0].integer()})", SIGNED)
    if len(args) == 1 and name in NAMING:
        return Typed(f"{NAMING[name]}({args[0].integer()})", TEXT)
    raise Invalid(f"{name}() cannot be called here, or so")


def with_numbers(expr: Expr, args: list[Typed]) -> list[Typed]:
    """The operands of a comparison, with numbers in the place of their names."""
    column = next((arg.value[1] for arg in expr.args if arg.op == "name"), "")
    if column not in NAMED or all(arg.type == TEXT for arg in args):
        return args
    numbers = NAMED[column]()
    return [Typed(str(numbers[arg.value]), SIGNED) if arg.op == "literal" and arg.value in numbers
            else typed for arg, typed in zip(expr.args, args)]


def match(op: str, args: list[Typed]) -> Typed:
    if common_type(args) != TEXT:
        raise Invalid(f"{op} takes text")
    text, pattern, *escape = (arg.sql for arg in args)
    if op == "GLOB":
        pattern = f"replace({pattern}, '[!', '[^')"
    if op == "ILIKE":
        op, text, pattern = "LIKE", f"lower({text})", f"lower({pattern})"
    return Typed(f"({text} {op} {' ESCAPE '.join([pattern, *escape])})", SIGNED)


def of_subquery(expr: Expr, resolve: Resolver) -> Typed:
    rows = (expr.args[-1] if expr.args else expr).rows
    column, *others = rows.columns()
    if expr.op == "EXISTS":
        return Typed(f"EXISTS (SELECT 1 FROM {rows.table})", SIGNED)
    if others:
        raise Invalid("this subquery must have one column")
    if expr.op == "IN SELECT":
        sought, value = comparable([translate(expr.args[0], resolve), column])
        return Typed(f"({sought} IN (SELECT {value} FROM {rows.table}))", SIGNED)
    rows.need_order()
    return Typed(f"(SELECT {column.sql} FROM {rows.table} ORDER BY ord LIMIT 1)", column.type)


def translate(expr: Expr, resolve: Resolver) -> Typed:
    if known := resolve(expr):
        return known
    if expr.op in ("select", "EXISTS", "IN SELECT"):
        return of_subquery(expr, resolve)
    op, args = expr.op, [translate(arg, resolve) for arg in expr.args]
    if op == "||" and TEXT in (args[0].type, args[1].type):
        if any(arg.op in CONDITIONS and typed.type != TEXT for arg, typed in zip(expr.args, args)):
            raise Invalid("|| has text and a condition")
        return Typed(f"({args[0].text()} || {args[1].text()})", TEXT)
    op = "OR" if op == "||" else op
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
    if op in ("LIKE", "ILIKE", "GLOB"):
        return match(op, args)
    if op == "REGEXP":
        return function("regexp_like", args)
    if op in ("=", "!=", "<", "<=", ">", ">=", "IN", "IS"):
        first, *rest = comparable(with_numbers(expr, args))
        return Typed(f"({first} {op} ({', '.join(rest)}))", SIGNED)
    if op == "CASE":
        return case(args)
    if op == "CAST":
        return cast(args[0], expr.value)
    if op == "call" and not expr.window:
        return function(name_of(expr), args)
    raise Invalid(f"{expr.value} cannot be used here")


def name_of(call: Expr) -> str:
    return str(SYNONYMS.get(call.value, call.value))


def is_aggregate(expr: Expr) -> bool:
    """With OVER it is a window function."""
    return (expr.op == "call" and name_of(expr) in AGGREGATES and not expr.window
            and not (expr.value in ("min", "max") and expr.args[1:]))


def has(test: Callable[[Expr], object], node: object) -> bool:
    """Subqueries are not searched."""
    return any(isinstance(part, Expr) and test(part) for part in parts([node]))


def constant(call: Expr) -> Fraction:
    if len(call.args) != 2 or not isinstance(call.args[1].value, (int, Fraction)):
        raise Invalid(f"{call.value}() takes a constant")
    return Fraction(call.args[1].value)


def goes_by_order(call: Expr) -> bool:
    return name_of(call) in ("arg_min", "arg_max", "group_concat")


def translate_aggregate(call: Expr, resolve: Resolver, cuts: bool, over: str = "") -> Typed:
    """In a window the rows have a `@place`, which breaks ties as `ord` does in a group."""
    name, args = name_of(call), [translate(arg, resolve) for arg in call.args]
    test = translate(call.filter, resolve).truth() if call.filter else ""
    place = "@place" if over else "ord"

    def of(function: str, first: str, *rest: object) -> str:
        first = f"CASE WHEN {test} THEN {first} END" if test else first
        is_ours = call.distinct and function not in ("min", "max")
        return f"{'distinct_' * is_ours}{function}({', '.join(map(str, [first, *rest]))}){over}"

    if name == "count" and not call.distinct:
        return Typed(of("count", args[0].sql if args else "1"), SIGNED)
    if not args or (name.startswith("arg_") and (len(args) != 2 or call.distinct)):
        raise Invalid(f"{name}() does not take these arguments")
    x, type_ = args[0], args[0].settled()
    if name == "count":
        return Typed(f"coalesce({of('how_many', x.as_key(cuts))}, 0)", SIGNED)
    if name in ("min", "max"):
        return Typed(of(name, x.as_key(cuts)), type_)
    if name in ("arg_min", "arg_max"):
        pick = "at_least" if name == "arg_min" else "at_most"
        by = f"CASE WHEN {x.sql} IS NOT NULL THEN {args[1].sql} END"
        return Typed(of(pick, by, place, x.as_key(cuts)), type_)
    if name in ("sum", "avg"):
        return Typed(of(f"exact_{name}", x.sql if type_ == REAL else x.integer(), f"'{type_}'"),
                     REAL if name == "avg" else type_)
    if name == "total":
        return Typed(f"coalesce({of('exact_total', x.integer())}, 0.0)", REAL)
    if name in SPREADS:
        return Typed(of("spread", x.integer(), *SPREADS[name]), REAL)
    if name == "group_concat":
        return Typed(of("joined", x.text(), place, args[1].sql if args[1:] else "','"), TEXT)
    if name == "histogram":
        width = constant(call) if args[1:] else 0
        return Typed(of("histogram", x.integer(), width, f"'{type_}'"), HISTOGRAM)
    share = Fraction(1, 2) if name == "median" else constant(call)
    if name == "percentile_cont":
        return Typed(of("percentile_cont", x.integer(), f"'{share}'"), REAL)
    share /= 100 if name == "percentile" else 1
    return Typed(of("percentile", x.integer(), f"'{share}'"), type_)
