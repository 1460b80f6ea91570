"""What is particular to UUIDs, JSON, ENUMs, HUGEINTs, spans of time and rows."""

import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar

ID = "9b2f4c1e-07aa-4d03-b6f5-00e1a3d7c4ff"
ORDER = ["small", "medium", "large"]
SIZE = "enum('small', 'medium', 'large')"
MOST = 2**127 - 1


def column(stream):
    return stream.to_arrow().column(0).to_pylist()


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


AS_IN_DUCKDB = f"""
'{{{ID.upper().replace("-", "")}}}'::uuid
try_cast('{ID[:-1]}' as uuid)
try_cast('{ID}0' as uuid)
'{ID}'::uuid::blob::uuid
'{ID}'::uuid > '7fffffff-0000-0000-0000-000000000000'
['{ID}'::uuid]::json
('{{"a": [5, {{"b": "x"}}]}}'::json).a[1].b
('[1, 2, 3]'::json)[-1]
('{{"a": "12"}}'::json -> 'a')::int
('{{"a": null}}'::json -> 'a')::int
'"a"'::json::varchar
'true'::json::int
'0.0'::json::bool
'"2020-02-29"'::json::date
'["a", 1, {{"b": 2}}, null]'::json::varchar[]
'{{"b": [1], "a": "x"}}'::json::struct(a varchar, b int[])
try_cast('{{"a": 1, "c": 2}}'::json as struct(a int, b int))
try_cast('[1, "x"]'::json as int[])
try_cast('7'::json as int[])
'{{"1": 2}}'::json::map(int, double)
try_cast('[1,' as json)
{{'a': [1.50, null], 'b': 'say "hi"', 'c': date '2020-01-01', 'd': '[1, 2]'::json}}::json
map {{1: true}}::json
[1e21, 'nan'::double, -0.5]::json
0.12345678901234567890::json
(1, 'a')::json
length('[1, 2]'::json)
'1'::json = 1
('{{"a": 1}}'::json -> 'a') = '1'
json_extract('[1]', '$[*]')
'small'::{SIZE}
upper('small'::{SIZE})
'small'::{SIZE} = 'huge'
'small'::{SIZE} < 'large'::{SIZE}
coalesce(null::{SIZE}, 'unknown')
try_cast('huge' as {SIZE})
list_sort(['large', 'small']::{SIZE}[])
'1'::enum('1')::int
{MOST}
-{MOST} - 1
'{MOST}'::hugeint // 2
'-{MOST + 1}'::hugeint
try({MOST} + 1)
try(abs(-{MOST} - 1))
round({MOST} - 100, -1)
7::hugeint / 2
7::hugeint * 1.5
7::ubigint + -8::bigint
~7::hugeint
hex(-1::hugeint) || hex(-1) || hex(1::hugeint << 100)
bin(-2::hugeint) || bin(-2) || bin(18446744073709551615::ubigint)
list_sum([1, 2])
(select median(s) from (select sum(x) as s from (values (3), (4)) t(x) group by x))
(select sum(x) from (values ({MOST}), (-1)) t(x))
(1, 'a')
(1, 2)[2]
(1, 2)::struct(a int, b double)
[(1, 2), {{'a': 3, 'b': 4}}]
{{'b': 1, 'a': 2}} = (1, 2)
{{'Qty': 3}}::struct(qty bigint)
[{{'Qty': 3}}, {{'QTY': 4}}]
{{'a': 1, 'B': 2}} = {{'b': 2, 'A': 1}}
"""


