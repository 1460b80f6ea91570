"""The functions of SQL that read files, and COPY to JSON."""

import gc
import json
import weakref
from pathlib import Path

import duckdb
import pytest

import tammar


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("a.json").write_text('[{"n":1,"l":[2]},{"n":3,"l":[]}]\n')
    Path("b.txt").write_text("né\n")


@pytest.mark.parametrize(
    "query",
    [
        "from read_ndjson_auto('a.json')",
        "from read_json_objects('a.json')",
        "from read_json('a.json', format = 'array', records = false)",
        "from read_json('~/a.json', columns = {n: 'DECIMAL(4, 1)', l: 'DOUBLE[]'})",
        "select content, size from read_text(['b.txt', 'a.json']) order by size",
        "select content, size, last_modified <= now() from read_blob('*.txt')",
        "select file[-5:] from glob('*') order by file",
    ],
)
def test_readers_agree_with_duckdb(ctx, query):
    assert ctx.sql(query).collect().rows() == duckdb.sql(query).fetchall()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("read_json('a.json', columns = {n: 'number!'})", "a type's name must be one of SQL's"),
        ("read_json('a.json', format = 'lines')", "format must be one of 'auto'"),
        ("read_csv('b.txt', delim = ';', sep = ';')", "given twice"),
        ("read_csv('b.txt', header = 2)", "must be true or false, not 2"),
        ("read_csv('b.txt', delimeter = ';')", "did you mean 'delimiter'"),
        ("read_csv([])", "a path or a list of paths"),
    ],
)
def test_options_are_checked(ctx, call, message):
    with pytest.raises(tammar.QueryError, match=message):
        ctx.sql(f"from {call}")


def test_copy_to_json(ctx):
    rows = json.loads(Path("a.json").read_text())
    ctx.sql("copy (from 'a.json') to 'lines.json'; copy 'a.json' to 'array' (format json, array)")
    assert list(map(json.loads, Path("lines.json").read_text().splitlines())) == rows
    assert json.loads(Path("array").read_text()) == rows
    with pytest.raises(tammar.QueryError, match="for JSON only"):
        ctx.sql("copy (select 1) to 'a.csv' (array true)")


def test_the_readers_of_lakes_do_not_keep_a_context_alive():
    context = tammar.Context()
    reference = weakref.ref(context)
    del context
    gc.collect()
    assert reference() is None
