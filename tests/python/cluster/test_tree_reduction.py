"""Aggregates, built in and users', give the same answers through a tree of workers."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import user_aggregates as users
from cluster_support import built_plugin, configured, fault
from mixed_rows import assert_same_rows, duckdb_answer, mixed_rows, named
from test_aggregates import CALLS as FAMILIES

import tammar

TREE = {"threads": 2, "reduce_fan_in": 2}
# Aliases apart, these and FAMILIES call every function.
CALLS = {
    **FAMILIES,
    "others": [
        *("mode(small)", "mode(words)", "arg_min_null(words, id)"),
        *("approx_count_distinct(id)", "approx_count_distinct(words)"),
        *("approx_quantile(id, 0)", "approx_quantile(id, 1)"),
    ],
}
USER_ROWS = users.rows(6000, 7)


def scattered(table, folder):
    """In so many row groups that every thread of every worker reads some."""
    pq.write_table(table, folder / "rows.parquet", row_group_size=len(table) // 24)
    return folder / "rows.parquet"


@pytest.mark.parametrize("keys", [[], ["part"]], ids=str)
@pytest.mark.parametrize("family", CALLS)
def test_built_in_aggregates(ctx, cluster_of, family, keys):
    table = mixed_rows(600)
    table = pa.Table.from_batches(table.to_batches(25))

    def answer(context):
        stream = context.from_arrow(table)
        return (stream.groupby(keys, keys) if keys else stream).agg_sql(named(CALLS[family]))

    on_workers = configured(cluster_of(3), batch_rows=25, **TREE)
    assert_same_rows(answer(on_workers).to_arrow(), answer(ctx).to_arrow())
    assert_used_the_tree(on_workers)


def assert_used_the_tree(context):
    assert "PartialReduce" in str(context.last_run.operators)


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("step", [None, 2, 5])
def test_python_aggregates(cluster_of, tmp_path, step, is_grouped):
    expected = duckdb_answer(USER_ROWS, users.query(users.CALLS.values(), is_grouped))

    def check(cluster, faults):
        context = configured(cluster, _faults=faults, **TREE)
        users.prepared(context, context.read_parquet(scattered(USER_ROWS, tmp_path)))
        assert_same_rows(context.sql(users.query(users.CALLS, is_grouped)).to_arrow(), expected)
        assert_used_the_tree(context)
        assert (context.last_run.workers_lost, context.last_run.restarts) == (len(faults), 0)

    if step is None:
        check(cluster_of(3), [])
    else:
        with tammar.LocalCluster(3) as cluster:
            check(cluster, [fault(1, step)])


def test_a_cpp_aggregate_is_found_by_name(cluster_of, tmp_path):
    library = built_plugin("power_sum_plugin.cc", tmp_path)
    context = configured(cluster_of(3), **TREE)
    context.register("t", context.read_parquet(scattered(USER_ROWS, tmp_path)))
    context.register_aggregate("squares", tammar.PluginAggregate(library, "power_sum", "2"))
    context.register_aggregate("cubes", tammar.PluginAggregate(library, "power_sum", "3"))
    assert_same_rows(
        context.sql(users.query(["squares(x)", "cubes(x)"], True)).to_arrow(),
        duckdb_answer(USER_ROWS, users.query(["sum(x ** 2)", "sum(x ** 3)"], True)),
    )
    assert_used_the_tree(context)
    with pytest.raises(tammar.QueryError, match="squares takes 1 argument, not 2"):
        context.sql("select squares(x, n) from t")
    with pytest.raises(tammar.QueryError, match="registers no aggregate 'other'"):
        tammar.PluginAggregate(library, "other")


def test_the_modes_of_a_task_graph(cluster_of):
    actual = users.in_phases(
        tammar.Context(cluster_of(3)), USER_ROWS, ["k"], users.TOTAL("x").alias("c0")
    )
    assert_same_rows(actual, duckdb_answer(USER_ROWS, users.query(["sum(x)::bigint"], True)))
