"""Times parsing and planning, as ratios to DuckDB's time in the same run. No query is run.

Tammar's time is that of `explain`, from the text to the task graph and its description. DuckDB's is
that of PREPARE. Both have read the files' footers before.
"""

import argparse
import contextlib
import io
import statistics
import time
from collections.abc import Callable
from functools import partial

import duckdb
import polars as pl

import tammar
from bench import data


def values(rows: int) -> str:
    listed = ", ".join(f"({i}, 'row {i}', {i}.5)" for i in range(rows))
    return f"select * from (values {listed}) as t(a, b, c)"


def chained_ctes(count: int) -> str:
    steps = (f"t{i + 1} as (select a + 1 as a, b from t{i} where b <> {i})" for i in range(count))
    first = "t0 as (select range as a, range as b from range(1000))"
    return f"with {first}, {', '.join(steps)} select * from t{count}"


def best_seconds(action: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def explain(stream: tammar.DataStream) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        stream.explain()


class Engines:
    def __init__(self, files: dict[str, str], repeats: int) -> None:
        self.repeats = repeats
        self.context = tammar.Context()
        self.connection = duckdb.connect()
        self.connection.execute("set parquet_metadata_cache = true")
        for name, path in files.items():
            self.context.register(name, self.context.read_parquet(path))
            self.connection.read_parquet(path).create_view(name)

    def seconds(self, query: str) -> tuple[float, float]:
        """Returns Tammar's time to plan the query, and then DuckDB's."""
        ours = best_seconds(lambda: explain(self.context.sql(query)), self.repeats)
        prepare = partial(self.connection.execute, f"prepare planned as {query}")
        return ours, best_seconds(prepare, self.repeats)


def add_columns(steps: int) -> None:
    stream = tammar.Context().from_polars(pl.DataFrame({"a": [1]}))
    for step in range(steps):
        stream = stream.with_columns({f"c{step}": stream["a"] + step})
    explain(stream)


def replace_column(steps: int) -> None:
    stream = tammar.Context().from_polars(pl.DataFrame({"a": [1]}))
    for step in range(steps):
        stream = stream.with_columns({"a": stream["a"] + step})
    explain(stream)


def report_suite(suite: str, scale: float, repeats: int) -> None:
    engines = Engines(data.table_files(data.generate(suite, scale)), repeats)
    times = {number: engines.seconds(sql) for number, sql in data.standard_sql(suite).items()}
    ratios = {number: ours / theirs for number, (ours, theirs) in times.items()}
    worst = max(ratios, key=lambda number: ratios[number])
    ours, theirs = (
        1e3 * statistics.geometric_mean(each) for each in zip(*times.values(), strict=True)
    )
    print(f"{suite:30} {ours:9.2f} {theirs:9.2f} {ours / theirs:6.2f}", end="  ")
    print(f"worst: query {worst}, {ratios[worst]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.planning", description=__doc__)
    parser.add_argument("--scale", type=float, default=0.1, help="of the tables (0.1)")
    parser.add_argument("--repeats", type=int, default=3, help="(3)")
    options = parser.parse_args()
    if options.scale <= 0 or options.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    print(f"{'':30} Tammar ms DuckDB ms  ratio")
    for suite in data.SUITES:
        report_suite(suite, options.scale, options.repeats)
    engines = Engines({}, options.repeats)
    for what, make, size in [("VALUES rows", values, 10_000), ("chained CTEs", chained_ctes, 300)]:
        ours, theirs = engines.seconds(make(size))
        growth = ours / engines.seconds(make(size // 2))[0]
        label = f"{size:,} {what}"
        print(f"{label:30} {1e3 * ours:9.2f} {1e3 * theirs:9.2f} {ours / theirs:6.2f}", end="  ")
        print(f"{growth:.1f} times that of half as many")
    for what, build in [("add a column", add_columns), ("replace a column", replace_column)]:
        whole, half = (best_seconds(partial(build, size), options.repeats) for size in (900, 450))
        print(f"{'900 steps: ' + what:30} {1e3 * whole:9.2f} {'':16}", end="  ")
        print(f"{whole / half:.1f} times that of half as many")


if __name__ == "__main__":
    main()
