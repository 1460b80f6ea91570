"""The `.list` and `.struct` methods of an Expression."""

from typing import Any, Generic

from tammar import _arguments as arguments
from tammar._expressions.base import ExpressionBase, ExpressionT, call, only_where


class ListMethods(Generic[ExpressionT]):
    """The methods for lists, reached as `Expression.list`.

    Positions count from 0, or from the end if they are negative.
    """

    def __init__(self, _items: ExpressionBase[ExpressionT]) -> None:
        self._items = _items

    def len(self) -> ExpressionT:
        """Counts the items, nulls included."""
        return self._items._apply("len")

    def get(self, index: int) -> ExpressionT:
        """Returns the item at `index`, or null if there is none."""
        position = arguments.integer(index, "index")
        return self._items._apply("list_extract", position + 1 if position >= 0 else position)

    def first(self) -> ExpressionT:
        """Returns the first item, or null if there is none."""
        return self.get(0)

    def last(self) -> ExpressionT:
        """Returns the last item, or null if there is none."""
        return self.get(-1)

    def slice(self, offset: int, length: int | None = None) -> ExpressionT:
        """Takes `length` items from `offset` on, by default all."""
        start = arguments.integer(offset, "offset")
        before = call("+", self.len(), start) if start < 0 else start
        end = self.len() if length is None else call("+", before, arguments.count(length, "length"))
        first = call("+", call("greatest", before, 0), 1)  # SQL counts from 1.
        return self._items._apply("list_slice", first, call("greatest", end, 0))

    def contains(self, item: Any) -> ExpressionT:
        """Tests whether the list holds `item`."""
        return self._items._apply("list_contains", item)

    def sum(self) -> ExpressionT:
        """Adds up the items. A list without values gives 0."""
        return self._aggregated(0, "sum")

    def mean(self) -> ExpressionT:
        """Returns the arithmetic mean of the items."""
        return self._items._apply("list_aggregate", "avg")

    def min(self) -> ExpressionT:
        """Returns the least item."""
        return self._items._apply("list_aggregate", "min")

    def max(self) -> ExpressionT:
        """Returns the greatest item. NaN is greater than any number."""
        return self._items._apply("list_aggregate", "max")

    def sort(self, *, descending: bool = False, nulls_last: bool = False) -> ExpressionT:
        """Sorts the items."""
        nulls = "NULLS LAST" if nulls_last else "NULLS FIRST"
        return self._items._apply("list_sort", "DESC" if descending else "ASC", nulls)

    def reverse(self) -> ExpressionT:
        """Reverses the order of the items."""
        return self._items._apply("list_reverse")

    def join(self, separator: str) -> ExpressionT:
        """Joins the texts that are not null into one, with `separator` between them."""
        return self._aggregated("", "string_agg", arguments.text(separator, "separator"))

    def _aggregated(self, if_empty: Any, function: str, *values: Any) -> ExpressionT:
        """SQL gives null for a list without values, where Polars gives `if_empty`."""
        result = call("coalesce", call("list_aggregate", self._items, function, *values), if_empty)
        return self._items._named_alike(only_where(call("is_not_null", self._items), result))


class StructMethods(Generic[ExpressionT]):
    """The methods for structs, reached as `Expression.struct`."""

    def __init__(self, _fields: ExpressionBase[ExpressionT]) -> None:
        self._fields = _fields

    def field(self, name: str) -> ExpressionT:
        """Returns a field, as a column of that name."""
        value = call("struct_extract", self._fields, arguments.text(name, "a field's name"))
        return self._fields._wrap(value.alias(name))
