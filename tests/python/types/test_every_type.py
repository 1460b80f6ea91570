"""Each of Arrow's types keeps its meaning through every kind of step, or is refused by name."""

import uuid
from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest

import tammar

IDS = [uuid.UUID(int=n) for n in (5, 2**127 - 1, 2**127 + 7)]
LEVELS = pa.DictionaryArray.from_arrays(
    pa.array([0, 1, 2], pa.int8()), ["low", "mid", "high"], ordered=True
)
UUIDS = pa.array([each.bytes for each in IDS], pa.uuid())
DOCUMENTS = pa.array(['"a"', "[1, 2]", '{"k": 1}'], pa.json_())
SPANS = pa.array([(0, -1, 0), (0, 0, 1), (0, 256, 1500)], pa.month_day_nano_interval())
MOMENTS = [datetime(1969, 12, 31, 23, 59, 59), datetime(2024, 2, 29), datetime(2200, 1, 1)]


def in_lists(values, kind=pa.ListArray):
    return kind.from_arrays([0, 1, 2, 3], values)


def decimals(kind):
    return pa.array([Decimal("-1.5"), Decimal("0.25"), Decimal(2)], kind)


# Three values of each type, ascending.
ORDERED = {
    **{name: pa.array([0, 1, 127], name) for name in ("int8", "uint8", "int16", "uint16")},
    **{name: pa.array([0, 1, 2**31 - 1], name) for name in ("int32", "uint32", "int64")},
    "uint64": pa.array([0, 2**63, 2**64 - 1], "uint64"),
    **{name: pa.array([-0.5, 0.25, 2.0], name) for name in ("float16", "float32", "float64")},
    "decimal32": decimals(pa.decimal32(5, 2)),
    "decimal64": decimals(pa.decimal64(12, 2)),
    "decimal128": decimals(pa.decimal128(30, 2)),
    "decimal256": decimals(pa.decimal256(30, 2)),
    "wide decimal256": decimals(pa.decimal256(50, 2)),
    **{
        str(kind): pa.array(["", "a text that is not inline", "é"], kind)
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    },
    **{
        str(kind): pa.array([b"\0a", b"ab", b"\xff\0"], kind)
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))
    },
    **{
        name: pa.array([date(1, 1, 1), date(1970, 1, 1), date(9999, 12, 31)], name)
        for name in ("date32", "date64")
    },
    **{
        name: pa.array([time(0), time(1, 2, 3), time(23, 59, 59)], name)
        for name in ("time32[s]", "time32[ms]", "time64[us]", "time64[ns]")
    },
    **{
        f"timestamp[{unit}, {zone}]": pa.array(MOMENTS, pa.timestamp(unit, zone))
        for unit in ("s", "ms", "us", "ns")
        for zone in (None, "Asia/Kolkata")
    },
    **{
        f"duration[{unit}]": pa.array([-(10**9), 0, 1000], pa.duration(unit))
        for unit in ("s", "ms", "us", "ns")
    },
    "interval": SPANS,
    "uuid": UUIDS,
    "json": DOCUMENTS,
    "categories": LEVELS,
    "ordered numbers": pa.DictionaryArray.from_arrays([0, 1, 2], [1, 5, 9], ordered=True),
    "dictionary": pa.array(["a", "b", "c"]).dictionary_encode(),
    "run ends": pa.RunEndEncodedArray.from_arrays([1, 2, 3], [4, 5, 6]),
    "list": in_lists(pa.array([1, 2, 3])),
    "list view": pa.array([[], [1], [1, 2]], pa.list_view(pa.int8())),
    "views in a struct": pa.StructArray.from_arrays(
        [pa.LargeListViewArray.from_arrays([2, 1, 0], [1, 2, 1], [9, 5, 1])], ["a"]
    ),
    "fixed list": pa.array([[1, 2], [1, 3], [2, 0]], pa.list_(pa.int8(), 2)),
    "map": pa.array([[], [("a", 1)], [("b", 0)]], pa.map_(pa.string(), pa.int8())),
    "list of uuid": in_lists(UUIDS),
    "large list of categories": in_lists(LEVELS, pa.LargeListArray),
    "list of intervals": in_lists(SPANS),
    "map of categories": pa.MapArray.from_arrays([0, 1, 2, 3], LEVELS, UUIDS),
    "struct": pa.StructArray.from_arrays([LEVELS, DOCUMENTS, in_lists(UUIDS)], ["l", "j", "u"]),
}
# Types that pass through, but have no order here.
UNORDERED = {
    "opaque": pa.array([1, 2, 3], pa.opaque(pa.int64(), "money", "elsewhere")),
    "union": pa.UnionArray.from_dense(
        pa.array([0, 1, 0], pa.int8()),
        pa.array([0, 0, 1], pa.int32()),
        [pa.array([1, 3]), pa.array(["b"])],
    ),
}
SHUFFLE = [2, None, 0, 1, 2]


