"""Parquet files give what PyArrow reads from them, and filters what DuckDB computes."""

import datetime as dt
import math
import os
import random
import re
from decimal import Decimal
from functools import cache
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import tammar


def decimals(digits, scale):
    limit = 10 ** (digits - 1) * 9
    return pa.decimal128(digits, scale), lambda r: Decimal(f"{r.randint(-limit, limit)}e-{scale}")


def integers(kind, low, high):
    return kind, lambda r: r.choice([low, high, r.randint(low, high), r.randint(low, high)])


def prose(r):
    return "".join(r.choices(["a", "b ", "é", "long words", ""], k=r.choice([0, 2, 5, 40])))


FLAT = {
    "flag": (pa.bool_(), lambda r: r.random() < 0.5),
    "percent": (pa.int32(), lambda r: r.randrange(100)),
    **{f"i{n}": integers(f"int{n}", -(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)},
    **{f"u{n}": integers(f"uint{n}", 0, 2**n - 1) for n in (8, 16, 32, 64)},
    "f32": (pa.float32(), lambda r: r.randrange(-99, 99) / 4),
    "f64": (pa.float64(), lambda r: r.choice([math.nan, -math.inf, -0.0, 4.0, r.random()])),
    **{f"d{digits}": decimals(digits, 2) for digits in (4, 9, 15, 18, 19, 38)},
    "day": integers(pa.date32(), -9999, 9999),
    "time_ms": integers(pa.time32("ms"), 0, 86_399_999),
    "time_us": integers(pa.time64("us"), 0, 86_399_999_999),
    "stamp_ms": integers(pa.timestamp("ms"), -(2**40), 2**40),
    "stamp_us": integers(pa.timestamp("us", "Europe/Berlin"), -(2**50), 2**50),
    "stamp_ns": integers(pa.timestamp("ns"), -(2**62), 2**62),
    "word": (pa.string(), lambda r: "w" * r.randrange(16)),
    "text": (pa.string(), prose),
    "blob": (pa.binary(), lambda r: r.randbytes(r.randrange(20))),
    "fixed": (pa.binary(13), lambda r: r.randbytes(13)),
    "nothing": (pa.null(), lambda r: None),
}
NESTED = {
    "list": (pa.list_(pa.int32()), lambda r: r.choices([1, 2, None], k=r.randrange(4))),
    "pair": (
        pa.struct({"a": pa.string(), "b": pa.list_(pa.bool_())}),
        lambda r: {"a": prose(r), "b": r.choice([None, [], [True, None]])},
    ),
    "map": (pa.map_(pa.string(), pa.int64()), lambda r: [("k", 1), ("l", None)][: r.randrange(3)]),
}
NUMBERS = ["id", "i8", "i32", "i64", "u32", "u64", "day", "stamp_ns"]
FORMATS = {
    "defaults": {},
    "small pages": {"data_page_size": 1, "write_batch_size": 37, "row_group_size": 400},
    "version 2": {"data_page_version": "2.0", "data_page_size": 1, "write_batch_size": 90},
    "plain": {"use_dictionary": False, "data_page_size": 1, "write_batch_size": 64},
    "plain version 2": {"use_dictionary": False, "data_page_version": "2.0"},
    "outgrown dictionary": {"dictionary_pagesize_limit": 500, "write_batch_size": 50},
    "integer decimals": {"store_decimal_as_integer": True, "row_group_size": 300},
    "no statistics": {"write_statistics": False, "row_group_size": 300},
    "indexed": {"write_page_index": True, "write_page_checksum": True},
    "delta": {
        "use_dictionary": False,
        "column_encoding": dict.fromkeys(NUMBERS, "DELTA_BINARY_PACKED")
        | {"text": "DELTA_BYTE_ARRAY", "word": "DELTA_LENGTH_BYTE_ARRAY", "flag": "RLE"},
    },
    "split": {
        "use_dictionary": False,
        "column_encoding": dict.fromkeys([*NUMBERS, "f32", "f64", "d15"], "BYTE_STREAM_SPLIT"),
    },
    **{codec: {"compression": codec} for codec in ("none", "gzip", "brotli", "zstd", "lz4")},
    "zstd version 2": {"compression": "zstd", "data_page_version": "2.0"},
}
FILTERS = [
    "percent < 0",
    "percent = 3",
    "percent between 10 and 40 and flag",
    "id > 700 and word <> 'ww'",
    "id in (0, 399, 400, 999)",
    "id < 5 or id = 800",
    "word is null",
    "d15 is not null and text like '%é%'",
    "text >= 'é'",
    "i8 < percent and i8 > 0",
    "u32 > 2147483648 and u64 < 9223372036854775808",
    "f64 > 9",
    "f64 <> 4",
    "f64 = 0",
    "d4 < 0.005 and d38 > 0",
    "day < date '1970-01-01'",
]


@cache
def random_rows(null_share, rows=1000):
    r = random.Random(1)
    columns = {"id": pa.array(range(rows))}
    for name, (kind, make) in (FLAT | NESTED).items():
        values = []
        for row in range(rows):
            repeats = row % 200 > 150
            values.append(values[-1] if repeats else None if r.random() < null_share else make(r))
        columns[name] = pa.array(values, kind)
    return pa.table(columns)


def write(path, columns, **options):
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def assert_same(actual, expected):
    assert actual.column_names == expected.column_names
    actual.validate(full=True)
    for name in expected.column_names:
        got, wanted = actual[name], expected[name].cast(actual[name].type)
        # repr lets NaN equal itself.
        assert got.equals(wanted) or repr(got.to_pylist()) == repr(wanted.to_pylist()), name


def ids(stream):
    return sorted(stream.to_arrow()["id"].to_pylist())


@pytest.mark.parametrize("null_share", [0, 0.3, 1])
@pytest.mark.parametrize("options", FORMATS.values(), ids=FORMATS)
def test_every_type_in_every_format(ctx, tmp_path, options, null_share):
    path = write(tmp_path / "t.parquet", random_rows(null_share), **options)
    for batch_rows in (61, 4096):
        ctx.set_config("batch_rows", batch_rows)
        assert_same(ctx.read_parquet(path).to_arrow().sort_by("id"), pq.read_table(path))


def test_types_are_kept(ctx, tmp_path):
    rows = random_rows(0.3).select(list(FLAT)).drop_columns(["fixed", "time_ms"])
    assert ctx.read_parquet(write(tmp_path / "t", rows)).to_arrow().schema == rows.schema


@pytest.mark.parametrize("null_share", [0, 0.3])
@pytest.mark.parametrize("name", list(FORMATS)[:10])
def test_filters_while_decoding(ctx, tmp_path, name, null_share):
    rows = random_rows(null_share)
    stream = ctx.read_parquet(write(tmp_path / "t.parquet", rows, **FORMATS[name]))
    ctx.set_config("batch_rows", 50)
    for condition in FILTERS:
        kept = rows.take(pa.array(ids_by_duckdb(null_share, condition), pa.int64()))
        assert_same(stream.filter_sql(condition).to_arrow().sort_by("id"), kept)


@cache
def ids_by_duckdb(null_share, condition):
    oracle = duckdb.connect()
    oracle.from_arrow(random_rows(null_share).drop_columns(["nothing", *NESTED])).create("t")
    return [row[0] for row in oracle.sql(f"select id from t where {condition}").fetchall()]


@pytest.mark.parametrize("writer", ["duckdb v1", "duckdb v2", "polars"])
def test_files_of_other_writers(ctx, tmp_path, writer):
    rows = random_rows(0.2, 5000).drop_columns(["nothing", "map"])
    path = tmp_path / "t.parquet"
    if writer == "polars":
        pl.from_arrow(rows).write_parquet(path, row_group_size=2048, data_page_size=1000)
    else:
        options = f"parquet_version {writer[-2:]}, row_group_size 2048"
        duckdb.from_arrow(rows).query("t", f"copy t to '{path}' ({options})")
    assert_same(ctx.read_parquet(path).to_arrow().sort_by("id"), rows)
    few = ctx.read_parquet(path).filter_sql("percent = 7").to_arrow().sort_by("id")
    assert_same(few, rows.filter(pc.field("percent") == 7))


@pytest.mark.parametrize(
    "values",
    [
        pa.array(["b", None, "a", "b"]).dictionary_encode(),
        pa.array(["a long text, not inline", None], pa.large_string()),
        pa.array(["a long text, not inline", None], pa.string_view()),
        pa.array([1.5, None], pa.float16()),
        pa.array([1, None], pa.timestamp("s")),
        pa.array([1, None], pa.time32("s")),
        pa.array([1000, None], pa.time64("ns")),
        pa.array([86_400_000, None], pa.date64()),
        pa.array([-5, None], pa.duration("ms")),
        pa.array([Decimal("-1.25"), None], pa.decimal32(5, 2)),
        pa.array([Decimal("-1.25"), None], pa.decimal256(30, 2)),
        pa.array([Decimal("-1.25"), None], pa.decimal256(60, 2)),
        pa.array([b"0123456789abcdef", None], pa.uuid()),
        pa.array(['{"a": 1}', None], pa.json_()),
        pa.array([[1, 2], [3, None]], pa.list_(pa.int8(), 2)),
        pa.array([["a"], None], pa.large_list(pa.string())),
    ],
    ids=lambda values: str(values.type),
)
def test_rarer_types(ctx, tmp_path, values):
    path = write(tmp_path / "t.parquet", {"v": values})
    assert_same(ctx.read_parquet(path).to_arrow(), pq.read_table(path))


def test_int96_reaches_past_2262(ctx, tmp_path):
    moments = [dt.datetime(9999, 12, 31, 1, 2, 3, 4), None, dt.datetime(1500, 1, 1)]
    path = write(tmp_path / "t.parquet", {"v": moments}, use_deprecated_int96_timestamps=True)
    assert ctx.read_parquet(path).to_arrow()["v"].to_pylist() == moments


@pytest.mark.parametrize("statistics", [True, False])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("x <> 4", [1]),
        ("x = 4", [0, 2]),
        ("x > 9", [1]),
        ("not x <= 4", [1]),
        ("n is null", [1]),
        ("n = 8", [0, 2]),
        ("n <> 8", []),
    ],
)
def test_statistics_hide_neither_nan_nor_null(ctx, tmp_path, condition, expected, statistics):
    columns = {"id": [0, 1, 2], "x": [4, math.nan, 4], "n": [8, None, 8]}
    path = write(tmp_path / "t.parquet", columns, write_statistics=statistics)
    assert ids(ctx.read_parquet(path).filter_sql(condition)) == expected


