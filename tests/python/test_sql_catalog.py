"""What statements leave in a context, beyond what the corpus can say."""

import datetime
import re
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pytest

import tammar


def rows(ctx, sql, **options):
    return ctx.sql(sql, **options).collect().rows()


def refused(message):
    return pytest.raises(tammar.QueryError, match=re.escape(message))


def test_a_stream_keeps_the_rows_that_its_table_had(ctx):
    before = ctx.sql("create table t as select 1 as x; from t")
    assert rows(ctx, "insert into t values (?), (3)", params=[2]) == [(2,)]
    after = ctx.sql("from t order by x")
    ctx.sql("drop table t")
    assert before.collect().rows() == [(1,)]
    assert after.collect().rows() == [(1,), (2,), (3,)]


def test_a_table_is_computed_once(ctx):
    ctx.sql("create table t as select random() as x from range(10)")
    assert rows(ctx, "from t order by x") == rows(ctx, "from t order by x")


def test_a_faulty_script_changes_no_table(ctx):
    ctx.sql("create table t (x int not null); insert into t values (1)")
    with pytest.raises(tammar.DataError, match="the column 'x' is NOT NULL"):
        ctx.sql("insert into t values (2); create table u as from t; insert into t values (null)")
    assert rows(ctx, "from t") == [(1,)]
    assert rows(ctx, "show tables") == [("t",)]


def test_threads_lose_no_inserted_row(ctx):
    ctx.sql("create table t (x int)")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: ctx.sql("insert into t values (?)", params=[x]), range(40)))
    assert rows(ctx, "from t order by x") == [(x,) for x in range(40)]


def test_a_registered_table_takes_no_rows(ctx):
    ctx.register("t", pa.table({"x": [1]}))
    with refused("INSERT needs a table that CREATE TABLE made"):
        ctx.sql("insert into t values (2)")


def test_a_registered_name_with_a_dot_is_in_a_schema(ctx):
    ctx.register("Shop.Items", pa.table({"x": [1]}))
    listed = "select table_schema, table_name, column_name from information_schema.columns"
    assert rows(ctx, listed) == [("shop", "Items", "x")]
    assert rows(ctx, "use shop; select shop.items.x from items") == [(1,)]


def test_streams_can_call_macros(ctx):
    ctx.sql("create macro twice(x) as 2 * x; create macro spread(x) as max(x) - min(x)")
    stream = ctx.from_arrow(pa.table({"x": [1, 2, 5]})).filter_sql("twice(x) > 2")
    doubled = stream.with_columns_sql("twice(x) as y")
    assert doubled.agg_sql("spread(y) as gap").collect().item() == 6


def test_macros_that_would_never_end_are_refused(ctx):
    with refused("nested too deeply, in the macro 'f'"):
        ctx.sql("create macro f(x) as f(x); select f(1)")
    doubling = (f"create macro f{n + 1}(x) as f{n}(x) + f{n}(x);" for n in range(40))
    with refused("at most 100000 times"):
        ctx.sql(f"create macro f0(x) as x; {''.join(doubling)} select f40(1)")


def test_an_error_in_a_view_points_at_its_use(ctx):
    ctx.register("t", pa.table({"x": [1]}))
    ctx.sql("create view v as select x from t")
    ctx.register("t", pa.table({"other": [1]}))
    with refused("in the view 'v'") as caught:
        ctx.sql("select 1\nfrom v")
    assert (caught.value.line, caught.value.column) == (2, 6)


def test_set_reaches_the_settings_of_the_context(ctx):
    first = ctx.get_config("threads")
    assert rows(ctx, "set threads = 7; select current_setting('threads')") == [(7,)]
    assert ctx.get_config("threads") == 7
    ctx.sql("reset threads")
    assert ctx.get_config("threads") == first
    with refused("did you mean 'threads'?"):
        ctx.sql("set thraeds = 2")


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata"])
def test_the_time_zone_of_a_session(ctx, zone):
    moments = [datetime.datetime(2024, 3, 10, hour, tzinfo=datetime.UTC) for hour in (3, 8, 20)]
    t = pa.table({"at": moments})
    ctx.register("t", t)
    sql = f"""set TimeZone = '{zone}';
        select "at"::varchar, "at"::date, hour("at"), date_trunc('day', "at")::varchar,
            ("at" + interval 1 day)::varchar, "at" > '2024-03-10 03:30', to_timestamp(0)::varchar,
            "at" > timestamp '2024-03-10 03:30', "at"::timestamp, timestamptz '2024-07-01'::varchar
        from t order by "at" """
    assert rows(ctx, sql) == duckdb.connect().execute(sql).fetchall()
    with pytest.raises(tammar.TammarError, match="Nowhere"):
        ctx.sql("set TimeZone = 'Nowhere/Else'")


def test_explain_gives_the_plan_as_text(ctx):
    assert "Aggregate" in rows(ctx, "explain select count(*) from range(3)")[0][1]
    assert ctx.last_run is not None
    assert "3 rows" in rows(ctx, "explain analyze select count(*) from range(3)")[0][1]


def test_summarize(ctx):
    sql = """select column_name, column_type, min, max, approx_unique, avg, count, null_percentage
        from (summarize from (values (1, 'a'), (3, null), (5, 'b')) t(n, s)) order by 1"""
    assert rows(ctx, sql) == duckdb.sql(sql).fetchall()
