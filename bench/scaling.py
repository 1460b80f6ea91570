"""Shows how TPC-H's queries use threads, and what starting Tammar costs.

While one of two threads has nothing to do, the process uses one core instead of two. So the time
that a query spends on one thread only is twice its wall time less its CPU time.
"""

import argparse
import subprocess
import sys
import time
from statistics import geometric_mean

from bench import data
from bench.engines import Measurement, Workload, in_fresh_process, measure

THREADS = (1, 2, 32)
STARTS = {
    "dependencies": "import cloudpickle, polars, pyarrow, rich.console, sqlglot",
    "tammar": "import tammar; tammar.Context().sql('select 1').collect()",
}


def start_seconds(program: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True)
    return time.perf_counter() - start


def best_of(runs: tuple[Measurement, ...]) -> Measurement:
    """Keeps each query's fastest run and the highest peak. Ends the program if a query failed."""
    if errors := [error for run in runs for error in run.errors.values()]:
        sys.exit(errors[0])
    best = max(runs, key=lambda run: run.peak_bytes)
    for n in best.seconds:
        best.seconds[n], best.cpu_seconds[n] = min((r.seconds[n], r.cpu_seconds[n]) for r in runs)
    return best


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.scaling", description=__doc__)
    parser.add_argument("--scale", type=float, default=10, help="(10)")
    parser.add_argument("--queries", type=int, nargs="+", metavar="N", help="(all)")
    parser.add_argument("--rounds", type=int, default=3, help="processes, taking turns (3)")
    parser.add_argument("--repeats", type=int, default=2, help="runs of a query in each (2)")
    options = parser.parse_args()
    files = data.table_files(data.generate("tpch", options.scale))
    sql = data.standard_sql("tpch")
    sql = {number: sql[number] for number in options.queries or sql}
    workloads = [Workload(files, sql, threads, options.repeats) for threads in THREADS]
    rounds = [
        [in_fresh_process(measure, "tammar-sql", work) for work in workloads]
        for _ in range(options.rounds)
    ]
    one, two, many = map(best_of, zip(*rounds, strict=True))

    print("      1 thread  2 threads  speed-up  on one thread  CPU of 32 threads to 2")
    for n in sql:
        alone = max(0, 2 * two.seconds[n] - two.cpu_seconds[n]) / two.cpu_seconds[n]
        times = f"{1000 * one.seconds[n]:8.0f} ms {1000 * two.seconds[n]:7.0f} ms"
        shares = f"{alone:14.1%} {many.cpu_seconds[n] / two.cpu_seconds[n]:22.2f}x"
        print(f"Q{n:<2}{times} {one.seconds[n] / two.seconds[n]:8.2f}x {shares}")
    speed_up = geometric_mean(one.seconds[n] / two.seconds[n] for n in sql)
    cpu = sum(many.cpu_seconds.values()) / sum(two.cpu_seconds.values())
    peaks = [(run.peak_bytes - run.bytes_after_imports) / 1e6 for run in (two, many)]
    print(f"Two threads are {speed_up:.2f}x as fast as one. 32 take {cpu:.2f}x the CPU time")
    print(f"of two, and {peaks[1]:.0f} MB against {peaks[0]:.0f}: {peaks[1] / peaks[0]:.2f}x.")

    base, ours = (min(start_seconds(code) for _ in range(5)) for code in STARTS.values())
    print(f"A first query takes {ours:.2f} s: {ours / base:.2f}x importing the dependencies.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
