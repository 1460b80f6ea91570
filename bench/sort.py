"""Times a full sort of a table in memory, by an integer and by a string, beside the peers."""

import argparse
import os
import sys
import time
from collections.abc import Callable

import duckdb
import polars as pl
import pyarrow as pa

import tammar

Sort = Callable[[str], pa.Table]


def make_table(rows: int) -> pa.Table:
    """Makes rows of a random integer, a random string of about 20 characters, and a float."""
    position = pl.int_range(rows)
    df = pl.select(
        number=position.hash(1).reinterpret(signed=True),
        text=position.hash(2).cast(pl.String),
        value=position / 7,
    )
    return df.to_arrow().cast(
        pa.schema({"number": pa.int64(), "text": pa.string(), "value": pa.float64()})
    )


def engines(table: pa.Table) -> dict[str, Sort]:
    """Returns each engine's sort of a key and the float, from and to its own kind of table."""
    context = tammar.Context()
    context.set_config("progress", False)
    stream = context.from_arrow(table)
    connection = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})
    connection.from_arrow(table).create("t")
    df = pl.DataFrame(table)
    return {
        "tammar": lambda key: stream.select([key, "value"]).sort(key).to_arrow(),
        "duckdb": lambda key: connection.sql(
            f"select {key}, value from t order by {key}"
        ).to_arrow_table(),
        "polars": lambda key: df.select(key, "value").sort(key),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.sort", description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="(10,000,000)")
    parser.add_argument("--repeats", type=int, default=3, help="(3)")
    options = parser.parse_args()
    sorts = engines(make_table(options.rows))
    print(f"{options.rows:,} rows, best of {options.repeats}; seconds, and CPU seconds in brackets")
    for key in ["number", "text"]:
        times = {name: [] for name in sorts}
        answers = {}
        for _ in range(options.repeats):
            for name, sort in sorts.items():
                answers.pop(name, None)
                start, cpu = time.perf_counter(), time.process_time()
                answers[name] = sort(key)
                times[name].append((time.perf_counter() - start, time.process_time() - cpu))
        if not answers["tammar"].equals(answers["duckdb"]):
            print(f"by {key}: the answer is not DuckDB's")
            return 1
        best = {name: min(each) for name, each in times.items()}
        cells = "".join(f"{name:>9} {wall:.2f} ({cpu:.2f})" for name, (wall, cpu) in best.items())
        ratio = best["tammar"][0] / min(best["duckdb"][0], best["polars"][0])
        print(f"by {key:<7}{cells}   {ratio:.2f}x the faster peer")
    return 0


if __name__ == "__main__":
    sys.exit(main())
