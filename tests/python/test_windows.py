"""Window functions and UNNEST against DuckDB."""

import pyarrow as pa
import pytest
from mixed_rows import COLUMNS, assert_same_rows, duckdb_answer, mixed_rows, named

import tammar

ROWS = mixed_rows(400)

AGGREGATES = [
    *("count(*)", "count(words)", "sum(small)", "sum(wide)", "avg(money)", "sum(odd)"),
    *("min(words)", "max(pair)", "max(odd)", "bool_or(flag)", "arg_min(items, id)"),
    *("var_samp(plain)", "covar_pop(small, tiny)", "median(small)", "quantile_disc(words, 0.25)"),
    *("count(distinct words)", "sum(distinct small)", "list(small order by id)"),
    *("sum(money) filter (where flag)", "count(distinct tiny) filter (where small > 0)"),
    *("skewness(plain)", "regr_slope(small, id)", "bit_xor(big)", "favg(money)", "mad(small)"),
    *("entropy(words)", "histogram(pair)", "histogram(small, [-3, 4])", "max(words, 3)"),
    *("arg_min(items, id, 2)", "list(distinct words order by words)", "entropy(distinct tiny)"),
]
BY_POSITION = [
    *("first_value(words)", "last_value(pair)", "nth_value(items, 3)", "string_agg(words, '-')"),
    *("first_value(small ignore nulls)", "last_value(words ignore nulls)", "list(dated)"),
    *("nth_value(money, 2 ignore nulls)", "first(small)", "last(small)", "any_value(small)"),
]
BY_OWN_RANK = [
    *("first_value(words order by small, id)", "last_value(pair order by odd desc, id)"),
    *("nth_value(small, 3 order by words, id ignore nulls)", "last(items order by -id)"),
]
BOUNDS = [
    "unbounded preceding and current row",
    "current row and unbounded following",
    "unbounded preceding and unbounded following",
    "current row and current row",
    "3 preceding and 2 following",
    "7 preceding and 2 preceding",
    "2 following and 60 following",
    "90 preceding and 0 following",
    "2 preceding and 5 preceding",
]


@pytest.fixture(params=["in memory", "on disk"])
def ctx(request):
    context = tammar.Context()
    context.set_config("batch_rows", 64)
    if request.param == "on disk":
        context.set_config("batch_rows", 5)
        context.set_config("memory_limit", "1B")
    return context


def check(ctx, sql, table=ROWS):
    ctx.register("t", ctx.from_arrow(table))
    assert_same_rows(ctx.sql(sql).to_arrow(), duckdb_answer(table, sql))


def check_over(ctx, calls, window, table=ROWS):
    columns = named(f"{call} over w" for call in calls)
    check(ctx, f"select id, {columns} from t window w as ({window}) order by id", table)


@pytest.mark.parametrize("bounds", [*BOUNDS, "id % 50 preceding and id % 7 following"])
def test_rows_frames(ctx, bounds):
    check_over(
        ctx, AGGREGATES + BY_POSITION, f"partition by part order by id rows between {bounds}"
    )


@pytest.mark.parametrize("bounds", BOUNDS)
@pytest.mark.parametrize("unit", ["range", "groups"])
@pytest.mark.parametrize("order", ["small", "money desc nulls first"])
def test_frames_of_peers(ctx, order, unit, bounds):
    check_over(ctx, AGGREGATES, f"partition by flag order by {order} {unit} between {bounds}")


@pytest.mark.parametrize("bounds", [*BOUNDS[::2], "id % 50 preceding and id % 7 following"])
@pytest.mark.parametrize("exclusion", ["current row", "group", "ties"])
def test_exclusions(ctx, exclusion, bounds):
    frame = f"between {bounds} exclude {exclusion}"
    rows = ROWS.slice(0, 150)
    check_over(
        ctx, AGGREGATES + BY_OWN_RANK, f"partition by flag order by small groups {frame}", rows
    )
    # Peers have one order here, since they agree in all that the calls read.
    calls = [
        "first_value(small)",
        "last_value(small ignore nulls)",
        "nth_value(small, 4)",
        "list(small)",
    ]
    check_over(ctx, calls, f"order by small range {frame}", rows)
    check_over(ctx, AGGREGATES + BY_POSITION, f"partition by part order by id rows {frame}", rows)


@pytest.mark.parametrize("bounds", [*BOUNDS, "id % 50 preceding and id % 7 following"])
def test_functions_with_an_order_of_their_own(ctx, bounds):
    calls = [
        *("rank(order by words desc)", "percent_rank(order by pair)", "cume_dist(order by odd)"),
        *("row_number(order by small, id)", "ntile(3 order by money nulls first, id)"),
        *("lead(words order by small, id)", "lag(small, 2, -1 order by words, id)"),
    ]
    check_over(ctx, calls + BY_OWN_RANK, f"partition by part order by id rows between {bounds}")


@pytest.mark.parametrize("key", ["id", "id * id desc", "date '2020-01-01' + id::int", "id / 8"])
def test_fill(ctx, key):
    # Whole steps, so that no rounding is in doubt.
    line = f"case when id % 7 = 3 then {key.removesuffix(' desc')} end"
    calls = ["fill(plain)", "fill(odd)", "fill(plain order by -id)", f"fill(({line})::double)"]
    check_over(ctx, calls[:-1] if "date" in key else calls, f"partition by part order by {key}")


