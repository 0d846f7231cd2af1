"""What SQLite lacks: unsigned and wrapping integers, and a few functions and aggregates.

An integer from 2^63 up is stored as a big-endian blob. SQLite sorts blobs after all numbers and
by their bytes, so that its own comparisons, min, max, IN and GROUP BY see the true values.
Text is stored with one character for each byte, so that its own LIKE and GLOB work on bytes.
"""
import datetime
import errno
import functools
import json
import math
import re
import sqlite3
from collections import Counter
from fractions import Fraction
from pathlib import Path
from typing import Any, Callable, Optional

SIGNED, UNSIGNED, REAL, TEXT, HISTOGRAM = "signed", "unsigned", "real", "text", "histogram"


def store(value: Any) -> Any:
    return value.to_bytes(8, "big") if isinstance(value, int) and value >= 2**63 else value


def load(value: Any) -> Any:
    return int.from_bytes(value, "big") if isinstance(value, bytes) else value


def wrap(value: int, type_: str, bits: int = 64) -> int:
    value %= 2**bits
    return value - 2**bits if type_ == SIGNED and value >= 2**(bits - 1) else value


def divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def shift_left(a: int, count: int) -> int:
    return a << min(count, 64) if count >= 0 else a >> min(-count, 64)


OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": lambda a, b: a + b, "-": lambda a, b: a - b, "*": lambda a, b: a * b,
    "/": divide, "%": lambda a, b: a - b * divide(a, b),
    "&": lambda a, b: a & b, "|": lambda a, b: a | b,
    "<<": shift_left, ">>": lambda a, b: shift_left(a, -b),
}


def compute(op: str, type_: str, a: int, b: int) -> Optional[int]:
    return None if op in "/%" and b == 0 else wrap(OPERATORS[op](a, b), type_)


def without_wrapping(op: str, type_: str, a: int, b: int) -> Optional[int]:
    result = compute(op, type_, a, b)
    if op in "+-*/" and result is not None and result != OPERATORS[op](a, b):
        raise ArithmeticError
    return result


