"""The reference's own parser of histql's SQL. It shares nothing with the product's."""
import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Callable, Optional, TypeVar

T = TypeVar("T")
TOKEN = re.compile(r"""\s+|--[^\n]*|/\*.*?\*/|(
    0x[0-9a-f]+ | \d+(?:\.\d+)?(?:e\d+)?[a-z]* | [$a-z_]\w* | '(?:[^']|'')*'
    | ::|<<|>>|<=|>=|<>|!=|==|&&|\|\||.)""", re.X | re.I | re.S)
SPELLINGS = {"==": "=", "<>": "!=", "&&": "AND", "!": "NOT", "~": "GLOB"}
UNITS = {"": 1, "ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
LEVELS = ["OR ||", "AND", "NOT", "= != IS ISNULL NOTNULL IN LIKE ILIKE GLOB REGEXP BETWEEN",
          "< <= > >=", "& | << >>", "+ -", "* / %"]
BINDING = {op: level for level, ops in enumerate(LEVELS) for op in ops.split()}
SET_OPERATORS = ["UNION", "INTERSECT", "EXCEPT"]
CLAUSES = ("FROM WHERE GROUP HAVING ORDER LIMIT OFFSET JOIN INNER LEFT CROSS ASOF ON USING "
           "UNLESS").split() + SET_OPERATORS
QUERY_STARTS = ("SELECT", "WITH", "VALUES")
LONG_UNITS = {"nanosecond": "ns", "microsecond": "us", "millisecond": "ms", "second": "s"}
TRUTHS = {"TRUE": 1, "FALSE": 0}


class Invalid(Exception):
    """The reference gives this text no meaning."""


@dataclass
class Expr:
    op: str  # an operator, "literal", "name", "star", "call" or "select"
    args: list["Expr"] = field(default_factory=list)
    # A literal's value, (table, column), a function's name, CAST's type, or a subquery.
    value: Any = None
    distinct: bool = False
    filter: Optional["Expr"] = None
    window: Optional["Window"] = None
    rows: Any = None  # of a subquery, once they are known


@dataclass
class SortKey:
    expr: Expr
    direction: str  # as SQLite spells it, with the place of NULL


@dataclass
class Window:
    partition: list[Expr]
    order: list[SortKey]


@dataclass
class SetOperation:
    op: str
    first: "Select"
    second: "Select"


@dataclass
class Table:
    source: "str | Select | SetOperation | None"  # None where there is no FROM
    alias: str = ""


@dataclass
class Join:
    table: Table
    left: bool = False
    asof: bool = False
    on: Optional[Expr] = None
    using: list[str] = field(default_factory=list)
    unless: Optional[tuple[Table, Expr]] = None


@dataclass
class Select:
    items: list[tuple[Expr, str]]
    table: Table
    named: dict[str, "Select"] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)  # given to the results from outside
    distinct: bool = False
    joins: list[Join] = field(default_factory=list)
    where: Optional[Expr] = None
    groups: list[Expr] = field(default_factory=list)
    groups_all: bool = False
    having: Optional[Expr] = None
    order: list[SortKey] = field(default_factory=list)
    limit: int = -1
    offset: int = 0


NODES = {Expr, SortKey, Window, SetOperation, Table, Join, Select}


def parts(node: "Select | list[Any]") -> list[Any]:
    """All the nodes in a query or a list. Of a query in there, only the query itself."""
    found, waiting = [], list(node if isinstance(node, list) else vars(node).values())
    while waiting:
        part = waiting.pop()
        if type(part) in NODES:
            found.append(part)
            if type(part) is not Select:
                waiting += filter(None, vars(part).values())
        elif type(part) in (list, tuple):
            waiting += part
    return found


def everything_of(source: "Select | SetOperation") -> Select:
    return Select([(Expr("star", value=""), "")], Table(source))


def tokens(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text) if token]


def number(token: str) -> "int | Fraction":
    if token.lower().startswith("0x"):
        return int(token, 16)
    digits = token.rstrip("nums")
    value = Fraction(digits) * UNITS[token[len(digits):]]
    return value if "." in token and digits == token else int(value)


