"""What the tables of answers cannot say: Tammar's own features in a dialect, and refusals."""

import re
import subprocess
import sys
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar

DIALECTS = ["postgres", "spark", "trino"]
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


@pytest.fixture
def ctx():
    context = tammar.Context()
    context.register("t", pa.table({"x": [1, 2, None], "s": ["a\n", "b", None]}))
    return context


def rows(ctx, sql, dialect, params=None):
    return ctx.sql(sql, dialect=dialect, params=params).collect().rows()


@each_dialect
@pytest.mark.parametrize(
    ("sql", "params"),
    [
        ("select ? + 1, ?", [6, "it's"]),
        ("select $2 + 1, $1", ["it's", 6]),
        ("select $n + 1, $text", {"n": 6, "text": "it's"}),
        ("select :n + 1, :text limit :n", {"n": 6, "text": "it's"}),
    ],
)
def test_parameters(ctx, dialect, sql, params):
    assert rows(ctx, sql, dialect, params) == [(7, "it's")]


@each_dialect
def test_a_question_mark_keeps_its_number_where_a_rule_repeats_or_moves_it(ctx, dialect):
    sql = "select position(? in ?), sum(x + ?) from t"
    assert rows(ctx, sql, dialect, ["b", "ab", 10]) == [(2, 23)]


@each_dialect
def test_views_and_tables(ctx, dialect):
    script = """
        create or replace temporary view v (n) as select x % 2 from t where x > 0;
        create table w as select n + 1 as n from v; -- A comment; with a semicolon.
        drop view v;
        select max(n) from w;"""
    assert rows(ctx, script, dialect) == [(2,)]
    assert rows(ctx, "describe w", dialect)[0][:2] == ("n", "BIGINT")
    assert rows(ctx, "select 1 from t where false", dialect.upper()) == []


@each_dialect
def test_files(ctx, dialect, tmp_path):
    path = tmp_path / "few.csv"
    copy = f"copy (select x * 2 as y from t where x = 2) to '{path}' (delimiter ';', header true)"
    assert rows(ctx, copy, dialect) == [(1,)]
    assert rows(ctx, f"select f.y from '{path}' f", dialect) == [(4,)]
    assert rows(ctx, f"select * from read_csv('{path}', header = false)", dialect) == [
        ("y",),
        ("4",),
    ]


def test_sparks_spelling_of_a_file(ctx, tmp_path):
    pq.write_table(pa.table({"n": [5]}), tmp_path / "data")
    assert rows(ctx, f"select n from parquet.`{tmp_path}/data`", "spark") == [(5,)]


def test_sparks_file_in_the_working_folder(ctx, tmp_path, monkeypatch):
    pq.write_table(pa.table({"n": [5]}), tmp_path / "f1.parquet")
    monkeypatch.chdir(tmp_path)
    assert rows(ctx, "select n from parquet.`f1.parquet`", "spark") == [(5,)]


def test_a_schema_with_the_name_of_a_format(ctx):
    ctx.sql("create schema parquet; create table parquet.t as select 6 as n")
    assert rows(ctx, "select n from parquet.`t`", "spark") == [(6,)]


@pytest.mark.parametrize("dialect", ["postgres", "spark"])
def test_a_column_with_a_zone_is_read_in_utc(ctx, dialect):
    late = pa.array([datetime(2024, 1, 1, 23, tzinfo=UTC)], pa.timestamp("us", "Asia/Tokyo"))
    ctx.register("late", pa.table({"t": late}))
    sql = "select cast(t as date), extract(hour from t), t = '2024-01-01 23:00:00' from late"
    assert rows(ctx, sql, dialect) == [(date(2024, 1, 1), 23, True)]
    ctx.sql("set timezone = 'Asia/Tokyo'")
    with pytest.raises(tammar.QueryError, match="need UTC"):
        ctx.sql(sql, dialect=dialect)


def test_what_is_there_for_its_type_is_not_computed(ctx, capsys):
    ctx.sql("select sum(x), avg(x) from t", dialect="spark").explain()
    assert set(re.findall(r"(sum|count|any_value)\(x\)", capsys.readouterr().out)) == {
        "sum",
        "count",
    }


