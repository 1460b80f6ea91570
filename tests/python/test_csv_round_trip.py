"""Tammar reads its own CSV files back without being told how they were written."""

import duckdb
import pyarrow as pa
import pytest


@pytest.mark.parametrize("sep", [",", ";", "\t", "|"])
@pytest.mark.parametrize(
    "columns",
    [
        {"a": [None, None, 1], "b": [None, None, 2]},
        {"a": [None, "x", "", None], "b": [None, "y", "", ""]},
        {"a": ["", None, "x"], "b": [None, None, "y"], "c": [None, None, 1]},
        {"a": [None, None], "b": [None, None]},
        *({"tags": [f"a{mark}b", f"c{mark}d", f"e{mark}f"]} for mark in ",;|\t"),
        {"2023": [1, 2], "2024": [3, 4]},
        {"name": ["x"], "2024-01-31": ["y"], "true": [1]},
    ],
)
def test_with_a_header(ctx, tmp_path, columns, sep):
    ctx.from_arrow(pa.table(columns)).write_csv(tmp_path / "t.csv", sep=sep)
    assert ctx.read_csv(tmp_path / "t.csv").to_arrow().to_pydict() == columns


@pytest.mark.parametrize("sep", [",", "|"])
@pytest.mark.parametrize(
    "columns",
    [[[1, 2], [None, None]], [[None, 1], [None, 2]], [[None, 1]], [[1, 2], ["a;b;c", "d;e;f"]]],
)
def test_without_a_header(ctx, tmp_path, columns, sep):
    rows = pa.table({f"column{i}": values for i, values in enumerate(columns)})
    ctx.from_arrow(rows).write_csv(tmp_path / "t.csv", header=False, sep=sep)
    assert ctx.read_csv(tmp_path / "t.csv").to_arrow().to_pydict() == rows.to_pydict()


def test_duckdb_reads_a_row_of_nulls_too(ctx, tmp_path):
    ctx.from_arrow(pa.table({"a": [None, 1], "b": [None, "x"]})).write_csv(tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == 'a,b\n"",\n1,x\n'
    assert duckdb.read_csv(tmp_path / "t.csv").fetchall() == [(None, None), (1, "x")]


def test_null_value_keeps_every_empty_string_apart(ctx, tmp_path):
    rows = pa.table({"a": ["", None, ""], "b": [None, None, ""]})
    ctx.from_arrow(rows).write_csv(tmp_path / "t.csv", null_value="NULL")
    assert ctx.read_csv(tmp_path / "t.csv", null_values="NULL").to_arrow() == rows


def test_binary(ctx, tmp_path):
    rows = pa.table({"id": range(5), "v": [bytes(range(256)), b"", None, b"\\x41", b"\xff"]})
    ctx.from_arrow(rows).write_csv(tmp_path / "t.csv")
    assert ctx.read_csv(tmp_path / "t.csv", types={"v": pa.binary()}).to_arrow() == rows
