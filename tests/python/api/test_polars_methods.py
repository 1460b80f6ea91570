"""Methods that are composed from several of the engine's functions, against Polars."""

import math
import random
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tammar
from tammar import col

INTERPOLATIONS = ["nearest", "lower", "higher", "midpoint", "linear", "equiprobable"]
COUNTS = ["M.len()", *(f"x.filter(n > 0).{name}()" for name in ("len", "count", "n_unique"))]
AGGREGATES = [
    *(f"{v}.quantile({q}, '{how}')" for how in INTERPOLATIONS for v, q in [("n", 0.5), ("x", 0.9)]),
    *("n.quantile(0)", "n.quantile(1)", "f.quantile(0.3)", "(n > 0).cast(int).quantile(0.7)"),
    *(f"{v}.skew(bias={bias})" for v in "xnw" for bias in (True, False)),
    *(f"x.filter(n > 0).{name}()" for name in ("sum", "mean", "min", "max", "first", "last")),
    *(f"n.filter(b, x > 0).{name}()" for name in ("median", "std", "var", "skew")),
    "n.filter(x > x.mean()).quantile(0.25)",
    *COUNTS,
]
WINDOWS = [
    *(f"x.rolling_quantile(0.3, '{how}', 6, min_samples=1)" for how in INTERPOLATIONS),
    *(f"n.rolling_quantile(0.5, '{how}', 4)" for how in INTERPOLATIONS),
    "n.rolling_quantile(0.9)",
    "f.rolling_quantile(0.9, window_size=4, min_samples=2, center=True)",
    *(f"{v}.fill_null(strategy='{how}')" for v in "xnfsb" for how in ("min", "max", "zero")),
    *(f"{v}.fill_null(strategy='one')" for v in "xnb"),
    "s.fill_null(strategy='forward')",
    "n.fill_null(strategy='backward', limit=1)",
]
UNITS = ["days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"]
SCALARS = [
    *("n // m", "n // 3", "n // -3", "n // 0", "7 // n", "i // n", "i // 7"),
    *("x // w", "w // x", "w // n", "n // w", "x // 0.5", "x // 0", "f // f", "f // 2", "n // 2.0"),
    "n // 2 // m",
    *(f"{v}.dt.total_{unit}()" for v in "de" for unit in UNITS),
    *(f"{v}.dt.total_{unit}(fractional=True)" for v in "de" for unit in UNITS),
]


def rows(seed, count=400):
    choose = random.Random(seed)

    def some(dtype, *values):
        return pl.Series([choose.choice([None, *values]) for _ in range(count)], dtype=dtype)

    spans = [0, -1, 999, -1500, *(choose.randint(-(10**n), 10**n) for n in range(4, 16))]
    return pl.DataFrame(
        {
            "k": [int(choose.paretovariate(0.5)) for _ in range(count)],
            "x": some(pl.Float64, math.nan, *(n / 4 for n in range(-20, 30))),
            "w": some(pl.Float64, math.inf, -math.inf, 0.0, -0.0, 0.1, 0.1, -2.5, 7.0),
            "f": some(pl.Float32, 0.0, 1.5, -2.25, 8.0),
            "n": some(pl.Int32, *range(-7, 9)),
            "m": some(pl.Int32, *range(-3, 4)),
            "i": some(pl.Int64, 2**63 - 1, -(2**63) + 1, 2**53 + 1, -5),
            "b": some(pl.Boolean, True, False),
            "s": some(pl.String, "a", "b"),
            "d": some(pl.Int64, *spans).cast(pl.Duration("us")),
            "e": some(pl.Int64, *spans).cast(pl.Duration("ns")),
        }
    )


def built(text, module):
    return eval(text, {"M": module} | {name: module.col(name) for name in "xwfnmibsde"})


def assert_same(found, wanted, text):
    if text in COUNTS:
        wanted = wanted.cast({"it": pl.Int64})
    assert_frame_equal(found, wanted, rel_tol=1e-9, abs_tol=1e-9)


@pytest.mark.parametrize("text", SCALARS)
def test_a_value_for_each_row(ctx, text):
    frame = rows(1)
    found = ctx.from_polars(frame).select(it=built(text, tammar)).collect()
    assert_same(found, frame.select(it=built(text, pl)), text)


@pytest.mark.parametrize("text", AGGREGATES + WINDOWS)
def test_over_groups(ctx, text):
    frame = rows(2)
    found = ctx.from_polars(frame).select(it=built(text, tammar).over("k")).collect()
    assert_same(found, frame.select(it=built(text, pl).over("k")), text)


@pytest.mark.parametrize("text", AGGREGATES)
def test_in_aggregates(ctx, text):
    frame, ours, theirs = rows(3), built(text, tammar), built(text, pl)
    found = ctx.from_polars(frame).groupby("k").agg(it=ours).sort("k").collect()
    assert_same(found, frame.group_by("k").agg(it=theirs).sort("k"), text)
    for whole in (frame, frame.clear()):
        assert_same(ctx.from_polars(whole).select(it=ours).collect(), whole.select(it=theirs), text)


def test_unsigned_integers_are_floor_divided_exactly(ctx):
    frame = pl.DataFrame({"a": [2**64 - 1, 7, 1], "b": [2, 7, 0]}).cast(pl.UInt64)
    found = ctx.from_polars(frame).select(it=col("a") // col("b")).collect()
    assert found["it"].to_list() == [2**63 - 1, 1, None]


def test_a_duration_has_no_one(ctx):
    with pytest.raises(tammar.TammarError, match="needs numbers"):
        ctx.from_polars(rows(1)).select(col("d").fill_null(strategy="one")).collect()


def test_decimals_are_floor_divided_exactly(ctx):
    frame = pl.DataFrame({"a": [Decimal("0.3"), Decimal("-0.35"), None]})
    found = ctx.from_polars(frame).select(it=col("a") // Decimal("0.1")).collect()
    assert found["it"].to_list() == [3, -4, None]


@pytest.mark.parametrize("subset", [None, "x", ["n", "s"], []], ids=str)
def test_drop_nulls(ctx, subset):
    frame = rows(4).drop("d", "e")
    assert_frame_equal(
        ctx.from_polars(frame).drop_nulls(subset).collect(), frame.drop_nulls(subset)
    )


def test_select_takes_columns_one_by_one(ctx):
    assert ctx.from_polars(rows(5)).select("s", col("n"), more=1).schema == ["s", "n", "more"]


def test_importing_everything_leaves_pythons_len():
    names = {}
    exec("from tammar import *", names)
    assert "col" in names
    assert "len" not in names


@pytest.mark.parametrize(
    ("name", "advice"), [("group_by", "call groupby"), ("join_asof", "call sort"), ("no", "'no'$")]
)
def test_a_missing_method_says_what_to_call(ctx, name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(ctx.from_polars(rows(6)), name)


@pytest.mark.parametrize(
    "text",
    [
        "n.quantile(-0.5)",
        "n.quantile(0.5, 'cubic')",
        "n.fill_null()",
        "n.fill_null(1, 'zero')",
        "n.fill_null(strategy='mean')",
        "n.fill_null(strategy='min', limit=1)",
        "n.filter()",
        "n.filter(n > 0)",
        "d.dt.total_seconds()",
        "e.diff().dt.total_days()",
        "e.diff().dt.total_days(fractional=True)",
    ],
)
def test_what_is_refused(ctx, text):
    frame = pl.DataFrame({"n": [1], "d": [datetime(2024, 1, 1)], "e": [date(2024, 1, 1)]})
    with pytest.raises(tammar.QueryError):
        ctx.from_polars(frame).select(it=built(text, tammar))
