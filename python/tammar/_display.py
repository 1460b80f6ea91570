"""Tables for notebooks and terminals. A cell stays text, whatever a file or a query put in it."""

import html
from collections.abc import Sequence

_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}


def printable(text: str) -> str:
    """Data must not steer the terminal."""
    return text.translate(_ESCAPES)


def as_text(caption: str, rows: Sequence[Sequence[str]], numbers: int = 0) -> str:
    """The first row is the header. The first `numbers` columns are aligned right."""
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
    """Takes what `as_text` takes."""

    def line(tag: str, row: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {"right" if index < numbers else "left"}">'
            f"{html.escape(cell)}</{tag}>"
            for index, cell in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in rows[1:])
    # The classes keep a notebook from setting the text between two dollar signs as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(caption)}</p>'
        f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table></div>"
    )
