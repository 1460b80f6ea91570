"""deltalake writes the tables. What it cannot write is added to their logs by the protocol."""

import json
import os
import struct
import sys
import zlib
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyroaring import BitMap

import tammar


def actions(folder, kind):
    logs = sorted((folder / "_delta_log").glob("*.json"))
    lines = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
    return [line[kind] for line in lines if kind in line]


def commit(folder, *entries):
    log = folder / "_delta_log" / f"{len(list(folder.glob('_delta_log/*.json'))):020}.json"
    log.write_text("\n".join(map(json.dumps, entries)))


def rows_of(stream):
    return stream.sort("id").to_arrow().to_pylist()


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_types_and_partition_values(each_ctx, tmp_path, mapping):
    moment = datetime(2020, 1, 1, 1, 1, 1, 5)
    rows = pa.table(
        {
            "text": ["a/b %41:é", "007", None],
            "id": [1, 2, 3],
            "day": [date(2024, 2, 29), None, date(1969, 1, 1)],
            "at": [moment.replace(tzinfo=UTC)] * 3,
            "local": [moment, None, moment],
            "money": [Decimal("1.50")] * 3,
            "nested": [{"a": [{"b": 1}]}, None, {"a": None}],
            "map": pa.array(
                [[("k", {"z": 1})], [], None], pa.map_(pa.string(), pa.struct({"z": pa.int64()}))
            ),
        }
    )
    folder = tmp_path / "a table é"
    deltalake.write_deltalake(
        folder.as_uri(),
        rows,
        partition_by=["text", "day", "at", "money"],
        configuration={"delta.columnMapping.mode": mapping},
    )
    assert rows_of(each_ctx.read_delta(folder)) == rows.to_pylist()
    assert each_ctx.read_delta(folder.as_uri()).schema == rows.column_names


def test_timestamps_as_spark_stores_them(ctx, tmp_path):
    moment = datetime(2400, 1, 1, 1, 1, 1, 5, UTC)
    rows = pa.table({"id": [1], "at": [moment], "inner": [{"at": moment}]})
    deltalake.write_deltalake(tmp_path, rows.slice(0, 0))
    file = tmp_path / "spark.parquet"
    pq.write_table(rows, file, use_deprecated_int96_timestamps=True, store_schema=False)
    added = {"path": file.name, "size": file.stat().st_size, "partitionValues": {}}
    commit(tmp_path, {"add": {**added, "modificationTime": 1, "dataChange": True}})
    assert ctx.read_delta(tmp_path).filter("at > '2399-01-01'").to_arrow() == rows


def test_versions(ctx, tmp_path):
    deltalake.write_deltalake(tmp_path, pa.table({"id": [1, 2]}))
    more = pa.table({"id": [3], "new": ["x"]})
    deltalake.write_deltalake(tmp_path, more, mode="append", schema_mode="merge")
    table = deltalake.DeltaTable(tmp_path)
    table.delete("id = 1")
    table.create_checkpoint()
    now = [{"id": 2, "new": None}, {"id": 3, "new": "x"}]
    assert rows_of(ctx.read_delta(tmp_path)) == now
    assert rows_of(ctx.read_delta(tmp_path, datetime.now(UTC))) == now
    for moment in datetime(2001, 1, 1), datetime(2001, 1, 1, tzinfo=UTC):
        with pytest.raises(tammar.QueryError, match="no version as of 2001"):
            ctx.read_delta(tmp_path, moment)
    assert rows_of(ctx.sql(f"from delta_scan('{tmp_path}', version = 0)")) == [{"id": 1}, {"id": 2}]
    assert rows_of(ctx.sql("from read_delta(?, version = now())", params=[str(tmp_path)])) == now
    table.delete()
    assert ctx.read_delta(tmp_path).to_arrow() == more.slice(0, 0)
    with pytest.raises(tammar.TammarError, match="cannot read Delta table"):
        ctx.read_delta(tmp_path, 9)


def test_versions_by_time(ctx, tmp_path):
    """The files' own times are those of a copy. Commit 3 is stamped by a clock that is behind."""
    start = datetime(2020, 1, 1, tzinfo=UTC)
    for version, day in enumerate([10, 20, 30, 15, 40, 50, 60]):
        deltalake.write_deltalake(tmp_path, pa.table({"id": [version]}), mode="overwrite")
        log = tmp_path / f"_delta_log/{version:020}.json"
        lines = [line for line in log.read_text().splitlines() if "commitInfo" not in line]
        seconds = int((start + timedelta(day)).timestamp())
        info = {
            "timestamp": 1,
            "inCommitTimestamp" if version == 5 else "timestamp": seconds * 1000,
        }
        log.write_text("\n".join([json.dumps({"commitInfo": info})] * (version != 4) + lines))
        if version == 4:
            os.utime(log, (seconds, seconds))
    for day, version in {10: 0, 19.99: 0, 20: 1, 29: 1, 30: 3, 45: 4, 55: 5, 99: 6}.items():
        assert rows_of(ctx.read_delta(tmp_path, start + timedelta(day))) == [{"id": version}], day


