"""The `.str` methods of an Expression."""

from typing import Any, Generic

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._expressions.base import ExpressionBase, ExpressionT, call, only_where

Text = ExpressionBase[Any] | str


class StringMethods(Generic[ExpressionT]):
    """The methods for text, reached as `Expression.str`.

    Only `like`, `matches` and `extract` take patterns. Positions count characters.
    """

    def __init__(self, _text: ExpressionBase[ExpressionT]) -> None:
        self._text = _text

    def to_uppercase(self) -> ExpressionT:
        """Converts the text to upper case."""
        return self._text._apply_as_sql("upper")

    def to_lowercase(self) -> ExpressionT:
        """Converts the text to lower case."""
        return self._text._apply_as_sql("lower")

    def length(self) -> ExpressionT:
        """Counts the text's code points."""
        return self._text._apply_as_sql("length")

    def hash(self) -> ExpressionT:
        """Returns a 64-bit hash of the text. Its values may change between versions."""
        return self._text._apply_as_sql("hash")

    def strip(self) -> ExpressionT:
        """Removes spaces from both ends."""
        return self._text._apply_as_sql("trim")

    def contains(self, s: Text) -> ExpressionT:
        """Tests whether `s` occurs in the text."""
        return self._text._apply_as_sql("contains", s)

    def starts_with(self, s: Text) -> ExpressionT:
        """Tests whether the text begins with `s`."""
        return self._text._apply_as_sql("starts_with", s)

    def ends_with(self, s: Text) -> ExpressionT:
        """Tests whether the text ends with `s`."""
        return self._text._apply_as_sql("ends_with", s)

    def like(self, pattern: Text) -> ExpressionT:
        """Tests whether the text matches a pattern of SQL's LIKE."""
        return self._text._apply_as_sql("like", pattern)

    def matches(self, pattern: Text) -> ExpressionT:
        """Tests whether a regular expression matches anywhere in the text."""
        return self._text._apply_as_sql("regexp_matches", pattern)

    def replace_all(self, part: Text, replacement: Text) -> ExpressionT:
        """Replaces every occurrence of `part` with `replacement`."""
        return self._text._apply_as_sql("replace", part, replacement)

    def slice(self, offset: int, length: int | None = None) -> ExpressionT:
        """Takes `length` characters from `offset`, which counts from 0, or from the end if it is
        negative.
        """
        if length is not None:
            length = arguments.integer(length, "length", least=0)
        return self._text._wrap(
            self._text._native.slice(arguments.integer(offset, "offset"), length)
        )

    def len_chars(self) -> ExpressionT:
        """Counts the code points, as `length` does, but keeps the column's name."""
        return self._text._apply("length")

    def len_bytes(self) -> ExpressionT:
        """Counts the text's bytes in UTF-8."""
        return self._text._apply("strlen")

    def strip_chars(self, characters: str | None = None) -> ExpressionT:
        """Removes these characters from both ends, by default ASCII's white space."""
        return self._text._apply("trim", " \t\n\r\f\v" if characters is None else characters)

    def split(self, by: Text) -> ExpressionT:
        """Splits the text at each `by`, into a list."""
        return self._text._apply("string_split", by)

    def extract(self, pattern: str, group_index: int = 1) -> ExpressionT:
        """Returns a group of the regular expression's first match, or null if there is none."""
        group = call(
            "regexp_extract", self._text, pattern, arguments.count(group_index, "group_index")
        )
        return self._text._named_alike(only_where(self.matches(pattern), group))

    def pad_start(self, length: int, fill_char: str = " ") -> ExpressionT:
        """Puts `fill_char` before the text until it has `length` characters."""
        return self._padded("lpad", length, fill_char)

    def pad_end(self, length: int, fill_char: str = " ") -> ExpressionT:
        """Puts `fill_char` after the text until it has `length` characters."""
        return self._padded("rpad", length, fill_char)

    def reverse(self) -> ExpressionT:
        """Reverses the order of the characters."""
        return self._text._apply("reverse")

    def to_date(self, format: str | None = None) -> ExpressionT:
        """Parses a date, in ISO form or by a format such as "%d/%m/%Y"."""
        return self._text._named_alike(_core.cast(self._parsed_time(format), pa.date32(), False))

    def to_datetime(self, format: str | None = None) -> ExpressionT:
        """Parses a timestamp, in ISO form or by a format such as "%d/%m/%Y %H:%M"."""
        return self._text._named_alike(self._parsed_time(format))

    def json_extract(self, field: str) -> ExpressionT:
        """Returns a field of a JSON object as text, or null if it has none."""
        return self._text._apply_as_sql("json_extract_string", field)

    def strptime(self, format: str = "datetime") -> ExpressionT:
        """Parses ISO text as a "datetime", a "date" or a "time"."""
        return self._text._wrap(self._text._native.strptime(arguments.text(format, "format")))

    def _parsed_time(self, format: str | None) -> _core.Expr:
        if format is None:
            return self._text._native.strptime("datetime")
        return call("strptime", self._text, format)

    def _padded(self, function: str, length: int, fill_char: str) -> ExpressionT:
        # SQL's functions would cut a text that is longer than `length`.
        width = call("greatest", self.length(), arguments.integer(length, "length", least=0))
        return self._text._apply(function, _core.cast(width, pa.int32(), False), fill_char)
