"""Times TPC-H on Tammar, DuckDB and Polars, and checks the answers against DuckDB's."""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench import answers, data, report
from bench.engines import ENGINES, Measurement, Workload, measure


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--scale", type=float, default=1, help="scale factor to generate (1)")
    source.add_argument("--data", type=Path, help="a folder that has lineitem.parquet and the rest")
    numbers = range(1, 23)
    add("--queries", type=int, nargs="+", choices=numbers, default=numbers, metavar="N")
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="(all cores)")
    add("--rounds", type=positive, default=3, help="processes for each engine, taking turns (3)")
    add("--repeats", type=positive, default=2, help="runs of each query in a process (2)")
    return parser.parse_args()


def measure_in_fresh_process(engine: str, work: Workload) -> Measurement:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, engine, work).result()


def faults(rounds: report.Rounds, sql: dict[int, str]) -> list[str]:
    """The queries that failed, or whose answer in some round was not DuckDB's."""
    expected = rounds["duckdb"][0].answers if "duckdb" in rounds else {}
    found = {}
    for engine, runs in rounds.items():
        for run in runs:
            for number, text in sql.items():
                fault = run.errors.get(number)
                if not fault and number in expected:
                    fault = answers.difference(run.answers[number], expected[number], text)
                if fault:
                    found[engine, number] = f"{engine} Q{number}: {fault}"
    return list(found.values())


def main() -> int:
    options = parse_options()
    folder = options.data or data.generate(options.scale)
    files = data.table_files(folder)
    if missing := [path for path in files.values() if not Path(path).exists()]:
        sys.exit(f"no such file: {missing[0]}")
    all_sql = data.standard_sql()
    sql = {number: all_sql[number] for number in options.queries}
    work = Workload(files, sql, options.threads, options.repeats)
    print(f"{folder}, {work.threads} threads, best of {options.rounds} x {work.repeats} runs")

    rounds: report.Rounds = {engine: [] for engine in options.engines}
    for _ in range(options.rounds):
        for engine, runs in rounds.items():
            runs.append(measure_in_fresh_process(engine, work))
    print(report.table(rounds, list(sql)))

    if found := faults(rounds, sql):
        print("\n".join(found))
        return 1
    checked = "duckdb" in rounds
    print("All answers equal DuckDB's." if checked else "Answers are only checked beside duckdb.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
