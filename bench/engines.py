"""Runs queries on one engine, in a process that has loaded no other.

Each engine opens its tables once, untimed, and may keep their metadata. A query's time runs from
its text or its DataStream calls, through planning, to an Arrow table.
"""

import importlib
import multiprocessing
import os
import re
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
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
    scratch: Path | None = None
    """Holds a folder for each query that writes to `$out`."""

    def outputs(self) -> dict[int, Path]:
        return {n: self.scratch / str(n) for n, sql in self.sql.items() if "$out" in sql}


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

    def run(number: int) -> pa.Table:
        rows = connection.sql(work.sql[number])
        return pa.table({}) if rows is None else rows.to_arrow_table()

    return run


def open_polars(engine: str, work: Workload) -> RunQuery:
    import polars as pl

    context = pl.SQLContext({name: pl.scan_parquet(path) for name, path in work.files.items()})

    def run(number: int) -> pa.Table:
        # Polars' SQL has no COPY, and reads lines of JSON only through its API.
        sql = work.sql[number]
        if lines := re.search(r"read_json\('(.+?)'\)", sql):
            context.register("lines", pl.scan_ndjson(lines[1]))
            sql = sql.replace(lines[0], "lines")
        copy = re.fullmatch(r"(?s)copy \((.+)\)\s+to '(.+?)'(?: .*partition_by \((.+)\)\))?", sql)
        if not copy:
            return context.execute(sql).collect(engine=engine).to_arrow()
        query, path, keys = copy.groups()
        sinks = {".csv": pl.LazyFrame.sink_csv, ".json": pl.LazyFrame.sink_ndjson}
        sink = sinks.get(
            Path(path).suffix, partial(pl.LazyFrame.sink_parquet, compression="snappy")
        )
        target = pl.PartitionBy(path, key=keys.split(", ")) if keys else path
        sink(context.execute(query), target, engine=engine)
        return pa.table({})

    return run


ENGINES = {
    "tammar-sql": open_tammar_sql,
    "tammar": open_tammar,
    "duckdb": open_duckdb,
    "polars": partial(open_polars, "streaming"),
    "polars-mem": partial(open_polars, "in-memory"),
}


def import_engine(package: str, threads: int) -> None:
    """Imports an engine ahead of time, so that no import is counted as a query's work."""
    os.environ["POLARS_MAX_THREADS"] = str(threads)  # Read when Polars is imported.
    dir(importlib.import_module(package))  # Tammar loads its names on use.


def measure(engine: str, work: Workload) -> Measurement:
    """Keeps each query's best time. A query that fails does not stop the others."""
    import_engine(engine.partition("-")[0], work.threads)
    outputs = work.outputs()
    texts = {n: sql.replace("$out", str(outputs.get(n))) for n, sql in work.sql.items()}
    work = replace(work, sql=texts)
    result = Measurement(bytes_after_imports=process_memory("VmRSS"))
    run = ENGINES[engine](work)
    for number in work.sql:
        try:
            times = []
            for _ in range(work.repeats):
                if number in outputs:
                    shutil.rmtree(outputs[number], ignore_errors=True)
                    outputs[number].mkdir()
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
