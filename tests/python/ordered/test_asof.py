import datetime
import decimal
import random

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from ordering_support import SEEDS, context_for, random_rows, sorted_stream

import tammar


def match(row, candidates, keys, strategy, tolerance):
    rows = [
        other
        for other in candidates
        if None not in (row["t"], other["t"])
        and all(row[key] is not None and row[key] == other[key] for key in keys)
        and (tolerance is None or abs(row["t"] - other["t"]) <= tolerance)
    ]
    backward = [other for other in rows if other["t"] <= row["t"]][-1:]
    forward = [other for other in rows if other["t"] >= row["t"]][:1]
    found = {"backward": backward, "forward": forward, "nearest": backward + forward}[strategy]
    return min(found, key=lambda other: abs(row["t"] - other["t"]))["w"] if found else None


@pytest.mark.parametrize("strategy", ["backward", "forward", "nearest"])
@pytest.mark.parametrize("seed", SEEDS)
def test_it_agrees_with_a_plain_model(strategy, seed, cluster_of, tmp_path):
    choose = random.Random(f"{strategy} {seed}")
    context = context_for(choose, cluster_of)
    left, a = sorted_stream(context, choose, random_rows(choose, "v"), "v", tmp_path)
    right, b = sorted_stream(context, choose, random_rows(choose, "w", 300), "w", tmp_path)
    keys = choose.choice([[], ["k"], ["k"], ["k", "j"]])
    tolerance = choose.choice([None, None, 0, 3, 40])
    joined = left.join_asof(right, by=keys, strategy=strategy, tolerance=tolerance)
    expected = [{"v": row["v"], "w": match(row, b, keys, strategy, tolerance)} for row in a]
    assert joined.select(["v", "w"]).to_arrow().to_pylist() == expected


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("market"), np.random.default_rng(1)
    for name, count in {"trades": 60_000, "quotes": 200_000}.items():
        columns = {
            "time": np.sort(numbers.choice(10**7, count, replace=False)).astype("datetime64[ms]"),
            "symbol": np.char.add("S", (numbers.zipf(1.3, count) % 500).astype(str)),
            "price": numbers.random(count),
        }
        pq.write_table(pa.table(columns), folder / f"{name}.parquet", row_group_size=9000)
    return folder / "trades.parquet", folder / "quotes.parquet"


@pytest.mark.parametrize("strategy", ["backward", "forward"])
@pytest.mark.parametrize("tolerance", [None, datetime.timedelta(seconds=30), "1m5s"])
def test_it_agrees_with_polars(ctx, market, strategy, tolerance):
    options = {"on": "time", "by": "symbol", "strategy": strategy, "tolerance": tolerance}
    trades, quotes = (ctx.read_sorted_parquet(path, "time") for path in market)
    left, right = map(pl.read_parquet, market)
    expected = left.join_asof(right, suffix="_2", check_sortedness=False, **options)
    assert trades.join_asof(quotes, **options).collect().equals(expected)
    assert ctx.last_run.bytes_spilled == 0


def test_waiting_rows_spill(ctx, market):
    trades, quotes = (ctx.read_sorted_parquet(path, "time") for path in market)
    joined = trades.join_asof(quotes.filter("symbol <> 'S1'"), by="symbol", strategy="nearest")
    expected = joined.collect()
    ctx.set_config("memory_limit", "200KB")
    assert joined.collect().equals(expected)
    assert ctx.last_run.bytes_spilled > 1_000_000


def test_channels_without_rows_hold_nobody_up(ctx, market):
    ctx.set_config("threads", 4)
    ctx.set_config("queue_bytes", 400_000)
    trades, quotes = (ctx.read_sorted_parquet(path, "time") for path in market)
    for left, right in [
        (trades.filter("symbol = 'S1'"), quotes),
        (quotes, trades.filter("symbol = 'S1'")),
    ]:
        assert left.join_asof(right, by="symbol").collect()["time"].is_sorted()
        assert ctx.last_run.bytes_spilled == 0


def test_one_computed_stream_can_feed_both_sides(each_ctx):
    rows = each_ctx.from_polars(pl.DataFrame({"t": range(3000)})).sort("t")
    rows = rows.with_columns_sql("t as v, t % 2 as k")
    joined = rows.filter("t >= 2900").join_asof(rows.filter("t % 10 < 2"), by="k")
    assert joined.collect()["v_2"].to_list() == [t - t % 10 + t % 2 for t in range(2900, 3000)]


