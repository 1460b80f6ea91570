"""Every API gives the same answers on workers as in one process."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyarrow as pa
import pytest
from cluster_support import (
    Numbers,
    Total,
    built_plugin,
    configured,
    run_graph,
    scratch_files,
    wait_until,
)
from polars.testing import assert_frame_equal

import tammar

SETTINGS = {
    "one worker": (1, {}),
    "two workers": (2, {}),
    "three workers": (3, {"threads": 2, "reduce_fan_in": 2}),
    "partitioned joins": (3, {"broadcast_bytes": 1, "queue_bytes": 1, "batch_rows": 500}),
    "spilling": (2, {"memory_limit": "200KB", "fault_tolerance": False}),
}
ROWS = pl.select(n=pl.int_range(200_000)).with_columns(key=pl.col("n") % 1000)


@pytest.fixture
def ctx(cluster_of):
    return tammar.Context(cluster_of(3))


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("number", range(1, 23))
def test_tpch(cluster_of, tpch, settings, number):
    workers, settings = SETTINGS[settings]
    context = tpch.register(configured(cluster_of(workers), **settings))
    tpch.check(number, context.sql(tpch.sql[number]).to_arrow())
    wait_until(lambda: not any(map(scratch_files, cluster_of(workers).worker_pids)))


@pytest.mark.parametrize("kind", ["csv", "ndjson"])
def test_text_files_keep_their_order(ctx, tmp_path, kind):
    path = tmp_path / f"rows.{kind}"
    getattr(ROWS, f"write_{kind}")(path)
    read = ctx.read_csv if kind == "csv" else ctx.read_json
    assert_frame_equal(read(path, stride=100_000).collect(), ROWS)


def test_functions_run_in_several_processes(ctx, cluster_of):
    ctx.set_config("threads", 1)  # Or the first worker could take all four work items.
    stream = ctx.from_polars(ROWS).transform(
        lambda frame: frame.with_columns(pid=os.getpid()), ["n", "pid"], ["n"]
    )
    result = stream.with_columns({"twice": lambda frame: frame["n"] * 2}, ["n"]).collect()
    assert set(result["pid"]) == set(cluster_of(3).worker_pids)
    assert result["twice"].sum() == 2 * ROWS["n"].sum()


def test_the_first_value_on_any_worker_types_a_column(ctx):
    def sparse(frame):
        value = 7 if frame["n"].max() == len(ROWS) - 1 else None
        return pa.table({"value": [value] * len(frame)})

    result = ctx.from_polars(ROWS).transform(sparse, ["value"], ["n"]).to_arrow()
    assert result.schema.types == [pa.int64()]
    assert result["value"].unique().drop_null().to_pylist() == [7]
    assert result.num_rows == len(ROWS)


@pytest.mark.parametrize("workers", [None, 3])
def test_types_are_settled_once_before_rows_are_hashed_or_stored(cluster_of, workers):
    def mixed(frame):
        kind = pl.Int64 if frame["n"][0] % 131_072 == 0 else pl.Decimal(25, 2)
        return frame.select(key=(pl.col("n") % 4).cast(kind))

    context = configured(cluster_of(workers), threads=4)
    keys = context.from_polars(ROWS).transform(mixed, ["key"], ["n"])
    context.register("keys", keys)
    sizes = context.sql("select distinct count(*) over (partition by key) from keys")
    assert sizes.collect().rows() == [(50_000,)]
    assert context.read_dataset(keys.compute()).agg_sql("sum(key)").collect().item() == 300_000


def by_parity(frame, source, targets):
    return {parity: frame.filter(pl.col("n") % 2 == parity) for parity in (0, 1)}


@pytest.mark.parametrize(
    ("partitioner", "totals"),
    [
        (tammar.HashPartitioner("n"), [1365, 1395, 1335]),
        (tammar.BroadcastPartitioner(), [4095] * 3),
        (tammar.RangePartitioner("n", 90), [465, 1365, 2265]),
        (tammar.FunctionPartitioner(by_parity), [2070, 2025, 0]),
    ],
)
def test_task_graph(ctx, cluster_of, partitioner, totals):
    result = run_graph(ctx, Numbers(90), Total(), partitioner)
    assert sorted(result["total"].to_pylist()) == sorted(totals)
    assert set(result["pid"].to_pylist()) == set(cluster_of(3).worker_pids)


def test_stages_hold_across_workers(ctx):
    class Streams(tammar.Executor):
        def execute(self, batches, stream, channel):
            return pa.table({"stream": [stream]})

    graph = tammar.TaskGraph(ctx)
    late = graph.new_input_reader_node(Numbers(12), stage=1)
    early = graph.new_input_reader_node(Numbers(12, pause=0.02))
    single = tammar.SingleChannelStrategy()
    result = graph.new_blocking_node({1: late, 0: early}, Streams(), placement_strategy=single)
    graph.run()
    assert result.to_arrow()["stream"].to_pylist() == [0] * 12 + [1] * 12


def test_a_cpp_executor_is_found_by_name(ctx, tmp_path):
    library = built_plugin("row_counter_plugin.cc", tmp_path)
    counter = tammar.PluginExecutor(library, "row_counter", "seen")
    assert run_graph(ctx, Numbers(90), counter)["seen"].to_pylist() == [30, 30, 30]
    with pytest.raises(tammar.QueryError, match="registers no executor 'other'"):
        tammar.PluginExecutor(library, "other")


def test_a_dataset_stays_on_the_workers(ctx):
    dataset = ctx.from_polars(ROWS).filter_sql("key < 500").compute()
    assert (dataset.schema, dataset.length()) == (["n", "key"], len(ROWS) // 2)
    expected = ROWS.filter(pl.col("key") < 500)
    assert_frame_equal(dataset.to_df(), expected)
    total = ctx.read_dataset(dataset).agg_sql("sum(n) as total").collect()
    assert total["total"][0] == expected["n"].sum()
    assert ctx.last_run.bytes_shuffled < 10_000
    assert_frame_equal(tammar.Context().read_dataset(dataset).collect(), expected)
    assert ctx.from_polars(ROWS).filter_sql("key < 0").compute().to_arrow().shape == (0, 2)


@pytest.mark.parametrize("how", ["inner", "full"])
def test_one_hot_key(ctx, how):
    ctx.set_config("broadcast_bytes", 1)
    ctx.set_config("memory_limit", "1MB")
    hot = ROWS.with_columns(key=pl.when(pl.col("n") % 10 > 0).then(7).otherwise("n"))
    other = ROWS.select(key="n", value=pl.col("n") + 1)
    joined = ctx.from_polars(hot).join(ctx.from_polars(other), on="key", how=how)
    expected = hot.join(other, on="key", how=how).select(pl.len(), pl.sum("value")).row(0)
    assert joined.agg_sql("count(*), sum(value)").collect().row(0) == expected


def test_join_keys_of_undeclared_types_match_or_are_refused(ctx):
    left = ctx.from_polars(pl.DataFrame({"key": range(9)}))

    def pairs(kind):
        right = left.transform(lambda rows: rows.select(other=pl.col("key").cast(kind)), ["other"])
        return len(left.join(right, left_on="key", right_on="other", how="full").collect())

    assert pairs(pl.Int8) == pairs(pl.Float64) == 9
    with pytest.raises(tammar.QueryError, match="declare their types"):
        pairs(pl.Float32)


def test_a_join_filter_keeps_rows_from_being_sent(ctx):
    ctx.set_config("broadcast_bytes", 1)
    few = ctx.from_polars(pl.DataFrame({"n": [5, 150_000]}))
    query = ctx.from_polars(ROWS).join(few, on="n")
    sent = {}
    for rules in ([], ["push_join_keys"]):
        ctx.set_config("disabled_rules", rules)
        assert sorted(query.collect().rows()) == [(5, 5), (150_000, 0)]
        sent[len(rules)] = ctx.last_run.bytes_shuffled
    assert sent[0] < sent[1] / 40


def test_partial_reduce_spares_the_last_stage(ctx, tmp_path, capsys):
    ROWS.write_parquet(tmp_path / "rows.parquet", row_group_size=2000)
    query = ctx.read_parquet(tmp_path / "rows.parquet").groupby("key").agg_sql("avg(n) as mean")
    ctx.set_config("_schedule_seed", 1)  # Spreads the items over channels, whichever threads run.

    def bytes_at_final(threads, fan_in):
        ctx.set_config("threads", threads)
        ctx.set_config("reduce_fan_in", fan_in)
        assert sorted(query.collect().rows()) == [(key, key + 99_500) for key in range(1000)]
        return sum(o.bytes_received for o in ctx.last_run.operators if "Final" in o.description)

    tree = bytes_at_final(4, fan_in=8)
    assert tree < bytes_at_final(4, fan_in=0)
    assert tree <= bytes_at_final(1, fan_in=8)
    assert bytes_at_final(4, fan_in=2) < tree
    query.explain()
    assert capsys.readouterr().out.count("PartialReduce") == 2


def test_queries_do_not_disturb_each_other(cluster_of, tpch):
    def run(number):
        context = tpch.register(tammar.Context(cluster_of(3)))
        if number % 4 == 0:
            with pytest.raises(tammar.DataError):
                context.sql("select max(l_comment::int) from lineitem").collect()
        return context.sql(tpch.sql[number]).to_arrow()

    with ThreadPoolExecutor(4) as pool:
        for number, answer in enumerate(pool.map(run, range(1, 23)), start=1):
            tpch.check(number, answer)


def test_a_stream_that_is_dropped_leaves_nothing_behind(ctx, cluster_of):
    def endless(frame):
        while True:
            yield frame

    stream = ctx.from_polars(ROWS).transform(endless, ["n"], ["n"])
    assert len(stream.limit(300_000).collect()) == 300_000
    batches = stream.to_batches()
    assert len(next(batches)) > 0
    del batches
    gc.collect()
    wait_until(lambda: not any(map(scratch_files, cluster_of(3).worker_pids)))
