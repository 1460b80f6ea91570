"""The `.list` and `.struct` methods of an Expression."""

from typing import Any

from tammar import _arguments as arguments
from tammar._expressions.expression import Expression, call, lit, when


class ListMethods:
    """`Expression.list`. Positions count from 0, or from the end if they are negative."""

    def __init__(self, _items: Expression) -> None:
        self._items = _items

    def len(self) -> Expression:
        """The number of items, nulls included."""
        return self._call("len")

    def get(self, index: int) -> Expression:
        """The item, or null if there is none."""
        place = arguments.integer(index, "index")
        return self._call("list_extract", place + 1 if place >= 0 else place)

    def first(self) -> Expression:
        """`get(0)`."""
        return self.get(0)

    def last(self) -> Expression:
        """`get(-1)`."""
        return self.get(-1)

    def slice(self, offset: int, length: int | None = None) -> Expression:
        """`length` items from `offset` on, by default all."""
        start = arguments.integer(offset, "offset")
        before = self.len() + start if start < 0 else lit(start)
        end = self.len() if length is None else before + arguments.count(length, "length")
        return self._call("list_slice", call("greatest", before, 0) + 1, call("greatest", end, 0))

    def contains(self, item: Any) -> Expression:
        """Whether the item is among them."""
        return self._call("list_contains", item)

    def sum(self) -> Expression:
        """The total, which is 0 for no values."""
        total = self._call("list_aggregate", "sum").fill_null(0)
        return self._items._renewed(when(self._items.is_not_null()).then(total)._native)

    def mean(self) -> Expression:
        """The arithmetic mean."""
        return self._call("list_aggregate", "avg")

    def min(self) -> Expression:
        """The least item."""
        return self._call("list_aggregate", "min")

    def max(self) -> Expression:
        """The greatest item, which NaN is."""
        return self._call("list_aggregate", "max")

    def sort(self, *, descending: bool = False, nulls_last: bool = False) -> Expression:
        """The items in order."""
        nulls = "NULLS LAST" if nulls_last else "NULLS FIRST"
        return self._call("list_sort", "DESC" if descending else "ASC", nulls)

    def reverse(self) -> Expression:
        """The items from last to first."""
        return self._call("list_reverse")

    def join(self, separator: str) -> Expression:
        """The texts that are not null, with `separator` between them."""
        text = self._call("list_aggregate", "string_agg", arguments.text(separator, "separator"))
        return self._items._renewed(
            when(self._items.is_not_null()).then(text.fill_null(""))._native
        )

    def _call(self, function: str, *values: Any) -> Expression:
        return self._items._call(function, *values)


class StructMethods:
    """`Expression.struct`."""

    def __init__(self, _fields: Expression) -> None:
        self._fields = _fields

    def field(self, name: str) -> Expression:
        """The field, under its name."""
        return call("struct_extract", self._fields, arguments.text(name, "a field's name")).alias(
            name
        )