@pytest.mark.parametrize("how", ["inner", "semi", "anti"])
@pytest.mark.parametrize("key", ["id", "percent", "i64", "u64", "f64", "d15", "day", "text"])
def test_a_joins_keys_filter_the_scan(ctx, tmp_path, key, how):
    rows = random_rows(0.3).drop_columns(["nothing", *NESTED])
    keys = rows.slice(420, 30).select([key])
    expected = duckdb.sql(f"select id from rows {how} join keys using ({key}) order by id")
    for name in ("small pages", "plain", "outgrown dictionary"):
        stream = ctx.read_parquet(write(tmp_path / name, rows, **FORMATS[name]))
        joined = stream.join(ctx.from_arrow(keys), on=key, how=how)
        assert ids(joined) == [row[0] for row in expected.fetchall()]


def test_row_groups_that_cannot_match_are_not_read(ctx, tmp_path):
    path = write(tmp_path / "t.parquet", random_rows(0), row_group_size=100)
    stream = ctx.read_parquet(path)
    stream.to_arrow()
    everything = ctx.last_run.bytes_read
    keys = ctx.from_arrow(pa.table({"id": [510, 520]}))
    for narrowed in (stream.filter_sql("id in (510, 520)"), stream.join(keys, on="id")):
        assert ids(narrowed) == [510, 520]
        assert ctx.last_run.bytes_read < everything / 5


