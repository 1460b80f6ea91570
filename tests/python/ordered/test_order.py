import datetime
import random
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from ordering_support import SEEDS, Recorder, by_time, context_for, random_rows, sorted_stream

import tammar
from tammar import col


def in_key_order(records, stream=0):
    """Each key's values as they arrived, which must have been at one channel."""
    values, channels = {}, {}
    for row in sorted(records, key=lambda row: row["turn"]):
        assert channels.setdefault(row["k"], row["channel"]) == row["channel"]
        if row["stream"] == stream:
            values.setdefault(row["k"], []).append(row["v"])
    return values


def grouped(rows):
    values = {}
    for row in rows:
        values.setdefault(row["k"], []).append(row["v"])
    return values


def lengths(frame):
    return frame["v"].str.len_bytes()


@pytest.mark.parametrize("seed", SEEDS)
def test_order_survives_filters_projections_and_unions(seed, cluster_of, tmp_path):
    choose = random.Random(seed)
    context = context_for(choose, cluster_of)
    first, a = sorted_stream(context, choose, random_rows(choose, "v"), "v", tmp_path)
    second, b = sorted_stream(context, choose, random_rows(choose, "w"), "w", tmp_path)
    stream = first.filter("j = 1").union(second.rename({"w": "v"}))
    stream = stream.with_columns({"n": lengths}, foldable=seed % 2).select(["v", "n"])
    assert isinstance(stream, tammar.OrderedStream)
    rows = [row for row in a if row["j"] == 1] + [{**row, "v": row["w"]} for row in b]
    expected = [{"v": row["v"], "n": len(row["v"])} for row in by_time(rows)]
    assert stream.to_arrow().to_pylist() == expected
    context.set_config("_faults", [])
    assert first.limit(5, offset=2).to_arrow().to_pylist() == a[2:7]
    assert first.with_columns({"n": lengths}).collect()["v"].to_list() == [row["v"] for row in a]


@pytest.mark.parametrize("seed", SEEDS)
def test_an_executor_gets_each_keys_rows_in_order(seed, cluster_of, tmp_path):
    choose = random.Random(100 + seed)
    context = context_for(choose, cluster_of)
    stream, rows = sorted_stream(context, choose, random_rows(choose, "v"), "v", tmp_path)
    if seed % 3 == 0:
        seen = stream.stateful_transform(Recorder(), Recorder.SCHEMA, ["k", "v"]).to_arrow()
        assert seen["v"].to_pylist() == [row["v"] for row in rows]
    else:
        seen = stream.stateful_transform(Recorder(), Recorder.SCHEMA, ["v"], by="k").to_arrow()
        assert in_key_order(seen.to_pylist()) == grouped(rows)


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_cogroup_brings_both_sides_keys_together(seed, cluster_of, tmp_path):
    choose = random.Random(200 + seed)
    context = context_for(choose, cluster_of)
    left, a = sorted_stream(context, choose, random_rows(choose, "v"), "v", tmp_path)
    b = [{"k": row["k"], "v": row["v"]} for row in random_rows(choose, "v")]
    right = context.from_polars(pl.DataFrame(b, {"k": pl.String, "v": pl.String}))
    pairs = left.groupby("k").cogroup(right.groupby("k"), Recorder(), Recorder.SCHEMA, ["v"])
    seen = pairs.to_arrow().to_pylist()
    assert in_key_order(seen) == grouped(a)
    unordered = {key: sorted(values) for key, values in in_key_order(seen, 1).items()}
    assert unordered == {key: sorted(values) for key, values in grouped(b).items()}


def test_cogroup_matches_keys_of_different_widths(each_ctx):
    sides = [pa.table({"k": pa.array(range(-20, 20), t), "v": ["x"] * 40}) for t in ("i1", "i8")]
    left, right = (each_ctx.from_arrow(side).groupby("k") for side in sides)
    schema = pa.schema({name: pa.int64() for name in Recorder.SCHEMA[:-1]} | {"v": pa.string()})
    seen = left.cogroup(right, Recorder(), schema).to_arrow().to_pylist()
    assert in_key_order(seen, 0) == in_key_order(seen, 1) == {k: ["x"] for k in range(-20, 20)}
    with pytest.raises(tammar.QueryError, match="same keys"):
        left.cogroup(each_ctx.from_arrow(sides[0]).groupby("v"), Recorder(), schema)


