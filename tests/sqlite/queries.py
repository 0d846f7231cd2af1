"""Random queries on constant tables, of the kinds that SQLite's sqllogictest has."""
import random

NAMES = ["col0", "col1", "col2"]
WORDS = ["", "a", "a ", "ab", "B", "b  ", "table t1 row 1", "x" * 300, "x" * 300 + "y"]


def literal(value):
    if value is None:
        return "NULL"
    return f"'{value}'" if isinstance(value, str) else repr(value)


def make_tables(rng):
    """Each is a name, with the names of its columns and its rows."""
    def some(value, nulls=0.15):
        return None if rng.random() < nulls else value

    tables = {}
    for n in range(3):
        tables[f"tab{n}"] = (NAMES, [[rng.randrange(100) for _ in NAMES] for _ in range(3)])
    tables["t1"] = (list("abcde"), [[some(rng.randrange(100, 130)) for _ in range(5)]
                                    for _ in range(30)])
    tables["big"] = (["pk", "i", "r", "s", "j", "m"], [
        [pk, some(rng.randrange(100)), some(rng.randrange(400) / 4), some(rng.choice(WORDS[:7])),
         rng.randrange(-5, 5), some(rng.choice([pk % 7, pk % 7 / 2]))] for pk in range(200)])
    tables["words"] = (["k", "w"], [[some(rng.randrange(6)), some(rng.choice(WORDS))]
                                    for _ in range(14)])
    for n in range(64):
        tables[f"c{n}"] = ([f"a{n}", f"b{n}", f"x{n}"], [
            [a, b, f"table c{n} row {a}"] for a, b in enumerate(rng.sample(range(10), 10))])
    return tables


