"""DB-API 2.0, against PEP 249 and DuckDB's implementation of it."""

import datetime as dt
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import tammar

ENDLESS = "select a from range(1_000_000) a, range(1_000_000) b"
FAILS_LATE = "select if(range < 3_000_000, '1', 'late')::int from range(4_000_000)"
VALUES = {
    "BOOLEAN": True,
    "TINYINT": -3,
    "INTEGER": 7,
    "UBIGINT": 2**64 - 1,
    "FLOAT": 0.5,
    "DOUBLE": 1e300,
    "DECIMAL(10,2)": Decimal("12.30"),
    "VARCHAR": "it's; -- ?",
    "BLOB": b"\0\xff",
    "UUID": uuid.UUID(int=5),
    "DATE": dt.date(2024, 2, 29),
    "TIME": dt.time(1, 2, 3, 4),
    "TIMESTAMP": dt.datetime(1969, 2, 3, 4, 5, 6, 7),
    "INTERVAL": dt.timedelta(2, 3, 4),
    "INTEGER[]": [1, None],
    "STRUCT(a INTEGER)": {"a": 1},
}


@pytest.fixture
def connection():
    with tammar.connect() as opened:
        opened.execute("create table t as select range::int as n from range(5) order by n")
        yield opened


def test_the_module_has_what_the_standard_names(connection):
    assert (tammar.apilevel, tammar.threadsafety, tammar.paramstyle) == ("2.0", 2, "qmark")
    kinds = "Data Operational Integrity Internal Programming NotSupported"
    bases = {f"{kind}Error": tammar.DatabaseError for kind in kinds.split()}
    bases |= {"InterfaceError": tammar.Error, "DatabaseError": tammar.Error}
    for name, base in (bases | {"Error": Exception, "Warning": Exception}).items():
        assert issubclass(getattr(tammar, name), base)
        assert getattr(connection, name) is getattr(tammar, name)
    assert not issubclass(tammar.Warning, tammar.Error)

    ticks = time.mktime((2002, 12, 25, 13, 45, 30, 0, 0, -1))
    made = tammar.Date(2002, 12, 25), tammar.Time(13, 45, 30)
    made += tammar.Timestamp(2002, 12, 25, 13, 45, 30), tammar.Binary(bytearray(b"ab"))
    makers = tammar.DateFromTicks, tammar.TimeFromTicks, tammar.TimestampFromTicks
    assert made == (*(make(ticks) for make in makers), b"ab")
    assert connection.execute("select ?, ?, ?, ?", made).fetchone() == made


def test_values_come_back_as_they_went_in_and_as_from_duckdb():
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(VALUES))
    rows = [tuple(VALUES.values()), (None,) * len(VALUES)]
    for opened in tammar.connect(), duckdb.connect():
        opened.execute(f"create table kinds ({columns})")
        opened.executemany(f"insert into kinds values ({', '.join('?' * len(VALUES))})", rows)
        cursor = opened.execute("from kinds order by c0")
        assert cursor.fetchall() == rows
        assert [str(column[1]) for column in cursor.description] == list(VALUES)


def test_type_codes_equal_their_groups(connection):
    groups = {
        "STRING": ["'a'", "'1'::json", "'a'::enum('a')"],
        "BINARY": ["'a'::blob"],
        "NUMBER": ["1", "1::utinyint", "1::hugeint", "1.5", "1::float"],
        "DATETIME": ["today()", "now()", "'1:00'::time", "now()::timestamp_ns", "interval 1 day"],
        "ROWID": [],
    }
    others = ["true", "[1]", "['a'::enum('a')]", "[now()]", "[1.5]", "uuid()"]
    for value in [*others, *(it for values in groups.values() for it in values)]:
        (column,) = connection.execute(f"select {value}").description
        for name, values in groups.items():
            assert (column[1] == getattr(tammar, name)) == (value in values), (value, name)
    described = connection.execute("select 1.25 as price").description
    assert described == [("price", "DECIMAL(3,2)", None, None, 3, 2, None)]


def test_values_that_python_cannot_hold_are_never_rounded(connection):
    row = connection.execute("select interval 1 month, sum(?::bigint) from t", [2**62]).fetchone()
    assert row == (pa.MonthDayNano([1, 0, 0]), 5 * 2**62)
    with pytest.raises(tammar.DataError, match="column 'day'"):
        connection.execute("select 'infinity'::date as day").fetchall()


