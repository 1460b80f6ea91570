"""Measures what exchanges cost as a cluster grows, in the CPU time of its workers.

A machine with few cores can run many workers, though not at once. Their CPU time still shows what
the same cluster would spend on a larger machine.
"""

import argparse
import os
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa

import tammar
from bench import data
from bench.cluster import Checker, connect
from bench.engines import Workload

PARTS = ("chain", "tpch", "tiny", "threads", "balance", "sleep")
ROUNDS = 3


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.exchange", description=__doc__)
    add = parser.add_argument
    add("--scale", type=float, default=1, help="TPC-H's scale factor (1)")
    add("--queries", type=int, nargs="+", metavar="N", default=range(1, 23), help="(all)")
    add("--workers", type=int, default=32, help="one-thread workers, to compare with two (32)")
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run (all)")
    return parser.parse_args()


def cpu_seconds_of_each(cluster: tammar.LocalCluster, run: Callable[[], object]) -> list[float]:
    """Calls `run` several times, and returns each worker's CPU time in the cheapest call."""
    # This is the number that Linux gives the clock of another process's CPU time.
    clocks = [(~pid << 3) | 2 for pid in cluster.worker_pids]
    costs = []
    for _ in range(ROUNDS):
        before = {clock: time.clock_gettime(clock) for clock in clocks}
        run()
        costs.append([time.clock_gettime(clock) - before[clock] for clock in clocks])
    return min(costs, key=sum)


def cpu_seconds(cluster: tammar.LocalCluster, run: Callable[[], object]) -> float:
    return sum(cpu_seconds_of_each(cluster, run))


def check(context: tammar.Context, sql: str, expected: object) -> None:
    actual = context.sql(sql).to_arrow()[0][0].as_py()
    if actual != expected:
        raise SystemExit(f"{sql} gave {actual}, not {expected}")


