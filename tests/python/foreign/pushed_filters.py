"""Checks that a filter keeps the same rows when a library gets it first."""

import io
import random
from contextlib import redirect_stdout

import duckdb


def plan_of(stream):
    out = io.StringIO()
    with redirect_stdout(out):
        stream.explain()
    return out.getvalue()


def conditions(constants):
    """Makes every comparison of each column with its `constants`, and some combinations."""
    simple = []
    for column, values in constants.items():
        simple += [f"{column} is null", f"{column} is not null"]
        simple += [f"{column} in ({value}, {values[0]})" for value in values[1:]]
        simple += [f"{column} {op} {it}" for it in values for op in ("=", "<>", "<", ">=")]
        simple += [f"{values[0]} {op} {column}" for op in ("<", ">=")]
    rng = random.Random(1)
    forms = ["{} and {}", "{} or {}", "({} and {}) or {}", "not ({} or {})"]
    return simple + [rng.choice(forms).format(*rng.sample(simple, 3)) for _ in range(40)]


def check_filters(ctx, stream, expected, constants):
    """Checks filters on `stream` against DuckDB's on `expected`, which has the same rows."""
    assert stream.to_arrow().num_rows == expected.num_rows
    ctx.register("t", stream)
    with duckdb.connect() as oracle:
        oracle.execute("set timezone = 'UTC'")
        oracle.from_arrow(expected).create("t")
        for condition in conditions(constants):
            query = f"select id from t where {condition} order by id"
            assert ctx.sql(query).collect().rows() == oracle.sql(query).fetchall(), condition
