"""Runs queries on one engine, in a process that has loaded no other.

Each engine opens its tables once, untimed, and may keep their metadata. A query's time runs from
its text or its DataStream calls, through planning, to an Arrow table.
"""

import importlib
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

RunQuery = Callable[[int], pa.Table]


@dataclass
class Workload:
    files: dict[str, str]
    sql: dict[int, str]
    threads: int
    repeats: int = 1
    settings: dict[str, str] = field(default_factory=dict)
    """For the engine tammar-sql."""


@dataclass
class Measurement:
    seconds: dict[int, float] = field(default_factory=dict)
    answers: dict[int, pa.Table] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    bytes_after_imports: int = 0
    peak_bytes: int = 0
    cpu_seconds: dict[int, float] = field(default_factory=dict)


def open_tammar_sql(work: Workload) -> RunQuery:
    import tammar

    context = tammar.Context()
    context.set_config("threads", work.threads)
    for key, value in work.settings.items():
        context.set_config(key, value)
    for name, path in work.files.items():
        context.register(name, context.read_parquet(path))
    return lambda number: context.sql(work.sql[number]).to_arrow()


def open_tammar(work: Workload) -> RunQuery:
    import tammar
    from bench.queries import QUERIES, Tables

    context = tammar.Context()
    context.set_config("threads", work.threads)
    tables = Tables.read(context.read_parquet, work.files)
    return lambda number: QUERIES[number](tables).to_arrow()


def open_duckdb(work: Workload) -> RunQuery:
    import duckdb

    connection = duckdb.connect(config={"threads": work.threads})
    connection.execute("set parquet_metadata_cache = true")
    connection.execute("set enable_progress_bar = false")
    for name, path in work.files.items():
        connection.read_parquet(path).create_view(name)
    return lambda number: connection.sql(work.sql[number]).to_arrow_table()


def open_polars(work: Workload) -> RunQuery:
    import polars as pl

    context = pl.SQLContext({name: pl.scan_parquet(path) for name, path in work.files.items()})
    return lambda number: context.execute(work.sql[number]).collect(engine="streaming").to_arrow()


ENGINES = {
    "tammar-sql": open_tammar_sql,
    "tammar": open_tammar,
    "duckdb": open_duckdb,
    "polars": open_polars,
}


def import_engine(package: str, threads: int) -> None:
    """Call it before measuring, so that no import is counted as a query's work."""
    os.environ["POLARS_MAX_THREADS"] = str(threads)  # Read when Polars is imported.
    dir(importlib.import_module(package))  # Tammar loads its names on use.


def measure(engine: str, work: Workload) -> Measurement:
    """Keeps each query's best time. A query that fails does not stop the others."""
    import_engine(engine.removesuffix("-sql"), work.threads)
    result = Measurement(bytes_after_imports=process_memory("VmRSS"))
    run = ENGINES[engine](work)
    for number in work.sql:
        try:
            times = []
            for _ in range(work.repeats):
                start, cpu = time.perf_counter(), time.process_time()
                result.answers[number] = run(number)
                times.append((time.perf_counter() - start, time.process_time() - cpu))
            result.seconds[number], result.cpu_seconds[number] = min(times)
        except Exception as error:
            result.errors[number] = f"{type(error).__name__}: {error}"
    result.peak_bytes = process_memory("VmHWM")
    return result


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def process_memory(counter: str) -> int:
    # getrusage would report the parent's peak, which a new process inherits.
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{counter}:\s*(\d+) kB", status)[1]) * 1024
