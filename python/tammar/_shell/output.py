"""Writes a query's result as text. Values are spelled as a cast to VARCHAR spells them."""

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import chain
from typing import TextIO

from tammar._display import grid
from tammar._display.formatting import counted, printable, printable_lines
from tammar._expressions.expression import call, lit
from tammar._streams import excerpts
from tammar._streams.stream import DataStream

TABLE_ROWS = 1000


def write_text(text: str, out: TextIO) -> None:
    """Writes text, with its control characters escaped if a terminal would obey them."""
    out.write(printable_lines(text) if out.isatty() else text)


def _write_table(rows: DataStream, out: TextIO) -> None:
    excerpt = excerpts.read(rows, TABLE_ROWS)
    is_cut = excerpt.seen > TABLE_ROWS
    cut = f", of which {TABLE_ROWS:,} are shown; --format csv gives all" if is_cut else ""
    out.write(f"{grid.draw_whole(excerpt.columns, out)}{counted(excerpt.seen, 'row')}{cut}\n")


def _write_lines(rows: DataStream, out: TextIO) -> None:
    names = [printable(name) for name in rows.schema]
    width = max(map(len, names))
    gap = ""
    with closing(excerpts.text_batches(rows)) as batches:
        for batch in batches:
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                values = ("NULL" if value is None else printable(value) for value in row)
                pairs = zip(names, values, strict=True)
                out.write(gap + "".join(f"{name:>{width}} = {value}\n" for name, value in pairs))
                gap = "\n"


def _write_csv(rows: DataStream, out: TextIO) -> None:
    import polars as pl

    # The header waits for the first rows, so that a query that fails at once prints nothing.
    header = pl.DataFrame(schema=rows.schema).write_csv()
    with closing(excerpts.text_batches(rows)) as batches:
        for batch in batches:
            write_text(header + pl.DataFrame(batch).write_csv(include_header=False), out)
            header = ""
    write_text(header, out)


def _json_objects(rows: DataStream) -> Generator[list[str], None, None]:
    """Yields the JSON text of each row, a batch at a time."""
    members = [(lit(name), call("_to_standard_json", rows[name])) for name in rows.schema]
    objects = call("json_object", *chain.from_iterable(members))
    with closing(rows.select([objects.alias("object")]).to_batches()) as batches:
        for batch in batches:
            yield batch.column(0).to_pylist()


def _write_json(rows: DataStream, out: TextIO) -> None:
    opening = "[\n\t"
    with closing(_json_objects(rows)) as batches:
        for objects in batches:
            write_text(opening + ",\n\t".join(objects), out)
            opening = ",\n\t"
    out.write("[]\n" if opening == "[\n\t" else "\n]\n")


def _write_json_lines(rows: DataStream, out: TextIO) -> None:
    with closing(_json_objects(rows)) as batches:
        for objects in batches:
            write_text("".join(f"{text}\n" for text in objects), out)


WRITERS: dict[str, Callable[[DataStream, TextIO], None]] = {
    "table": _write_table,
    "line": _write_lines,
    "csv": _write_csv,
    "json": _write_json,
    "jsonl": _write_json_lines,
}