class Generator:
    """`used` has the tables of the last query. A query is its SQL, and whether order counts."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.tables = make_tables(self.rng)
        self.used = set()

    def chance(self, odds):
        return self.rng.random() < odds

    def pick(self, *choices):
        return self.rng.choice(choices)

    def several(self, make, most, between=", "):
        return between.join(make() for _ in range(self.rng.randint(1, most)))

    def table(self, name, alias=None):
        """The text for FROM, and the columns that hold numbers."""
        self.used.add(name)
        text = f"{name} {self.pick('', 'AS ')}{alias}" if alias else name
        return text, [f"{alias or name}.{column}" for column in self.tables[name][0]
                      if column not in ("s", "w") and column[0] != "x"]

    def number(self, leaves, depth=3):
        """`leaves` are the columns or aggregates that it may use."""
        def sub():
            return self.number(leaves, depth - 1)

        if depth <= 0 or self.chance(0.3):
            if leaves and self.chance(0.7):
                return self.rng.choice(leaves)
            return "NULL" if self.chance(0.1) else str(self.rng.randrange(100))
        return self.rng.choices([
            lambda: f"{sub()} {self.pick('+', '-', '*', '/')} {sub()}",
            lambda: f"{self.pick('+', '-')} {sub()}",
            lambda: f"( {sub()} {self.pick('+', '-', '*', '/', '%')} {sub()} )",
            lambda: f"CAST ( {sub()} AS {self.pick('INTEGER', 'INTEGER', 'REAL')} )",
            lambda: f"{self.pick('COALESCE', 'NULLIF')} ( {sub()}, {sub()} )",
            lambda: f"abs({sub()})",
            lambda: f"CASE {sub()} WHEN {sub()} THEN {sub()} ELSE {sub()} END",
            lambda: f"CASE WHEN {self.condition(leaves, depth - 1)} THEN {sub()} END",
            self.scalar_subquery,
        ], [8, 6, 3, 2, 2, 1, 1, 1, 0.5])[0]()

    def scalar_subquery(self):
        table, columns = self.table(self.pick("t1", "tab1"), "z")
        value = self.pick(self.aggregate(columns), f"max({self.rng.choice(columns)})")
        return f"(SELECT {value} FROM {table}{self.where(columns, 1)})"

    def column_subquery(self):
        table, columns = self.table(self.pick("t1", "tab2", "big"), "y")
        return f"(SELECT {self.number(columns, 1)} FROM {table}{self.where(columns, 1)})"

    def condition(self, leaves, depth=3):
        def sub():
            return self.condition(leaves, depth - 1)

        def value():
            return self.number(leaves, min(depth, 2) - 1)

        no = self.pick("", "NOT ")
        deep = depth > 0
        return self.rng.choices([
            lambda: f"{value()} {self.pick('=', '<>', '<', '<=', '>', '>=')} {value()}",
            lambda: f"{value()} IS {no}NULL",
            lambda: f"{value()} {no}BETWEEN {value()} AND {value()}",
            lambda: f"{value()} {no}IN ( {self.several(value, 4)} )",
            lambda: f"{value()} {no}IN {self.column_subquery()}",
            lambda: f"{no}EXISTS {self.column_subquery()}",
            lambda: f"{no}({sub()} {self.pick('AND', 'OR')} {sub()})",
            lambda: f"{sub()} {self.pick('AND', 'OR')} {no}{sub()}",
        ], [8, 2, 2, 2, deep, deep / 2, 4 * deep, 4 * deep])[0]()

    def where(self, columns, depth=2, word="WHERE"):
        return f" {word} {self.condition(columns, depth)}" if self.chance(0.6) else ""

    def aggregate(self, columns):
        if self.chance(0.2):
            return "COUNT ( * )"
        name = self.pick("COUNT", "SUM", "MIN", "MAX", "AVG")
        return f"{name} ( {self.pick('', '', 'ALL ', 'DISTINCT ')}{self.number(columns, 1)} )"

    def items(self, leaves, count=None):
        def item():
            alias = self.pick("", "", " ", " AS ")
            return self.number(leaves) + (alias and alias + self.rng.choice(NAMES))

        return ", ".join(item() for _ in range(count or self.rng.randint(1, 3)))

    def operand(self, alias):
        """Something to join: a table, a subquery, or joins in brackets."""
        table, columns = self.table(self.pick("tab0", "tab1", "tab2", "tab0", "words"), alias)
        if self.chance(0.15):
            return (f"(SELECT {self.number(columns, 1)} AS p, {self.number(columns, 1)} AS q "
                    f"FROM {table}{self.where(columns, 1)}) AS {alias}",
                    [f"{alias}.p", f"{alias}.q"])
        if self.chance(0.1) and len(alias) < 6:
            table, columns = self.join(table, columns, alias + "b")
            return f"( {table} )", columns
        return table, columns

    def join(self, left, columns, alias):
        right, more = self.operand(alias)
        how = self.pick(",", "CROSS JOIN", "JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN")
        on = self.condition(columns + more, 1)
        if self.chance(0.5):
            key = f"{self.rng.choice(columns)} % 3 = {self.rng.choice(more)} % 3"
            on = self.pick(key, f"{key} AND {on}")
        on = "" if how in (",", "CROSS JOIN") else f" ON {on}"
        return f"{left} {how} {right}{on}", columns + more

    def source(self):
        if self.chance(0.4):
            name = self.pick("tab0", "tab1", "tab2")
            return self.table(name, self.pick(None, "cor0"))[0], NAMES
        text, columns = self.operand("cor0")
        for n in range(self.pick(0, 1, 1, 2, 3)):
            text, columns = self.join(text, columns, f"cor{n + 1}")
        return text, columns

    def head(self):
        return "SELECT " + self.pick("", "ALL ", "DISTINCT ")

    def no_table(self):
        leaves = [self.aggregate([]) for _ in range(self.pick(0, 2))]
        return self.head() + self.items(leaves), False

    def mixed(self):
        """Divisions of what is an integer in some rows, and a real in others."""
        def choice():
            whole, real = self.number(["pk", "i", "j"], 1), self.pick("r", "2.5", "r * 2")
            return self.pick(f"COALESCE({whole}, {real})", f"COALESCE({real}, NULL, {whole})",
                             f"CASE WHEN j > 0 THEN {whole} WHEN j THEN {real} END", whole)

        self.used.add("big")
        return (f"SELECT pk, {self.pick('', '-', 'abs')}({choice()} {self.pick('+', '*', '/')} "
                f"{choice()}) / {choice()} FROM big"), False

    def plain(self):
        text, columns = self.source()
        items = "*" if self.chance(0.15) else self.items(columns)
        return f"{self.head()}{items} FROM {text}{self.where(columns)}", False

    def aggregated(self):
        text, columns = self.source()
        items = self.items([self.aggregate(columns) for _ in range(3)])
        return f"{self.head()}{items} FROM {text}{self.where(columns)}", False

    def grouped(self):
        text, columns = self.source()
        keys = self.rng.sample(columns, self.rng.randint(1, min(2, len(columns))))
        leaves = keys * 2 + [self.aggregate(columns)]
        if columns is NAMES and self.chance(0.3):
            leaves = NAMES
        return (f"{self.head()}{self.items(leaves)} FROM {text}{self.where(columns, 1)} "
                f"GROUP BY {', '.join(keys)}{self.where(leaves, 1, 'HAVING')}"), False

    def order(self, width):
        """By every column, so that no tie is left."""
        keys = [str(n + 1) + self.pick("", " ASC", " DESC")
                + self.pick("", "", " NULLS FIRST", " NULLS LAST")
                for n in self.rng.sample(range(width), width)]
        limit = f" LIMIT {self.rng.randrange(8)}" + self.pick("", f" OFFSET {self.pick(0, 1, 5)}")
        return " ORDER BY " + ", ".join(keys) + self.pick("", limit)

    def ordered(self):
        self.used.add("t1")
        width = self.rng.randint(1, 4)
        columns = list("abcde")
        return (f"SELECT {self.items(columns, width)} FROM t1{self.where(columns)}"
                + self.order(width)), True

    def compound(self):
        width = self.rng.randint(1, 2)

        def arm():
            table, columns = self.table(self.pick("t1", "big", "tab0"))
            items = ", ".join(self.number(columns, self.pick(0, 0, 1)) for _ in range(width))
            return f"SELECT {items} FROM {table}{self.where(columns, 1)}"

        sql = arm()
        for _ in range(self.rng.randint(1, 4)):
            sql += f" {self.pick('UNION', 'UNION ALL', 'INTERSECT', 'EXCEPT')} {arm()}"
        return (sql + self.order(width), True) if self.chance(0.5) else (sql, False)

    def indexed(self):
        self.used.add("big")
        columns = ["pk", "i", "r", "j", "m"]
        select = f"SELECT pk, i FROM big WHERE {self.condition(columns)}"
        return self.pick((select, False), (select + " ORDER BY 1 DESC", True),
                         (f"SELECT pk FROM ({select}) AS v{self.where(['pk', 'i'])}", False),
                         (f"SELECT v.pk, big.s FROM ({select}) v JOIN big USING (pk)", False))

    def chain(self):
        numbers = self.rng.sample(range(64), self.pick(4, 8, 17, 64))
        terms = [self.pick(f"b{m}=a{n}", f"a{n}=b{m}") for m, n in zip(numbers, numbers[1:])]
        terms.append(f"a{self.rng.choice(numbers)}={self.rng.randrange(10)}")
        items = ",".join(f"x{n}" for n in numbers)
        self.rng.shuffle(terms)
        self.rng.shuffle(numbers)
        tables = ",".join(self.table(f"c{n}")[0] for n in numbers)
        return f"SELECT {items} FROM {tables} WHERE {' AND '.join(terms)}", False

    def texts(self):
        self.used |= {"words", "big"}
        word = literal(self.rng.choice(WORDS))
        return self.pick(
            "SELECT DISTINCT w FROM words",
            "SELECT w, count(*), count(DISTINCT k) FROM words GROUP BY w",
            "SELECT k, min(w), max(w), count(DISTINCT w) FROM words GROUP BY k",
            f"SELECT k, w {self.pick('IN', 'NOT IN')} (SELECT s FROM big WHERE i < 9) FROM words",
            f"SELECT w FROM words {self.pick('UNION', 'INTERSECT', 'EXCEPT')} SELECT s FROM big",
            f"SELECT a.k, b.k, b.w FROM words a {self.pick('', 'LEFT')} JOIN words b ON a.w = b.w",
            f"SELECT * FROM words {self.pick('', 'LEFT')} JOIN words b USING (k, w)",
            f"SELECT k, w FROM words WHERE w {self.pick('=', '<', '>=')} {word}",
        ), False

    def query(self):
        self.used = set()
        kinds = [self.no_table, self.plain, self.aggregated, self.grouped, self.ordered,
                 self.compound, self.indexed, self.chain, self.texts, self.mixed]
        return self.rng.choices(kinds, [3, 5, 3, 4, 3, 3, 3, 0.3, 1, 1])[0]()

    def definition(self, name):
        """What follows WITH for one table."""
        columns, rows = self.tables[name]
        values = ",".join("(" + ",".join(map(literal, row)) + ")" for row in rows)
        return f"{name}({','.join(columns)}) AS (VALUES {values})"
