"""Seeded rows of many types, and their comparison with what DuckDB makes of them."""

import math
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
from duckdb_results import as_arrow

_PAIR = pa.struct([("a", pa.int32()), ("b", pa.string())])
_COLUMNS = {
    "flag": (pa.bool_(), lambda n: n % 2 == 0),
    "tiny": (pa.int8(), lambda n: n % 100 - 20),
    "small": (pa.int32(), lambda n: n),
    "big": (pa.int64(), lambda n: n * 10**14 + 1),
    "huge": (pa.uint64(), lambda n: 2**63 + n),
    "single": (pa.float32(), lambda n: n / 4),
    "plain": (pa.float64(), lambda n: n / 7),
    "odd": (pa.float64(), lambda n: {1: math.nan, 2: math.inf, 3: -0.0}.get(n, n / 4)),
    "money": (pa.decimal128(12, 2), lambda n: Decimal(n * 137) / 100),
    "wide": (pa.decimal128(30, 1), lambda n: Decimal(f"{n}00000000000000000000.5")),
    "words": (pa.string(), lambda n: "é" * (n % 11) + str(n) if n else ""),
    "dated": (pa.date32(), lambda n: date(1970, 1, 1) + timedelta(3 * n)),
    "clock": (pa.time64("us"), lambda n: time(n % 24, n % 60)),
    "moment": (pa.timestamp("us"), lambda n: datetime(2020, 1, 1) + timedelta(hours=7 * n)),
    "span": (pa.month_day_nano_interval(), lambda n: (n // 5, n % 5, n % 3 * 10**9)),
    "items": (pa.list_(pa.int64()), lambda n: [n // 3, None if n % 2 else 1][: n % 3]),
    "pair": (_PAIR, lambda n: {"a": n // 2, "b": "a long enough text" if n % 2 else None}),
}
COLUMNS = list(_COLUMNS)
NUMBERS = ["tiny", "small", "big", "huge", "single", "plain", "money", "wide"]


def mixed_rows(count, spread=30, seed=1):
    """`id` is unique and `part` has a few values. The others have about `spread`, and nulls."""
    rng = random.Random(seed)
    columns = {
        "id": pa.array(rng.sample(range(count), count), pa.int64()),
        "part": pa.array(rng.choices([None, 1, 2, 3, 4], [9, 50, 30, 10, 1], k=count), pa.int32()),
    }
    for name, (arrow_type, value_of) in _COLUMNS.items():
        draws = (rng.randrange(spread) - spread // 2 for _ in range(count))
        columns[name] = pa.array(
            [None if rng.random() < 0.1 else value_of(n) for n in draws], arrow_type
        )
    return pa.table(columns)


def duckdb_answer(table, sql):
    """Returns DuckDB's answer to `sql`, which sees `table` as t."""
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("t", table)
        return as_arrow(connection.sql(sql))


def assert_same_rows(actual, expected):
    """Checks the rows, their order and their types. Only floats may differ, by rounding."""
    assert actual.column_names == expected.column_names
    assert actual.num_rows == expected.num_rows
    faults = []
    for name, got, wanted in zip(actual.column_names, actual, expected, strict=True):
        pairs = enumerate(zip(got.to_pylist(), wanted.to_pylist(), strict=True))
        if got.type != wanted.type:
            faults.append(f"{name}: {got.type}, not {wanted.type}")
            continue
        wrong = next(((row, a, b) for row, (a, b) in pairs if not _same(a, b)), None)
        if wrong:
            faults.append("{}: row {} is {}, not {}".format(name, *wrong))
    assert not faults, "\n".join(faults)


def _same(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) or (math.isnan(a) and math.isnan(b))
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    return a == b


def named(calls):
    """Makes a select list that names each call by its own text, for readable failures."""
    return ", ".join(f'{call} as "{call}"' for call in calls)
