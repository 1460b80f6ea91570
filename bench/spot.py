"""Measures what lost workers cost a job, on workers whose work sleeps.

Sleeping takes no core, so a small machine shows the wall time of a cluster of eight.
"""

import argparse
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa

import tammar

WORKERS = 8
# A function gets this many rows at a time, so each file is one call.
FILE_ROWS = 65_536


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.spot", description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="that a job takes (8)")
    parser.add_argument("--files", type=int, default=320, help="(320)")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS, help="jobs to run (all)")
    return parser.parse_args()


def write(rows: tammar.DataStream, folder: Path) -> int:
    shutil.rmtree(folder / "out", ignore_errors=True)
    rows.write_parquet(f"{folder}/out/")
    return int(duckdb.sql(f"select sum(k) from '{folder}/out/*.parquet'").fetchall()[0][0])


def shuffle(rows: tammar.DataStream, _folder: Path) -> int:
    return int(rows.groupby("k").agg_sql("sum(k) as s").agg_sql("sum(s)").collect().item())


JOBS: dict[str, Callable[[tammar.DataStream, Path], int]] = {"write": write, "shuffle": shuffle}


@contextmanager
def killing(cluster: tammar.LocalCluster, first: float, interval: float) -> Iterator[None]:
    """Kills the oldest worker after `first` seconds, and then at each `interval`."""
    over = threading.Event()

    def kill() -> None:
        pause = first
        while not over.wait(pause):
            os.kill(cluster.worker_pids[0], signal.SIGKILL)
            pause = interval

    thread = threading.Thread(target=kill)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def measure(name: str, cluster: tammar.LocalCluster, folder: Path, pause: float) -> None:
    def sleep_on(df: pl.DataFrame) -> pl.DataFrame:
        time.sleep(pause * len(df) / FILE_ROWS)
        return df

    context = tammar.Context(cluster)
    context.set_config("progress", False)
    context.set_config("threads", 1)
    files = context.read_parquet(folder / "rows")
    rows = files.transform(sleep_on, {"k": pa.int64()}, ["k"])
    expected = duckdb.sql(f"select sum(k) from '{folder}/rows/*/*.parquet'").fetchall()[0][0]

    def wait_for_workers() -> None:
        """Waits until the killed workers are replaced, and has the new ones import Polars."""
        while cluster.num_node < WORKERS:
            time.sleep(0.05)
        files.transform(lambda df: df.head(1), {"k": pa.int64()}, ["k"]).collect()

    def seconds() -> float:
        start = time.perf_counter()
        if JOBS[name](rows, folder) != expected:
            raise SystemExit(f"the job '{name}' gave a wrong answer")
        return time.perf_counter() - start

    wait_for_workers()
    baseline = seconds()
    with killing(cluster, 0.85 * baseline, 10 * baseline):
        late = seconds()
    wait_for_workers()
    with killing(cluster, baseline / 2, baseline / 2):
        often = seconds()
    wait_for_workers()
    for pid in cluster.worker_pids[1:]:
        os.kill(pid, signal.SIGKILL)
    while cluster.num_node > 1:
        time.sleep(0.001)
    alone = seconds()
    print(
        f"{name}: {baseline:.1f} s; a loss at 85%: {late / baseline:.2f}x; one every half: "
        f"{often / baseline:.2f}x; with seven of eight being replaced: {alone / baseline:.2f}x"
    )


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as name, tammar.LocalCluster(WORKERS) as cluster:
        columns = f"range // {FILE_ROWS} as file, range % 50000 as k"
        rows = duckdb.sql(f"select {columns} from range({options.files * FILE_ROWS})")
        rows.write_parquet(f"{name}/rows", partition_by=["file"])
        for job in options.only:
            measure(job, cluster, Path(name), options.seconds * WORKERS / options.files)


if __name__ == "__main__":
    main()
