"""Reads Arrow's datasets and streams, and Polars' LazyFrames, when a query runs."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

import pyarrow as pa

from tammar import _core
from tammar._conversion.dataframes import holds, is_instance, to_table
from tammar._errors import DataError, FileError, TammarError
from tammar._foreign.conditions import Comparison, Offered, translated

Tables = Callable[[], pa.Table | None]
"""Gives a table at each call, and then None."""
Plan = tuple[str, list[Callable[[], Tables]]]

UNKNOWN_ROWS = 1e6
"""The estimate is large, since a join suffers most from taking a large table for a small one."""

_ENOUGH_FILES = 64
_OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def read_dataframe(context: _core.Context, df: Any) -> _core.DataStream:
    """Reads nothing yet, unless `df` has its rows in memory."""
    if is_instance(df, "polars", "LazyFrame"):
        return _read_lazy(context, df)
    if is_instance(df, "pyarrow.dataset", "Dataset"):
        return _read_dataset(context, df)
    if is_instance(df, "pyarrow.dataset", "Scanner"):
        df = df.to_reader()
    # What has a length is a table, or a query whose next run would end this one's stream.
    if hasattr(df, "__arrow_c_stream__") and not hasattr(df, "__len__"):
        return _read_stream(context, df)
    return context.from_arrow(to_table(df, "the DataFrame"))


def as_callable(tables: Iterator[pa.Table]) -> Tables:
    return partial(next, tables, None)


@contextmanager
def _reported(what: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turns a library's exceptions into Tammar's. Those of the user's own code pass as they are."""
    try:
        yield
    except TammarError:
        raise
    except OSError as error:
        raise FileError(f"{what} cannot be read: {error}") from error
    except (pa.ArrowException, *kinds) as error:
        raise DataError(f"{what} cannot be read: {error}") from error


def _is_ordered(kind: pa.DataType) -> bool:
    return bool(pa.types.is_dictionary(kind) and kind.ordered)


def _has_categories(schema: pa.Schema) -> bool:
    """Returns whether a column is an ENUM, whose categories only the rows can tell."""
    return any(holds(kind, _is_ordered) for kind in schema.types)


def _combine(connective: str, operands: list[Any]) -> Any:
    return reduce(operator.and_ if connective == "and" else operator.or_, operands)


def _read_stream(context: _core.Context, stream: Any) -> _core.DataStream:
    with _reported("the stream", ValueError):
        is_reader = isinstance(stream, pa.RecordBatchReader)
        reader = stream if is_reader else pa.RecordBatchReader.from_stream(stream)
        if _has_categories(reader.schema):
            return context.from_arrow(reader.read_all())

    def tables() -> Iterator[pa.Table]:
        with _reported("the stream"):
            yield from (pa.Table.from_batches([batch]) for batch in reader)

    def plan(columns: list[str], offered: Offered) -> Plan:
        return "", [lambda: as_callable(tables())]

    sample = pa.Table.from_batches([], reader.schema)
    kind = _core.ForeignKind.stream
    return _core.read_foreign(context, kind, "Arrow stream", sample, UNKNOWN_ROWS, plan)


