"""SQL snippets mean what they mean in DuckDB, and what Tammar lacks is refused."""

from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
import sqlglot
from duckdb_results import as_arrow
from hypothesis import given, settings
from hypothesis import strategies as st

import tammar
from tammar import _core

TABLE = pa.table(
    {
        "id": [1, 2, 3, 4],
        "i": pa.array([7, -3, None, 7], pa.int32()),
        "x": [0.07, -2.5, 1e10, None],
        "d": pa.array([Decimal("0.07"), Decimal("0.08"), None, Decimal(5)], pa.decimal128(15, 2)),
        "s": ["50% off", "  Ab ", None, "xxabcx"],
        "b": [True, False, None, True],
        "date": [date(1995, 1, 31), date(1996, 2, 29), None, date(1969, 12, 31)],
        "time": [datetime(2020, 1, 2, 3, 4, 5), None, datetime(1999, 9, 9), datetime(1960, 1, 1)],
        "items": [[1, 2, 3], [], None, [4]],
        "point": [{"u": 1, "v": {"w": "a"}}, {"u": 2, "v": None}, None, {"u": None, "v": None}],
        "doc": ['{"k": "v", "n": [1, 2]}', "{}", None, '{"k": "it\'s"}'],
    }
)

SCALARS = """
    1; -1; 2147483647; 2147483648; -2147483648; -9223372036854775808; 9223372036854775808; 1_000
    0.06; 00.50; 1.; -1.5; 1e3; 1.5e-7; 0.12345678901234567890123456789012345678; true
    'it''s'; ''; 'é'; e'a\\tb'; $$a'b$$; date '1995-03-15'; timestamp '2020-01-01 10:00:00'
    i + 1; i - id; i * d; i / 2; i // 2; i % 4; -i; +i; 2 ** i; -2 ^ 2; s || '!'; 1 + 2 * (3 - i)
    i = 7; i == 7; i <> 7; i != 7; i < id; i <= 7; i > 0; i >= 7; b; I + ID
    not b or i > 0 and x < 1; (not b or i > 0) and x < 1; not i = 7
    i is null; i is not null; i notnull; b is true; b is not true; b is false; b is unknown
    i is distinct from 7; i is not distinct from null
    d between 0.06 - 0.01 and 0.06 + 0.01; x between 0.06 - 0.01 and 0.06 + 0.01
    i not between 0 and id + 5; i in (7, 8); i not in (7, null); substring(s, 1, 2) in ('50', 'xx')
    s like '%b%'; s not like 'x%x'; s ilike '%AB%'; s like '%!%%' escape '!'; s ~ 'ab.'; s !~ 'ab.'
    not s::text like '5%'; s not ilike '%!%%' escape '!'; s similar to 'x+abc.'; s ^@ 'xx'
    case when i > 0 then 'up' when i < 0 then 'down' else 'none' end; case i when 7 then d end
    if(b, i, 0); coalesce(i, 0); nullif(i, 7); ifnull(s, ''); greatest(i, id)
    cast(d as int); i::text; i::decimal; i::decimal(5); d::double; i::float; i::hugeint
    try_cast(s as int); try_cast(i as utinyint); time::date; date::timestamp_ms; s::blob
    date + interval '90' day; date - interval '1' year; date + interval 1 month
    date + interval '1 year 2 days'; time + interval '1.5 hours'; time + interval '1.5' hour
    time + interval (i) minutes; time + interval (d) second; date + interval '-3' day
    extract(year from date); extract('month' from date); extract(dow from date); year(date)
    date_trunc('month', time); date_diff('day', date, date '2000-01-01'); strftime(date, '%d/%m')
    substring(s from 2 for 3); substring(s, 3); position('b' in s); UPPER(s); s.lower(); left(s, 2)
    trim(s); trim(leading 'x' from s); trim(trailing from s); trim(s, 'x'); round(x, 1); log(id)
    items[1]; items[-1]; items[2:]; items[:2]; point.u; point.v.w; point['u']; (point).u; [i, 2]
    doc->>'k'; doc->>'$.n[1]'
"""

AGGREGATES = """
    count(*); count(); count(i); count(distinct i); SUM(d); avg(i); min(s); max(date)
    round(0.2 * avg(d), 9); 100.00 * sum(d) / sum(i); sum(case when b then i else 0 end)
    sum(i) filter (where b); count(*) filter (i > 0); sum(distinct i) filter (where id > 1)
    array_agg(i order by id desc); list(id order by i desc nulls first, id)
    string_agg(s, '|' order by id); percentile_cont(0.25) within group (order by id)
"""

