"""Expressions that read other rows, against Polars and DuckDB."""

import math
import random
from datetime import date, datetime, timedelta

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from ordering_support import context_for
from polars.testing import assert_frame_equal

import tammar
from tammar import col

STREAMING = [
    "x.shift()",
    "s.shift(3, fill_value='-')",
    "n.shift(-2, fill_value=0.5)",
    "s.shift(70)",
    "n.diff(2)",
    "x.pct_change()",
    "x.cum_sum()",
    "n.cum_sum()",
    "x.cum_max()",
    "x.cum_min()",
    "s.cum_count()",
    "n.rolling_sum(3)",
    "x.rolling_mean(4, min_samples=2)",
    "x.rolling_min(3, min_samples=1)",
    "x.rolling_max(5, min_samples=1)",
    "n.rolling_std(4, min_samples=2)",
    "n.rolling_var(6, min_samples=3, ddof=0)",
    "y.rolling_sum_by('t', '7i')",
    "y.rolling_mean_by('t', '30i', min_samples=2, closed='both')",
    "y.rolling_max_by('t', '1i')",
    "y.rolling_std_by('t', '9i', min_samples=2)",
    "x.ewm_mean(span=5)",
    "n.ewm_mean(alpha=0.3, adjust=False, min_samples=2)",
    "n.ewm_mean(half_life=2, ignore_nulls=True)",
    "n.ewm_std(com=1.5)",
    "n.ewm_var(alpha=0.4, adjust=False, bias=True)",
    "s.forward_fill()",
    "x.forward_fill(2)",
    "s.backward_fill(1)",
    "n.backward_fill(3)",
    "x.backward_fill()",
    "n.interpolate()",
    "n.diff().abs().rolling_mean(3, min_samples=1).shift()",
]
SORTING = [
    "x.rank()",
    "n.rank('min', descending=True)",
    "s.rank('dense')",
    "n.rank('ordinal')",
    "x.rank('max')",
    "n.cum_sum(reverse=True)",
    "n.rolling_mean(4, min_samples=1, center=True)",
    "n.rolling_median(3, min_samples=1)",
    "y.rolling_sum_by('t', '7i', closed='left')",
]
AGGREGATES = [
    *(f"x.{name}()" for name in ("sum", "mean", "min", "max", "count", "len", "first")),
    *(f"n.{name}()" for name in ("std", "var", "median", "n_unique", "last")),
    "(n - n.mean()).abs().max()",
    "n.diff().sum()",
]


