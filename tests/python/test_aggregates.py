"""Every aggregate function against DuckDB."""

from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from mixed_rows import COLUMNS, NUMBERS, assert_same_rows, duckdb_answer, mixed_rows, named

import tammar

ROWS = mixed_rows(600)
TIMES = ["dated", "clock", "moment"]
MODEST = ["tiny", "small", "plain", "money"]


def each(templates, columns):
    return [template.format(column) for template in templates for column in columns]


CALLS = {
    "counts": ["count(*)", "count_if(flag)", *each(["count({})", "count(distinct {})"], COLUMNS)],
    "sums": [
        *each(["sum({})", "avg({})", "sum(distinct {})", "avg(distinct {})"], [*NUMBERS, "odd"]),
        *["avg(clock)", "avg(moment)", "avg(dated)::timestamp"],
        *["sum(flag)", "product(1 + plain / 100)", "sum(small * money) / count(*) + 1"],
    ],
    "extremes": ["bool_and(flag)", "bool_or(flag)", *each(["min({})", "max({})"], COLUMNS)],
    "rows": each(
        [
            "arg_min({}, id)",
            "arg_max({}, -id)",
            "arg_max_null({}, id)",
            "first({} order by id)",
            "last({} order by words desc, id)",
            "any_value({} order by id desc)",
        ],
        COLUMNS,
    ),
    "moments": each(
        [
            *("var_samp({})", "var_pop({})", "stddev({})", "stddev_pop(distinct {})"),
            *("covar_samp({}, id)", "covar_pop(id, {})", "corr({}, id)"),
        ],
        MODEST,
    ),
    "regressions": each(
        [
            f"regr_{name}({{}}, id)"
            for name in ["avgx", "avgy", "count", "intercept", "r2", "slope", "sxx", "sxy", "syy"]
        ],
        ["plain", "money"],
    ),
    "shapes": each(["skewness({})", "kurtosis({})", "kurtosis_pop({})", "sem({})"], MODEST),
    "float totals": each(
        ["fsum({})", "kahan_sum({})", "favg({})", "geomean(abs({}) + 1)", "wavg({}, id + 1)"],
        MODEST,
    ),
    "bits": each(["bit_and({})", "bit_or({})", "bit_xor({})", "bit_xor(distinct {})"], NUMBERS[:4]),
    "top rows": [
        *each(["min({}, 3)", "max({}, 40)", "arg_max({}, id, 2)", "min_by({}, id, 1)"], COLUMNS),
        *each(["arg_min_nulls_last({}, id)", "arg_max_nulls_last({}, id, 4)"], ["words", "pair"]),
        *["arg_min_nulls_last(small, small, 900)", "max(distinct words, 2)"],
    ],
    "frequencies": [
        *each(["entropy({})", "histogram({})"], [c for c in COLUMNS if c not in ("odd", "span")]),
        *each(["histogram({}, [4, -3, 0, 4])", "histogram_exact({}, [2, 1])"], MODEST),
        *["histogram(words, ['5', 'é'])", "histogram_exact(items, [[1]])", "histogram(id, [])"],
        *["histogram(distinct small)", "mode(words order by id)", "mode(pair order by -id)"],
        "mode() within group (order by id desc)",
    ],
    "others": [
        *each(["mad({})"], [*MODEST, "single", *TIMES]),
        *["decimal_average(money)", "count_star()", "reservoir_quantile(small, [0.1, 0.75])"],
        *["lttb(id, id * id % 1009, 5 order by id)", "lttb(id, plain, 2 order by id)"],
    ],
    "quantiles": [
        "percentile_disc([0, 0.3]::float[]) within group (order by small desc)",
        "quantile_cont(plain, 0.2 order by plain desc)",
        *["quantile_cont(plain, -0.25)", "quantile_disc(words, [0, -0.3, -1])"],
        *each(["median({})", "quantile_disc({}, 0.3)", "quantile({}, [0, 0.5, 1])"], COLUMNS),
        *each(["quantile_cont({}, 0.25)", "quantile_cont({}, [0.75, 0])"], MODEST + TIMES),
        "median(distinct small)",
    ],
    "concatenations": [
        *each(["array_agg({} order by id)", "list(id order by {} desc nulls first, id)"], COLUMNS),
        "array_agg(distinct small order by small)",
        "string_agg(words order by id)",
        "string_agg(small, ' and ' order by id desc)",
        "string_agg(distinct words, '' order by words)",
    ],
    "filters": [
        f"{call} filter (where {condition})"
        for call in (
            *("count(*)", "sum(money)", "avg(plain)", "min(words)", "count(distinct pair)"),
            *("median(small)", "var_pop(tiny)", "arg_min(items, id)", "list(dated order by id)"),
        )
        for condition in ("flag", "small > 12", "id < 0")
    ],
}