def test_the_fetches_share_one_position(connection):
    cursor = connection.execute("from range(10_000) order by 1")
    assert (cursor.rowcount, cursor.fetchone(), cursor.fetchmany()) == (-1, (0,), [(1,)])
    cursor.arraysize = 2
    assert (cursor.fetchmany(), cursor.fetchmany(0), next(cursor)) == ([(2,), (3,)], [], (4,))
    assert cursor.fetchmany(5000) == [(n,) for n in range(5, 5005)]
    assert cursor.fetch_arrow_table()[0].to_pylist() == list(range(5005, 10_000))
    assert (cursor.fetchone(), cursor.fetchall(), list(cursor)) == (None, [], [])
    assert cursor.rowcount == 10_000


def test_a_reader_takes_only_the_rows_that_it_gives(connection):
    # A HUGEINT makes the result arrive whole, as one table of several batches.
    cursor = connection.execute("select range::hugeint from range(500_000) order by range")
    reader = cursor.fetch_record_batch()
    fetched = reader.read_next_batch()[0].to_pylist()
    assert len(fetched) < 500_000
    assert cursor.fetchone() == (len(fetched),)
    assert reader.read_all()[0].to_pylist() == list(range(len(fetched) + 1, 500_000))


def test_the_missing_values_of_pandas_and_any_bytes_are_parameters(connection):
    values = [pd.NA, pd.NaT, bytearray(b"a"), memoryview(b"b")]
    assert connection.execute("select ?, ?, ?, ?", values).fetchone() == (None, None, b"a", b"b")


def test_intervals_inside_other_values_are_timedeltas(connection):
    text = "select [i, null], {'a': i, 'b': [[i]]} from (values (interval 26 hours), (null)) t(i)"
    assert connection.execute(text).fetchall() == duckdb.sql(text).fetchall()
    text = "select map {'a': interval 1 day, 'b': interval 1 month}"
    entries = [("a", dt.timedelta(1)), ("b", pa.MonthDayNano([1, 0, 0]))]
    assert connection.execute(text).fetchone() == (entries,)


def test_pandas_gets_large_integers_exactly_beside_nulls(connection):
    large = 2**53 + 1
    text = f"""select n, 1::bigint as whole, n::ubigint as u, (n % 7)::int as small
        from (values ({large}), (null)) t(n)"""
    expected, stream = duckdb.sql(text).df(), connection.context.sql(text)
    pd.testing.assert_frame_equal(connection.execute(text).fetch_df(), expected)
    pd.testing.assert_frame_equal(stream.to_pandas(), expected)
    pd.testing.assert_frame_equal(stream.select("n").to_pandas(), expected[["n"]])
    passed = stream.transform(lambda frame: frame, stream.schema, batch_format="pandas")
    assert passed.to_arrow() == stream.to_arrow()
    nested = connection.execute(f"select [{large}, null], [{{'a': {large}}}, {{'a': null}}]")
    assert list(map(list, nested.fetch_df().iloc[0])) == [
        [large, None],
        [{"a": large}, {"a": None}],
    ]


@pytest.mark.parametrize("condition", ["n < 3", "n < 0", "false"])
def test_each_form_of_result(connection, condition):
    text = f"select n, n::varchar as s from t where {condition} order by n"
    expected = connection.context.sql(text).to_arrow()
    assert list(connection.execute(text)) == [tuple(it.values()) for it in expected.to_pylist()]
    assert connection.execute(text).fetch_arrow_table() == expected
    assert connection.execute(text).fetch_record_batch().read_all() == expected
    assert pa.table(connection.execute(text)) == expected
    assert connection.execute(text).fetch_df().equals(expected.to_pandas())
    assert_frame_equal(connection.execute(text).fetch_polars(), pl.from_arrow(expected))


@pytest.mark.parametrize(
    ("statement", "count"),
    [
        ("insert into t values (8), (9)", 2),
        ("update t set n = 0 where n > 1", 3),
        ("delete from t where n > 100", 0),
        ("create view v as from t", -1),
    ],
)
def test_a_statement_has_a_count_and_no_rows(connection, statement, count):
    cursor = connection.execute("select 1").execute(statement)
    assert (cursor.rowcount, cursor.description) == (count, None)
    with pytest.raises(tammar.ProgrammingError, match="no rows"):
        cursor.fetchone()
    assert cursor.execute('select 3 as "Count"').fetchall() == [(3,)]


def test_executemany_adds_up_and_is_all_or_nothing(connection):
    def total():
        return connection.execute("select sum(n) from t").fetchone()[0]

    rows = ({"low": low} for low in (3, 4))
    assert connection.executemany("update t set n = n + 10 where n >= $low", rows).rowcount == 4
    assert connection.executemany("insert into t values (?)", []).rowcount == 0
    assert total() == 50
    for statement in "insert into t values (?)", "update t set n = ?":
        with pytest.raises(tammar.Error, match="many"):
            connection.executemany(statement, [[1], ["many"]])
        with pytest.raises(tammar.ProgrammingError, match="no value"):
            connection.executemany(statement, [[1], []])
    with pytest.raises(tammar.ProgrammingError, match="takes no query"):
        connection.executemany("select ?", [[1]])
    assert total() == 50


