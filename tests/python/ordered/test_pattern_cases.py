"""Row patterns with known answers, their limits, and what they refuse."""

import datetime
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar

SPANS = "measures first(t) as low, last(t) as high"


def rows_of(context, sql, dialect="duckdb"):
    return [tuple(row.values()) for row in context.sql(sql, dialect=dialect).to_arrow().to_pylist()]


def classed(context, letters, clauses):
    """Each row satisfies the variable of its letter."""
    table = pa.table({"t": range(1, len(letters) + 1), "c": pa.array(list(letters), pa.string())})
    context.register("t", context.from_arrow(table))
    pattern = clauses.partition("pattern")[2]
    define = ", ".join(f"{it} as c = '{it}'" for it in "ABC" if re.search(rf"\b{it}\b", pattern))
    return rows_of(context, f"from t match_recognize (order by t {clauses} define {define})")


def counted(context, count, clauses):
    return rows_of(context, f"from range({count}) r(t) match_recognize (order by t {clauses})")


@pytest.mark.parametrize(
    ("letters", "clauses", "spans"),
    [
        ("AABB", "pattern ((A?){2,} B)", [(1, 3), (4, 4)]),
        ("", "pattern (A*)", []),
        ("BA", "pattern (A*)", [(None, None), (2, 2)]),
        ("BA", "pattern ((B | () | A)*)", [(1, 1), (None, None)]),
        ("AAAB", "pattern (A+?)", [(1, 1), (2, 2), (3, 3)]),
        ("ABAB", "pattern (^A | B$)", [(1, 1), (4, 4)]),
        ("ABAB", "pattern (A+$|B+$)", [(4, 4)]),
        ("CABBCA", "pattern (PERMUTE(A, B, C))", [(1, 3), (4, 6)]),
        ("AAB", 'pattern (a /* ) */ + -- b\n "B" A{0,1})', [(1, 3)]),
        ("AAAAB", "after match skip to last A pattern (A{3})", [(1, 3)]),
        ("AAAAA", "after match skip to A pattern (A{3})", [(1, 3), (3, 5)]),
        ("ABBB", "after match skip to first B pattern (X B+)", [(1, 4), (2, 4), (3, 4)]),
        ("ABCBC", "after match skip to u pattern (X B C) subset U = (B, C)", [(1, 3), (3, 5)]),
    ],
)
def test_spans(each_ctx, letters, clauses, spans):
    assert classed(each_ctx, letters, f"{SPANS} {clauses}") == spans


@pytest.mark.parametrize(
    ("pattern", "problem"), [("A B?", "has no row in a match"), ("B | A B", "is the first row")]
)
def test_a_skip_that_cannot_go_on(ctx, pattern, problem):
    with pytest.raises(tammar.DataError, match=problem):
        classed(ctx, "BAC", f"{SPANS} after match skip to first B pattern ({pattern})")


@pytest.mark.parametrize("dialect", ["duckdb", "trino", "postgres"])
def test_dialects_and_joins(ctx, dialect):
    prices = pa.table({"t": range(7), "price": [9, 7, 5, 6, 8, 4, 5], "k": ["a"] * 7})
    ctx.register("prices", ctx.from_arrow(prices))
    query = """
        select m.*, p.price from (select * from prices) match_recognize (
          partition by k order by t
          measures 1 + final last(down.price, 1) as before, "Up".t as ended, classifier() as label
          after match skip to "Up" pattern (strt down+ "Up"+?)
          define down as price < prev(price), "Up" as price > running last(down.price)) m
        join prices p on p.t = m.ended order by 3"""
    assert rows_of(ctx, query, dialect) == [("a", 8, 3, "Up", 6), ("a", None, 6, "Up", 5)]


@pytest.mark.parametrize("dialect", ["duckdb", "trino"])
@pytest.mark.parametrize(
    "source", ["(values (1), (2), (4)) v(x)", "(select 1 union select 2 union select 4) as v(x)"]
)
def test_sources_with_aliases(ctx, source, dialect):
    query = f"""
        select n, total, label from {source} match_recognize (
          order by v.x measures count(rest.*) as a, final sum(x)::int as b, classifier(u) as c
          all rows per match pattern (start rest+) subset u = (start)
          define rest as rest.x > start.x) as m(x, n, total, label) order by x"""
    assert rows_of(ctx, query, dialect) == [(n, 7, "START") for n in range(3)]


def test_parameters(ctx):
    query = """from range(4) r(t) match_recognize (
        order by t measures prev(t, ?) as before pattern (A B?$) define A as t > ?)"""
    assert ctx.sql(query, params=[2, 0]).collect().rows() == [(1,)]


