"""Times a suite of queries on Tammar, DuckDB and Polars, and checks the answers against DuckDB's.

The engine tammar-sql plans from the standard text, as the peers do. The engine tammar runs TPC-H's
queries as DataStreams whose joins are ordered by hand. The engine polars is its streaming one, and
polars-mem the other. Polars is not timed on a query that its SQL refuses or answers otherwise.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from bench import answers, data, report
from bench.engines import ENGINES, Measurement, Workload, in_fresh_process, measure
from bench.layouts import LAYOUTS, rewritten
from bench.shuffle import shuffle_tables

DEFAULT_ENGINES = {
    "tpch": list(ENGINES),
    # Polars' in-memory engine takes 6 GB for these at a twentieth of the scale.
    "broad": ["tammar-sql", "duckdb", "polars"],
    "tpcds": ["tammar-sql", "duckdb"],
    "operators": ["tammar-sql", "duckdb", "polars", "polars-mem"],
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=DEFAULT_ENGINES, default="tpch", help="(tpch)")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--scale", type=float, default=1, help="scale factor to generate (1)")
    source.add_argument("--data", type=Path, help="a folder that has TABLE.parquet for each table")
    add("--layout", choices=LAYOUTS, help="rewrite the files first; see bench/layouts.py")
    add("--cpu", action="store_true", help="report CPU time, which other load disturbs less")
    add("--queries", type=positive, nargs="+", metavar="N", help="(all)")
    add("--engines", nargs="+", choices=ENGINES, help="(all that can run the suite)")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="(all cores)")
    add("--rounds", type=positive, default=3, help="processes for each engine, taking turns (3)")
    add("--repeats", type=positive, default=2, help="runs of each query in a process (2)")
    shuffling = "also time tammar-sql with the tables of each FROM clause in N random orders"
    add("--shuffle", type=positive, metavar="N", help=shuffling)
    options = parser.parse_args()
    options.engines = options.engines or DEFAULT_ENGINES[options.suite]
    if options.suite != "tpch" and "tammar" in options.engines:
        parser.error("only TPC-H is written as DataStreams: use the engine tammar-sql")
    if options.shuffle and "tammar-sql" not in options.engines:
        parser.error("--shuffle needs the engine tammar-sql")
    return options


def load_workload(options: argparse.Namespace) -> Workload:
    sql = data.standard_sql(options.suite)
    numbers = options.queries or sql
    if max(numbers) > len(sql):
        sys.exit(f"{options.suite} has {len(sql)} queries")
    folder = options.data or data.generate(options.suite, options.scale)
    folder = rewritten(folder, options.layout) if options.layout else folder
    files = data.table_files(folder)
    if not files:
        sys.exit(f"no Parquet files in {folder}")
    print(f"{folder}, {options.threads} threads, best of {options.rounds} x {options.repeats} runs")
    texts = {n: sql[n].replace("$data", str(folder)) for n in numbers}
    return Workload(files, texts, options.threads, options.repeats)


def run_round(engine: str, work: Workload) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:
        work = replace(work, scratch=Path(scratch))
        run = in_fresh_process(measure, engine, work)
        for number, folder in work.outputs().items():
            if number not in run.errors:
                run.answers[number] = answers.digest_of_files(folder)
    return run


def note_wrong_answers(rounds: report.Rounds, sql: dict[int, str]) -> None:
    """Records an error for each answer that differs from DuckDB's."""
    expected = rounds["duckdb"][0].answers if "duckdb" in rounds else {}
    for run in (run for runs in rounds.values() for run in runs):
        for number in expected.keys() - run.errors.keys():
            if fault := answers.difference(run.answers[number], expected[number], sql[number]):
                run.errors[number] = fault


def faults(rounds: report.Rounds) -> list[str]:
    """Lists the queries that Tammar or DuckDB failed on, in any round."""
    found = {
        (engine, number): f"{engine} Q{number}: {fault}"
        for engine, runs in rounds.items()
        for run in runs
        for number, fault in run.errors.items()
        if not engine.startswith("polars")
    }
    return list(found.values())


def main() -> int:
    options = parse_options()
    work = load_workload(options)
    shuffled = {
        f"shuffle {seed}": {number: shuffle_tables(sql, seed) for number, sql in work.sql.items()}
        for seed in range(options.shuffle or 0)
    }
    rounds: report.Rounds = {engine: [] for engine in options.engines}
    shuffles: report.Rounds = {name: [] for name in shuffled}
    for _ in range(options.rounds):
        for engine, runs in rounds.items():
            runs.append(run_round(engine, work))
        for name, runs in shuffles.items():
            runs.append(run_round("tammar-sql", replace(work, sql=shuffled[name])))

    if options.cpu:
        for run in (run for runs in (rounds | shuffles).values() for run in runs):
            run.seconds = run.cpu_seconds
    note_wrong_answers(rounds | shuffles, work.sql)
    print(report.table(rounds, list(work.sql), data.labels(options.suite)))
    if "tammar-sql" in rounds:
        print(report.ratios_to_peers(rounds, list(work.sql)))
    if shuffles:
        print("\n" + report.shuffle_table(rounds["tammar-sql"], shuffles, list(work.sql)))
    if found := faults(rounds | shuffles):
        print("\n".join(found))
        return 1
    checked = "duckdb" in rounds
    print(
        "All timed answers equal DuckDB's."
        if checked
        else "Answers are only checked beside duckdb."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