def test_fill_cuts_between_points_and_rounds_beyond_them(ctx):
    values = pa.array([None, 10, None, 17, None, None], pa.int8())
    table = pa.table({"id": [-2, 0, 1, 3, 5, 100], "v": values})
    calls = ["fill(v)", "fill(-v)", "fill(v::decimal(9, 1))", "fill(date '2020-01-01' + v)"]
    check_over(ctx, calls, "order by id", table)


@pytest.mark.parametrize(
    ("key", "offset"),
    [
        ("dated", "interval 7 day"),
        ("dated desc", "4"),
        ("moment", "interval '1 day 4 hours'"),
        ("clock", "interval 5 hour"),
        ("span", "interval 32 day"),
        ("odd", "0.5"),
        ("huge", "3"),
        ("tiny", "5"),
    ],
)
def test_range_offsets(ctx, key, offset):
    window = f"order by {key} range between {offset} preceding and {offset} following"
    check_over(ctx, ["count(*)", "sum(id)"], window)


@pytest.mark.parametrize("window", ["", "partition by part", "order by words", "partition by id"])
@pytest.mark.parametrize("rows", [0, 1, 400])
def test_default_frames(ctx, window, rows):
    check_over(ctx, AGGREGATES, window, ROWS.slice(0, rows))


@pytest.mark.parametrize("key", COLUMNS)
def test_ranks_by_any_type(ctx, key):
    ranks = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]
    check_over(ctx, ranks, f"partition by flag order by {key} desc")
    check_over(ctx, ["row_number()", f"lag({key})"], f"partition by {key} order by id")


def test_neighbours_and_tiles(ctx):
    calls = [
        *("lead(words)", "lag(small, 3)", "lag(small, -2)", "lead(money, 0)", "lag(small, tiny)"),
        *("lag(small, 2, -1)", "lead(words, 5, words || '!')", "lead(pair, 1000)"),
        *("lag(small ignore nulls)", "lead(words, 2, 'none' ignore nulls)"),
        *("ntile(1)", "ntile(7)", "ntile(1000)"),
    ]
    check_over(ctx, calls, "partition by part order by id")


def test_the_sort_behind_a_window_spills():
    ctx = tammar.Context()
    ctx.set_config("memory_limit", "1MB")
    rows = mixed_rows(10_000, spread=300)
    check_over(ctx, ["rank()", "sum(money)", "lag(pair)"], "partition by words order by id", rows)
    assert ctx.last_run.bytes_spilled > 0


@pytest.mark.parametrize("memory_limit", ["1GB", "1MB"])
def test_frames_as_large_as_a_long_partition(memory_limit):
    """With quadratic work, this would outlast the test's time limit."""
    ctx = tammar.Context()
    ctx.set_config("memory_limit", memory_limit)
    count = 300_000
    table = pa.table({"id": range(count), "v": [n * 7919 % 1009 for n in range(count)]})
    window = "order by id rows between 100000 preceding and 100000 following"
    calls = ("sum(v)", "min(v * id)", "count(distinct v * (id // 1000))", "median(v)")
    columns = ", ".join(f"{call} over w as c{i}" for i, call in enumerate(calls))
    inner = f"select id, {columns} from t window w as ({window})"
    check(ctx, f"select * from ({inner}) where id % 997 = 0 order by id", table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("sum(id) over (order by id rows -1 preceding)", "null or negative"),
        ("sum(id) over (order by id range -1 preceding)", "null or negative"),
        ("sum(id) over (order by id rows small preceding)", "null or negative"),
        ("sum(id) over (order by words range 1 preceding)", "VARCHAR"),
        ("sum(id) over (order by id, part range 1 preceding)", "exactly one ORDER BY key"),
        ("ntile(0) over ()", "at least one tile"),
        ("fill(id) over ()", "exactly one ORDER BY key"),
        ("fill(words) over (order by id)", "words has the type VARCHAR"),
        ("rank()", "'rank' needs OVER"),
        ("abs(id) over ()", "which 'abs' is not"),
        ("dense_rank(order by id) over ()", "no ORDER BY of its own"),
        ("lag(id order by id) over (rows 1 preceding exclude ties)", "does not take EXCLUDE"),
        ("sum(id respect nulls) over ()", "neither IGNORE NULLS nor RESPECT NULLS"),
        ("rank(id) over ()", "rank takes 0 arguments"),
        ("row_numbr() over ()", "row_number"),
    ],
)
def test_wrong_windows_are_refused(ctx, call, message):
    ctx.register("t", ctx.from_arrow(ROWS))
    with pytest.raises(tammar.TammarError, match=message):
        ctx.sql(f"select {call} from t").to_arrow()


@pytest.mark.parametrize(
    "columns",
    ["unnest(items) as a, 0 as b", "unnest(items) as a, unnest([pair, null, pair]) as b"],
)
def test_unnest(ctx, columns):
    check(ctx, f"select id, items, {columns} from t order by id, a, b")


@pytest.mark.parametrize(
    "lists",
    [
        pa.array([list(range(200)), [], None, [None, 7]]),
        pa.array([[9, 9], [1, 2], None, [None, 3]], pa.list_(pa.int32(), 2)).slice(1),
        pa.ListArray.from_arrays([0, 2, 4, 5], list("abcde"), mask=pa.array([False, True, False])),
    ],
    ids=["longer than a batch", "of a fixed size", "a null that has elements"],
)
def test_unnest_of_other_layouts(ctx, lists):
    table = pa.table({"id": range(len(lists)), "items": lists})
    check(ctx, "select id, unnest(items) as item from t order by id, item", table)
