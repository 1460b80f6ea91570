"""Frames, streams, Arrow's datasets and Polars' lazy frames, here and on workers."""

import itertools
import os
import signal
import threading
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pushed_filters import check_filters, plan_of

import tammar

NUMBER = pa.schema({"id": pa.int64()})
NAN = float("nan")
ROWS = pa.table(
    {
        "id": range(6),
        "n": pa.array([1, 2, None, -128, 127, 2], pa.int8()),
        "x": [4.0, NAN, -0.0, None, float("inf"), 0.1],
        "s": ["a", "B", "é", "", None, "a\0b"],
        "c": pa.array(["z", "a", None, "z", "m", "a"]).dictionary_encode(),
        "d": pa.array([Decimal("1.25"), None, 0, -1, 2, 3], pa.decimal128(9, 2)),
        "day": [date(2024, 1, n) for n in range(1, 6)] + [None],
        "t": [datetime(2024, 1, 1, n, tzinfo=UTC) for n in range(5)] + [None],
        "^b$": [True, False, None, True, False, True],
    }
)
CONSTANTS = {
    "n": ["2", "1.5", "300", "2e0", "'2'"],
    "x": ["4", "0.0", "0.1", "'nan'::double", "'inf'::double"],
    "s": ["'a'", "''", "'é'"],
    "c": ["'m'", "'q'"],
    "d": ["1.25", "1.251", "2"],
    "day": ["'2024-01-02'", "timestamp '2024-01-02 01:00'", "date 'infinity'"],
    "t": ["timestamptz '2024-01-01 03:00+01'"],
    '"^b$"': ["true"],
}


def stream_of(batches, size=1000, pulled=None):
    def generate():
        for number in batches:
            if pulled is not None:
                pulled.append(number)
            yield pa.record_batch([np.arange(number * size, (number + 1) * size)], NUMBER)

    return pa.RecordBatchReader.from_batches(NUMBER, generate())


def totals(stream):
    return stream.agg_sql("count(*) n, sum(id) s, count(distinct id) d").collect().row(0)


def totals_of_range(count):
    return count, count * (count - 1) // 2, count


@pytest.mark.parametrize("kind", ["files", "memory", "polars", "polars files"])
def test_a_pushed_filter_keeps_the_same_rows(ctx, tmp_path, kind):
    pq.write_table(ROWS, tmp_path / "a.parquet", row_group_size=2)
    source = {
        "files": lambda: ds.dataset(tmp_path),
        "memory": lambda: ds.dataset(ROWS),
        "polars": lambda: pl.from_arrow(ROWS).lazy(),
        "polars files": lambda: pl.scan_parquet(tmp_path / "a.parquet"),
    }[kind]()
    check_filters(ctx, ctx.from_arrow(source), ROWS, CONSTANTS)
    assert ctx.sql("select count(*) from t").collect().item() == 6


def test_a_dataset_opens_only_the_files_that_a_query_needs(ctx, tmp_path):
    rows = pa.table({"id": range(9), "p": [0, 1, 2] * 3})
    pq.write_to_dataset(rows, tmp_path, partition_cols=["p"])
    dataset = ds.dataset(tmp_path, partitioning="hive")
    ctx.register("t", dataset)
    ctx.register("low", dataset.filter(ds.field("id") < 4))
    ctx.register("scanned", dataset.scanner(columns=["id"], filter=ds.field("id") > 6))
    assert ctx.sql("select sum(id) from low where p = 0").collect().item() == 3
    assert ctx.sql("select sum(id) from scanned").collect().item() == 15
    next((tmp_path / "p=2").iterdir()).write_bytes(b"damaged")
    assert ctx.sql("select sum(id) from t where p < 2").collect().item() == 21
    with pytest.raises(tammar.TammarError, match="the dataset cannot be read"):
        ctx.sql("select sum(id) from t").collect()


def test_a_lazy_frame_runs_with_each_query_and_computes_only_what_that_needs(ctx):
    def spy(name):
        def note(values):
            seen.append((name, len(values)))
            return values

        return pl.col("id").map_batches(note, pl.Int64, is_elementwise=True).alias(name)

    seen = []
    rows = ctx.from_polars(pl.LazyFrame({"id": range(100)}).with_columns(spy("a"), spy("b")))
    wanted = rows.filter_sql("id < 3").select(["a"])
    assert "asks for" in plan_of(wanted)
    assert seen == []
    for _ in range(2):
        assert wanted.collect()["a"].to_list() == [0, 1, 2]
    assert {name for name, _ in seen} == {"a"}
    assert sum(count for _, count in seen) == 6
    with pytest.raises(tammar.DataError, match="the LazyFrame cannot be read"):
        ctx.from_polars(pl.LazyFrame({"a": ["x"]}).cast(pl.Int64)).collect()


