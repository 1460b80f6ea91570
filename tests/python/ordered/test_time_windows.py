import math
import random
from datetime import UTC, date, datetime, time, timedelta

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from window_support import KEYS, check, events, expected, in_files, random_context, with_a_kill

import tammar
from tammar import HoppingWindow, SessionWindow, SlidingWindow, TumblingWindow

EVENT = tammar.OnEventTrigger()
COMPLETION = tammar.OnCompletionTrigger()
COUNT = {"c": "count(*)"}
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)

SMALL_STATES = [
    "count(*)",
    "count(s)",
    "sum(x)",
    "sum(n)",
    "sum(k)",
    "sum(m)",
    "avg(x)",
    "avg(m)",
    "min(x)",
    "max(x)",
    "min(k)",
    "max(n)",
    "max(s)",
    "min(t)",
    "stddev(x)",
    "var_pop(m)",
    "sum(x * k) / count(*) + 1",
    "sum(x) filter (where k = 1)",
    "first(s /* in order */)",
    "last(x /* in order */)",
    "arg_max(s, id)",
    "string_agg(s, '|' /* in order */)",
]
LARGE_STATES = [
    "median(x)",
    "count(distinct s)",
    "list(k /* in order */)",
    "first(x order by id desc)",
]
KINDS = {
    "tumbling": (TumblingWindow, 1, COMPLETION),
    "tumbling by event": (TumblingWindow, 1, EVENT),
    "hopping": (HoppingWindow, 2, COMPLETION),
    "sliding": (SlidingWindow, 1, EVENT),
    "session": (SessionWindow, 1, COMPLETION),
    "session by event": (SessionWindow, 1, EVENT),
}


def random_window(kind, choose, keys=None):
    make, lengths, trigger = KINDS[kind]
    calls = choose.sample(SMALL_STATES, 7) + choose.sample(LARGE_STATES, choose.choice([0, 0, 2]))
    sizes = [choose.choice([1, 2, 3, 7, 10, 45]) for _ in range(lengths)]
    results = {f"r{i}": call for i, call in enumerate(calls)}
    return make("t", choose.choice(KEYS) if keys is None else keys, *sizes, results), trigger


def rows_of(context, times, window, trigger=COMPLETION, **columns):
    stream = context.from_arrow(pa.table({"t": times, **columns})).sort("t")
    return stream.windowed_transform(window, trigger).collect().rows()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(15))
