"""Ordered streams whose state is many times the memory limit."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tammar

ROWS = 40_000
LIMIT = 400_000
N, T = pl.col("n"), pl.col("t")


def ticks(seed):
    """A key has about three rows, anywhere in the stream."""
    random = np.random.default_rng(seed)
    keys = pl.Series(random.integers(ROWS // 3, size=ROWS))
    rows = pl.DataFrame({"t": np.arange(ROWS), "k": keys, "n": random.integers(100, size=ROWS)})
    return rows.with_columns(k=pl.when(pl.col("k") > 0).then(pl.format("the key {}", "k")))


TICKS = ticks(1)


@pytest.fixture
def sorted_stream(ctx, tmp_path):
    for key, value in {"threads": 2, "batch_rows": 64, "memory_limit": LIMIT}.items():
        ctx.set_config(key, value)

    def read(rows, name="ticks"):
        rows.write_parquet(tmp_path / f"{name}.parquet", row_group_size=1000)
        return ctx.read_sorted_parquet(tmp_path / f"{name}.parquet", "t")

    return read


def check(ctx, stream, expected, operator, **options):
    assert_frame_equal(stream.collect(), expected, check_dtypes=False, **options)
    (found,) = [op for op in ctx.last_run.operators if operator in op.description]
    assert 0 < found.peak_bytes < 4 * LIMIT
    assert ctx.last_run.bytes_spilled > 0


def test_sessions(ctx, sorted_stream):
    window = tammar.SessionWindow("t", "k", ROWS, {"n": "sum(n)"})
    stream = sorted_stream(TICKS).windowed_transform(window, tammar.OnCompletionTrigger())
    expected = TICKS.group_by("k").agg(T.min(), N.sum()).select("t", "k", "n").sort("t")
    check(ctx, stream, expected, "SessionWindow")


def test_hopping_windows(ctx, sorted_stream):
    hop = ROWS // 4
    window = tammar.HoppingWindow("t", "k", hop, 2 * hop, {"n": "sum(n)"})
    stream = sorted_stream(TICKS).windowed_transform(window, tammar.OnCompletionTrigger())
    members = pl.concat(TICKS.with_columns(start=(T // hop - back) * hop) for back in (0, 1))
    windows = members.group_by("start", "k").agg(T.min(), N.sum()).sort("start", "t")
    check(ctx, stream, windows.select(pl.col("start").alias("t"), "k", "n"), "HoppingWindow")


def test_running_totals(ctx, sorted_stream):
    window = tammar.TumblingWindow("t", "k", ROWS, {"n": "sum(n)"})
    stream = sorted_stream(TICKS).windowed_transform(window, tammar.OnEventTrigger())
    check(ctx, stream, TICKS.with_columns(N.cum_sum().over("k")), "TumblingWindow")


@pytest.mark.parametrize("keys", [["k"], []])
def test_sliding_windows(ctx, sorted_stream, keys):
    size = ROWS - 1000
    window = tammar.SlidingWindow("t", keys, size, {"n": "sum(n)"})
    stream = sorted_stream(TICKS).windowed_transform(window, tammar.OnEventTrigger())
    sums = N.rolling_sum_by("t", f"{size}i")
    expected = TICKS.select("t", *keys, sums.over(keys) if keys else sums)
    check(ctx, stream, expected, "SlidingWindow")


@pytest.mark.parametrize("rows", [1, -1])
def test_shifts(ctx, sorted_stream, rows):
    stream = sorted_stream(TICKS).shift(rows, by="k", columns="n")
    check(ctx, stream, TICKS.with_columns(N.shift(rows).over("k")), "Shift")


@pytest.mark.parametrize("strategy", ["backward", "forward"])
def test_an_asof_join(ctx, sorted_stream, strategy):
    quotes = ticks(2).rename({"n": "quote"})
    options = {"on": "t", "by": "k", "strategy": strategy}
    stream = sorted_stream(TICKS).join_asof(sorted_stream(quotes, "quotes"), **options)
    check(ctx, stream, TICKS.join_asof(quotes, check_sortedness=False, **options), "As-of")


def test_match_recognize(ctx, sorted_stream):
    ctx.register("ticks", sorted_stream(TICKS))
    stream = ctx.sql("""from ticks match_recognize (
        partition by k order by t measures A.t as t, B.t as later
        after match skip to next row pattern (A B) define B as n > A.n)""")
    rises = TICKS.with_columns(later=T.shift(-1).over("k")).filter(N.shift(-1).over("k") > N)
    check(ctx, stream, rises.select("k", "t", "later"), "MatchRecognize", check_row_order=False)


def test_event_sequences(ctx, sorted_stream):
    events = [("a", None), ("b", "n > a.n")]
    stream = sorted_stream(TICKS).pattern_recognize("t", events, ROWS, "k")
    pairs = TICKS.join(TICKS, on="k", suffix="_b", nulls_equal=True)
    rises = pairs.filter(pl.col("t_b") > T, pl.col("n_b") > N)
    matches = rises.group_by("t", "k").agg(pl.col("t_b").min()).sort("t_b", "t")
    expected = matches.select(
        event_number=pl.int_range(pl.len()).over("k"),
        first_event_timestamp="t",
        last_event_timestamp="t_b",
        k="k",
    )
    check(ctx, stream, expected, "EventSequence")