def test_names_in_another_case(each_ctx, tmp_path):
    def add(name, **columns):
        pq.write_table(pa.table(columns), tmp_path / name)
        added = {"path": name, "size": (tmp_path / name).stat().st_size, "partitionValues": {}}
        commit(tmp_path, {"add": {**added, "modificationTime": 1, "dataChange": True}})

    deltalake.write_deltalake(tmp_path, pa.table({"id": [1], "größe": [2], "s": [[{"x": 3}]]}))
    add("a.parquet", ID=[4], GRÖßE=[5], S=[[{"X": 6}]])
    assert rows_of(each_ctx.read_delta(tmp_path).filter("größe > 2")) == [
        {"id": 4, "größe": 5, "s": [{"x": 6}]}
    ]
    add("b.parquet", ID=[7], Id=[8])
    with pytest.raises(tammar.DataError, match=r"b\.parquet.*both 'ID' and 'Id'"):
        each_ctx.read_delta(tmp_path).collect()


def test_renamed_dropped_and_widened_columns(each_ctx, tmp_path):
    rows = pa.table({"id": pa.array([1], pa.int32()), "a": [2], "b": [3], "s": [{"x": 4, "y": 5}]})
    deltalake.write_deltalake(tmp_path, rows, configuration={"delta.columnMapping.mode": "name"})
    [metadata] = actions(tmp_path, "metaData")
    schema = json.loads(metadata["schemaString"])
    number, a, b, s = schema["fields"]
    x, y = s["type"]["fields"]
    number["type"], a["name"], x["name"], y["name"] = "long", "b", "y", "x"
    fresh = {"delta.columnMapping.id": 99, "delta.columnMapping.physicalName": "col-99"}
    b.update(name="a", metadata=fresh)
    metadata["configuration"]["delta.columnMapping.maxColumnId"] = "99"
    commit(tmp_path, {"metaData": {**metadata, "schemaString": json.dumps(schema)}})
    table = each_ctx.read_delta(tmp_path)
    assert rows_of(table) == [{"id": 1, "b": 2, "a": None, "s": {"y": 4, "x": 5}}]
    assert table.arrow_schema.field("id").type == pa.int64()
    assert len(rows_of(table.filter("b = 2 and a is null"))) == 1


def delete_by_vector(folder, added, rows):
    bitmap = struct.pack("<iqi", 1681511377, 1, 0) + BitMap(rows).serialize()
    file = folder / "vector.bin"
    file.write_bytes(
        b"\1%b%b%b" % (len(bitmap).to_bytes(4), bitmap, zlib.crc32(bitmap).to_bytes(4))
    )
    vector = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1}
    vector.update(sizeInBytes=len(bitmap), cardinality=len(rows))
    removed = {"path": added["path"], "dataChange": True, "deletionTimestamp": 1}
    commit(folder, {"remove": removed}, {"add": {**added, "deletionVector": vector}})


@pytest.mark.parametrize("workers", [None, 2])
def test_deletion_vectors(cluster_of, tmp_path, workers):
    deltalake.write_deltalake(
        tmp_path,
        pa.table({"id": range(30_000), "p": ["a b"] * 30_000}),
        partition_by="p",
        configuration={"delta.enableDeletionVectors": "true"},
        writer_properties=deltalake.WriterProperties(max_row_group_size=7000),
    )
    [added] = actions(tmp_path, "add")
    [stored] = tmp_path.glob("*/*.parquet")
    in_order = pq.ParquetFile(stored).read()["id"].to_pylist()
    deleted = {0, *range(6990, 14_500), *range(20_000, 29_000, 7)}
    delete_by_vector(tmp_path, added, deleted)
    kept = [number for row, number in enumerate(in_order) if row not in deleted]
    ctx = tammar.Context(workers and cluster_of(workers))
    table = ctx.read_delta(tmp_path)
    assert table.sort("id").to_arrow()["id"].to_pylist() == sorted(kept)
    assert table.count().item() == len(kept)
    assert table.filter("id % 2 = 1").sum("id").item() == sum(n for n in kept if n % 2)
    assert ctx.read_delta(tmp_path, 0).count().item() == 30_000


