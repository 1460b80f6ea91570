"""Queries, parameters, metadata and updates, through Arrow's own driver."""

import datetime as dt
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import adbc_driver_flightsql.dbapi as adbc
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import flight
from serving_support import BareClient, connect, rows, table

import tammar
from tammar._flight_sql import messages

KINDS = """select true as b, 1::tinyint as i, 2::ubigint as u, 0.5::float as f, 1.25 as d, 'é' as s,
    'x'::blob as bytes, date '2024-02-29' as day, time '01:02:03' as clock, uuid '{}' as id,
    timestamptz '2024-01-01 00:00:00Z' as at, interval 3 month as gap, [1, null] as list,
    {{'a': 1}} as struct, map {{'k': 1}} as map, '[1]'::json as json,
    sum(range) over () as total, null as nothing from range(3)""".format("1" * 32)


@pytest.fixture
def client(serve):
    with connect(serve(writable=True)) as connection:
        yield connection


@pytest.mark.parametrize("workers", [None, 2])
def test_tpch_and_its_tables(tpch, cluster_of, workers):
    context = tpch.register(tammar.Context(workers and cluster_of(workers)))
    with tammar.FlightSqlServer(context) as server, connect(server) as client:
        for number, text in tpch.sql.items():
            tpch.check(number, table(client, text))
        (catalog,) = client.adbc_get_objects().read_all().to_pylist()
    (schema,) = catalog["catalog_db_schemas"]
    listed = {
        it["table_name"]: [column["column_name"] for column in it["table_columns"]]
        for it in schema["db_schema_tables"]
    }
    assert listed == {name: context.sql(f"from {name}").schema for name in tpch.files["parquet"]}


@pytest.mark.parametrize("ending", ["", "limit 0", "where false"])
def test_each_type_arrives_as_it_does_in_process(ctx, client, ending):
    for text in f"{KINDS} {ending}", f"select * exclude (nothing) from ({KINDS}) {ending}":
        assert table(client, text) == ctx.sql(text).to_arrow()


def test_an_enum_arrives_as_text_at_any_depth(client):
    text = "select e, [e] as l, {{'e': e}} as s, map {{e: e}} as m, [e]::{0}[1] as a"
    text += " from (select 'b'::{0} as e)"
    assert table(client, text.format("enum('a', 'b')")) == table(client, text.format("varchar"))


def test_large_results_keep_their_order_and_fit_small_messages(ctx, serve):
    text = "select range as n, repeat('x', 5000) || n as s from range(5000) order by n desc"
    limit = [("grpc.max_receive_message_length", 4 * 2**20)]
    server = serve()
    with BareClient(server) as bare:
        bare.flight = flight.connect(server.address, generic_options=limit)
        assert bare.query(text).read_all() == ctx.sql(text).to_arrow()


def test_types_that_only_user_code_knows(ctx, client):
    ctx.register("doubled", ctx.sql("select n from t").transform(lambda it: it * 2, ["n"]))
    assert sorted(rows(client, "from doubled")) == [(0,), (2,), (4,), (6,), (8,)]


def test_pandas_and_polars_read_and_write(client):
    text = "select n, s from t where n > 2 order by n"
    expected = {"n": [3, 4], "s": ["v3", "v4"]}
    assert pd.read_sql(text, client).to_dict("list") == expected
    assert len(pd.read_sql("t", client)) == 5
    assert pl.read_database(text, client).to_dict(as_series=False) == expected
    pd.DataFrame(expected).to_sql("copied", client, index=False)
    pl.DataFrame(expected).write_database("copied", client, if_table_exists="append")
    assert rows(client, "select sum(n), max(s) from copied") == [(14, "v4")]


def test_a_prepared_statement_runs_again_on_the_newest_rows(ctx, client):
    with client.cursor() as cursor:
        for n, expected in (1, [("v1",)]), (7, []), (None, []):
            assert cursor.execute("select s from t where n = ?", [n]).fetchall() == expected
        ctx.sql("insert into t values (7, 'new')")
        assert cursor.execute("select s from t where n = ?", [7]).fetchall() == [("new",)]


def test_parameters_stay_values(client):
    values = ("'; drop table t; --", b"\0", 2**63 - 1, Decimal("1.50"), dt.date(2024, 1, 2), [1, 2])
    assert rows(client, "select ?, ?, ?, ?, ?, ?", values) == [values]
    nested = pa.table(
        [[{"a": [1]}, None], pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8()))],
        names=["a", "b"],
    )
    assert table(client, "select ? as a, ? as b", nested).to_pylist() == nested.to_pylist()
    text = "select n from t where date '2024-01-01' + n >= ? and n in ? order by n limit ?"
    assert rows(client, text, ["2024-01-02", [0, 2, 3], 1]) == [(2,)]
    assert rows(client, "select $2 - $1", [1, 3]) == [(2,)]
    assert rows(client, "select $a - $b", pa.table({"b": [1], "A": [3]})) == [(2,)]
    for wrong in [1], [1, 2, 3], None:
        with pytest.raises(adbc.ProgrammingError, match=r"for 2 parameters|no value"):
            rows(client, "select ? + ?", wrong)


