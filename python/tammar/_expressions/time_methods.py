"""The `.dt` methods of an Expression."""

from typing import Generic

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._expressions.base import E, ExpressionBase


class TimeMethods(Generic[E]):
    """`Expression.dt`. A unit is ms, s, m (minute), h, d, w, M (month) or y."""

    def __init__(self, _time: ExpressionBase[E]) -> None:
        self._time = _time

    def year(self) -> E:
        """The year."""
        return self._time._apply_as_sql("year")

    def quarter(self) -> E:
        """From 1 to 4."""
        return self._time._apply_as_sql("quarter")

    def month(self) -> E:
        """From 1 to 12."""
        return self._time._apply_as_sql("month")

    def week(self) -> E:
        """The ISO week."""
        return self._time._apply_as_sql("week")

    def day(self) -> E:
        """The day of the month, from 1."""
        return self._time._apply_as_sql("day")

    def weekday(self) -> E:
        """From 0, which is Sunday, to 6."""
        return self._time._apply_as_sql("dayofweek")

    def hour(self) -> E:
        """From 0 to 23."""
        return self._time._apply_as_sql("hour")

    def minute(self) -> E:
        """From 0 to 59."""
        return self._time._apply_as_sql("minute")

    def second(self) -> E:
        """The whole seconds of the minute."""
        return self._time._apply_as_sql("second")

    def millisecond(self) -> E:
        """Of the minute, so it includes the whole seconds."""
        return self._time._apply_as_sql("millisecond")

    def microsecond(self) -> E:
        """Of the minute, so it includes the whole seconds."""
        return self._time._apply_as_sql("microsecond")

    def strftime(self, format: str | None = None) -> E:
        """ISO text, unless there is a format such as "%d/%m/%Y"."""
        if format is None:
            return self._time._wrap(_core.cast(self._time._native, pa.string(), False))
        return self._time._apply_as_sql("strftime", format)

    def offset_by(self, num: int, unit: str) -> E:
        """`num` units later, or earlier if it is negative."""
        steps = arguments.count(num, "num", least=-(2**63))
        return self._time._wrap(self._time._native.offset_by(steps, arguments.text(unit, "unit")))

    def truncate(self, unit: str) -> E:
        """The start of the unit that holds each time."""
        return self._time._wrap(self._time._native.truncate(arguments.text(unit, "unit")))
