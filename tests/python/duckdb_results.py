"""DuckDB's answers in the types that Tammar gives for the same SQL types.

DuckDB hands a HUGEINT to Arrow as a decimal.
"""

import polars as pl
import pyarrow as pa


def as_arrow(relation):
    table = relation.to_arrow_table()
    for index, sql_type in enumerate(map(str, relation.types)):
        if kind := _arrow_type(sql_type, table[index].combine_chunks()):
            table = table.set_column(index, table.field(index).name, table[index].cast(kind))
    return table


def as_polars(relation):
    df = relation.pl()
    for name, sql_type in zip(df.columns, map(str, relation.types), strict=True):
        if sql_type == "HUGEINT":
            df = df.cast({name: pl.Int64 if _fits_64_bits(df[name]) else pl.Int128})
    return df


def _arrow_type(sql_type, column):
    """Returns Tammar's type for the column, or None if it is the one that DuckDB gave."""
    if sql_type.endswith("[]"):
        item = _arrow_type(sql_type.removesuffix("[]"), column.flatten())
        return item and pa.list_(item)
    if sql_type == "HUGEINT" and _fits_64_bits(column.to_pylist()):
        return pa.int64()
    return None


def _fits_64_bits(numbers):
    return all(number is None or -(2**63) <= number < 2**63 for number in numbers)