def test_lazy_sources_have_the_types_of_eager_ones(ctx, tmp_path):
    levels = pl.Series(["low", "high", None], dtype=pl.Enum(["low", "mid", "high"]))
    frame = pl.DataFrame(
        {"e": levels, "l": [[1], None, []], "h": pl.Series([1, 2, 3], dtype=pl.Int128)}
    )
    expected = ctx.from_polars(frame).sort("e").to_arrow()
    assert ctx.from_polars(frame.lazy()).sort("e").to_arrow() == expected
    ordered = pa.table({"e": pa.DictionaryArray.from_arrays([1, 0], ["z", "a"], ordered=True)})
    for source in ordered.to_reader(), ds.dataset(ordered):
        assert ctx.from_arrow(source).sort("e").collect()["e"].to_list() == ["z", "a"]


def test_a_stream_is_pulled_as_far_as_needed_and_once(each_ctx):
    pulled = []
    rows = each_ctx.from_arrow(stream_of(range(200), 10, pulled))
    plan_of(rows)
    assert pulled == []
    assert rows.limit(3).collect()["id"].to_list() == [0, 1, 2]
    assert len(pulled) < 10
    assert rows.collect()["id"].to_list() == list(range(2000))
    assert totals(rows.join(rows, on="id")) == totals_of_range(2000)
    assert pulled == list(range(200))


def test_streams_without_end_without_rows_and_of_other_engines(ctx):
    assert len(ctx.from_arrow(stream_of(itertools.count())).limit(5000).collect()) == 5000
    assert totals(ctx.from_arrow(stream_of([]))) == (0, None, 0)
    ctx.set_config("threads", 1)
    own = ctx.sql("select range id from range(300000)")
    assert totals(ctx.from_arrow(own)) == totals_of_range(300_000)
    with duckdb.connect() as other:
        first, second = (
            ctx.from_arrow(other.sql(f"select range id from range({n})")) for n in (3, 4)
        )
    assert (totals(first), totals(second)) == (totals_of_range(3), totals_of_range(4))


def test_a_stream_that_has_failed_never_passes_for_a_short_one(ctx):
    rows = ctx.from_arrow(stream_of(1 // (3 - n) for n in range(9)))
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            rows.collect()


def test_ctrl_c_ends_the_wait_for_a_stream(ctx):
    def stall():
        os.kill(os.getpid(), signal.SIGINT)
        released.wait(30)
        yield 0

    released = threading.Event()
    rows = ctx.from_arrow(stream_of(stall()))
    with pytest.raises(KeyboardInterrupt):
        rows.collect()
    released.set()
    assert totals(rows) == totals_of_range(1000)


def test_a_stream_larger_than_memory_waits_on_disk(ctx):
    def allocated():
        return pa.total_allocated_bytes() + tammar._core.arrow_allocated_bytes()

    before = allocated()
    ctx.set_config("memory_limit", "32MB")
    rows = ctx.from_arrow(stream_of(range(200), 100_000))
    for _ in range(2):
        assert rows.agg_sql("sum(id)").collect().item() == totals_of_range(20_000_000)[1]
    assert allocated() - before < 64 << 20


def test_a_job_takes_a_stream_and_refuses_what_may_change(ctx, tmp_path):
    ctx.from_arrow(stream_of(range(3))).write_parquet(tmp_path / "a", job="a")
    assert pq.read_table(tmp_path / "a").num_rows == 3000
    with pytest.raises(tammar.QueryError, match="a job cannot read Polars LazyFrame"):
        ctx.from_polars(pl.LazyFrame({"id": [1]})).write_parquet(tmp_path / "b", job="b")


@pytest.mark.parametrize("kind", ["table", "stream", "dataset", "polars"])
def test_on_workers_though_one_is_killed(tmp_path, kind):
    table = stream_of(range(40), 20_000).read_all()
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=20_000)
    source = {
        "table": table,
        "stream": table.to_reader(),
        "dataset": ds.dataset(tmp_path),
        "polars": pl.from_arrow(table).lazy(),
    }[kind]
    with tammar.LocalCluster(3, worker_timeout=2.0) as cluster:
        ctx = tammar.Context(cluster)
        ctx.set_config("_faults", ["0 4 9 0 1 0"])
        rows = ctx.from_arrow(source)
        assert totals(rows.filter_sql("id < 700000")) == totals_of_range(700_000)
        assert (ctx.last_run.workers_lost, ctx.last_run.restarts) == (1, 0)


def test_a_frame_of_more_than_2_gib_reaches_each_worker_only_in_part():
    def peak_bytes(pid):
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) << 10

    piece = pa.table({"id": range(20_000), "text": ["x" * 1000] * 20_000})
    frame = pa.concat_tables([piece] * 120)
    assert frame.nbytes > 2**31
    with tammar.LocalCluster(2) as cluster:
        rows = tammar.Context(cluster).from_arrow(frame)
        found = rows.agg_sql("count(*), sum(id), sum(strlen(text))").collect().row(0)
        assert found == (2_400_000, 120 * totals_of_range(20_000)[1], 2_400_000_000)
        assert max(map(peak_bytes, cluster.worker_pids)) < frame.nbytes / 2
