"""Converts between Arrow tables and the DataFrames of Polars and pandas, or NumPy's arrays.

Polars is imported on first use, so that programs that stay with Arrow start sooner.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast
from uuid import UUID

import pyarrow as pa

from tammar import _core
from tammar._arguments import reject
from tammar._conversion import row_values
from tammar._conversion.own_types import HUGEINT
from tammar._errors import DataError

if TYPE_CHECKING:
    from polars import DataFrame

_HUGEINT_METADATA = {b"tammar.type": b"HUGEINT"}


def to_table(df: Any, what: str) -> pa.Table:
    """Takes anything with `__arrow_c_stream__`, as DataFrames have, or a dict of NumPy arrays."""
    if isinstance(df, pa.Table):
        return df
    if (
        isinstance(df, dict)
        and df
        and all(is_instance(it, "numpy", "ndarray") for it in df.values())
    ):
        return _from_numpy(df, what)
    if not hasattr(df, "__arrow_c_stream__"):
        reject(what, "a Polars or pandas DataFrame, or an Arrow table", df)
    try:
        if is_instance(df, "pandas", "DataFrame"):
            return _from_pandas(df, what)
        if is_instance(df, "polars", "DataFrame"):
            return _from_polars(df, what)
        return pa.RecordBatchReader.from_stream(df).read_all()
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"{what} cannot be read as an Arrow table: {error}") from error


def to_column(values: Any, what: str) -> pa.ChunkedArray:
    """Takes a Series, an Arrow or NumPy array, a list, or a Polars DataFrame of one column."""
    if is_instance(values, "polars", "DataFrame"):
        if values.width != 1:
            reject(what, "one column", values.columns)
        values = values.to_series()
    if is_instance(values, "polars", "Series"):
        table = to_table(values.to_frame(), what)
        if table.field(0).metadata != _HUGEINT_METADATA:
            return table[0]
        # A column has no field for the metadata. A decimal's bytes are those of the integer.
        storage = table[0].combine_chunks().view(HUGEINT.storage_type)
        return pa.chunked_array([pa.ExtensionArray.from_storage(HUGEINT, storage)])
    if isinstance(values, str | bytes | dict) or not hasattr(values, "__len__"):
        reject(what, "a Series, an array or a list", values)
    try:
        if is_instance(values, "pandas", "Series") and _has_uuids(values):
            return pa.chunked_array([_uuid_array(values)])
        is_stream = hasattr(values, "__arrow_c_stream__")
        return pa.chunked_array(values if is_stream else [_array(values)])
    except (pa.ArrowException, OverflowError) as error:
        raise DataError(f"{what} cannot be read as an Arrow array: {error}") from error


def to_polars(table: pa.Table) -> "DataFrame":
    import polars as pl

    if any(holds(kind, _needs_stand_in) for kind in table.schema.types):
        table = _core.for_polars(table)
    # A HUGEINT past 64 bits arrives as a decimal. Text is the one way to all of Polars' 128 bits.
    huge = [field.name for field in table.schema if field.metadata == _HUGEINT_METADATA]
    for index, field in enumerate(table.schema):
        if field.name in huge:
            table = table.set_column(index, field.name, table[index].cast(pa.string()))
        elif holds(field.type, _is_foreign_to_polars):
            raise DataError(
                f"column '{field.name}' has the type {field.type}, which Polars cannot hold; "
                "use to_arrow(), or cast it"
            )
    df = cast("DataFrame", pl.from_arrow(table, rechunk=False))
    return df.cast(dict.fromkeys(huge, pl.Int128)) if huge else df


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
    df = table.select(others).to_pandas(integer_object_nulls=True)
    for index, column in nullable.items():
        df.insert(index, table.field(index).name, column, allow_duplicates=True)
    return df


def to_numpy(table: pa.Table | pa.RecordBatch) -> dict[str, Any]:
    """Returns an array for each column.

    A fixed-size list becomes a further dimension, and a null among numbers becomes NaN.
    """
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
        return _inferred_array(values)
    items = values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])
    return pa.FixedSizeListArray.from_arrays(_array(items), values.shape[1])


def _inferred_array(values: Any) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        # PyArrow 22 converts no UUIDs, and later versions none inside lists and dicts.
        kind = row_values.infer_type(values)
        if not holds(kind, lambda member: member == pa.uuid()):
            raise
        return row_values.encode(values, kind)


def _has_uuids(series: Any) -> bool:
    """Returns whether a pandas Series holds UUID objects, judging by its first value."""
    if series.dtype != object:
        return False
    present = series.head(1).dropna()  # This usually spares a pass over all the values.
    if present.empty:
        present = series.dropna()
    return not present.empty and isinstance(present.iloc[0], UUID)


def _uuid_array(series: Any) -> pa.Array:
    return row_values.encode(series.where(series.notna(), None).tolist(), pa.uuid())


def _from_numpy(arrays: dict[str, Any], what: str) -> pa.Table:
    columns = {name: to_column(it, f"column '{name}' of {what}") for name, it in arrays.items()}
    if len({len(column) for column in columns.values()}) > 1:
        raise DataError(f"the arrays of {what} differ in length")
    return pa.table(columns)


def with_types_of(given: pa.Table, result: pa.Table) -> pa.Table:
    """Restores the UUID and JSON columns of `result`, which a function made of `to_polars(given)`.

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
        positions = pc.index_in(result[index].cast(pa.string()), texts, skip_nulls=True)
        if positions.null_count == result[index].null_count:
            result = result.set_column(index, field, given[field.name].take(positions))
    return result


