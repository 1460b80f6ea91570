"""Folders named name=value, under every format."""

import base64
import datetime as dt
import json
from decimal import Decimal
from urllib.parse import quote

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import tammar

NULL = "__HIVE_DEFAULT_PARTITION__"
WRITERS = {
    "parquet": pq.write_table,
    "csv": pa.csv.write_csv,
    "json": lambda rows, path: path.write_text("\n".join(map(json.dumps, rows.to_pylist()))),
    "ipc": pa.feather.write_feather,
}


def put(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    WRITERS[path.suffix[1:]](pa.table(rows), path)
    return path


def rows_of(stream):
    return stream.sort("id").collect().rows()


@pytest.fixture(params=WRITERS)
def kind(request):
    return request.param


@pytest.fixture
def sales(tmp_path, kind):
    for number in range(12):
        folder = tmp_path / "sales" / f"year={2020 + number // 4}" / f"shop={'abcd'[number % 4]}"
        put(folder / f"part.{kind}", {"id": [number, number + 100], "v": [number / 2, 0.25]})
    return tmp_path / "sales"


@pytest.mark.parametrize(
    "condition",
    [
        "true",
        "year = 2021",
        "year = 1999",
        "year > 2020 and shop in ('a', 'd') and v > 1",
        "year = 2020 or id = 11",
        "year = 2020 and id < 2 or shop = 'd' and id > 100",
        "not (year = 2021 and v > 1)",
        "id % 4 = year % 4",
        "upper(shop) || year = 'B2022'",
    ],
)
def test_filters_agree_with_duckdb(each_ctx, sales, kind, condition):
    expected = pa.table(
        {
            "id": [n + more for n in range(12) for more in (0, 100)],
            "v": [v for n in range(12) for v in (n / 2, 0.25)],
            "year": [2020 + n // 4 for n in range(12) for _ in "12"],
            "shop": ["abcd"[n % 4] for n in range(12) for _ in "12"],
        }
    )
    stream = getattr(each_ctx, f"read_{kind}")(sales).filter_sql(condition)
    assert stream.to_arrow().schema == expected.schema
    assert rows_of(stream) == duckdb.from_arrow(expected).filter(condition).order("id").fetchall()


def test_on_workers(cluster_of, sales):
    ctx = tammar.Context(cluster_of(2))
    query = f"from '{sales}' select shop, count(*), sum(id) where year<>2021 group by 1 order by 1"
    assert ctx.sql(query).collect().rows() == [(s, 4, 216 + 4 * n) for n, s in enumerate("abcd")]


def test_a_joins_keys_meet_a_partition_column(ctx, sales):
    ctx.register("wanted", pa.table({"year": [2022, 2030]}))
    query = f"select count(*), min(id) from '{sales}' join wanted using (year)"
    assert ctx.sql(query).collect().rows() == [(8, 8)]


@pytest.mark.parametrize("damaged", ["year=2020/shop=a", "year=2021/shop=b"])
def test_a_damaged_file_fails_only_the_queries_that_need_it(ctx, sales, kind, damaged):
    (sales / damaged / f"part.{kind}").write_bytes(b"\xff\xfe\n")
    stream = getattr(ctx, f"read_{kind}")(sales)
    assert len(rows_of(stream.filter_sql("year = 2022 or shop = 'c' and id > 5"))) == 11
    with pytest.raises(tammar.DataError, match=damaged):
        stream.to_arrow()


def test_a_file_outside_the_sample_is_opened_only_if_needed(ctx, sales, kind):
    path = put(sales / "year=2021/shop=b" / f"part.{kind}", {"id": [5], "w": [7]})
    read = getattr(ctx, f"read_{kind}")
    stream = read(sales, sample_files=2)
    assert len(rows_of(stream.filter_sql("shop <> 'b'"))) == 18
    with pytest.raises(tammar.DataError, match=rf"{path}'.*'w'.*sample_files"):
        stream.to_arrow()
    assert rows_of(read(sales).filter_sql("id = 5")) == [(5, None, 7, 2021, "b")]


@pytest.mark.parametrize(
    "values", [["007", "7", "NULL", None, "a/b", ""], ["007", "7"], ["é=%20+ ", "..", "null"]]
)
def test_text_comes_back_as_it_was(each_ctx, tmp_path, kind, values):
    for number, value in enumerate(values):
        folder = NULL if value is None else quote(value, safe="")
        put(tmp_path / f"p={folder}" / f"part.{kind}", {"id": [number]})
    assert rows_of(getattr(each_ctx, f"read_{kind}")(tmp_path)) == list(enumerate(values))


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["-1", "20", NULL], [-1, 20, None]),
        (["2024-02-29"], [dt.date(2024, 2, 29)]),
        (["2024-02-29%2001%3A02%3A03"], [dt.datetime(2024, 2, 29, 1, 2, 3)]),
        (["true", "false"], [True, False]),
        (["1.10", "1.1"], ["1.10", "1.1"]),
        (["+1", "1"], ["+1", "1"]),
        (["1", ""], ["1", ""]),
        (["2024-2-1"], ["2024-2-1"]),
        ([str(2**63)], [str(2**63)]),
        (["100%", "%zz"], ["100%", "%zz"]),
        ([NULL], [None]),
    ],
)
def test_inferred_types(ctx, tmp_path, folders, expected):
    for number, folder in enumerate(folders):
        put(tmp_path / f"p={folder}" / "part.parquet", {"id": [number]})
    assert (
        ctx.read_parquet(tmp_path)
        .sort("id")
        .to_arrow()["p"]
        .equals(pa.chunked_array([expected], pa.string() if expected == [None] else None))
    )