@pytest.mark.parametrize("kind", ["", "left"])
@pytest.mark.parametrize(
    "condition",
    [
        "on a.k = b.k and a.t >= b.t",
        "on a.t > b.t and a.k = b.k",
        "on b.t >= a.t and b.k = a.k",
        "on a.t < b.t",
        "on a.k + 1 = b.k and a.t / 2 >= b.t - 0.25",
        "using (k, t)",
    ],
)
def test_sql_agrees_with_duckdb(each_ctx, kind, condition):
    choose = random.Random(5)
    keys = [0, 1, 2, None]
    a = pa.table({"k": choose.choices(keys, k=80), "t": choose.choices(range(60), k=80)})
    times = [*choose.sample(range(60), 39), None]
    b = pa.table({"k": choose.choices(keys, k=40), "t": times, "w": range(40)})
    query = f"select * from a asof {kind} join b {condition} order by all"
    each_ctx.register("a", a)
    each_ctx.register("b", b)
    assert each_ctx.sql(query).collect().rows() == duckdb.sql(query).fetchall()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("(i / 10)::decimal(9, 2)", "(i / 10)::float"),
        ("(i / 10)::decimal(9, 2)", "(i / 10)::decimal(9, 2)::decimal(38, 20)"),
        ("i % 2 = 1", "i % 2"),
        ("[i]", "[i::int]"),
        ("(i + 1152921504606846976)::hugeint", "i + 1152921504606846976"),
    ],
)
def test_equal_keys_of_different_types_match(ctx, left, right):
    ctx.set_config("threads", 4)
    query = f"""
        select a.t, b.t from (select {left} k, 0 z, i t from range(40) r(i)) a
        asof left join (select {right} k, 0 z, i t from range(40) r(i)) b using (k, z, t) order by 1
    """
    assert ctx.sql(query).collect().rows() == duckdb.sql(query).fetchall()


def test_keys_of_undeclared_types_match_or_are_refused(ctx):
    ctx.set_config("threads", 4)

    def matches(kind):
        left = ctx.from_arrow(pa.table({"k": range(9), "t": range(9)})).sort("t")
        right = pa.table({"k": pa.array(range(9)).cast(kind), "t": range(9), "v": range(9)})
        untyped = ctx.from_arrow(right).transform(lambda rows: rows, right.column_names)
        return left.join_asof(untyped.sort("t"), by="k").collect()["v"].to_list()

    assert matches(pa.int8()) == matches(pa.float64()) == list(range(9))
    with pytest.raises(tammar.QueryError, match="declare their types"):
        matches(pa.float32())


def test_sql_sorts_only_what_is_not_in_order(ctx, market, capsys):
    ctx.register("trades", ctx.read_sorted_parquet(market[0], "time"))
    ctx.register("quotes", ctx.read_sorted_parquet(market[1], "time"))
    ctx.sql("select * from trades asof join quotes using (symbol, time)").explain()
    assert "Sort" not in capsys.readouterr().out
    with pytest.raises(tammar.QueryError, match="exactly one of"):
        ctx.sql("select * from trades t asof join quotes q on t.symbol = q.symbol")


SIDES = """
    with a as (select nullif(i % 4, 3) k, nullif(i * 7 % 23, 5) t, i % 2 x from range(30) r(i)),
    b as (select nullif(i % 5, 3) k, nullif(i * 3, 6) t, i % 3 y from range(12) r(i))"""


@pytest.mark.parametrize(
    "query",
    [
        *(
            f"from a asof {kind} join b on a.k = b.k and a.t {test} b.t"
            for kind in ["right", "full", "semi", "anti"]
            for test in [">=", "<"]
        ),
        *(
            f"from a asof {kind} join b on a.t > b.t and {more}"
            for kind in ["", "left"]
            for more in ["y = 0", "x = 0", "x + y = 1", "a.k is not distinct from b.k"]
        ),
        "from a asof left join b on a.t::text <= b.t::text",
        "from a asof full join b using (k, t)",
    ],
)
def test_sql_has_every_kind_and_further_conditions(each_ctx, query):
    sql = f"{SIDES} {query} order by all"
    assert each_ctx.sql(sql).collect().rows() == duckdb.sql(sql).fetchall()


def test_sql_in_a_correlated_subquery(ctx):
    inner = "select sum(b.t) from (from a where x = {}) a asof join b on a.t >= b.t"
    sql = f"{SIDES} select ({inner.format('i')}) from range(3) r(i) order by i"
    expected = [duckdb.sql(f"{SIDES} {inner.format(i)}").fetchall()[0] for i in range(3)]
    assert ctx.sql(sql).collect().rows() == expected


def ordered(context, **columns):
    return context.from_arrow(pa.table(columns)).sort("t")


def test_ties_go_by_source_order(each_ctx):
    left, right = ordered(each_ctx, t=[5]), ordered(each_ctx, t=[5, 5], v=["a", "b"])
    assert left.join_asof(right).collect()["v"].item() == "b"
    assert left.join_asof(right, strategy="forward").collect()["v"].item() == "a"


def test_disorder_after_the_last_left_row_is_noticed(each_ctx, tmp_path):
    right = pa.table({"k": [1, 1], "t": [9, 2], "v": ["late", "early"]})
    pq.write_table(right, tmp_path / "right.parquet", row_group_size=1)
    stream = each_ctx.read_sorted_parquet(tmp_path, "t")
    with pytest.raises(tammar.DataError, match="9 comes before 2"):
        ordered(each_ctx, k=[1], t=[6]).join_asof(stream, by="k").collect()


def test_a_later_filter_does_not_change_the_match(each_ctx):
    right = ordered(each_ctx, t=[1, 8], v=["ok", "bad"])
    assert ordered(each_ctx, t=[10]).join_asof(right).filter("v = 'ok'").collect().is_empty()


