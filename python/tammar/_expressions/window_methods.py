"""The methods of an Expression that read other rows, with Polars' names and meanings."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import QueryError
from tammar._expressions import lengths
from tammar._expressions.base import ExpressionBase, call, only_where
from tammar._expressions.lengths import Length
from tammar._expressions.statistics import Quantile, skewness
from tammar._expressions.window_calls import (
    CURRENT,
    FROM_HERE,
    SO_FAR,
    UP_TO_PEERS,
    Frame,
    aggregate,
    over,
)

ExpressionT = TypeVar("ExpressionT", bound="WindowMethods[Any]")

_Aggregator = Callable[..., _core.Expr]
"""Makes the call of an aggregate over some rows. `aggregate` and a Frame are such."""


class WindowMethods(ExpressionBase[ExpressionT]):
    """The methods of an Expression that read other rows. Each result has its input's name."""

    def over(self, partition_by: Any = (), *more: Any, order_by: Any = None) -> ExpressionT:
        """Computes the expression separately within each group of the keys, which are names or
        Expressions.

        The rows of a group are ordered by `order_by`, and otherwise by the stream's order.
        """
        keys = [*_columns(partition_by), *_columns(more)]
        return self._named_alike(
            over(self._native, keys, [] if order_by is None else _columns(order_by))
        )

    def sum(self) -> ExpressionT:
        """Adds up the values. Without any, the sum is 0."""
        return self._named_alike(_total(aggregate, self._native))

    def mean(self) -> ExpressionT:
        """Returns the arithmetic mean."""
        return self._named_alike(aggregate("avg", self._number))

    def min(self) -> ExpressionT:
        """Returns the least value. It is NaN only if all values are."""
        return self._named_alike(aggregate("min", self._native))

    def max(self) -> ExpressionT:
        """Returns the greatest value. It is NaN only if all values are."""
        return self._named_alike(_greatest_number(aggregate, self._native))

    def median(self) -> ExpressionT:
        """Returns the middle value, or the mean of the middle two."""
        return self._named_alike(aggregate("median", self._number))

    def std(self, ddof: int = 1) -> ExpressionT:
        """Returns the standard deviation of a sample, or with `ddof=0` of a population."""
        return self._named_alike(aggregate(_variance_function("stddev", ddof), self._number))

    def var(self, ddof: int = 1) -> ExpressionT:
        """Returns the variance of a sample, or with `ddof=0` of a population."""
        return self._named_alike(aggregate(_variance_function("var", ddof), self._number))

    def quantile(self, quantile: float, interpolation: str = "nearest") -> ExpressionT:
        """Returns the number below which the fraction `quantile` of the values lie.

        `interpolation` decides between two neighbours: nearest, lower, higher, midpoint, linear or
        equiprobable. NaN counts as the greatest value.
        """
        return self._named_alike(Quantile.checked(quantile, interpolation).of_group(self._number))

    def skew(self, *, bias: bool = True) -> ExpressionT:
        """Returns the skewness of a population, or with `bias=False` of a sample, as a double.

        It is NaN if all values are equal.
        """
        return self._named_alike(skewness(self._number, bool(bias)))

    def count(self) -> ExpressionT:
        """Counts the values that are not null."""
        return self._named_alike(aggregate("count", self._native))

    def len(self) -> ExpressionT:
        """Counts the rows."""
        return self._named_alike(aggregate("count", call("is_null", self._native)))

    def n_unique(self) -> ExpressionT:
        """Counts the different values. Null counts as one of them."""
        has_null = call("coalesce", aggregate("bool_or", call("is_null", self._native)), False)
        values = aggregate("count", self._native, distinct=True)
        return self._named_alike(call("+", values, _core.cast(has_null, pa.int64(), False)))

    def first(self) -> ExpressionT:
        """Returns the value of the first row, even if it is null."""
        return self._named_alike(aggregate("first", call("_in_order", self._native)))

    def last(self) -> ExpressionT:
        """Returns the value of the last row, even if it is null."""
        return self._named_alike(aggregate("last", call("_in_order", self._native)))

    def implode(self) -> ExpressionT:
        """Collects all values into a list, in their order."""
        return self._named_alike(aggregate("list", call("_in_order", self._native)))

    def shift(self, n: int = 1, *, fill_value: Any = None) -> ExpressionT:
        """Returns the value `n` rows earlier, or later if `n` is negative.

        Rows that have no such neighbour get `fill_value`.
        """
        rows = arguments.integer(n, "n", -(2**63) + 1, 2**63 - 1)
        if rows == 0:
            return self._named_alike(self._native)
        moved = SO_FAR("lag" if rows > 0 else "lead", self._native, abs(rows))
        if fill_value is None:
            return self._named_alike(moved)
        exists = call(">", SO_FAR("row_number"), rows) if rows > 0 else SO_FAR("lead", True, -rows)
        return self._named_alike(call("case", exists, moved, fill_value))

    def diff(self, n: int = 1) -> ExpressionT:
        """Subtracts the value `n` rows earlier."""
        return self._named_alike(
            call("-", self._number, self._named_alike(self._number).shift(n)._native)
        )

    def pct_change(self, n: int = 1) -> ExpressionT:
        """Returns the change from the value `n` rows earlier, as a fraction of that value."""
        real = self._named_alike(_core.cast(self._native, pa.float64(), False))
        return self._named_alike(call("/", real.diff(n)._native, real.shift(n)._native))

    def rank(self, method: str = "average", *, descending: bool = False) -> ExpressionT:
        """Ranks the values, from 1.

        `method` says which rank ties get: average, min, max, dense or ordinal.
        """
        lowest, highest = UP_TO_PEERS("rank"), UP_TO_PEERS("count")
        ranks = {
            "average": call("/", call("+", lowest, highest), 2),
            "min": lowest,
            "max": highest,
            "dense": UP_TO_PEERS("dense_rank"),
            "ordinal": UP_TO_PEERS("row_number"),
        }
        rank = ranks[arguments.choice(method, ranks, "method")]
        return self._keeping_nulls(over(rank, [], [self._native], bool(descending)))

    def cum_sum(self, *, reverse: bool = False) -> ExpressionT:
        """Returns the sum of the values so far, or from here on if `reverse`. A null stays null."""
        return self._keeping_nulls(_cumulative(reverse)("sum", self._native))

    def cum_prod(self, *, reverse: bool = False) -> ExpressionT:
        """Returns the product of the values so far, as a double. It is otherwise like `cum_sum`."""
        return self._keeping_nulls(_cumulative(reverse)("product", self._native))

    def cum_min(self, *, reverse: bool = False) -> ExpressionT:
        """Returns the least value so far. It is otherwise like `cum_sum`."""
        return self._keeping_nulls(_cumulative(reverse)("min", self._native))

    def cum_max(self, *, reverse: bool = False) -> ExpressionT:
        """Returns the greatest value so far. It is otherwise like `cum_sum`."""
        return self._keeping_nulls(_greatest_number(_cumulative(reverse), self._native))

    def cum_count(self, *, reverse: bool = False) -> ExpressionT:
        """Counts the values so far that are not null."""
        return self._named_alike(_cumulative(reverse)("count", self._native))

    def rolling_sum(
        self, window_size: int, *, min_samples: int | None = None, center: bool = False
    ) -> ExpressionT:
        """Adds up the last `window_size` rows, or with `center` those around each row.

        It is null with fewer than `min_samples` values, by default `window_size`. A NaN among them
        makes it NaN.
        """
        return self._by_rows("sum", window_size, min_samples, center)

    def rolling_mean(
        self, window_size: int, *, min_samples: int | None = None, center: bool = False
    ) -> ExpressionT:
        """Returns the mean of the rows that `rolling_sum` would add up."""
        return self._by_rows("avg", window_size, min_samples, center)

    def rolling_min(
        self, window_size: int, *, min_samples: int | None = None, center: bool = False
    ) -> ExpressionT:
        """Returns the least value of the rows that `rolling_sum` would add up."""
        return self._by_rows("min", window_size, min_samples, center)

    def rolling_max(
        self, window_size: int, *, min_samples: int | None = None, center: bool = False
    ) -> ExpressionT:
        """Returns the greatest value of the rows that `rolling_sum` would add up."""
        return self._by_rows("max", window_size, min_samples, center)

    def rolling_median(
        self, window_size: int, *, min_samples: int | None = None, center: bool = False
    ) -> ExpressionT:
        """Returns the median of the rows that `rolling_sum` would add up.

        NaN counts as the greatest value.
        """
        return self._by_rows("median", window_size, min_samples, center)

    def rolling_quantile(
        self,
        quantile: float,
        interpolation: str = "nearest",
        window_size: int = 2,
        *,
        min_samples: int | None = None,
        center: bool = False,
    ) -> ExpressionT:
        """Returns the `quantile` of the rows that `rolling_sum` would add up."""
        frame, least = _row_frame(window_size, min_samples, center)
        size = least if least == window_size else None
        result = Quantile.checked(quantile, interpolation).of_frame(frame, self._number, size)
        return self._named_alike(_with_min_samples(frame, self._number, result, least))

    def rolling_std(
        self,
        window_size: int,
        *,
        min_samples: int | None = None,
        center: bool = False,
        ddof: int = 1,
    ) -> ExpressionT:
        """Returns the standard deviation of the rows that `rolling_sum` would add up."""
        return self._by_rows(_variance_function("stddev", ddof), window_size, min_samples, center)

    def rolling_var(
        self,
        window_size: int,
        *,
        min_samples: int | None = None,
        center: bool = False,
        ddof: int = 1,
    ) -> ExpressionT:
        """Returns the variance of the rows that `rolling_sum` would add up."""
        return self._by_rows(_variance_function("var", ddof), window_size, min_samples, center)

    def rolling_sum_by(
        self, by: Any, window_size: Length, *, min_samples: int = 0, closed: str = "right"
    ) -> ExpressionT:
        """Adds up the rows whose `by` lies within `window_size` before this row's.

        For a row at time t the window is (t - `window_size`, t], which includes later rows of the
        same time. The size is a timedelta, a number, or text such as "1h30m". `closed` says which
        ends count: right, left, both or none.
        """
        return self._by_time("sum", by, window_size, min_samples, closed)

    def rolling_mean_by(
        self, by: Any, window_size: Length, *, min_samples: int = 1, closed: str = "right"
    ) -> ExpressionT:
        """Returns the mean of the rows that `rolling_sum_by` would add up."""
        return self._by_time("avg", by, window_size, min_samples, closed)

    def rolling_min_by(
        self, by: Any, window_size: Length, *, min_samples: int = 1, closed: str = "right"
    ) -> ExpressionT:
        """Returns the least value of the rows that `rolling_sum_by` would add up."""
        return self._by_time("min", by, window_size, min_samples, closed)

    def rolling_max_by(
        self, by: Any, window_size: Length, *, min_samples: int = 1, closed: str = "right"
    ) -> ExpressionT:
        """Returns the greatest value of the rows that `rolling_sum_by` would add up."""
        return self._by_time("max", by, window_size, min_samples, closed)

    def rolling_std_by(
        self,
        by: Any,
        window_size: Length,
        *,
        min_samples: int = 1,
        closed: str = "right",
        ddof: int = 1,
    ) -> ExpressionT:
        """Returns the standard deviation of the rows that `rolling_sum_by` would add up."""
        return self._by_time(
            _variance_function("stddev", ddof), by, window_size, min_samples, closed
        )

    def rolling_var_by(
        self,
        by: Any,
        window_size: Length,
        *,
        min_samples: int = 1,
        closed: str = "right",
        ddof: int = 1,
    ) -> ExpressionT:
        """Returns the variance of the rows that `rolling_sum_by` would add up."""
        return self._by_time(_variance_function("var", ddof), by, window_size, min_samples, closed)

    def ewm_mean(
        self,
        *,
        com: float | None = None,
        span: float | None = None,
        half_life: float | None = None,
        alpha: float | None = None,
        adjust: bool = True,
        min_samples: int = 1,
        ignore_nulls: bool = False,
    ) -> ExpressionT:
        """Returns the exponentially weighted mean of the values so far.

        Each row weighs 1 - `alpha` times as much as the next. Give one of `alpha`, `com`, `span`
        and `half_life`. A null stays null.
        """
        decay = _alpha(com, span, half_life, alpha), bool(adjust), bool(ignore_nulls)
        return self._weighted(SO_FAR("ewm_mean", self._native, *decay), min_samples)

    def ewm_var(
        self,
        *,
        com: float | None = None,
        span: float | None = None,
        half_life: float | None = None,
        alpha: float | None = None,
        adjust: bool = True,
        bias: bool = False,
        min_samples: int = 1,
        ignore_nulls: bool = False,
    ) -> ExpressionT:
        """Returns the exponentially weighted variance, with the weights of `ewm_mean`."""
        decay = _alpha(com, span, half_life, alpha), bool(adjust), bool(ignore_nulls)
        return self._weighted(SO_FAR("ewm_var", self._native, *decay, bool(bias)), min_samples)

    def ewm_std(self, **options: Any) -> ExpressionT:
        """Returns the square root of `ewm_var`, whose arguments it takes."""
        return self._named_alike(call("sqrt", self.ewm_var(**options)._native))

    def forward_fill(self, limit: int | None = None) -> ExpressionT:
        """Replaces null with the last value before it, if that is at most `limit` rows earlier."""
        frame = SO_FAR if limit is None else Frame(("preceding", arguments.count(limit, "limit")))
        return self._named_alike(frame.ignoring_nulls()("last_value", self._native))

    def backward_fill(self, limit: int | None = None) -> ExpressionT:
        """Replaces null with the next value after it, if that is at most `limit` rows later."""
        frame = FROM_HERE
        if limit is not None:
            frame = Frame(CURRENT, ("following", arguments.count(limit, "limit")))
        return self._named_alike(frame.ignoring_nulls()("first_value", self._native))

    def interpolate(self) -> ExpressionT:
        """Fills the nulls between two numbers along a straight line. The result is a double."""
        value = _core.cast(call("_interpolable", self._number), pa.float64(), False)
        here = SO_FAR("row_number")
        place = only_where(call("is_not_null", value), here)
        left, begin = (SO_FAR.ignoring_nulls()("last_value", it) for it in (value, place))
        right, end = (FROM_HERE.ignoring_nulls()("first_value", it) for it in (value, place))
        slope = call("/", call("-", right, left), call("-", end, begin))
        between = call("+", left, call("*", slope, call("-", here, begin)))
        return self._named_alike(call("coalesce", value, between))

    @property
    def _number(self) -> _core.Expr:
        """The value in a type that can be negative, so that differences of it cannot underflow."""
        return call("_signed", self._native)

    def _keeping_nulls(self, result: _core.Expr) -> ExpressionT:
        """Returns `result` for the rows where this expression is not null."""
        return self._named_alike(only_where(call("is_not_null", self._native), result))

    def _weighted(self, result: _core.Expr, min_samples: int) -> ExpressionT:
        return self._keeping_nulls(_with_min_samples(SO_FAR, self._native, result, min_samples))

    def _by_rows(
        self, function: str, size: int, min_samples: int | None, center: bool
    ) -> ExpressionT:
        frame, least = _row_frame(size, min_samples, center)
        return self._named_alike(_rolling(frame, function, self._native, least))

    def _by_time(
        self, function: str, by: Any, size: Length, min_samples: int, closed: str
    ) -> ExpressionT:
        ends = arguments.choice(closed, ("right", "left", "both", "none"), "closed")
        length = lengths.positive_span(size, "window_size").native()
        frame = Frame(
            ("preceding" if ends in ("left", "both") else "within", length),
            unit="range",
            exclusion="none" if ends in ("right", "both") else "group",
        )
        time = _columns([by])[0]
        result = _rolling(frame, function, self._native, min_samples)
        return self._named_alike(only_where(call("is_not_null", time), over(result, [], [time])))


