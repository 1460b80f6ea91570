"""Times TPC-H through `tammar serve` and Arrow's ADBC driver, against the same queries in process.

The two take turns on each query, and the best round of each counts. The exit status is 1 if an
answer differs from DuckDB's, or if the server takes more than 1.1 times as long.
"""

import argparse
import os
import secrets
import subprocess
import sys
import time
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import geometric_mean

import adbc_driver_flightsql.dbapi as adbc
import pyarrow as pa

import tammar
from bench import answers, data
from bench.engines import Workload, open_duckdb
from bench.storage_hosts import tammar_command

TARGET = 1.1
LARGE_RESULT = "from lineitem where l_orderkey <= 6_000_000"


class Server(AbstractContextManager):
    """Runs `tammar serve` on loopback."""

    def __init__(self, files: dict[str, str], *options: object) -> None:
        self.token = secrets.token_hex(16)
        tables = [f"{name}={path}" for name, path in files.items()]
        self.process = subprocess.Popen(
            tammar_command("serve", "--port", 0, *options, "--table", *tables),
            env={**os.environ, "TAMMAR_TOKEN": self.token},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().split()[-1]

    def connect(self) -> adbc.Connection:
        login = {"username": "bench", "password": self.token}
        return adbc.connect(self.address, db_kwargs=login, autocommit=True)

    def __exit__(self, *exception: object) -> None:
        with self.process:
            self.process.terminate()


def fetch(connection: adbc.Connection, sql: str, values: object = None) -> pa.Table:
    with connection.cursor() as cursor:
        return cursor.execute(sql, values).fetch_arrow_table()


def best_times(runs: list, sql: str, rounds: int, expected: pa.Table | None = None) -> list[float]:
    times = [[] for _ in runs]
    for round_ in range(rounds):
        # The order alternates, since the second run finds the caches warm.
        pairs = list(zip(runs, times, strict=True))
        for run, own in reversed(pairs) if round_ % 2 else pairs:
            start = time.perf_counter()
            answer = run(sql)
            own.append(time.perf_counter() - start)
            fault = expected is not None and answers.difference(answer, expected, sql)
            if fault:
                sys.exit(f"a wrong answer: {fault}\n{sql}")
    return list(map(min, times))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.serving", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--scale", type=float, default=10, help="scale factor to generate (10)")
    source.add_argument("--data", type=Path, help="a folder of TPC-H's Parquet files")
    parser.add_argument("--rounds", type=int, default=4, help="(4)")
    options = parser.parse_args()
    files = data.table_files(options.data or data.generate("tpch", options.scale))
    queries = data.standard_sql("tpch")
    oracle = open_duckdb(Workload(files, queries, threads=os.cpu_count()))
    context = tammar.Context()
    context.set_config("progress", False)
    for name, path in files.items():
        context.register(name, context.read_parquet(path))

    def line(label: str, here: float, served: float) -> None:
        print(
            f"| {label} | {here * 1e3:.1f} | {served * 1e3:.1f} | {served / here:.2f}x |",
            flush=True,
        )

    with Server(files) as server, server.connect() as connection:
        listed = connection.adbc_get_objects(depth="tables").read_all().to_pylist()
        tables = listed[0]["catalog_db_schemas"][0]["db_schema_tables"]
        print("Tables:", ", ".join(table["table_name"] for table in tables))
        runs = [lambda sql: context.sql(sql).to_arrow(), lambda sql: fetch(connection, sql)]
        print("| Query | In process (ms) | Served (ms) | Ratio |")
        times = []
        for number, sql in queries.items():
            times.append(best_times(runs, sql, options.rounds, oracle(number)))
            line(f"Q{number}", *times[-1])
        here, served = map(geometric_mean, zip(*times, strict=True))
        line("TPC-H, geometric mean", here, served)
        line("select 1", *best_times(runs, "select 1", 50 * options.rounds))
        megabytes = runs[0](LARGE_RESULT).nbytes / 1e6
        line(f"A result of {megabytes:.0f} MB", *best_times(runs, LARGE_RESULT, options.rounds))
    print("All answers to TPC-H equal DuckDB's.")
    return int(served / here > TARGET)


if __name__ == "__main__":
    sys.exit(main())