def chain(folder: Path) -> None:
    """Measures four partitioned joins in a row, on two workers with more and more threads."""
    keys = ", ".join(f"(hash(range, {i}) % 50000)::int as k{i}" for i in range(4))
    # Small row groups give every channel something to read.
    facts = duckdb.sql(f"select {keys} from range(4000000)")
    facts.write_parquet(str(folder / "facts.parquet"), row_group_size=16384)
    dimension = "select range::int as k, range % 10 as v from range(50000)"
    duckdb.sql(dimension).write_parquet(str(folder / "dimension.parquet"))
    joins = " ".join(f"join '{folder}/dimension.parquet' d{i} on k{i} = d{i}.k" for i in range(4))
    sql = f"select sum(d0.v + d1.v + d2.v + d3.v) from '{folder}/facts.parquet' {joins}"
    expected = duckdb.sql(sql).fetchall()[0][0]
    with tammar.LocalCluster(2) as cluster:
        context = tammar.Context(cluster)
        context.set_config("progress", False)
        context.set_config("broadcast_bytes", 1)
        costs = {}
        for channels in (2, 32, 256):
            context.set_config("threads", channels // 2)
            costs[channels] = cpu_seconds(cluster, lambda: check(context, sql, expected))
            ratio = costs[channels] / costs[2]
            print(f"Chained joins, {channels} channels: {costs[channels]:.2f} s, {ratio:.1f}x")


def tpch(options: argparse.Namespace) -> None:
    sql = data.standard_sql("tpch")
    files = data.table_files(data.generate("tpch", options.scale))
    work = Workload(files, {number: sql[number] for number in options.queries}, threads=2)
    checker = Checker(work)
    costs = []
    for workers in (2, options.workers):
        with tammar.LocalCluster(workers) as cluster:
            context = connect(work, cluster)
            costs.append(
                {
                    number: cpu_seconds(cluster, lambda c=context, n=number: checker.time(c, n))
                    for number in work.sql
                }
            )
    few, many = costs
    for number in work.sql:
        ratio = many[number] / few[number]
        print(f"Q{number:<4}{few[number]:8.2f} s{many[number]:8.2f} s{ratio:8.1f}x")
    total = sum(many.values()) / sum(few.values())
    print(f"TPC-H on {options.workers} workers takes {total:.1f}x the CPU time that it takes on 2.")


def tiny(workers: int) -> None:
    sql = "select count(*) from range(25) a(x) full join range(5) b(y) on x % 5 = y"
    costs = []
    for count in (2, workers):
        with tammar.LocalCluster(count) as cluster:
            context = tammar.Context(cluster)
            context.set_config("threads", 1)
            costs.append(cpu_seconds(cluster, lambda c=context: check(c, sql, 25)))
    few, many = (1000 * cost for cost in costs)
    print(f"A tiny join: {few:.0f} ms on 2 workers, {many:.0f} ms on {workers}, {many / few:.1f}x")


def threads(workers: int) -> None:
    """Prints the most threads that one worker has while queries shuffle rows among all."""
    sql = "select count(*) from (select distinct hash(range) % 50000 from range(1000000))"
    for count, queries in (4, 1), (workers, 1), (workers, 16):
        with tammar.LocalCluster(count) as cluster, ThreadPoolExecutor(queries) as pool:
            context = tammar.Context(cluster)
            context.set_config("progress", False)
            context.set_config("threads", 1)
            context.set_config("min_workers", count)
            runs = [pool.submit(check, context, sql, 50_000) for _ in range(queries)]
            most = 0
            while wait(runs, timeout=0.002).not_done:
                most = max(most, len(os.listdir(f"/proc/{cluster.worker_pids[0]}/task")))
            for run in runs:
                run.result()
        print(f"Threads of one of {count} workers, with {queries} running: {most}")


def balance(folder: Path) -> None:
    """Prints the busiest of four workers' share of queries that tend to bring all rows to one."""
    hot = "if(hash(range, 1) % 10 = 0, hash(range, 2) % 1000000, 7)::int"
    rows = duckdb.sql(f"select (hash(range) % 1e9::int)::int as x, {hot} as k from range(8000000)")
    rows.write_parquet(str(folder / "rows.parquet"))
    keys = duckdb.sql("select range::int as k, range % 10 as v from range(1000000)")
    keys.write_parquet(str(folder / "keys.parquet"))
    table = f"'{folder}/rows.parquet'"
    queries = {
        "A sort": f"select x from {table} order by x offset 7999999",
        "rank()": f"select sum(r) from (select rank() over (order by x) as r from {table})",
        "sum() over ()": f"select max(r) from (select x / sum(x) over () as r from {table})",
        "A median": f"select median(x) from {table}",
        "A hot key": f"select sum(x * v) from {table} join '{folder}/keys.parquet' using (k)",
    }
    with tammar.LocalCluster(4) as cluster:
        context = tammar.Context(cluster)
        context.set_config("progress", False)
        context.set_config("threads", 1)
        context.set_config("broadcast_bytes", 1 << 20)
        for name, sql in queries.items():
            expected = duckdb.sql(sql).fetchall()[0][0]
            costs = cpu_seconds_of_each(cluster, partial(check, context, sql, expected))
            print(f"{name}: the busiest has {max(costs) / sum(costs):.0%} of {sum(costs):.2f} s")


def sleep(folder: Path, workers: int) -> None:
    """Times work that takes no CPU, followed by a grouping that shuffles its rows."""
    # A function gets this many rows at a time, so each file is one call.
    files, file_rows, seconds = 10 * workers, 65_536, 1
    columns = f"range // {file_rows} as file, range % 5000 as k"
    rows = duckdb.sql(f"select {columns} from range({files * file_rows})")
    rows.write_parquet(str(folder / "delayed"), partition_by=["file"])

    def sleep_on(df: pl.DataFrame) -> pl.DataFrame:
        time.sleep(seconds * len(df) / file_rows)
        return df

    with tammar.LocalCluster(workers) as cluster:
        context = tammar.Context(cluster)
        context.set_config("progress", False)
        context.set_config("threads", 1)
        delayed = context.read_parquet(folder / "delayed").transform(
            sleep_on, {"k": pa.int64()}, ["k"]
        )
        context.register("delayed", delayed)
        sql = "select sum(n) from (select count(*) as n from delayed group by k)"
        # The first run also has each worker import Polars.
        times = timeit.repeat(partial(check, context, sql, files * file_rows), number=1, repeat=2)
    speed_up = files * seconds / min(times)
    print(
        f"Work that sleeps: {min(times):.1f} s on {workers} workers, a speed-up of {speed_up:.1f}"
    )


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = {
            "chain": partial(chain, folder),
            "tpch": partial(tpch, options),
            "tiny": partial(tiny, options.workers),
            "threads": partial(threads, options.workers),
            "balance": partial(balance, folder),
            "sleep": partial(sleep, folder, options.workers),
        }
        for part in options.only:
            parts[part]()


if __name__ == "__main__":
    main()
