"""A backtest that never sorts: trades as of quotes, one-minute bars, and a strategy per symbol."""

import datetime
import random
import tempfile
from pathlib import Path

import polars as pl
import pyarrow as pa

import tammar

BAR = {
    "volume": "sum(size)",
    "vwap": "sum(price * size) / sum(size)",
    "spread": "avg(ask - bid)",
}


class Momentum(tammar.Executor):
    """Holds one share while the price is above its moving average, and pays half the spread."""

    def __init__(self) -> None:
        self.books: dict[str, dict[str, float]] = {}

    def execute(self, batches: list[pa.Table], stream_id: int, executor_id: int) -> None:
        # A channel gets the bars of many symbols, in order of time.
        for bar in pa.concat_tables(batches).to_pylist():
            opening = {"average": bar["vwap"], "shares": 0, "cash": 0.0, "orders": 0}
            book = self.books.setdefault(bar["symbol"], opening)
            change = (bar["vwap"] > book["average"]) - book["shares"]
            book["cash"] -= change * bar["vwap"] + abs(change) * bar["spread"] / 2
            book["shares"] += change
            book["orders"] += abs(change)
            book["average"] += (bar["vwap"] - book["average"]) / 5
            book["profit"] = book["cash"] + book["shares"] * bar["vwap"]

    def done(self, executor_id: int) -> pa.Table:
        return pa.Table.from_pylist([{"symbol": name, **book} for name, book in self.books.items()])


def random_day() -> tuple[pl.DataFrame, pl.DataFrame]:
    choose, now = random.Random(1), datetime.datetime(2024, 1, 2, 9, 30)
    prices = dict.fromkeys(["ANT", "BEE", "COD", "DOE"], 100.0)
    trades, quotes = [], []
    for _ in range(20_000):
        now += datetime.timedelta(milliseconds=choose.randrange(1, 2000))
        symbol = choose.choice(list(prices))
        price = prices[symbol] = prices[symbol] + choose.gauss(0, 0.02)
        row = {"time": now, "symbol": symbol}
        if choose.random() < 0.2:
            trades.append(row | {"price": price, "size": choose.randint(1, 500)})
        else:
            quotes.append(row | {"bid": price - choose.random() / 50, "ask": price + 0.01})
    return pl.DataFrame(trades), pl.DataFrame(quotes)


with tempfile.TemporaryDirectory() as folder:
    paths = Path(folder, "trades.parquet"), Path(folder, "quotes.parquet")
    for df, path in zip(random_day(), paths, strict=True):
        df.write_parquet(path)

    ctx = tammar.Context()
    trades, quotes = (ctx.read_sorted_parquet(path, sorted_by="time") for path in paths)
    minutes = tammar.TumblingWindow("time", "symbol", datetime.timedelta(minutes=1), BAR)
    backtest = (
        trades.join_asof(quotes, on="time", by="symbol")
        .filter("bid is not null")
        .windowed_transform(minutes, tammar.OnCompletionTrigger())
        .stateful_transform(Momentum(), ["symbol", "orders", "profit"], by="symbol")
    )
    backtest.explain()
    result = backtest.collect()

print(result)
