"""A lake table's folder is neither written to nor read as plain Parquet."""

import os
from pathlib import Path

import deltalake
import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

import tammar


@pytest.fixture(params=["delta", "iceberg"])
def kind(request, tmp_path, monkeypatch):
    """Makes a table at wh/t, with a data file below wh/t/data=1 and a link to that folder."""
    monkeypatch.chdir(tmp_path)
    rows, folder = pa.table({"id": [1], "data": [1]}), tmp_path / "wh/t"
    if request.param == "delta":
        deltalake.write_deltalake(folder, rows, partition_by="data")
    else:
        catalog = SqlCatalog("test", uri="sqlite://")
        catalog.create_namespace("db")
        properties = {"write.data.path": f"{folder.as_uri()}/data=1"}
        table = catalog.create_table("db.t", rows.schema, folder.as_uri(), properties=properties)
        table.append(rows)
    os.symlink("wh/t/data=1", "link")
    return request.param


def test_writes_are_refused(ctx, kind):
    before = sorted(Path().rglob("*"))
    [file] = Path("wh").rglob("*.parquet")
    for target in "wh", "wh/t", "wh/t/data=1", "wh/t/new/deeper", "link", file:
        for mode in ["overwrite"] if target == file else ["overwrite", "append"]:
            with pytest.raises(tammar.FileError, match=f"{kind.title()} table '.*/wh/t'"):
                ctx.sql("select 2 id").write_parquet(target, mode=mode)
    assert sorted(Path().rglob("*")) == before
    ctx.sql("select 2 id").write_parquet("wh/t2")
    assert ctx.read_parquet("wh/t/../t2").collect().rows() == [(2,)]


def test_plain_reads_are_refused(ctx, kind):
    for location in "wh", "wh/t", "wh/t/data=1", "wh/**/*.parquet", "link":
        with pytest.raises(tammar.FileError, match=f"read_{kind}"):
            ctx.read_parquet(location)
    with pytest.raises(tammar.FileError, match=f"read_{kind}"):
        ctx.sql("from 'wh/t'")
    assert ctx.read_parquet(next(Path("wh").rglob("*.parquet"))).count().item() == 1
