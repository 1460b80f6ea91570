"""Users' functions and classes: what they get, how often they run, and batches for training."""

import functools
import os
import threading
import time

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar
from tammar import col


def numbers(ctx, folder, count=1000):
    if not (folder / "n.parquet").exists():
        pq.write_table(pa.table({"n": range(count)}), folder / "n.parquet", row_group_size=100)
    return ctx.read_parquet(folder / "n.parquet")


@pytest.mark.parametrize("workers", [0, 2])
def test_a_class_is_constructed_once_in_each_process(workers, cluster_of, tmp_path):
    class Model:
        def __init__(self, folder):
            with open(folder / "loads", "a") as log:
                print(os.getpid(), file=log)

        def __call__(self, frame):
            return frame["n"] * 2

    ctx = tammar.Context(cluster_of(workers) if workers else None)
    ctx.set_config("threads", 3)
    scored = numbers(ctx, tmp_path).with_columns(
        m=functools.partial(Model, tmp_path), batch_rows=10
    )
    assert [scored.sum("m").item() for _ in range(2)] == [999_000] * 2
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) and (str(os.getpid()) in loads) == (workers == 0)


@pytest.mark.parametrize("is_ordered", [False, True])
def test_exact_batches_and_a_bound_on_concurrency(is_ordered, ctx, tmp_path):
    ctx.set_config("threads", 4)
    ctx.set_config("batch_rows", 5)
    sizes, inside, lock = [], [], threading.Lock()

    def measure(frame):
        with lock:
            inside.append(None)
            sizes.append((len(frame), len(inside)))
        time.sleep(0.002)
        inside.pop()
        return frame

    rows = numbers(ctx, tmp_path)
    rows = rows.sort("n") if is_ordered else rows
    found = rows.transform(measure, ["n"], batch_rows=32, concurrency=2).collect()["n"].to_list()
    assert (found if is_ordered else sorted(found)) == list(range(1000))
    assert max(sizes)[0] == 32 and max(at_once for _, at_once in sizes) <= 2
    assert sum(size < 32 for size, _ in sizes) <= (1 if is_ordered else 4)


def test_a_tag_that_no_worker_carries(ctx, tmp_path):
    with pytest.raises(tammar.QueryError, match="no machine carries"):
        numbers(ctx, tmp_path).transform(lambda it: it, ["n"], worker_tag="gpu")


def test_matrices_go_in_and_out(each_ctx):
    images = np.arange(60, dtype=np.float32).reshape(10, 3, 2)
    rows = each_ctx.from_arrow({"id": np.arange(10), "image": images})
    added = rows.with_columns(total=lambda it: it["image"].sum(axis=1), batch_format="numpy")
    swapped = added.transform(lambda it: {"v": it["total"][:, ::-1]}, ["v"], batch_format="numpy")
    assert swapped.to_arrow().schema.field("v").type == pa.list_(pa.float32(), 2)
    (batch,) = swapped.to_batches(10, batch_format="numpy")
    assert sorted(batch["v"].tolist()) == images.sum(axis=1)[:, ::-1].tolist()


@pytest.mark.parametrize("in_sql", [False, True])
@pytest.mark.parametrize(
    ("step", "most"),
    [
        (lambda it: it.filter("n < 5 and m >= 0"), 5),
        (lambda it: it.limit(5), 5),
        (lambda it: it.top_k("n", 5, descending=True), 5),
        (lambda it: it.drop("m"), 0),
        (lambda it: it.top_k("m", 5), 1000),
    ],
)
def test_only_surviving_rows_are_scored(step, most, in_sql, ctx, tmp_path):
    scored = []

    def double(values):
        scored.append(len(values))
        return values * 2

    ctx.register_function("double_it", double, int)
    rows = numbers(ctx, tmp_path)
    rows = (
        rows.with_columns_sql("double_it(n) as m")
        if in_sql
        else rows.with_columns(m=lambda it: double(it["n"]))
    )
    wanted = step(numbers(ctx, tmp_path).with_columns(m=col("n") * 2)).collect()
    assert step(rows).collect().rows() == wanted.rows() and sum(scored) == most


