"""The `.str` and `.dt` methods of an Expression."""

from tammar import _arguments as arguments
from tammar._expressions.expression import Expression, call, when

Text = Expression | str


class StringMethods:
    """`Expression.str`. Only `like`, `matches` and `extract` take patterns.

    Positions count characters."""

    def __init__(self, _text: Expression) -> None:
        self._text = _text

    def to_uppercase(self) -> Expression:
        """In upper case."""
        return call("upper", self._text)

    def to_lowercase(self) -> Expression:
        """In lower case."""
        return call("lower", self._text)

    def length(self) -> Expression:
        """The number of code points."""
        return call("length", self._text)

    def hash(self) -> Expression:
        """A 64-bit hash, whose values may change between versions."""
        return call("hash", self._text)

    def strip(self) -> Expression:
        """Without spaces at either end."""
        return call("trim", self._text)

    def contains(self, s: Text) -> Expression:
        """Whether `s` occurs in it."""
        return call("contains", self._text, s)

    def starts_with(self, s: Text) -> Expression:
        """Whether it begins with `s`."""
        return call("starts_with", self._text, s)

    def ends_with(self, s: Text) -> Expression:
        """Whether it ends with `s`."""
        return call("ends_with", self._text, s)

    def like(self, pattern: Text) -> Expression:
        """SQL's LIKE."""
        return call("like", self._text, pattern)

    def matches(self, pattern: Text) -> Expression:
        """Whether the regular expression matches anywhere."""
        return call("regexp_matches", self._text, pattern)

    def replace_all(self, part: Text, replacement: Text) -> Expression:
        """With `replacement` in place of every `part`."""
        return call("replace", self._text, part, replacement)

    def slice(self, offset: int, length: int | None = None) -> Expression:
        """`length` characters from `offset`, which counts from 0, or from the end if negative."""
        if length is not None:
            length = arguments.integer(length, "length", least=0)
        return Expression(self._text._native.slice(arguments.integer(offset, "offset"), length))

    def len_chars(self) -> Expression:
        """The same as `length`, under the text's name."""
        return self._text._call("length")

    def len_bytes(self) -> Expression:
        """The number of bytes in UTF-8."""
        return self._text._call("strlen")

    def strip_chars(self, characters: str | None = None) -> Expression:
        """Without these characters at either end, by default ASCII's white space."""
        return self._text._call("trim", " \t\n\r\f\v" if characters is None else characters)

    def split(self, by: Text) -> Expression:
        """A list of the parts between each `by`."""
        return self._text._call("string_split", by)

    def extract(self, pattern: str, group_index: int = 1) -> Expression:
        """That group of the regular expression's first match, or null."""
        group = call(
            "regexp_extract", self._text, pattern, arguments.count(group_index, "group_index")
        )
        return self._text._renewed(when(self.matches(pattern)).then(group)._native)

    def pad_start(self, length: int, fill_char: str = " ") -> Expression:
        """With `fill_char` before it, until it has `length` characters."""
        return self._padded("lpad", length, fill_char)

    def pad_end(self, length: int, fill_char: str = " ") -> Expression:
        """The same after it."""
        return self._padded("rpad", length, fill_char)

    def reverse(self) -> Expression:
        """The characters from last to first."""
        return self._text._call("reverse")

    def to_date(self, format: str | None = None) -> Expression:
        """Reads ISO text, unless there is a format such as "%d/%m/%Y"."""
        return self._text._renewed(self.to_datetime(format).cast("date")._native)

    def to_datetime(self, format: str | None = None) -> Expression:
        """As `to_date`."""
        if format is None:
            return self._text._renewed(self.strptime()._native)
        return self._text._call("strptime", format)

    def _padded(self, function: str, length: int, fill_char: str) -> Expression:
        width = call("greatest", self.length(), arguments.integer(length, "length", least=0))
        return self._text._call(function, width.cast("integer"), fill_char)

    def json_extract(self, field: str) -> Expression:
        """The field of a JSON object as text, or null."""
        return call("json_extract_string", self._text, field)

    def strptime(self, format: str = "datetime") -> Expression:
        """Reads ISO text as a "datetime", "date" or "time"."""
        return Expression(self._text._native.strptime(arguments.text(format, "format")))


class TimeMethods:
    """`Expression.dt`. A unit is ms, s, m (minute), h, d, w, M (month) or y."""

    def __init__(self, _time: Expression) -> None:
        self._time = _time

    def year(self) -> Expression:
        """The year."""
        return call("year", self._time)

    def quarter(self) -> Expression:
        """From 1 to 4."""
        return call("quarter", self._time)

    def month(self) -> Expression:
        """From 1 to 12."""
        return call("month", self._time)

    def week(self) -> Expression:
        """The ISO week."""
        return call("week", self._time)

    def day(self) -> Expression:
        """The day of the month, from 1."""
        return call("day", self._time)

    def weekday(self) -> Expression:
        """From 0, which is Sunday, to 6."""
        return call("dayofweek", self._time)

    def hour(self) -> Expression:
        """From 0 to 23."""
        return call("hour", self._time)

    def minute(self) -> Expression:
        """From 0 to 59."""
        return call("minute", self._time)

    def second(self) -> Expression:
        """The whole seconds of the minute."""
        return call("second", self._time)

    def millisecond(self) -> Expression:
        """Of the minute, so it includes the whole seconds."""
        return call("millisecond", self._time)

    def microsecond(self) -> Expression:
        """Of the minute, so it includes the whole seconds."""
        return call("microsecond", self._time)

    def strftime(self, format: str | None = None) -> Expression:
        """ISO text, unless there is a format such as "%d/%m/%Y"."""
        return self._time.cast(str) if format is None else call("strftime", self._time, format)

    def offset_by(self, num: int, unit: str) -> Expression:
        """`num` units later, or earlier if it is negative."""
        steps = arguments.count(num, "num", least=-(2**63))
        return Expression(self._time._native.offset_by(steps, arguments.text(unit, "unit")))

    def truncate(self, unit: str) -> Expression:
        """The start of the unit that holds each time."""
        return Expression(self._time._native.truncate(arguments.text(unit, "unit")))
