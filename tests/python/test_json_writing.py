import gzip
import json
from pathlib import Path

import duckdb
import pytest

import tammar

ROWS = """select range as id, range % 3 as part, 'a"é' || chr(10) as s, range / 8 as x,
    date '2024-02-29' as day, [1.50, null] as l, {'k': null} as o from range({}) order by id"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(count):
    return ROWS.replace("{}", str(count))


@pytest.mark.parametrize("name", ["a.json", "a.json.gz"])
@pytest.mark.parametrize("method", ["write_json", "write_ndjson"])
def test_files_of_many_pieces_are_those_of_duckdb(ctx, method, name):
    query = rows(40_000)
    getattr(ctx.sql(query), method)(name)
    duckdb.sql(f"copy ({query}) to 'theirs.json' (array {method == 'write_json'})")
    written = Path(name).read_bytes()
    plain = gzip.decompress(written) if name.endswith(".gz") else written
    assert plain.splitlines(True) == Path("theirs.json").read_bytes().splitlines(True)


def test_files_without_rows(ctx):
    ctx.sql(rows(0)).write_json("a.json")
    ctx.sql(rows(0)).write_ndjson("a.jsonl.gz")
    assert json.loads(Path("a.json").read_text()) == []
    assert gzip.decompress(Path("a.jsonl.gz").read_bytes()) == b""


def test_folders_are_partitioned_appended_to_and_replaced(each_ctx, tmp_path):
    folder = tmp_path / "out"

    def ids():
        files = f"read_json('{folder}/*/*.json.zst')"
        theirs = duckdb.sql(f"select id, part from {files} order by id").fetchall()
        assert (
            each_ctx.read_json(folder).select(["id", "part"]).sort("id").collect().rows() == theirs
        )
        return [row[0] for row in theirs]

    options = {"partition_by": "part", "compression": "zstd"}
    each_ctx.sql(rows(4)).write_ndjson(folder, **options)
    each_ctx.sql(rows(2)).write_json(folder, mode="append", **options)
    assert ids() == [0, 0, 1, 1, 2, 3]
    with pytest.raises(tammar.FileError, match="overwrite"):
        each_ctx.sql(rows(1)).write_json(folder, **options)
    each_ctx.sql(rows(1)).write_json(folder, mode="overwrite", **options)
    assert ids() == [0]


def test_formats_do_not_mix(ctx):
    ctx.sql(rows(1)).select("id").write_csv("out")
    with pytest.raises(tammar.TammarError, match="csv"):
        ctx.sql(rows(1)).select("id").write_json("out", mode="append")
