"""The arguments of as-of joins, and their executor for task graphs."""

import datetime
import numbers

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._errors import QueryError
from tammar._expressions import lengths
from tammar._operators.executors import _BuiltInExecutor

Tolerance = int | float | str | datetime.timedelta | None


class SortedAsofExecutor(_BuiltInExecutor):
    """Does an as-of join of stream 0 (left) and stream 1 (right), as `OrderedStream.join_asof`
    does.

    Each stream must reach a channel in order of time, and both must be partitioned by the keys.
    """

    def __init__(
        self,
        time_col_trades: str = "time",
        time_col_quotes: str = "time",
        symbol_col_trades: Names | None = "symbol",
        symbol_col_quotes: Names | None = "symbol",
        suffix: str = "_right",
        *,
        strategy: str = "backward",
        tolerance: Tolerance = None,
    ) -> None:
        times = sides("on", None, time_col_trades, time_col_quotes)
        keys = sides("by", None, symbol_col_trades, symbol_col_quotes)
        self._native = _core.sorted_asof_executor(asof_on(times, keys, strategy, tolerance, suffix))


def sides(what: str, both: object, left: object, right: object) -> tuple[list[str], list[str]]:
    """Returns the columns of each side, from an argument such as `by` or from its two halves."""
    if (left is None) != (right is None) or (both is not None and left is not None):
        raise QueryError(f"give either `{what}`, or both `left_{what}` and `right_{what}`")
    if both is not None:
        left = right = both
    if left is None:
        return [], []
    names = arguments.names(left, what), arguments.names(right, what)
    if len(names[0]) != len(names[1]):
        raise QueryError(f"`left_{what}` and `right_{what}` must name equally many columns")
    return names


def asof_on(
    times: tuple[list[str], list[str]],
    keys: tuple[list[str], list[str]],
    strategy: str,
    tolerance: Tolerance,
    suffix: str,
    is_strict: bool = False,
    matched_time: str | None = None,
) -> _core.AsofOn:
    if len(times[0]) > 1:
        raise QueryError("an as-of join is on one time column; give the other keys as `by`")
    direction = arguments.choice(strategy, _core.AsofStrategy.__members__, "strategy")
    if isinstance(tolerance, str):
        tolerance = _parsed(tolerance)
    return _core.asof_on(
        "".join(times[0]),
        "".join(times[1]),
        *keys,
        _core.AsofStrategy[direction],
        _distance(tolerance),
        isinstance(tolerance, datetime.timedelta),
        arguments.text(suffix, "suffix"),
        is_strict,
        "" if matched_time is None else arguments.text(matched_time, "matched_time"),
    )


def _parsed(tolerance: str) -> int | datetime.timedelta:
    """Reads text such as "1h30m". A day is 24 hours, as in Polars' as-of join."""
    span = lengths.span(tolerance, "tolerance")
    if span.months:
        arguments.reject("tolerance", "a fixed length, without months or years", tolerance)
    if tolerance.endswith("i"):
        return span.units
    micros = span.days * lengths.MICROS_OF_DAY + span.micros
    if not 0 <= micros * 1000 < 2**63:
        arguments.reject("tolerance", "from 0 to 292 years", tolerance)
    return datetime.timedelta(microseconds=micros)


def _distance(tolerance: object) -> int | float | None:
    if isinstance(tolerance, datetime.timedelta):
        nanoseconds = arguments.nanoseconds(tolerance, "tolerance")
        return arguments.count(nanoseconds, "the tolerance in nanoseconds")
    if isinstance(tolerance, numbers.Integral):
        return arguments.count(tolerance, "tolerance")
    if tolerance is not None and not isinstance(tolerance, float):
        arguments.reject("tolerance", "a number, a timedelta or text such as '1h30m'", tolerance)
    return tolerance
