"""The types and values of columns, as both formats have them."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from tammar._errors import QueryError

_WIDER = [
    (pa.uint8(), pa.int16()),
    (pa.uint16(), pa.int32()),
    (pa.uint32(), pa.int64()),
    (pa.uint64(), pa.decimal128(20, 0)),
    (pa.float16(), pa.float32()),
]
_STAND_INS = {
    "Delta": [(pa.uuid(), pa.string())],
    "Iceberg": [
        (pa.int8(), pa.int32()),
        (pa.int16(), pa.int32()),
        (pa.uuid(), pa.uuid()),
        (pa.time64("us"), pa.time64("us")),
    ],
}
"""For each format, pairs of a further type and the type that it is stored as."""
_SHARED = (
    pa.types.is_boolean,
    pa.types.is_signed_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_string,
    pa.types.is_binary,
    pa.types.is_date32,
)
_USUAL_DAYS = range((date.min - date(1970, 1, 1)).days, (date.max - date(1970, 1, 1)).days + 1)

StandIns = Sequence[tuple[pa.DataType, pa.DataType]]


def storable(columns: pa.Schema, format_name: str) -> pa.Schema:
    """Returns the columns with the nearest types that the format has."""

    def nearest(kind: pa.DataType, column: str) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return nearest(kind.value_type, column)
        if pa.types.is_timestamp(kind):
            return pa.timestamp("us", "UTC" if kind.tz else None)
        if pa.types.is_map(kind):
            return pa.map_(nearest(kind.key_type, column), nearest(kind.item_type, column))
        if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
            return pa.list_(nearest(kind.value_type, column))
        if pa.types.is_struct(kind) and kind.num_fields > 0:
            _check_names_differ([field.name for field in kind])
            return pa.struct([(field.name, nearest(field.type, column)) for field in kind])
        wide = pa.time64("us") if pa.types.is_time(kind) else _find(_WIDER, kind) or kind
        if stand_in := _find(_STAND_INS[format_name], wide):
            return stand_in
        if any(is_kind(wide) for is_kind in _SHARED):
            return wide
        raise QueryError(
            f"{format_name} has no type for the {kind} in the column '{column}'; cast it to another"
        )

    _check_names_differ(columns.names)
    return pa.schema(
        pa.field(field.name, nearest(field.type, field.name), field.nullable) for field in columns
    )


def column_named(columns: pa.Schema, name: str) -> str | None:
    """Returns the column's name that matches in any letter case, if there is one."""
    return next((it for it in columns.names if it.lower() == name.lower()), None)


def stored_values(column: pa.ChunkedArray) -> list[Any]:
    """Returns the values, with UUIDs as bytes, and times as numbers, which can hold them all."""
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int32() if pa.types.is_date(column.type) else pa.int64())
    elif column.type == pa.uuid():
        column = column.cast(pa.binary(16))
    return list(column.to_pylist())


def has_usual_years(column: pa.ChunkedArray) -> bool:
    """False if a date or a timestamp is outside the years 1 to 9999."""
    if not pa.types.is_date(column.type) and not pa.types.is_timestamp(column.type):
        return True
    per_day = 1 if pa.types.is_date(column.type) else 86_400 * 10**6
    return all(it is None or it // per_day in _USUAL_DAYS for it in stored_values(column))


def _find(types: StandIns, kind: pa.DataType) -> pa.DataType | None:
    return next((other for known, other in types if known == kind), None)


def _check_names_differ(names: list[str]) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise QueryError(f"a table cannot have two columns named '{name}', in any letter case")
        seen.add(name.lower())