def wall_clock(time: int) -> str:
    since = datetime.timedelta(microseconds=wrap(time, SIGNED) // 1000)
    return f"{datetime.datetime(1970, 1, 1) + since:%Y-%m-%dT%H:%M:%S.%fZ}"


@functools.cache
def syscall_names() -> dict[int, str]:
    header = Path("/usr/include/x86_64-linux-gnu/asm/unistd_64.h").read_text()
    return {int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)", header)}


NATIVE = sqlite3.connect(":memory:")
NATIVE.text_factory = lambda data: data.decode("latin-1")


def native(template: str, *args: Any) -> Any:
    """SQLite's own function, on text that has its bytes again and so its UTF-8 characters."""
    marks = ["CAST(? AS TEXT)" if isinstance(arg, str) else "?" for arg in args]
    values = [arg.encode("latin-1") if isinstance(arg, str) else arg for arg in args]
    return NATIVE.execute(f"SELECT {template.format(', '.join(marks))}", values).fetchone()[0]


def split_part(text: str, separator: str, n: int) -> str:
    parts = text.split(separator) if separator else [text]
    return parts[n - (n > 0)] if abs(n) <= len(parts) else ""


def search(text: str, pattern: str) -> Optional[re.Match[str]]:
    """Right for those patterns in which the first match that Python tries is the longest."""
    return re.search(pattern.replace("$", r"\Z"), text, re.A | re.S)


def regexp_extract(text: str, pattern: str, group: int = 0) -> str:
    found = search(text, pattern)
    return found and found[group] or ""


def power(x: float, y: float) -> Optional[float]:
    if x < 0 and y % 1:
        return None
    return math.inf if x == 0 and y < 0 else math.pow(x, y)


# Each gives NULL if an argument is NULL.
SCALARS: dict[str, Callable[..., Any]] = {
    "compute": compute,
    "checked_compute": without_wrapping,
    "wall_clock": wall_clock,
    "wrap": wrap,
    "to_real": float,
    "truncate": lambda x, type_: int(max(-2**63, min(x, 2**(63 if type_ == SIGNED else 64) - 1))),
    "to_text": str,
    "comparable_with_real": lambda x: float(x) if x >= 2**63 else x,
    "magnitude": abs,
    "native": native,
    "split_part": split_part,
    "regexp_extract": regexp_extract,
    "regexp_like": lambda text, pattern: bool(search(text, pattern)),
    "real_floor": lambda x: float(math.floor(x)),
    "real_ceil": lambda x: float(math.ceil(x)),
    "square_root": lambda x: math.sqrt(x) if x >= 0 else None,
    "to_power": power,
    "time_bucket": lambda width, x, type_: wrap(x // width * width, type_),
    "floor_log2": lambda x: int(x).bit_length() - 1 if x >= 1 else None,
    "hexadecimal": lambda x: hex(x % 2**64),
    "syscall_name": lambda x: syscall_names().get(x),
    "errno_name": lambda x: errno.errorcode.get(abs(x)),
    "dev_name": lambda x: f"{x >> 20}:{x & 0xfffff}",
}


def representative(x: int) -> int:
    """The middle of the bucket in which percentiles count x."""
    width = 1 << max(0, abs(x).bit_length() - 7)
    middle = abs(x) // width * width + width // 2
    assert abs(middle - abs(x)) * 100 <= abs(x)
    return max(-middle, -2**63) if x < 0 else middle


def percentile(rows: list[Any]) -> int:
    rank = max(1, math.ceil(Fraction(rows[0][1]) * len(rows)))
    return representative(sorted(rows)[rank - 1][0])


def percentile_cont(rows: list[Any]) -> float:
    values = sorted(representative(row[0]) for row in rows)
    place = Fraction(rows[0][1]) * (len(values) - 1)
    low, high = values[math.floor(place)], values[math.ceil(place)]
    return float(low + (high - low) * (place % 1))


def bucket(x: int, width: int, type_: str) -> tuple[int, int]:
    if width:
        low = x // width * width
        return max(low, -2**63), min(low + width, 2**63 if type_ == SIGNED else 2**64)
    return (-2**63, 0) if x < 0 else ((1 << x.bit_length()) // 2, 1 << x.bit_length())


def total(rows: list[Any]) -> Any:
    exact = sum(row[0] for row in rows)
    return exact if rows[0][1] == REAL else wrap(exact, rows[0][1])


def total_without_wrapping(rows: list[Any]) -> Any:
    if total(rows) != sum(row[0] for row in rows):
        raise ArithmeticError
    return total(rows)


def spread(rows: list[Any]) -> Optional[float]:
    """The arguments are x, what to take from the count, and the power of the variance."""
    count, (_, less, exponent) = len(rows), rows[0]
    squares = count * sum(row[0]**2 for row in rows) - sum(row[0] for row in rows)**2
    return float(squares / (count * (count - less)))**exponent if count > less else None


# Each takes the arguments of the rows whose first argument is not NULL, and there is one at least.
AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "exact_sum": total,
    "checked_sum": total_without_wrapping,
    "exact_avg": lambda rows: float(sum(row[0] for row in rows)) / len(rows),  # as SQLite rounds
    "exact_total": lambda rows: float(sum(row[0] for row in rows)),
    "how_many": len,
    "spread": spread,
    "joined": lambda rows: rows[0][2].join(row[0] for row in sorted(rows, key=lambda row: row[1])),
    "at_least": lambda rows: min(rows, key=lambda row: (row[0], row[1]))[2],
    "at_most": lambda rows: max(rows, key=lambda row: (row[0], -row[1]))[2],
    "percentile": percentile,
    "percentile_cont": percentile_cont,
    "histogram": lambda rows: json.dumps(sorted(Counter(bucket(*row) for row in rows).items())),
}


@functools.cache
def scalar(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.lru_cache(2**15, typed=True)(
        lambda *args: None if None in args else store(function(*map(load, args))))


def distinct(function: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    """Of the rows with one first argument, the least: where order counts, it is the second."""
    return lambda rows: function(list({row[0]: row for row in sorted(rows)[::-1]}.values()))


def aggregate(function: Callable[[list[Any]], Any]) -> Any:
    class Aggregate(list[Any]):
        def step(self, *args: Any) -> None:
            if args[0] is not None:
                self.append(tuple(map(load, args)))

        def finalize(self) -> Any:
            return store(function(self)) if self else None

        value = finalize

    return Aggregate


def connect() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript("PRAGMA case_sensitive_like = ON; PRAGMA temp_store = MEMORY")
    for name, function in SCALARS.items():
        db.create_function(name, -1, scalar(function), deterministic=True)
    db.create_function("native_of_nulls", -1, native, deterministic=True)
    for name, function in AGGREGATES.items():
        db.create_window_function(name, -1, aggregate(function))
        db.create_window_function(f"distinct_{name}", -1, aggregate(distinct(function)))
    return db