def test_a_query_runs_for_each_row_of_values(client):
    text = "select n, s from t where n < ? order by n"
    found = rows(client, text, pa.table({"below": [2, None, 0, 1]}))
    assert found == [(0, "v0"), (1, "v1"), (0, "v0")]


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("from t where n = ? and s like ? limit ?", "int32 string int64"),
        ("from t where n between ? and ? or s in (?, 'a')", "int32 int32 string"),
        ("select ?, ?::date, 1.5::double * ?, substr(s, ?) from t", "string date32 double int64"),
        ("select s from t group by s having avg(n) > ?", "double"),
        ("from t where n in (select n + $2 from t where s = $1)", "string int32"),
        ("insert into t (s, n) values (?, ?)", "string int32"),
        ("update t set n = ? where s = ?", "int32 string"),
        ("delete from t where n > ?", "int32"),
        pytest.param(f"from t where n in ({'?, ' * 9999}?)", "int32 " * 10_000, id="long list"),
        pytest.param(
            f"insert into t values {'(?, ?), ' * 4999}(?, ?)",
            "int32 string " * 5000,
            id="many rows",
        ),
    ],
)
def test_preparing_tells_the_types_and_changes_nothing(client, text, types):
    with client.cursor() as cursor:
        assert cursor.adbc_prepare(text).types == list(map(pa.type_for_alias, types.split()))
    assert rows(client, "select count(*), sum(n) from t") == [(5, 10)]


def test_a_schema_without_a_run(client):
    with client.cursor() as cursor:
        schema = cursor.adbc_execute_schema("select n, s, error('ran')::int as e from t")
    assert schema == pa.schema({"n": pa.int32(), "s": pa.string(), "e": pa.int32()})


def test_updates_count_their_rows_and_run_without_a_fetch(ctx, client):
    with client.cursor() as cursor:
        cursor.executemany("insert into t values (?, ?)", [(n, "new") for n in range(5, 1005)])
        assert cursor.rowcount == 1000
        cursor.executemany("delete from t where n >= ?", [[1000], [10]])
        assert cursor.rowcount == 995
        with pytest.raises(adbc.ProgrammingError, match="many"):
            cursor.executemany("insert into t values (?, '')", [["1"], ["many"]])
        assert cursor.execute("update t set s = 'old' where n < 5").rowcount == 5
        cursor.execute("create table copied as from t")
        assert ctx.sql("select count(*), min(s) from copied").collect().rows() == [(10, "new")]


def test_a_write_that_comes_as_a_query_runs_once_whether_or_not_it_is_read(ctx, serve):
    with BareClient(serve(writable=True)) as bare:
        bare.info("CommandStatementQuery", query="insert into t values (5, '')")
        assert bare.query("insert into t from t").read_all().to_pylist() == [{"Count": 6}]
        assert bare.query("delete from t where n > 0; from t").read_all().num_rows == 2


def test_clients_that_change_one_table_lose_no_update(serve):
    server = serve(writable=True)

    def add(_):
        with connect(server) as client:
            for _ in range(10):
                rows(client, "update t set n = n + 1")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(4)))
    with connect(server) as client:
        assert rows(client, "select min(n) from t") == [(40,)]


def test_ingestion_in_each_mode(client):
    name, data = 'a "name"; --', pa.table({"a": [1, 2], "b": ["x", None]})
    steps = [("append", None), ("create", 2), ("create", None), ("append", 4), ("replace", 2)]
    for mode, total in [*steps, ("create_append", 4)]:
        with client.cursor() as cursor:
            if total is None:
                with pytest.raises(adbc.ProgrammingError, match=r"unknown table|exists"):
                    cursor.adbc_ingest(name, data, mode)
                continue
            assert cursor.adbc_ingest(name, data, mode) == 2
        assert len(rows(client, 'from "a ""name""; --"')) == total
    assert rows(client, "select count(*) from information_schema.tables") == [(2,)]


def test_ingestion_of_a_batch_without_rows(client):
    """Without any batch, ADBC's driver sends no message at all, not even the table's name."""
    empty = pa.record_batch({"a": pa.array([], pa.int64())})
    with client.cursor() as cursor:
        for mode in ("create", "append", "replace"):
            assert cursor.adbc_ingest("nothing", empty, mode) == 0
    assert client.adbc_get_table_schema("nothing").names == ["a"]


