"""What a worker spends does not grow with its peers, its queries, or the files of others."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq
import pytest
from cluster_support import configured

import tammar

SHUFFLE = "select count(*) from (select distinct hash(range) % 50000 from range(1000000))"


def threads_of(pid):
    return len(os.listdir(f"/proc/{pid}/task"))


def most_threads(cluster, queries):
    workers = len(cluster.worker_pids)
    context = configured(cluster, threads=1, min_workers=workers, reduce_fan_in=0)
    with ThreadPoolExecutor(queries) as pool:
        runs = [pool.submit(context.sql(SHUFFLE).to_arrow) for _ in range(queries)]
        most = 0
        while not all(run.done() for run in runs):
            most = max(most, threads_of(cluster.worker_pids[0]))
            time.sleep(0.002)
    assert {run.result()[0][0].as_py() for run in runs} == {50_000}
    return most


def test_threads_do_not_grow_with_workers_or_queries():
    cores = sorted(os.sched_getaffinity(0))
    # Then the workers of both clusters have one core each.
    os.sched_setaffinity(0, cores[:3])
    try:
        with tammar.LocalCluster(3) as small, tammar.LocalCluster(12) as large:
            # A job that waits for a second on a busy machine gets a spare thread.
            assert most_threads(large, 8) <= most_threads(small, 1) + 2
    finally:
        os.sched_setaffinity(0, cores)


def bytes_read(cluster):
    counters = (Path(f"/proc/{pid}/io").read_text() for pid in cluster.worker_pids)
    return sum(int(text.split("rchar:")[1].split()[0]) for text in counters)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_only_the_worker_that_reads_a_file_opens_it(cluster_of, tmp_path, kind):
    wide = pa.table({f"column {i}": [i] * 20 for i in range(100)})
    for number in range(100):
        path = tmp_path / f"{number}.{kind}"
        (pq.write_table if kind == "parquet" else csv.write_csv)(wide, path)
    spent = []
    for workers in (1, 5):
        cluster = cluster_of(workers)
        context = configured(cluster, min_workers=5)
        context.sql("select 1").collect()
        before = bytes_read(cluster)
        assert (
            context.sql(f"""select sum("column 1") from '{tmp_path}/*.{kind}'""").collect().item()
            == 2000
        )
        spent.append(bytes_read(cluster) - before)
    assert spent[1] < 1.5 * spent[0]
