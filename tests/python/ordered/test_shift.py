import random

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from window_support import KEYS, events, in_files, random_context, with_a_kill

import tammar

DISTANCES = [1, -1, 2, -3, 40, -40]


def check(stream, table, n, by, fill_value=None, columns=None):
    moved = pl.exclude("t", *by) if columns is None else pl.col(columns)
    shifted = moved.shift(n, fill_value=fill_value)
    wanted = pl.from_arrow(table).with_columns(shifted.over(by) if by else shifted)
    assert_frame_equal(stream.shift(n, by or None, fill_value, columns=columns).collect(), wanted)


@pytest.mark.parametrize("n", DISTANCES)
@pytest.mark.parametrize("by", KEYS, ids="+".join)
def test_against_polars(n, by, tmp_path):
    choose = random.Random(f"{n} {by}")
    table = events(400, seed=n)
    table = table.append_column("pair", pa.array([[i, None] for i in range(400)]))
    stream = in_files(random_context(choose), table, tmp_path)
    check(stream, table, n, by)
    check(stream, table, n, by, fill_value=-1, columns=["n", "x", "t"])


@pytest.mark.parametrize("n", [2, -2])
@pytest.mark.parametrize("workers", [1, 2, 3])
def test_on_workers(n, workers, cluster_of, tmp_path):
    choose = random.Random(f"{n} {workers}")
    table = events(400, workers)
    stream = in_files(random_context(choose, cluster_of(workers)), table, tmp_path)
    check(stream, table, n, choose.choice(KEYS), fill_value=0, columns=["id", "x"])


def test_with_a_killed_worker(tmp_path):
    table = events(1500, seed=9)
    with tammar.LocalCluster(2) as cluster:
        for n in (3, -3):
            context = with_a_kill(cluster, step=25)
            check(in_files(context, table, tmp_path), table, n, ["s", "k"])
            assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)


@pytest.mark.parametrize(
    ("n", "values"), [(0, ["a", "b"]), (2**63 - 1, ["-", "-"]), (-(2**63), ["-", "-"])]
)
def test_extreme_distances(n, values, ctx):
    stream = ctx.from_arrow(pa.table({"t": [1, 2], "v": ["a", "b"]})).sort("t")
    assert stream.shift(n, fill_value="-").collect()["v"].to_list() == values


def test_no_rows(each_ctx, tmp_path):
    table = events(20, seed=1)
    check(in_files(each_ctx, table, tmp_path).filter("id % 2 = 5"), table.slice(0, 0), -1, ["k"])


def test_a_later_filter_does_not_change_the_neighbours(ctx):
    stream = ctx.from_arrow(pa.table({"t": [1, 2, 3], "v": [10, 20, 30]})).sort("t")
    assert stream.shift(1).filter("t <> 2").collect().rows() == [(1, None), (3, 20)]


def test_the_order_survives(each_ctx, tmp_path, capsys):
    table = events(300, seed=2)
    later = in_files(each_ctx, table, tmp_path).shift(-1, "k", columns="x")
    wanted = pl.from_arrow(table).with_columns(pl.col("x").shift(-1).over("k"))
    check(later, wanted.to_arrow(), 2, ["s"])
    window = tammar.SlidingWindow("t", None, 5, {"top": "max(x)"})
    later.windowed_transform(window, tammar.OnEventTrigger()).explain()
    assert "Sort " not in capsys.readouterr().out


def test_the_columns_of_any_order_stay(each_ctx):
    table = pa.table({"a": ["x", "y", "x"], "t": [2, 9, 1], "v": [1, 2, 3]})
    stream = each_ctx.from_arrow(table).sort(["a", "t"], descending=[True, False])
    rows = [("y", 9, None), ("x", 1, None), ("x", 2, 2)]
    assert stream.shift(1).shift(1).collect().rows() == rows


def test_rows_behind_one_that_waits_spill(ctx):
    ctx.set_config("threads", 1)
    ctx.set_config("batch_rows", 64)
    ctx.set_config("memory_limit", "100KB")
    keys = [-t if t % 997 == 0 else 1 + t % 3 for t in range(40_000)]
    table = pa.table({"t": range(40_000), "k": keys, "v": range(40_000)})
    check(ctx.from_arrow(table).sort("t"), table, -1, ["k"])
    (shift,) = (op for op in ctx.last_run.operators if op.description.startswith("Shift"))
    assert shift.peak_bytes < 200_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 1.5}, "n must be a whole number"),
        ({"n": 1, "by": "u"}, "unknown column 'u'"),
        ({"n": 1, "columns": "u"}, "unknown column 'u'"),
        ({"n": 1, "columns": []}, "at least one"),
        ({"n": 1, "fill_value": 0}, "does not fit 's'"),
        ({"n": 1, "fill_value": 0.5, "columns": "v"}, "does not fit 'v'"),
        ({"n": 1, "fill_value": tammar.col("v")}, "must be a constant"),
    ],
)
def test_bad_arguments(arguments, message, ctx):
    stream = ctx.from_arrow(pa.table({"t": [1], "v": [1], "s": ["a"]})).sort("t")
    with pytest.raises(tammar.QueryError, match=message):
        stream.shift(**arguments)


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_column_of_the_null_type_takes_the_fill(each_ctx, is_declared):
    stream = each_ctx.from_arrow(pa.table({"t": [1, 2, 3], "v": pa.nulls(3)}))
    if not is_declared:
        stream = stream.transform(lambda rows: rows, ["t", "v"])
    shifted = stream.sort("t").shift(1, fill_value="-")
    assert shifted.collect()["v"].to_list() == ["-", None, None]
    assert shifted.filter("v = '-'").collect().rows() == [(1, "-")]