@pytest.mark.parametrize("workers", [0, 2])
def test_functions_in_sql(workers, cluster_of, tmp_path):
    class Label:
        def __call__(self, n, prefix):
            assert len(n) <= 7
            return prefix + (n % 2).cast(str)

    ctx = tammar.Context(cluster_of(workers) if workers else None)
    ctx.register("t", numbers(ctx, tmp_path))
    ctx.register_function("Label", Label, str, batch_rows=7)
    label = "label(nullif(n, 0), 'p')"
    query = f"select {label} l, count(*) from t group by {label} order by l"
    assert ctx.sql(query).collect().rows() == [("p0", 499), ("p1", 500), (None, 1)]
    ctx.register_function("half", lambda n: n / 2, int, batch_format="numpy")
    assert ctx.sql("select half(8)").collect().item() == 4
    with pytest.raises(tammar.DataError, match="declared BIGINT"):
        ctx.sql("select half(n) from t").collect()
    with pytest.raises(tammar.QueryError, match="built-in"):
        ctx.register_function("sqrt", abs, float)


@pytest.mark.parametrize("workers", [0, 3])
def test_groups_and_files_come_whole_and_in_order(workers, cluster_of, tmp_path):
    ctx = tammar.Context(cluster_of(workers) if workers else None)
    ctx.set_config("batch_rows", 7)
    for part in range(5):
        values = pa.table({"n": range(70_000 if part == 2 else 50, 0, -1)})
        pq.write_table(
            values, tmp_path / f"{part}.parquet", row_group_size=9000 if part == 2 else 9
        )

    def summary(frame):
        assert frame["name"].n_unique() == 1 and frame["n"].is_sorted(descending=True)
        return frame.select(pl.first("name"), rows=pl.len())

    files = ctx.read_parquet(tmp_path, name_column="name")
    wanted = [(str(part), 69_999 if part == 2 else 49) for part in range(5)]
    grouped = files.filter("n > 1").groupby("name").map_groups(summary, ["name", "rows"])
    assert grouped.collect().rows() == wanted
    whole = files.whole_files().filter("n > 1").transform(summary, ["name", "rows"])
    assert sorted(whole.collect().rows()) == wanted


def test_more_calls_of_quokka(ctx, tmp_path):
    rows = numbers(ctx, tmp_path, 10)
    assert rows.clip({"n": (pl.Series([2]), pl.Series([3]))}).sum("n").item() == 27
    assert rows.with_column("m", pl.col("n") * 2).sum("m").item() == 90
    with pytest.raises(tammar.QueryError, match=r"reads other rows.*map_groups"):
        rows.with_column("m", pl.col("n") - pl.col("n").mean())
    assert rows.join(pl.DataFrame({"n": [4], "w": ["x"]}), on="n").collect().rows() == [(4, "x")]
    assert rows.write_parquet(tmp_path / "x.parquet", 4).count().item() >= 3
    assert ctx.read_parquet(tmp_path / "x.parquet").count().item() == 10


def test_batches_for_training(each_ctx, ctx, tmp_path):
    def epoch(context, **options):
        batches = numbers(context, tmp_path).to_batches(64, batch_format="numpy", **options)
        return [batch["n"].tolist() for batch in batches]

    mixed = epoch(each_ctx, shuffle_rows=300, seed=1)
    assert mixed == epoch(ctx, shuffle_rows=300, seed=1) != epoch(ctx, shuffle_rows=300, seed=2)
    assert [len(batch) for batch in mixed] == [64] * 15 + [40]
    assert sorted(np.concatenate(mixed)) == list(range(1000))
    assert mixed[0] != sorted(mixed[0]) and max(mixed[0]) < 300
    assert len(epoch(ctx, drop_last=True)) == 15
    shards = [np.concatenate(epoch(each_ctx, shard=(index, 3))).tolist() for index in range(3)]
    assert shards == [list(range(index, 1000, 3)) for index in range(3)]