def test_a_deletion_vector_on_some_files_only(ctx, tmp_path):
    rows = pa.table({"id": [1, 2, 3, 4], "a.b": ["x", "x", None, None]})
    features = {"delta.enableDeletionVectors": "true"}
    deltalake.write_deltalake(tmp_path, rows, partition_by="a.b", configuration=features)
    [added] = [it for it in actions(tmp_path, "add") if it["partitionValues"]["a.b"]]
    delete_by_vector(tmp_path, added, [0])
    assert rows_of(ctx.read_delta(tmp_path)) == rows.slice(1).to_pylist()


@pytest.mark.parametrize("statement", ["delete from t where id = 2", "optimize t"])
def test_writing_a_file_with_a_deletion_vector(ctx, tmp_path, statement):
    settings = {"delta.enableDeletionVectors": "true"}
    rows = pa.table({"id": [1, 2, 3, 4], "p": [0, 0, 0, 1]})
    deltalake.write_deltalake(tmp_path, rows, partition_by="p", configuration=settings)
    (added,) = (it for it in actions(tmp_path, "add") if it["partitionValues"] == {"p": "0"})
    delete_by_vector(tmp_path, added, [0])
    ctx.register("t", ctx.read_delta(tmp_path))
    ctx.sql(statement)
    expected = [3, 4] if statement.startswith("delete") else [2, 3, 4]
    assert [row["id"] for row in rows_of(ctx.read_delta(tmp_path))] == expected
    assert actions(tmp_path, "remove")[-1]["deletionVector"]["cardinality"] == 1


@pytest.mark.parametrize("spelled", ["a%2Bb%3Dc", "a+b=c", "%61+b%3dc"])
def test_a_file_is_removed_as_the_log_spells_it(ctx, tmp_path, spelled):
    rows = pa.table({"id": [1, 2]})
    deltalake.write_deltalake(tmp_path, rows.slice(0, 0))
    pq.write_table(rows, tmp_path / "a+b=c")
    added = {"path": spelled, "size": (tmp_path / "a+b=c").stat().st_size, "partitionValues": {}}
    commit(tmp_path, {"add": {**added, "modificationTime": 1, "dataChange": True}})
    ctx.register("t", ctx.read_delta(tmp_path))
    ctx.sql("delete from t where id = 1")
    assert rows_of(ctx.read_delta(tmp_path)) == [{"id": 2}]
    assert actions(tmp_path, "remove")[-1]["path"] == spelled


def test_other_partitions_are_not_opened(ctx, tmp_path):
    deltalake.write_deltalake(tmp_path, pa.table({"id": [1, 2], "p": [1, 2]}), partition_by="p")
    table = ctx.read_delta(tmp_path)
    next(tmp_path.glob("p=2/*")).unlink()
    assert rows_of(table.filter("p = 1")) == [{"id": 1, "p": 1}]
    with pytest.raises(tammar.FileError, match="p=2"):
        table.collect()


def test_a_table_is_not_written_over(ctx, tmp_path):
    deltalake.write_deltalake(tmp_path, pa.table({"id": [1]}))
    with pytest.raises(tammar.FileError, match="only reads"):
        ctx.sql("select 2 id").write_parquet(tmp_path, mode="overwrite")
    assert rows_of(ctx.read_delta(tmp_path)) == [{"id": 1}]


def test_refusals(ctx, tmp_path, monkeypatch):
    with pytest.raises(tammar.FileError, match="cannot read Delta table"):
        ctx.read_delta(tmp_path)
    deltalake.write_deltalake(tmp_path, pa.table({"id": [1], "p": [b"x"]}), partition_by="p")
    with pytest.raises(tammar.DataError, match="binary partition column 'p'"):
        ctx.read_delta(tmp_path)
    features = {"readerFeatures": ["fromTheFuture"], "writerFeatures": ["fromTheFuture"]}
    commit(tmp_path, {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    with pytest.raises(tammar.DataError, match=f"Delta table '{tmp_path}'.*fromTheFuture"):
        ctx.read_delta(tmp_path)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(tammar.QueryError, match=r"tammar\[delta\]"):
        ctx.read_delta(tmp_path)


def test_the_history_counts_the_files_and_rows_of_a_merge(ctx, tmp_path):
    deltalake.write_deltalake(tmp_path, pa.table({"id": [1, 2, 3]}))
    ctx.register("t", ctx.read_delta(tmp_path))
    ctx.sql(
        "merge into t using (values (3), (4), (5)) s(id) on t.id = s.id "
        "when matched then delete when not matched then insert values (s.id)"
    )
    table = deltalake.DeltaTable(tmp_path)
    sizes = [os.path.getsize(path) for path in table.file_uris()]
    assert next(iter(table.history(1)))["operationMetrics"] == {
        "numTargetFilesAdded": str(len(sizes)),
        "numTargetFilesRemoved": "1",
        "numTargetBytesAdded": str(sum(sizes)),
        "numOutputRows": "4",
    }