def test_all_rows_keep_every_type(each_ctx):
    nested = [{"list": [str(i) * 20, None], "n": i} if i % 5 else None for i in range(60)]
    table = pa.table({"v": nested, "t": range(60), "k": [[i % 2] for i in range(60)]})
    each_ctx.register("t", each_ctx.from_arrow(table))
    result = each_ctx.sql("""
        from t match_recognize (
          partition by k order by t desc measures prev(v) as before, first(A.v.n) as n
          all rows per match pattern (A+) define A as v.n is not null or t >= 0) order by t""")
    assert result.schema == ["k", "t", "before", "n", "v"]
    assert result.to_arrow().to_pylist() == [
        {"k": [i % 2], "t": i, "before": [*nested, None, None][i + 2], "n": 58 + i % 2, "v": v}
        for i, v in enumerate(nested)
    ]


def test_rows_that_are_never_tested_raise_no_error(each_ctx):
    texts = ["no number", "start", "5", "other", "start", "1"]
    each_ctx.register("t", each_ctx.from_arrow(pa.table({"t": range(6), "s": texts})))
    query = "from t match_recognize (order by t measures B.t as b pattern (A B) define A as {})"
    assert rows_of(each_ctx, query.format("s = 'start', B as s::int > 2")) == [(2,)]
    assert rows_of(each_ctx, query.format("s = 'start', B as s::int > A.t")) == [(2,)]
    with pytest.raises(tammar.DataError, match="other"):
        rows_of(each_ctx, query.format("s = '5', B as s::int > 2"))


def test_input_from_user_code_and_without_order(ctx):
    stream = ctx.from_arrow(pa.table({"t": [3, 1, 2]})).transform(lambda frame: frame, ["t"])
    ctx.register("t", stream)
    assert rows_of(ctx, f"from t match_recognize (order by t {SPANS} pattern (A+))") == [(1, 3)]
    assert rows_of(ctx, "from t match_recognize (measures count(*) as n pattern (A+))") == [(3,)]


@pytest.mark.parametrize("pattern", ["((A*)*)* B", "(A+ A+)+ B", "(A | A?)+ B", "(A?){30} A{30} B"])
def test_nested_quantifiers_take_linear_time(ctx, pattern):
    assert counted(ctx, 30_000, f"{SPANS} pattern ({pattern}) define B as t < 0") == []


@pytest.mark.parametrize("test", ["t < first(A.t)", "sum(A.t) < 0", "count(C.*) < 0"])
def test_paths_that_conditions_cannot_tell_apart_are_tried_once(ctx, test):
    pattern = "((A+)+ | C{99})" if "sum" in test else "(A | C)+"
    assert counted(ctx, 40, f"{SPANS} pattern ({pattern} B) define B as {test}") == []


def test_a_running_aggregate_over_a_long_match(ctx):
    clauses = (
        f"{SPANS} pattern (A+ B) define A as sum(A.t) <= {sum(range(30_000))}, B as t % 99 = 0"
    )
    assert counted(ctx, 30_001, clauses) == [(0, 29_997)]


@pytest.fixture
def ticks(ctx, tmp_path):
    def write(count):
        table = ctx.sql(
            f"select t, t % 10 as k, t * 7 % 13 as x from range({count}) r(t) order by t"
        )
        pq.write_table(table.to_arrow(), tmp_path / f"{count}.parquet", row_group_size=20_000)
        stream = ctx.read_sorted_parquet(tmp_path / f"{count}.parquet", "t")
        ctx.register("t", stream)
        return stream

    return write


def test_an_ordered_stream_is_not_sorted_again(ctx, ticks, capsys):
    def sorts(stream):
        stream.explain()
        return capsys.readouterr().out.partition("Task graph")[2].count("Sort")

    stream = ticks(10)
    query = "from t match_recognize (partition by k order by {} measures A.x as x pattern (A))"
    assert sorts(ctx.sql(query.format("t"))) == 0
    assert sorts(ctx.sql(query.format("x"))) == 1
    assert sorts(stream.pattern_recognize("t", [("a", None), ("b", "x > 1")], 5)) == 0
    ctx.register("t", stream.sort(["k", "x"]))
    assert sorts(ctx.sql(query.format("x"))) == 1


def test_memory_does_not_grow_with_the_rows(ctx, ticks):
    def peak(stream, name):
        assert stream.to_arrow().num_rows > 0
        (found,) = [it for it in ctx.last_run.operators if it.description.startswith(name)]
        return found.peak_bytes

    ctx.set_config("threads", 1)
    stream = ticks(1_000_000)
    matches = ctx.sql(f"""from t match_recognize (
        partition by k order by t {SPANS} pattern (A B+) define B as x > prev(x))""")
    sequences = stream.pattern_recognize("t", [("a", None), ("b", "x > a.x + 9")], 100, "k")
    assert 0 < peak(matches, "MatchRecognize") < 3_000_000
    assert 0 < peak(sequences, "EventSequence") < 3_000_000


