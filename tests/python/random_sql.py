"""Makes small tables and well-typed queries over them, from a seed.

A query has one right answer and raises no error: values are too small to overflow, floats are
multiples of a quarter so that their sums are exact, and LIMIT follows a total order. An expression
has only the brackets that precedence requires, so that a parser's mistake changes the answer.
"""

import math
import random
from datetime import date
from decimal import Decimal
from itertools import count
from typing import NamedTuple

import pyarrow as pa

NUMBER, TEXT, DAY, FLAG = "number", "text", "day", "flag"
KINDS = (NUMBER, NUMBER, NUMBER, TEXT, DAY, FLAG)

COLUMNS = {
    "i": (NUMBER, pa.int32(), [-1, 0, 1, 2, 3]),
    "b": (NUMBER, pa.int64(), [-1, 1, 2, 3, 2**32 + 2]),
    "f": (NUMBER, pa.float64(), [math.nan, -0.0, 0.0, 1.0, 2.5, 3.0, math.inf]),
    "d": (NUMBER, pa.decimal128(6, 2), [Decimal(it) for it in ("0", "1", "2.5", "-1", "0.25")]),
    "s": (TEXT, pa.string(), ["", "a", "ab", "B", "é", "a text of more than twelve bytes"]),
    "t": (DAY, pa.date32(), [date(1969, 12, 31), date(2024, 2, 29), date(2024, 3, 1)]),
    "y": (FLAG, pa.bool_(), [True, False]),
}
SIZES = {"t0": 0, "t1": 1, "t2": 5, "t3": 9, "t4": 14}
LITERALS = {
    NUMBER: ["0", "1", "2", "3", "-1", "2.5", "'nan'::double", "null::integer"],
    TEXT: ["''", "'a'", "'ab'", "null::varchar"],
    DAY: ["date '2024-02-29'", "null::date"],
    FLAG: ["true", "false", "null::boolean"],
}
COMPARISONS = ("=", "=", "<>", "<", "<=", ">", ">=")
JOINS = (
    "join",
    "join",
    "left join",
    "left join",
    "right join",
    "full join",
    "semi join",
    "anti join",
)
FRAMES = ("unbounded preceding", "2 preceding", "current row", "1 following", "unbounded following")
EVERY_COLUMN = (
    "columns('c.*')",
    "columns(lambda name: name like 'c%')",
    "coalesce(columns(*), null)",
    "* replace (coalesce(c0, null) as c0)",
)
EXCLUSIONS = ("", "", "exclude current row", "exclude group", "exclude ties")

# How tightly operators bind, from the loosest.
OR, AND, NOT, IS, IS_DISTINCT, COMPARISON, PREDICATE, CONCATENATION, SUM, PRODUCT, SIGN = range(11)


class Operation(str):
    """An expression whose outermost operator binds as tightly as `precedence`."""

    def __new__(cls, text, precedence):
        self = super().__new__(cls, text)
        self.precedence = precedence
        return self


def operand(text, loosest):
    return f"({text})" if getattr(text, "precedence", SIGN) < loosest else text


def infix(left, operator, right, precedence):
    can_chain = precedence not in (IS_DISTINCT, COMPARISON, PREDICATE)
    left = operand(left, precedence if can_chain else precedence + 1)
    return Operation(f"{left} {operator} {operand(right, precedence + 1)}", precedence)


def compared(left, operator, right):
    return infix(left, operator, right, COMPARISON if operator in COMPARISONS else IS_DISTINCT)


class Column(NamedTuple):
    sql: str
    kind: str


def tables(seed):
    rng = random.Random(seed)

    def table(size):
        return pa.table(
            {
                name: pa.array(rng.choices([*values, None], k=size), arrow_type)
                for name, (_, arrow_type, values) in COLUMNS.items()
            }
        )

    return {name: table(size) for name, size in SIZES.items()}


def query(seed):
    """Returns the text of a query, and whether it orders its rows."""
    maker = _Maker(seed)
    text = maker.query(maker.kinds(), [], depth=2)
    if maker.ctes:
        text = f"with recursive {', '.join(maker.ctes)} select * from ({text})"
    elif maker.chance(0.2):
        return f"select * from ({text}) order by all {maker.direction()}", True
    return text, False


