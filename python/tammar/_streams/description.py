"""Computes the statistics of `DataStream.describe`."""

import math
from typing import Any

import pyarrow as pa

from tammar import _core
from tammar._conversion.dataframes import is_number
from tammar._expressions.expression import Expression, col, when
from tammar._expressions.window_calls import aggregate
from tammar._streams import running

_QUARTILES = {"25%": 0.25, "50%": 0.5, "75%": 0.75}
_STATISTICS = ["count", "null_count", "mean", "std", "min", *_QUARTILES, "max"]

_Cell = tuple[str, str]
"""A column's name and a statistic."""


def describe(context: _core.Context, stream: _core.DataStream) -> pa.Table:
    """Runs the query twice, since a quartile's position depends on the column's count."""
    if pa.null() in stream.schema().types:
        # Only a run tells the types that users' code gives.
        stream = context.read_dataset(running.compute(context, stream))
    fields = stream.schema()
    kinds = {field.name: _shown_as(field.type) for field in fields}

    def evaluate(cells: dict[_Cell, Expression]) -> dict[_Cell, Any]:
        if not cells:
            return {}
        results = [
            value.cast(kinds[name]).alias(str(number))._native
            for number, ((name, _), value) in enumerate(cells.items())
        ]
        (row,) = running.collect(context, stream.agg(results)).to_pylist()
        return dict(zip(cells, row.values(), strict=True))

    found = evaluate(
        {cell: it for field in fields for cell, it in _plain_statistics(field).items()}
    )
    quartiles = {
        (name, label): _quantile(name, share, found[name, "count"])
        for name, kind in kinds.items()
        if kind == pa.float64()
        for label, share in _QUARTILES.items()
    }
    found |= evaluate(quartiles)
    columns = [
        pa.array([found.get((name, it)) for it in _STATISTICS], kinds[name]) for name in kinds
    ]
    return pa.table([pa.array(_STATISTICS), *columns], ["statistic", *kinds])


def _plain_statistics(field: pa.Field) -> dict[_Cell, Expression]:
    """Returns the statistics other than quartiles that the column's type allows."""
    value = col(field.name)
    statistics = {"count": value.count(), "null_count": value.len() - value.count()}
    if _shown_as(field.type) == pa.float64():
        value = value.cast(pa.float64())
        statistics["mean"] = value.mean()
        # SQL's deviation fails on values that are not finite. The sum makes it NaN instead.
        statistics["std"] = when(value.is_finite()).then(value).std() + (value * 0).sum()
    if not pa.types.is_nested(field.type):
        statistics |= {"min": value.min(), "max": value.max()}
    return {(field.name, label): it for label, it in statistics.items()}


def _quantile(name: str, share: float, count: float) -> Expression:
    """Returns the value nearest to the quantile, as Polars does."""
    gaps = max(1, count - 1)
    # Aiming at the middle of a value's share of the rows leaves nothing to rounding.
    position = (math.floor(gaps * share + 0.5) + 0.5) / (gaps + 1)
    return Expression(aggregate("quantile_disc", col(name).cast(pa.float64()), position))


def _shown_as(kind: pa.DataType) -> pa.DataType:
    return pa.float64() if is_number(kind) or pa.types.is_boolean(kind) else pa.string()
