"""Exchanges that are planned while a query runs keep DuckDB's answers, whatever they choose."""

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from cluster_support import configured, fault
from polars.testing import assert_frame_equal

import tammar

ROWS = 200_000
FACTS = f"""select range::int as id,
    if(hash(range, 1) % 10 > 0, 7, hash(range, 2) % 40000)::int as hot,
    nullif(hash(range, 3) % 5000, 0)::int - 2500 as whole,
    (case hash(range, 4) % 50 when 0 then 'nan' when 1 then '-0.0' when 2 then '0.0'
        when 3 then '-inf' when 4 then null else (whole / 8)::varchar end)::double as real,
    'a rather long word ' || whole as text,
    to_days(abs(whole) % 70) + to_months(id % 3) as span,
    [id % 3, whole] as pair,
    range % 3 = 0 as flag,
    1 as one
    from range({ROWS})"""
KEYS = "select range::int as k, range::int as v, (range + 1)::int as next from range(40000)"


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    # With more threads, DuckDB's `list` does not follow the order of a subquery.
    folder, oracle = tmp_path_factory.mktemp("adaptive"), duckdb.connect(config={"threads": 1})
    for name, sql in ("facts", FACTS), ("keys", KEYS):
        oracle.sql(sql).to_table(name)
        rows = oracle.table(name)
        rows.write_parquet(str(folder / f"{name}.parquet"), row_group_size=8192)
    return folder, oracle


def with_tables(tables, cluster, **settings):
    context = configured(cluster, **{"threads": 2} | settings)
    for name in "facts", "keys":
        context.register(name, context.read_parquet(tables[0] / f"{name}.parquet"))
    return context


def decisions_of(context, tables, sql):
    assert context.sql(sql).collect().rows() == tables[1].sql(sql).fetchall()
    return "\n".join(context.last_run.decisions)


def join_with(condition, kind="join"):
    right = f"(from keys where {condition})"
    return f"select count(*), sum(id), sum(v), count(next) from facts {kind} {right} on id = k"


# The planner takes the first to keep few rows, and the second to keep many.
KEEPS_ALL = "v + 1 = next and k + 1 = next and k = v"
KEEPS_FEW = "v % 10000 <> k % 9999 + 1 and next // 10 <> (k + 2) // 10 and v // 200 < v / 10000 + 1"


@pytest.mark.parametrize("kind", ["join", "left join"])
def test_a_right_side_that_is_larger_than_guessed_is_partitioned(tables, cluster_of, capsys, kind):
    context = with_tables(tables, cluster_of(3), broadcast_bytes=100_000)
    sql = join_with(KEEPS_ALL, kind)
    context.sql(sql).explain()
    assert "copy to each worker, or as exchange" in capsys.readouterr().out
    assert "both sides are partitioned" in decisions_of(context, tables, sql)


@pytest.mark.parametrize("kind", ["join", "left join"])
def test_a_right_side_that_is_smaller_than_guessed_is_copied(tables, cluster_of, capsys, kind):
    context = with_tables(tables, cluster_of(3), broadcast_bytes=10_000)
    sql = join_with(KEEPS_FEW, kind)
    context.sql(sql).explain()
    assert "to a worker, or as exchange" in capsys.readouterr().out
    assert "copied to each worker" in decisions_of(context, tables, sql)


def test_analyze_shows_what_was_decided(tables, cluster_of, capsys):
    context = with_tables(tables, cluster_of(3), broadcast_bytes=100_000)
    context.sql(join_with(KEEPS_ALL)).explain(analyze=True)
    assert "exchange 0: the right side has at least" in capsys.readouterr().out.split("\nRun\n")[1]


def test_a_hot_key_from_user_code_is_spread(tables, cluster_of):
    context = with_tables(tables, cluster_of(3), broadcast_bytes=1)
    types = {"id": pa.int32(), "hot": pa.int32()}
    context.register("facts", context.sql("from facts").transform(lambda f: f, types, list(types)))
    sql = "select count(*), sum(id + v) from facts join keys on hot = k"
    assert "1 hot spread" in decisions_of(context, tables, sql)


@pytest.mark.parametrize(
    "order",
    [
        "whole",
        "whole desc nulls first",
        "real",
        "real desc, text",
        "text desc",
        "pair",
        "flag",
        "one",
        "id desc",
        "whole % 7, -id",
    ],
)
def test_a_sort_in_ranges_breaks_ties_by_the_order_of_the_file(tables, cluster_of, order):
    context = with_tables(tables, cluster_of(3))
    actual = context.sql(f"select id from facts order by {order}").collect()
    assert "sorted in 3 ranges" in context.last_run.decisions[0]
    assert_frame_equal(actual, tables[1].sql(f"select id from facts order by {order}, id").pl())


def test_intervals_are_cut_into_ranges_by_their_length(tables, cluster_of):
    actual = with_tables(tables, cluster_of(3)).sql("select id from facts order by span").collect()
    days = "abs(whole) % 70 + id % 3 * 30"
    assert_frame_equal(actual, tables[1].sql(f"select id from facts order by {days}, id").pl())


@pytest.mark.parametrize(
    "sql",
    [
        "select id from facts order by whole, id offset 199990",
        "select list(id)[99990:100010] from (select id from facts order by whole, id)",
        "select id from facts where id % 100000 <> id % 99999 + id // 5 order by whole, id",
        "select id from facts where id::varchar <> id || '' order by whole, id",
    ],
)
@pytest.mark.parametrize("settings", [{}, {"memory_limit": "300KB", "queue_bytes": 1}])
def test_what_follows_a_sort_in_ranges_sees_its_order(tables, cluster_of, sql, settings):
    context = with_tables(tables, cluster_of(3), batch_rows=500, **settings)
    assert "sorted in" in decisions_of(context, tables, sql)


def test_each_worker_writes_and_stores_its_own_range(tables, cluster_of, tmp_path):
    context = with_tables(tables, cluster_of(3))
    rows = context.sql("select id, text from facts").sort("text")
    expected = tables[1].sql("select id, text from facts order by text, id").pl()
    rows.write_parquet(f"{tmp_path}/sorted/")
    files = sorted((tmp_path / "sorted").glob("*.parquet"))
    assert len(files) == 3
    assert_frame_equal(pl.concat(map(pl.read_parquet, files)), expected)
    assert_frame_equal(context.read_dataset(rows.compute()).collect(), expected)


@pytest.mark.parametrize(
    "sql", ["select id from facts order by whole, id", join_with(KEEPS_ALL), join_with(KEEPS_FEW)]
)
def test_a_replay_follows_the_plan_that_was_made(tables, sql):
    """The later steps come after the plan, in the operators that take the exchange's rows."""
    with tammar.LocalCluster(5) as cluster:
        faults = [fault(worker, step, committed=True) for worker, step in [(1, 3), (2, 9), (3, 16)]]
        context = with_tables(tables, cluster, broadcast_bytes=50_000, _faults=faults)
        assert decisions_of(context, tables, sql)
    assert (context.last_run.workers_lost, context.last_run.restarts) == (3, 0)
