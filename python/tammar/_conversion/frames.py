"""Converts between Arrow tables and users' frames.

Polars is imported on first use, so that programs that stay with Arrow start sooner.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa

from tammar import _core
from tammar._arguments import reject
from tammar._conversion.own_types import HUGEINT
from tammar._errors import DataError

if TYPE_CHECKING:
    from polars import DataFrame

_HUGEINT_MARK = {b"tammar.type": b"HUGEINT"}


def to_table(frame: Any, what: str) -> pa.Table:
    """Takes anything with `__arrow_c_stream__`, as frames have, or a dict of NumPy arrays."""
    if isinstance(frame, pa.Table):
        return frame
    if (
        isinstance(frame, dict)
        and frame
        and all(is_instance(it, "numpy", "ndarray") for it in frame.values())
    ):
        return _from_numpy(frame, what)
    if not hasattr(frame, "__arrow_c_stream__"):
        reject(what, "a Polars or pandas DataFrame, or an Arrow table", frame)
    try:
        if is_instance(frame, "pandas", "DataFrame"):
            return _from_pandas(frame, what)
        if is_instance(frame, "polars", "DataFrame"):
            return _from_polars(frame, what)
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"{what} cannot be read as an Arrow table: {error}") from error


def to_column(values: Any, what: str) -> pa.ChunkedArray:
    """Takes a Series, an Arrow or NumPy array, a list, or a Polars frame of one column."""
    if is_instance(values, "polars", "DataFrame"):
        if values.width != 1:
            reject(what, "one column", values.columns)
        values = values.to_series()
    if is_instance(values, "polars", "Series"):
        table = to_table(values.to_frame(), what)
        if table.field(0).metadata != _HUGEINT_MARK:
            return table[0]
        # A column has no field to carry the mark. A decimal's bytes are those of the integer.
        storage = table[0].combine_chunks().view(HUGEINT.storage_type)
        return pa.chunked_array([pa.ExtensionArray.from_storage(HUGEINT, storage)])
    if isinstance(values, str | bytes | dict) or not hasattr(values, "__len__"):
        reject(what, "a Series, an array or a list", values)
    try:
        is_stream = hasattr(values, "__arrow_c_stream__")
        return pa.chunked_array(values if is_stream else [_array(values)])
    except (pa.ArrowException, OverflowError) as error:
        raise DataError(f"{what} cannot be read as an Arrow array: {error}") from error


def to_polars(table: pa.Table) -> "DataFrame":
    import polars as pl

    if any(holds(kind, _needs_stand_in) for kind in table.schema.types):
        table = _core.for_polars(table)
    # A HUGEINT past 64 bits arrives as a decimal. Text is the one way to all of Polars' 128 bits.
    huge = [field.name for field in table.schema if field.metadata == _HUGEINT_MARK]
    for index, field in enumerate(table.schema):
        if field.name in huge:
            table = table.set_column(index, field.name, table[index].cast(pa.string()))
        elif holds(field.type, _is_foreign_to_polars):
            raise DataError(
                f"column '{field.name}' has the type {field.type}, which Polars cannot hold; "
                "use to_arrow(), or cast it"
            )
    frame = cast("DataFrame", pl.from_arrow(table, rechunk=False))
    return frame.cast(dict.fromkeys(huge, pl.Int128)) if huge else frame


def to_pandas(table: pa.Table | pa.RecordBatch) -> Any:
    """Gives an integer column that has nulls one of pandas' nullable types, as DuckDB does.

    PyArrow would make it floats, which round the integers past 2^53.
    """
    import pandas as pd

    def nullable_type(kind: pa.DataType) -> Any:
        prefix = "Int" if pa.types.is_signed_integer(kind) else "UInt"
        return pd.api.types.pandas_dtype(f"{prefix}{kind.bit_width}")

    nullable = {
        index: column.to_pandas(types_mapper=nullable_type)
        for index, column in enumerate(table.columns)
        if pa.types.is_integer(column.type) and column.null_count
    }
    others = [index for index in range(table.num_columns) if index not in nullable]
    # The option does the same for the integers inside lists and structs.
    frame = table.select(others).to_pandas(integer_object_nulls=True)
    for index, column in nullable.items():
        frame.insert(index, table.field(index).name, column, allow_duplicates=True)
    return frame


def to_numpy(table: pa.Table | pa.RecordBatch) -> dict[str, Any]:
    """A fixed-size list is a further dimension. A null among numbers is NaN."""
    return {name: _matrix(table[name], name) for name in table.column_names}


def _matrix(column: Any, name: str) -> Any:
    if not pa.types.is_fixed_size_list(column.type):
        return column.to_numpy(zero_copy_only=False)
    if column.null_count:
        raise DataError(f"column '{name}' has a null, which a matrix cannot hold as a row")
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    items = _matrix(whole.flatten(), name)
    return items.reshape(len(column), column.type.list_size, *items.shape[1:])


def _array(values: Any) -> pa.Array:
    if not is_instance(values, "numpy", "ndarray") or values.ndim < 2:
        return pa.array(values)
    items = values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])
    return pa.FixedSizeListArray.from_arrays(_array(items), values.shape[1])


def _from_numpy(arrays: dict[str, Any], what: str) -> pa.Table:
    columns = {name: to_column(it, f"column '{name}' of {what}") for name, it in arrays.items()}
    if len({len(column) for column in columns.values()}) > 1:
        raise DataError(f"the arrays of {what} differ in length")
    return pa.table(columns)


def with_types_of(given: pa.Table, result: pa.Table) -> pa.Table:
    """`result`, which a function made of `to_polars(given)`, with its UUIDs and JSON restored.

    Polars has them as text. A column gets its type back if it has kept its name, and has no value
    that it was not given.
    """
    for field in given.schema:
        index = result.schema.get_field_index(field.name)
        if index < 0 or not isinstance(field.type, pa.UuidType | pa.JsonType):
            continue
        if result[index].type not in (pa.string(), pa.large_string(), pa.string_view()):
            continue
        import pyarrow.compute as pc

        texts = _core.for_polars(given.select([field.name]))[0]
        places = pc.index_in(result[index].cast(pa.string()), texts, skip_nulls=True)
        if places.null_count == result[index].null_count:
            result = result.set_column(index, field, given[field.name].take(places))
    return result


def _from_pandas(frame: Any, what: str) -> pa.Table:
    # A level with the name of a column is what `set_index(..., drop=False)` leaves.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    table = pa.Table.from_pandas(
        frame.reset_index(levels) if levels else frame, preserve_index=False
    )
    for field in table.schema:
        if getattr(field.type, "extension_name", None) == "pandas.period":
            raise DataError(
                f"column '{field.name}' of {what} holds pandas periods; convert it with "
                "to_timestamp(), or to text"
            )
    return table


def _from_polars(frame: "DataFrame", what: str) -> pa.Table:
    """Polars exports objects as their addresses, and 128-bit integers in a format of its own."""
    import polars as pl

    huge = []
    for name, dtype in frame.schema.items():
        if dtype == pl.Object:
            raise DataError(f"column '{name}' of {what} holds Python objects")
        if dtype in (pl.Int128, pl.UInt128):
            wide = frame[name].cast(pl.Decimal(38, 0), strict=False)
            if wide.null_count() > frame[name].null_count():
                raise DataError(f"column '{name}' of {what} has a number of more than 38 digits")
            frame = frame.with_columns(wide)
            huge.append(name)
    table = pa.RecordBatchReader.from_stream(frame).read_all()
    for name in huge:
        index = table.schema.get_field_index(name)
        marked = table.field(index).with_metadata(_HUGEINT_MARK)
        table = table.set_column(index, marked, table[index])
    return table


def holds(kind: pa.DataType, test: Callable[[pa.DataType], bool]) -> bool:
    """Whether `test` is true of the type, or of one inside it."""
    members = (kind.field(index).type for index in range(kind.num_fields))
    return test(kind) or any(holds(member, test) for member in members)


def _needs_stand_in(kind: pa.DataType) -> bool:
    return bool(pa.types.is_interval(kind)) or isinstance(kind, pa.UuidType | pa.JsonType)


def _is_foreign_to_polars(kind: pa.DataType) -> bool:
    return bool(pa.types.is_decimal256(kind) or pa.types.is_union(kind))


def is_instance(value: object, library: str, class_name: str) -> bool:
    """Does not import `library`: a value of its class proves that it is loaded."""
    return isinstance(value, getattr(sys.modules.get(library), class_name, ()))
