"""Mistakes are told at the call, in the caller's terms, and leave the context usable."""

import datetime
import traceback

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from streams_support import A, BatchReader, assert_is, in_batches

import tammar
from tammar import DataError, FileError, QueryError, ResourceError, TargetInfo, TaskGraph, col

PRICES = pa.table({"price": [1.5], "name": ["tea"]})

MISSPELLED = [
    lambda s: s["prise"],
    lambda s: s.filter(col("prise") > 1),
    lambda s: s.filter_sql("prise > 1"),
    lambda s: s.select(["prise"]),
    lambda s: s.rename({"prise": "cost"}),
    lambda s: s.with_columns({"a": col("prise")}),
    lambda s: s.with_columns({"a": len}, ["prise"]),
    lambda s: s.with_columns_sql("prise as a"),
    lambda s: s.explode("prise"),
    lambda s: s.transform(len, ["a"], ["prise"]),
    lambda s: s.stateful_transform(tammar.Executor(), ["a"], None, tammar.HashPartitioner("prise")),
    lambda s: s.join(s, left_on="prise", right_on="price"),
    lambda s: s.join(s, left_on="price", right_on="prise"),
    lambda s: s.groupby("prise"),
    lambda s: s.agg({"prise": "sum"}),
    lambda s: s.groupby("name").agg_sql("sum(prise) as a"),
    lambda s: s.count_distinct("prise"),
    lambda s: s.distinct("prise"),
    lambda s: s.sort("prise"),
    lambda s: s.top_k("prise", 1),
    lambda s: s.transform(len, ["price"]).filter("prise > 1"),
]


@pytest.mark.parametrize("call", MISSPELLED)
def test_an_unknown_column_suggests_the_nearest(ctx, call):
    with pytest.raises(QueryError, match=r"'prise'.*did you mean 'price'"):
        call(ctx.from_arrow(PRICES))


