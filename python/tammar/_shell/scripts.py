"""Runs a script and writes its result, as the options of `tammar sql` and `tammar shell` say."""

import argparse
import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TextIO, cast

from tammar import _core
from tammar._api.context import Context
from tammar._errors import QueryError
from tammar._operators import writing
from tammar._shell.output import TABLE_ROWS, WRITERS, write_text
from tammar._streams.stream import DataStream

_FORMATS_BY_SUFFIX = {
    ".parquet": "parquet",
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".txt": "table",
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dialect", default="duckdb", help="duckdb (the default), postgres, spark or trino"
    )
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        type=_parameter,
        metavar="NAME=VALUE",
        help="the value of $NAME, or with a number that of the Nth ?; may be repeated",
    )
    parser.add_argument(
        "--format",
        choices=[*WRITERS, "parquet"],
        help=f"by default what --output's extension says, else a table of up to {TABLE_ROWS} rows",
    )
    parser.add_argument(
        "--output", metavar="PATH", help="write to a file or folder, here or in a cloud"
    )
    parser.add_argument(
        "--mode",
        choices=writing.MODES,
        default="error",
        help="what to do if --output holds data; by default, stop with an error",
    )
    parser.add_argument(
        "--partition-by",
        action="extend",
        type=lambda names: names.split(","),
        metavar="COLUMN,...",
        help="write a folder for each value of these columns",
    )
    parser.add_argument("--compression", metavar="CODEC", help="such as zstd, for Parquet and CSV")
    parser.add_argument(
        "--explain", action="store_true", help="print the plan instead of running it"
    )


def _parameter(text: str) -> tuple[str, str]:
    """Parses NAME=VALUE. The value stays text and, like a quoted constant, takes the type
    it needs.
    """
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise argparse.ArgumentTypeError(f"expected a name, '=' and a value, not '{text}'")
    return name, value


def check_options(options: argparse.Namespace, *, may_write_later: bool = False) -> None:
    kind = format_of(options)
    is_mode_idle = options.mode != "error" and not may_write_later
    if options.output is None and (kind == "parquet" or is_mode_idle):
        raise QueryError("--mode and the format parquet need --output")
    if (options.partition_by or options.compression) and not _writes_data(options):
        raise QueryError("--partition-by and --compression need --output, as Parquet, CSV or JSON")


def run(
    context: Context, text: str, options: argparse.Namespace
) -> tuple[_core.ResultKind, DataStream]:
    """Runs the script's statements, and returns its query without running that."""
    values = {name.lower(): value for name, value in options.param}
    return context._run(text, options.dialect, values, writes=not options.explain)


def write(rows: DataStream, options: argparse.Namespace, stdout: TextIO) -> None:
    kind = format_of(options)
    if _writes_data(options):
        _write_data(rows, kind, options)
        return
    with _opened(rows._context, options, stdout) as out:
        if kind == "plan":
            write_text(rows._native.explain(False).rstrip() + "\n", out)
        else:
            WRITERS[kind](rows, out)


def _writes_data(options: argparse.Namespace) -> bool:
    return options.output is not None and format_of(options) not in ("plan", "table", "line")


def decode_sql(data: bytes) -> str:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise QueryError(f"the SQL text is not valid UTF-8, at byte {error.start}") from None


def format_of(options: argparse.Namespace, remedy: str = "give --format") -> str:
    if options.explain:
        return "plan"
    if options.format or options.output is None:
        return str(options.format or "table")
    name = re.sub(
        r"(\.(?:[ct]sv|jsonl?|ndjson))\.(gz|zst)$", r"\1", Path(options.output).name.lower()
    )
    suffix = Path(name).suffix
    if suffix in _FORMATS_BY_SUFFIX:
        return _FORMATS_BY_SUFFIX[suffix]
    if options.partition_by or options.output.endswith("/"):
        return "parquet"
    if suffix:
        known = ", ".join(_FORMATS_BY_SUFFIX)
        raise QueryError(f"'{options.output}' ends in none of {known}, so {remedy}")
    return "table"


def _write_data(rows: DataStream, kind: str, options: argparse.Namespace) -> None:
    how = writing.write_options(
        options.mode, options.partition_by, options.compression, prefers_file=True
    )
    spelling: _core.CsvSpelling | _core.JsonSpelling | None = None
    if kind == "csv":
        spelling = writing.csv_spelling()
    elif kind != "parquet":
        spelling = _core.JsonSpelling(kind == "json", True)
    writing.write(rows._context, rows._native, options.output, how, spelling)


@contextmanager
def _opened(
    context: _core.Context, options: argparse.Namespace, stdout: TextIO
) -> Iterator[TextIO]:
    """Opens the output. A file is replaced only at the end, so the query may fail, or read it."""
    if options.output is None:
        cast(io.TextIOWrapper, stdout).reconfigure(encoding="utf-8")
        yield stdout
        stdout.flush()
        return
    location, mode = writing.location(options.output), writing.write_mode(options.mode)
    file = _core.TextOutput(context, location, mode)
    yield cast(TextIO, SimpleNamespace(write=file.write, isatty=lambda: False, flush=lambda: None))
    file.commit()
