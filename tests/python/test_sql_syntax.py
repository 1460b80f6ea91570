"""Corners of the grammar give DuckDB's answers under DuckDB's names, and errors have a place."""

import pickle

import duckdb
import pytest

import tammar

TABLE = "create table t as from (values (1, 2, 'a', [1, 2]), (2, null, 'B', [3])) v(a, b, s, l)"

QUERIES = r"""
    select 1.e2, .5e-1, 007, -2147483647, e'a\'b', $a$'$a$, 1/*/ 2 */+1
    select 'abc' ~ 'b', 'abc' !~ 'b', 'abc' ~* 'B', 'abc' similar to 'b', 'a' not like 'b'
    select 3!::int, @ -3, 2^3, -2**2, ~1 + 1, 1 operator(main.+) 2
    select 1 + not exists(select 1)::int, 1 is not distinct from 1 = true
    select date '2020-01-01' + interval 2 decades + interval '1.5' day + interval (1.5) second
    select overlay('abc' placing 'x' from 2), substring('abc' for 2), position('b' in 'abc')
    select '0xF_f'::int, '0b1_1'::int, try_cast('0x_1' as int), try_cast('0x1__1' as int)
    select a not null, (a > 1) is unknown, (b > 1) is not true, 1 in l, a::text from t
    select s.upper().lower(), t.s.upper(), (a + 1).abs() from t
    select x: a, "y z": u.b, s regexp from u: t
    select * ~ '[as]' from t
    select * exclude (t.a, u.a, u.b, u.s, u.l) from t join t u using (a)
    select a, b, count_star(*) from t group by row(a, b)
    select a from t order by a descending offset 1 rows fetch next row only
    select t.a from t join t u join t v on u.a = v.a on t.a = u.a
    from values (1), (2) v(x), t select x, a,
"""


@pytest.mark.parametrize("query", QUERIES.strip().splitlines())
def test_as_in_duckdb(query):
    context, oracle = tammar.Context(), duckdb.connect()
    context.sql(TABLE)
    oracle.sql(TABLE)
    actual, expected = context.sql(query).to_arrow(), oracle.sql(query).to_arrow_table()
    assert sorted(actual.to_pylist(), key=str) == sorted(expected.to_pylist(), key=str)


def test_an_error_has_its_place_also_after_pickling():
    with pytest.raises(tammar.QueryError) as caught:
        tammar.Context().sql("select 1,\n 'é', nothing_such")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.line, error.column) == (2, 7)
        assert str(error).endswith("(line 2, column 7)\n 'é', nothing_such\n      ^")


def test_an_error_that_is_not_about_text_has_no_place():
    with pytest.raises(tammar.QueryError) as caught:
        tammar.Context().sql("select 1 as a").select(["b"])
    assert (caught.value.line, caught.value.column) == (None, None)