def test_against_the_model(kind, seed, tmp_path):
    choose = random.Random(f"{kind} {seed}")
    table = events(400, seed)
    stream = in_files(random_context(choose), table, tmp_path)
    check(stream, table, *random_window(kind, choose, KEYS[seed % len(KEYS)]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("workers", [1, 2, 3])
def test_on_workers(kind, workers, cluster_of, tmp_path):
    choose = random.Random(f"{kind} on {workers}")
    table = events(400, workers)
    stream = in_files(random_context(choose, cluster_of(workers)), table, tmp_path)
    check(stream, table, *random_window(kind, choose))


@pytest.fixture(scope="module")
def fragile():
    with tammar.LocalCluster(2) as cluster:
        yield cluster


@pytest.mark.parametrize("kind", KINDS)
def test_with_a_killed_worker(kind, fragile, tmp_path):
    choose = random.Random(kind)
    table = events(1500, seed=9)
    context = with_a_kill(fragile, step=choose.randint(10, 40))
    check(in_files(context, table, tmp_path), table, *random_window(kind, choose, ["s", "k"]))
    assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_no_rows(kind, each_ctx, tmp_path):
    table = events(20, seed=1)
    window, trigger = random_window(kind, random.Random(kind), ["s"])
    stream = in_files(each_ctx, table, tmp_path).filter("id % 2 = 5")
    result = stream.windowed_transform(window, trigger).collect()
    assert_frame_equal(result, expected(table, window, trigger).clear())


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_sliding_timestamps_against_polars(unit, each_ctx):
    frame = pl.from_arrow(events(500, seed=3)).select(
        pl.from_epoch(pl.col("t").cast(pl.Int64), "s").dt.cast_time_unit(unit), "s", "x"
    )
    window = SlidingWindow("t", "s", timedelta(seconds=20), {"mean": "avg(x)", "top": "max(x)"})
    result = each_ctx.from_arrow(frame.to_arrow()).sort("t").windowed_transform(window, COMPLETION)
    wanted = frame.select(
        "t",
        "s",
        mean=pl.col("x").mean().rolling("t", period="20s").over("s"),
        top=pl.col("x").max().rolling("t", period="20s").over("s"),
    )
    assert_frame_equal(result.collect(), wanted)


def test_windows_of_windows_need_no_sort(each_ctx, tmp_path, capsys):
    table = events(400, seed=4)
    bars = HoppingWindow("t", "k", 2, 6, {"x": "sum(x)"})
    smooth = SlidingWindow("t", "k", 9, {"y": "avg(x)"})
    stream = in_files(each_ctx, table, tmp_path).windowed_transform(bars, COMPLETION)
    check(stream, expected(table, bars, COMPLETION).with_row_index("id").to_arrow(), smooth, EVENT)
    stream.windowed_transform(smooth, EVENT).explain()
    assert "Sort " not in capsys.readouterr().out


def test_another_order_is_sorted(ctx):
    stream = ctx.from_arrow(pa.table({"t": [1, 12, 3], "u": [1, 2, 3]})).sort("u")
    result = stream.windowed_transform(TumblingWindow("t", None, 10, COUNT), COMPLETION)
    assert result.collect().rows() == [(0, 2), (10, 1)]


def test_edges_before_1970(ctx):
    seconds = pa.array([-10, -1, 0], pa.timestamp("s"))
    window = TumblingWindow("t", None, timedelta(seconds=10), COUNT)
    epoch = datetime(1970, 1, 1)
    assert rows_of(ctx, seconds, window) == [(epoch - timedelta(seconds=10), 2), (epoch, 1)]


def test_windows_that_start_before_the_first_row(ctx):
    assert rows_of(ctx, [7], HoppingWindow("t", None, 5, 10, COUNT)) == [(0, 1), (5, 1)]


def test_one_row_in_many_windows(each_ctx):
    rows = rows_of(each_ctx, [0, 500, 10**12], HoppingWindow("t", None, 1, 1000, COUNT))
    near = [(start, 2 if -500 < start <= 0 else 1) for start in range(-999, 501)]
    assert rows == near + [(10**12 - back, 1) for back in range(999, -1, -1)]


def test_dates_and_times_of_day(ctx):
    days = [date(1969, 12, 24), date(1969, 12, 25), date(1969, 12, 31), date(1970, 1, 1)]
    weeks = [(date(1969, 12, 18), 1), (date(1969, 12, 25), 2), (date(1970, 1, 1), 1)]
    assert rows_of(ctx, days, TumblingWindow("t", None, 7 * DAY, COUNT)) == weeks
    assert rows_of(ctx, days, TumblingWindow("t", None, 7, COUNT)) == weeks
    sliding = rows_of(ctx, days, SlidingWindow("t", None, 25 * HOUR, COUNT))
    assert [count for _, count in sliding] == [1, 2, 1, 2]
    assert len(rows_of(ctx, days, SessionWindow("t", None, 23 * HOUR, COUNT))) == 4
    clock = [time(9, 10), time(9, 50), time(11)]
    hours = [(time(9), 2), (time(11), 1)]
    assert rows_of(ctx, clock, TumblingWindow("t", None, HOUR, COUNT)) == hours


def test_the_ends_of_the_integers(each_ctx):
    low, high = -(2**63), 2**63 - 1
    times = [low, low + 1, 0, high, high]
    sliding = rows_of(each_ctx, times, SlidingWindow("t", None, high, COUNT))
    assert [count for _, count in sliding] == [1, 2, 1, 2, 2]
    assert rows_of(each_ctx, times, SessionWindow("t", None, high, COUNT)) == [(low, 5)]
    tumbling = rows_of(each_ctx, times, TumblingWindow("t", None, 4, COUNT))
    assert tumbling == [(low, 2), (0, 1), (high - 3, 2)]
    hopping = rows_of(each_ctx, [high], HoppingWindow("t", None, 1, 2, COUNT))
    assert hopping == [(high - 1, 1), (high, 1)]


def half_hours(first, days, zone):
    moments = [first.replace(tzinfo=UTC) + step * HOUR / 2 for step in range(48 * days)]
    return pa.array(moments, pa.timestamp("us", zone))


def test_a_repeated_hour_is_two_windows(ctx):
    moments = [datetime(2024, 10, 27, hour, 30, tzinfo=UTC) for hour in (0, 1)]
    times = pa.array(moments, pa.timestamp("us", "Europe/Berlin"))
    hourly = rows_of(ctx, times, TumblingWindow("t", None, HOUR, COUNT))
    assert [(start.astimezone(UTC), n) for start, n in hourly] == [
        (moment - HOUR / 2, 1) for moment in moments
    ]
    ((start, count),) = rows_of(ctx, times, TumblingWindow("t", None, DAY, COUNT))
    assert (start.astimezone(UTC), count) == (datetime(2024, 10, 26, 22, tzinfo=UTC), 2)


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", date(2024, 10, 27), 25),
        ("Europe/Berlin", date(2024, 3, 31), 23),
        ("America/New_York", date(1968, 4, 28), 23),
        ("America/Sao_Paulo", date(2018, 11, 4), 23),  # It had no midnight.
        ("America/Sao_Paulo", date(2018, 2, 17), 25),
        ("America/Havana", date(2023, 11, 5), 25),  # It had two.
        ("Australia/Lord_Howe", date(2024, 4, 7), 24.5),
        ("Pacific/Apia", date(2011, 12, 30), 0),
    ],
)
def test_days_follow_the_clocks(zone, day, hours, each_ctx):
    times = half_hours(datetime.combine(day - 4 * DAY, time()), 9, zone)
    by_day = {}
    for moment in times.to_pylist():
        by_day.setdefault(moment.date(), []).append(moment.timestamp())
    assert len(by_day.get(day, [])) == 2 * hours
    near = [day + step * DAY for step in range(-2, 2) if day + step * DAY in by_day]

    def counts(window, trigger=COMPLETION):
        return [
            (t.timestamp(), n)
            for t, n in rows_of(each_ctx, times, window, trigger)
            if t.date() in near
        ]

    daily = TumblingWindow("t", None, DAY, COUNT)
    assert counts(daily) == [(by_day[d][0], len(by_day[d])) for d in near]
    assert counts(daily, EVENT) == [(t, i + 1) for d in near for i, t in enumerate(by_day[d])]
    assert counts(HoppingWindow("t", None, DAY, 2 * DAY, COUNT)) == [
        (by_day[d][0], len(by_day[d] + by_day.get(d + DAY, []))) for d in near
    ]
    assert counts(HoppingWindow("t", None, DAY, 5 * HOUR, COUNT)) == [
        (by_day[d][0], 10) for d in near
    ]
    assert {n for _, n in counts(TumblingWindow("t", None, HOUR, COUNT))} == {2}
    assert {n for _, n in counts(SlidingWindow("t", None, DAY, COUNT))} == {48}


