"""Sample tables, and comparison with DuckDB."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
from duckdb_results import as_arrow


def sample(rows, seed):
    """Makes a random table, in which every column but `id` has nulls and repeats."""
    choose = random.Random(seed)

    def column(values, kind):
        return pa.array([choose.choice([None, *values]) for _ in range(rows)], kind)

    words = ["", "a", " Ab ", "50%_off", "größer", "a text that is too long to be inlined"]
    days = [timedelta(n * 397) for n in range(-3, 5)]
    return pa.table(
        {
            "id": pa.array(range(rows), pa.int64()),
            "k": column(range(-3, 9), pa.int32()),
            "s": column(words, pa.string()),
            "x": column([-2.5, 0.25, 1.0, 3.5, 1024.0], pa.float64()),
            "m": column([Decimal(n) / 4 for n in range(-2, 6)], pa.decimal128(9, 2)),
            "b": column([True, False], pa.bool_()),
            "d": column([date(1970, 1, 31) + n for n in days], pa.date32()),
            "t": column(
                [datetime(1970, 3, 1, 5, 6, 7, 8900) + n for n in days], pa.timestamp("us")
            ),
        }
    )


A = sample(120, seed=1)
B = sample(40, seed=2)

_ORACLE = duckdb.connect()
_ORACLE.register("a", A)
_ORACLE.register("b", B)


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def comparable(table, is_ordered):
    rows = [
        tuple(round(value, 9) + 0.0 if isinstance(value, float) else value for value in row)
        for row in rows_of(table)
    ]
    return rows if is_ordered else sorted(rows, key=repr)


def assert_is(result, sql):
    """Checks that a stream or dataset has the names, types and rows of `sql` over `a` and `b`."""
    actual, expected = result.to_arrow(), as_arrow(_ORACLE.sql(sql))
    assert actual.column_names == expected.column_names
    assert actual.schema.types == expected.schema.types
    is_ordered = "order by" in sql.rpartition(")")[2]
    assert comparable(actual, is_ordered) == comparable(expected, is_ordered)


class BatchReader:
    """A reader that assigns its batches to the channels in turn."""

    def __init__(self, batches):
        self.batches = list(batches)

    def get_own_state(self, channels):
        return {channel: self.batches[channel::channels] for channel in range(channels)}

    def execute(self, channel, batch):
        return None, batch


def in_batches(table, rows=10):
    return BatchReader(table.slice(start, rows) for start in range(0, len(table), rows))