def check(ctx, table, keys, calls):
    stream = ctx.from_arrow(pa.Table.from_batches(table.to_batches(97), table.schema))
    if keys:
        actual = stream.groupby(keys).agg_sql(named(calls)).sort(keys)
        by = ", ".join(keys)
        sql = f"select {by}, {named(calls)} from t group by {by} order by {by}"
    else:
        actual, sql = stream.agg_sql(named(calls)), f"select {named(calls)} from t"
    assert_same_rows(actual.to_arrow(), duckdb_answer(table, sql))


@pytest.mark.parametrize("keys", [[], ["part"], ["words", "flag"]], ids=str)
@pytest.mark.parametrize("family", CALLS)
def test_functions(ctx, family, keys):
    ctx.set_config("batch_rows", 50)
    check(ctx, ROWS, keys, CALLS[family])


@pytest.mark.parametrize("keys", [[], ["part"]], ids=str)
@pytest.mark.parametrize("family", CALLS)
def test_functions_of_no_rows(ctx, family, keys):
    check(ctx, ROWS.slice(0, 0), keys, CALLS[family])


@pytest.mark.parametrize("key", COLUMNS)
def test_any_type_is_a_key(each_ctx, key):
    check(each_ctx, ROWS, [key], ["count(*)", "sum(id)"])


@pytest.mark.parametrize("column", COLUMNS)
def test_distinct_counts_of_one_column(ctx, column):
    check(ctx, ROWS, [], [f"count(distinct {column})"])
    check(ctx, ROWS, [], ["sum(distinct id)", "count(*)", f"count(distinct {column})", "min(id)"])
    check(ctx, ROWS, ["part"], [f"count(distinct {column})", f"max(distinct {column})"])