def ticks(choose, most=150):
    count = choose.choice([0, 1, most // 5, most, most])
    span, keys = choose.choice([5, 100, 1000]), choose.choice([1, 3, 30])

    def some(*values):
        return [choose.choice(values) for _ in range(count)]

    columns = {
        "t": pa.array(sorted(choose.randint(-span, span) for _ in range(count)), pa.int64()),
        "k": pa.array(some(None, *(f"a long symbol {n}" for n in range(keys))), pa.string()),
        "x": pa.array(some(None, None, math.nan, *(n / 4 for n in range(1, 30))), pa.float64()),
        "y": pa.array(some(1.5, -2.0, 8.25), pa.float64()),
        "n": pa.array(some(None, None, *range(-3, 9)), pa.int32()),
        "s": pa.array(some(None, "a", "b", "text that is not short"), pa.string()),
    }
    return pa.table(columns)


def in_order(ctx, choose, table, folder, name="ticks"):
    pq.write_table(table, folder / f"{name}.parquet", row_group_size=choose.choice([3, 20, 1000]))
    if choose.random() < 0.25:
        return ctx.from_arrow(table).sort("t")
    return ctx.read_sorted_parquet(folder / f"{name}.parquet", "t")


def built(texts, column, keys=()):
    values = [eval(text, {name: column(name) for name in "xyns"}) for text in texts]
    return {
        text: value.over(keys) if keys else value for text, value in zip(texts, values, strict=True)
    }


def assert_same(found, wanted):
    assert_frame_equal(found, wanted, check_dtypes=False, abs_tol=1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_against_polars(seed, cluster_of, tmp_path):
    choose = random.Random(seed)
    table, keys = ticks(choose), choose.choice([(), ["k"], ["k"], ["k", "y"]])
    stream = in_order(context_for(choose, cluster_of), choose, table, tmp_path)
    texts = choose.sample(STREAMING, 12) + choose.sample(SORTING + AGGREGATES, seed % 2 * 5)
    wanted = pl.from_arrow(table).with_columns(**built(texts, pl.col, keys))
    assert_same(stream.with_columns(built(texts, col, keys)).collect(), wanted)


@pytest.mark.parametrize("seed", range(12))
def test_sorted_windows_with_different_keys(seed, cluster_of, tmp_path):
    choose = random.Random(seed)
    table = ticks(choose)
    stream = in_order(context_for(choose, cluster_of), choose, table, tmp_path)
    texts = choose.sample(SORTING + AGGREGATES, 8)
    keys = [choose.choice([(), ["k"], ["y"], ["k", "y"]]) for _ in texts]

    def features(column):
        return {
            text: built([text], column, key)[text] for text, key in zip(texts, keys, strict=True)
        }

    wanted = pl.from_arrow(table).with_columns(**features(pl.col))
    assert_same(stream.with_columns(features(col)).collect(), wanted)


@pytest.mark.parametrize("workers", [0, 2])
def test_sorted_windows_use_all_channels_and_restore_the_order_once(workers, cluster_of, tmp_path):
    t = pl.int_range(100_000)
    table = pl.select(t=t, k=t * t % 1009, x=t * 7919 % 101 / 4, n=t % 13)
    table.write_parquet(tmp_path / "a.parquet", row_group_size=10_000)
    ctx = tammar.Context(cluster_of(workers) if workers else None)
    ctx.set_config("threads", 2)
    texts = ["x.mean()", "x.std()", "x.rank()", "n.rank('dense')", "n.rank('ordinal')"]
    stream = ctx.read_sorted_parquet(tmp_path / "a.parquet", "t")
    found = stream.with_columns(built(texts, col, ["k"])).collect()
    assert_same(found, table.with_columns(**built(texts, pl.col, ["k"])))
    operators = ctx.last_run.operators
    windows = [op for op in operators if op.description.startswith("Window")]
    assert len(windows) > 1
    assert all(op.channels > 1 for op in windows)
    assert sum(op.description == "Number rows" for op in operators) == 1


@pytest.mark.parametrize("text", STREAMING + SORTING + AGGREGATES)
def test_a_frame_goes_by_its_own_order(text, each_ctx):
    table = ticks(random.Random(5))
    assert table.num_rows > 100
    wanted = pl.from_arrow(table).with_columns(**built([text], pl.col, ["k"]))
    found = each_ctx.from_arrow(table).with_columns(built([text], col, ["k"]))
    assert_same(found.collect(), wanted)


@pytest.mark.parametrize("keys", [(), ["k"]], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_long_gaps_wait_on_disk(ctx, seed, keys, tmp_path):
    choose, count = random.Random(seed), 3000
    owners = choose.choices(range(4), k=count)

    def with_gaps(value):
        """The last key of the odd seeds never has a value."""
        silent = [range(start, start + 500) for start in choose.sample(range(count), 3)]
        is_null = [
            any(t in gap for gap in silent) or choose.random() < 0.3 or owners[t] == 4 - seed % 2
            for t in range(count)
        ]
        return [None if is_null[t] else value(t) for t in range(count)]

    columns = {"n": with_gaps(lambda t: t * t % 97), "s": with_gaps("a long text {}".format)}
    table = pa.table({"t": range(count), "k": owners, **columns})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=200)
    ctx.set_config("batch_rows", 2)
    ctx.set_config("memory_limit", choose.choice(["1B", "1GB"]) if seed else "1B")
    texts = ["n.backward_fill()", "s.backward_fill()", "n.interpolate()"]
    found = ctx.read_sorted_parquet(tmp_path / "a.parquet", "t").with_columns(
        built(texts, col, keys)
    )
    assert_same(found.collect(), pl.from_arrow(table).with_columns(**built(texts, pl.col, keys)))
    assert seed > 0 or ctx.last_run.bytes_spilled > 0


def test_one_pass_needs_no_sort(ctx, tmp_path, capsys):
    pq.write_table(ticks(random.Random(5)), tmp_path / "a.parquet")
    stream = ctx.read_sorted_parquet(tmp_path / "a.parquet", "t")
    stream.with_columns(built(STREAMING, col, ["k"])).filter("k = 'x'").explain()
    plan = capsys.readouterr().out
    assert "Sort" not in plan and "Window" not in plan and "where k = 'x'" in plan


@pytest.mark.parametrize("seed", range(10))
def test_groups_follow_the_order(seed, cluster_of, tmp_path):
    choose = random.Random(seed)
    table, texts = ticks(choose), [*AGGREGATES, "s.implode()"]
    stream = in_order(context_for(choose, cluster_of), choose, table, tmp_path)
    wanted = pl.from_arrow(table).group_by("k").agg(**built(texts, pl.col))
    assert_same(stream.groupby("k").agg(**built(texts, col)).collect().sort("k"), wanted.sort("k"))
    if table.num_rows:
        wanted = pl.from_arrow(table).select(**built(AGGREGATES, pl.col))
        assert_same(stream.select(**built(AGGREGATES, col)).collect(), wanted)


@pytest.mark.parametrize("value", [datetime(2024, 1, 1), date(2024, 1, 1), timedelta(1), "1"])
def test_interpolate_refuses_what_is_no_number(ctx, value):
    stream = ctx.from_arrow(pa.table({"x": [value, None, value]}))
    with pytest.raises(tammar.QueryError, match="interpolate works only on numbers, not on"):
        stream.select(col("x").interpolate()).collect()


def test_order_by_and_its_absence(ctx):
    table = ticks(random.Random(5))
    joined = ctx.from_arrow(table).union(ctx.from_arrow(table.slice(0, 0)))
    with pytest.raises(tammar.QueryError, match="needs them in an order"):
        joined.with_columns(before=col("x").shift())
    frame = pl.from_arrow(table).with_columns(id=(pl.int_range(pl.len()) * 37) % 151)

    def features(column):
        values = column("n").ewm_mean(alpha=0.5), column("n").cum_sum(), column("s").first()
        return {str(i): it.over("k", order_by="id") for i, it in enumerate(values)}

    found = ctx.from_polars(frame).with_columns(features(col)).collect()
    assert_same(found, frame.with_columns(**features(pl.col)))


@pytest.mark.parametrize("size", ["90m", "2d", "1mo", timedelta(hours=30)])
@pytest.mark.parametrize(
    "kind", [pl.Datetime("us"), pl.Datetime("ns"), pl.Datetime("ms", "Europe/Paris"), pl.Date]
)
def test_rolling_by_times(size, kind, ctx):
    times = pl.datetime_range(datetime(2024, 9, 10), datetime(2024, 10, 30), "270m", eager=True)
    frame = pl.DataFrame({"t": times.cast(kind), "n": range(len(times))})
    found = ctx.from_polars(frame).sort("t").select(col("n").rolling_sum_by("t", size))
    assert_same(found.collect(), frame.select(pl.col("n").rolling_sum_by("t", size)))


WINDOWS = """
    sum(n) over w a, avg(y) over w b, count(x) over w c, min(x) over w d, max(n) over w e,
    stddev_pop(n) over w f, count(*) over w g, sum(n::decimal(9, 2)) over w h,
    sum(n::bigint * 900000000000000000) over w i"""


@pytest.mark.parametrize("seed", range(12))
def test_sql_windows_stream(seed, cluster_of, tmp_path, capsys):
    choose = random.Random(seed)
    table = ticks(choose)
    times = table["t"].to_pylist()
    times[len(times) * 9 // 10 :] = [None] * (len(times) - len(times) * 9 // 10)
    table = table.set_column(0, "t", pa.array(times, pa.int64()))
    table = table.append_column("id", pa.array(range(len(times)), pa.int64()))
    ctx = context_for(choose, cluster_of)
    ctx.register("ticks", in_order(ctx, choose, table, tmp_path))
    frame = choose.choice(["", "range 6 preceding", "range current row", "rows 3 preceding"])
    query = f"select id, {WINDOWS} from ticks window w as (partition by k order by t{{}} {frame})"
    oracle = query.format(", id" if "rows" in frame else "") + " order by id"
    wanted = duckdb.from_arrow(table).query("ticks", oracle).pl()
    found = ctx.sql(query.format(""))
    assert_same(*(it.select(pl.all().cast(pl.Float64)) for it in (found.collect(), wanted)))
    found.explain()
    assert "Window" not in capsys.readouterr().out


def test_over_in_sql_snippets(ctx):
    rows = ctx.from_arrow(pa.table({"k": [1, 2, 1, 1], "v": [5, 6, 3, 4]}))
    added = rows.with_columns_sql(
        "lag(v) over (partition by k) a, rank() over (order by v desc) b, v - sum(v) over () c"
    )
    assert added.filter("b < max(b) over ()").collect().rows() == [
        (1, 5, None, 2, -13),
        (2, 6, None, 1, -12),
        (1, 4, 3, 3, -14),
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(f"x.{name}()" for name in ("floor", "ceil", "sqrt", "exp", "log", "log10", "log1p")),
        *(f"x.{name}()" for name in ("sin", "cos", "tan", "tanh")),
        *(f"x.{name}()" for name in ("is_nan", "is_finite", "is_infinite")),
        *("n.sign()", "x.log(3)", "y.pow(2)", "x.clip(1, 2)", "n.clip(None, 2)", "x.fill_nan(0)"),
        *(f"s.str.{it}" for it in ("len_chars()", "len_bytes()", "strip_chars('at')", "reverse()")),
        *(f"s.str.{it}" for it in ("extract('(n.t)')", "pad_start(3, '-')", "pad_end(2)")),
        *(f"s.str.split('t').list.{it}" for it in ("len()", "first()", "last()", "join('+')")),
        *(f"s.str.split(' ').list.{it}" for it in ("sort()", "reverse()", "contains('is')")),
        *(f"s.str.split(' ').list.slice({it})" for it in ("1", "-2", "0, 2", "-3, 1", "9")),
    ],
)
def test_everyday_methods(text, ctx):
    table = ticks(random.Random(5))
    found = ctx.from_arrow(table).select(list(built([text], col).values()))
    assert_same(found.collect(), pl.from_arrow(table).select(built([text], pl.col).values()))


@pytest.mark.parametrize("kind", [pl.UInt8, pl.UInt32, pl.UInt64, pl.Int8])
def test_unsigned_numbers_and_booleans(kind, ctx):
    frame = pl.DataFrame({"n": pl.Series([5, 3, None, 100, 1], dtype=kind)})
    texts = ["n.diff()", "n.pct_change()", "(n > 3).mean()", "(n > 3).rolling_mean(2)"]
    found = ctx.from_polars(frame).with_columns(built(texts, col)).collect()
    assert_same(found, frame.with_columns(**built(texts, pl.col)))


def test_groups_of_a_plain_scan_follow_its_files(each_ctx, tmp_path):
    table, texts = ticks(random.Random(5)), ["x.first()", "n.last()", "s.implode()"]
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=5)
    found = each_ctx.read_parquet(tmp_path).groupby("k").agg(**built(texts, col)).collect()
    wanted = pl.from_arrow(table).group_by("k").agg(**built(texts, pl.col))
    assert_same(found.sort("k"), wanted.sort("k"))


def test_lists_structs_and_dates(ctx):
    rows = ctx.from_polars(pl.DataFrame({"v": [[1, None, 4], [], None], "d": ["02/03/2024"] * 3}))
    items = col("v").list
    pair = tammar.struct("d", total=items.sum())
    values = [pair.struct.field("total"), col("d").str.to_date("%d/%m/%Y")]
    found = rows.select(values, a=items.mean(), b=items.min(), c=items.max(), e=items.get(5))
    day = date(2024, 3, 2)
    assert found.collect().rows() == [
        (5, day, 2.5, 1, 4, None),
        (0, day, None, None, None, None),
        (None, day, None, None, None, None),
    ]


@pytest.mark.parametrize("keep", ["first", "last", "none"])
def test_unique(keep, each_ctx):
    table = ticks(random.Random(5))
    wanted = pl.from_arrow(table).unique(["k", "x"], keep=keep, maintain_order=True)
    assert_same(each_ctx.from_arrow(table).unique(["k", "x"], keep=keep).collect(), wanted)


def test_sample_describe_and_pandas(each_ctx, ctx):
    numbers = pa.table({"n": range(2000)})
    picked = [it.from_arrow(numbers).sample(50, seed=1).collect() for it in (each_ctx, ctx)]
    assert picked[0].equals(picked[1]) and picked[0]["n"].n_unique() == 50
    assert 500 < picked[0]["n"].mean() < 1500
    assert 400 < ctx.from_arrow(numbers).sample(fraction=0.25, seed=2).count().item() < 600
    assert ctx.from_arrow(numbers).head(3).to_pandas()["n"].tolist() == [0, 1, 2]
    table = ticks(random.Random(5))
    assert_same(each_ctx.from_arrow(table).describe(), pl.from_arrow(table).describe())