@pytest.mark.parametrize("dictionary", [True, False])
def test_threads_share_one_large_row_group(ctx, tmp_path, dictionary):
    query = """select i as id, case when i % 7 > 0 then i % 1000 end as n,
        case when i % 3 > 0 then 'text ' || i // 5 end as s from range(800003) r(i)"""
    rows = duckdb.sql(query).to_arrow_table()
    stream = ctx.read_parquet(write(tmp_path / "t.parquet", rows, use_dictionary=dictionary))
    ctx.set_config("threads", 3)
    assert_same(stream.to_arrow().sort_by("id"), rows)
    few = stream.filter_sql("n = 5").to_arrow().sort_by("id")
    assert_same(few, rows.filter(pc.field("n") == 5))


@pytest.mark.parametrize("order", [1, -1])
def test_files_with_differing_schemas(each_ctx, tmp_path, order):
    paths = [
        write(tmp_path / "a.parquet", {"id": [1], "v": pa.array([10], pa.int32())}),
        write(tmp_path / "b.parquet", {"w": ["x"], "v": [2.5], "id": [2]}),
        write(tmp_path / "c.parquet", {"id": pa.array([3], pa.uint8()), "w": pa.nulls(1)}),
    ]
    stream = each_ctx.read_parquet(paths[::order], name_column="file")
    assert stream.select(["id", "v", "w", "file"]).sort("id").collect().rows() == [
        (1, 10.0, None, "a"),
        (2, 2.5, "x", "b"),
        (3, None, None, "c"),
    ]
    assert ids(stream.filter_sql("w is null")) == [1, 3]
    assert ids(stream.filter_sql("v < 3 or file = 'c'")) == [2, 3]