@pytest.mark.parametrize("value", AS_IN_DUCKDB.strip().splitlines())
def test_values_and_types_are_duckdbs(ctx, value):
    sql = f"select typeof(x), x::varchar from (select {value} as x)"
    assert ctx.sql(sql).collect().rows() == duckdb.sql(sql).fetchall()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("'nope'::uuid", "'nope' to UUID"),
        ("'{'::json", "to JSON"),
        ("""'{"a": 1}'::json::struct(b int)""", "to STRUCT"),
        (f"'huge'::{SIZE}", "'huge' to ENUM"),
        (f"'small'::{SIZE} < 'huge'", "'huge' has no place in the order"),
        ("(1, 2)::struct(a int)", "cannot cast TUPLE"),
        ("(1, 2).a", "have no names"),
    ],
)
def test_errors_name_their_cause(ctx, value, cause):
    with pytest.raises(tammar.TammarError, match=cause):
        ctx.sql(f"select {value}").collect()


def test_duckdbs_parquet_keeps_its_types(ctx):
    duckdb.sql(f"""copy (
        select '{ID}'::uuid as u, '{{"a": "1"}}'::json as j,
            interval '1 month 256 days 3 seconds' as i,
            {{'u': u, 'j': j, 'i': map {{1: i}}}} as nested
    ) to 't.parquet'""")
    sql = "select typeof(x), x::varchar from (select (u, j, i, nested) as x from 't.parquet')"
    assert ctx.sql(sql).collect().rows() == duckdb.sql(sql).fetchall()
    ctx.sql("select u, j from 't.parquet'").write_parquet("copy.parquet")
    types = duckdb.sql("select typeof(u), typeof(j) from 'copy.parquet'").fetchall()
    assert types == [("UUID", "JSON")]


def test_a_filter_on_uuids_skips_row_groups_rightly(ctx):
    ids = sorted(uuid.uuid5(uuid.NAMESPACE_DNS, str(n)) for n in range(400))
    table = pa.table({"u": pa.array([each.bytes for each in ids], pa.uuid())})
    pq.write_table(table, "t.parquet", row_group_size=10)
    rows = ctx.read_parquet("t.parquet")
    assert column(rows.filter(rows["u"] == ids[333])) == [ids[333]]
    assert rows.filter(f"u >= '{ids[150]}'").count().item() == 250
    assert rows.sort("u").collect()["u"].to_list() == list(map(str, ids))


def test_a_folder_of_annotated_and_plain_files(ctx):
    typed = f"select '{ID}'::uuid as u, '1'::json as j, 'small'::{SIZE} as e"
    ctx.sql(f"select u::blob as u, j::varchar as j, e::varchar as e from ({typed})").write_parquet(
        "t/"
    )
    ctx.sql(typed).write_parquet("t/", mode="append")
    assert ctx.read_parquet("t").collect().rows() == [(uuid.UUID(ID).bytes, "1", "small")] * 2


def sizes_by_pandas(values, order=ORDER):
    return pd.DataFrame({"size": pd.Categorical(values, order, ordered=True)})


def sizes_by_polars(values):
    return pl.DataFrame({"size": pl.Series(values, dtype=pl.Enum(ORDER))})


def sources_of_sizes(ctx, values):
    yield ctx.from_pandas(sizes_by_pandas(values))
    yield ctx.from_polars(sizes_by_polars(values))
    sizes_by_pandas(values).to_parquet("pandas.parquet", row_group_size=1)
    sizes_by_polars(values).write_parquet("polars.parquet")
    sizes_by_pandas(values).to_feather("pandas.arrow")
    sizes_by_polars(values).write_ipc_stream("polars.arrows")
    for file in ("pandas.parquet", "polars.parquet", "pandas.arrow", "polars.arrows"):
        yield ctx.sql(f"from '{file}'")


def test_ordered_categories_keep_their_order(ctx):
    for rows in sources_of_sizes(ctx, ["large", None, "small", "large"]):
        assert (
            rows.sort("size").collect().equals(sizes_by_polars(["small", "large", "large", None]))
        )
        assert rows.collect().schema == {"size": pl.Enum(ORDER)}
        assert column(rows.filter("size >= 'medium'")) == ["large", "large"]
        assert column(rows.agg_sql("min(size)")) == ["small"]
        assert column(rows.transform(lambda frame: frame, ["size"]).top_k("size", 1)) == ["small"]


