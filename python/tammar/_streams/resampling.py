"""`OrderedStream.resample`: groups the rows by the number of their period, and adds the gaps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from tammar import _core
from tammar._errors import QueryError
from tammar._expressions.expression import Expression, call, col, lit, when
from tammar._expressions.lengths import MICROS_OF_DAY, Span

if TYPE_CHECKING:
    from tammar._streams.ordered_stream import OrderedStream
    from tammar._streams.stream import DataStream

_PERIOD, _STEP = "#0:period", "#0:step"
_FIRST_MONDAY = 4 * MICROS_OF_DAY


@dataclass(frozen=True)
class Periods:
    """Period 0 starts `offset` after 1970 began, or after 0. Weeks start on Mondays."""

    kind: pa.DataType
    every: Span
    offset: Span

    def __post_init__(self) -> None:
        every, offset, kind = self.every, self.offset, self.kind
        is_time = pa.types.is_timestamp(kind) or pa.types.is_date(kind)
        if not is_time and not pa.types.is_integer(kind):
            raise QueryError(f"resample goes by integers, dates or timestamps, not by {kind}")
        if any(span != Span() and bool(span.units) == is_time for span in (every, offset)):
            wanted = "lengths of time" if is_time else "numbers"
            raise QueryError(f"`every` and `offset` must be {wanted}, as the times are {kind}")
        if every.months and (every.days or every.micros):
            raise QueryError("`every` is a number of months or a fixed length, and not both")
        if offset.months and not every.months:
            raise QueryError("an offset of months needs periods of months")
        if pa.types.is_date(kind) and any(it.micros % MICROS_OF_DAY for it in (every, offset)):
            raise QueryError("dates are resampled by whole days")

    def number_of(self, time: Expression) -> Expression:
        if self.every.units:
            return _floored(time.cast(pa.int64()) - self.offset.units, self.every.units)
        if getattr(self.kind, "unit", None) == "ns":
            time = self._instant(_floored(call("epoch_ns", time), 1000))
        number = self._number_by_clock(call("timezone", self._zone, time) if self._zone else time)
        if not self._zone or not (self.offset.micros or self.every.micros):
            return number
        # Around a start that the clocks repeat or skip, they do not tell which side a row is on.
        is_later, is_earlier = time >= self.start_of(number + 1), time < self.start_of(number)
        return number + is_later.cast(pa.int64()) - is_earlier.cast(pa.int64())

    def _instant(self, micros: Expression) -> Expression:
        plain = call("make_timestamp", micros)
        return call("timezone", "UTC", plain) if getattr(self.kind, "tz", None) else plain

    def _number_by_clock(self, clock: Expression) -> Expression:
        micros = call("epoch_us", clock) - self._shift
        if not self.every.months:
            return _floored(micros, _micros(self.every))
        moment = call("make_timestamp", micros)
        months = (moment.dt.year() - 1970) * 12 + moment.dt.month() - 1
        return _floored(months - self.offset.months, self.every.months)

    def start_of(self, number: Expression) -> Expression:
        if self.every.units:
            return (number * self.every.units + self.offset.units).cast(self.kind)
        if self.every.months:
            months = (number * self.every.months + self.offset.months).cast(pa.int32())
            micros = call("epoch_us", call("make_timestamp", 0) + call("to_months", months))
        else:
            micros = number * _micros(self.every)
        if not self._zone:
            return self._instant(micros + self._shift).cast(self.kind)
        # Of a time that the clocks repeat, the first instant is a whole day after the day before.
        clock = call("make_timestamp", micros + self._shift)
        day_before = call("make_timestamp", micros + self._shift - MICROS_OF_DAY)
        first = self._instant(
            call("epoch_us", call("timezone", self._zone, day_before)) + MICROS_OF_DAY
        )
        is_on_time = call("timezone", self._zone, first) == clock
        start = when(is_on_time).then(first.cast(self.kind))
        return start.otherwise(call("timezone", self._zone, clock).cast(self.kind))

    @property
    def _zone(self) -> str | None:
        """Whose clocks the periods follow. Shorter ones go by elapsed time."""
        return getattr(self.kind, "tz", None) if self.every.days or self.every.months else None

    @property
    def _shift(self) -> int:
        is_weekly = self.every.days > 0 and self.every.days % 7 == 0 and not self.every.micros
        return _micros(self.offset) + (_FIRST_MONDAY if is_weekly else 0)


def resampled(
    stream: DataStream,
    time: str,
    keys: list[str],
    periods: Periods,
    results: list[_core.Expr],
    fill: str | None,
) -> OrderedStream:
    numbered = stream.with_columns({_PERIOD: periods.number_of(col(time))})
    bars = numbered.groupby([*keys, _PERIOD]).agg([Expression(it) for it in results])
    names = bars.schema[len(keys) + 1 :]
    if fill is not None:
        bars = _with_gaps(bars.sort(_PERIOD), keys, names, fill)
    label = periods.start_of(col(_PERIOD)).alias(time)
    return bars.select([label, *keys, *names]).sort([time, *keys])


def _with_gaps(bars: DataStream, keys: list[str], names: list[str], fill: str) -> DataStream:
    """Each bar brings along the periods since the last bar of its key."""
    period = col(_PERIOD)
    first = (period.shift().over(keys) + 1).fill_null(period)
    kinds = bars.arrow_schema

    def blank(name: str) -> Expression:
        tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
        return lit(
            0 if fill == "zero" and any(it(kinds.field(name).type) for it in tests) else None
        )

    fills = {
        f"#0:fill {name}": col(name).shift().over(keys) if fill == "forward" else blank(name)
        for name in names
    }
    spread = bars.with_columns({_STEP: call("range", first, period + 1), **fills})
    is_gap = col(_STEP) < period
    values = {
        name: when(is_gap).then(col(gap)).otherwise(col(name))
        for name, gap in zip(names, fills, strict=True)
    }
    return spread.explode(_STEP, keep_empty=True).with_columns({**values, _PERIOD: col(_STEP)})


def _micros(span: Span) -> int:
    return span.days * MICROS_OF_DAY + span.micros


def _floored(value: Expression, size: int) -> Expression:
    return call("//", value, size) - (value % size < 0).cast(pa.int64())
