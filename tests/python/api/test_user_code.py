"""Python functions and executors inside DataStreams."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from streams_support import A, B, assert_is

import tammar
from tammar import DataError, QueryError


def doubled(frame):
    return frame.select("id", twice=pl.col("k") * 2)


@pytest.mark.parametrize("foldable", [True, False])
@pytest.mark.parametrize("schema", [["id", "twice"], {"id": int, "twice": pl.Int32}], ids=type)
def test_built_in_operators_follow_a_function(each_ctx, schema, foldable):
    stream = each_ctx.from_arrow(A).transform(doubled, schema, {"k", "id"}, foldable)
    joined = stream.filter("twice > 0").join(each_ctx.from_arrow(B), left_on="twice", right_on="k")
    assert_is(
        joined.groupby("twice").agg_sql("sum(id) as total").sort("twice"),
        """select a.k * 2 as twice, sum(a.id) as total from a join b on a.k * 2 = b.k
           where a.k > 0 group by all order by twice""",
    )


def test_nothing_crosses_a_function_and_only_its_columns_are_read(ctx, tmp_path):
    seen = []
    wide = A.append_column("padding", pa.array([f"{n:5000}" for n in range(len(A))]))
    pq.write_table(wide, tmp_path / "a.parquet", compression="none")
    stream = ctx.read_parquet(tmp_path).transform(
        lambda frame: seen.append(frame) or frame, ["id", "k"], ["k", "id"]
    )
    assert stream.filter("id = 3").select("id").collect().rows() == [(3,)]
    assert [(frame.columns, len(frame)) for frame in seen] == [(["k", "id"], len(A))]
    assert 0 < ctx.last_run.bytes_read < 100_000


@pytest.mark.parametrize("foldable", [True, False])
def test_a_foldable_function_runs_in_the_actor_before_it(ctx, foldable):
    ctx.from_arrow(A).transform(doubled, ["id", "twice"], foldable=foldable).collect()
    operators = ctx.last_run.operators
    (function,) = (op for op in operators if "doubled" in op.description)
    assert (function.actor == operators[0].actor) == foldable


def test_functions_get_large_batches(ctx):
    ctx.set_config("threads", 1)
    stream = ctx.from_arrow(pa.table({"n": np.arange(300_000)})).filter("n % 2 = 0")
    sizes = stream.transform(lambda frame: frame.select(pl.len()), ["len"]).collect()["len"]
    assert sorted(sizes) == [150_000 - 2 * 65_536, 65_536, 65_536]


@pytest.mark.parametrize(
    "convert",
    [pl.DataFrame.to_arrow, pl.DataFrame.to_pandas, lambda frame: frame.iter_slices(7)],
    ids=["arrow", "pandas", "generator"],
)
def test_a_function_may_return_other_frames(ctx, convert):
    stream = ctx.from_arrow(A).transform(convert, ["s", "id"], ["id", "s"])
    assert_is(stream, "select s, id from a")


@pytest.mark.parametrize("foldable", [True, False])
def test_functions_make_columns(each_ctx, foldable):
    stream = each_ctx.from_arrow(A).with_columns(
        {
            "sum": lambda frame: frame["id"] + frame["next"],
            "next": tammar.col("k") + 1,
            "s": lambda frame: [str(n) for n in frame["id"]],
        },
        required_columns={"id"},
        foldable=foldable,
    )
    stream = stream.with_column("root", lambda frame: np.sqrt(frame["id"].to_numpy()))
    assert_is(
        stream.filter("sum > 9"),
        """select * replace (id::text as s), id + k + 1 as sum, k + 1 as next, sqrt(id) as root
           from a where id + k + 1 > 9""",
    )


class Largest(tammar.Executor):
    def __init__(self):
        self.tables = []

    def execute(self, batches, stream, channel):
        self.tables += batches

    def done(self, channel):
        if self.tables:
            return pa.concat_tables(self.tables).group_by("s").aggregate([("id", "max")])


def test_an_executor_keeps_state_for_each_run_and_channel(each_ctx):
    stream = each_ctx.from_arrow(A).stateful_transform(
        Largest(),
        ["s", "id_max"],
        {"s", "id"},
        tammar.HashPartitioner("s"),
        tammar.CustomChannelsStrategy(3),
    )
    for _ in range(2):
        assert_is(stream, "select s, max(id) as id_max from a group by s")


def test_a_built_in_executor_in_a_stream(each_ctx):
    stream = each_ctx.from_arrow(A).stateful_transform(tammar.CountExecutor(), ["column_0"], "id")
    assert stream.collect().rows() == [(len(A),)]


def emitting(ctx, *values, schema=("v",)):
    def emit(frame):
        return (pl.DataFrame({"v": [value]}) for value in values)

    return ctx.from_arrow(A[:1]).transform(emit, schema)


def test_the_first_value_types_a_column(each_ctx):
    total = emitting(each_ctx, None, 1.5, 2, None).agg_sql("sum(v) as s, count(*) as n")
    assert total.collect().rows() == [(3.5, 4)]
    assert emitting(each_ctx, None).to_arrow() == pa.table({"v": pa.nulls(1)})


def test_a_function_that_emits_nothing(each_ctx):
    nothing = emitting(each_ctx)
    assert nothing.collect().schema == {"v": pl.Null}
    assert nothing.filter("v > 1").agg_sql("count(*), max(v)").collect().rows() == [(0, None)]
    outer = each_ctx.from_arrow(A).join(nothing, left_on="s", right_on="v", how="left")
    assert_is(outer, "from a")


@pytest.mark.parametrize("schema", [["v"], pa.schema({"v": pa.int64()})], ids=type)
def test_a_later_value_is_never_rounded(ctx, schema):
    with pytest.raises(DataError, match=r"function 'emit'.*column 'v'"):
        emitting(ctx, 1, 2.5, schema=schema).collect()


def test_bad_output_names_the_function(ctx):
    stream = ctx.from_arrow(A)
    with pytest.raises(QueryError, match="function 'doubled' lacks column 'thrice'"):
        stream.transform(doubled, ["id", "thrice"]).collect()
    with pytest.raises(QueryError, match=r"function 'len' must be a .* table, not 120"):
        stream.transform(len, ["id"]).collect()
    with pytest.raises(QueryError, match=r"function 'head' gave 5 values .* for 120 rows"):
        stream.with_column("v", pl.DataFrame.head, ["id"]).collect()
    with pytest.raises(DataError, match="function '<lambda>'"):
        stream.transform(lambda frame: frame["id"], ["id"]).collect()


def test_an_executor_that_cannot_be_copied(ctx):
    executor = Largest()
    executor.lock = threading.Lock()
    with pytest.raises(QueryError, match="executor 'Largest' cannot be copied"):
        ctx.from_arrow(A).stateful_transform(executor, ["s"])


def test_a_function_may_run_a_query(each_ctx):
    def count(frame):
        return each_ctx.from_polars(frame).agg({"*": "count"}).collect()

    counts = each_ctx.from_arrow(A).transform(count, ["count"])
    assert counts.collect()["count"].sum() == len(A)


def test_an_executor_may_hold_streams_and_their_context(ctx):
    class Lookup(tammar.Executor):
        def __init__(self):
            self.ctx, self.stream, self.stored = ctx, ctx.from_arrow(A), ctx.from_arrow(B).compute()

        def done(self, channel):
            return self.stream.union(self.ctx.read_dataset(self.stored))

    stream = ctx.from_arrow(A[:0]).stateful_transform(Lookup(), A.schema)
    assert_is(stream, "from a union all from b")


def test_threads_share_a_context(ctx):
    def total(bound):
        stream = ctx.from_arrow(A).transform(doubled, ["id"]).filter(tammar.col("id") < bound)
        return stream.agg({"id": "sum"}).collect().item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(1, 40))) == [sum(range(n)) for n in range(1, 40)]
