"""Lengths of time as Polars spells them, such as "1h30m", "1mo" or "5i"."""

import re
from dataclasses import dataclass
from datetime import timedelta

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion.literals import literal

Length = str | int | timedelta

MICROS_OF_DAY = 86_400 * 10**6
_UNITS = {
    "us": ("micros", 1),
    "ms": ("micros", 1000),
    "s": ("micros", 10**6),
    "m": ("micros", 60 * 10**6),
    "h": ("micros", 3600 * 10**6),
    "d": ("days", 1),
    "w": ("days", 7),
    "mo": ("months", 1),
    "q": ("months", 3),
    "y": ("months", 12),
    "i": ("units", 1),
}
_TERM = re.compile(r"(\d{1,18})([a-z]+)")


@dataclass(frozen=True)
class Span:
    """Either a length of time, or a number of the `units` of an integer column.

    Days and months follow the calendar.
    """

    months: int = 0
    days: int = 0
    micros: int = 0
    units: int = 0

    def is_positive(self) -> bool:
        return max(self.months, self.days, self.micros, self.units) > 0

    def native(self) -> _core.Expr:
        if self.units:
            return literal(self.units)
        terms = {"to_months": self.months, "to_days": self.days, "to_microseconds": self.micros}
        months, days, micros = (_core.call(name, [literal(n)]) for name, n in terms.items())
        return _core.call("+", [_core.call("+", [months, days]), micros])


def span(length: object, what: str) -> Span:
    if isinstance(length, timedelta):
        return Span(micros=length // timedelta(microseconds=1))
    if not isinstance(length, str):
        return Span(units=arguments.count(length, what, least=-(2**63) + 1))
    text = length.removeprefix("-")
    terms = _TERM.findall(text)
    units = {unit for _, unit in terms}
    is_whole = "".join(map("".join, terms)) == text
    if not terms or not is_whole or units - _UNITS.keys() or ("i" in units and len(units) > 1):
        arguments.reject(what, f"a length such as '1h30m', in {', '.join(_UNITS)}", length)
    totals = dict.fromkeys(("months", "days", "micros", "units"), 0)
    sign = -1 if length.startswith("-") else 1
    for number, unit in terms:
        field, size = _UNITS[unit]
        totals[field] += sign * int(number) * size
    return Span(**totals)


def positive_span(length: object, what: str) -> Span:
    parsed = span(length, what)
    if not parsed.is_positive():
        arguments.reject(what, "more than 0", length)
    return parsed
