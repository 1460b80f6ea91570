"""How a Delta table's log spells the partitions and statistics of data files."""

import json
import math
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any

import pyarrow as pa

from tammar import _core
from tammar._lakes.columns import stored_values

_LONGEST_BOUND = 32
_EPOCH = datetime(1970, 1, 1)


def partition_texts(values: pa.Table, files: int) -> list[tuple[str | None, ...]]:
    columns = [
        [
            None if value is None else _partition_text(value, column.type)
            for value in stored_values(column)
        ]
        for column in values.columns
    ]
    return list(zip(*columns, strict=True)) if columns else [()] * files


def statistics_texts(change: _core.LakeChange, names: Mapping[str, str]) -> list[str]:
    """Returns the JSON for each added file. `names` maps the columns to cover to physical names."""

    def objects(table: pa.Table, is_upper: bool) -> list[str]:
        members: list[list[str]] = [[] for _ in range(len(added))]
        for name in filter(names.__contains__, table.column_names):
            for of_file, value in zip(members, stored_values(table[name]), strict=True):
                text = None if value is None else _bound(value, table[name].type, is_upper)
                if text:
                    of_file.append(f"{json.dumps(names[name])}:{text}")
        return ["{" + ",".join(of_file) + "}" for of_file in members]

    added, known = change.added, change.statistics
    parts = (
        objects(known.minima, False),
        objects(known.maxima, True),
        objects(known.null_counts, False),
    )
    return [
        f'{{"numRecords":{file.rows},"minValues":{low},"maxValues":{high},"nullCount":{nulls}}}'
        for file, low, high, nulls in zip(added, *parts, strict=True)
    ]


def _moment_text(number: int, kind: pa.DataType, separator: str, precision: str) -> str:
    """Raises an OverflowError outside the years 1 to 9999."""
    if pa.types.is_date(kind):
        return (date(1970, 1, 1) + timedelta(days=number)).isoformat()
    moment = _EPOCH + timedelta(microseconds=number)
    return moment.isoformat(separator, precision) + ("Z" if kind.tz else "")


def _partition_text(value: Any, kind: pa.DataType) -> str:
    if pa.types.is_temporal(kind):
        has_zone = pa.types.is_timestamp(kind) and kind.tz
        return _moment_text(value, kind, "T" if has_zone else " ", "microseconds")
    if pa.types.is_decimal(kind):
        return format(value, "f")
    return value if isinstance(value, str) else json.dumps(value)


def _bound(value: Any, kind: pa.DataType, is_upper: bool) -> str | None:
    """Returns a minimum or a maximum as JSON, or None if the log cannot hold it."""
    if pa.types.is_temporal(kind):
        # The log holds milliseconds, so an upper bound is rounded up.
        rounded = value + 999 if is_upper and pa.types.is_timestamp(kind) else value
        try:
            return json.dumps(_moment_text(rounded, kind, "T", "milliseconds"))
        except OverflowError:
            return None
    if isinstance(value, str):
        is_cut = is_upper and len(value) > _LONGEST_BOUND
        return json.dumps(value[:_LONGEST_BOUND] + ("\U0010ffff" if is_cut else ""))
    if isinstance(value, float):
        # In Delta NaN is the greatest value, and a footer does not tell whether a file has one.
        return None if is_upper or not math.isfinite(value) else repr(value)
    if isinstance(value, bytes):
        return None
    return _partition_text(value, kind)