VALUES = {
    "text": ["", "a common prefix 1", "a common prefix 2", "b", "é"],
    "floats": [float("-inf"), -1.5, 0.0, 1e300, float("inf")],
    "dates": [datetime.date(year, 1, 1) for year in (1, 1969, 1970, 2024, 9999)],
    "unsigned": pa.array([0, 1, 2**63, 2**63 + 1, 2**64 - 1], pa.uint64()),
}


@pytest.mark.parametrize("kind", VALUES)
def test_files_of_any_type_are_merged(each_ctx, tmp_path, kind):
    values = pa.array(VALUES[kind])
    for name, rows in {"a": [2, 3], "b": [0, 1, 3, 4], "c": [1, 2]}.items():
        pq.write_table(pa.table({"x": values.take(rows)}), tmp_path / f"{name}.parquet")
    merged = each_ctx.read_sorted_parquet(tmp_path, "x", name_col="file").to_arrow()
    assert merged["x"].combine_chunks() == values.take([0, 1, 1, 2, 2, 3, 3, 4])
    assert "".join(merged["file"].to_pylist()) == "bbcacabb"


def test_a_union_merges_by_the_keys_that_both_sorts_share(each_ctx):
    choose = random.Random(1)
    frames = [
        pl.DataFrame({"a": choose.choices([1, 2, None], k=40), "b": choose.choices("xyz", k=40)})
        for _ in range(2)
    ]
    order = {"descending": [True, False], "nulls_last": False}
    first, second = (each_ctx.from_polars(frame).sort(["a", "b"], **order) for frame in frames)
    assert first.union(second).collect().equals(pl.concat(frames).sort(["a", "b"], **order))
    assert not isinstance(first.union(second.sort("b")), tammar.OrderedStream)


@pytest.mark.parametrize("rows_in_a_group", [1, 2, 3, 100])
@pytest.mark.parametrize("others", [[], [0], [4]])
def test_disorder_names_the_file_and_both_values(each_ctx, tmp_path, rows_in_a_group, others):
    bad = pa.table({"t": [1, 2, 5, 3, 6, 7]})
    pq.write_table(bad, tmp_path / "bad.parquet", row_group_size=rows_in_a_group)
    pq.write_table(pa.table({"t": pa.array(others, pa.int64())}), tmp_path / "good.parquet")
    with pytest.raises(tammar.DataError, match=r"bad.parquet' is not sorted by 't': 5 .* 3"):
        each_ctx.read_sorted_parquet(tmp_path, "t").collect()


@pytest.mark.parametrize("names", ["aa", "aba", "baa"])
def test_a_file_that_is_listed_twice_is_refused(ctx, tmp_path, names):
    for name in "ab":
        pq.write_table(pa.table({"t": [1, 2]}), tmp_path / f"{name}.parquet")
    with pytest.raises(tammar.QueryError, match=r"a.parquet' is listed twice"):
        ctx.read_sorted_parquet([tmp_path / f"{name}.parquet" for name in names], "t")


def test_a_filter_cannot_hide_that_files_overlap(each_ctx, tmp_path):
    pq.write_table(pa.table({"t": [1, 100, 2]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"t": [50]}), tmp_path / "b.parquet")
    with pytest.raises(tammar.DataError, match="100 comes before 2"):
        each_ctx.read_sorted_parquet(tmp_path, "t").filter("t <> 2").collect()


@pytest.mark.parametrize("stride", [1, 5, 1000])
def test_sorted_csv(each_ctx, tmp_path, stride):
    Path(tmp_path / "b.csv").write_text("t,v\n1,a\n3,b\n3,c\n")
    Path(tmp_path / "a.csv").write_text("v,t\nd,4\ne,9\n")
    Path(tmp_path / "c.csv").write_text("t,v\n5,f\n")
    stream = each_ctx.read_sorted_csv(tmp_path, "t", has_header=True, stride=stride)
    assert (stream.sorted, repr(stream)) == ({"t": "stride"}, "OrderedStream[v,t]")
    assert "".join(stream.collect()["v"]) == "abcdfe"
    Path(tmp_path / "c.csv").write_text("t,v\n5,f\n,g\n6,h\n")
    with pytest.raises(tammar.DataError, match=r"c.csv' is not sorted by 't': .*NULL.* 6"):
        each_ctx.read_sorted_csv(tmp_path, "t", has_header=True, stride=stride).collect()


