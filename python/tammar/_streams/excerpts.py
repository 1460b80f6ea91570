"""The first rows of a query as text, for terminals and notebooks."""

from __future__ import annotations

import html
import math
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from tammar import _core
from tammar._display import formatting, grid
from tammar._errors import TammarError

if TYPE_CHECKING:
    from tammar._streams.stream import DataStream

_PREVIEW_SECONDS = 1.0
_LONGEST_HTML_CELL = 200
_MOST_HTML_COLUMNS = 100


@dataclass(frozen=True, repr=False)
class Excerpt:
    """Values are spelled as a cast to VARCHAR spells them."""

    columns: list[grid.Column]
    rows: int
    """How many the columns hold."""
    seen: int
    """How many the query gave before it ended or was stopped."""
    has_ended: bool

    def caption(self) -> str:
        if self.has_ended and self.seen == self.rows:
            return formatting.counted(self.rows, "row")
        if self.seen == self.rows + 1 and not self.has_ended:
            return f"the first {formatting.counted(self.rows, 'row')}"
        least = "" if self.has_ended else "at least "
        return f"the first {self.rows:,} of {least}{formatting.counted(self.seen, 'row')}"

    def __repr__(self) -> str:
        return grid.draw_fitted(self.columns, self.caption(), sys.stdout)

    def _repr_html_(self) -> str:
        columns = self.columns[:_MOST_HTML_COLUMNS]
        caption = self.caption() + grid.columns_note(len(columns), len(self.columns))
        head = "".join(
            _html_cell("th", column, f"{_html_text(column.name)}<br>{_html_type(column)}")
            for column in columns
        )
        cells = ([_html_cell("td", it, _html_text(value)) for value in it.values] for it in columns)
        body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
        return formatting.html_table(caption, f"<tr>{head}</tr>", body)


def _html_cell(kind: str, column: grid.Column, content: str) -> str:
    return (
        f'<{kind} style="text-align: {"right" if column.is_number else "left"}">{content}</{kind}>'
    )


def _html_type(column: grid.Column) -> str:
    return f'<small style="font-weight: normal">{_html_text(column.type_name)}</small>'


def _html_text(value: str | None) -> str:
    if value is None:
        return '<i style="opacity: 0.6">NULL</i>'
    is_long = len(value) > _LONGEST_HTML_CELL
    return html.escape(formatting.printable(value[:_LONGEST_HTML_CELL])) + "…" * is_long


def as_text(rows: DataStream) -> DataStream:
    return rows.select([rows[name].cast(pa.string()).alias(name) for name in rows.schema])


def read(stream: DataStream, most: int, counting_seconds: float = math.inf) -> Excerpt:
    """Keeps `most` rows. The others are counted, for as long as `counting_seconds` allow."""
    kept: list[pa.RecordBatch] = []
    seen, deadline = 0, math.inf
    with closing(as_text(stream).to_batches()) as batches:
        for batch in batches:
            if time.monotonic() > deadline:
                return _excerpt(stream, kept, seen + batch.num_rows, has_ended=False)
            if seen <= most:
                kept.append(batch.slice(0, most - seen))
            seen += batch.num_rows
            if seen > most:
                deadline = min(deadline, time.monotonic() + counting_seconds)
    return _excerpt(stream, kept, seen, has_ended=True)


def show(stream: DataStream, limit: int | None) -> None:
    if limit is None:
        excerpt = read(stream, sys.maxsize)
    else:
        excerpt = _head(stream, _one_more(stream, limit).to_arrow(), limit)
    ipython = sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        ipython.display.display(excerpt)
    else:
        print(excerpt)


def schema_table(stream: DataStream) -> tuple[str, list[tuple[str, str]]]:
    columns = [(field.name, str(field.type)) for field in stream.arrow_schema]
    return f"{type(stream).__name__}: show() or collect() runs it", [("column", "type"), *columns]


def notebook_forms(stream: DataStream) -> dict[str, str]:
    """By MIME type: the first rows if they are safe and quick to get, and else the schema."""
    excerpt = _preview(stream)
    if excerpt is not None:
        return {"text/plain": repr(excerpt), "text/html": excerpt._repr_html_()}
    table = schema_table(stream)
    return {"text/plain": formatting.as_text(*table), "text/html": formatting.as_html(*table)}


def _preview(stream: DataStream) -> Excerpt | None:
    limit = cast(int, stream._context.get_config("preview_rows"))
    if limit == 0:
        return None
    try:
        text = _core.preview(_one_more(stream, limit)._native, _PREVIEW_SECONDS)
    except TammarError:
        # Nobody asked for this run. One that is asked for reports the error.
        return None
    return None if text is None else _head(stream, text, limit)


def _one_more(stream: DataStream, limit: int) -> DataStream:
    """A row beyond the limit tells whether there are more."""
    return as_text(stream.limit(limit + 1))


def _head(stream: DataStream, text: pa.Table, limit: int) -> Excerpt:
    kept = text.slice(0, limit).to_batches()
    return _excerpt(stream, kept, text.num_rows, has_ended=text.num_rows <= limit)


def _excerpt(stream: DataStream, kept: list[pa.RecordBatch], seen: int, has_ended: bool) -> Excerpt:
    types = zip(stream.arrow_schema, _core.sql_type_names(stream._native), strict=True)
    columns = [
        grid.Column(
            field.name,
            type_name,
            _is_number(field.type),
            [value for batch in kept for value in batch.column(position).to_pylist()],
        )
        for position, (field, type_name) in enumerate(types)
    ]
    return Excerpt(columns, sum(batch.num_rows for batch in kept), seen, has_ended)


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )
