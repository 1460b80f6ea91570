import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.feather
import pytest

import tammar
from tammar._commands.cli import main

ROWS = pa.table(
    {
        "id": range(1000),
        "word": [None if n % 7 == 0 else f"a longer word {n % 5}" for n in range(1000)],
        "price": [Decimal(n) / 4 for n in range(1000)],
        "at": [dt.datetime(2024, 1, 1, tzinfo=dt.UTC) + dt.timedelta(n) for n in range(1000)],
        "nested": [{"tags": [n] * (n % 3)} for n in range(1000)],
    }
)
OPENERS = {"file": pa.ipc.new_file, "stream": pa.ipc.new_stream}


def write(path, rows, layout="file", batch_rows=None, **options):
    rows = pa.table(rows)
    with OPENERS[layout](path, rows.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(rows, batch_rows)
    return path


@pytest.mark.parametrize("layout", OPENERS)
@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_rows_come_back(each_ctx, tmp_path, layout, compression):
    encoded = ROWS.set_column(1, "word", ROWS["word"].dictionary_encode())
    path = write(tmp_path / "t.arrow", encoded, layout, 77, compression=compression)
    stream = each_ctx.read_ipc(path)
    assert stream.sort("id").to_arrow() == ROWS
    assert stream.select(["price", "id"]).sort("id").to_arrow() == ROWS.select(["price", "id"])
    assert each_ctx.sql(f"select count(*) from '{path}'").collect().item() == 1000


def test_a_file_of_many_work_items_on_workers(cluster_of, tmp_path):
    count = 1_500_000
    path = write(tmp_path / "t.feather", {"id": pa.arange(0, count)}, batch_rows=70_001)
    ctx = tammar.Context(cluster_of(2))
    totals = ctx.sql(f"select count(*), sum(id) from read_ipc('{path}')").collect()
    assert totals.rows() == [(count, count * (count - 1) // 2)]


@pytest.mark.parametrize("order", [1, -1])
def test_files_with_differing_schemas(ctx, tmp_path, order):
    paths = [
        write(tmp_path / "a.arrow", {"id": [1], "v": pa.array([10], pa.int32())}),
        write(tmp_path / "b.arrows", {"w": ["x"], "v": [2.5], "id": [2]}, "stream"),
        write(tmp_path / "c.ipc", ROWS.select(["id"]).slice(0, 0)),
    ]
    stream = ctx.read_ipc(paths[::order]).select(["id", "v", "w"])
    assert stream.sort("id").collect().rows() == [(1, 10.0, None), (2, 2.5, "x")]


def test_a_value_that_widening_would_change_is_named(ctx, tmp_path):
    write(tmp_path / "a.arrow", {"v": [0.5]})
    write(tmp_path / "b.arrow", {"v": [2**53 + 1]})
    with pytest.raises(tammar.DataError, match=r"'v'.*b\.arrow"):
        ctx.read_ipc(tmp_path).to_arrow()


def test_the_command_line_goes_by_the_ending(tmp_path, capfd):
    pa.feather.write_feather(ROWS, tmp_path / "t.feather")
    assert main(["sql", "select max(id) as m from t", f"--table=t={tmp_path}", "--format=csv"]) == 0
    assert capfd.readouterr().out.split() == ["m", "999"]


@pytest.mark.parametrize("layout", OPENERS)
def test_changed_bytes_give_valid_rows_or_an_error(ctx, tmp_path, layout):
    r = random.Random(layout)
    path = write(tmp_path / "t.arrow", ROWS.slice(0, 20), layout, 8)
    original = path.read_bytes()
    errors = []
    for damaged in [b"", b"id\n1\n", original[:-20], *(bytearray(original) for _ in range(400))]:
        if isinstance(damaged, bytearray):
            damaged[r.randrange(len(damaged))] = r.choice([0, 255, r.randrange(256)])
        path.write_bytes(damaged)
        try:
            ctx.read_ipc(path).to_arrow().validate(full=True)
        except (tammar.DataError, tammar.ResourceError) as error:
            errors.append(str(error))
    assert len(errors) > 10
    assert [error for error in errors if "t.arrow" not in error] == []