@pytest.mark.parametrize("last", [None, -1, 5000, 2**62])
def test_sorted_keys_with_one_out_of_place(ctx, last):
    keys = [n // 3 for n in range(20_000)]
    table = pa.table({"k": [*keys, last, *keys[-50:]], "v": range(20_051)})
    check(ctx, table, ["k"], ["count(*)", "sum(v)"])


def test_groups_spill(ctx):
    ctx.set_config("memory_limit", "1MB")
    calls = ["count(*)", "sum(money)", "max(words)", "count(distinct flag)", "median(small)"]
    check(ctx, mixed_rows(20_000, spread=5000), ["words", "flag"], calls)
    assert ctx.last_run.bytes_spilled > 0


def test_distinct_values_spill_beside_other_aggregates(ctx):
    ctx.set_config("memory_limit", "1MB")
    table = pa.table({"v": range(200_000), "w": [str(n // 2) for n in range(200_000)]})
    stream = ctx.from_arrow(table).agg_sql("count(distinct v) a, max(v) b, count(distinct w) c")
    assert stream.collect().rows() == [(200_000, 199_999, 100_000)]
    assert ctx.last_run.bytes_spilled > 0


@pytest.mark.parametrize("call", ["avg(v)", "median(v)", "quantile_cont(v, 0.5)"])
def test_the_middle_of_whole_seconds_has_a_fraction(ctx, call):
    values = pa.table({"v": pa.array([0, 1], pa.timestamp("s"))})
    middle = ctx.from_arrow(values).agg_sql(f"{call} as m").to_arrow()["m"][0].as_py()
    assert middle == datetime(1970, 1, 1, microsecond=500_000)


def test_mode_takes_the_least_of_the_most_frequent(ctx):
    values = pa.table({"v": ["c", "b", None, "c", None, "a", "b", None]})
    assert ctx.from_arrow(values).agg_sql("mode(v) as m").to_arrow()["m"].to_pylist() == ["b"]


@pytest.mark.parametrize("function", ["histogram", "histogram_values"])
@pytest.mark.parametrize(
    "arguments",
    [
        "small",
        "plain * 2, bin_count := 3, technique := 'equi-width'",
        "words, 4, 'equi-height'",
        "(id * id * id // 10_000_000 > 0)::varchar, bin_count := 1",
    ],
)
def test_histograms_as_tables(ctx, function, arguments):
    ctx.register("t", ctx.from_arrow(ROWS))
    sql = f"from {function}(t, {arguments}) order by all"
    assert_same_rows(ctx.sql(sql).to_arrow(), duckdb_answer(ROWS, sql))


def test_grouping_without_arguments_takes_all_keys(ctx):
    ctx.register("t", ctx.from_arrow(ROWS))
    sql = "select grouping() as g, count(*) as n from t group by cube (part, flag) order by all"
    assert_same_rows(ctx.sql(sql).to_arrow(), duckdb_answer(ROWS, sql))


def test_top_k_orders_by_frequency_and_then_by_value(ctx):
    values = pa.table({"v": ["c", "b", None, "c", None, "a", "b", None, "d", "d", "d"]})
    top = ctx.from_arrow(values).agg_sql("approx_top_k(v, 3) as m")
    assert top.to_arrow()["m"].to_pylist() == [["d", "b", "c"]]


def test_float_states_keep_their_digits(ctx):
    """The right values are those of the small numbers alone."""
    ctx.set_config("batch_rows", 2)
    small = pa.table({"v": [1.0, 2.0, 4.0, 9.0, 30.0]})
    shapes = ["skewness(v)", "kurtosis(v)", "sem(v)", "regr_r2(v, v % 2)"]
    shifted = pa.table({"v": [v + 2**22 for v in small["v"].to_pylist()]})
    actual = ctx.from_arrow(shifted).agg_sql(named(shapes)).to_arrow()
    assert_same_rows(actual, duckdb_answer(small, f"select {named(shapes)} from t"))
    extreme = pa.table({"a": [1, 1e100, 1, -1e100], "b": [2.0**900] * 2 + [2.0**-900] * 2})
    totals = ctx.from_arrow(extreme).agg_sql("fsum(a) as s, product(b) as p")
    assert totals.collect().rows() == [(2, 1)]


@pytest.mark.parametrize("keys", [[], ["flag"], ["words"]], ids=str)
def test_kept_values_spill(ctx, keys):
    ctx.set_config("memory_limit", "100kB")
    calls = [
        "mad(plain)",
        "entropy(id // 3)",
        "histogram(small)",
        "min(id, 20)",
        "mode(id * (id % 3 > 0)::int)",
    ]
    calls += ["quantile_cont(id, [0.5, 0.1])", "histogram(plain, [0, 9])", "kurtosis(distinct id)"]
    check(ctx, mixed_rows(20_000, spread=300 if keys == ["words"] else 5000), keys, calls)
    assert ctx.last_run.bytes_spilled > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("min(small, 0)", "from 1 to 999999"),
        ("min(small, id + 1)", "differs within a group"),
        ("histogram(small, [id])", "differ within a group"),
        ("histogram(small, [1, null])", "cannot be null"),
        ("kurtosis(plain * 1e300)", "out of range"),
    ],
)
def test_wrong_values_are_refused(ctx, call, message):
    with pytest.raises(tammar.TammarError, match=message):
        ctx.from_arrow(ROWS).agg_sql(f"{call} as x").to_arrow()


def test_intervals_are_summed_by_part_and_averaged_with_carries(ctx):
    values = pa.table({"v": pa.array([(1, 1, 0), (0, 0, 2000)], pa.month_day_nano_interval())})
    (row,) = ctx.from_arrow(values).agg_sql("sum(v) as s, avg(v) as a").to_arrow().to_pylist()
    assert row == {"s": (1, 1, 2000), "a": (0, 15, 12 * 3600 * 10**9 + 1000)}


def test_sketches_are_close(ctx):
    count = 200_000
    values = pa.table({"v": [n * 7919 % count for n in range(2 * count)]})
    calls = "approx_count_distinct(v) as n, approx_quantile(v, [0, 0.01, 0.5, 0.9, 1]) as q"
    (row,) = ctx.from_arrow(values).agg_sql(calls).to_arrow().to_pylist()
    assert row["n"] == pytest.approx(count, rel=0.05)
    assert row["q"] == pytest.approx([0, 2000, 100_000, 180_000, count], abs=count / 200)


def total_of(ctx, values, arrow_type):
    chunks = pa.chunked_array([[Decimal(value)] for value in values], arrow_type)
    return ctx.from_arrow(pa.table({"v": chunks})).agg_sql("sum(v) as s").to_arrow()["s"][0].as_py()


@pytest.mark.parametrize("value", ["9e37", "6e37", "-6e37"])
def test_a_decimal_sum_that_overflows_is_an_error(ctx, value):
    ctx.set_config("batch_rows", 1)
    with pytest.raises(tammar.TammarError, match="overflow in sum"):
        total_of(ctx, [value, value], pa.decimal128(38, 0))


def test_a_decimal_sum_outgrows_its_input(ctx):
    assert total_of(ctx, ["99.99", "0.02"], pa.decimal128(4, 2)) == Decimal("100.01")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("sum(words)", "words has the type VARCHAR"),
        ("corr(small)", "corr takes 2 arguments, not 1"),
        ("quantile_cont(small, 1.5)", "a fraction from 0 to 1"),
        ("quantile_cont(small, plain)", "must be a constant"),
        ("quantile_cont(small, [0.5, -0.5])", "may all be negated"),
        ("percentile_cont(-0.5) within group (order by id)", "no negative fraction"),
        ("list(distinct id order by part)", "only by its arguments"),
        ("min(small, 1.5)", "must be an integer"),
        ("approx_top_k(small, 0)", "at least 1"),
        ("histogram(small, 3)", "must be a list"),
        ("bit_or(plain)", "plain has the type DOUBLE"),
        ("string_agg(words, words)", "must be a constant"),
        ("count(*) filter (where words)", "words is VARCHAR, not BOOLEAN"),
    ],
)
def test_a_wrong_call_is_refused_when_it_is_made(ctx, call, message):
    with pytest.raises(tammar.TammarError, match=message):
        ctx.from_arrow(ROWS).agg_sql(f"{call} as x")
