"""Writes a query's result as text. Values are spelled as a cast to VARCHAR spells them."""

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import chain
from typing import TextIO

import pyarrow as pa

from tammar._data_stream import DataStream
from tammar._display import printable
from tammar._expression import call, lit

TABLE_ROWS = 1000
_ANY_WIDTH = 1_000_000
_LEAST_COLUMN_WIDTH = 10


def _as_text(rows: DataStream) -> DataStream:
    return rows.select([rows[name].cast(pa.string()).alias(name) for name in rows.schema])


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _write_table(rows: DataStream, out: TextIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: str | None) -> Text:
        return Text("NULL", style="dim") if value is None else Text(printable(value))

    table = Table(box=box.ROUNDED)
    for field in rows.arrow_schema:
        is_number = _is_number(field.type)
        table.add_column(
            cell(field.name), justify="right" if is_number else "left", overflow="fold"
        )
    count = 0
    with closing(_as_text(rows).to_batches()) as batches:
        for batch in batches:
            shown = batch.slice(0, max(TABLE_ROWS - count, 0))
            for row in zip(*shown.to_pydict().values(), strict=True):
                table.add_row(*map(cell, row))
            count += batch.num_rows
    console = Console(file=out, width=None if out.isatty() else _ANY_WIDTH)
    # Folded into too little room, a column would show nothing.
    if console.width < _LEAST_COLUMN_WIDTH * len(table.columns):
        console.width = _ANY_WIDTH
    with console.capture() as drawn:
        console.print(table)
    cut = f", of which {TABLE_ROWS:,} are shown; --format csv gives all" * (count > TABLE_ROWS)
    out.write(f"{drawn.get()}{count:,} row{'s' * (count != 1)}{cut}\n")


def _write_csv(rows: DataStream, out: TextIO) -> None:
    import polars as pl

    # The header waits for the first rows, so that a query that fails at once prints nothing.
    header = pl.DataFrame(schema=rows.schema).write_csv()
    with closing(_as_text(rows).to_batches()) as batches:
        for batch in batches:
            out.write(header + pl.DataFrame(batch).write_csv(include_header=False))
            header = ""
    out.write(header)


def _json_objects(rows: DataStream) -> Generator[list[str], None, None]:
    """The text of each row, a batch at a time."""
    members = [(lit(name), call("_to_standard_json", rows[name])) for name in rows.schema]
    objects = call("json_object", *chain.from_iterable(members))
    with closing(rows.select([objects.alias("object")]).to_batches()) as batches:
        for batch in batches:
            yield batch.column(0).to_pylist()


def _write_json(rows: DataStream, out: TextIO) -> None:
    opening = "[\n\t"
    with closing(_json_objects(rows)) as batches:
        for objects in batches:
            out.write(opening + ",\n\t".join(objects))
            opening = ",\n\t"
    out.write("[]\n" if opening == "[\n\t" else "\n]\n")


def _write_json_lines(rows: DataStream, out: TextIO) -> None:
    with closing(_json_objects(rows)) as batches:
        for objects in batches:
            out.write("".join(f"{text}\n" for text in objects))


WRITERS: dict[str, Callable[[DataStream, TextIO], None]] = {
    "table": _write_table,
    "csv": _write_csv,
    "json": _write_json,
    "jsonl": _write_json_lines,
}
