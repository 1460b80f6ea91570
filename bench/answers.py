"""Compares two engines' answers to one query."""

import math
from decimal import Decimal

import pyarrow as pa
import sqlglot


def difference(actual: pa.Table, expected: pa.Table, sql: str) -> str | None:
    """Says how `actual` is wrong, if it is. Rows that tie under ORDER BY may come in any order."""
    if actual.column_names != expected.column_names:
        return f"columns {actual.column_names}, not {expected.column_names}"
    if actual.num_rows != expected.num_rows:
        return f"{actual.num_rows} rows, not {expected.num_rows}"
    order = sqlglot.parse_one(sql, dialect="duckdb").args.get("order")
    sort_keys = [key.name for key in order.expressions] if order else []
    if wrong := _first_difference(actual.select(sort_keys), expected.select(sort_keys)):
        return f"in the sort keys, {wrong}"
    labels = [field.name for field in expected.schema if _is_label(field.type)]
    return _first_difference(actual, expected, sort_by=labels)


def _is_label(arrow_type: pa.DataType) -> bool:
    return not (pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type))


def _first_difference(actual: pa.Table, expected: pa.Table, sort_by=()) -> str | None:
    def rows(table: pa.Table) -> list[dict]:
        return sorted(table.to_pylist(), key=lambda row: [str(row[name]) for name in sort_by])

    for got, wanted in zip(rows(actual), rows(expected), strict=True):
        if not all(map(_equal, got.values(), wanted.values())):
            return f"{got}, not {wanted}"
    return None


def _equal(a: object, b: object) -> bool:
    """Exact, unless one is a float: their sums depend on the order of the additions."""
    are_numbers = all(isinstance(value, int | float | Decimal) for value in (a, b))
    if are_numbers and float in (type(a), type(b)):
        return math.isclose(a, b, rel_tol=1e-9)
    return a == b
