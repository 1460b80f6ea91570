"""Tables for notebooks and terminals. A cell stays text, whatever a file or a query put in it."""

import html
from collections.abc import Sequence

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0))
_LAYOUT_CONTROLS = (*range(0x2028, 0x202F), *range(0x2066, 0x206A))
"""These break a line, or reverse the text that follows, in other cells too."""
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in (*_CONTROLS, *_LAYOUT_CONTROLS)}
_ESCAPES_IN_LINES = {code: text for code, text in _ESCAPES.items() if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """Escapes control characters, so that data cannot steer the terminal."""
    return text.translate(_ESCAPES)


def printable_lines(text: str) -> str:
    """Is like `printable`, but keeps line feeds and tabs."""
    return text.translate(_ESCAPES_IN_LINES)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1e3:.{1 if seconds < 0.01 else 0}f} ms"
    if seconds < 60:
        return f"{seconds:.{2 if seconds < 10 else 1}f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def as_text(caption: str, rows: Sequence[Sequence[str]], numbers: int = 0) -> str:
    """Lays out a table. The first row is the header, and the first `numbers` columns align
    right.
    """
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            cell.rjust(widths[index]) if index < numbers else cell.ljust(widths[index])
            for index, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )
    return "\n".join([printable(caption), *lines])


def as_html(caption: str, rows: Sequence[Sequence[str]], numbers: int = 0) -> str:
    """Returns the table that `as_text` would, as HTML."""

    def line(tag: str, row: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {"right" if index < numbers else "left"}">'
            f"{html.escape(cell)}</{tag}>"
            for index, cell in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    return html_table(caption, line("th", rows[0]), "".join(line("td", row) for row in rows[1:]))


def html_table(caption: str, head: str, body: str) -> str:
    """Wraps `head` and `body`, which are markup already."""
    # The classes keep a notebook from setting the text between two dollar signs as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(caption)}</p>'
        f"<table><thead>{head}</thead><tbody>{body}</tbody></table></div>"
    )