class Same(tammar.RowExecutor):
    def process_row(self, row, stream_id, executor_id):
        return row


@pytest.mark.parametrize("declares", [False, True])
def test_row_executors_keep_the_types(cluster_of, declares):
    ctx = tammar.Context(cluster_of(2))
    rows = ctx.sql(f"""
        select size::{SIZE} as e, [e] as l, {{'e': e}} as s, '{ID}'::uuid as u, '[1]'::json as j
        from (values ('large'), ('small')) t(size)""")
    schema = {"e": SIZE, "l": f"{SIZE}[]", "s": f"struct(e {SIZE})", "u": "uuid", "j": "json"}
    same = rows.stateful_transform(Same(), schema if declares else rows.schema)
    assert same.sort("e").to_arrow().equals(rows.sort("e").to_arrow(), check_metadata=True)


def test_other_tools_read_our_categories(ctx):
    ctx.from_polars(sizes_by_polars(["large", "small"])).write_parquet("t.parquet")
    assert pl.read_parquet("t.parquet").schema == {"size": pl.Enum(ORDER)}
    assert pd.read_parquet("t.parquet")["size"].dtype == sizes_by_pandas([])["size"].dtype
    ctx.from_polars(sizes_by_polars([])).write_parquet("empty.parquet")
    assert ctx.read_parquet("empty.parquet").collect().schema == {"size": pl.Enum(ORDER)}


def test_files_with_more_categories(ctx):
    sizes_by_pandas(["large", "small"], ["small", "large"]).to_parquet("a.parquet")
    sizes_by_pandas(["medium"]).to_parquet("b.parquet")
    assert column(ctx.read_parquet(["a.parquet", "b.parquet"]).sort("size")) == ORDER
    sizes_by_pandas(["small"], ORDER[::-1]).to_parquet("c.parquet")
    with pytest.raises(tammar.DataError, match=r"column 'size' is ENUM\('large'"):
        ctx.read_parquet(["b.parquet", "c.parquet"])


def test_categories_meet_text_as_text(each_ctx):
    sizes = each_ctx.from_polars(sizes_by_polars(ORDER))
    texts = each_ctx.from_polars(pl.DataFrame({"size": ["huge", "large"]}))
    assert column(sizes.join(texts, on="size")) == ["large"]
    both = sizes.sort("size").union(texts.sort("size"))
    assert column(both.sort("size")) == sorted([*ORDER, "huge", "large"])


@pytest.mark.parametrize(
    "condition", ["(size, 1) > ('small', 1)", "size > any(['small'])", "size > (select 'small')"]
)
def test_text_anywhere_takes_the_order_of_categories(ctx, condition):
    ctx.register("t", sizes_by_polars(ORDER))
    assert column(ctx.sql(f"from t where {condition} order by size")) == ORDER[1:]


def test_a_join_keeps_the_order_of_categories(ctx):
    texts = ctx.from_polars(pl.DataFrame({"size": sorted(ORDER)}))
    sizes = ctx.from_polars(sizes_by_polars(ORDER)).sort("size")
    assert column(texts.join(sizes, on="size", maintain_sort_order="right")) == ORDER


def test_an_empty_file_of_categories(ctx):
    sizes_by_pandas([]).to_parquet("t.parquet")
    assert column(ctx.read_parquet("t.parquet").filter("size > 'small'")) == []


def test_types_come_back_from_functions(ctx):
    rows = ctx.sql(f"""select '{ID}'::uuid as u, '{{"a": 1}}'::json as j, '[1]'::json as changed""")
    back = rows.transform(lambda frame: frame.with_columns(changed=pl.lit("2")), rows.schema)
    huge = back.with_columns({"h": lambda frame: pl.Series([3], dtype=pl.Int128)})
    types = huge.transform_sql("typeof(u), typeof(j), typeof(changed), typeof(h)")
    assert types.collect().rows() == [("UUID", "JSON", "VARCHAR", "HUGEINT")]