def test_unordered_operators_take_ordered_rows(each_ctx, tmp_path):
    pq.write_table(pa.table({"t": range(100)}), tmp_path / "a.parquet", row_group_size=7)
    stream = each_ctx.read_sorted_parquet(tmp_path, "t").with_columns({"k": col("t") % 3})
    assert stream.agg_sql("count(*) as n").collect().item() == 100
    assert stream.join(stream, on="t").agg_sql("sum(k_2) as n").collect().item() == 99
    by_key = sorted(range(100), key=lambda t: t % 3)
    assert stream.sort("k").collect()["t"].to_list() == by_key
    assert stream.compute().to_df()["t"].to_list() == list(range(100))
    assert [t for batch in stream.to_batches() for t in batch["t"].to_pylist()] == list(range(100))


def through_user_code(context, **columns):
    stream = context.from_arrow(pa.table(columns))
    return stream.transform(lambda frame: frame, stream.schema).sort("t")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([2, 10], [1.5, 11.5], [1.5, 2, 10, 11.5]),
        (pa.array([3], pa.int32()), [1, 2**40], [1, 3, 2**40]),
        ([None], ["a"], ["a", None]),
        ([[1, 2], [3]], [[1], [1, 2, 0]], [[1], [1, 2], [1, 2, 0], [3]]),
    ],
)
def test_a_union_settles_types_that_user_code_gives(each_ctx, first, second, expected):
    both = through_user_code(each_ctx, t=first).union(through_user_code(each_ctx, t=second))
    assert both.collect()["t"].to_list() == expected


def test_a_union_keeps_the_ties_of_one_inside_it(each_ctx):
    a, b, c = (
        each_ctx.from_arrow(pa.table({"t": [0, 0], "j": j})) for j in ([2, 4], [1, 3], [6, 5])
    )
    merged = a.sort(["t", "j"]).union(b.sort(["t", "j"])).union(c.sort("t"))
    assert merged.collect()["j"].to_list() == [1, 2, 3, 4, 6, 5]


def test_a_null_comes_after_the_greatest_integer(each_ctx, tmp_path):
    greatest = 2**63 - 1
    pq.write_table(pa.table({"t": [1, None]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"t": [2, greatest]}), tmp_path / "b.parquet")
    merged = each_ctx.read_sorted_parquet(tmp_path, "t").collect()
    assert merged["t"].to_list() == [1, 2, greatest, None]
    pq.write_table(pa.table({"t": [None, greatest]}), tmp_path / "a.parquet")
    with pytest.raises(tammar.DataError, match="not sorted"):
        each_ctx.read_sorted_parquet(tmp_path / "a.parquet", "t").collect()


@pytest.mark.parametrize("threads", [2, 3])
def test_operators_after_overlapping_windows_see_one_order(ctx, threads):
    ctx.set_config("threads", threads)
    ctx.set_config("batch_rows", 3)
    choose = random.Random(0)
    columns = {"t": sorted(choose.choices(range(900), k=900))}
    columns |= {"k": choose.choices(range(4), k=900), "v": choose.choices(range(100), k=900)}
    done = tammar.OnCompletionTrigger()
    hops = tammar.HoppingWindow("t", "k", 1, 4, {"v": "last(v)"})
    windows = ctx.from_arrow(pa.table(columns)).sort("t").windowed_transform(hops, done)
    stored = ctx.from_arrow(windows.to_arrow()).sort("t")
    events = [("x", "v < 60"), ("y", "v > x.v")]
    counts = tammar.TumblingWindow("t", "v", 5, {"n": "count(*)"})
    for step in (
        lambda rows: rows.pattern_recognize("t", events, 5, "k"),
        lambda rows: rows.windowed_transform(counts, done).shift(1),
    ):
        assert step(windows).to_arrow() == step(stored).to_arrow()


def test_a_join_on_the_sort_key_maintains_it(each_ctx):
    left = each_ctx.from_arrow(pa.table({"a": [3, 1, 2]}))
    right = each_ctx.from_arrow(pa.table({"t": [2, 3, 1]})).sort("t")
    joined = left.join(right, left_on="a", right_on="t", maintain_sort_order="right")
    assert (joined.sorted, joined.collect()["a"].to_list()) == ({"a": "stride"}, [1, 2, 3])
