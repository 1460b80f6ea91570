"""Times joins, windows and features over random trades and quotes, beside Polars and DuckDB.

Each query ends in sums over all its rows, which are compared. Each run has a fresh process.
"""

import argparse
import contextlib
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
TICK = datetime.timedelta(microseconds=1)
SUMS = {
    "as-of": "count(bid) as a, sum(price * bid) as b, sum(size * ask) as c",
    "sliding": "sum(mean) as a, sum(volume) as b, sum(high) as c",
    "sql-window": "sum(mean) as a, sum(volume) as b, sum(high) as c",
    "features": ", ".join(f"sum(f{i}) as f{i}" for i in range(10)),
    "window-join": "sum(quotes) as a, sum(mean) as b, sum(high) as c",
}
AROUND = {"quotes": "count(bid)", "mean": "avg(bid)", "high": "max(ask)"}
AGGREGATES = {"mean": "avg(price)", "volume": "sum(size)", "high": "max(price)"}


def generate(trades: int) -> Path:
    """Writes one trading day, and returns its folder. No two rows of a file have the same time."""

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


def features(col) -> dict:
    """Returns features of the quotes, written with the methods that Tammar and Polars share."""
    bid, ask = col("bid"), col("ask")
    values = [
        bid.shift(),
        ask.diff(5).abs(),
        bid.cum_sum(),
        ask.cum_max(),
        bid.rolling_mean(20),
        bid.rolling_std(20),
        ask.rolling_max(50),
        bid.rolling_mean_by("time", WINDOW),
        bid.ewm_mean(span=20),
        ask.ewm_std(span=20),
    ]
    return {f"f{i}": value.over("symbol") for i, value in enumerate(values)}


def over_a_minute(aggregates: dict[str, str], table: str, reach: datetime.timedelta) -> str:
    calls = ", ".join(f"{call} over w as {name}" for name, call in aggregates.items())
    micros = reach // datetime.timedelta(microseconds=1)
    frame = f"range between interval {micros} microseconds preceding and current row"
    return (
        f"(select *, {calls} from {table} window w as (partition by symbol order by time {frame}))"
    )


def run_tammar(query: str, folder: Path, threads: int) -> tuple:
    import tammar

    context = tammar.Context()
    context.set_config("threads", threads)
    trades = context.read_sorted_parquet(folder / "trades.parquet", "time")
    quotes = context.read_sorted_parquet(folder / "quotes.parquet", "time")
    if query == "as-of":
        rows = trades.join_asof(quotes, by="symbol")
    elif query == "window-join":
        rows = trades.join_window(quotes, AROUND, before=WINDOW, by="symbol")
    elif query == "features":
        rows = quotes.with_columns(features(tammar.col))
    elif query == "sql-window":
        context.register("trades", trades)
        rows = context.sql(f"from {over_a_minute(AGGREGATES, 'trades', WINDOW - TICK)}")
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
    elif query == "features":
        rows = quotes.select(**features(pl.col))
    elif query == "window-join":
        # An inequality join would build every pair. A rolling window over both sides does not.
        bid, ask = pl.col("bid"), pl.col("ask")
        blank = trades.select("time", "symbol", bid=pl.lit(None, float), ask=pl.lit(None, float))
        span = {"by": "time", "window_size": WINDOW, "closed": "both"}
        rows = (
            quotes.merge_sorted(blank, "time")
            .select(
                is_trade=bid.is_null(),
                quotes=bid.is_not_null().cast(pl.Int64).rolling_sum_by(**span).over("symbol"),
                mean=bid.rolling_mean_by(**span).over("symbol"),
                high=ask.rolling_max_by(**span).over("symbol"),
            )
            .filter("is_trade")
        )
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
    if query == "window-join":
        both = "(from quotes union all by name select time, symbol from trades)"
        rows = f"{over_a_minute(AROUND, both, WINDOW)} where bid is null"
    elif query != "as-of":
        rows = over_a_minute(AGGREGATES, "trades", WINDOW - TICK)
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


def cpu_of_chained_joins(folder: Path, workers: int, threads: int) -> float:
    """Returns the CPU seconds of all processes for as-of joins at three horizons."""
    import tammar

    def used() -> float:
        children = [
            pid
            for task in Path("/proc/self/task").iterdir()
            for pid in (task / "children").read_text().split()
        ]
        fields = [
            Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            for pid in ["self", *children]
        ]
        return sum(int(it[11]) + int(it[12]) for it in fields) / os.sysconf("SC_CLK_TCK")

    with tammar.LocalCluster(workers) if workers else contextlib.nullcontext() as cluster:
        context = tammar.Context(cluster)
        context.set_config("threads", max(1, threads // max(1, workers)))
        rows = context.read_sorted_parquet(folder / "trades.parquet", "time")
        quotes = context.read_sorted_parquet(folder / "quotes.parquet", "time")
        for seconds in (0, 1, 5):
            rows = rows.with_columns(then=rows["time"] + datetime.timedelta(seconds=seconds))
            bids = quotes.select(["time", "symbol", quotes["bid"].alias(f"bid{seconds}")])
            rows = rows.join_asof(bids, left_on="then", right_on="time", by="symbol")
        before = used()
        rows.agg_sql("sum(bid0 + bid1 + bid5)").to_arrow()
        return used() - before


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
        print(
            f"{query:<11} {engine:<10} {trades:>11,} trades {seconds:7.2f} s {peak / 1e6:7.0f} MB"
        )
        return seconds, answer

    is_right = True
    for query in options.queries:
        run("tammar", query, options.trades // 10)
        seconds, answer = run("tammar", query, options.trades)
        # DuckDB has no function whose weights decay.
        peers = {
            peer: run(peer, query, options.trades)
            for peer in options.peers
            if (peer, query) != ("duckdb", "features")
        }
        for peer, (peer_seconds, expected) in peers.items():
            agrees = all(map(math.isclose, answer, expected))
            is_right &= agrees
            agreement = "the same answer" if agrees else f"but {answer} is not {expected}"
            print(f"  {seconds / peer_seconds:.2f}x the time of {peer}, {agreement}")
    if "as-of" in options.queries:
        folder = generate(options.trades)
        alone, spread = (cpu_of_chained_joins(folder, it, options.threads) for it in (0, 2))
        print(
            f"Chained as-of joins: {alone:.1f} s of CPU, and {spread / alone:.2f}x on two workers"
        )
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
