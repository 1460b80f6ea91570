"""Hands the engine a seed that dbt has parsed, with dbt's own rules for nulls and numbers."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import agate
import pyarrow as pa


def as_text(seed: agate.Table) -> pa.Table:
    """Returns the seed as text. The statement that makes the table casts each column."""
    columns = [pa.array(map(_text_of, column), pa.string()) for column in seed.columns]
    return pa.table(columns, list(seed.column_names))


def number_type(column: agate.Column) -> str:
    values = column.values_without_nulls()
    if not all(it.is_finite() and it == it.to_integral_value() for it in map(Decimal, values)):
        return "double"
    largest = max(map(abs, values), default=0)
    limits = {"integer": 2**31, "bigint": 2**63, "decimal(38, 0)": 10**38}
    return next((name for name, limit in limits.items() if largest < limit), "double")


def _text_of(value: Any) -> str | None:
    if value is None:
        return None
    # The cast to TIMESTAMP would drop an offset.
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC))
    return format(value, "f") if isinstance(value, Decimal) else str(value)
