"""Builds HTML as a tree, in which a string is always text, and spells quantities."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from tammar._display.formatting import printable, printable_lines

Content = Element | str | None


def tag(name: str, *contents: Content, **attributes: str) -> Element:
    """Makes an element. `name` may end in classes, as "td.number" does."""
    kind, *classes = name.split(".")
    element = Element(kind, {key: printable(value) for key, value in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    for content in contents:
        if isinstance(content, Element):
            element.append(content)
        elif content and len(element):
            element[-1].tail = (element[-1].tail or "") + _visible(content)
        elif content:
            element.text = (element.text or "") + _visible(content)
    return element


def _visible(text: str) -> str:
    return printable_lines(text.replace("\r\n", "\n"))


def table(header: Sequence[str], groups: Iterable[Element]) -> Element:
    """Makes a table in which all columns but the first hold quantities."""
    cells = [tag("th", header[0]), *(tag("th.number", title) for title in header[1:])]
    return tag("div.scrolls", tag("table", tag("thead", tag("tr", *cells)), *groups))


def number(text: str, *more: Content) -> Element:
    return tag("td.number", text, *more)


def bar(part: float, whole: float) -> Element:
    return tag("progress", value=f"{part / whole if whole else 0:.3f}")


def size(count: int) -> str:
    for unit, factor in ("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3):
        if count >= factor:
            return f"{count / factor:,.1f} {unit}"
    return f"{count} B"
