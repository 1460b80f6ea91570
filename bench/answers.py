"""Compares two engines' answers to one query."""

import math
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

Rows = list[tuple]


def difference(actual: pa.Table, expected: pa.Table, sql: str) -> str | None:
    """Says how `actual` is wrong, if it is.

    Rows that tie under ORDER BY may come in any order, and LIMIT may keep any of them. If a sort
    key is not among the columns, ties cannot be seen, and the order has to be the same.
    """
    if not _same_names(actual.column_names, expected.column_names):
        return f"columns {actual.column_names}, not {expected.column_names}"
    if actual.num_rows != expected.num_rows:
        return f"{actual.num_rows} rows, not {expected.num_rows}"
    got, wanted = _rows(actual), _rows(expected)
    if len(wanted) == 1:
        return _first_difference(got, wanted)
    query = normalize_identifiers(sqlglot.parse_one(sql, dialect="duckdb"), dialect="duckdb")
    keys = _sort_columns(query, expected.column_names)
    if None in keys:
        return _first_difference(got, wanted)
    wanted_keys = _pick(wanted, keys)
    if wrong := _first_difference(_pick(got, keys), wanted_keys):
        return f"in the sort keys, {wrong}"
    limit = query.args.get("limit")
    is_cut = limit and limit.expression.to_py() == len(wanted) > 0
    if is_cut:
        # The rows that tie with the last are left out, unless that would leave none to compare.
        first_tie = wanted_keys.index(wanted_keys[-1])
        if 0 < first_tie < len(wanted) - 1:
            got, wanted = got[:first_tie], wanted[:first_tie]
    return _first_difference(sorted(got, key=_rank), sorted(wanted, key=_rank))


def digest_of_files(folder: Path) -> pa.Table:
    """Has DuckDB read the rows that a query wrote, and returns a digest that ignores order."""
    import duckdb

    suffix = next(folder.rglob("[!._]*.*")).suffix
    rows = duckdb.sql(f"from '{folder}/**/*{suffix}'")
    values = ", ".join(f"{name}::varchar" for name in sorted(rows.columns))
    return rows.aggregate(f"count(*) as n, bit_xor(hash({values})) as digest").to_arrow_table()


def _same_names(actual: list[str], expected: list[str]) -> bool:
    """Compares loosely, since engines name unaliased expressions and repeats differently."""
    return len(actual) == len(expected) and all(
        got == wanted or "(" in wanted or wanted in expected[:index]
        for index, (got, wanted) in enumerate(zip(actual, expected, strict=True))
    )


def _sort_columns(query: exp.Query, names: list[str]) -> list[int | None]:
    """Returns the position of the column that holds each key of ORDER BY, or None."""
    positions = {exp.Literal.number(index + 1): index for index in range(len(names))}
    if not query.is_star:
        positions |= {item.unalias(): index for index, item in enumerate(query.selects)}
    for index, name in reversed(list(enumerate(names))):
        positions[exp.column(name.lower())] = index
    order = query.args.get("order")
    return [positions.get(key.this) for key in order.expressions] if order else []


def _rows(table: pa.Table) -> Rows:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _pick(rows: Rows, columns: list[int]) -> Rows:
    return [tuple(row[column] for column in columns) for row in rows]


def _rank(row: tuple) -> list[str]:
    """Returns a sort key that does not depend on number types or on rounding errors."""
    return [f"{round(float(v), 9) + 0.0:.9g}" if _is_number(v) else repr(v) for v in row]


def _first_difference(actual: Rows, expected: Rows) -> str | None:
    for got, wanted in zip(actual, expected, strict=True):
        if not all(map(_equal, got, wanted)):
            return f"{got}, not {wanted}"
    return None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal)


def _equal(a: object, b: object) -> bool:
    """Compares exactly, except for floats, whose sums depend on the order of the additions."""
    if _is_number(a) and _is_number(b) and float in (type(a), type(b)):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(a) and math.isnan(b))
    return a == b
