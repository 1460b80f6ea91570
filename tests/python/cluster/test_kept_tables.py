"""Where the rows of CREATE TABLE and INSERT are, and for how long."""

import os

import pytest
from cluster_support import scratch_files, wait_until

import tammar

LARGE = "create table t as select range as n, 'row ' || range as s from range(200000)"


@pytest.fixture(params=[0, 2])
def context(request, cluster_of):
    return tammar.Context(cluster_of(request.param)) if request.param else tammar.Context()


def test_many_inserts_keep_their_order(context):
    context.sql("create table t (n int, l int[])")
    for n in range(70):
        context.sql(f"insert into t values ({n}, [{n}])")
        if n == 29:
            earlier = context.sql("from t")
    assert context.sql("from t").collect().rows() == [(n, [n]) for n in range(70)]
    assert earlier.collect()["n"].to_list() == list(range(30))


def test_a_table_spills_and_is_freed_with_its_last_stream(context, request, cluster_of, tmp_path):
    workers = request.node.callspec.params["context"]
    pids = cluster_of(workers).worker_pids if workers else [os.getpid()]

    def spill_files():
        return [file for pid in pids for file in scratch_files(pid) if str(tmp_path) in str(file)]

    context.set_config("memory_limit", "1MB")
    context.set_config("spill_dir", str(tmp_path))
    # Rows that other tests have left would otherwise share this table's file.
    context.sql("select 1").collect()
    tmp_path /= "own"
    tmp_path.mkdir()
    context.set_config("spill_dir", str(tmp_path))
    context.sql(LARGE)
    assert context.last_run.bytes_spilled > 3_000_000
    stream = context.sql("select sum(n), max(s) from t")
    context.sql("drop table t")
    assert stream.collect().row(0) == (sum(range(200_000)), "row 99999")
    assert spill_files()
    del stream
    wait_until(lambda: not spill_files())


def test_a_lower_limit_moves_a_table_to_disk(ctx):
    ctx.sql(LARGE)
    ctx.set_config("memory_limit", "1MB")
    assert ctx.sql("select count(s) from t").collect().item() == 200_000
    assert ctx.last_run.bytes_spilled > 3_000_000


def test_the_driver_gets_no_rows(cluster_of):
    context = tammar.Context(cluster_of(2))
    context.sql(LARGE)
    assert {op.description.split()[0] for op in context.last_run.operators} == {
        "Scan",
        "Project",
        "Store",
    }
