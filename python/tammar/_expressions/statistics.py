"""Builds Polars' quantiles and skewness, which differ from SQL's, from the engine's aggregates."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._expressions.base import call, only_where
from tammar._expressions.window_calls import UP_TO_PEERS, Frame, aggregate, over

_INTERPOLATIONS = ("nearest", "lower", "higher", "midpoint", "linear", "equiprobable")


@dataclass(frozen=True)
class Quantile:
    """A quantile, and the rule for one that falls between two values."""

    fraction: float
    interpolation: str

    @classmethod
    def checked(cls, quantile: object, interpolation: object) -> "Quantile":
        fraction = arguments.real(quantile, "quantile")
        if not 0 <= fraction <= 1:
            arguments.reject("quantile", "from 0 to 1", quantile)
        return cls(fraction, arguments.choice(interpolation, _INTERPOLATIONS, "interpolation"))

    def of_group(self, number: _core.Expr) -> _core.Expr:
        """Returns the aggregate over a group.

        SQL's quantiles take only a constant fraction, but the wanted index depends on the group's
        size. So windows number the group's values, and the aggregate picks one by its number.
        """
        value = _as_float(number)
        if self.interpolation == "linear":
            return aggregate("quantile_cont", value, self.fraction)
        own_index = call("-", over(UP_TO_PEERS("row_number"), [], [value]), 1)
        return self._select(
            aggregate("count", value),
            lambda index: aggregate("max", only_where(call("=", own_index, index), value)),
        )

    def of_frame(self, frame: Frame, number: _core.Expr, size: int | None) -> _core.Expr:
        """Returns the window function over `frame`.

        `size` is given if only frames with that many values matter. The index is then a constant,
        which saves sorting a list for each row.
        """
        value = _as_float(number)
        if self.interpolation == "linear":
            return frame("quantile_cont", value, self.fraction)
        if size is not None:
            return self._select(
                size,
                lambda index: frame("quantile_disc", value, call("/", call("+", index, 0.5), size)),
            )
        ascending = call("list_sort", frame("list", value))
        return self._select(
            frame("count", value),
            lambda index: call("list_extract", ascending, call("+", index, 1)),
        )

    def _select(self, count: Any, value_at: Callable[[_core.Expr], _core.Expr]) -> _core.Expr:
        """Returns the quantile of `count` sorted values, which `value_at` indexes from 0."""

        def at(index: _core.Expr) -> _core.Expr:
            return value_at(_core.cast(index, pa.int64(), False))

        if self.interpolation == "equiprobable":
            ordinal = call("ceil", call("*", count, self.fraction))
            return at(call("greatest", call("-", ordinal, 1), 0))
        position = call("*", call("-", count, 1), self.fraction)
        if self.interpolation == "midpoint":
            lower, higher = at(call("floor", position)), at(call("ceil", position))
            return call("/", call("+", lower, higher), 2)
        rounding = {"nearest": "round", "lower": "floor", "higher": "ceil"}[self.interpolation]
        return at(call(rounding, position))


def skewness(number: _core.Expr, is_biased: bool) -> _core.Expr:
    """Returns the aggregate that is Polars' `skew`.

    SQL's is corrected for bias. It fails on a value that is not finite, and is null for equal
    values or fewer than three, so those cases are decided here.
    """
    count = aggregate("count", number)
    finite = only_where(call("isfinite", number), number)
    result = aggregate("skewness", finite)
    if is_biased:
        pairs = call("*", call("-", count, 1.0), count)
        correction = call("/", call("sqrt", pairs), call("-", count, 2))
        result = call("case", call("=", count, 2), 0.0, call("/", result, correction))
    rounding_error = call("*", call("abs", aggregate("avg", finite)), sys.float_info.epsilon)
    is_constant = call("<=", aggregate("stddev_pop", finite), rounding_error)
    is_undefined = call("or", call("<", aggregate("count", finite), count), is_constant)
    has_enough = call(">=", count, 1 if is_biased else 3)
    return only_where(has_enough, call("case", is_undefined, math.nan, result))


def _as_float(number: _core.Expr) -> _core.Expr:
    """A division turns integers and decimals into doubles, and leaves a 32-bit float as it is."""
    return call("/", number, 1)
