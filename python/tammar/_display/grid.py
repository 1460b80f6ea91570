"""Draws columns of text as a table in a terminal. Rich is imported late, since that is slow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TextIO

from tammar._display.formatting import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

_ANY_WIDTH = 1_000_000
_PAGE_WIDTH = 120
_BORDER = 3
"""The width that a column takes beside its text: a line and two spaces.

The table has one line more.
"""
_LEAST_FOLDED_WIDTH = 7
_LEAST_CUT_WIDTH = 20
"""It fits a timestamp or a 64-bit number. Columns are left out before any gets narrower."""
_LINES = 40
"""A table with few rows divides this many lines among them, so that long values can be seen."""


class Column(NamedTuple):
    name: str
    type_name: str
    is_number: bool
    values: Sequence[str | None]


_GAP = Column("…", "", False, ())


def draw_whole(columns: Sequence[Column], out: TextIO) -> str:
    """Draws a table that leaves nothing out. On a terminal, long values are folded."""
    table = _table()
    for column in columns:
        table.add_column(_text(column.name), justify=_justify(column), overflow="fold")
    for row in zip(*(column.values for column in columns), strict=True):
        table.add_row(*map(_text, row))
    console = _console(out)
    # Folded into too little room, a column would show nothing.
    if console.width < (_LEAST_FOLDED_WIDTH + _BORDER) * len(columns):
        console.width = _ANY_WIDTH
    return _capture(console, table)


def draw_fitted(columns: Sequence[Column], caption: str, out: TextIO) -> str:
    """Draws a table with types and a caption, which fits the terminal or else a wide page.

    Long values are cut, and the columns in the middle are left out if need be.
    """
    from rich.text import Text

    console = _console(out, elsewhere=_PAGE_WIDTH)
    rows = len(columns[0].values) if columns else 0
    lines = max(1, _LINES // max(rows, 1) // 2)
    shown = _fit(columns, console.width)
    table = _table()
    for column, width in shown:
        kind = _text(column.type_name, width)
        kind.stylize("dim not bold")
        title = Text("\n").join([_text(column.name, width, 3), kind])
        table.add_column(title, justify=_justify(column), no_wrap=True, width=width)
    for row in range(rows):
        table.add_row(
            *(_text("…" if it is _GAP else it.values[row], width, lines) for it, width in shown)
        )
    kept = sum(column is not _GAP for column, _ in shown)
    return _capture(console, table) + caption + columns_note(kept, len(columns))


def columns_note(shown: int, total: int) -> str:
    return f", {shown:,} of {total:,} columns" if shown < total else ""


def _fit(columns: Sequence[Column], room: int) -> list[tuple[Column, int]]:
    """Returns the columns to show, and their widths."""
    kept = _outermost(columns, room - 1)
    if len(kept) < len(columns):
        kept = _outermost(columns, room - 1 - (_BORDER + 1)) or {0: _width(columns[0], room)}
    shown = [(columns[at], width) for at, width in sorted(kept.items())]
    if len(kept) < len(columns):
        shown.insert((len(kept) + 1) // 2, (_GAP, 1))
    free = room - 1 - _BORDER * len(shown)
    # The widest columns give way first.
    fitting = (cap for cap in range(room, 0, -1) if sum(min(it, cap) for _, it in shown) <= free)
    widest = next(fitting, 1)
    return [(column, min(width, widest)) for column, width in shown]


def _outermost(columns: Sequence[Column], room: int) -> dict[int, int]:
    """Takes columns from both ends in turn while they fit, and gives their widths by position."""
    widths = {}
    free = room
    for step in range(len(columns)):
        at = step // 2 if step % 2 == 0 else len(columns) - 1 - step // 2
        width = _width(columns[at], room)
        free -= min(width, _LEAST_CUT_WIDTH) + _BORDER
        if free < 0:
            break
        widths[at] = width
    return widths


def _width(column: Column, most: int) -> int:
    """Returns the width that the column wants. A long type's name, such as a struct's, counts
    little.
    """
    texts = (column.name, column.type_name[:_LEAST_CUT_WIDTH], *column.values)
    return max(1, *(_text(text, most).cell_len for text in texts))


def _text(value: str | None, width: int | None = None, lines: int = 1) -> Text:
    """Returns a cell. With a `width` it has at most `lines`, and ends in an ellipsis if it
    is cut.
    """
    from rich.cells import chop_cells
    from rich.text import Text

    if value is None:
        return Text("NULL", style="dim")
    if width is None:
        return Text(printable(value))
    # A value may have megabytes. No ordinary text has more than a few code points for each cell.
    start = value[: 8 * (width * lines + 1)]
    chunks = [Text(chunk) for chunk in chop_cells(printable(start), max(width, 2))] or [Text()]
    if len(chunks) > lines or len(start) < len(value):
        del chunks[lines:]
        chunks[-1].append("…")
        chunks[-1].truncate(width, overflow="ellipsis")
    return Text("\n").join(chunks)


def _justify(column: Column) -> Literal["left", "right"]:
    return "right" if column.is_number else "left"


def _table() -> Table:
    from rich import box
    from rich.table import Table

    return Table(box=box.ROUNDED)


def _console(out: TextIO, elsewhere: int = _ANY_WIDTH) -> Console:
    from rich.console import Console

    if out.isatty():
        return Console(file=out, force_jupyter=False)
    return Console(file=out, force_jupyter=False, width=elsewhere, color_system=None)


def _capture(console: Console, table: Table) -> str:
    with console.capture() as drawn:
        console.print(table)
    return drawn.get()
