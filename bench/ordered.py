"""Times an as-of join and sliding windows over random trades and quotes, beside Polars and DuckDB.

Each query ends in sums over all its rows, which are compared. Each run has a fresh process.
"""

import argparse
import datetime
import math
import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench import data
from bench.engines import import_engine, in_fresh_process, process_memory

SYMBOLS = 5000
QUOTES_A_TRADE = 5
MICROSECONDS_A_DAY = 23_400_000_000
WINDOW = datetime.timedelta(minutes=1)
SUMS = {
    "as-of": "count(bid) as a, sum(price * bid) as b, sum(size * ask) as c",
    "sliding": "sum(mean) as a, sum(volume) as b, sum(high) as c",
}
AGGREGATES = {"mean": "avg(price)", "volume": "sum(size)", "high": "max(price)"}


def generate(trades: int) -> Path:
    """One trading day. No two rows of a file have the same time."""

    def write(folder: Path) -> None:
        numbers = np.random.default_rng(0)
        symbols = pa.array([f"S{number}" for number in range(SYMBOLS)])
        for name, count in {"trades": trades, "quotes": QUOTES_A_TRADE * trades}.items():
            gap, writer = MICROSECONDS_A_DAY // count, None
            for first in range(0, count, 2**20):
                rows = min(2**20, count - first)
                times = np.arange(first, first + rows) * gap + numbers.integers(gap, size=rows)
                price = numbers.integers(9_000, 11_000, rows) / 100
                columns = {
                    "time": pa.array(1_704_187_800_000_000 + times, pa.timestamp("us")),
                    "symbol": symbols.take(numbers.integers(SYMBOLS, size=rows)),
                }
                if name == "trades":
                    columns |= {"price": price, "size": numbers.integers(1, 1000, rows)}
                else:
                    columns |= {"bid": price, "ask": price + 0.25}
                table = pa.table(columns)
                writer = writer or pq.ParquetWriter(folder / f"{name}.parquet", table.schema)
                writer.write_table(table)
            writer.close()

    return data.cached(f"market-{trades}", write)


def run_tammar(query: str, folder: Path, threads: int) -> tuple:
    import tammar

    context = tammar.Context()
    context.set_config("threads", threads)
    trades = context.read_sorted_parquet(folder / "trades.parquet", "time")
    if query == "as-of":
        quotes = context.read_sorted_parquet(folder / "quotes.parquet", "time")
        rows = trades.join_asof(quotes, by="symbol")
    else:
        window = tammar.SlidingWindow("time", "symbol", WINDOW, AGGREGATES)
        rows = trades.windowed_transform(window, tammar.OnEventTrigger())
    return tuple(rows.agg_sql(SUMS[query]).to_arrow().to_pylist()[0].values())


def run_polars(query: str, folder: Path, threads: int, engine: str = "streaming") -> tuple:
    import polars as pl

    trades, quotes = (
        pl.scan_parquet(folder / f"{name}.parquet").set_sorted("time")
        for name in ("trades", "quotes")
    )
    if query == "as-of":
        rows = trades.join_asof(quotes, on="time", by="symbol", check_sortedness=False)
    else:
        price, size = pl.col("price"), pl.col("size")
        rows = trades.select(
            mean=price.rolling_mean_by("time", WINDOW).over("symbol"),
            volume=size.rolling_sum_by("time", WINDOW).over("symbol"),
            high=price.rolling_max_by("time", WINDOW).over("symbol"),
        )
    return rows.sql(f"select {SUMS[query]} from self").collect(engine=engine).row(0)


def run_duckdb(query: str, folder: Path, threads: int) -> tuple:
    import duckdb

    connection = duckdb.connect(config={"threads": threads})
    connection.execute("set enable_progress_bar = false")
    for name in ("trades", "quotes"):
        connection.read_parquet(str(folder / f"{name}.parquet")).create_view(name)
    rows = "trades asof left join quotes using (symbol, time)"
    if query == "sliding":
        calls = ", ".join(f"{call} over w as {name}" for name, call in AGGREGATES.items())
        reach = WINDOW // datetime.timedelta(microseconds=1) - 1
        frame = f"range between interval {reach} microseconds preceding and current row"
        rows = (
            f"(select {calls} from trades window w as (partition by symbol order by time {frame}))"
        )
    return connection.sql(f"select {SUMS[query]} from {rows}").fetchall()[0]


PEERS = {
    "polars": run_polars,
    "polars-mem": partial(run_polars, engine="in-memory"),
    "duckdb": run_duckdb,
}
ENGINES = {"tammar": run_tammar, **PEERS}


def measure(engine: str, query: str, folder: Path, threads: int) -> tuple[float, int, tuple]:
    import_engine(engine.partition("-")[0], threads)
    start = time.perf_counter()
    answer = ENGINES[engine](query, folder, threads)
    return time.perf_counter() - start, process_memory("VmHWM"), answer


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.ordered", description=__doc__)
    add = parser.add_argument
    add("--trades", type=int, default=20_000_000, help="with five quotes for each (20,000,000)")
    add("--queries", nargs="+", choices=SUMS, default=list(SUMS))
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(all cores)")
    options = parser.parse_args()

    def run(engine: str, query: str, trades: int) -> tuple[float, tuple]:
        folder = generate(trades)
        seconds, peak, answer = in_fresh_process(measure, engine, query, folder, options.threads)
        print(f"{query:<8} {engine:<10} {trades:>11,} trades {seconds:7.2f} s {peak / 1e6:7.0f} MB")
        return seconds, answer

    is_right = True
    for query in options.queries:
        run("tammar", query, options.trades // 10)
        seconds, answer = run("tammar", query, options.trades)
        peers = {peer: run(peer, query, options.trades) for peer in options.peers}
        for peer, (peer_seconds, expected) in peers.items():
            agrees = all(map(math.isclose, answer, expected))
            is_right &= agrees
            verdict = "the same answer" if agrees else f"but {answer} is not {expected}"
            print(f"  {seconds / peer_seconds:.2f}x the time of {peer}, {verdict}")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
