"""Each operator and method of Expression means what its SQL does in DuckDB."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from streams_support import A, assert_is

from tammar import DataError, col, lit, when

k, s, x, m, b, d, t = map(col, "ksxmbdt")

EXPRESSIONS = {
    "1 + k - 2 * k": 1 + k - 2 * k,
    "10 - k": 10 - k,
    "k / 2": k / 2,
    "7 / x": 7 / x,
    "k % 3": k % 3,
    "x ** 2": x**2,
    "2 ** k": 2**k,
    "abs(-m)": abs(-m),
    "round(x)": x.round(),
    "round(m, 1)": m.round(1),
    "m * 1.5": m * Decimal("1.5"),
    "k + 3000000000": k + 3_000_000_000,
    "k + 1::bigint": np.int64(1) + k,
    "x * 0.5::double": np.float64(0.5) * x,
    "k = 2 or s <> 'a'": (k == 2) | (s != "a"),
    "true and not b": True & ~b,
    "k between 1 and 4": k.is_between(1, 4),
    "k < x": k < x,
    "k is null": k.is_null(),
    "k is not null": k.is_not_null(),
    "coalesce(s, 'none')": s.fill_null("none"),
    "k in (1, 2, null)": k.is_in([1, 2, None]),
    "s in ('a', '')": s.is_in(pl.Series(["a", ""])),
    "false": k.is_in([]),
    "k::double": k.cast(float),
    "k::smallint": k.cast(pl.Int16),
    "k::text": k.cast(pl.String),
    "x::decimal(9, 3)": x.cast("decimal(9, 3)"),
    "try_cast(k as utinyint)": k.cast(pa.uint8(), strict=False),
    "case when k > 3 then 'k' when b then s end": when(k > 3).then("k").when(b).then(s),
    "case when b then k else x end": when(b).then(k).otherwise(x),
    "'it''s; --'": lit("it's; --"),
    "d > date '1971-01-01'": d > date(1971, 1, 1),
    "t <= timestamp '1970-03-01 05:06:07.0089'": t <= datetime(1970, 3, 1, 5, 6, 7, 8900),
    "t > timestamp '1971-01-01'": t > pd.Timestamp("1971-01-01"),
    "t > timestamp '1972-01-01'": t > np.datetime64("1972-01-01"),
    "t > null": t > pd.NaT,
    "t - interval '25 hours'": t + timedelta(hours=-25),
    "upper(s)": s.str.to_uppercase().str.replace_all("ß", "ẞ"),
    "lower(s)": s.str.to_lowercase(),
    "length(s)": s.str.length(),
    "trim(s)": s.str.strip(),
    "contains(s, '%')": s.str.contains("%"),
    "starts_with(s, 'a')": s.str.starts_with("a"),
    "ends_with(s, '_off')": s.str.ends_with("_off"),
    "s like '_r%'": s.str.like("_r%"),
    "regexp_matches(s, '[0-9]+')": s.str.matches("[0-9]+"),
    "replace(s, 't', '.')": s.str.replace_all("t", "."),
    "substring(s, 2, 3)": s.str.slice(1, 3),
    "right(s, 3)": s.str.slice(-3),
    "'1'": lit('{"a": 1}').str.json_extract("a"),
    "d": d.dt.strftime().str.strptime("date"),
    "strftime(t, '%d/%m/%Y %H')": t.dt.strftime("%d/%m/%Y %H"),
    "t + interval 1 month": t.dt.offset_by(1, "M"),
    "d - interval 90 minute": d.dt.offset_by(-90, "m"),
    "date_trunc('hour', t)": t.dt.truncate("h"),
    **{
        f"{part}(t)": getattr(t.dt, part)()
        for part in [
            *("year", "quarter", "month", "week", "day", "weekday"),
            *("hour", "minute", "second", "millisecond", "microsecond"),
        ]
    },
}


@pytest.mark.parametrize("sql", EXPRESSIONS)
def test_expression(ctx, sql):
    stream = ctx.from_arrow(A).select(["id", EXPRESSIONS[sql].alias("v")])
    assert_is(stream, f"select id, {sql} as v from a")


@pytest.mark.parametrize(
    "sql", ["k / 2", "10 - k", "k = 2 or s <> 'a'", "'it''s; --'", "k::double"]
)
def test_an_expressions_text_means_the_same(ctx, sql):
    stream = ctx.from_arrow(A).with_columns_sql(f"{EXPRESSIONS[sql].sql()} as v")
    assert_is(stream, f"select *, {sql} as v from a")


def test_required_columns():
    assert when(b).then(k + 1).otherwise(k * x).required_columns() == {"b", "k", "x"}


def test_constants_keep_their_values(ctx):
    values = [None, 2**70, b"\xff", Decimal("1E+3"), datetime(2020, 1, 1, tzinfo=UTC), float("inf")]
    values += [timedelta(days=-2, microseconds=5), True]
    constants = [lit(value).alias(str(index)) for index, value in enumerate(values)]
    assert ctx.from_arrow(A[:1]).select(constants).collect().rows() == [tuple(values)]


def test_polars_cannot_hold_months(ctx):
    stream = ctx.from_arrow(A).with_columns_sql("interval 1 month as span")
    with pytest.raises(DataError, match="'span' has intervals of months"):
        stream.collect()


@pytest.mark.parametrize("span", [timedelta(hours=1), timedelta(hours=25), pd.Timedelta(1000)])
def test_adding_a_negative_timedelta_subtracts_it_where_the_clocks_change(ctx, span):
    after_the_change = datetime(2024, 3, 31, 12, tzinfo=UTC)
    times = pa.array([after_the_change], pa.timestamp("us", "Europe/Berlin"))
    both = ctx.from_arrow(pa.table({"t": times})).with_columns({"a": t + -span, "b": t - span})
    (row,) = both.to_arrow().to_pylist()
    assert row["a"] == row["b"] < after_the_change