def _from_pandas(df: Any, what: str) -> pa.Table:
    # A level with the name of a column is what `set_index(..., drop=False)` leaves.
    levels = [name for name in df.index.names if name is not None and name not in df.columns]
    df = df.reset_index(levels) if levels else df.copy(deep=False)
    # PyArrow 22 cannot convert UUIDs, so it gets nulls in their place.
    uuids = {
        index: _uuid_array(series)
        for index, (_, series) in enumerate(df.items())
        if _has_uuids(series)
    }
    for index in uuids:
        df.isetitem(index, None)
    table = pa.Table.from_pandas(df, preserve_index=False)
    for index, array in uuids.items():
        table = table.set_column(index, table.field(index).name, array)
    for field in table.schema:
        if getattr(field.type, "extension_name", None) == "pandas.period":
            raise DataError(
                f"column '{field.name}' of {what} holds pandas periods; convert it with "
                "to_timestamp(), or to text"
            )
    return table


def _from_polars(df: "DataFrame", what: str) -> pa.Table:
    """Handles what Polars exports badly: objects as addresses, and 128-bit integers its own way."""
    import polars as pl

    huge = []
    for name, dtype in df.schema.items():
        if dtype == pl.Object:
            raise DataError(f"column '{name}' of {what} holds Python objects")
        if dtype in (pl.Int128, pl.UInt128):
            wide = df[name].cast(pl.Decimal(38, 0), strict=False)
            if wide.null_count() > df[name].null_count():
                raise DataError(f"column '{name}' of {what} has a number of more than 38 digits")
            df = df.with_columns(wide)
            huge.append(name)
    table = pa.RecordBatchReader.from_stream(df).read_all()
    for name in huge:
        index = table.schema.get_field_index(name)
        tagged = table.field(index).with_metadata(_HUGEINT_METADATA)
        table = table.set_column(index, tagged, table[index])
    return table


def holds(kind: pa.DataType, test: Callable[[pa.DataType], bool]) -> bool:
    """Returns whether `test` is true of the type, or of any type inside it."""
    members = (kind.field(index).type for index in range(kind.num_fields))
    return test(kind) or any(holds(member, test) for member in members)


def is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def _needs_stand_in(kind: pa.DataType) -> bool:
    return bool(pa.types.is_interval(kind)) or isinstance(kind, pa.UuidType | pa.JsonType)


def _is_foreign_to_polars(kind: pa.DataType) -> bool:
    return bool(pa.types.is_decimal256(kind) or pa.types.is_union(kind))


def is_instance(value: object, library: str, class_name: str) -> bool:
    """Is `isinstance` without importing `library`, which a value of its class has loaded."""
    return isinstance(value, getattr(sys.modules.get(library), class_name, ()))