@pytest.mark.parametrize("value", ["(select max(n) from t) + ?", "highest() + ?"])
def test_each_run_of_executemany_sees_those_before(connection, value):
    connection.execute("create macro highest() as (select max(n) from t)")
    connection.executemany(f"insert into t values ({value})", [[1], [1], [1]])
    assert connection.execute("from t order by n").fetchall() == [(n,) for n in range(8)]


def test_executemany_commits_to_a_lake_once(connection, tmp_path):
    connection.execute(f"attach '{tmp_path}' as lake (type delta); create table lake.t (n int)")
    rows = [(n, n) for n in range(1000)]
    assert connection.executemany("insert into lake.t values (?), (-?)", rows).rowcount == 2000
    assert connection.execute("select sum(abs(n)) from lake.t").fetchall() == [(999_000,)]
    assert len(connection.execute("describe history lake.t").fetchall()) == 2


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("selec 1", tammar.ProgrammingError),
        ("select ?", tammar.ProgrammingError),
        ("select (n || 'x')::int from t", tammar.DataError),
        ("from read_parquet('absent.parquet')", tammar.OperationalError),
    ],
)
def test_an_error_leaves_the_cursor_usable(connection, text, error):
    cursor = connection.execute("select 1")
    with pytest.raises(error):
        cursor.execute(text)
    assert cursor.description is None
    assert cursor.execute("select 2").fetchall() == [(2,)]


def test_a_result_that_was_cut_short_never_passes_for_whole(connection):
    connection.context.set_config("threads", 1)
    connection.context.set_config("queue_bytes", 1000)
    cursor = connection.execute(FAILS_LATE)
    for _ in range(2):
        with pytest.raises(tammar.DatabaseError, match="late"):
            cursor.fetch_arrow_table()
    reader = cursor.execute(ENDLESS).fetch_record_batch()
    cursor.execute("select 1")
    with pytest.raises(tammar.InterfaceError, match="another statement"):
        reader.read_all()


def test_closing_stops_queries_and_leaves_a_given_context(ctx):
    with tammar.connect(ctx) as connection:
        connection.execute("create table kept as select 1")
        with connection.cursor() as closed:
            assert len(closed.execute(ENDLESS).fetchmany(3)) == 3
        with pytest.raises(tammar.InterfaceError, match="cursor is closed"):
            closed.execute("select 1")
        cursor = connection.execute(ENDLESS)
    for call in cursor.fetchone, connection.cursor, connection.commit, connection.rollback:
        with pytest.raises(tammar.InterfaceError, match="connection is closed"):
            call()
    connection.close()
    assert ctx.sql("from kept").collect().item() == 1


def test_rollback_does_not_pretend(connection):
    connection.commit()
    connection.execute("from t")
    connection.rollback()
    connection.execute("delete from t")
    with pytest.raises(tammar.NotSupportedError):
        connection.rollback()


def test_threads_share_a_connection(connection):
    def work(n):
        connection.execute("insert into t values (?)", [n])
        return connection.execute("select n from t where n = ?", [n]).fetchall()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(10, 30))) == [[(n,)] for n in range(10, 30)]


def test_a_dialect_and_a_cluster(cluster_of):
    with tammar.connect(cluster_of(2), dialect="postgres") as connection:
        assert connection.execute("select 7 / $1", [2]).fetchall() == [(3,)]
    with pytest.raises(tammar.ProgrammingError, match="a Context or a Cluster"):
        tammar.connect("data.db")


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_pandas_and_polars_read_through_it(connection):
    text = """select n, n::float as f, n * 1.5 as d, date '2024-01-01' + n as day, [n] as l,
        if(n > 0, 'x', null) as s, to_days(n) as i, sum(n) over () as total from t order by n"""
    expected = connection.context.sql(text).collect()
    assert_frame_equal(pl.read_database(text, connection), expected, check_dtypes=False)
    parts = pl.read_database(text, connection, iter_batches=True, batch_size=2)
    assert pl.concat(parts).drop("l").schema == expected.drop("l").schema

    frame = pd.read_sql("select n, 'x' as s from t where n > ? order by n", connection, params=[2])
    assert frame.to_dict("list") == {"n": [3, 4], "s": ["x", "x"]}
    assert [len(it) for it in pd.read_sql("from t", connection, chunksize=2)] == [2, 2, 1]
