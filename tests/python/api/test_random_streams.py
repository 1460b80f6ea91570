"""Random webs of streams, which share inputs and hold user code, finish with DuckDB's answer."""

import random

import pyarrow as pa
import pytest
from streams_support import A, B, assert_is

import tammar

COLUMNS = ["k", "s", "id"]
TYPED = pa.schema([A.schema.field(name) for name in COLUMNS])


class Forward(tammar.Executor):
    def execute(self, batches, stream, channel):
        return batches


def step(choose, left, right):
    """A stream of COLUMNS, and its SQL over the tables `{l}` and `{r}`."""
    n = choose.randrange(-1, 8)
    key = choose.choice(["k", "s"])
    schema = choose.choice([COLUMNS, TYPED])
    how = choose.choice(["inner", "left", "right", "full"])
    test = choose.choice([f"k < {n}", f"id % 3 = 1 or k = {n}", "s like '%a%'", "k is null"])
    filtering = choose.choice(["semi", "anti"])
    partitioner = choose.choice([None, tammar.HashPartitioner(key)])
    options = [
        (left.filter(test), f"from {{l}} where {test}"),
        (left.union(right), "from {l} union all from {r}"),
        (left.distinct(), "select distinct * from {l}"),
        (left.with_columns_sql("coalesce(k, 3) as k"), "select coalesce(k, 3) k, s, id from {l}"),
        (
            left.groupby(["k", "s"]).agg_sql("count(distinct id) as id"),
            "select k, s, count(distinct id) id from {l} group by all",
        ),
        (
            left.sort(COLUMNS).limit(20, offset=n + 1),
            f"from {{l}} order by all limit 20 offset {n + 1}",
        ),
        (
            left.join(right.distinct(["id", "s"]), on="id", how=how)
            .with_columns_sql("s_2 as s")
            .select(COLUMNS),
            f"select k, r.s, id from {{l}} {how} join "
            "(select distinct id, s from {r}) r using (id)",
        ),
        (
            left.join(right, on=key, how=filtering),
            f"from {{l}} l {filtering} join {{r}} r using ({key})",
        ),
        (left.transform(lambda frame: frame, schema, foldable=n > 2), "from {l}"),
        (left.with_column("k", lambda frame: frame["k"], foldable=n > 2), "from {l}"),
        (
            left.stateful_transform(
                Forward(), schema, None, partitioner, tammar.CustomChannelsStrategy(3)
            ),
            "from {l}",
        ),
    ]
    return choose.choice(options)


def web(ctx, seed):
    choose = random.Random(seed)
    streams = [ctx.from_arrow(table).select(COLUMNS) for table in (A, B)]
    queries = [f"select k, s, id from {table}" for table in "ab"]
    for _ in range(7):
        left, right = len(streams) - choose.choice([1, 1, 2]), choose.randrange(len(streams))
        stream, sql = step(choose, streams[left], streams[right])
        streams.append(stream)
        queries.append(sql.format(l=f"t{left}", r=f"t{right}"))
    tables = ", ".join(f"t{index} as ({sql})" for index, sql in enumerate(queries))
    # User code that emits no value leaves a column without a type.
    result = streams[-1].with_columns_sql("k::int as k, s::text as s, id::bigint as id")
    return result, f"with {tables} from t{len(queries) - 1}"


@pytest.mark.parametrize("seed", range(25))
def test_answer(each_ctx, seed):
    assert_is(*web(each_ctx, seed))


@pytest.mark.parametrize("seed", range(25, 40))
def test_a_replay_under_another_schedule_repeats_every_output(each_ctx, seed):
    stream, sql = web(each_ctx, seed)
    _, first, second = stream._native.replay(seed)
    assert each_ctx.last_run.steps_replayed > 0
    assert_is(each_ctx.from_arrow(first), sql)
    assert_is(each_ctx.from_arrow(second), sql)


def test_a_replay_notices_code_that_is_not_deterministic(ctx):
    calls = iter(range(100))
    stream = ctx.from_arrow(A).transform(lambda _: pa.table({"n": [next(calls)]}), "n", None, False)
    with pytest.raises(tammar.DataError, match="not deterministic"):
        stream._native.replay(1)
