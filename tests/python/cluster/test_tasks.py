"""Long readers are cut into tasks, which lost, new and draining workers share out."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from cluster_support import configured, die, fault, first_time, wait_until

import tammar

# A function gets this many rows at a time, so each file is one call.
FILES, FILE_ROWS = 40, 65_536
TYPES = {"file": pa.int32(), "k": pa.int32()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    for file in range(FILES):
        k = (pl.int_range(FILE_ROWS) * (file + 1) % 30_011).cast(pl.Int32)
        pl.select(file=pl.lit(file, pl.Int32), k=k).write_parquet(folder / f"{file:02}.parquet")
    return folder


def watched(context, folder, log, then=lambda file: None, schema=TYPES):
    """Each call adds a line with its file and its process to `log`."""

    def watch(frame):
        with log.open("a") as lines:
            print(frame["file"][0], os.getpid(), file=lines)
        time.sleep(0.03)
        then(frame["file"][0])
        return frame

    return context.read_parquet(folder).transform(watch, schema, list(TYPES))


def calls_in(log):
    return [tuple(map(int, line.split())) for line in log.read_text().splitlines()]


def check_groups(rows, folder):
    counts = rows.groupby("k").agg_sql("count(*) as n").agg_sql("count(*), sum(n * n)")
    groups = f"select count(*) as n from '{folder}/*.parquet' group by k"
    assert (
        counts.collect().rows()
        == duckdb.sql(f"select count(*), sum(n * n) from ({groups})").fetchall()
    )


def check_written(out, folder):
    summary = "select count(*), sum(hash(file, k)) from '{}/*.parquet'"
    assert (
        duckdb.sql(summary.format(out)).fetchall() == duckdb.sql(summary.format(folder)).fetchall()
    )


@pytest.mark.parametrize("number", range(1, 23))
@pytest.mark.parametrize("threads", [1, 2])
def test_tpch_with_the_shortest_tasks(cluster_of, tpch, number, threads):
    context = tpch.register(configured(cluster_of(3), task_seconds=0, threads=threads))
    tpch.check(number, context.sql(tpch.sql[number]).to_arrow())


@pytest.mark.parametrize("number", [1, 3, 14, 19])
def test_tpch_with_the_shortest_tasks_and_kills(tpch, number):
    with tammar.LocalCluster(3) as cluster:
        faults = [fault(0, 4, committed=True), fault(1, 2, in_replay=True)]
        context = tpch.register(configured(cluster, task_seconds=0, threads=1, _faults=faults))
        tpch.check(number, context.sql(tpch.sql[number]).to_arrow())
    assert context.last_run.workers_lost >= 1


@pytest.mark.parametrize("schema", [TYPES, list(TYPES)], ids=["typed", "untyped"])
def test_a_lost_workers_tasks_are_replayed_by_several(folder, tmp_path, schema):
    def die_late(file):
        if file >= 36 and first_time(tmp_path / "died"):
            (tmp_path / "died").write_text(str(os.getpid()))
            die()

    with tammar.LocalCluster(4) as cluster:
        context = configured(cluster, task_seconds=0, threads=1)
        check_groups(watched(context, folder, tmp_path / "log", die_late, schema), folder)
    assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)
    calls, lost = calls_in(tmp_path / "log"), int((tmp_path / "died").read_text())
    its_files = {file for file, pid in calls if pid == lost}
    assert len({pid for file, pid in calls if file in its_files} - {lost}) >= 2
    assert len(calls) == FILES + len(its_files)


def test_a_task_has_its_own_copy_of_a_joins_table(folder, tmp_path):
    def die_once(file):
        if file == 20 and first_time(tmp_path / "died"):
            die()

    keys = pl.select(k=pl.int_range(0, 30_011, 3, dtype=pl.Int32), v=pl.int_range(10_004))
    with tammar.LocalCluster(3) as cluster:
        context = configured(cluster, task_seconds=0, threads=2)
        rows = watched(context, folder, tmp_path / "log", die_once)
        total = rows.join(context.from_polars(keys), on="k").agg_sql("sum(v * file)").collect()
    expected = (
        pl.read_parquet(folder).join(keys, on="k").select((pl.col("v") * pl.col("file")).sum())
    )
    assert total.item() == expected.item()
    assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)


def test_finished_files_are_not_written_again(folder, tmp_path):
    def die_late(file):
        if file == FILES - 1 and first_time(tmp_path / "died"):
            time.sleep(1)
            die()

    with tammar.LocalCluster(2) as cluster:
        context = configured(cluster, task_seconds=0, threads=1)
        rows = watched(context, folder, tmp_path / "log", die_late)
        rows.write_parquet(f"{tmp_path}/out/", output_line_limit=FILE_ROWS)
    check_written(tmp_path / "out", folder)
    assert context.last_run.workers_lost == 1
    assert len(calls_in(tmp_path / "log")) < FILES + FILES // 4


def test_a_write_is_not_cut_into_small_files(cluster_of, folder, tmp_path):
    context = configured(cluster_of(2), task_seconds=0, threads=1)
    watched(context, folder, tmp_path / "log").write_parquet(f"{tmp_path}/out/")
    check_written(tmp_path / "out", folder)
    assert len(list((tmp_path / "out").glob("*.parquet"))) == 2


def test_workers_that_come_back_take_a_share(folder, tmp_path):
    log = tmp_path / "log"

    def wait_for_the_others(file):
        if file > 0:
            wait_until(lambda: len({pid for _, pid in calls_in(log)}) == 3)

    with tammar.LocalCluster(3) as cluster:
        for pid in cluster.worker_pids[1:]:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: cluster.num_node == 1)
        context = configured(cluster, task_seconds=0, threads=1)
        check_groups(watched(context, folder, log, wait_for_the_others), folder)
    assert len(calls_in(log)) == FILES


def test_a_draining_worker_finishes_its_files_and_takes_no_more(folder, tmp_path):
    log = tmp_path / "log"
    with tammar.LocalCluster(3) as cluster:
        address, pid = cluster._native.workers()[0], cluster.worker_pids[0]

        def drain():
            wait_until(lambda: log.exists() and [by for _, by in calls_in(log)].count(pid) >= 2)
            cluster._native.drain_worker(address)

        notice = threading.Thread(target=drain)
        notice.start()
        context = configured(cluster, threads=1)
        rows = watched(context, folder, log, lambda file: time.sleep(0.1))
        rows.write_parquet(f"{tmp_path}/out/")
        notice.join()
        assert cluster.num_node == 2
    check_written(tmp_path / "out", folder)
    assert len(calls_in(log)) == FILES
    assert [by for _, by in calls_in(log)].count(pid) < FILES // 4
    assert context.last_run.workers_lost == 0


def test_a_limit_ends_the_tasks(cluster_of):
    context = configured(cluster_of(2), task_seconds=0)
    rows = context.sql("from range(1000000000000)").transform(lambda f: f.head(1), ["range"])
    context.register("rows", rows)
    assert len(context.sql("from rows limit 30").collect()) == 30


def test_backups_of_rows_that_the_driver_has_are_dropped(cluster_of):
    cluster, most = cluster_of(2), 0
    for _ in configured(cluster).sql("select hash(range) from range(30000000)").to_batches():
        most = max(most, *map(scratch_bytes, cluster.worker_pids))
    assert 0 < most < 40e6


def scratch_bytes(pid):
    """What its spill files and backups take on disk."""
    blocks = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        try:
            blocks += descriptor.stat().st_blocks * ("tammar-spill" in os.readlink(descriptor))
        except FileNotFoundError:
            continue
    return 512 * blocks


def test_a_replacement_that_dies_as_it_starts_is_replaced(tmp_path, monkeypatch):
    with tammar.LocalCluster(1) as cluster:
        threads = threading.active_count()
        flaky = tmp_path / "python"
        flaky.write_text(
            f'#!/bin/sh\nmkdir {tmp_path}/once && kill -9 $$\nexec {sys.executable} "$@"'
        )
        flaky.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(flaky))
        (first,) = cluster.worker_pids
        os.kill(first, signal.SIGKILL)
        wait_until(lambda: cluster.worker_pids not in ([], [first]))
        assert (tmp_path / "once").exists()
        assert threading.active_count() <= threads
