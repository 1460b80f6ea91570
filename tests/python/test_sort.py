"""Sorting and top-k against DuckDB."""

import pytest
from mixed_rows import COLUMNS, assert_same_rows, duckdb_answer, mixed_rows

ROWS = mixed_rows(500)


@pytest.mark.parametrize("direction", ["asc", "desc"])
@pytest.mark.parametrize("key", COLUMNS)
def test_any_type_is_a_key(ctx, key, direction):
    ctx.set_config("batch_rows", 64)
    expected = duckdb_answer(ROWS, f"select * from t order by {key} {direction}, id")
    stream, descending = ctx.from_arrow(ROWS), [direction == "desc", False]
    assert_same_rows(stream.sort([key, "id"], descending=descending).to_arrow(), expected)
    assert_same_rows(stream.top_k([key, "id"], 40, descending).to_arrow(), expected.slice(0, 40))


def test_rows_spill(ctx):
    ctx.set_config("memory_limit", "1MB")
    rows = mixed_rows(20_000, spread=500)
    actual = ctx.from_arrow(rows).sort(["words", "pair", "id"]).to_arrow()
    assert ctx.last_run.bytes_spilled > 0
    assert_same_rows(actual, duckdb_answer(rows, "select * from t order by words, pair, id"))
