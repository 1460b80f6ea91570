"""Draws docs/performance.svg from the tables of its page. `python -m tools.chart` rewrites it.

Each column whose header ends in "to the faster" becomes a panel, with a bar for each row.
"""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")

_SUFFIX = ", to the faster"
_ROW = 17
_PEER_LENGTH = 130
_LETTER = 6


def panels(page: str) -> Iterator[tuple[str, dict[str, float]]]:
    for table in re.findall(r"(?m)(?:^\|.*\n)+", page):
        head, _, *rows = (
            [cell.strip(" *").replace("`", "") for cell in line.split("|")[1:-1]]
            for line in table.splitlines()
        )
        for column, title in enumerate(head):
            if title.endswith(_SUFFIX):
                ratios = {
                    row[0]: float(row[column].removesuffix("x")) for row in rows if row[column]
                }
                yield title.removesuffix(_SUFFIX), ratios


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}"{style}>{escape(words)}</text>'


def drawn(page: str) -> str:
    caption = "Tammar's time, to that of the faster of DuckDB and Polars. Shorter is better."
    shapes, right, bottom = [_text(10, 18, caption)], 0, 0
    for title, ratios in panels(page):
        left, top = right + 15 + _LETTER * max(map(len, ratios)), 52
        end = top + _ROW * len(ratios)
        shapes.append(_text(left, top - 8, title, ' font-weight="bold"'))
        shapes.append(f'<path d="M{left + _PEER_LENGTH} {top}V{end}" stroke="#999"/>')
        shapes.append(_text(left + _PEER_LENGTH, end + 12, "1x", ' text-anchor="middle"'))
        for y, (label, ratio) in zip(range(top, end, _ROW), ratios.items(), strict=True):
            length, colour = ratio * _PEER_LENGTH, "#c0392b" if ratio > 1 else "#2874a6"
            shapes.append(_text(left - 5, y + 11, label, ' text-anchor="end"'))
            shapes.append(f'<path d="M{left} {y + 1}h{length:.0f}v13H{left}z" fill="{colour}"/>')
            shapes.append(_text(left + length + 3, y + 11, f"{ratio:.2f}"))
        right = left + round(_PEER_LENGTH * max(1, *ratios.values())) + 35
        bottom = max(bottom, end + 20)
    size = f'width="{right}" height="{bottom}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(drawn(PAGE.read_text()))
