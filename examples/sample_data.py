"""Small made-up tables for the lessons, with some of TPC-H's columns."""

import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import polars as pl

ORDERS = 500
PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]


def tables() -> dict[str, pl.DataFrame]:
    """Returns the same orders and line items on every call."""
    choose = random.Random(0)
    orders, lines = [], []
    for key in range(1, ORDERS + 1):
        day = date(1993, 1, 1) + timedelta(choose.randrange(730))
        priority = choose.choice(PRIORITIES)
        orders.append({"o_orderkey": key, "o_orderdate": day, "o_orderpriority": priority})
        lines += [line_item(key, day, choose) for _ in range(choose.randrange(6))]
    return {"orders": pl.DataFrame(orders), "lineitem": pl.DataFrame(lines)}


def line_item(order: int, ordered_on: date, choose: random.Random) -> dict[str, object]:
    shipped_on = ordered_on + timedelta(choose.randint(1, 120))
    return {
        "l_orderkey": order,
        "l_quantity": choose.randint(1, 50),
        "l_extendedprice": choose.randint(1000, 900000) / 100,
        "l_discount": choose.randint(0, 10) / 100,
        "l_shipdate": shipped_on,
        "l_commitdate": ordered_on + timedelta(choose.randint(30, 90)),
        "l_receiptdate": shipped_on + timedelta(choose.randint(1, 30)),
    }


@contextmanager
def files() -> Iterator[str]:
    """Gives a temporary folder that has each table as CSV, JSON lines and Parquet."""
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables().items():
            table.write_csv(Path(folder, f"{name}.csv"))
            table.write_ndjson(Path(folder, f"{name}.json"))
            table.write_parquet(Path(folder, f"{name}.parquet"))
        yield folder
