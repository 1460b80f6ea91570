"""`DataStream.describe`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tammar._expressions.expression import Expression, col, when
from tammar._expressions.window_calls import aggregate

if TYPE_CHECKING:
    from tammar._streams.stream import DataStream

_QUARTILES = {"25%": 0.25, "50%": 0.5, "75%": 0.75}
_STATISTICS = ["count", "null_count", "mean", "std", "min", *_QUARTILES, "max"]


def describe(stream: DataStream) -> pa.Table:
    """The quartiles take a second run, which knows the place of the nearest value."""
    if pa.null() in stream.arrow_schema.types:
        stream = stream._with(stream._context.read_dataset(stream.compute()._native))
    kinds = {field.name: _shown_as(field.type) for field in stream.arrow_schema}
    asked: dict[tuple[str, str], Expression] = {}
    for field in stream.arrow_schema:
        name, value = field.name, col(field.name)
        asked |= {(name, "count"): value.count(), (name, "null_count"): value.len() - value.count()}
        if kinds[name] == pa.float64():
            value = value.cast(pa.float64())
            # The engine's deviation, like SQL's, is an error for values that are not finite.
            spread = when(value.is_finite()).then(value).std() + (value * 0).sum()
            asked |= {(name, "mean"): value.mean(), (name, "std"): spread}
        if not pa.types.is_nested(field.type):
            asked |= {(name, "min"): value.min(), (name, "max"): value.max()}
    found = _answers(stream, asked, kinds)

    asked = {}
    for name in (name for name in kinds if kinds[name] == pa.float64()):
        gaps = max(1, found[name, "count"] - 1)
        for label, share in _QUARTILES.items():
            # Aiming at the middle of a value's share of the rows leaves no doubt to rounding.
            place = (math.floor(gaps * share + 0.5) + 0.5) / (gaps + 1)
            value = col(name).cast(pa.float64())
            asked[name, label] = Expression(aggregate("quantile_disc", value._native, place))
    found |= _answers(stream, asked, kinds)
    columns = [
        pa.array([found.get((name, it)) for it in _STATISTICS], kinds[name]) for name in kinds
    ]
    return pa.table([pa.array(_STATISTICS), *columns], ["statistic", *kinds])


def _shown_as(kind: pa.DataType) -> pa.DataType:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return pa.float64() if any(test(kind) for test in tests) else pa.string()


def _answers(
    stream: DataStream, asked: dict[tuple[str, str], Expression], kinds: dict[str, pa.DataType]
) -> dict[tuple[str, str], Any]:
    if not asked:
        return {}
    results = [
        value.cast(kinds[name]).alias(str(i)) for i, ((name, _), value) in enumerate(asked.items())
    ]
    return dict(zip(asked, stream.agg(results).to_arrow().to_pylist()[0].values(), strict=True))
