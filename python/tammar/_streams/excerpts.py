"""The first rows of a query as text, for terminals and notebooks."""

import html
import math
import sys
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import cast

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion.dataframes import is_number
from tammar._display import formatting, grid
from tammar._errors import TammarError
from tammar._streams import running
from tammar._streams.base import AnyStream

_PREVIEW_SECONDS = 1.0
_LONGEST_HTML_CELL = 200
_MOST_HTML_COLUMNS = 100


@dataclass(frozen=True, repr=False)
class Excerpt:
    """The first rows of a result. Values are spelled as a cast to VARCHAR spells them."""

    columns: list[grid.Column]
    rows: int
    """How many rows the columns hold."""
    seen: int
    """How many rows the query gave before it ended or was stopped."""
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
    return html.escape(formatting.printable(value[:_LONGEST_HTML_CELL])) + ("…" if is_long else "")


def text_batches(stream: AnyStream) -> Generator[pa.RecordBatch, None, None]:
    """Runs the query with each column cast to text."""
    return running.batches(stream._context, _as_text(stream._native))


def _as_text(rows: _core.DataStream) -> _core.DataStream:
    return rows.project(
        [_core.cast(rows.column(name), pa.string(), False).alias(name) for name in rows.columns()]
    )


def read(stream: AnyStream, most: int, counting_seconds: float = math.inf) -> Excerpt:
    """Runs the query, keeps `most` rows, and counts the others for up to `counting_seconds`."""
    kept: list[pa.RecordBatch] = []
    seen, deadline = 0, math.inf
    with closing(text_batches(stream)) as batches:
        for batch in batches:
            if time.monotonic() > deadline:
                return _excerpt(stream, kept, seen + batch.num_rows, has_ended=False)
            if seen <= most:
                kept.append(batch.slice(0, most - seen))
            seen += batch.num_rows
            if seen > most:
                deadline = min(deadline, time.monotonic() + counting_seconds)
    return _excerpt(stream, kept, seen, has_ended=True)


def show(stream: AnyStream, limit: int | None) -> None:
    if limit is None:
        excerpt = read(stream, sys.maxsize)
    else:
        text = running.collect(stream._context, _one_more(stream, limit))
        excerpt = _head(stream, text, limit)
    ipython = sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        ipython.display.display(excerpt)
    else:
        print(excerpt)


def schema_table(stream: AnyStream) -> tuple[str, list[tuple[str, str]]]:
    columns = [(field.name, str(field.type)) for field in stream.arrow_schema]
    return f"{type(stream).__name__}: show() or collect() runs it", [("column", "type"), *columns]


def notebook_forms(stream: AnyStream) -> dict[str, str]:
    """Returns, by MIME type, the first rows if they are safe and quick to get, or else the
    schema.
    """
    excerpt = _preview(stream)
    if excerpt is not None:
        return {"text/plain": repr(excerpt), "text/html": excerpt._repr_html_()}
    table = schema_table(stream)
    return {"text/plain": formatting.as_text(*table), "text/html": formatting.as_html(*table)}


def _preview(stream: AnyStream) -> Excerpt | None:
    limit = cast(int, stream._context.get_config("preview_rows"))
    if limit == 0:
        return None
    try:
        text = _core.preview(_one_more(stream, limit), _PREVIEW_SECONDS)
    except TammarError:
        # Nobody asked for this run. One that is asked for reports the error.
        return None
    return None if text is None else _head(stream, text, limit)


def _one_more(stream: AnyStream, limit: int) -> _core.DataStream:
    """Returns a query for one row beyond the limit, which tells whether there are more."""
    return _as_text(stream._native.limit(arguments.count(limit + 1, "a limit"), 0))


def _head(stream: AnyStream, text: pa.Table, limit: int) -> Excerpt:
    kept = text.slice(0, limit).to_batches()
    return _excerpt(stream, kept, text.num_rows, has_ended=text.num_rows <= limit)


def _excerpt(stream: AnyStream, kept: list[pa.RecordBatch], seen: int, has_ended: bool) -> Excerpt:
    types = zip(stream.arrow_schema, _core.sql_type_names(stream._native), strict=True)
    columns = [
        grid.Column(
            field.name,
            type_name,
            is_number(field.type),
            [value for batch in kept for value in batch.column(position).to_pylist()],
        )
        for position, (field, type_name) in enumerate(types)
    ]
    return Excerpt(columns, sum(batch.num_rows for batch in kept), seen, has_ended)
