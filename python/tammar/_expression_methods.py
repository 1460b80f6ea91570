"""The `.str` and `.dt` methods of an Expression."""

from tammar import _arguments as arguments
from tammar._expression import Expression, call

Text = Expression | str


class StringMethods:
    """Text is matched literally, except by `like` and `matches`. Positions count characters."""

    def __init__(self, _text: Expression) -> None:
        self._text = _text

    def to_uppercase(self) -> Expression:
        return call("upper", self._text)

    def to_lowercase(self) -> Expression:
        return call("lower", self._text)

    def length(self) -> Expression:
        return call("length", self._text)

    def hash(self) -> Expression:
        return call("hash", self._text)

    def strip(self) -> Expression:
        """Without spaces at either end."""
        return call("trim", self._text)

    def contains(self, s: Text) -> Expression:
        return call("contains", self._text, s)

    def starts_with(self, s: Text) -> Expression:
        return call("starts_with", self._text, s)

    def ends_with(self, s: Text) -> Expression:
        return call("ends_with", self._text, s)

    def like(self, pattern: Text) -> Expression:
        """SQL's LIKE."""
        return call("like", self._text, pattern)

    def matches(self, pattern: Text) -> Expression:
        """Whether the regular expression matches anywhere."""
        return call("regexp_matches", self._text, pattern)

    def replace_all(self, part: Text, replacement: Text) -> Expression:
        return call("replace", self._text, part, replacement)

    def slice(self, offset: int, length: int | None = None) -> Expression:
        """`offset` counts from 0, or from the end if it is negative."""
        if length is not None:
            length = arguments.integer(length, "length", least=0)
        return Expression(self._text._native.slice(arguments.integer(offset, "offset"), length))

    def json_extract(self, field: str) -> Expression:
        """The field of a JSON object as text, or null."""
        return call("json_extract_string", self._text, field)

    def strptime(self, format: str = "datetime") -> Expression:
        """Reads ISO text as a "datetime", "date" or "time"."""
        return Expression(self._text._native.strptime(arguments.text(format, "format")))


class TimeMethods:
    """A unit is ms, s, m (minute), h, d, w, M (month) or y."""

    def __init__(self, _time: Expression) -> None:
        self._time = _time

    def year(self) -> Expression:
        return call("year", self._time)

    def quarter(self) -> Expression:
        return call("quarter", self._time)

    def month(self) -> Expression:
        return call("month", self._time)

    def week(self) -> Expression:
        """The ISO week."""
        return call("week", self._time)

    def day(self) -> Expression:
        return call("day", self._time)

    def weekday(self) -> Expression:
        """Sunday is 0."""
        return call("dayofweek", self._time)

    def hour(self) -> Expression:
        return call("hour", self._time)

    def minute(self) -> Expression:
        return call("minute", self._time)

    def second(self) -> Expression:
        return call("second", self._time)

    def millisecond(self) -> Expression:
        """Includes the whole seconds."""
        return call("millisecond", self._time)

    def microsecond(self) -> Expression:
        """Includes the whole seconds."""
        return call("microsecond", self._time)

    def strftime(self, format: str | None = None) -> Expression:
        """ISO text, unless there is a format such as "%d/%m/%Y"."""
        return self._time.cast(str) if format is None else call("strftime", self._time, format)

    def offset_by(self, num: int, unit: str) -> Expression:
        steps = arguments.count(num, "num", least=-(2**63))
        return Expression(self._time._native.offset_by(steps, arguments.text(unit, "unit")))

    def truncate(self, unit: str) -> Expression:
        """The start of the unit that holds each time."""
        return Expression(self._time._native.truncate(arguments.text(unit, "unit")))
