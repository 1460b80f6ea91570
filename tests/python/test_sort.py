"""Sorting and top-k against DuckDB."""

import polars as pl
import pyarrow as pa
import pytest
from mixed_rows import COLUMNS, assert_same_rows, duckdb_answer, mixed_rows

ROWS = mixed_rows(500)


@pytest.mark.parametrize("direction", ["asc", "desc"])
@pytest.mark.parametrize("key", COLUMNS)
def test_any_type_is_a_key(ctx, key, direction):
    ctx.set_config("batch_rows", 64)
    expected = duckdb_answer(ROWS, f"select * from t order by {key} {direction}, id")
    stream, descending = ctx.from_arrow(ROWS), [direction == "desc", False]
    assert_same_rows(stream.sort([key, "id"], descending=descending).to_arrow(), expected)
    assert_same_rows(stream.top_k([key, "id"], 40, descending).to_arrow(), expected.slice(0, 40))


def test_rows_spill(ctx):
    ctx.set_config("memory_limit", "1MB")
    rows = mixed_rows(20_000, spread=500)
    actual = ctx.from_arrow(rows).sort(["words", "pair", "id"]).to_arrow()
    assert ctx.last_run.bytes_spilled > 0
    assert_same_rows(actual, duckdb_answer(rows, "select * from t order by words, pair, id"))


KEYS = {
    "distinct": pl.col("n").hash(1),
    "few": pl.col("n").hash(1) % 3,
    "one": pl.lit(7),
    "ascending": pl.col("n") // 5,
    "descending": -pl.col("n") // 5,
    "skewed": pl.col("n").hash(1) // 2 ** (pl.col("n") % 61),
    "text": "a prefix that all share " + (pl.col("n").hash(1) % 5000).cast(pl.String),
    "nulls": pl.when(pl.col("n") % 3 == 0).then(pl.col("n").hash(1) % 1000 / 7),
}


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("memory_limit", ["1GB", "2MB", "1B"])
def test_threads_sort_together_and_ties_keep_their_order(ctx, key, memory_limit):
    ctx.set_config("threads", 3)
    ctx.set_config("batch_rows", 1024)
    ctx.set_config("memory_limit", memory_limit)
    frame = pl.select(n=pl.int_range(200_000)).with_columns(k=KEYS[key])
    items = frame.to_arrow().to_batches(max_chunksize=7000)
    actual = ctx.from_arrow(pa.Table.from_batches(items)).sort("k").collect()
    assert (ctx.last_run.bytes_spilled > 0) == (memory_limit != "1GB")
    assert actual.equals(frame.sort("k", nulls_last=True, maintain_order=True))


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_sort_stops_when_its_rows_are_no_longer_wanted(ctx, seed):
    for key, value in {"threads": 3, "batch_rows": 16, "_schedule_seed": seed}.items():
        ctx.set_config(key, value)
    items = pa.table({"n": range(5000)}).to_batches(max_chunksize=100)
    stream = ctx.from_arrow(pa.Table.from_batches(items)).sort("n", descending=True)
    ctx.register("t", stream.transform(lambda rows: rows, ["n"], {"n"}))
    assert ctx.sql("select n from t limit 2").collect().rows() == [(4999,), (4998,)]
