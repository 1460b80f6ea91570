"""Hand-written graphs: routing, stages, built-in nodes, and back pressure."""

import itertools
from datetime import date

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from streams_support import A, B, BatchReader, assert_is, in_batches, rows_of

import tammar
from tammar import (
    BroadcastPartitioner,
    CustomChannelsStrategy,
    FunctionPartitioner,
    HashPartitioner,
    PassThroughPartitioner,
    RangePartitioner,
    TargetInfo,
    TaskGraph,
)


class Label(tammar.Executor):
    """Passes rows on, with the stream and channel that they came by."""

    def execute(self, batches, stream, channel):
        for batch in batches:
            assert isinstance(batch, pa.Table) and len(batch) > 0
            yield pl.from_arrow(batch).with_columns(stream=stream, channel=channel)


def routed(ctx, reader, target, sources=2, targets=3):
    graph = TaskGraph(ctx)
    node = graph.new_input_reader_node(reader, 0, CustomChannelsStrategy(sources))
    sink = graph.new_blocking_node(
        {0: node}, Label(), 0, CustomChannelsStrategy(targets), {0: target}
    )
    graph.run()
    return sink.to_df()


@pytest.mark.parametrize("sources", [1, 3])
@pytest.mark.parametrize("targets", [1, 2, 5, 7])
def test_pass_through_loses_no_row_and_leaves_no_channel_idle(each_ctx, sources, targets):
    rows = routed(
        each_ctx, in_batches(A, 4), TargetInfo(PassThroughPartitioner()), sources, targets
    )
    assert sorted(rows["id"]) == list(range(len(A)))
    assert set(rows["channel"]) == set(range(targets))


def test_broadcast(each_ctx):
    rows = routed(each_ctx, in_batches(A), TargetInfo(BroadcastPartitioner()))
    assert sorted(rows["id", "channel"].rows()) == list(itertools.product(range(len(A)), range(3)))


@pytest.mark.parametrize("key", ["k", "s", "x", "m", "b", "d", "t", ["k", "s"]], ids=str)
def test_hashing_brings_equal_keys_together(each_ctx, key):
    rows = routed(each_ctx, in_batches(A), TargetInfo(HashPartitioner(key)))
    assert sorted(rows["id"]) == list(range(len(A)))
    assert set(rows.group_by(key).agg(pl.col("channel").n_unique())["channel"]) == {1}


def test_an_integer_goes_to_its_remainder(ctx):
    rows = routed(ctx, in_batches(A), TargetInfo(HashPartitioner("k"), "k is not null"))
    assert list(rows["channel"]) == [k % 3 for k in rows["k"]]


def test_ranges_count_from_one_and_clamp(ctx):
    rows = routed(ctx, in_batches(A), TargetInfo(RangePartitioner("id", 90)))
    assert list(rows.sort("id")["channel"]) == [0] * 31 + [1] * 30 + [2] * 59


@pytest.mark.parametrize("is_built_in", [False, True])
def test_a_function_partitions(each_ctx, tmp_path, is_built_in):
    def ends(frame, source, targets):
        return {0: frame.filter(pl.col("id") < 5), 1: None, targets - 1: frame.filter(id=7)}

    pq.write_table(A, tmp_path / "a.parquet", row_group_size=50)
    reader = tammar.InputParquetDataset(tmp_path) if is_built_in else in_batches(A)
    rows = routed(each_ctx, reader, TargetInfo(FunctionPartitioner(ends)))
    assert sorted(rows["id", "channel"].rows()) == [*((n, 0) for n in range(5)), (7, 2)]


def test_an_edge_filters_then_partitions_then_calls_then_projects(each_ctx):
    def count(frame):
        return frame.select(pl.col("id").max(), n=pl.len(), spare=0)

    target = TargetInfo(HashPartitioner("id"), "id >= 10", {"n", "id"}, [count])
    target.and_predicate(tammar.col("id") < 17)
    target.append_batch_func(lambda frame: frame if frame["id"][0] > 14 else None)
    assert target.predicate_required_columns() == {"id"}
    rows = routed(each_ctx, BatchReader([A]), target).drop("stream").sort("id")
    assert rows.rows(named=True) == [
        {"id": 15, "n": 2, "channel": 0},
        {"id": 16, "n": 3, "channel": 1},
    ]


