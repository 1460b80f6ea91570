"""`OrderedStream.resample`: groups the rows by the number of their period, and adds the gaps."""

from dataclasses import dataclass

import pyarrow as pa

from tammar import _core
from tammar._conversion.dataframes import is_number
from tammar._errors import QueryError
from tammar._expressions import clauses
from tammar._expressions.expression import Expression, call, col, lit, when
from tammar._expressions.lengths import MICROS_OF_DAY, Span

_PERIOD, _FILLED_PERIOD = "#0:period", "#0:step"
_FIRST_MONDAY = 4 * MICROS_OF_DAY


@dataclass(frozen=True)
class Periods:
    """Numbers the periods of a time column.

    Period 0 starts `offset` after 1970 began, or after 0. Weeks start on Mondays.
    """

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
        """The time zone whose clocks the periods follow. Those under a day go by elapsed time."""
        return getattr(self.kind, "tz", None) if self.every.days or self.every.months else None

    @property
    def _shift(self) -> int:
        """The start of period 0, in microseconds since 1970, apart from an offset of months."""
        is_weekly = self.every.days > 0 and self.every.days % 7 == 0 and not self.every.micros
        return _micros(self.offset) + (_FIRST_MONDAY if is_weekly else 0)


def resampled(
    stream: _core.DataStream,
    time: str,
    keys: list[str],
    periods: Periods,
    results: list[_core.Expr],
    fill: str | None,
) -> _core.DataStream:
    numbered = _with_columns(stream, {_PERIOD: periods.number_of(col(time))})
    groups = numbered.groupby([*keys, _PERIOD], []).agg(results)
    names = groups.columns()[len(keys) + 1 :]
    if fill is not None:
        groups = _with_gaps(groups.sort(clauses.ordering([_PERIOD])), keys, names, fill)
    start = periods.start_of(col(_PERIOD)).alias(time)
    labelled = groups.project([clauses.column(it) for it in (start, *keys, *names)])
    return labelled.sort(clauses.ordering([time, *keys]))


def _with_gaps(
    groups: _core.DataStream, keys: list[str], names: list[str], fill: str
) -> _core.DataStream:
    """Adds a row for each period that has none.

    Each row gets the list of the periods since its key's previous row, and is exploded by it. After
    period 3, period 6 thus gives 4, 5 and 6, of which the first two take the fill values.
    """
    period = col(_PERIOD)
    first = (period.shift().over(keys) + 1).fill_null(period)
    fields = groups.schema()

    def fill_value(name: str) -> Expression:
        if fill == "forward":
            return col(name).shift().over(keys)
        kind = fields.field(name).type
        takes_zero = is_number(kind) or pa.types.is_null(kind)
        return lit(0 if fill == "zero" and takes_zero else None)

    fills = {f"#0:fill {name}": fill_value(name) for name in names}
    listed = _with_columns(groups, {_FILLED_PERIOD: call("range", first, period + 1), **fills})
    is_gap = col(_FILLED_PERIOD) < period
    values = {
        name: when(is_gap).then(col(gap)).otherwise(col(name))
        for name, gap in zip(names, fills, strict=True)
    }
    return _with_columns(
        listed.explode([_FILLED_PERIOD], True), {**values, _PERIOD: col(_FILLED_PERIOD)}
    )


def _with_columns(rows: _core.DataStream, values: dict[str, Expression]) -> _core.DataStream:
    return rows.with_columns([value._native.alias(name) for name, value in values.items()])


def _micros(span: Span) -> int:
    return span.days * MICROS_OF_DAY + span.micros


def _floored(value: Expression, size: int) -> Expression:
    """Divides, and rounds down. SQL's division rounds towards zero."""
    return call("//", value, size) - (value % size < 0).cast(pa.int64())