def test_types_that_the_files_record(ctx, tmp_path):
    types = pa.schema({"code": pa.string(), "price": pa.decimal128(5, 2), "month": pa.int8()})
    recorded = {"tammar.partition_schema": base64.b64encode(types.serialize())}
    put(tmp_path / "code=7/price=1.50/month=03/a.parquet", pa.table({"id": [1]}, metadata=recorded))
    table = ctx.read_parquet(tmp_path).drop(["id"]).to_arrow()
    assert table == pa.table({"code": ["7"], "price": [Decimal("1.5")], "month": [3]}, types)
    put(tmp_path / "code=7/price=1.505/month=03/a.parquet", {"id": [2]})
    with pytest.raises(tammar.DataError, match=r"'1\.505' for 'price'.*DECIMAL\(5,2\)"):
        ctx.read_parquet(tmp_path)


def test_types_that_the_user_gives(ctx, tmp_path):
    put(tmp_path / "month=03/a.csv", {"id": [1]})
    put(tmp_path / "month=03/a.json", {"id": [1]})
    assert rows_of(ctx.read_csv(tmp_path)) == [(1, "03")]
    assert rows_of(ctx.read_csv(tmp_path, types={"month": pa.int8()})) == [(1, 3)]
    assert rows_of(ctx.read_json(tmp_path, {"id": pa.int8(), "month": pa.int8()})) == [(1, 3)]


def test_files_that_repeat_their_folders_column(ctx, tmp_path, kind):
    put(tmp_path / f"p=a/part.{kind}", {"p": ["a"], "id": [1]})
    put(tmp_path / f"p=b/part.{kind}", {"id": [2]})
    put(tmp_path / f"p=c/part.{kind}", {"p": ["c"], "id": [3]})
    assert rows_of(getattr(ctx, f"read_{kind}")(tmp_path)) == [(1, "a"), (2, "b"), (3, "c")]


@pytest.mark.parametrize("writer", ["duckdb", "polars", "pyarrow"])
def test_folders_of_other_writers(ctx, tmp_path, writer):
    days = [dt.date(2024, 1, 1), dt.date(2024, 1, 2), dt.date(2024, 1, 2)]
    table = pa.table({"id": [1, 2, 3], "day": days, "p": ["a b/c", "100%", "é=+"]})
    if writer == "duckdb":
        duckdb.from_arrow(table).write_parquet(str(tmp_path / "t"), partition_by=["day", "p"])
    elif writer == "polars":
        pl.from_arrow(table).write_parquet(tmp_path / "t", partition_by=["day", "p"])
    else:
        pq.write_to_dataset(table, tmp_path / "t", ["day", "p"])
    assert ctx.read_parquet(tmp_path / "t").sort("id").to_arrow() == table


def test_which_folders_count(ctx, tmp_path, monkeypatch):
    root = tmp_path / "run=1" / "t"
    deep = put(root / "a=1/plain/b=2/x.parquet", {"id": [1]})
    shallow = put(root / "a=3/y.parquet", {"id": [2]})
    both = [(1, 1, 2), (2, 3, None)]
    assert rows_of(ctx.read_parquet(root)) == both
    assert rows_of(ctx.read_parquet(f"{root}/a=*")) == both
    assert rows_of(ctx.read_parquet([root / "a=1", shallow])) == both
    assert rows_of(ctx.read_parquet(deep)) == [(1, 2)]
    assert rows_of(ctx.read_parquet(root, hive_partitioning=False)) == [(1,), (2,)]
    assert rows_of(ctx.sql(f"from read_parquet('{root}', hive_partitioning = false)")) == [
        (1,),
        (2,),
    ]
    assert rows_of(ctx.read_parquet(shallow, name_column="file")) == [(2, 3, "y")]
    monkeypatch.chdir(shallow.parent)
    assert rows_of(ctx.read_parquet("y.parquet")) == [(2,)]


def test_a_name_with_two_values_is_refused(ctx, tmp_path):
    put(tmp_path / "a=1/a=2/x.parquet", {"id": [1]})
    with pytest.raises(tammar.DataError, match=r"'a' has two values.*hive_partitioning"):
        ctx.read_parquet(tmp_path)
