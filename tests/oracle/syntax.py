"""The reference's own parser of histql's SQL. It shares nothing with the product's."""
import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Callable, Optional, TypeVar

T = TypeVar("T")
TOKEN = re.compile(r"""\s+|--[^\n]*|/\*.*?\*/|(
    0x[0-9a-f]+ | \d+(?:\.\d+)?(?:e\d+)?[a-z]* | [$a-z_]\w* | '(?:[^']|'')*'
    | <<|>>|<=|>=|<>|!=|==|&&|\|\||.)""", re.X | re.I | re.S)
SPELLINGS = {"==": "=", "<>": "!=", "&&": "AND", "||": "OR", "!": "NOT", "~": "GLOB"}
UNITS = {"": 1, "ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
LEVELS = ["OR", "AND", "NOT", "= != IS IN LIKE GLOB BETWEEN", "< <= > >=", "& | << >>", "+ -",
          "* / %"]
BINDING = {op: level for level, ops in enumerate(LEVELS) for op in ops.split()}
CLAUSES = "FROM WHERE GROUP HAVING ORDER LIMIT JOIN INNER LEFT ON USING UNLESS".split()


class Invalid(Exception):
    """The reference gives this text no meaning."""


@dataclass
class Expr:
    op: str  # an operator, "literal", "name", or "call"
    args: list["Expr"] = field(default_factory=list)
    value: Any = None  # a literal's value, (table, column), a function's name or CAST's type
    distinct: bool = False
    filter: Optional["Expr"] = None
    partition: list["Expr"] = field(default_factory=list)


@dataclass
class Table:
    source: "str | Select"
    alias: str


@dataclass
class Join:
    table: Table
    left: bool
    on: Optional[Expr] = None
    using: list[str] = field(default_factory=list)
    unless: Optional[tuple[Table, Expr]] = None


@dataclass
class Select:
    named: dict[str, "Select"]
    distinct: bool
    items: list[tuple[Optional[Expr], str]]  # no expression for `*`
    table: Table
    joins: list[Join] = field(default_factory=list)
    where: Optional[Expr] = None
    groups: list[Expr] = field(default_factory=list)
    having: Optional[Expr] = None
    order: list[tuple[Expr, bool]] = field(default_factory=list)  # true for descending
    limit: Optional[int] = None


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

    def peek(self, ahead: int = 0) -> str:
        token = self.rest[max(0, len(self.rest) - 1 - ahead)].upper()
        return SPELLINGS.get(token, token)

    def next(self) -> str:
        if len(self.rest) == 1:
            raise Invalid("the text ends too soon")
        return self.rest.pop()

    def take(self, *words: str) -> bool:
        if any(self.peek(n) != word for n, word in enumerate(words)):
            return False
        del self.rest[-len(words):]
        return True

    def need(self, *words: str) -> None:
        if not self.take(*words):
            raise Invalid(f"expected {' '.join(words)} at {self.peek()}")

    def name(self) -> str:
        if not re.match(r"[$A-Z_]", self.peek()) or self.peek() in CLAUSES + list(BINDING):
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

    def alias(self) -> str:
        if self.take("AS") or (self.peek()[:1].isalpha() and self.peek() not in CLAUSES):
            return self.name()
        return ""

    def expr(self, least: int = 0) -> Expr:
        left = self.operand()
        while True:
            negated = self.peek() == "NOT"
            op = self.peek(negated)
            if op == "NOT" or BINDING.get(op, -1) < least:
                return left
            del self.rest[-1 - negated:]
            if op == "IS":
                negated = self.take("NOT")
                self.need("NULL")
                if BINDING.get(self.peek(), 0) > BINDING[op]:
                    raise Invalid("SQLite would apply this operator to the NULL")
                left = Expr("ISNULL", [left])
            elif op == "IN":
                left = Expr(op, [left] + self.bracketed(lambda: self.several(self.expr)))
            elif op == "BETWEEN":
                low = self.expr(BINDING[op] + 1)
                self.need("AND")
                high = self.expr(BINDING[op] + 1)
                left = Expr("AND", [Expr(">=", [left, low]), Expr("<=", [left, high])])
            else:
                left = Expr(op, [left, self.expr(BINDING[op] + 1)])
            if negated:
                left = Expr("NOT", [left])

    def operand(self) -> Expr:
        if self.take("NOT"):
            return Expr("NOT", [self.expr(BINDING["NOT"])])
        if self.take("-"):
            return Expr("NEGATE", [self.operand()])
        if self.take("NULL"):
            return Expr("literal")
        if self.take("CASE"):
            return self.case()
        if self.take("CAST", "("):
            inner = self.expr()
            self.need("AS")
            cast = Expr("CAST", [inner], self.name())
            self.need(")")
            return cast
        if self.peek() == "(":
            return self.bracketed(self.expr)
        if self.peek()[:1].isdigit():
            return Expr("literal", value=number(self.next()))
        if self.peek()[:1] == "'":
            return Expr("literal", value=self.next()[1:-1].replace("''", "'"))
        table, name = "", self.name()
        if self.take("("):
            return self.call(name)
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
        if not self.take("*"):
            call.args = self.several(self.expr)
        self.need(")")
        if self.take("WITHIN", "GROUP", "(", "ORDER", "BY"):
            call.args.insert(0, self.expr())
            self.need(")")
        if self.take("FILTER", "(", "WHERE"):
            call.filter = self.expr()
            self.need(")")
        if name == "lag":
            self.need("OVER", "(")
            if self.take("PARTITION", "BY"):
                call.partition = self.several(self.expr)
            self.need(")")
        return call

    def table(self) -> Table:
        if self.peek() == "(":
            return Table(self.bracketed(self.select), self.alias())
        name = self.name()
        if self.take(".") or self.take(":"):
            name = self.name()
        return Table(name, self.alias() or name)

    def join(self, left: bool) -> Join:
        join = Join(self.table(), left)
        if self.take("USING"):
            join.using = self.bracketed(lambda: self.several(self.name))
        else:
            self.need("ON")
            join.on = self.expr()
        if self.take("UNLESS"):
            table = self.table()
            self.need("ON")
            join.unless = table, self.expr()
        return join

    def definition(self) -> tuple[str, Select]:
        name = self.name()
        self.need("AS")
        return name, self.bracketed(self.select)

    def item(self) -> tuple[Optional[Expr], str]:
        return (None, "") if self.take("*") else (self.expr(), self.alias())

    def sort_key(self) -> tuple[Expr, bool]:
        return self.expr(), not self.take("ASC") and self.take("DESC")

    def select(self) -> Select:
        named = dict(self.several(self.definition)) if self.take("WITH") else {}
        self.need("SELECT")
        distinct, items = self.take("DISTINCT"), self.several(self.item)
        self.need("FROM")
        select = Select(named, distinct, items, self.table())
        while ((left := self.take("LEFT", "JOIN")) or self.take("INNER", "JOIN")
               or self.take("JOIN")):
            select.joins.append(self.join(left))
        if self.take("WHERE"):
            select.where = self.expr()
        if self.take("GROUP", "BY"):
            select.groups = self.several(self.expr)
        if self.take("HAVING"):
            select.having = self.expr()
        if self.take("ORDER", "BY"):
            select.order = self.several(self.sort_key)
        if self.take("LIMIT"):
            if not self.peek().isdigit():
                raise Invalid("LIMIT takes a number")
            select.limit = int(self.next())
        return select


def parse(text: str) -> Select:
    """Any CREATE VIEW statements, and one SELECT."""
    parser, views = Parser(text), {}
    while parser.take("CREATE", "VIEW"):
        name = parser.name()
        parser.need("AS")
        views[name] = parser.select()
        parser.need(";")
    select = parser.select()
    select.named = views | select.named
    parser.take(";")
    if parser.peek():
        raise Invalid(f"unexpected {parser.peek()}")
    return select