def test_functions_run_first_if_they_make_the_key(ctx):
    made = [lambda frame: frame.with_columns(tens=pl.col("id") // 10)]
    rows = routed(ctx, in_batches(A, 7), TargetInfo(HashPartitioner("tens"), None, ["id"], made))
    assert sorted(rows.rows()) == [(n, 0, n // 10 % 3) for n in range(len(A))]


def test_one_node_and_one_target_info_serve_two_streams(each_ctx):
    graph = TaskGraph(each_ctx)
    node = graph.new_input_reader_node(in_batches(A))
    target = TargetInfo(PassThroughPartitioner(), None, ["id"], [])
    sink = graph.new_blocking_node({-4: node, 9: node}, Label(), 0, None, {-4: target, 9: target})
    graph.run()
    assert sorted(sink.to_df().rows()) == list(itertools.product(range(len(A)), [-4, 9], [0]))


def test_stages_order_the_inputs_and_are_inherited(each_ctx):
    class Order(tammar.Executor):
        def __init__(self):
            self.streams = []

        def execute(self, batches, stream, channel):
            self.streams.append(stream)

        def done(self, channel):
            return pa.table({"stream": self.streams})

    graph = TaskGraph(each_ctx)
    last, first, second = (
        graph.new_input_reader_node(in_batches(A), stage) for stage in (1, -2, 0)
    )
    relay = graph.new_non_blocking_node({0: last}, Label(), stage=-5)
    sink = graph.new_blocking_node({0: relay, 1: first, 2: second}, Order())
    graph.run()
    assert [stream for stream, _ in itertools.groupby(sink.to_df()["stream"])] == [1, 2, 0]


def test_each_channel_has_its_own_copy_and_is_done_once(each_ctx):
    class Count:
        def __init__(self):
            self.seen = []

        def execute(self, batches, stream, channel):
            self.seen += batches

        def done(self, channel):
            return pa.table({"channel": [channel], "rows": [sum(map(len, self.seen))]})

    graph, executor = TaskGraph(each_ctx), Count()
    node = graph.new_input_reader_node(in_batches(A))
    target = TargetInfo(HashPartitioner("id"), "id % 3 < 2")
    sink = graph.new_blocking_node({0: node}, executor, 0, CustomChannelsStrategy(3), {0: target})
    graph.run()
    assert sorted(sink.to_df().rows()) == [(0, 40), (1, 40), (2, 0)]
    assert executor.seen == []


def test_a_reader_runs_only_a_little_ahead_of_a_join_and_its_sink(ctx):
    events = []

    class Reader(BatchReader):
        def execute(self, channel, frame):
            events.append(len(frame))
            return None, frame

    class Sink(tammar.Executor):
        def execute(self, batches, stream, channel):
            events.append(-sum(map(len, batches)))

    ctx.set_config("queue_bytes", 1)
    graph = TaskGraph(ctx)
    probe = graph.new_input_reader_node(Reader([pa.table({"id": pa.repeat(1, 20_000)})] * 100))
    build = graph.new_input_reader_node(in_batches(B.select(["id"])), stage=-1)
    join = graph.new_non_blocking_node({0: probe, 1: build}, tammar.BuildProbeJoinExecutor("id"))
    graph.new_blocking_node({0: join}, Sink())
    graph.run()
    assert sum(events) == 0
    assert max(itertools.accumulate(events)) < 300_000


def joined(ctx, executor, stage, is_self_join=False):
    graph = TaskGraph(ctx)
    left = graph.new_input_reader_node(in_batches(A))
    right = left if is_self_join else graph.new_input_reader_node(in_batches(B), stage)
    target = TargetInfo(HashPartitioner("k"), None, ["id", "k"])
    sink = graph.new_blocking_node(
        {0: left, 1: right}, executor, 0, CustomChannelsStrategy(3), {0: target, 1: target}
    )
    graph.run()
    return sink


@pytest.mark.parametrize("stage", [-1, 0, 1])
@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
def test_build_probe_join(each_ctx, how, stage):
    sink = joined(each_ctx, tammar.BuildProbeJoinExecutor("k", how=how), stage)
    right = "" if how in ("semi", "anti") else ", b.id as id_right"
    assert_is(sink, f"select a.id, k {right} from a {how} join b using (k)")


@pytest.mark.parametrize("executor", [tammar.JoinExecutor, tammar.BuildProbeJoinExecutor])
@pytest.mark.parametrize("right", "ab")
def test_joins_with_both_sides_at_once(each_ctx, executor, right):
    sink = joined(each_ctx, executor(left_on="k", right_on="k"), 0, is_self_join=right == "a")
    assert_is(sink, f"select l.id, k, r.id as id_right from a l join {right} r using (k)")


@pytest.mark.parametrize("executor", [tammar.JoinExecutor, tammar.BuildProbeJoinExecutor])
@pytest.mark.parametrize("memory_limit", ["1B", "1KB"])
@pytest.mark.parametrize("stage", [-1, 0, 1])
def test_joins_spill(each_ctx, executor, memory_limit, stage):
    each_ctx.set_config("memory_limit", memory_limit)
    sink = joined(each_ctx, executor(left_on="k", right_on="k"), stage)
    assert each_ctx.last_run.bytes_spilled > 0 or memory_limit != "1B"
    assert_is(sink, "select a.id, k, b.id as id_right from a join b using (k)")


def test_a_join_can_keep_the_right_keys_name(ctx):
    graph = TaskGraph(ctx)
    left = graph.new_input_reader_node(in_batches(A.select(["k", "s"])))
    right = graph.new_input_reader_node(in_batches(B.select(["id"])))
    join = tammar.JoinExecutor(left_on="k", right_on="id", key_to_keep="right")
    sink = graph.new_blocking_node({0: left, 1: right}, join)
    graph.run()
    assert_is(sink, "select k as id, s from a where k >= 0")


def through(ctx, reader, executor, **options):
    graph = TaskGraph(ctx)
    sink = graph.new_blocking_node({0: graph.new_input_reader_node(reader)}, executor, **options)
    graph.create()
    graph.run()
    return sink


ONE_INPUT = {
    "select count(*) as column_0 from a": tammar.CountExecutor,
    "select distinct k, s from a": lambda: tammar.DistinctExecutor(["k", "s"]),
    "select s, sum(k) + 1 as n from a group by s order by n desc, s": lambda: tammar.SQLAggExecutor(
        ["s"], [("n", "desc"), ("s", "asc")], "sum(k) + 1 as n"
    ),
    "select a.k, a.s, b.s as s_small from a left join b on a.k = b.id": lambda: (
        tammar.BroadcastJoinExecutor(
            pl.from_arrow(B)["id", "s"], small_on="id", big_on="k", how="left"
        )
    ),
}


@pytest.mark.parametrize("sql", ONE_INPUT)
def test_built_in_executor(each_ctx, sql):
    assert_is(through(each_ctx, in_batches(A.select(["k", "s"])), ONE_INPUT[sql]()), sql)


@pytest.mark.parametrize("frames", [[], [None], [pl.DataFrame()], [A[:0]]], ids=range(4))
def test_a_reader_without_rows(ctx, frames):
    assert through(ctx, BatchReader(frames), tammar.CountExecutor()).to_df().rows() == [(0,)]
    assert through(ctx, BatchReader(frames), Label()).to_df() is None
    assert through(ctx, BatchReader(frames), tammar.DistinctExecutor("k")).to_df() is None
    assert (
        through(ctx, BatchReader(frames), tammar.SQLAggExecutor("k", None, "sum(x)")).to_df()
        is None
    )


@pytest.mark.parametrize(("how", "rows"), [("inner", 0), ("left", 120), ("anti", 120)])
def test_a_build_side_that_sends_nothing(ctx, how, rows):
    graph = TaskGraph(ctx)
    left, right = map(graph.new_input_reader_node, [in_batches(A), BatchReader([])])
    sink = graph.new_blocking_node({0: left, 1: right}, tammar.BuildProbeJoinExecutor("k", how=how))
    graph.run()
    assert sink.length() == rows


def test_a_sink_transforms_and_its_dataset_feeds_another_graph(ctx):
    def first_row(frame):
        return frame[:1, "id"].to_frame() if frame["id"][0] < 30 else None

    dataset = through(ctx, in_batches(A), Label(), transform_fn=first_row)
    graph = TaskGraph(ctx)
    sink = graph.new_blocking_node({0: graph.new_input_dataset_node(dataset)}, Label())
    graph.run()
    assert sorted(sink.to_df()["id"]) == [0, 10, 20]


def test_built_in_readers_filter_and_project(ctx, tmp_path):
    pq.write_table(A, tmp_path / "a.parquet", row_group_size=25)
    filters = [("d", ">=", pa.scalar(date(1970, 1, 1))), ("k", "not in", [1, 2])]
    parquet = tammar.InputParquetDataset(tmp_path / "a.parquet", ["id"], filters)
    assert_is(
        through(ctx, parquet, tammar.DistinctExecutor("id")),
        "select id from a where d >= '1970-01-01' and k not in (1, 2)",
    )
    pl.from_arrow(A).write_csv(tmp_path / "a.csv")
    pl.from_arrow(A).write_ndjson(tmp_path / "a.json")
    for reader in (
        tammar.InputDiskCSVDataset(tmp_path / "a.csv", header=True, stride=1e3, columns=["id"]),
        tammar.InputDiskJSONDataset(tmp_path / "a.json", stride=1024, keys=["id"]),
    ):
        ids = through(ctx, reader, tammar.DistinctExecutor("id")).to_arrow()
        assert sorted(rows_of(ids)) == [(n,) for n in range(len(A))]


def test_numbers_of_channels():
    graph = TaskGraph(tammar.LocalCluster(), io_per_node=3, exec_per_node=2)
    count = graph.get_total_channels_from_placement_strategy
    assert count(CustomChannelsStrategy(2), "input") == 6
    assert count(CustomChannelsStrategy(2), "exec") == 4
    assert count(tammar.SingleChannelStrategy(), "input") == 1
