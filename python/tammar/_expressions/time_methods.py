"""The `.dt` methods of an Expression."""

from typing import Generic

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._expressions.base import ExpressionBase, ExpressionT, call


class TimeMethods(Generic[ExpressionT]):
    """The methods for dates and times, reached as `Expression.dt`.

    A unit is ms, s, m (minute), h, d, w, M (month) or y.
    """

    def __init__(self, _time: ExpressionBase[ExpressionT]) -> None:
        self._time = _time

    def year(self) -> ExpressionT:
        """Returns the year."""
        return self._time._apply_as_sql("year")

    def quarter(self) -> ExpressionT:
        """Returns the quarter, from 1 to 4."""
        return self._time._apply_as_sql("quarter")

    def month(self) -> ExpressionT:
        """Returns the month, from 1 to 12."""
        return self._time._apply_as_sql("month")

    def week(self) -> ExpressionT:
        """Returns the number of the ISO week."""
        return self._time._apply_as_sql("week")

    def day(self) -> ExpressionT:
        """Returns the day of the month, from 1."""
        return self._time._apply_as_sql("day")

    def weekday(self) -> ExpressionT:
        """Returns the day of the week, from 0 for Sunday to 6."""
        return self._time._apply_as_sql("dayofweek")

    def hour(self) -> ExpressionT:
        """Returns the hour, from 0 to 23."""
        return self._time._apply_as_sql("hour")

    def minute(self) -> ExpressionT:
        """Returns the minute, from 0 to 59."""
        return self._time._apply_as_sql("minute")

    def second(self) -> ExpressionT:
        """Returns the whole seconds of the minute."""
        return self._time._apply_as_sql("second")

    def millisecond(self) -> ExpressionT:
        """Returns the milliseconds of the minute, which include the whole seconds."""
        return self._time._apply_as_sql("millisecond")

    def microsecond(self) -> ExpressionT:
        """Returns the microseconds of the minute, which include the whole seconds."""
        return self._time._apply_as_sql("microsecond")

    def strftime(self, format: str | None = None) -> ExpressionT:
        """Formats the time as text, in ISO form or by a format such as "%d/%m/%Y"."""
        if format is None:
            return self._time._wrap(_core.cast(self._time._native, pa.string(), False))
        return self._time._apply_as_sql("strftime", format)

    def offset_by(self, num: int, unit: str) -> ExpressionT:
        """Moves the time `num` units later, or earlier if `num` is negative."""
        steps = arguments.count(num, "num", least=-(2**63))
        return self._time._wrap(self._time._native.offset_by(steps, arguments.text(unit, "unit")))

    def truncate(self, unit: str) -> ExpressionT:
        """Rounds the time down to the start of its unit."""
        return self._time._wrap(self._time._native.truncate(arguments.text(unit, "unit")))

    def total_days(self, *, fractional: bool = False) -> ExpressionT:
        """Returns a duration in days, cut towards zero unless `fractional`."""
        return self._total(86_400 * 10**9, fractional)

    def total_hours(self, *, fractional: bool = False) -> ExpressionT:
        """Returns a duration in hours, cut towards zero unless `fractional`."""
        return self._total(3600 * 10**9, fractional)

    def total_minutes(self, *, fractional: bool = False) -> ExpressionT:
        """Returns a duration in minutes, cut towards zero unless `fractional`."""
        return self._total(60 * 10**9, fractional)

    def total_seconds(self, *, fractional: bool = False) -> ExpressionT:
        """Returns a duration in seconds, cut towards zero unless `fractional`."""
        return self._total(10**9, fractional)

    def total_milliseconds(self, *, fractional: bool = False) -> ExpressionT:
        """Returns a duration in milliseconds, cut towards zero unless `fractional`."""
        return self._total(10**6, fractional)

    def total_microseconds(self, *, fractional: bool = False) -> ExpressionT:
        """Returns a duration in microseconds, cut towards zero unless `fractional`."""
        return self._total(1000, fractional)

    def total_nanoseconds(self, *, fractional: bool = False) -> ExpressionT:
        """Returns a duration in nanoseconds, as a double if `fractional`."""
        return self._total(1, fractional)

    def _total(self, unit_nanoseconds: int, is_fractional: bool) -> ExpressionT:
        # The epoch functions take timestamps too. Negating twice lets only durations through.
        duration = call("neg", call("neg", self._time))
        if is_fractional:
            total = call("/", call("*", call("epoch", duration), 1e9), unit_nanoseconds)
        elif unit_nanoseconds == 1:
            total = call("epoch_ns", duration)
        else:
            total = call("//", call("epoch_us", duration), unit_nanoseconds // 1000)
        return self._time._named_alike(total)