@pytest.mark.parametrize(
    "kinds",
    [
        [pa.array([{"a": {"x": 1}}]), pa.array([{"b": {"x": 2}}])],
        [pa.array([1], pa.duration("s")), pa.array([1], pa.duration("ms"))],
        [pa.array([1], pa.timestamp("ms")), pa.array([1], pa.timestamp("us"))],
        [pa.array([Decimal("1.5")], pa.decimal128(9, scale)) for scale in (1, 2)],
        [pa.DictionaryArray.from_arrays([n], list("zyx")[: n + 1], ordered=True) for n in (1, 2)],
    ],
    ids=["struct", "duration", "timestamp", "decimal", "enum"],
)
def test_files_whose_footers_differ_slightly_keep_their_own_types(ctx, tmp_path, kinds):
    paths = [write(tmp_path / f"{i:02}.parquet", {"id": [i], "v": kinds[i % 2]}) for i in range(20)]
    got = ctx.read_parquet(paths).sort("id").to_arrow()["v"].to_pylist()
    expected = [kind[0].as_py() for kind in kinds]
    if pa.types.is_struct(kinds[0].type):
        expected = [{"a": None, "b": None} | value for value in expected]
    assert got == expected * 10


@pytest.mark.parametrize("other", ["text", 0.5])
def test_types_that_cannot_be_united_name_file_and_column(ctx, tmp_path, other):
    write(tmp_path / "a.parquet", {"v": [other]})
    write(tmp_path / "b.parquet", {"v": [2**53 + 1]})
    with pytest.raises(tammar.DataError, match=r"'v'.*b\.parquet"):
        ctx.read_parquet(tmp_path).to_arrow()


def test_folders_globs_and_lists(ctx, tmp_path):
    for number, name in enumerate(["a.parquet", "[b].parquet", "sub/c.parquet", "_tmp/d.parquet"]):
        write(tmp_path / name, {"id": [number]})
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "notes.txt").write_text("not data")
    assert ids(ctx.read_parquet(tmp_path)) == [0, 1, 2]
    assert ids(ctx.read_parquet(f"{tmp_path}/*.parquet")) == [0, 1]
    assert ids(ctx.read_parquet([tmp_path / "[b].parquet", tmp_path / "sub"])) == [1, 2]


def test_a_file_without_rows_keeps_its_columns(ctx, tmp_path):
    rows = random_rows(0).slice(0, 0)
    assert_same(ctx.read_parquet(write(tmp_path / "t.parquet", rows)).to_arrow(), rows)


@pytest.mark.parametrize("name", ["absent.parquet", "absent/*.parquet"])
def test_a_missing_file_is_named(ctx, tmp_path, name):
    with pytest.raises(tammar.FileError, match=re.escape(name)):
        ctx.read_parquet(tmp_path / name)


def test_a_file_that_changed_is_named(ctx, tmp_path):
    stream = ctx.read_parquet(write(tmp_path / "t.parquet", {"id": [1]}))
    write(tmp_path / "t.parquet", {"id": [1, 2, 3]})
    with pytest.raises(tammar.FileError, match=r"t\.parquet' has changed"):
        stream.to_arrow()


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda _: b"id\n1\n", lambda b: b[:-9], lambda b: b[:4] + bytes(40) + b[44:]],
    ids=["empty", "csv", "cut", "page"],
)
def test_a_damaged_file_is_named(ctx, tmp_path, damage):
    good = write(tmp_path / "good.parquet", {"id": [1, 2]})
    (tmp_path / "bad.parquet").write_bytes(damage(good.read_bytes()))
    with pytest.raises(tammar.DataError, match=r"bad\.parquet"):
        ctx.read_parquet(tmp_path).to_arrow()
    assert ids(ctx.read_parquet(good)) == [1, 2]


@pytest.mark.parametrize("name", ["defaults", "version 2", "plain", "delta", "none"])
def test_changed_bytes_give_valid_rows_or_an_error(ctx, tmp_path, name):
    r = random.Random(name)
    rows = random_rows(0.2, 200).select(["id", "flag", "d15", "word", "text", "list"])
    path = write(tmp_path / "t.parquet", rows, store_schema=False, **FORMATS[name])
    original = path.read_bytes()
    errors = []
    for _ in range(150):
        damaged = bytearray(original)
        for _ in range(r.randint(1, 3)):
            damaged[r.randrange(len(damaged))] = r.choice([0, 255, r.randrange(256)])
        path.write_bytes(damaged)
        try:
            ctx.read_parquet(path).to_arrow().validate(full=True)
        except (tammar.DataError, tammar.ResourceError) as error:
            errors.append(str(error))
    assert len(errors) > 10
    assert [error for error in errors if "t.parquet" not in error] == []


def corpus():
    """The old files that PyArrow ships, and those of the folder TAMMAR_PARQUET_TESTING."""
    folders = [Path(pa.__path__[0], "tests/data/parquet"), os.environ.get("TAMMAR_PARQUET_TESTING")]
    return [path for folder in folders if folder for path in sorted(Path(folder).glob("*.parquet"))]


@pytest.mark.parametrize("path", corpus(), ids=lambda path: path.name)
def test_corpus_of_files(ctx, path):
    ctx.set_config("threads", 1)
    expected = pq.read_table(path, coerce_int96_timestamp_unit="us")
    assert_same(ctx.read_parquet(path).to_arrow(), expected)
