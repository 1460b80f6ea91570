"""Rows cross only the exchanges that they need, and rules see through built-in operators."""

import re

import duckdb
import polars as pl
import pytest
from cluster_support import configured
from polars.testing import assert_frame_equal

import tammar
from tammar import col

TABLES = {
    "t": """select range::int as id, nullif(hash(range, 1) % 30000, 3)::int as k,
            (hash(range, 2) % 7)::int as j from range(120000)""",
    "u": "select nullif(range % 40000, 5)::int as a, (range % 7)::int as b from range(60000)",
}
GROUPS = "(select k, count(*) as n from t group by k)"
PAIRS = "(select k, j, count(*) as n from t group by k, j)"


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder, oracle = tmp_path_factory.mktemp("physical"), duckdb.connect()
    for name, sql in TABLES.items():
        oracle.sql(sql).to_table(name)
        oracle.table(name).write_parquet(str(folder / f"{name}.parquet"), row_group_size=4096)
    return folder, oracle


def plan_of(rows, capsys):
    rows.explain()
    return capsys.readouterr().out


# Each query, with the hash exchanges that it needs on workers with one thread, and with two.
@pytest.mark.parametrize(
    ("sql", "needed"),
    [
        (f"select k, n, a, b from {GROUPS} full join u on k = a", (2, 2)),
        (f"select k, n, a, b from u full join {GROUPS} on k = a", (2, 2)),
        (f"select k, j, n, a from {PAIRS} full join u on j = b and k = a", (2, 2)),
        (f"select k, j, n, a from {PAIRS} full join u on k = a", (3, 3)),
        (
            "select id, count(*), max(u.b + v.b) from t join u on id = u.a "
            "join u v on v.a = u.a group by id",
            (3, 4),
        ),
        ("select a, count(id), max(b * j) from t full join u on k = a group by a", (3, 3)),
        ("select k, count(a), max(b * j) from t full join u on k = a group by k", (3, 3)),
        ("select a, count(*), max(b * j) from t left join u on id = a group by a", (3, 3)),
        (
            "select k, j, max(r) from (select *, rank() over (partition by k order by id) as r "
            "from t) group by k, j",
            (1, 1),
        ),
        (
            "select id, rank() over (partition by k order by id), "
            "rank() over (partition by j, k order by -id) from t",
            (1, 1),
        ),
        (f"select k, j, rank() over (partition by k order by j) from {PAIRS}", (2, 2)),
        (f"select k % 2, count(*) from (select -k as k from {GROUPS}) group by k", (2, 2)),
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("memory_limit", ["1GB", "100KB"])
def test_rows_that_are_in_place_stay(
    tables, cluster_of, capsys, sql, needed, threads, memory_limit
):
    folder, oracle = tables
    context = configured(
        cluster_of(3),
        threads=threads,
        broadcast_bytes=1,
        reduce_fan_in=0,
        memory_limit=memory_limit,
    )
    for name in TABLES:
        context.register(name, context.read_parquet(folder / f"{name}.parquet"))
    actual, expected = context.sql(sql).collect().rows(), oracle.sql(sql).fetchall()
    assert sorted(actual, key=str) == sorted(expected, key=str)
    plan = plan_of(context.sql(sql), capsys)
    assert len(re.findall(r"from actor \d+: hash", plan)) == needed[threads - 1], plan


TICKS = pl.select(time=pl.int_range(6000)).with_columns(
    key=pl.col("time") % 6, x=pl.col("time") * 7 % 11, unused=pl.col("time").cast(pl.String)
)
SUMS = {"total": "sum(x)", "longest": "max(unused)"}


def shifted(ticks):
    return ticks.shift(1, by="key").select(["time", "key", "x"])


def windowed(ticks):
    window = tammar.TumblingWindow("time", "key", 100, SUMS)
    return ticks.windowed_transform(window, tammar.OnCompletionTrigger(window)).drop(["longest"])


def matched(ticks):
    return ticks.pattern_recognize("time", [("a", "x < 3"), ("b", "x > a.x + 5")], 50, by="key")


@pytest.mark.parametrize("step", [shifted, windowed, matched])
def test_filters_on_keys_and_projections_reach_the_scan(tmp_path, capsys, step):
    TICKS.write_parquet(tmp_path / "ticks.parquet", row_group_size=500)
    context = tammar.Context()
    rows = step(context.read_sorted_parquet(tmp_path / "ticks.parquet", "time"))
    filtered = rows.filter(col("key") == 2)
    assert_frame_equal(filtered.collect(), rows.collect().filter(key=2))
    (scan,) = re.findall(r"Scan .*", plan_of(filtered, capsys).split("Task graph")[1])
    assert "where key = 2" in scan
    assert "unused" not in scan


def test_steps_by_one_key_share_an_exchange(tmp_path, capsys):
    TICKS.write_parquet(tmp_path / "ticks.parquet", row_group_size=500)
    context = configured(tammar.LocalCluster(), threads=3)
    ticks = context.read_sorted_parquet(tmp_path / "ticks.parquet", "time")
    rows = windowed(ticks.shift(1, by="key"))
    by_window = TICKS.with_columns(pl.col("x").shift().over("key"), pl.col("time") // 100 * 100)
    expected = by_window.group_by("time", "key").agg(total=pl.col("x").sum())
    assert_frame_equal(rows.collect(), expected, check_row_order=False, check_dtypes=False)
    assert plan_of(rows, capsys).count(": hash(key)") == 1


def test_a_condition_that_can_fail_sees_only_keys_with_a_match(ctx):
    ctx.register("x", pl.DataFrame({"t": [1, 2, 3, 4], "k": ["1", "1", "n/a", "1"]}))
    sql = """from x match_recognize(partition by k order by t measures count(*) as n
             pattern(a b+) define b as t > prev(t)) where k::int = 1"""
    assert ctx.sql(sql).collect().rows() == [("1", 3)]