def shuffled(values):
    """The rows of SHUFFLE, in several chunks. Arrow cannot `take` from every type."""
    null = pa.nulls(1, values.type)
    if pa.types.is_run_end_encoded(values.type):
        null = pa.RunEndEncodedArray.from_arrays([1], pa.nulls(1, values.type.value_type))
    chunks = [null if row is None else values.slice(row, 1) for row in SHUFFLE]
    return pa.table({"v": pa.chunked_array(chunks), "n": range(len(SHUFFLE))})


def values_of(stream):
    return stream.to_arrow()["v"].to_pylist()


def check_steps(ctx, rows, values):
    low, middle, high = values.to_pylist()
    ctx.register("t", rows)
    assert values_of(rows.sort("n")) == [high, None, low, middle, high]
    assert values_of(rows.sort("v")) == [low, middle, high, high, None]
    groups = ctx.sql("select v, count(*) as c from t group by v order by v").to_arrow()
    assert groups.to_pydict() == {"v": [low, middle, high, None], "c": [1, 1, 2, 1]}
    assert ctx.sql("select count(*) from t a join t b using (v)").collect().item() == 6
    assert values_of(ctx.sql("select v from t where v < (select v from t where n = 3)")) == [low]
    assert values_of(ctx.sql("select max(v) as v from t")) == [high]
    assert values_of(ctx.sql("select list(v order by v)[2] as v from t")) == [middle]
    assert values_of(ctx.sql("select lag(v) over (order by v) as v from t order by n"))[3] == low


@pytest.mark.parametrize("name", ORDERED)
def test_steps_in_one_process(each_ctx, name):
    check_steps(each_ctx, each_ctx.from_arrow(shuffled(ORDERED[name])), ORDERED[name])


@pytest.mark.parametrize("name", ORDERED)
def test_steps_while_spilling(ctx, name):
    ctx.set_config("memory_limit", "1B")
    check_steps(ctx, ctx.from_arrow(shuffled(ORDERED[name])), ORDERED[name])


@pytest.mark.parametrize("name", ORDERED)
def test_steps_on_workers(cluster_of, name):
    ctx = tammar.Context(cluster_of(2))
    stored = ctx.from_arrow(shuffled(ORDERED[name])).compute()
    check_steps(ctx, ctx.read_dataset(stored), ORDERED[name])


@pytest.mark.parametrize("name", ORDERED)
def test_written_and_read_again(ctx, tmp_path, name):
    rows = ctx.from_arrow(shuffled(ORDERED[name]))
    rows.write_parquet(tmp_path / "t.parquet")
    check_steps(ctx, ctx.read_parquet(tmp_path / "t.parquet"), ORDERED[name])
    assert ctx.from_arrow(rows.to_arrow()).arrow_schema.equals(rows.arrow_schema, True)
    assert pa.table(rows).schema.equals(rows.arrow_schema, True)


@pytest.mark.parametrize("name", ORDERED)
def test_files_that_pyarrow_wrote(ctx, tmp_path, name):
    rows = shuffled(ORDERED[name])
    if name not in ("string_view", "binary_view", "run ends"):
        rows = rows.combine_chunks()
    feather.write_feather(rows, tmp_path / "t.arrow", chunksize=2)
    check_steps(ctx, ctx.read_ipc(tmp_path / "t.arrow"), ORDERED[name])
    unwritable = {"interval", "list of intervals", "run ends"}
    if pa.cpp_version_info.major < 27:  # Older versions may not write list views to Parquet.
        unwritable |= {"list view", "views in a struct"}
    if name not in unwritable:
        pq.write_table(rows, tmp_path / "t.parquet", row_group_size=2)
        check_steps(ctx, ctx.read_parquet(tmp_path / "t.parquet"), ORDERED[name])


@pytest.mark.parametrize("workers", [0, 2])
def test_a_sparse_union_sorts_by_member_and_value(cluster_of, workers):
    ctx = tammar.Context(cluster_of(workers)) if workers else tammar.Context()
    members = [pa.array([1, 2, 0]), pa.array(["c", "b", "a"], pa.large_string())]
    unions = pa.UnionArray.from_sparse(pa.array([5, 5, 2], pa.int8()), members, ["n", "s"], [5, 2])
    check_steps(ctx, ctx.read_dataset(ctx.from_arrow(shuffled(unions)).compute()), unions)


@pytest.mark.parametrize("name", UNORDERED)
@pytest.mark.parametrize("workers", [0, 2])
def test_a_type_without_an_order_passes_through(cluster_of, name, workers):
    ctx = tammar.Context(cluster_of(workers)) if workers else tammar.Context()
    table = shuffled(UNORDERED[name])
    rows = ctx.from_arrow(table)
    assert rows.sort("n").to_arrow()["v"].type == table["v"].type
    assert values_of(rows.sort("n")) == table["v"].to_pylist()
    with pytest.raises(tammar.QueryError, match="cannot be compared"):
        rows.sort("v").to_arrow()


def test_a_boolean_in_a_byte(ctx):
    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 2, None], pa.int8()))
    assert values_of(ctx.from_arrow(pa.table({"v": flags}))) == [False, True, None]