@pytest.mark.parametrize(
    ("dialect", "sql", "problem", "column"),
    [
        ("spark", "select 1, hash(x) from t", "the function hash", 11),
        ("spark", "select list_value(1)", "the function list_value", 8),
        ("spark", "select upper(s, 1) from t", "upper with 2 arguments", 8),
        ("spark", "select upper(distinct s) from t", "not an aggregate", 8),
        ("spark", "select 1 << 2", "the operator <<", 10),
        ("spark", "select x from t sort by x", "SORT BY", 25),
        ("spark", "select x from t cluster by x", "CLUSTER BY", 28),
        ("spark", "select x from t distribute by x", "DISTRIBUTE BY", 31),
        ("spark", "select x from t tablesample (10 percent)", "TABLESAMPLE", 17),
        ("spark", "select cast(array(1) as string)", "a cast from INTEGER[] to VARCHAR", 8),
        ("spark", "select s rlike '(?=a)' from t", "(?= in a pattern", 10),
        ("spark", "select s rlike '[a&&b]' from t", "class in a pattern", 10),
        ("spark", "select s rlike s from t", "that is not a constant", 10),
        ("spark", "select regexp_replace(s, 'x*', '-') from t", "the empty string", 8),
        ("spark", "select date_format(now(), 'YYYY')", "YYYY in a time's pattern", 8),
        ("spark", "select to_date(s, 'yy-MM') from t", "without a full year", 8),
        ("spark", "select explode(array(1)), explode(array(2))", "a second generator", 27),
        ("spark", "select nanvl(rand(), 1)", "a random value", 8),
        ("spark", "insert into t values (1)", "the statement INSERT", 1),
        ("postgres", "select s::char(3) from t", "the type char", 11),
        ("postgres", "select (1.0 / x)::text from t", "round it first", 17),
        ("postgres", "select substring(s from 'a|ab') from t", "a later alternative", 8),
        ("postgres", "select to_char(1.5, '9.9')", "in a time's pattern", 8),
        ("postgres", "select x = 1 in (true) from t", "without brackets", 10),
        ("postgres", "select x from t for update", "locking rows", 1),
        ("postgres", "select x into u from t", "into", 15),
        ("trino", "select now() at time zone 'Asia/Tokyo'", "a change of zone", 14),
        ("trino", "select cast(now() as varchar)", "a cast from", 8),
        ("trino", "select date_trunc('decade', now())", "the unit 'decade'", 8),
        ("trino", "select ?, $1", "both ? and", 11),
        ("trino", "select (1", "expected )", 10),
        ("trino", "select 1 +", "invalid SQL", 10),
        ("trino", "select 'é', nope from t", "unknown column 'nope'", 13),
    ],
)
def test_refusals(ctx, dialect, sql, problem, column):
    with pytest.raises(tammar.QueryError, match=re.escape(problem)) as caught:
        ctx.sql(f"-- A first line\n{sql}", dialect=dialect)
    assert (caught.value.line, caught.value.column) == (2, column)
    assert str(caught.value).splitlines()[1] == sql


@pytest.mark.parametrize(
    ("dialect", "sql", "problem"),
    [
        ("spark", "select regexp_extract(s, '(a)$', 1) from t", "ends in a line break"),
        ("spark", "select try_cast('2024-01-01 10:00 PST' as timestamp)", "the time zone 'PST'"),
        (
            "spark",
            "select sequence(date'2024-01-31', date'2024-05-01', interval 1 month)",
            "months",
        ),
        ("postgres", "select now() at time zone '+02'", "Area/City"),
        ("postgres", """select '{"a": [1]}'::jsonb ->> 'a'""", "a JSON array or object"),
        ("postgres", "select '01/02/2024'::date", "cannot cast"),
    ],
)
def test_values_that_would_get_another_answer(ctx, dialect, sql, problem):
    with pytest.raises(tammar.DataError, match=problem):
        rows(ctx, sql, dialect)


@each_dialect
@pytest.mark.parametrize("sql", ["", "; -- Nothing", "select 'a", "select /* a", "select '\0'"])
def test_text_that_is_no_query(ctx, dialect, sql):
    with pytest.raises(tammar.QueryError):
        ctx.sql(sql, dialect=dialect)


def test_another_dialect_is_refused(ctx):
    with pytest.raises(tammar.QueryError, match=r"'snowflake'.*sqlglot\.transpile"):
        ctx.sql("select 1", dialect="snowflake")


def test_long_chains_stay_flat(ctx):
    terms = ["x"] * 2000
    sql = f"select {' + '.join(terms)} from t where {' and '.join(f'{it} < 2' for it in terms)}"
    assert rows(ctx, sql, "postgres") == [(2000,)]


def test_nesting(ctx):
    assert rows(ctx, f"select {'abs(' * 32}1{')' * 32}", "spark") == [(1,)]
    for function, depth in [("abs(", 33), ("pmod(2, ", 30)]:
        with pytest.raises(tammar.QueryError, match="nested too deeply"):
            ctx.sql(f"select {function * depth}1{')' * depth}", dialect="spark")


def test_tammars_own_dialect_does_not_import_sqlglot():
    program = (
        "import sys, tammar; tammar.Context().sql('select 1'); print('sqlglot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