def test_a_match_past_the_memory_limit(ctx, ticks):
    ticks(1_000_000)
    ctx.set_config("memory_limit", "1MB")
    with pytest.raises(tammar.ResourceError, match="unfinished matches"):
        rows_of(ctx, f"from t match_recognize (order by t {SPANS} pattern (A+))")


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        (f"{SPANS} pattern (A{{1000000000000}})", "too large"),
        (f"{SPANS} pattern ((((){{999}}){{999}}){{999}})", "too large"),
        (f"{SPANS} pattern (permute(a, b, c, d, e, f, g, h, i, j, k, l, m, n))", "too large"),
        (f"{SPANS} pattern ({'(' * 100}A{')' * 100})", "nested too deeply"),
        (f"{SPANS} pattern ({'{-' * 5000}A{'-}' * 5000})", "nested too deeply"),
        (f"{SPANS} pattern (A**)", "invalid pattern: expected a variable at '*'"),
        (f"{SPANS} pattern (A |)", "expected a variable at its end"),
        (f"{SPANS} pattern (A{{3,2}})", "upper bound must be at least 3"),
        (f"{SPANS} define A as true", "Expecting PATTERN"),
        (f"{SPANS} seek pattern (A)", "INITIAL and SEEK are not supported"),
        ("pattern (A)", "needs a measure"),
        (f"{SPANS} all rows per match with unmatched rows pattern ({{- A -}})", "UNMATCHED"),
        (f"{SPANS} after match skip to B pattern (A)", "unknown pattern variable 'B'"),
        (f"{SPANS} pattern (A) subset A = (A)", "has the name of"),
        (f"{SPANS} pattern (A) subset U = (B)", "unknown pattern variable 'B'"),
        (f"{SPANS} pattern (A) define B as true", "not in the pattern"),
        (f"{SPANS} pattern (A) define A as true, a as false", "defined twice"),
        (f"{SPANS} pattern (A) define A as t", "the condition of 'A' is BIGINT"),
        (f"{SPANS} pattern (A) define A as B.t > 0", "neither a variable"),
        (f"{SPANS} pattern (A) define A as final last(t) > 0", "FINAL is not allowed"),
        (f"{SPANS} pattern (A) define A as t in (select 1)", "a subquery in MATCH_RECOGNIZE"),
        (f"{SPANS} pattern (A) define A as random() < 0.5", "random() in a pattern's condition"),
        ("measures lag(t) over () as m pattern (A)", "a window function is not allowed"),
        ("measures prev(t, -1) as m pattern (A)", "offset of PREV"),
        ("measures prev(t, t) as m pattern (A)", "offset of PREV"),
        ("measures last() as m pattern (A)", "LAST takes 1 or 2 arguments"),
        ("measures first(prev(t)) as m pattern (A)", "PREV is not allowed here, inside FIRST"),
        ("measures sum(last(t)) as m pattern (A)", "inside an aggregate"),
        ("measures sum(A.t + B.t) as m pattern (A B)", "the same pattern variable"),
        ("measures final prev(t) as m pattern (A)", "FINAL must be followed by"),
        ("measures 1 as T all rows per match pattern (A)", "another column"),
    ],
    ids=lambda text: text[-40:],
)
def test_refusals(ctx, clauses, message):
    with pytest.raises(tammar.QueryError, match=re.escape(message)):
        counted(ctx, 3, clauses)


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("s"), pa.timestamp("ns", "Asia/Tokyo")])
def test_spans_of_time(ctx, kind):
    days = pa.array([-3, -1, 2, 2, None], pa.int32()).cast(pa.date32()).cast(kind)
    stream = ctx.from_arrow(pa.table({"t": days})).sort("t")
    events = [("a", None), ("b", tammar.lit(True))]
    found = stream.pattern_recognize("t", events, datetime.timedelta(hours=71)).to_arrow()
    assert found.to_pydict() == {
        "event_number": [0],
        "first_event_timestamp": [days[0].as_py()],
        "last_event_timestamp": [days[1].as_py()],
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"events": [("a", None)]}, "from 2 to 64 events"),
        ({"events": ["a", "b"]}, "a list of pairs"),
        ({"events": [("a", None), ("a", "true")]}, "two events have the name 'a'"),
        ({"events": [("a", None), ("b", None)]}, "'b' needs a condition"),
        ({"events": [("a", "b.t > 0"), ("b", "true")]}, "'b', which comes later"),
        ({"events": [("a", None), ("b", "prev(t) > 0")]}, "need MATCH_RECOGNIZE"),
        ({"events": [("a", None), ("b", "a.tt > 0")]}, "unknown column 'tt'"),
        ({"maxspan": 0}, "at least 1"),
        ({"maxspan": datetime.timedelta(1)}, "the span must be a number"),
        ({"time_col": "s"}, "the time column 's' is VARCHAR"),
        ({"by": "key"}, "unknown column 'key'"),
    ],
)
def test_wrong_sequences(ctx, change, message):
    stream = ctx.from_arrow(pa.table({"t": [1], "s": ["a"]})).sort("t")
    usual = {"time_col": "t", "events": [("a", None), ("b", "true")], "maxspan": 1}
    with pytest.raises(tammar.QueryError, match=re.escape(message)):
        stream.pattern_recognize(**usual | change)