@pytest.mark.parametrize(
    ("kind", "value"), [(SIZE, "small"), ("hugeint", 2**70), ("uuid", uuid.UUID(ID))]
)
def test_an_aggregate_gives_its_declared_type(ctx, kind, value):
    ctx.register_aggregate(
        "pick", tammar.UserAggregate(lambda x: value, lambda s: s[0], state_type=kind)
    )
    same = f"select typeof(pick(range)) = typeof(null::{kind}), pick(range)::varchar from range(3)"
    assert ctx.sql(same).collect().rows() == [(True, str(value))]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("UUID", [None, uuid.UUID(ID)]),
        ("UUID[]", [[], [None, uuid.UUID(ID)]]),
        ("STRUCT(n BIGINT, u UUID)", [None, {"n": 1, "u": uuid.UUID(ID)}]),
    ],
)
def test_a_function_can_return_a_list_of_uuids(ctx, kind, values):
    two = ctx.from_arrow(pa.table({"n": [1, 2]}))
    ctx.register("t", two.with_columns(x=lambda _: values))
    ctx.register("stored", ctx.sql("from t").compute())
    assert column(ctx.sql("select distinct typeof(x) from stored")) == [kind]
    assert column(ctx.sql("select x from stored order by n")) == values


def test_uuids_come_from_pandas_and_from_rows(ctx):
    class AddIds(tammar.RowExecutor):
        def process_row(self, row, stream_id, channel):
            return {"u": uuid.UUID(ID)}

    df = pd.DataFrame({"u": [float("nan"), uuid.UUID(ID)], "n": [1, 2]})
    rows = ctx.from_pandas(df)
    assert column(rows.select("u")) == [None, uuid.UUID(ID)]
    assert df["u"][1] == uuid.UUID(ID)
    assert column(rows.with_columns(x=lambda _: df["u"]).select("x")) == [None, uuid.UUID(ID)]
    assert column(rows.stateful_transform(AddIds(), ["u"], ["n"])) == [uuid.UUID(ID)] * 2


def test_the_state_of_an_aggregate_can_hold_uuids(ctx):
    state = {"ids": [uuid.UUID(ID), None]}
    pick = tammar.UserAggregate(lambda x: state, lambda s: s[0], state_type="struct(ids uuid[])")
    assert ctx.sql("from range(3)").agg(a=pick("range")).to_arrow().to_pylist() == [{"a": state}]


def test_members_of_json_and_rows_by_a_dot(ctx):
    sql = """select j.a::int as a, r.* from (select '{"a": 5}'::json as j, (1, 2) as r)"""
    assert ctx.sql(sql).collect().to_dicts() == [{"a": 5, "element1": 1, "element2": 2}]


def test_text_in_a_list_is_read_in_the_zone_of_the_value(ctx):
    at = datetime(2024, 1, 31, 23, tzinfo=UTC)
    zones = {"t": "Asia/Tokyo", "n": "America/New_York"}
    table = pa.table(
        {name: pa.array([at], pa.timestamp("us", zone)) for name, zone in zones.items()}
    )
    assert (
        ctx.from_arrow(table).filter("t in ('2024-02-01 08:00', n + interval 1 day)").count().item()
        == 1
    )


def test_ordered_numbers_that_do_not_ascend_are_refused(ctx):
    with pytest.raises(tammar.DataError, match="'size' has ordered categories of BIGINT"):
        ctx.from_pandas(sizes_by_pandas([1], [3, 1]))
    bins = pd.DataFrame({"bin": pd.cut([15, 3], [0, 5, 20])})
    assert [each["left"] for each in column(ctx.from_pandas(bins).sort("bin"))] == [0, 5]


