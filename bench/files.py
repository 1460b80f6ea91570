"""Times TPC-H from CSV, and queries over many small Parquet files, beside DuckDB.

For TPC-H each engine works out the files' layout and types once, untimed. For the small files a
query's time includes listing them and reading their footers, and neither engine keeps anything.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

import tammar
from bench import answers, data

Engine = Callable[[str], pa.Table]

SMALL_QUERIES = {
    "count": "select count(*) as n from {files}",
    "filter": "select sum(l_quantity) as total from {files} where l_orderkey < 1000",
    "group": """select l_returnflag, l_linestatus, sum(l_extendedprice) as total, count(*) as n
        from {files} where l_shipdate < date '1998-09-02' group by all order by all""",
}


def open_engines(tables: dict[str, str], threads: int) -> dict[str, Engine]:
    context = tammar.Context()
    context.set_config("threads", threads)
    connection = duckdb.connect(config={"threads": threads})
    for name, path in tables.items():
        context.register(name, context.read_csv(path))
        # This reader has every option spelled out, so that no query sniffs the file again.
        (reader,) = connection.execute("select prompt from sniff_csv(?)", [path]).fetchone()
        connection.execute(f"create view {name} as {reader}")
    return {
        "tammar": lambda sql: context.sql(sql).to_arrow(),
        "duckdb": lambda sql: connection.sql(sql).to_arrow_table(),
    }


def compare(engines: dict[str, Engine], queries: dict[str, str], repeats: int) -> list[str]:
    """Prints the best times, and returns how Tammar's answers differ from DuckDB's."""
    print(f"{'':<16}{'tammar ms':>11}{'duckdb ms':>11}{'ratio':>8}{'of CPU':>8}")
    faults, ratios = [], []
    for label, sql in queries.items():
        results, times = {}, {name: [] for name in engines}
        for _ in range(repeats):
            for name, run in engines.items():
                wall, cpu = time.perf_counter(), time.process_time()
                results[name] = run(sql)
                times[name].append((time.perf_counter() - wall, time.process_time() - cpu))
        (ours, our_cpu), (theirs, their_cpu) = map(min, times.values())
        ratios.append((ours / theirs, our_cpu / their_cpu))
        print(f"{label:<16}{1000 * ours:>11.0f}{1000 * theirs:>11.0f}{_ratios(ratios[-1:])}")
        if fault := answers.difference(results["tammar"], results["duckdb"], sql):
            faults.append(f"{label}: {fault}")
    print(f"{'geometric mean':<38}{_ratios(ratios)}\n")
    return faults


def _ratios(pairs: list[tuple[float, float]]) -> str:
    return "".join(f"{geometric_mean(ratios):>7.2f}x" for ratios in zip(*pairs, strict=True))


def write_small_files(scale: float, count: int, folder: Path) -> int:
    """Cuts the start of lineitem into `count` files, and returns how many rows each has."""
    source = pq.ParquetFile(data.generate("tpch", scale) / "lineitem.parquet")
    rows = max(1, min(100, source.metadata.num_rows // count))
    start = next(source.iter_batches(rows * count))
    for number in range(count):
        piece = pa.table(start.slice(number * rows, rows))
        pq.write_table(piece, folder / f"{number:06}.parquet")
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.files", description=__doc__)
    add = parser.add_argument
    add("--only", choices=["csv", "small"], help="(both)")
    add("--scale", type=float, default=1, help="TPC-H's scale factor (1)")
    add("--queries", type=int, nargs="+", metavar="N", help="of TPC-H (all)")
    add("--files", type=int, default=10_000, help="how many small files (10000)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(all cores)")
    add("--repeats", type=int, default=1, help="runs of each query (1)")
    options = parser.parse_args()
    faults = []
    if options.only != "small":
        print(f"TPC-H from CSV, scale factor {options.scale:g}, {options.threads} threads")
        tables = data.table_files(data.generate("tpch", options.scale, "csv"), "csv")
        sql = data.standard_sql("tpch")
        queries = {f"Q{number}": sql[number] for number in options.queries or sql}
        faults += compare(open_engines(tables, options.threads), queries, options.repeats)
    if options.only != "csv":
        with tempfile.TemporaryDirectory() as folder:
            rows = write_small_files(options.scale, options.files, Path(folder))
            print(f"{options.files} Parquet files of {rows} rows, {options.threads} threads")
            files = f"'{folder}/*.parquet'"
            queries = {label: sql.format(files=files) for label, sql in SMALL_QUERIES.items()}
            faults += compare(open_engines({}, options.threads), queries, options.repeats)
    print("\n".join(faults) or "All timed answers equal DuckDB's.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
