"""The options of CSV and JSON files, which Context and the built-in readers share."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypedDict

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._literals import arrow_schema

Types: TypeAlias = pa.Schema | Mapping[str, Any]


class CsvKeywords(TypedDict, total=False):
    """What is left out is worked out from the files."""

    quote: str | None
    skip_rows: int | None
    types: Types | None
    null_values: Names | None
    date_format: str | None
    decimal: str | None
    encoding: str | None


def _character(value: object, what: str) -> str:
    if not isinstance(value, str) or len(value) != 1 or not value.isascii():
        arguments.reject(what, "one ASCII character", value)
    return value


_CSV_KEYWORDS: dict[str, Callable[[Any, str], Any]] = {
    "quote": _character,
    "skip_rows": arguments.count,
    "types": arrow_schema,
    "null_values": arguments.names,
    "date_format": arguments.text,
    "decimal": _character,
    "encoding": arguments.text,
}


def csv_options(
    schema: Names | Types | None,
    header: bool | None,
    separator: str | None,
    stride: int | None,
    keywords: CsvKeywords,
) -> _core.CsvOptions:
    options = _core.CsvOptions()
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
        options.separator = _character(separator, "sep")
    if stride is not None:
        options.stride = _stride(stride)
    for key, value in keywords.items():
        convert = _CSV_KEYWORDS[arguments.choice(key, _CSV_KEYWORDS, "a further CSV option")]
        if value is not None:
            setattr(options, key, convert(value, key))
        elif key == "quote":
            options.quote = None
    return options


def json_options(schema: Types | None, stride: int | None) -> _core.JsonOptions:
    options = _core.JsonOptions()
    if schema is not None:
        options.schema = arrow_schema(schema, "schema")
    if stride is not None:
        options.stride = _stride(stride)
    return options


def _stride(value: object) -> int:
    is_whole_float = isinstance(value, float) and value.is_integer()  # Such as 2e8.
    return arguments.count(int(value) if is_whole_float else value, "stride", least=1)  # type: ignore[call-overload]