REFUSED = {
    "": "empty",
    "i +": "invalid SQL",
    "(i": r"Expecting \)",
    "'open": "invalid SQL",
    "i = 1; drop table t": r"';' \(line 1, column 6\)",
    "i = 1 order by i": "'order'",
    "i from t": r"'from' \(line 1, column 3\)",
    "i = 1 union select 1": "'union'",
    "coalesce(i,, 1)": "','",
    "b and\n  s collate other = 'a'": r"collation.*\(line 2, column 3\)",
    "i between symmetric 2 and 1": "'symmetric'",
    "i in ()": "Expecting an expression",
    "i in (select 1)": "subquery",
    "exists (select 1)": "subquery",
    "i = any (select 1)": "subquery",
    "sum(i) over w": "window",
    "i = ?": "parameter",
    "i = $low": "parameter",
    "first(i ignore nulls)": "IGNORE NULLS",
    "sum(i limit 1)": "'limit'",
    "sum(*)": "not allowed here",
    "count(* exclude (i))": "not allowed here",
    "abs(distinct i)": "need an aggregate",
    "abs(i) filter (where b)": "need an aggregate",
    "cast(s as int default 0 on conversion error)": "'default'",
    "s::inet": "type is not supported: inet",
    "i::decimal(39, 0)": "1 to 38 digits",
    "date + interval '1' day to hour": "unit",
    "(" * 5000 + "1" + ")" * 5000: "nested too deeply",
    "+".join(["i"] * 5000): "deep",
}


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(";")]


def assert_as_in_duckdb(actual, query):
    expected = as_arrow(duckdb.from_arrow(TABLE).query("t", query))["result"]
    assert actual["result"].to_pylist() == expected.to_pylist()
    assert actual["result"].type == expected.type


@pytest.fixture(scope="module")
def stream():
    return tammar.Context().from_arrow(TABLE)


def ids(stream):
    return sorted(stream.to_arrow()["id"].to_pylist())


@pytest.mark.parametrize("sql", cases(SCALARS))
def test_scalar(stream, sql):
    actual = stream.with_columns_sql(f"{sql} as result").to_arrow().sort_by("id")
    assert_as_in_duckdb(actual, f"select {sql} as result from t order by id")


@pytest.mark.parametrize("sql", cases(AGGREGATES))
def test_aggregate(stream, sql):
    actual = stream.agg_sql(f"{sql} as result").to_arrow()
    assert_as_in_duckdb(actual, f"select {sql} as result from t")


@pytest.mark.parametrize("sql", REFUSED, ids=lambda sql: sql[:40])
@pytest.mark.parametrize("parse", [_core.sql_expression, _core.select_list])
def test_refused(parse, sql):
    with pytest.raises(tammar.QueryError, match=REFUSED[sql]):
        parse(sql, _core.snippet_names(TABLE.column_names))


def test_a_stream_has_no_collations(stream):
    assert ids(stream.filter_sql("s collate nocase = 'XXABCX'")) == [4]
    with pytest.raises(tammar.QueryError, match="cannot keep a collation"):
        stream.with_columns_sql("s collate nocase as s")


def test_infix_regexp(stream):
    assert ids(stream.filter_sql("s regexp 'a.c'")) == [4]


@pytest.mark.parametrize("dialect", [None, "duckdb", "spark"])
def test_sqlglot_tree(stream, dialect):
    tree = sqlglot.parse_one("year(date) = 1995 or length(s) = 6", dialect=dialect)
    assert ids(stream.filter(tree)) == [1, 4]


def output_names(text, columns):
    return [value.name() for value in _core.select_list(text, _core.snippet_names(columns))]


def test_output_names():
    text = 'ID, i as "My Name", f(i,  1) total, sum(i\n + 1), point.u, value, count, range, _a: 1,'
    names = ["id", "My Name", "total", "sum(i + 1)", "u", "value", "count", "range", "_a"]
    assert output_names(text, TABLE.column_names) == names
    assert output_names("*, 1", ["a", "b"]) == ["a", "b", "1"]


def test_exact_name_comes_before_other_letter_cases():
    stream = tammar.Context().from_arrow(pa.table({"id": [1, 2], "Ab": [1, 0], "aB": [0, 1]}))
    assert ids(stream.filter_sql("aB = 1")) == [2]
    with pytest.raises(tammar.QueryError, match="could mean 'Ab' or 'aB'"):
        stream.filter_sql("ab = 1")
    assert ids(stream.filter_sql('"ID" = 1')) == [1]


def test_long_chains_and_lists(stream):
    assert ids(stream.filter_sql(" or ".join(f"id = {n}" for n in range(3, 2000)))) == [3, 4]
    assert ids(stream.filter_sql(" and ".join(f"id <> {n}" for n in range(3, 2000)))) == [1, 2]
    assert ids(stream.filter_sql(f"id in {tuple(range(4, 10004))}")) == [4]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.floats(allow_nan=False, allow_infinity=False) | st.floats(1e-4, 1e16))
def test_spliced_float_equals_itself(value):
    stream = tammar.Context().from_arrow(pa.table({"id": [1], "x": [value]}))
    assert ids(stream.filter_sql(f"x = {value}")) == [1]