@pytest.mark.parametrize(("time", "expected"), [(-1, None), (1, 1), (5000, 999)])
def test_either_side_may_end_first(ctx, time, expected):
    ctx.set_config("batch_rows", 1)
    ctx.set_config("queue_bytes", 2)
    right = ordered(ctx, t=range(1000), v=range(1000))
    assert ordered(ctx, t=[time]).join_asof(right).collect()["v"].item() == expected


def test_an_empty_side_keeps_its_columns(each_ctx):
    rows = ordered(each_ctx, t=[1, 2], v=[[1], [2, 3]])
    for none in (rows.filter("false"), rows.filter("t > 2")):
        assert rows.join_asof(none).collect().rows() == [(1, [1], None), (2, [2, 3], None)]
        assert none.join_asof(rows).collect().columns == ["t", "v", "v_2"]


def test_types_of_times_and_tolerances(each_ctx):
    def matches(left, right, tolerance):
        other = ordered(each_ctx, t=right, v=range(len(right)))
        joined = ordered(each_ctx, t=left).join_asof(other, tolerance=tolerance)
        return joined.collect()["v"].to_list()

    seconds, nanos = pa.timestamp("s"), pa.timestamp("ns")
    half = datetime.timedelta(milliseconds=500)
    assert matches(pa.array([1, 2], seconds), pa.array([5 * 10**8], nanos), half) == [0, None]
    assert matches(pa.array([7, 8], nanos), pa.array([0], nanos), pd.Timedelta(7)) == [0, None]
    days = [datetime.date(1969, 12, day) for day in (1, 2, 3)]
    assert matches(days, days[:1], datetime.timedelta(hours=47)) == [0, 0, None]
    assert matches(days, days[:1], "1d23h") == [0, 0, None]
    assert matches([0, 1, 2], [0], "1i") == [0, 0, None]
    assert matches([0, 1], [0], "0i") == [0, None]
    for text in ("1mo", "-1s", "999999999999w", "soon"):
        with pytest.raises(tammar.QueryError, match=f"tolerance must be .*, not '{text}'"):
            matches(days, days, text)
    assert matches([-1.5, -0.0, 0.6], [-2, 0], 0.5) == [0, 1, None]
    prices = [decimal.Decimal(text) for text in ("1.00", "1.29", "1.30")]
    assert matches(prices, prices[:1], 0.29) == [0, 0, None]
    assert matches([2**63 - 2], [-(2**63)], 2**63 - 1) == [None]
    with pytest.raises(tammar.QueryError, match="length of time"):
        matches([1], [1], half)
    with pytest.raises(tammar.QueryError, match="not on VARCHAR"):
        matches(["a"], ["a"], None)


class Rows:
    def __init__(self, **columns):
        self.rows = pa.table(columns)

    def get_own_state(self, channels):
        return {0: list(range(len(self.rows)))}

    def execute(self, channel, row):
        return None, self.rows.slice(row, 1)


def run_executor(context, trades, quotes):
    graph = tammar.TaskGraph(context)
    streams = {n: graph.new_input_reader_node(rows) for n, rows in enumerate((trades, quotes))}
    targets = dict.fromkeys(streams, tammar.TargetInfo(tammar.HashPartitioner("symbol")))
    sink = graph.new_blocking_node(streams, tammar.SortedAsofExecutor(), source_target_info=targets)
    graph.run()
    return sink.to_arrow().to_pydict()


def test_the_executor_of_task_graphs(each_ctx):
    trades = Rows(time=[1, 5], symbol=["a", "b"], size=[10, 20])
    joined = run_executor(each_ctx, trades, Rows(time=[2, 3], symbol=["b", "a"], size=[7, 8]))
    assert joined == {
        "time": [1, 5],
        "symbol": ["a", "b"],
        "size": [10, 20],
        "size_right": [None, 7],
    }
    with pytest.raises(tammar.DataError, match=r"right side .* 9 comes before 2"):
        run_executor(each_ctx, trades, Rows(time=[9, 2], symbol=["b", "b"]))


def test_a_dropped_copy_of_the_time_does_not_hide_it(each_ctx):
    right = ordered(each_ctx, t=range(-20_000, 0)).with_columns_sql("t as a").select(["a", "t"])
    right = right.rename({"t": "z"}).limit(10**9, offset=1).with_columns_sql("a * 2 as x")
    left = ordered(each_ctx, t=[-30, -20])
    joined = left.join_asof(right.select(["z", "x"]), left_on="t", right_on="z")
    assert joined.collect()["x"].to_list() == [-60, -40]


def test_a_function_on_an_idle_channel_holds_nobody_up(ctx):
    ctx.set_config("threads", 3)
    count = 600_000
    left = ordered(ctx, t=np.arange(count), k=np.zeros(count, int))
    right = ordered(ctx, t=np.arange(count), k=np.arange(count) % 9, v=np.arange(count))
    joined = left.join_asof(right, by="k").with_columns({"w": lambda frame: frame["v"]})
    assert joined.collect()["w"].is_sorted()
    assert ctx.last_run.bytes_spilled == 0
