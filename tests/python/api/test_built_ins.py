"""The smaller executors and readers, PyArrow's filters, and Quokka's settings."""

from datetime import date, datetime

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyarrow.compute import field
from streams_support import A, B, assert_is, in_batches

import tammar


def through(context, executor, *readers):
    graph = tammar.TaskGraph(context)
    sources = {n: graph.new_input_reader_node(reader) for n, reader in enumerate(readers)}
    result = graph.new_blocking_node(sources, executor, 0, tammar.SingleChannelStrategy())
    graph.run()
    return result


@pytest.mark.parametrize(
    ("executor", "sql"),
    [
        (tammar.StorageExecutor(), "from a"),
        (tammar.UDFExecutor(lambda rows: rows.filter(pl.col("b"))), "from a where b"),
        (tammar.SuperFastSortExecutor("id", 10, 10), "from a order by id"),
        (tammar.SuperFastSortExecutor([("k", "desc"), "id"]), "from a order by k desc, id"),
        (
            tammar.ConcatThenSQLExecutor("select k, median(x) as m from batch_arrow group by k"),
            "select k, median(x) as m from a group by k",
        ),
    ],
)
def test_executors(each_ctx, executor, sql):
    assert_is(through(each_ctx, executor, in_batches(A)), sql)


def test_disk_join_of_frames(each_ctx):
    left, right = (tammar.InputPolarsDataset(pl.DataFrame(t)["k", "id"]) for t in (A, B))
    join = tammar.DiskBuildProbeJoinExecutor("k", how="left", spill_dir="/data")
    expected = "select a.k, a.id, b.id as id_right from a left join b using (k)"
    assert_is(through(each_ctx, join, left, right), expected)


def test_whole_files(each_ctx, tmp_path):
    (tmp_path / "below").mkdir()
    files = {tmp_path / f"{n}.bin": bytes([n]) * n for n in range(150)}
    files[tmp_path / "below" / "größer"] = b"\xff" * 5_000_000
    for path, content in files.items():
        path.write_bytes(content)
    expected = sorted((str(path), content) for path, content in files.items())
    stream = each_ctx.read_files(tmp_path)
    assert sorted(stream.collect().rows()) == expected
    stored = through(each_ctx, tammar.StorageExecutor(), tammar.InputDiskFilesDataset(tmp_path))
    assert sorted(stored.to_df().rows()) == expected
    assert len(stream.select("filename").collect()) == len(files)
    assert each_ctx.last_run.bytes_read == 0
    (tmp_path / "7.bin").unlink()
    with pytest.raises(tammar.FileError, match=r"7\.bin"):
        stream.collect()


@pytest.mark.parametrize(
    "test",
    [
        (field("k") > 2) & ~(field("x") == 1) | (field("s") <= "a"),
        field("k").isin([1, 2]),
        ~field("k").isin([1, 2]),
        field("k").isin([1, None]),
        ~field("s").isin(["a", None]),
        field("b").is_null() | field("x").is_nan(),
        field("x").is_null(nan_is_null=True) != field("m").is_valid(),
        field("id") / 7 * 7 == field("id") - 1,
        field("x") / 2 + pc.negate(field("k")) >= 0.5,
        field("d") < pa.scalar(datetime(1971, 1, 1), pa.timestamp("ns")),
        (field("d") >= date(1970, 1, 31)) & (pc.year(field("t")) != 1971),
        field("k").cast(pa.string()) == "3",
        pc.starts_with(field("s"), "a") | pc.match_substring(field("s"), "%_"),
        pc.ends_with(field("s"), "B ", ignore_case=True),
    ],
    ids=lambda test: " ".join(str(test).split()),
)
def test_pyarrow_filters(ctx, tmp_path, test):
    expected = A.filter(test)
    assert 0 < len(expected) < len(A)
    pq.write_table(A, tmp_path / "a.parquet")
    reader = tammar.InputParquetDataset(tmp_path, filters=test)
    assert through(ctx, tammar.SuperFastSortExecutor("id"), reader).to_arrow().equals(expected)


def test_pyarrow_filters_that_are_refused(ctx):
    for test in pc.utf8_is_title(field("s")), field("s", "inner") > 1, field(0) > 1:
        with pytest.raises(tammar.QueryError, match=r"not supported|whole columns by name"):
            ctx.from_arrow(A).filter(test)


def test_quokkas_settings(ctx):
    for key, value in {"hbq_path": "/nowhere/", "checkpoint_bucket": "b", "blocking": True}.items():
        ctx.set_config(key, value)
        assert ctx.get_config(key) == value
    ctx.set_config("checkpoint_interval", None)
    assert ctx.get_config("checkpoint_interval") == 0
    for reorders in False, True:
        ctx.set_config("optimize_joins", reorders)
        assert ctx.get_config("optimize_joins") == reorders
        assert ctx.get_config("disabled_rules") == ([] if reorders else ["order_joins"])