def _columns(keys: object) -> list[_core.Expr]:
    listed: Iterable[Any] = arguments.sequence(keys, "the keys of a window")
    if not all(isinstance(key, str | ExpressionBase) for key in listed):
        arguments.reject("the keys of a window", "names or Expressions", keys)
    return [_core.column(key) if isinstance(key, str) else key._native for key in listed]


def _row_frame(size: int, min_samples: int | None, center: bool) -> tuple[Frame, int]:
    """Returns the frame of a rolling method, and the number of values that it needs."""
    rows = arguments.count(size, "window_size", least=1)
    least = rows if min_samples is None else arguments.integer(min_samples, "min_samples", 0, rows)
    ahead = (rows - 1) // 2 if center else 0
    end = ("following", ahead) if ahead else CURRENT
    return Frame(("preceding", rows - 1 - ahead), end), least


def _cumulative(reverse: bool) -> Frame:
    return FROM_HERE if reverse else SO_FAR


def _variance_function(function: str, ddof: int) -> str:
    return f"{function}_{'samp' if arguments.integer(ddof, 'ddof', 0, 1) else 'pop'}"


def _total(aggregator: _Aggregator, value: _core.Expr) -> _core.Expr:
    return call("coalesce", aggregator("sum", value), 0)


def _greatest_number(aggregator: _Aggregator, value: _core.Expr) -> _core.Expr:
    """Ignores NaN as Polars does, although to SQL's max it is the greatest value."""
    return call(
        "coalesce", aggregator("max", call("_nan_to_null", value)), aggregator("max", value)
    )


