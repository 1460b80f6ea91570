"""The options of files, which Context and the built-in readers share."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._literals import arrow_schema

Types: TypeAlias = pa.Schema | Mapping[str, Any]


class FileKeywords(TypedDict, total=False):
    """`hive_partitioning=False` ignores folders such as year=2024. Where they count, the columns
    come from up to `sample_files` files."""

    hive_partitioning: bool | None
    sample_files: int | None


class TextKeywords(FileKeywords, total=False):
    """`on_bad_rows="reject"` leaves bad rows out; `DataStream.rejected_rows` lists them."""

    on_bad_rows: Literal["error", "reject"] | None


class CsvKeywords(TextKeywords, total=False):
    """What is left out is worked out from the files."""

    quote: str | None
    skip_rows: int | None
    types: Types | None
    null_values: Names | None
    date_format: str | None
    decimal: str | None
    encoding: str | None


def _on_bad_rows(value: object, what: str) -> _core.OnBadRows:
    return _core.OnBadRows[arguments.choice(value, _core.OnBadRows.__members__, what)]


_CSV_KEYWORDS: dict[str, Callable[[Any, str], Any]] = {
    "quote": arguments.character,
    "skip_rows": arguments.count,
    "types": arrow_schema,
    "null_values": arguments.names,
    "date_format": arguments.text,
    "decimal": arguments.character,
    "encoding": arguments.text,
    "on_bad_rows": _on_bad_rows,
}


def partition_options(keywords: FileKeywords, known: type = FileKeywords) -> _core.PartitionOptions:
    """Also refuses the keywords that are not `known`."""
    for key in keywords:
        arguments.choice(key, known.__annotations__, "a further option")
    options = _core.PartitionOptions()
    if (enabled := keywords.get("hive_partitioning")) is not None:
        options.enabled = arguments.flag(enabled, "hive_partitioning")
    if (files := keywords.get("sample_files")) is not None:
        options.sample_files = arguments.count(files, "sample_files", least=1)
    return options


def csv_options(
    schema: Names | Types | None,
    header: bool | None,
    separator: str | None,
    stride: int | None,
    keywords: CsvKeywords,
) -> _core.CsvOptions:
    options = _core.CsvOptions()
    options.partitions = partition_options(keywords, CsvKeywords)
    if isinstance(schema, pa.Schema | Mapping):
        if keywords.get("types") is not None:
            arguments.reject("a schema beside `types`", "a list of names", schema)
        options.types = arrow_schema(schema, "schema")
        schema = options.types.names
    if schema is not None:
        options.names = arguments.names(schema, "schema")
    if header is not None:
        options.header = arguments.flag(header, "the header option")
    if separator is not None:
        options.separator = arguments.character(separator, "sep")
    if stride is not None:
        options.stride = _stride(stride)
    for key, value in keywords.items():
        if value is not None and key in _CSV_KEYWORDS:
            setattr(options, key, _CSV_KEYWORDS[key](value, key))
        elif key == "quote":
            options.quote = None
    return options


def json_options(
    schema: Types | None, stride: int | None, keywords: TextKeywords
) -> _core.JsonOptions:
    options = _core.JsonOptions()
    options.partitions = partition_options(keywords, TextKeywords)
    if (policy := keywords.get("on_bad_rows")) is not None:
        options.on_bad_rows = _on_bad_rows(policy, "on_bad_rows")
    if schema is not None:
        options.schema = arrow_schema(schema, "schema")
    if stride is not None:
        options.stride = _stride(stride)
    return options


def _stride(value: object) -> int:
    is_whole_float = isinstance(value, float) and value.is_integer()  # Such as 2e8.
    return arguments.count(int(value) if is_whole_float else value, "stride", least=1)  # type: ignore[call-overload]