def _read_lazy(context: _core.Context, df: Any) -> _core.DataStream:
    import polars as pl

    what = "the LazyFrame"
    with _reported(what, pl.exceptions.PolarsError):
        schema = df.collect_schema()

    def compare(it: Comparison) -> pl.Expr | None:
        kind = schema[it.column]
        # Polars takes a name such as "*" or "^a$" for a pattern.
        column = pl.nth(schema.names().index(it.column))
        if it.function in ("is_null", "is_not_null"):
            return column.is_null() if it.function == "is_null" else column.is_not_null()
        if not (
            kind.is_integer() or kind in (pl.Boolean, pl.Float64, pl.String, pl.Date, pl.Datetime)
        ):
            return None
        if it.function == "in":
            return column.is_in(pl.Series(it.values, dtype=kind).implode())
        return _OPERATORS[it.function](column, pl.lit(it.values[0], kind))  # type: ignore[no-any-return]

    def tables(query: Any) -> Iterator[pa.Table]:
        with _reported(what, pl.exceptions.PolarsError):
            yield from (to_table(it, what) for it in query.collect_batches(lazy=True))

    def plan(columns: list[str], offered: Offered) -> Plan:
        condition = translated(offered, compare, _combine)
        query = df if condition is None else df.filter(condition)
        # Without a column, Polars would have no rows to count.
        query = query.select(pl.nth([schema.names().index(it) for it in columns] or [0]))
        return "" if condition is None else str(condition), [lambda: as_callable(tables(query))]

    sample = to_table(pl.DataFrame(schema=schema), what)
    kind = _core.ForeignKind.query
    return _core.read_foreign(context, kind, "Polars LazyFrame", sample, UNKNOWN_ROWS, plan)


def _read_dataset(context: _core.Context, dataset: Any) -> _core.DataStream:
    import pyarrow.dataset as ds

    schema = dataset.schema
    with _reported("the dataset"):
        sample = dataset.head(1) if _has_categories(schema) else pa.Table.from_batches([], schema)
    is_shared = _has_shared_files(dataset)

    def compare(it: Comparison) -> ds.Expression | None:
        column, kind = ds.field(it.column), schema.field(it.column).type
        if it.function in ("is_null", "is_not_null"):
            return column.is_null() if it.function == "is_null" else column.is_valid()
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        # Arrow's kernels lack some types, such as views.
        is_known = pa.types.is_primitive(kind) or pa.types.is_decimal128(kind)
        if not (is_known or kind in (pa.string(), pa.large_string())) or kind == pa.date64():
            return None
        values = pa.array(it.values, kind)
        return (
            column.isin(values)
            if it.function == "in"
            else _OPERATORS[it.function](column, values[0])
        )

    def plan(columns: list[str], offered: Offered) -> Plan:
        condition = translated(offered, compare, _combine)
        # In a list, a name that begins with a dot would be a path.
        read = partial(_scan, columns={it: ds.field(it) for it in columns}, condition=condition)
        if not is_shared:
            return "" if condition is None else str(condition), [partial(read, dataset)]
        with _reported("the dataset"):
            fragments = _fragments(dataset, condition)
        return f"{len(fragments)} parts", [
            partial(read, it, schema=schema, use_threads=False) for it in fragments
        ]

    kind = _core.ForeignKind.files if is_shared else _core.ForeignKind.query
    return _core.read_foreign(context, kind, "Arrow dataset", sample, UNKNOWN_ROWS, plan)


def _has_shared_files(dataset: Any) -> bool:
    """Returns whether the fragments can go to workers, and mean there what they mean here."""
    import pyarrow.dataset as ds
    import pyarrow.fs

    # A dataset that has been filtered keeps its condition to itself, and gives no fragments.
    if not isinstance(dataset, ds.FileSystemDataset) or dataset._scan_options:
        return False
    return not isinstance(dataset.filesystem, pyarrow.fs.PyFileSystem | None)


def _fragments(dataset: Any, condition: Any) -> list[Any]:
    """Returns the files, or their row groups if too few files would leave threads idle."""
    import pyarrow.dataset as ds

    fragments = list(dataset.get_fragments(condition))
    if len(fragments) >= _ENOUGH_FILES or not isinstance(dataset.format, ds.ParquetFileFormat):
        return fragments
    return [
        row_group
        for it in fragments
        for row_group in it.split_by_row_group(condition, dataset.schema)
    ]


def _scan(source: Any, columns: dict[str, Any], condition: Any, **options: Any) -> Tables:
    """Reads `source`, which is a dataset or a fragment."""

    def tables() -> Iterator[pa.Table]:
        with _reported("the dataset"):
            for batch in source.to_batches(columns=columns, filter=condition, **options):
                yield pa.Table.from_batches([batch])

    return as_callable(tables())