BAD_CALLS = {
    "neither true nor false": lambda s: s.filter(1 < s["price"] < 2),
    "a Tammar Expression or SQL text": lambda s: s.filter(pl.col("price") > 1),
    "(?i)boolean": lambda s: s.filter(col("name").str.length().cast(str).str.strptime("date")),
    "at least one column": lambda s: s.drop(["price", "name"]),
    "'name' occurs twice": lambda s: s.rename({"price": "name"}),
    "must be a dict": lambda s: s.with_columns(["price"]),
    "a value must be": lambda s: s.with_columns({"a": object()}),
    "valid Unicode": lambda s: s.filter(s["name"] == "\ud800"),
    "how must be one of 'inner'": lambda s: s.join(s, on="name", how="outer"),
    "either `on`": lambda s: s.join(s, left_on="name"),
    "partitioner must be one of Tammar's": lambda s: s.stateful_transform(
        tammar.Executor(), ["a"], partitioner=tammar.Partitioner()
    ),
    "placement_strategy must be one of Tammar's": lambda s: s.stateful_transform(
        tammar.Executor(), ["a"], placement_strategy=tammar.PlacementStrategy()
    ),
    "DataStream, not a DataFrame$": lambda s: s.union(pl.from_arrow(PRICES)),
    "columns must be a list": lambda s: s.select({"price": col("price") * 2}),
    "sort must be a list, not {'price': 'desc'}": lambda s: s.sort({"price": "desc"}),
    "sort must be a list, not {'name', 'price'}": lambda s: s.top_k({"name", "price"}, 1),
    "sort must be a list, not {'name': 'desc'}": lambda s: s.groupby("name", {"name": "desc"}),
    "descending must be a list": lambda s: s.sort("price", {True: "price"}),
    "without a zone": lambda s: s.with_columns({"a": datetime.time(1, tzinfo=datetime.UTC)}),
    "tls must be the paths": lambda s: tammar.LocalCluster(1, tls="certificate.pem"),
    "at most 1e8": lambda s: tammar.LocalCluster(1, worker_timeout=float("inf")),
    "needs keys": lambda s: s.join(s),
    "as many left keys": lambda s: s.join(s, left_on="name", right_on=["name", "price"]),
    "another suffix": lambda s: s.join(s, on="name").join(s, on="name"),
    "of type DataStream": lambda s: s.union(PRICES),
    "(?i)union": lambda s: s.union(s.select(["name", "price"])),
    "only order by its keys": lambda s: s.groupby("name", ["price"]),
    "'summ'": lambda s: s.agg({"price": "summ"}),
    "'name'": lambda s: s.agg_sql("name, sum(price)"),
    "(?i)aggregate": lambda s: s.sort(col("price").sum()),
    "(?i)list": lambda s: s.explode("price"),
    "a list of 2": lambda s: s.sort(["name", "price"], [True]),
    "k must be at least 1": lambda s: s.top_k("name", 0),
    "a limit must be a whole number": lambda s: s.limit(1.5),
    "must be callable": lambda s: s.transform("len", ["a"]),
    "an instance with the methods": lambda s: s.stateful_transform(tammar.Executor, ["a"]),
    "a type's name": lambda s: s["price"].cast("int; select"),
    "unknown unit": lambda s: s["price"].dt.offset_by(1, "days"),
    "mode must be": lambda s: s.explain("picture"),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_a_bad_call(ctx, message):
    with pytest.raises(QueryError, match=message):
        BAD_CALLS[message](ctx.from_arrow(PRICES))


def test_depth_past_the_limits_is_refused(ctx):
    stream, value = ctx.from_arrow(PRICES), col("price")
    with pytest.raises((QueryError, ResourceError), match=r"deep|nest"):
        for _ in range(100_000):
            value = -value
        stream.select(value)
    with pytest.raises((QueryError, ResourceError), match=r"deep|nest"):
        for _ in range(100_000):
            stream = stream.limit(1)


COUNT = tammar.CountExecutor
WHOLE = tammar.PassThroughPartitioner()

BAD_GRAPHS = {
    "unknown node 7": lambda g, n: g.new_blocking_node({0: 7}, COUNT()),
    "at least one input": lambda g, n: g.new_blocking_node({}, COUNT()),
    "cannot feed": lambda g, n: g.new_blocking_node(
        {0: g.new_blocking_node({0: n}, COUNT())}, COUNT()
    ),
    "keys of source_target_info": lambda g, n: g.new_blocking_node(
        {0: n}, COUNT(), source_target_info={1: TargetInfo(WHOLE)}
    ),
    "streams 0 .* and 1": lambda g, n: g.new_blocking_node({0: n}, tammar.JoinExecutor("k")),
    "no rows until": lambda g, n: g.new_blocking_node({0: n}, COUNT()).to_df(),
    "after create": lambda g, n: g.create() or g.new_blocking_node({0: n}, COUNT()),
    "already run": lambda g, n: g.run() or g.run(),
    "tag 'gpu'": lambda g, n: g.new_input_reader_node(
        in_batches(A), 0, tammar.TaggedCustomChannelsStrategy(1, "gpu")
    ),
    "from 1 to 1024": lambda g, n: g.new_input_reader_node(
        in_batches(A), 0, tammar.CustomChannelsStrategy(10**9)
    ),
    "get_own_state and execute": lambda g, n: g.new_input_reader_node(A),
    "did you mean 'id'": lambda g, n: (
        g.new_blocking_node({0: n}, COUNT(), 0, None, {0: TargetInfo(WHOLE, "idd > 1")}),
        g.run(),
    ),
    "sent rows to channel 5": lambda g, n: (
        g.new_blocking_node(
            {0: n}, COUNT(), 0, None, {0: TargetInfo(tammar.FunctionPartitioner(lambda *_: {5: A}))}
        ),
        g.run(),
    ),
    "reader 'BatchReader' gave the columns": lambda g, n: (
        g.new_blocking_node({0: g.new_input_reader_node(BatchReader([A, PRICES]))}, COUNT()),
        g.run(),
    ),
}


@pytest.mark.parametrize("message", BAD_GRAPHS)
def test_a_bad_graph(ctx, message):
    graph = TaskGraph(ctx)
    node = graph.new_input_reader_node(in_batches(A))
    with pytest.raises(QueryError, match=message):
        BAD_GRAPHS[message](graph, node)


@pytest.mark.parametrize("reader", ["read_parquet", "read_csv", "read_json"])
def test_a_missing_file_is_named(ctx, tmp_path, reader):
    with pytest.raises(FileError, match="absent"):
        getattr(ctx, reader)(tmp_path / "absent")


def test_a_damaged_file_is_named(ctx, tmp_path):
    path = tmp_path / "torn.parquet"
    pq.write_table(A, path)
    whole = path.read_bytes()
    path.write_bytes(whole[:4] + b"\xff" * 200 + whole[204:])
    with pytest.raises(DataError, match=r"torn\.parquet"):
        ctx.read_parquet(path).collect()
    path.write_bytes(whole[:-100])
    with pytest.raises(DataError, match=r"torn\.parquet"):
        ctx.read_parquet(path)
    path.write_bytes(whole)
    assert_is(ctx.read_parquet(path), "from a")


class Mine(Exception):
    pass


def explode(*_):
    raise Mine("as it was raised", 42)


def run_graph(ctx, reader=None, executor=None, target=None):
    graph = TaskGraph(ctx)
    node = graph.new_input_reader_node(reader or in_batches(A))
    graph.new_blocking_node(
        {0: node}, executor or COUNT(), 0, None, {0: target or TargetInfo(WHOLE)}
    )
    graph.run()


def failing(base, method, *arguments):
    return type("Failing", (base,), {"execute": lambda *_: None, method: explode})(*arguments)


FAILURES = {
    "transform": lambda ctx: ctx.from_arrow(A).transform(explode, ["a"]).collect(),
    "generator": lambda ctx: (
        ctx.from_arrow(A).transform(lambda f: map(explode, [f]), "a").collect()
    ),
    "column": lambda ctx: ctx.from_arrow(A).with_column("a", explode).collect(),
    "batches": lambda ctx: list(ctx.from_arrow(A).with_column("a", explode).to_batches()),
    "get_own_state": lambda ctx: run_graph(ctx, failing(BatchReader, "get_own_state", [A])),
    "reader": lambda ctx: run_graph(ctx, failing(BatchReader, "execute", [A])),
    "execute": lambda ctx: run_graph(ctx, executor=failing(tammar.Executor, "execute")),
    "done": lambda ctx: run_graph(ctx, executor=failing(tammar.Executor, "done")),
    "batch_func": lambda ctx: run_graph(ctx, target=TargetInfo(WHOLE, None, None, [explode])),
    "partitioner": lambda ctx: run_graph(
        ctx, target=TargetInfo(tammar.FunctionPartitioner(explode))
    ),
}


@pytest.mark.parametrize("place", FAILURES)
def test_a_users_exception_comes_back_as_itself(each_ctx, place):
    with pytest.raises(Mine) as caught:
        FAILURES[place](each_ctx)
    assert caught.value.args == ("as it was raised", 42)
    assert traceback.extract_tb(caught.tb)[-1].name == "explode"
    assert_is(each_ctx.from_arrow(A), "from a")


def test_stop_iteration_in_a_generator_is_not_taken_for_its_end(ctx):
    def emit(frame):
        yield frame
        next(iter([]))

    with pytest.raises(RuntimeError, match="StopIteration"):
        ctx.from_arrow(A).transform(emit, ["id"]).collect()


def test_settings(ctx, tmp_path):
    ctx.set_config("memory_limit", "1.5 GB")
    ctx.set_config("spill_dir", tmp_path)
    ctx.set_config("optimize_joins", False)
    for key, value, message in [
        ("thread", 2, "did you mean 'threads'"),
        ("threads", 0, "from 1 to"),
        ("threads", True, "whole number"),
        ("threads", None, "'threads' must be"),
        ("memory_limit", "lots", "such as '512MB'"),
        ("spill_dir", tmp_path / "absent", "absent"),
        ("disabled_rules", ["none such"], "none such"),
    ]:
        with pytest.raises(QueryError, match=message):
            ctx.set_config(key, value)
    assert ctx.get_config("memory_limit") == 1_500_000_000
    assert ctx.get_config("spill_dir") == str(tmp_path)
    assert ctx.get_config("optimize_joins") is False
