"""The options of files, which Context and the built-in readers share. The engine checks them."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._conversion.literals import Types, arrow_schema


class FileKeywords(TypedDict, total=False):
    """The options for files of any format.

    `hive_partitioning=False` ignores folders such as year=2024. Where they count, the columns come
    from up to `sample_files` files. `filename=True`, or a name, adds a column of paths.
    """

    hive_partitioning: bool | None
    sample_files: int | None
    filename: bool | str | None


class TextKeywords(FileKeywords, total=False):
    """The options for CSV and JSON.

    `on_bad_rows="reject"` leaves bad rows out, and `DataStream.rejected_rows` lists them.
    `sample_size=-1` infers the types from all rows.
    """

    on_bad_rows: Literal["error", "reject"] | None
    sample_size: int | None
    date_format: str | None
    timestampformat: str | None


class CsvKeywords(TextKeywords, total=False):
    """The options for CSV. Those that are left out are detected from the files."""

    quote: str | None
    skip_rows: int | None
    types: Types | None
    null_values: Names | None
    decimal: str | None
    encoding: str | None
    escape: str | None
    comment: str | None
    all_varchar: bool | None
    null_padding: bool | None


class JsonKeywords(TextKeywords, total=False):
    """The options for JSON. Those that are left out are detected from the files."""

    format: Literal["auto", "array", "newline_delimited", "unstructured"] | None
    records: bool | None
    maximum_depth: int | None


def parquet_options(name_column: str | None, keywords: FileKeywords) -> _core.ParquetOptions:
    return _core.ParquetOptions(_plain({**keywords, "name_column": name_column}))


def orc_options(keywords: FileKeywords) -> _core.OrcOptions:
    return _core.OrcOptions(_plain(keywords))


def ipc_options(keywords: FileKeywords) -> _core.IpcOptions:
    return _core.IpcOptions(_plain(keywords))


def csv_options(
    schema: Names | Types | None,
    header: bool | None,
    separator: str | None,
    stride: int | None,
    keywords: CsvKeywords,
) -> _core.CsvOptions:
    types = keywords.get("types")
    if isinstance(schema, pa.Schema | Mapping):
        if types is not None:
            arguments.reject("a schema beside `types`", "a list of names", schema)
        types = arrow_schema(schema, "schema")
        schema = types.names
    given = {"schema": schema, "has_header": header, "sep": separator, "stride": stride}
    options = _core.CsvOptions(_plain({**given, **keywords, "types": None}))
    if types is not None:
        options.types = arrow_schema(types, "types")
    return options


def json_options(
    schema: Types | None, stride: int | None, keywords: JsonKeywords
) -> _core.JsonOptions:
    options = _core.JsonOptions(_plain({**keywords, "stride": stride}))
    if schema is not None:
        options.schema = arrow_schema(schema, "schema")
    return options


def _plain(keywords: Mapping[str, object]) -> dict[str, Any]:
    """Converts the values to the few types that the engine takes."""
    return {key: _plain_value(value, key) for key, value in keywords.items()}


def _plain_value(value: Any, what: str) -> Any:
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, str):
        return arguments.text(value, what)
    if isinstance(value, Iterable):
        return arguments.names(value, what)
    if not hasattr(value, "__index__"):
        arguments.reject(what, "a number, a string, a bool or a list of names", value)
    return arguments.count(operator.index(value), what, least=-(2**63))