class Parser:
    def __init__(self, text: str):
        self.rest = [""] + tokens(text)[::-1]
        self.words = [SPELLINGS.get(token, token.upper()) for token in self.rest]
        self.parameters: dict[str, Expr] = {}

    def peek(self, ahead: int = 0) -> str:
        return self.words[max(0, len(self.rest) - 1 - ahead)]

    def next(self) -> str:
        if len(self.rest) == 1:
            raise Invalid("the text ends too soon")
        return self.rest.pop()

    def take(self, *words: str) -> bool:
        if self.words[len(self.rest) - 1] != words[0] or any(
                self.peek(n) != word for n, word in enumerate(words)):
            return False
        del self.rest[-len(words):]
        return True

    def need(self, *words: str) -> None:
        if not self.take(*words):
            raise Invalid(f"expected {' '.join(words)} at {self.peek()}")

    def name(self) -> str:
        word = self.peek()
        if not re.match(r"[$A-Z_]", word) or word in BINDING or (
                word in CLAUSES and word != "OFFSET"):
            raise Invalid(f"expected a name at {self.peek()}")
        return self.next().lower()

    def several(self, one: Callable[[], T]) -> list[T]:
        items = [one()]
        while self.take(","):
            items.append(one())
        return items

    def bracketed(self, inside: Callable[[], T]) -> T:
        self.need("(")
        result = inside()
        self.need(")")
        return result

    def names(self) -> list[str]:
        return self.bracketed(lambda: self.several(self.name)) if self.peek() == "(" else []

    def count(self) -> int:
        value = self.operand().value
        if not isinstance(value, int):
            raise Invalid("expected a number")
        return value

    def alias(self) -> str:
        if self.take("AS") or (self.peek()[:1].isalpha() and self.peek() not in CLAUSES):
            return self.name()
        return ""

    def at_subquery(self) -> bool:
        return self.peek() == "(" and self.peek(1) in QUERY_STARTS

    def subquery(self) -> Expr:
        return Expr("select", value=self.bracketed(self.select))

    def expr(self, least: int = 0) -> Expr:
        left = self.operand()
        while True:
            negated = self.peek() == "NOT"
            op = self.peek(negated)
            if op == "NOT" or BINDING.get(op, -1) < least:
                return left
            del self.rest[-1 - negated:]
            if op == "IS":
                negated = self.take("NOT") != self.take("DISTINCT", "FROM")
                truth, right = TRUTHS.get(self.peek()), self.expr(BINDING[op] + 1)
                if truth is not None:
                    left = Expr("NOT", [Expr("NOT", [left])])
                left = Expr(op, [left, right])
            elif op in ("ISNULL", "NOTNULL"):
                left, negated = Expr("IS", [left, Expr("literal")]), op == "NOTNULL"
            elif op == "IN" and self.at_subquery():
                left = Expr("IN SELECT", [left, self.subquery()])
            elif op == "IN":
                left = Expr(op, [left] + self.bracketed(lambda: self.several(self.expr)))
            elif op == "BETWEEN":
                low = self.expr(BINDING[op] + 1)
                self.need("AND")
                high = self.expr(BINDING[op] + 1)
                left = Expr("AND", [Expr(">=", [left, low]), Expr("<=", [left, high])])
            else:
                left = Expr(op, [left, self.expr(BINDING[op] + 1)])
                if op.endswith("LIKE") and self.take("ESCAPE"):
                    left.args.append(self.operand())
            if negated:
                left = Expr("NOT", [left])

    def operand(self) -> Expr:
        if self.take("NOT"):
            return Expr("NOT", [self.expr(BINDING["NOT"])])
        if self.take("-"):
            return Expr("NEGATE", [self.operand()])
        if self.take("+"):
            return self.operand()
        operand = self.primary()
        while self.take("::"):
            operand = self.cast(operand)
        return operand

    def cast(self, inner: Expr) -> Expr:
        cast = Expr("CAST", [inner], self.name())
        if self.peek() == "(":
            self.bracketed(lambda: self.several(self.count))
        return cast

    def interval(self) -> Expr:
        text = self.next()[1:-1] if self.peek()[:1] == "'" else self.next() + self.next()
        return Expr("literal", value=sum(
            number(amount + LONG_UNITS.get(unit.removesuffix("s"), unit))
            for amount, unit in re.findall(r"(\d+) ?([a-z]+)", text)))

    def primary(self) -> Expr:
        if self.take("NULL"):
            return Expr("literal")
        if self.peek() in TRUTHS:
            return Expr("literal", value=TRUTHS[self.next().upper()])
        if self.peek() in self.parameters:
            return self.parameters[self.next().upper()]
        if self.take("INTERVAL"):
            return self.interval()
        if self.take("CASE"):
            return self.case()
        if self.take("CAST", "("):
            inner = self.expr()
            self.need("AS")
            cast = self.cast(inner)
            self.need(")")
            return cast
        if self.take("EXISTS"):
            return Expr("EXISTS", [self.subquery()])
        if self.at_subquery():
            return self.subquery()
        if self.peek() == "(":
            return self.bracketed(self.expr)
        if self.peek()[:1].isdigit():
            return Expr("literal", value=number(self.next()))
        if self.peek()[:1] == "'":
            return Expr("literal", value=self.next()[1:-1].replace("''", "'"))
        table, name = "", self.name()
        if self.take("("):
            return self.call(name)
        if self.take(".", "*"):
            return Expr("star", value=name)
        if self.take("."):
            table, name = name, self.name()
        if self.take("["):
            name += f"[{self.next()}]"
            self.need("]")
        return Expr("name", value=(table, name))

    def case(self) -> Expr:
        subject = None if self.peek() == "WHEN" else self.expr()
        args = []
        self.need("WHEN")
        while True:
            args.append(Expr("=", [subject, self.expr()]) if subject else self.expr())
            self.need("THEN")
            args.append(self.expr())
            if not self.take("WHEN"):
                break
        args.append(self.expr() if self.take("ELSE") else Expr("literal"))
        self.need("END")
        return Expr("CASE", args)

    def call(self, name: str) -> Expr:
        call = Expr("call", value=name, distinct=self.take("DISTINCT"))
        self.take("ALL")
        if not self.take("*") and self.peek() != ")":
            call.args = self.several(self.expr)
        self.need(")")
        if self.take("WITHIN", "GROUP", "(", "ORDER", "BY"):
            call.args.insert(0, self.expr())
            self.need(")")
        if self.take("FILTER", "(", "WHERE"):
            call.filter = self.expr()
            self.need(")")
        if self.take("OVER", "("):
            partition = self.several(self.expr) if self.take("PARTITION", "BY") else []
            call.window = Window(partition, self.order())
            self.need(")")
        return call

    def table(self) -> Table:
        if self.peek() == "(":
            select, alias = self.bracketed(self.select), self.alias()
            return Table(replace(select, names=self.names()), alias)
        if self.peek()[:1] == "'":
            return Table(self.next()[1:-1], self.alias())
        name = self.name()
        if self.take(".") or self.take(":"):
            name = self.name()
        return Table(name, self.alias() or name)

    def join(self) -> Optional[Join]:
        if self.take(",") or self.take("CROSS", "JOIN"):
            return Join(self.table())
        if self.peek() not in ("ASOF", "LEFT", "INNER", "JOIN"):
            return None
        asof, left = self.take("ASOF"), self.take("LEFT")
        self.take("OUTER" if left else "INNER")
        self.need("JOIN")
        join = Join(self.table(), left, asof)
        if self.take("USING"):
            join.using = self.names()
        else:
            self.need("ON")
            join.on = self.expr()
        if self.take("UNLESS"):
            table = self.table()
            self.need("ON")
            join.unless = table, self.expr()
        return join

    def definition(self) -> tuple[str, Select]:
        name, names = self.name(), self.names()
        self.need("AS")
        return name, replace(self.bracketed(self.select), names=names)

    def item(self) -> tuple[Expr, str]:
        return (Expr("star", value=""), "") if self.take("*") else (self.expr(), self.alias())

    def sort_key(self) -> SortKey:
        key = SortKey(self.expr(), "DESC" if not self.take("ASC") and self.take("DESC") else "ASC")
        for place in "FIRST", "LAST":
            key.direction += f" NULLS {place}" * self.take("NULLS", place)
        return key

    def order(self) -> list[SortKey]:
        return self.several(self.sort_key) if self.take("ORDER", "BY") else []

    def row(self) -> Select:
        values = self.bracketed(lambda: self.several(self.expr))
        return Select([(value, f"column{n}") for n, value in enumerate(values, 1)], Table(None))

    def core(self) -> Select:
        if self.peek() == "(":
            return everything_of(self.bracketed(self.select))
        if self.take("VALUES"):
            select, *rows = self.several(self.row)
            for row in rows:
                select = everything_of(SetOperation("UNION ALL", select, row))
            return select
        self.need("SELECT")
        distinct = not self.take("ALL") and self.take("DISTINCT")
        select = Select(self.several(self.item), Table(None), distinct=distinct)
        if self.take("FROM"):
            select.table, select.joins = self.table(), list(iter(self.join, None))
        if self.take("WHERE"):
            select.where = self.expr()
        select.groups_all = self.take("GROUP", "BY", "ALL")
        if self.take("GROUP", "BY"):
            select.groups = self.several(self.expr)
        if self.take("HAVING"):
            select.having = self.expr()
        return select

    def select(self) -> Select:
        named = dict(self.several(self.definition)) if self.take("WITH") else {}
        select = self.core()
        while self.peek() in SET_OPERATORS:
            op = self.next().upper() + " ALL" * self.take("ALL")
            select = everything_of(SetOperation(op, select, self.core()))
        select.named, select.order = named, self.order()
        if self.take("LIMIT"):
            select.limit = self.count()
            if self.take(","):
                select.offset, select.limit = select.limit, self.count()
        if self.take("OFFSET"):
            select.offset = self.count()
        return select


def parse(text: str) -> Select:
    """Any SET and CREATE VIEW statements, and one SELECT."""
    parser, views = Parser(text), {}
    while parser.take("SET"):
        name = parser.next().upper()
        parser.need("=")
        parser.parameters[name] = parser.operand()
        parser.need(";")
    while parser.take("CREATE", "VIEW"):
        name, names = parser.name(), parser.names()
        parser.need("AS")
        views[name] = replace(parser.select(), names=names)
        parser.need(";")
    select = parser.select()
    select.named = views | select.named
    parser.take(";")
    if parser.peek():
        raise Invalid(f"unexpected {parser.peek()}")
    return select
