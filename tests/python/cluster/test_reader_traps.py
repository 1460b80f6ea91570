"""Inputs that other engines have misread, in one-row batches, on workers, and with one killed."""

import gzip
import math
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from cluster_support import configured, fault, state_of, wait_until

import tammar


@pytest.fixture(scope="module")
def fragile():
    with tammar.LocalCluster(2) as cluster:
        yield cluster


def with_a_kill(cluster, step):
    wait_until(lambda: sum(state_of(pid) is not None for pid in cluster.worker_pids) == 2)
    return configured(cluster, _faults=[fault(0, step)])


@pytest.fixture(params=["one-row batches", 1, 2, 3, "a kill"])
def ctx(request, cluster_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "a kill":
        return with_a_kill(request.getfixturevalue("fragile"), 1)
    if request.param == "one-row batches":
        return configured(None, batch_rows=1)
    return tammar.Context(cluster_of(request.param))


def answer(ctx, query):
    return ctx.sql(query).collect().rows()


def test_a_split_inside_quotes(ctx, tmp_path):
    text = 'id,note\n1,"a\n9,b"\n2,c\n'
    (tmp_path / "t.csv").write_text(text)
    scans = [f"from read_csv('t.csv', stride = {stride})" for stride in range(1, len(text))]
    query = f"select id, count(*) from ({' union all '.join(scans)}) group by 1 order by 1"
    assert answer(ctx, query) == [(1, len(scans)), (2, len(scans))]


def test_late_values_long_ids_and_gzip_members(ctx, tmp_path):
    (tmp_path / "fraction.csv").write_text("v\n" + "1\n" * 50_000 + "2.5\n")
    (tmp_path / "empty.csv").write_text("id,v\n" + "1,\n" * 300_000 + "2,7\n")
    (tmp_path / "ids.csv").write_text("v\n70000000000000000001\n70000000000000000002\n")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"v\n10\n") + gzip.compress(b"20\n30\n"))
    query = """from (select sum(v) from 'fraction.csv'), (select count(v), max(v) from 'empty.csv'),
        (select count(distinct v) from 'ids.csv'), (select count(*), sum(v) from 't.csv.gz')"""
    assert answer(ctx, query) == [(50002.5, 1, 7, 2, 3, 60)]


def test_schema_drift(ctx):
    pq.write_table(pa.table({"id": [1], "v": pa.array([10], pa.int32())}), "a.parquet")
    pq.write_table(pa.table({"w": ["x"], "v": [2.5], "id": [2]}), "b.parquet")
    query = """select id, v, w from read_parquet(['a.parquet', 'b.parquet']) union all
        select id, v, w from read_parquet(['b.parquet', 'a.parquet']) order by id"""
    assert answer(ctx, query) == [(1, 10.0, None)] * 2 + [(2, 2.5, "x")] * 2


def test_partition_values(ctx, tmp_path):
    values = ["007", "7", "NULL", None, "a/b", ""]
    for number, value in enumerate(values):
        name = "__HIVE_DEFAULT_PARTITION__" if value is None else quote(value, safe="")
        folder = tmp_path / f"p={name}"
        folder.mkdir()
        pq.write_table(pa.table({"id": [number]}), folder / "t.parquet")
    query = "from './p=*' union all from './p=*7' order by id"
    assert answer(ctx, query) == sorted([*enumerate(values), (0, "007"), (1, "7")])


def test_statistics_without_nan_or_a_null_count(ctx, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"x": [4, math.nan, 4], "n": [8, None, 8]}), path)
    # Renumbers the Thrift field of n's null count, so that it counts distinct values.
    path.write_bytes(path.read_bytes().replace(b"\x16\x02\x28\x08", b"\x26\x02\x18\x08"))
    statistics = pq.read_metadata(path).row_group(0).column(1).statistics
    assert (statistics.has_null_count, statistics.min, statistics.max) == (False, 8, 8)
    counts = [
        f"(select count(*) from 't.parquet' where {condition})"
        for condition in ["x <> 4", "x = 4", "x > 9", "n is null", "n = 8"]
    ]
    query = f"""select {", ".join(counts)}, (select count(n) from 't.parquet'),
        (select n from 't.parquet' order by n nulls first limit 1)"""
    assert answer(ctx, query) == [(1, 2, 1, 1, 2, 2, None)]


def test_more_than_four_gib_of_text(tmp_path):
    ctx = tammar.Context()
    pq.write_table(pa.table({"k": [1], "s": ["x" * 2**20]}), tmp_path / "t.parquet")
    joined = ctx.read_parquet(tmp_path / "t.parquet").join(
        ctx.from_arrow(pa.table({"k": [1] * 4097})), on="k"
    )
    sizes = [
        size for batch in joined.to_batches() for size in pc.binary_length(batch["s"]).tolist()
    ]
    assert (len(sizes), sum(sizes)) == (4097, 4_296_015_872)


def test_rejected_rows_come_once_although_a_worker_dies(fragile, tmp_path):
    count = 60_000
    rows = (f"{n},1\n" if n % 7 else f"{n}\n" for n in range(count))
    (tmp_path / "t.csv").write_text("id,v\n" + "".join(rows))
    ctx = with_a_kill(fragile, 20)
    stream = ctx.read_csv(tmp_path / "t.csv", stride=1000, on_bad_rows="reject")
    rejected = stream.rejected_rows().collect()
    assert ctx.last_run.workers_lost == 1
    assert sorted(rejected["line", "text"].rows()) == [(n + 2, str(n)) for n in range(0, count, 7)]
    with_a_kill(fragile, 20)
    assert sorted(stream.collect()["id"]) == [n for n in range(count) if n % 7]
