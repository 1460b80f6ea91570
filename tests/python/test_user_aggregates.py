"""Users' aggregates against DuckDB's built-in ones, and the modes of SQLAggExecutor."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from mixed_rows import assert_same_rows, duckdb_answer
from user_aggregates import CALLS, LARGEST, TOTAL, WEIGHTED, in_phases, prepared, query, rows

import tammar
from tammar import col

ROWS = rows(600, 7)


def check(context, table, ours, theirs):
    assert_same_rows(prepared(context, table).sql(ours).to_arrow(), duckdb_answer(table, theirs))


@pytest.mark.parametrize("count", [0, 1, 600])
@pytest.mark.parametrize("is_grouped", [False, True])
def test_calls(each_ctx, is_grouped, count):
    check(each_ctx, rows(count, 7), query(CALLS, is_grouped), query(CALLS.values(), is_grouped))


@pytest.mark.parametrize(
    "sql",
    [
        "select k, {}(x)::int as s from t group by k having {}(x) > 4290 order by {}(x), k",
        "select k, {}(x)::int as s from t group by rollup (k) order by all",
        "select k, {}(distinct x)::int as s from t group by k order by k",
        "select n, (select {}(x) from t u where u.k = t.n)::int as s from t order by n",
        "select n, {}(x) over (partition by k order by n)::int s from t order by n",
        "select n, {}(distinct x) over (order by n rows 150 preceding)::int s from t order by n",
        'select "0"::int a from (pivot (select k, x from t) on k in (0, 1) using {}(x))',
        "create view v as select {}(x)::int as s from t; from v",
    ],
)
def test_places_in_sql(ctx, sql):
    check(ctx, ROWS, sql.replace("{}", "total"), sql.replace("{}", "sum"))


def test_a_distinct_window_compares_all_arguments(ctx):
    def count(*arrays):
        return len(arrays[0])

    ctx.register_aggregate("tally", tammar.UserAggregate(count, pc.sum, state_type=int))
    sql = "select {} over (order by n rows 30 preceding) as c from t order by n"
    ours, theirs = "tally(distinct k, k, n % 2, n % 3)", "count(distinct (k, n % 2, n % 3))"
    check(ctx, ROWS, sql.format(ours), sql.format(theirs))


def test_data_streams(ctx):
    stream = ctx.from_arrow(ROWS)
    prepared(ctx, ROWS)
    whole = duckdb_answer(ROWS, "select sum(x)::bigint as x_total from t")
    grouped = duckdb_answer(ROWS, "select k, sum(x)::bigint x_total from t group by k order by k")
    for source, expected in (stream, whole), (stream.groupby("k", ["k"]), grouped):
        assert_same_rows(source.agg(TOTAL("x").alias("x_total")).to_arrow(), expected)
        assert_same_rows(source.agg([(-TOTAL(-col("x"))).alias("x_total")]).to_arrow(), expected)
        assert_same_rows(source.agg({"x": "total"}).to_arrow(), expected)
        assert_same_rows(source.agg_sql("total(x) as x_total").to_arrow(), expected)
    assert stream.agg(TOTAL("k", distinct=True)).collect().item() == 21


def test_aggregates_of_one_name_stay_apart(ctx):
    stream = ctx.from_arrow(ROWS)
    assert TOTAL("n").sql() == LARGEST("n").sql()
    both = stream.agg([TOTAL("n").alias("a"), LARGEST("n").alias("b")])
    assert both.collect().rows() == [(179_700, 599)]
    ctx.register("a", stream.agg(TOTAL("n").alias("v")))
    ctx.register("b", stream.agg(LARGEST("n").alias("v")))
    assert ctx.sql("from a union all from b order by v").collect().rows() == [(599,), (179_700,)]


def test_update_gets_many_rows_at_a_time(ctx):
    sizes = []

    def update(values):
        sizes.append(len(values))
        return pc.sum(values)

    ctx.set_config("threads", 2)
    table = rows(400_000, 10)
    call = tammar.UserAggregate(update, pc.sum, state_type=int)("n").alias("s")
    actual = ctx.from_arrow(table).groupby("k", ["k"]).agg(call).to_arrow()
    sql = "select k, sum(n)::bigint as s from t group by k order by k"
    assert_same_rows(actual, duckdb_answer(table, sql))
    assert sum(sizes) == 400_000
    assert 10 < len(sizes) < 100


@pytest.mark.parametrize("threads", [1, 2])
def test_states_spill(ctx, threads):
    ctx.set_config("threads", threads)
    ctx.set_config("memory_limit", "100KB")
    calls = ["total(x)", "length(joined(word))"]
    sql = query(calls, True).removesuffix("order by k")
    table = rows(16_000, 8000)
    actual = prepared(ctx, table).sql(sql).to_arrow().sort_by("k")
    assert ctx.last_run.bytes_spilled > 0
    assert_same_rows(actual, duckdb_answer(table, query(map(CALLS.get, calls), True)))


@pytest.mark.parametrize("step", ["update", "merge", "finalize"])
def test_an_exception_keeps_its_type(ctx, step):
    def fail(_):
        raise KeyError(step)

    steps = {"update": pc.sum, "merge": pc.sum, "finalize": None, step: fail}
    with pytest.raises(KeyError, match=step):
        in_phases(ctx, rows(200_000, 2), [], tammar.UserAggregate(**steps, state_type=int)("n"))


@pytest.mark.parametrize(
    ("kind", "state"),
    [
        (int, "text"),
        (int, 1.5),
        (int, pa.scalar(1.5)),
        (int, 2**70),
        (pa.list_(pa.int64()), [1.5]),
        (pa.list_(pa.string()), "text"),
        (pa.struct({"count": pa.int64()}), {"cuont": 1}),
        (pa.struct({"count": pa.int64()}), (1, 2)),
    ],
)
def test_a_state_of_another_type_is_refused(ctx, kind, state):
    wrong = tammar.UserAggregate(lambda _: state, lambda _: state, state_type=kind, name="wrong")
    with pytest.raises(tammar.DataError, match="update of aggregate 'wrong' gave a value"):
        ctx.from_arrow(ROWS).agg(wrong("n")).collect()


def test_a_null_state_is_skipped(ctx):
    nothing = tammar.UserAggregate(lambda _: None, pc.sum, lambda _: 1, state_type=int)
    assert ctx.from_arrow(ROWS).agg(nothing("n")).collect().rows() == [(None,)]


def test_mistakes_fail_at_the_call(ctx):
    for name in "Sum", "abs", "coalesce", "rank", "unnest":
        with pytest.raises(tammar.QueryError, match="built-in function"):
            ctx.register_aggregate(name, TOTAL)
        with pytest.raises(tammar.QueryError, match="built-in function"):
            tammar.UserAggregate(pc.sum, pc.sum, state_type=int, name=name)
    with pytest.raises(tammar.QueryError, match="a UserAggregate or a PluginAggregate"):
        ctx.register_aggregate("total", sum)
    with pytest.raises(tammar.QueryError, match="merge must be callable"):
        tammar.UserAggregate(pc.sum, None, state_type=int)
    with pytest.raises(tammar.QueryError, match="needs an argument"):
        TOTAL()
    with pytest.raises(tammar.QueryError, match="not allowed in WHERE"):
        prepared(ctx, ROWS).sql("from t where total(x) > 1")
    with pytest.raises(tammar.QueryError, match="unknown function 'total'"):
        tammar.Context().from_arrow(ROWS).agg_sql("total(x)")


@pytest.mark.parametrize(
    "modes",
    [["single"], ["partial", "final"], ["partial", "partial_reduce", "partial_reduce", "final"]],
    ids="-".join,
)
@pytest.mark.parametrize("keys", [[], ["k"]], ids=str)
@pytest.mark.parametrize("count", [0, 600])
def test_modes(each_ctx, count, keys, modes):
    table = rows(count, 7)
    calls = ["avg(x) + 1", "count(distinct word)", "min(word)", "sum(x)", "median(x)"]
    results = ", ".join(f"{call} as c{i}" for i, call in enumerate(calls))
    actual, expected = (
        in_phases(each_ctx, table, keys, results, modes),
        duckdb_answer(table, query(calls, keys)),
    )
    assert actual.to_pylist() == [pytest.approx(row) for row in expected.to_pylist()]

    actual = in_phases(each_ctx, table, keys, WEIGHTED("x", col("n") + 1).alias("c0"), modes)
    expected = duckdb_answer(table, query([CALLS["weighted(x, n + 1)"]], keys))
    assert actual.to_pylist() == expected.to_pylist()


def test_modes_take_only_their_own_state(ctx):
    for results, modes in [
        ("sum(x)", ["final"]),
        ("sum(x)", ["single", "final"]),
        (["min(x)", "max(x)"], ["partial", "final"]),
        (["min(x), max(x)", "min(x)"], ["partial", "final"]),
    ]:
        with pytest.raises(tammar.QueryError, match="the same keys and aggregates"):
            in_phases(ctx, ROWS, ["k"], results, modes)
    with pytest.raises(tammar.QueryError, match="cannot be ordered"):
        tammar.SQLAggExecutor(["k"], ["k"], "sum(x)", mode="partial")
    with pytest.raises(tammar.QueryError, match="mode must be one of"):
        tammar.SQLAggExecutor(["k"], None, "sum(x)", mode="half")
