"""The tables of what Spark, PostgreSQL and Trino answer, and how an answer is written in them.

A line is a query or a bare expression, then `-->`, then the answer: the column types, with the
names before them for a query, and the rows. A line that begins with `create` has no answer.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

ARROW = " --> "
ERROR = "error"


@dataclass
class Case:
    text: str
    answer: str

    @property
    def is_query(self):
        return self.text.startswith(("select ", "with ", "values ", "(select "))

    @property
    def sql(self):
        return self.text if self.is_query else f"select {self.text}"

    @property
    def is_ordered(self):
        """Only an ORDER BY outside all brackets orders the answer."""
        outermost, removed = self.text, True
        while removed:
            outermost, removed = re.subn(r"\([^()]*\)", "", outermost)
        return " order by " in outermost

    def written(self, names, types, rows):
        columns = map(" ".join, zip(names, types, strict=True)) if self.is_query else types
        lines = [", ".join(map(_value, row)) for row in rows]
        lines = lines if self.is_ordered else sorted(lines)
        return f"{', '.join(columns)}: {'; '.join(lines)}".strip()

    def of_arrow(self, table, has_scales=True):
        """Spells a table as an answer. Turn `has_scales` off for PostgreSQL's numeric."""
        types = [
            "json" if b"JSON" in (it.metadata or {}).values() else _type(it.type, has_scales)
            for it in table.schema
        ]
        rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
        return self.written(table.column_names, types, rows)


def path(dialect):
    return Path(__file__).with_name(f"{dialect}.txt")


def case_of(line):
    """Parses a line, or returns None if it is blank, a comment or a part of the setup."""
    if not line or line.startswith(("#", "create ")):
        return None
    text, _, answer = line.partition(ARROW)
    return Case(text, answer)


def read(dialect):
    """Returns the statements that make the views, and the cases."""
    lines = path(dialect).read_text(encoding="utf-8").splitlines()
    return [it for it in lines if it.startswith("create ")], list(filter(None, map(case_of, lines)))


def _type(kind, has_scales):
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})" if has_scales else "numeric"
    if pa.types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    if pa.types.is_duration(kind) or pa.types.is_interval(kind):
        return "interval"
    if pa.types.is_map(kind):
        return f"map({_type(kind.key_type, has_scales)}, {_type(kind.item_type, has_scales)})"
    if pa.types.is_list(kind):
        return f"{_type(kind.value_type, has_scales)}[]"
    if pa.types.is_struct(kind):
        return f"struct({', '.join(f'{it.name} {_type(it.type, has_scales)}' for it in kind)})"
    names = {"date32[day]": "date", "time64[us]": "time", "extension<arrow.json>": "json"}
    return names.get(str(kind), str(kind))


def _value(value):
    match value:
        case None | bool():
            return {None: "null", True: "true", False: "false"}[value]
        case float():
            return f"{value:.14g}"
        case Decimal():
            digits = f"{value:f}"
            return digits.rstrip("0").rstrip(".") if "." in digits else digits
        case datetime() if value.tzinfo:
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case pa.MonthDayNano():
            # A Python driver counts a year as 365 days, and a month as 30.
            years, months = divmod(abs(value.months), 12)
            days = (365 * years + 30 * months) * (-1 if value.months < 0 else 1) + value.days
            return str(timedelta(days, microseconds=value.nanoseconds // 1000))
        case dict():
            return _value(list(value.values()))
        case list() | tuple():
            return f"[{', '.join(map(_value, value))}]"
        case str() | bytes():
            return repr(value)
    return str(value)