def test_a_sum_of_integers_is_an_integer_everywhere(ctx):
    total = ctx.sql("select sum(range) as s, [sum(range)] as l from range(4) where range > 1")
    integers = {"s": pl.Int64, "l": pl.List(pl.Int64)}
    total.write_parquet("t.parquet")
    seen = total.transform(lambda frame: frame.select(t=pl.lit(str(frame["s"].dtype))), ["t"])
    assert column(seen) == ["Int64"]
    for frame in (total.collect(), pl.DataFrame(total), pl.read_parquet("t.parquet")):
        assert frame.schema == integers
    assert total.compute().to_arrow()["s"].to_numpy().dtype == "int64"


@pytest.mark.parametrize("number", [2**64, -MOST - 1])
def test_a_total_past_64_bits_stays_exact_or_is_refused(ctx, number):
    huge = ctx.sql(f"select {number} as h")
    assert column(huge) == [Decimal(number)]
    assert huge.collect().equals(pl.DataFrame({"h": pl.Series([number], dtype=pl.Int128)}))
    assert column(ctx.read_dataset(huge.compute()).with_columns_sql("h % 10 = 0 as h")) == [False]
    with pytest.raises(tammar.DataError, match=r"column 'h' .* cast it"):
        huge.write_parquet("t.parquet")
    with pytest.raises(tammar.DataError, match=r"column 'h' .* cast it"):
        list(huge.to_batches())


def test_polars_integers_of_128_bits(ctx):
    frame = pl.DataFrame({"h": pl.Series([2**70, 2**70 + 1], dtype=pl.Int128)})
    assert ctx.from_polars(frame).collect().equals(frame)
    assert column(ctx.from_polars(frame).agg_sql("typeof(min(h))")) == ["HUGEINT"]


def test_nanoseconds_survive(ctx):
    frame = pl.DataFrame({"a": [1500, 2 * 86_400 * 10**9], "b": [1, 0]}).cast(pl.Datetime("ns"))
    spans = ctx.from_polars(frame).transform_sql("a - b as d, (a - b) / 2 as half, [a - b] as l")
    spans.write_parquet("t.parquet")
    day = 86_400 * 10**9
    for read in (
        spans.collect(),
        ctx.sql("from 't.parquet'").collect(),
        pl.read_parquet("t.parquet"),
    ):
        counts = read.sort("d").select("d", "half", pl.col("l").list.first()).cast(pl.Int64)
        assert counts.rows()[0] == (1499, 750, 1499)
        assert read["d"].max() == timedelta(2)
    assert column(ctx.sql("select max(d)::varchar, max(epoch_ns(d)) from 't.parquet'")) == [
        "2 days"
    ]
    assert column(ctx.sql("select max(epoch_ns(d)) from 't.parquet'")) == [2 * day]


def test_a_duration_keeps_its_nanoseconds_in_arithmetic(ctx):
    rows = ctx.from_arrow(pa.table({"d": pa.array([1000], pa.duration("ns"))}))
    assert rows.transform_sql("epoch_ns(d / 3), epoch_ns(d * 1.25)").collect().rows() == [
        (333, 1250)
    ]


def test_months_are_refused_where_they_would_be_lost(ctx):
    month = ctx.sql("select interval 1 month as span")
    with pytest.raises(tammar.DataError, match="'span' has intervals of months, which Parquet"):
        month.write_parquet("t.parquet")
    with pytest.raises(tammar.DataError, match="'span' has intervals of months, which Polars"):
        month.collect()


def test_pandas_periods_do_not_pass_for_numbers(ctx):
    frame = pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M"), "n": [1, 2]})
    with pytest.raises(tammar.DataError, match="'month' of the DataFrame holds pandas periods"):
        ctx.from_pandas(frame)
    frame.to_parquet("t.parquet")
    assert column(ctx.sql("select sum(n) from 't.parquet'")) == [3]
    with pytest.raises(tammar.QueryError, match="period"):
        ctx.sql("select sum(month) from 't.parquet'")


