"""`assume_sorted`, `sort_info` and `maintain_sort_order`."""

import json
from itertools import pairwise

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from streams_support import A, B, BatchReader, assert_is

import tammar

NUMBERS = pa.table({"n": range(600), "k": [n % 5 for n in range(600)]})
MANY = tammar.CustomChannelsStrategy(2)


def assert_arrives_in_order(context, reader):
    graph = tammar.TaskGraph(context)
    source = graph.new_input_reader_node(reader, placement_strategy=MANY)
    edge = tammar.TargetInfo(tammar.HashPartitioner("k"), "n % 7 > 0")
    passed = tammar.StorageExecutor()
    ordered = graph.new_blocking_node({3: source}, passed, 0, MANY, {3: edge}, None, {3: True})
    other = graph.new_blocking_node({0: source}, passed)
    graph.run()
    for k in range(5):
        found = ordered.to_df().filter(k=k)["n"].to_list()
        assert found == [n for n in range(k, 600, 5) if n % 7]
    assert other.to_arrow().sort_by("n").equals(NUMBERS)


def uneven_frames():
    ends = [0, 0, 1, 90, 90, 90, *range(100, 601, 20)]
    return BatchReader(NUMBERS[start:end] for start, end in pairwise(ends))


def test_a_users_reader(each_ctx):
    assert_arrives_in_order(each_ctx, uneven_frames())


def test_row_groups(each_ctx, tmp_path):
    pq.write_table(NUMBERS, tmp_path / "n.parquet", row_group_size=13)
    assert_arrives_in_order(each_ctx, tammar.InputParquetDataset(tmp_path))


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_sorted_text_files(each_ctx, tmp_path, kind):
    parts = {"c": NUMBERS[:200], "a": NUMBERS[200::2], "b": NUMBERS[201::2]}
    for name, part in parts.items():
        if kind == "csv":
            pyarrow.csv.write_csv(part, tmp_path / f"{name}.csv")
        else:
            (tmp_path / f"{name}.json").write_text("\n".join(map(json.dumps, part.to_pylist())))
    reader = tammar.InputDiskCSVDataset if kind == "csv" else tammar.InputDiskJSONDataset
    assert_arrives_in_order(each_ctx, reader(tmp_path, stride=100, sort_info=("n", "stride")))


def test_on_workers_of_which_one_is_killed(tmp_path):
    pq.write_table(NUMBERS, tmp_path / "n.parquet", row_group_size=13)
    with tammar.LocalCluster(2) as cluster:
        context = tammar.Context(cluster)
        assert_arrives_in_order(context, tammar.InputParquetDataset(tmp_path))
        context.set_config("_faults", ["1 20 9 0"])
        assert_arrives_in_order(context, uneven_frames())
        assert context.last_run.workers_lost == 1


def test_what_has_no_order(ctx):
    graph = tammar.TaskGraph(ctx)
    passed = tammar.StorageExecutor()
    spread = graph.new_non_blocking_node(
        {0: graph.new_input_reader_node(BatchReader([]))}, passed, 0, MANY
    )
    with pytest.raises(tammar.QueryError, match="an executor with 2 channels"):
        graph.new_blocking_node({0: spread}, passed, assume_sorted={0: True})
    with pytest.raises(tammar.QueryError, match="keys of assume_sorted"):
        graph.new_blocking_node({0: spread}, passed, assume_sorted={1: True})


@pytest.mark.parametrize("how", ["inner", "left", "semi", "anti"])
@pytest.mark.parametrize("is_file", [False, True])
def test_a_join_in_the_left_order(each_ctx, tmp_path, how, is_file):
    pq.write_table(A.sort_by("x"), tmp_path / "a.parquet", row_group_size=13)
    a = each_ctx.read_sorted_parquet(tmp_path, "x") if is_file else each_ctx.from_arrow(A).sort("x")
    b = each_ctx.from_arrow(B).select(["k", "s"])
    joined = a.join(b, "k", how=how, maintain_sort_order="left")
    assert joined.sorted == {"x": "stride"}
    assert_is(joined.select("id"), f"select a.id from a {how} join b using (k) order by a.x, a.id")


@pytest.mark.parametrize("how", ["inner", "right"])
@pytest.mark.parametrize(("key", "known"), [("x", {"x_2": "stride"}), ("k", {"k": "stride"})])
def test_a_join_in_the_right_order(each_ctx, how, key, known):
    b = each_ctx.from_arrow(B).sort(key)
    joined = each_ctx.from_arrow(A).join(b, "k", how=how, maintain_sort_order="right")
    assert joined.sorted == known
    sql = f"select b.id as id_2 from a {how} join b using (k) order by b.{key}, b.id"
    assert_is(joined.select("id_2"), sql)


def test_joins_that_cannot_keep_an_order(ctx):
    a = ctx.from_arrow(A)
    with pytest.raises(tammar.QueryError, match="left side of the join has no order"):
        a.join(a.sort("x"), "k", maintain_sort_order="left")
    with pytest.raises(tammar.QueryError, match="rows without a right side"):
        a.join(a.sort("x"), "k", how="left", maintain_sort_order="right")