def test_a_lake_is_listed_and_written(ctx, client, tmp_path):
    ctx.sql(f"attach '{tmp_path}' as lake (type delta); create table lake.sales (n int)")
    with client.cursor() as cursor:
        cursor.executemany("insert into lake.sales values (?)", [[1], [2]])
        cursor.adbc_ingest("sales", pa.table({"n": [4]}), "append", catalog_name="lake")
    assert rows(client, "select sum(n) from lake.sales") == [(7,)]
    assert client.adbc_get_table_schema("sales", catalog_filter="lake").names == ["n"]


def test_metadata_follows_its_filters(ctx, serve):
    ctx.sql("create schema shop; create view shop.a_b as select 1.5 as x; create table axb (n int)")
    with BareClient(serve()) as bare:

        def names(command, **filters):
            return [tuple(it.values()) for it in bare.command(command, **filters).to_pylist()]

        table_, view = ("memory", "main", "axb", "TABLE"), ("memory", "shop", "a_b", "VIEW")
        assert names("CommandGetCatalogs") == [("memory",)]
        assert names("CommandGetDbSchemas", schema_pattern="s%") == [("memory", "shop")]
        assert names("CommandGetTableTypes") == [("TABLE",), ("VIEW",)]
        assert names("CommandGetTables", table_pattern="a_b") == [table_, view]
        assert names("CommandGetTables", table_pattern=r"a\_b") == [view]
        assert names("CommandGetTables", table_types=["VIEW"], catalog="memory") == [view]
        assert names("CommandGetTables", catalog="other") == []
        assert names("CommandGetTables", table_pattern="' or ''='") == []
        for keys in "PrimaryKeys", "ExportedKeys", "ImportedKeys", "CrossReference":
            assert names(f"CommandGet{keys}") == []
        assert names("CommandGetSqlInfo", info=[3, 0, 9999]) == [(3, True), (0, "Tammar")]
        assert len(names("CommandGetSqlInfo")) > 80
        assert [it[0] for it in names("CommandGetXdbcTypeInfo", data_type=4)] == ["INTEGER"]
        for name, *_ in names("CommandGetXdbcTypeInfo"):
            assert ctx.sql(f"select typeof(null::{name})").collect().item().startswith(name)


def test_the_driver_describes_the_server(ctx, client):
    ctx.sql("create view broken as from t; create table kept as from t; drop table t")
    info = client.adbc_get_info()
    assert (info["vendor_name"], info["vendor_version"]) == ("Tammar", tammar.__version__)
    assert (client.adbc_current_catalog, client.adbc_current_db_schema) == ("memory", "main")
    assert client.adbc_get_table_types() == ["TABLE", "VIEW"]
    assert client.adbc_get_table_schema("kept").types == [pa.int32(), pa.string()]
    assert client.adbc_get_table_schema("broken").names == []


def test_errors_say_what_is_wrong_and_leave_the_connection_usable(client):
    late = "select if(range < 3_000_000, '1', 'late')::int from range(4_000_000)"
    for text, problem in [
        ("select m from t", r"unknown column 'm'.*line 1, column 8"),
        ("select s::int from t", "'v\\d'"),
        (late, "late"),
        (f"select error('{'é' * 100_000}')", "ééé"),
    ]:
        with pytest.raises((adbc.Error, pa.ArrowException, OSError), match=problem) as raised:
            rows(client, text)
        assert "Traceback" not in str(raised.value)
        assert rows(client, "select 1") == [(1,)]


def test_calls_that_make_no_sense_are_refused(serve):
    with BareClient(serve()) as bare:
        for command in b"", b"\xff\xff", b"select 1", messages.pack("DoPutUpdateResult"):
            with pytest.raises(pa.ArrowInvalid):
                bare.flight.get_flight_info(
                    flight.FlightDescriptor.for_command(command), bare.options
                )
            with pytest.raises(pa.ArrowInvalid):
                bare.flight.do_get(flight.Ticket(command), bare.options)
            with pytest.raises(pa.ArrowInvalid):
                bare.act("CreatePreparedStatement", command)
        with pytest.raises(NotImplementedError):
            bare.act("BeginTransaction", b"")
        info = bare.info("CommandStatementQuery", query="select 1")
        assert bare.read(info).read_all().num_rows == 1
        with pytest.raises(KeyError, match="ticket"):
            bare.read(info)


def test_another_dialect(serve):
    with connect(serve(dialect="postgres")) as client:
        assert rows(client, "select n / $1 from t where n = 3", [2]) == [(1,)]
        assert client.adbc_get_table_schema("t").names == ["n", "s"]
