"""The aggregates of an Expression that `filter` has narrowed to some rows."""

from typing import Any, Generic, TypeVar

import pyarrow as pa

from tammar import _core
from tammar._expressions.base import call, only_where
from tammar._expressions.window_calls import SO_FAR, aggregate
from tammar._expressions.window_methods import WindowMethods

ExpressionT = TypeVar("ExpressionT", bound=WindowMethods[Any])


class Filtered(Generic[ExpressionT]):
    """The values that `Expression.filter` keeps. Call one of these aggregates on them."""

    def __init__(self, _value: ExpressionT, _condition: _core.Expr) -> None:
        self._condition = _condition
        # The other rows become null, which most aggregates ignore.
        self._kept: WindowMethods[ExpressionT] = _value._named_alike(only_where(_condition, _value))

    def sum(self) -> ExpressionT:
        """Adds up the values. Without any, the sum is 0."""
        return self._kept.sum()

    def mean(self) -> ExpressionT:
        """Returns the arithmetic mean."""
        return self._kept.mean()

    def min(self) -> ExpressionT:
        """Returns the least value."""
        return self._kept.min()

    def max(self) -> ExpressionT:
        """Returns the greatest value."""
        return self._kept.max()

    def median(self) -> ExpressionT:
        """Returns the middle value, or the mean of the middle two."""
        return self._kept.median()

    def count(self) -> ExpressionT:
        """Counts the values that are not null."""
        return self._kept.count()

    def std(self, ddof: int = 1) -> ExpressionT:
        """Returns the standard deviation, as `Expression.std` does."""
        return self._kept.std(ddof)

    def var(self, ddof: int = 1) -> ExpressionT:
        """Returns the variance, as `Expression.var` does."""
        return self._kept.var(ddof)

    def quantile(self, quantile: float, interpolation: str = "nearest") -> ExpressionT:
        """Returns a quantile, as `Expression.quantile` does."""
        return self._kept.quantile(quantile, interpolation)

    def skew(self, *, bias: bool = True) -> ExpressionT:
        """Returns the skewness, as `Expression.skew` does."""
        return self._kept.skew(bias=bias)

    def len(self) -> ExpressionT:
        """Counts the rows."""
        return self._kept._named_alike(aggregate("count", only_where(self._condition, True)))

    def n_unique(self) -> ExpressionT:
        """Counts the different values. Null counts as one of them."""
        is_null = call("and", self._condition, call("is_null", self._kept))
        has_null = call("coalesce", aggregate("bool_or", is_null), False)
        values = aggregate("count", self._kept, distinct=True)
        return self._kept._named_alike(call("+", values, _core.cast(has_null, pa.int64(), False)))

    def first(self) -> ExpressionT:
        """Returns the value of the first row, even if it is null. The rows need an order."""
        return self._by_position("arg_min_null")

    def last(self) -> ExpressionT:
        """Returns the value of the last row, even if it is null. The rows need an order."""
        return self._by_position("arg_max_null")

    def _by_position(self, function: str) -> ExpressionT:
        position = only_where(self._condition, SO_FAR("row_number"))
        return self._kept._named_alike(aggregate(function, self._kept, position))