NOON = datetime(2024, 1, 31, 12)


@pytest.mark.parametrize(
    ("kind", "value", "just_below", "just_above"),
    [
        (pa.timestamp("s"), NOON, "2024-01-31 11:59:59.9", "2024-01-31 12:00:00.1"),
        (pa.timestamp("ms"), NOON, "2024-01-31 11:59:59.999999", "2024-01-31 12:00:00.0001"),
        (
            pa.timestamp("us"),
            NOON,
            "2024-01-31 11:59:59.999999999",
            "2024-01-31 12:00:00.000000001",
        ),
        (pa.timestamp("ns"), NOON, "0001-01-01", "9999-12-31"),
        (pa.timestamp("s", "Asia/Tokyo"), NOON, "2024-01-31 20:59:59.9", "2024-01-31 12:00:00.1Z"),
        (pa.date32(), NOON.date(), "2024-01-30 23:59:59", "2024-01-31 00:00:01"),
        (pa.time64("us"), NOON.time(), "11:59:59.9999999", "12:00:00.0000001"),
        (pa.duration("s"), timedelta(seconds=2), "1.9 seconds", "2.1 seconds"),
        (pa.int32(), 2, "1.9", "21e-1"),
        (pa.decimal128(4, 2), Decimal(2), "1.999", "2.001"),
    ],
    ids=str,
)
def test_a_constant_is_not_rounded_to_its_column(ctx, kind, value, just_below, just_above):
    pq.write_table(pa.table({"v": pa.array([value], kind)}), "t.parquet")

    def holds(condition):
        return ctx.sql(f"select count(*) from 't.parquet' where {condition}").collect().item() == 1

    assert holds(f"v > '{just_below}' and '{just_above}' > v")
    assert holds(f"v between '{just_below}' and '{just_above}'")
    assert not holds(f"v <= '{just_below}' or v >= '{just_above}'")
    assert not holds(f"v in ('{just_below}', '{just_above}')")
    assert not holds(f"v = '{just_below}' or v is not distinct from '{just_above}'")


def test_a_far_time_compares_with_nanoseconds(ctx):
    far = "timestamp '9999-12-31'"
    assert column(ctx.sql(f"select {far} > '2024-01-01 00:00:00.000000001'")) == [True]
    assert column(ctx.sql("select list_contains([date '2024-01-01'], '2024-01-01 01:00')")) == [
        False
    ]


def test_zones_meet_in_utc(ctx):
    at = datetime(2022, 3, 2, 2, tzinfo=UTC)
    zones = ["America/Chicago", "Asia/Tokyo"]
    for name, zone in zip("ab", zones, strict=True):
        times = pa.array([at], pa.timestamp("us", zone))
        pq.write_table(
            pa.table({"t": times, "s": pa.StructArray.from_arrays([times], ["t"])}),
            f"{name}.parquet",
        )
    for first, second in (("'a.parquet'", "'b.parquet'"), ("'b.parquet'", "'a.parquet'")):
        for both in (
            f"read_parquet([{first}, {second}])",
            f"(from {first} union all from {second})",
        ):
            hours = ctx.sql(f"select distinct hour(t), hour(s.t) from {both}").collect()
            assert hours.rows() == [(2, 2)]


def test_nested_columns_widen_across_files(ctx):
    pq.write_table(pa.table({"s": [{"Qty": 1, "l": []}], "e": [None]}), "a.parquet")
    pq.write_table(
        pa.table({"s": [{"qty": 2.5, "l": ["x"], "new": True}], "e": [{"a": 1}]}), "b.parquet"
    )
    rows = ctx.sql("select s.qty, s.l, s.new, e.a from '*.parquet' order by 1").collect().rows()
    assert rows == [(1.0, [], None, None), (2.5, ["x"], True, 1)]
