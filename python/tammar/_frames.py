"""Converts between Arrow tables and users' frames.

Polars is imported on first use, so that programs that stay with Arrow start sooner.
"""

import sys
from typing import TYPE_CHECKING, Any, NoReturn, cast

import pyarrow as pa

from tammar._arguments import reject
from tammar._errors import DataError

if TYPE_CHECKING:
    from polars import DataFrame

_MICROSECONDS_A_DAY = 86_400_000_000


def to_table(frame: Any, what: str) -> pa.Table:
    """Takes a PyArrow, Polars or pandas frame, or anything else with `__arrow_c_stream__`."""
    if isinstance(frame, pa.Table):
        return frame
    if not hasattr(frame, "__arrow_c_stream__"):
        reject(what, "a Polars or pandas DataFrame, or an Arrow table", frame)
    if _is_instance(frame, "polars", "DataFrame"):
        frame = _portable(frame, what)
    try:
        if _is_instance(frame, "pandas", "DataFrame"):
            return pa.Table.from_pandas(frame, preserve_index=False)
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"{what} cannot be read as an Arrow table: {error}") from error


def to_column(values: Any, what: str) -> pa.ChunkedArray:
    """Takes a Series, an Arrow or NumPy array, a list, or a Polars frame of one column."""
    if _is_instance(values, "polars", "DataFrame"):
        if values.width != 1:
            reject(what, "one column", values.columns)
        values = values.to_series()
    if _is_instance(values, "polars", "Series"):
        values = _portable(values.to_frame(), what).to_series()
    if isinstance(values, str | bytes | dict) or not hasattr(values, "__len__"):
        reject(what, "a Series, an array or a list", values)
    try:
        is_stream = hasattr(values, "__arrow_c_stream__")
        return pa.chunked_array(values if is_stream else [pa.array(values)])
    except (pa.ArrowException, OverflowError) as error:
        raise DataError(f"{what} cannot be read as an Arrow array: {error}") from error


def to_polars(table: pa.Table) -> "DataFrame":
    import polars as pl

    for index, field in enumerate(table.schema):
        if pa.types.is_interval(field.type):
            table = table.set_column(index, field.name, _to_duration(table[index], field.name))
        elif not _fits_polars(field.type):
            _refuse_for_polars(field.name, f"the type {field.type}")
    return cast("DataFrame", pl.from_arrow(table, rechunk=False))


def _portable(frame: "DataFrame", what: str) -> "DataFrame":
    """Polars exports objects as their addresses, and 128-bit integers in a format of its own."""
    import polars as pl

    for name, dtype in frame.schema.items():
        if dtype == pl.Object:
            raise DataError(f"column '{name}' of {what} holds Python objects")
        if dtype in (pl.Int128, pl.UInt128):
            wide = frame[name].cast(pl.Decimal(38, 0), strict=False)
            if wide.null_count() > frame[name].null_count():
                raise DataError(f"column '{name}' of {what} has a number of more than 38 digits")
            frame = frame.with_columns(wide)
    return frame


def _fits_polars(kind: pa.DataType) -> bool:
    if pa.types.is_interval(kind) or pa.types.is_decimal256(kind) or pa.types.is_union(kind):
        return False
    return all(_fits_polars(kind.field(index).type) for index in range(kind.num_fields))


def _refuse_for_polars(column: str, content: str) -> NoReturn:
    raise DataError(
        f"column '{column}' has {content}, which Polars cannot hold; use to_arrow(), or cast it"
    )


def _to_duration(intervals: pa.ChunkedArray, name: str) -> pa.Array:
    """Polars has no type for intervals."""
    import pyarrow.compute as pc

    packed = intervals.combine_chunks().view(pa.binary(16))
    months = pc.binary_slice(packed, 0, 4).view(pa.int32())
    days = pc.binary_slice(packed, 4, 8).view(pa.int32()).cast(pa.int64())
    nanoseconds = pc.binary_slice(packed, 8, 16).view(pa.int64())
    if pc.any(months.cast(pa.bool_())).as_py():
        _refuse_for_polars(name, "intervals of months")
    try:
        whole_days = pc.multiply_checked(days, _MICROSECONDS_A_DAY)
        return pc.add_checked(whole_days, pc.divide(nanoseconds, 1000)).view(pa.duration("us"))
    except pa.ArrowInvalid:
        _refuse_for_polars(name, "intervals of more than 292,000 years")


def _is_instance(value: object, library: str, class_name: str) -> bool:
    """Does not import `library`: a value of its class proves that it is loaded."""
    return isinstance(value, getattr(sys.modules.get(library), class_name, ()))
