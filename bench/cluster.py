"""Times TPC-H from SQL on worker processes, beside the same cores in one process and Spark.

It also measures what recovery costs: when nothing fails, and when a worker is killed half-way.
Spark needs Java, and `pip install --group spark`.
"""

import argparse
import os
import signal
import statistics
import sys
import threading
import time
from pathlib import Path

import tammar
from bench import answers, data
from bench.engines import Workload, open_duckdb
from bench.spark import open_spark

KILLED_QUERY = 9
KILLS = 5
PARTS = ("kill", "spark")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.cluster", description=__doc__)
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--scale", type=float, default=10, help="scale factor to generate (10)")
    source.add_argument("--data", type=Path, help="a folder that has TABLE.parquet for each table")
    add("--queries", type=int, nargs="+", metavar="N", default=range(1, 23), help="(all)")
    add("--workers", type=int, default=2, help="one-thread workers, and the others' threads (2)")
    add("--rounds", type=int, default=2, help="runs of each query, of which the best counts (2)")
    add("--skip", nargs="+", choices=PARTS, default=[], help="parts to leave out")
    return parser.parse_args()


def connect(work: Workload, cluster: tammar.Cluster | None, **settings: object) -> tammar.Context:
    context = tammar.Context(cluster)
    for key, value in {"threads": 1, "progress": False, **settings}.items():
        context.set_config(key, value)
    for name, path in work.files.items():
        context.register(name, context.read_parquet(path))
    return context


class Checker:
    """Times queries, and ends the program at an answer that is not DuckDB's."""

    def __init__(self, work: Workload) -> None:
        self._sql = work.sql
        self.expected = dict(zip(work.sql, map(open_duckdb(work), work.sql), strict=True))

    def time(self, context: tammar.Context, number: int) -> float:
        start = time.perf_counter()
        answer = context.sql(self._sql[number]).to_arrow()
        seconds = time.perf_counter() - start
        if wrong := answers.difference(answer, self.expected[number], self._sql[number]):
            sys.exit(f"Q{number}: {wrong}")
        return seconds


def compare(work: Workload, checker: Checker) -> float:
    """Returns the cluster's geometric mean, in seconds."""
    with tammar.LocalCluster(work.threads) as cluster:
        contexts = {
            "one process": connect(work, None, threads=work.threads),
            "no recovery": connect(work, cluster, fault_tolerance=False),
            "cluster": connect(work, cluster),
        }
        print(f"{'ms':<16}" + "".join(f"{name:>13}" for name in contexts) + "  MB shuffled")
        best: dict[str, list[float]] = {name: [] for name in contexts}
        shuffled = lineage = 0
        for number in work.sql:
            rounds = [
                [checker.time(context, number) for context in contexts.values()]
                for _ in range(work.repeats)
            ]
            for times, runs in zip(best.values(), zip(*rounds, strict=True), strict=True):
                times.append(min(runs))
            run = contexts["cluster"].last_run
            shuffled, lineage = shuffled + run.bytes_shuffled, lineage + run.lineage_bytes
            cells = "".join(f"{1000 * times[-1]:13.0f}" for times in best.values())
            print(f"Q{number:<15}{cells}{run.bytes_shuffled / 1e6:13.1f}", flush=True)
    alone, unlogged, logged = means = [statistics.geometric_mean(t) for t in best.values()]
    print(f"{'geometric mean':<16}" + "".join(f"{1000 * mean:13.0f}" for mean in means))
    print(f"The cluster takes {logged / alone:.2f}x the time of one process.")
    print(f"Recovery costs {logged / unlogged - 1:.1%}.")
    print(f"Lineage is {lineage / shuffled:.3%} of the shuffled bytes.")
    return logged


def kill_half_way(work: Workload, checker: Checker) -> None:
    workers = work.threads + 1
    calm, disturbed = [], []
    with tammar.LocalCluster(workers) as cluster:
        context = connect(work, cluster)
        for victim in range(KILLS):
            while cluster.num_node < workers:
                time.sleep(0.05)
            checker.time(context, KILLED_QUERY)  # Lets a new worker read the footers.
            calm.append(checker.time(context, KILLED_QUERY))
            pid = cluster.worker_pids[victim % workers]
            threading.Timer(calm[-1] / 2, os.kill, [pid, signal.SIGKILL]).start()
            disturbed.append(checker.time(context, KILLED_QUERY))
            if (context.last_run.workers_lost, context.last_run.restarts) != (1, 0):
                sys.exit(f"the kill did not lead to one recovery: {context.last_run}")
    usual, hit = statistics.median(calm), statistics.median(disturbed)
    print(
        f"Q{KILLED_QUERY} on {workers} workers takes {usual:.2f} s, and {hit:.2f} s with one "
        f"killed half-way: {hit / usual:.2f}x (medians of {KILLS})."
    )


def compare_with_spark(work: Workload, checker: Checker, cluster_seconds: float) -> None:
    """Spark rounds quotients of decimals, so only its numbers of rows are checked."""
    run = open_spark(work)
    for number in list(work.sql)[:3]:
        run(number)  # Warms the JVM.
    times = []
    for number in work.sql:
        start = time.perf_counter()
        rows = run(number).num_rows
        times.append(time.perf_counter() - start)
        print(f"Spark Q{number}: {1000 * times[-1]:.0f} ms", flush=True)
        if rows != checker.expected[number].num_rows:
            sys.exit(f"Spark gave {rows} rows for Q{number}")
    mean = statistics.geometric_mean(times)
    print(f"Spark takes {mean:.2f} s, {mean / cluster_seconds:.1f}x the cluster's time.")


def main() -> None:
    options = parse_options()
    files = data.table_files(options.data or data.generate("tpch", options.scale))
    sql = data.standard_sql("tpch")
    work = Workload(files, {n: sql[n] for n in options.queries}, options.workers, options.rounds)
    checker = Checker(work)
    seconds = compare(work, checker)
    if "kill" not in options.skip and KILLED_QUERY in work.sql:
        kill_half_way(work, checker)
    if "spark" not in options.skip:
        compare_with_spark(work, checker, seconds)
    print("All of Tammar's answers equal DuckDB's.")


if __name__ == "__main__":
    main()