@pytest.mark.parametrize("poison", [math.nan, math.inf, -math.inf, 1e300])
def test_a_value_that_has_left_leaves_no_trace(poison, each_ctx):
    values = [poison if row % 50 == 10 else 0.5 for row in range(300)]
    window = SlidingWindow("t", None, 4, {"sum": "sum(x)", "min": "min(x)", "max": "max(x)"})
    for t, *results in rows_of(each_ctx, list(range(300)), window, x=values):
        seen = sorted(values[max(t - 3, 0) : t + 1], key=lambda x: (math.isnan(x), x))
        assert repr(results) == repr([sum(seen), seen[0], seen[-1]])


def peak_bytes(context):
    return max(op.peak_bytes for op in context.last_run.operators if "Window" in op.description)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("keys", ["t // 2", "0"], ids=["keys that go", "one key"])
def test_state_follows_open_windows(kind, keys, ctx):
    make, lengths, trigger = KINDS[kind]
    sizes = [10, 30][:lengths] if keys != "0" or kind == "sliding" else [10**6, 10**7][:lengths]
    ctx.set_config("batch_rows", 128)
    peaks = []
    for rows in (20_000, 200_000):
        stream = ctx.sql(f"select t, 'key ' || ({keys}) as k from range({rows}) r(t)").sort("t")
        stream.windowed_transform(make("t", "k", *sizes, {"a": "avg(t)"}), trigger).collect()
        peaks.append(peak_bytes(ctx))
    assert 0 < peaks[1] <= 2 * peaks[0] + 100_000


def test_sessions_behind_an_open_one_spill(ctx):
    ctx.set_config("threads", 1)
    ctx.set_config("batch_rows", 64)
    ctx.set_config("memory_limit", "100KB")
    keys = [0 if t % 2 == 0 else t for t in range(40_000)]
    rows = rows_of(ctx, list(range(40_000)), SessionWindow("t", "k", 5, COUNT), k=keys)
    assert rows == [(0, 0, 20_000), *((t, t, 1) for t in range(1, 40_000, 2))]
    assert peak_bytes(ctx) < 200_000


def test_results_take_expressions_and_keys(ctx):
    window = TumblingWindow("t", "k", 10)
    window.add_aggregation("until", tammar.col("t") + 10)
    window.add_aggregation("scaled", "K * SUM(X)")
    assert rows_of(ctx, [1, 2], window, k=[3, 3], x=[1.0, 4.0]) == [(0, 3, 10, 15.0)]


class Tables:
    def __init__(self, table, rows):
        self.table, self.rows = table, rows

    def get_own_state(self, channels):
        return {0: range(0, self.table.num_rows, self.rows)}

    def execute(self, channel, first):
        return None, self.table.slice(first, self.rows)