def _rolling(frame: Frame, function: str, value: _core.Expr, min_samples: int) -> _core.Expr:
    if function not in ("min", "max"):
        value = call("_signed", value)
    result = frame(function, value)
    if function == "sum" and min_samples == 0:
        result = _total(frame, value)
    elif function == "min":
        greatest = frame("max", value)
        result = call("case", call("is_null", call("_nan_to_null", greatest)), greatest, result)
    return _with_min_samples(frame, value, result, min_samples)


def _with_min_samples(
    frame: Frame, value: _core.Expr, result: _core.Expr, least: int
) -> _core.Expr:
    """Returns `result` where the frame has at least so many values, and null elsewhere."""
    if arguments.count(least, "min_samples") <= 1:
        return result
    return only_where(call(">=", frame("count", value), least), result)


def _alpha(com: Any, span: Any, half_life: Any, alpha: Any) -> float:
    ways: list[tuple[Any, Callable[[float], float]]] = [
        (com, lambda it: 1 / (1 + it) if it >= 0 else math.nan),
        (span, lambda it: 2 / (1 + it) if it >= 1 else math.nan),
        (half_life, lambda it: -math.expm1(-math.log(2) / it) if it > 0 else math.nan),
        (alpha, float),
    ]
    given = [
        convert(arguments.real(value, "a decay")) for value, convert in ways if value is not None
    ]
    if len(given) != 1 or not 0 < given[0] <= 1:
        raise QueryError("give one of com >= 0, span >= 1, half_life > 0 and 0 < alpha <= 1")
    return given[0]
