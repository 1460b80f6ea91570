"""The built-in readers of task graphs.

A location is a file, a folder or a glob, or a list of them. The files are listed and typed when the
reader is made.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Unpack

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Locations, Names
from tammar._conversion.dataframes import to_table
from tammar._conversion.literals import Types
from tammar._expressions.expression import Expression, Predicate, all_of, col, condition
from tammar._operators.read_options import CsvKeywords, csv_options, json_options
from tammar._user_code import adapters

Filters = Predicate | Sequence[tuple[str, str, Any]]
SortInfo = tuple[str, str] | None

_COMPARISONS: dict[str, Callable[[Expression, Any], Any]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": Expression.is_in,
    "not in": lambda column, values: ~column.is_in(values),
}


class _BuiltInReader:
    _native: _core.Reader


class InputParquetDataset(_BuiltInReader):
    """Reads Parquet files.

    `filters` is a predicate, or a list of (column, operator, value) that must all hold, with a
    comparison, "in" or "not in".
    """

    def __init__(
        self, filename: Locations, columns: Names | None = None, filters: Filters = None
    ) -> None:
        self._native = _core.parquet_reader(arguments.locations(filename), _scan(columns, filters))


class InputDiskCSVDataset(_BuiltInReader):
    """Reads CSV files in work items of `stride` bytes, with the options of `Context.read_csv`.

    With `sort_info=(column, "stride")`, each file must ascend by the column, and the items follow
    it across files. `window` has no effect.
    """

    def __init__(
        self,
        filepath: Locations,
        names: Names | Types | None = None,
        sep: str | None = None,
        stride: int | None = None,
        header: bool | None = None,
        window: int | None = None,
        columns: Names | None = None,
        sort_info: SortInfo = None,
        **options: Unpack[CsvKeywords],
    ) -> None:
        layout = csv_options(names, header, sep, stride, options)
        self._native = _core.csv_reader(
            arguments.locations(filepath), layout, _sorted_scan(columns, sort_info)
        )


class InputDiskJSONDataset(_BuiltInReader):
    """Reads JSON files, with a column for each of the `keys`.

    `sort_info` is as for InputDiskCSVDataset. `names` and `window` have no effect.
    """

    def __init__(
        self,
        filepath: Locations,
        names: Names | None = None,
        stride: int | None = None,
        window: int | None = None,
        keys: Names | None = None,
        sort_info: SortInfo = None,
        schema: Types | None = None,
    ) -> None:
        options = json_options(schema, stride, {})
        self._native = _core.json_reader(
            arguments.locations(filepath), options, _sorted_scan(keys, sort_info)
        )


class InputPolarsDataset(_BuiltInReader):
    """Reads the rows of a Polars or pandas DataFrame, or of an Arrow table."""

    def __init__(self, df: Any) -> None:
        self._native = _core.arrow_reader(to_table(df, "the DataFrame"), _scan(None))


class InputDiskFilesDataset(_BuiltInReader):
    """Reads whole files, with a row for each: its path as `filename`, and its bytes as `object`."""

    def __init__(self, directory: Locations) -> None:
        self._native = _core.files_reader(arguments.locations(directory), _scan(None))


def native_reader(reader: object) -> _core.Reader:
    return reader._native if isinstance(reader, _BuiltInReader) else adapters.reader(reader)


def _scan(columns: Names | None, filters: Filters = None) -> _core.ScanOptions:
    if isinstance(filters, list | tuple):
        filters = all_of([_comparison(each) for each in filters]) if filters else None
    return _core.ScanOptions(
        None if columns is None else arguments.names(columns, "columns"),
        None if filters is None else condition(filters, None),
    )


def _sorted_scan(columns: Names | None, sort_info: SortInfo) -> _core.ScanOptions:
    scan = _scan(columns)
    if sort_info is not None:
        if not isinstance(sort_info, tuple | list) or len(sort_info) != 2:
            arguments.reject("sort_info", "a pair of a column and 'stride' or 'range'", sort_info)
        arguments.choice(sort_info[1], ("stride", "range"), "the mode in sort_info")
        scan.sorted_by = arguments.text(sort_info[0], "the column in sort_info")
    return scan


def _comparison(test: object) -> Any:
    if not isinstance(test, tuple | list) or len(test) != 3:
        arguments.reject("a filter", "a tuple (column, operator, value)", test)
    column, symbol, value = test
    return _COMPARISONS[arguments.choice(symbol, _COMPARISONS, "an operator")](col(column), value)
