"""Keeps views in the properties of an Iceberg catalog's namespaces.

Iceberg has views of its own, but PyIceberg can neither replace one nor make one in a SQL catalog.
"""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any

from pyiceberg.exceptions import NoSuchNamespaceError

from tammar._lakes.views import SchemaViews

_KEY = re.compile(r"tammar\.view\.(?P<part>\d+)\.(?P<name>.+)")
_LONGEST_VALUE = 1000
"""A SQL catalog's column for a property holds no more characters than this."""


class PropertyViews(SchemaViews):
    """A view's text is cut into properties of its namespace, which change in one transaction.

    If two writers replace a view at once, the last parts of the longer text can outlast it.
    """

    def __init__(self, catalog: Any, namespace: tuple[str, ...]) -> None:
        self._catalog = catalog
        self._namespace = namespace

    @cached_property
    def _parts(self) -> dict[str, dict[int, str]]:
        """The segments of each view's text, by the view's name and then by their number."""
        parts: dict[str, dict[int, str]] = {}
        with suppress(NoSuchNamespaceError):
            for key, value in self._catalog.load_namespace_properties(self._namespace).items():
                if found := _KEY.fullmatch(key):
                    parts.setdefault(found["name"], {})[int(found["part"])] = value
        return {name: it for name, it in parts.items() if 0 in it}

    def names(self) -> list[str]:
        return list(self._parts)

    def read(self, name: str) -> str | None:
        if name not in self._parts:
            return None
        return "".join(part for _, part in sorted(self._parts[name].items()))

    def write(self, name: str, text: str, replaces: bool) -> bool:
        if name in self._parts and not replaces:
            return False
        starts = range(0, len(text), _LONGEST_VALUE)
        self._put(name, [text[start : start + _LONGEST_VALUE] for start in starts])
        return True

    def delete(self, name: str) -> None:
        self._put(name, [])

    def _put(self, name: str, parts: list[str]) -> None:
        updates = {_key(name, number): part for number, part in enumerate(parts)}
        removals = {_key(name, number) for number in self._parts.get(name, ())} - updates.keys()
        self._catalog.update_namespace_properties(self._namespace, removals, updates)


def _key(name: str, part: int) -> str:
    return f"tammar.view.{part}.{name}"