def run_executor(context, table, executor, rows=7):
    graph = tammar.TaskGraph(context)
    reader = graph.new_input_reader_node(Tables(table, rows), 0, tammar.SingleChannelStrategy())
    result = graph.new_blocking_node(
        {0: reader},
        executor,
        placement_strategy=tammar.CustomChannelsStrategy(2),
        source_target_info={0: tammar.TargetInfo(tammar.HashPartitioner("s"))},
    )
    graph.run()
    return result.to_df()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("workers", [0, 2])
def test_executors(kind, workers, cluster_of):
    choose = random.Random(f"{kind} {workers}")
    table = events(400, seed=5)
    window, trigger = random_window(kind, choose, ["s"])
    executor = {
        SlidingWindow: tammar.SlidingWindowExecutor,
        SessionWindow: tammar.SessionWindowExecutor,
    }.get(type(window), tammar.HoppingWindowExecutor)("t", "s", window, trigger)
    context = random_context(choose, cluster_of(workers) if workers else None)
    assert_frame_equal(
        run_executor(context, table, executor).sort("s", maintain_order=True),
        expected(table, window, trigger).sort("s", maintain_order=True),
    )


@pytest.mark.parametrize("rows", [1, 3])
def test_an_executor_checks_the_order(rows, ctx):
    table = pa.table({"t": [date(2024, 1, day) for day in (1, 9, 2)], "s": ["a"] * 3})
    executor = tammar.SlidingWindowExecutor("t", "s", SlidingWindow("t", "s", 2, COUNT), EVENT)
    with pytest.raises(tammar.DataError, match=r"order of 't'.*2024-01-02.* after .*2024-01-09"):
        run_executor(ctx, table, executor, rows)


def test_an_executor_takes_its_own_kind_of_window():
    with pytest.raises(tammar.QueryError, match="window must be a SessionWindow"):
        tammar.SessionWindowExecutor("t", "s", SlidingWindow("t", "s", 2, COUNT), EVENT)


@pytest.mark.parametrize(
    ("window", "trigger", "message"),
    [
        (HoppingWindow("t", None, 1, 2, COUNT), EVENT, "only the completion trigger"),
        (HoppingWindow("t", None, 1, 10**7, COUNT), COMPLETION, "at most 1000000 times its hop"),
        (HoppingWindow("t", None, 0, 2, COUNT), COMPLETION, "hop must be positive"),
        (TumblingWindow("t", None, 1.5, COUNT), EVENT, "whole number or a timedelta"),
        (TumblingWindow("t", None, HOUR, COUNT), EVENT, "must be a number, not a duration"),
        (TumblingWindow("d", None, HOUR, COUNT), EVENT, "whole number of the units of 'd'"),
        (TumblingWindow("d", None, timedelta.max, COUNT), EVENT, "shorter than 292 years"),
        (SessionWindow("d", None, -HOUR, COUNT), EVENT, "timeout cannot be negative"),
        (SlidingWindow("x", None, 1, COUNT), EVENT, "'x' has the type DOUBLE"),
        (SlidingWindow("u", None, 1, COUNT), EVENT, "unknown column 'u'"),
        (SlidingWindow("t", "u", 1, COUNT), EVENT, "unknown column 'u'"),
        (SlidingWindow("t", None, 1), EVENT, "at least one aggregate"),
        (SlidingWindow("t", None, 1, {"t": "max(x)"}), EVENT, "'t' occurs twice"),
        (SlidingWindow("t", None, 1, {"a": "x + max(x)"}), EVENT, "'x' must be the window's"),
        (SlidingWindow("t", None, 1, {"a": "summ(x)"}), EVENT, "summ"),
        (SlidingWindow("t", None, 1, {"a": "sum(d)"}), EVENT, "has the type DATE"),
        (SlidingWindow("t", None, 1, {"a": "min(x), max(x)"}), EVENT, "one expression"),
        (SlidingWindow("t", None, 1, COUNT), tammar.OnEventTrigger, "trigger must be"),
        ("sliding", EVENT, "window must be"),
    ],
)
def test_bad_windows(window, trigger, message, ctx):
    stream = ctx.from_arrow(pa.table({"t": [1], "d": [date(2024, 1, 1)], "x": [1.0]})).sort("t")
    with pytest.raises(tammar.QueryError, match=message):
        stream.windowed_transform(window, trigger)


@pytest.mark.parametrize("kind", KINDS)
def test_a_null_time_is_an_error(kind, ctx):
    make, lengths, trigger = KINDS[kind]
    with pytest.raises(tammar.DataError, match="'t' is null"):
        rows_of(ctx, [1, None], make("t", None, *[2, 4][:lengths], COUNT), trigger)


def test_a_start_that_the_type_cannot_hold(ctx):
    with pytest.raises(tammar.DataError, match="starts before the least value"):
        rows_of(ctx, pa.array([3], pa.uint32()), HoppingWindow("t", None, 5, 10, COUNT))