class _Maker:
    """`outer` is the columns of enclosing queries, and `depth` how many more may be nested."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.numbers = count()
        self.ctes = []
        self.tables = {name: [(it, COLUMNS[it][0]) for it in COLUMNS] for name in SIZES}

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, *choices):
        return self.rng.choice(choices)

    def kinds(self):
        return self.rng.choices(KINDS, k=self.rng.randint(1, 3))

    def direction(self):
        return self.pick("", "desc", "nulls first", "desc nulls first")

    # Queries, whose columns are c0, c1 and so on

    def query(self, kinds, outer, depth):
        if depth and self.chance(0.15):
            operator = self.pick("union", "intersect", "except") + self.pick("", " all")
            left, right = (self.query(kinds, outer, depth - 1) for _ in range(2))
            return f"({left}) {operator} ({right})"
        source, columns = self.source(outer, depth)
        if self.chance(0.6):
            source += f" where {self.condition(columns, outer, depth)}"
        if self.chance(0.3):
            values, clauses = self.grouped(kinds, columns)
            source += clauses
        else:
            values = [self.output(kind, columns, outer, depth) for kind in kinds]
        items = ", ".join(f"{value} as c{index}" for index, value in enumerate(values))
        text = f"select {'distinct ' if self.chance(0.1) else ''}{items} from {source}"
        if self.chance(0.05):
            text = f"select {self.pick(*EVERY_COLUMN)} from ({text})"
        if self.chance(0.15):
            limit = f"limit {self.rng.randint(0, 5)}{self.pick('', '', ' offset 1')}"
            text += f" order by all {self.direction()} {limit}"
        return text

    def source(self, outer, depth):
        text, columns = self.item(outer, depth)
        for _ in range(self.pick(0, 0, 0, 1, 1, 2) if depth else self.pick(0, 0, 0, 1)):
            if depth and self.chance(0.1):
                right, added = self.derived(columns + outer, depth)
                text += f" {self.pick('join', 'left join')} lateral {right} on true"
                columns = columns + added
                continue
            join = self.pick(*JOINS)
            right, added = self.item(outer, depth)
            on = self.link(columns + outer if self.chance(0.1) else columns, added)
            if self.chance(0.4):
                other = self.pick(self.link(columns, added), self.value(FLAG, columns + added, 1))
                on += f" {self.pick('and', 'and', 'or')} {other}"
            text += f" {join} {right} on {on}"
            if join not in ("semi join", "anti join"):
                columns = columns + added
        return text, columns

    def item(self, outer, depth):
        if depth and self.chance(0.2):
            return self.derived(outer, depth)
        if depth and self.chance(0.05):
            kinds, name = self.kinds(), f"w{next(self.numbers)}"
            text = self.query(kinds, [], depth - 1)
            self.ctes.append(f"{name} as ({text})")
            self.tables[name] = [(f"c{index}", kind) for index, kind in enumerate(kinds)]
        elif depth and self.chance(0.02):
            self.add_recursive_cte()
        shared = [name for name in self.tables if name not in SIZES]
        name = self.pick(*SIZES, "t2", "t3", "t3", "t4", *shared * 4)
        alias = f"a{next(self.numbers)}"
        return f"{name} {alias}", [Column(f"{alias}.{it}", kind) for it, kind in self.tables[name]]

    def add_recursive_cte(self):
        """Adds a recursive CTE whose first column counts the steps, so that it ends."""
        kind, name = self.pick(TEXT, DAY, FLAG), f"w{next(self.numbers)}"
        columns = [Column(f"t2.{it}", COLUMNS[it][0]) for it in COLUMNS]
        first = f"select 0, {self.value(kind, columns, 1)} from t2"
        step = (
            f"select c0 + 1, {self.value(kind, [Column('c1', kind)], 1)} from {name} where c0 < 2"
        )
        self.ctes.append(f"{name}(c0, c1) as ({first} union{self.pick('', ' all')} {step})")
        self.tables[name] = [("c0", NUMBER), ("c1", kind)]

    def derived(self, outer, depth):
        kinds, alias = [NUMBER, *self.kinds()], f"a{next(self.numbers)}"
        columns = [Column(f"{alias}.c{index}", kind) for index, kind in enumerate(kinds)]
        return f"({self.query(kinds, outer, depth - 1)}) {alias}", columns

    def link(self, left, right):
        kind = self.pick(*left).kind
        operator = self.pick("=", "=", "=", "=", "is not distinct from", *COMPARISONS)
        value = self.value(kind, left, self.pick(0, 0, 1))
        return compared(value, operator, self.leaf(kind, right))

    def grouped(self, kinds, columns):
        keys = self.rng.sample(columns, min(self.pick(0, 1, 1, 2), len(columns)))
        names = ", ".join(key.sql for key in keys)
        form = self.pick("{}", "{}", "{}", "rollup ({})", "cube ({})")
        clauses = f" group by {form.format(names)}" if keys else ""
        results = keys + [Column(self.aggregate(kind, columns), kind) for kind in (*kinds, NUMBER)]
        values = [self.value(kind, results, self.pick(0, 0, 1)) for kind in kinds]
        if self.chance(0.25):
            clauses += f" having {self.value(FLAG, results, 1)}"
        return values, clauses

    def aggregate(self, kind, columns):
        value = self.value(kind, columns, self.pick(0, 0, 1))
        calls = [f"min({value})", f"max({value})", f"quantile_disc({value}, 0.5)"]
        if kind == NUMBER:
            counted = self.pick(*columns).sql
            calls += "count(*)", f"count({counted})", f"count(distinct {counted})"
            calls += f"sum({value})", f"sum(distinct {value})"
            calls += (
                f"count_if({self.value(FLAG, columns, 1)})",
                f"bit_xor(length({self.leaf(TEXT, columns)}))",
            )
        if kind == FLAG:
            calls += f"bool_and({value})", f"bool_or({value})"
        condition = f" filter (where {self.value(FLAG, columns, 1)})" if self.chance(0.15) else ""
        return self.pick(*calls) + condition

    def window(self, kind, columns):
        partition = f"partition by {self.pick(*columns).sql}" if self.chance(0.6) else ""
        order = f"order by {self.pick(*columns).sql} {self.direction()}"
        if kind == NUMBER and self.chance(0.3):
            return f"{self.pick('rank', 'dense_rank')}() over ({partition} {order})"
        if self.chance(0.5):
            return f"{self.aggregate(kind, columns)} over ({partition} {self.pick('', order)})"
        # Rows that tie on every column can swap places unseen.
        start = self.rng.randrange(len(FRAMES) - 1)
        frame = f"rows between {FRAMES[start]} and {self.pick(*FRAMES[max(start, 1) :])}"
        frame += f" {self.pick(*EXCLUSIONS)}"
        total = f"{order}, {', '.join(column.sql for column in columns)}"
        return f"{self.aggregate(kind, columns)} over ({partition} {total} {frame})"

    # Values that may hold a subquery

    def output(self, kind, columns, outer, depth):
        if self.chance(0.08):
            return self.window(kind, columns)
        if depth and self.chance(0.2):
            subquery = self.test if kind == FLAG else lambda *scope: self.scalar(kind, *scope)
            return subquery(columns + outer, depth - 1)
        return self.value(
            kind, columns + outer if self.chance(0.2) else columns, self.pick(0, 1, 2)
        )

    def condition(self, columns, outer, depth):
        parts = [self.link(columns, outer)] if outer and self.chance(0.8) else []
        if depth and self.chance(0.5):
            parts.append(self.test(columns + outer, depth - 1))
        if not parts or self.chance(0.3):
            parts.append(self.value(FLAG, columns, self.pick(1, 2)))
        return f" {self.pick('and', 'and', 'and', 'or')} ".join(parts)

    def scalar(self, kind, outer, depth):
        if self.chance(0.3):
            return f"(select * from ({self.query([kind], outer, depth)}) order by all limit 1)"
        source, columns = self.source(outer, depth)
        condition = self.condition(columns, outer, depth)
        return f"(select {self.aggregate(kind, columns)} from {source} where {condition})"

    def test(self, columns, depth):
        kind, negation = self.pick(*columns).kind, self.pick("", "not ")
        outer = columns if self.chance(0.7) else []
        value = operand(self.value(kind, columns, self.pick(0, 0, 1)), CONCATENATION)
        operator = self.pick(*COMPARISONS)
        if self.chance(0.25):
            return f"{value} {operator} {self.scalar(kind, outer, depth)}"
        rows = self.query([kind], outer, depth)
        return self.pick(
            f"{negation}exists ({rows})",
            f"{value} {negation}in ({rows})",
            f"{value} {operator} {self.pick('any', 'all')} ({rows})",
        )

    # Plain values

    def leaf(self, kind, columns):
        suitable = [column.sql for column in columns if column.kind == kind]
        return self.pick(*(suitable if suitable and self.chance(0.9) else LITERALS[kind]))

    def value(self, kind, columns, size):
        if size == 0:
            return self.leaf(kind, columns)

        def part(of=kind):
            return self.value(of, columns, self.rng.randrange(size))

        if self.chance(0.2):
            choice = f"case when {part(FLAG)} then {part()} {self.pick('', f'else {part()}')} end"
            return self.pick(choice, f"coalesce({part()}, {part()})", f"nullif({part()}, {part()})")
        if self.chance(0.06):
            return self.element(kind, columns, size)
        if kind == NUMBER:
            return self.pick(
                infix(part(), self.pick("+", "-"), part(), SUM),
                infix(part(), "*", "2", PRODUCT),
                f"- {operand(part(), SIGN)}",
                f"abs({part()})",
                f"length({part(TEXT)})",
            )
        if kind == TEXT:
            return self.pick(infix(part(), "||", part(), CONCATENATION), f"upper({part()})")
        if kind == DAY:
            return infix(part(), "+", "1", SUM)
        return self.flag(self.pick(*columns).kind, part)

    def flag(self, kind, part):
        """Makes a condition, mostly on values of `kind`. `part` makes an operand of a kind."""
        negation, operator = self.pick("", "not "), self.pick(*COMPARISONS)
        constants = ", ".join(self.rng.choices(LITERALS[kind], k=2))
        bounds = " and ".join(operand(part(kind), CONCATENATION) for _ in range(2))
        return self.pick(
            compared(part(kind), operator, self.pick(*LITERALS[kind])),
            compared(part(kind), self.pick(*COMPARISONS, "is distinct from"), part(kind)),
            compared(f"({part(kind)}, {part(TEXT)})", operator, f"({part(kind)}, {part(TEXT)})"),
            infix(part(kind), "is", f"{negation}null", IS),
            infix(part(FLAG), "is", negation + self.pick("true", "false"), IS),
            infix(part(kind), f"{negation}in", f"({constants})", PREDICATE),
            infix(part(kind), f"{negation}between", bounds, PREDICATE),
            infix(part(TEXT), "like", self.pick("'a%'", "'%b'", "'_'"), PREDICATE),
            infix(part(FLAG), "and", part(FLAG), AND),
            infix(part(FLAG), "or", part(FLAG), OR),
            Operation(f"not {operand(part(FLAG), NOT)}", NOT),
        )

    def element(self, kind, columns, size):
        """Picks an element of a list that a lambda or a comprehension made."""
        name = f"x{next(self.numbers)}"
        inside = [*columns, *[Column(name, kind)] * len(columns)]
        items = f"[{self.leaf(kind, columns)}, {self.leaf(kind, columns)}]"
        body, condition = self.value(kind, inside, size - 1), self.value(FLAG, inside, size - 1)
        made = self.pick(
            f"list_transform({items}, lambda {name}: {body})",
            f"{items}.list_filter(lambda {name}: {condition})",
            f"[{body} for {name} in {items} if {condition}]",
        )
        return f"{made}[{self.pick(1, 2, -1)}]"
