"""Queries under a memory limit: hot keys, several contexts and a full disk."""

import os
import resource
import threading
from contextlib import suppress
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from mixed_rows import assert_same_rows, duckdb_answer, mixed_rows, named
from namespaces import Host

import tammar
from tammar import _core

N = pl.col("n")
# Nine rows in ten have the key 0.
HOT = pl.select(n=pl.int_range(600_000)).with_columns(
    k=pl.when(N % 10 == 0).then(N).otherwise(0), v=N * 7919 % 500_009
)
LIMIT = 2_000_000


def limited(memory_limit=LIMIT, table=HOT, **settings):
    context = tammar.Context()
    for key, value in {"threads": 2, "memory_limit": memory_limit, **settings}.items():
        context.set_config(key, value)
    items = pa.table(table).to_batches(max_chunksize=max(50, len(table) // 20))
    context.register("t", context.from_arrow(pa.Table.from_batches(items)))
    return context


def check(context, sql, table=HOT):
    assert_same_rows(context.sql(sql).to_arrow(), duckdb_answer(pa.table(table), sql))
    assert context.last_run.bytes_spilled > 0


def peak_of(context, operator):
    return max(op.peak_bytes for op in context.last_run.operators if operator in op.description)


FEW = "(select n % 7 * 5 as k, n as w from t where n < 9)"
JOINS = [
    *(
        f"select count(*) c, count(w) w, sum(v) v from {FEW} s {kind} join t "
        f"on s.k = t.k and (v + w) % 3 > 0"
        for kind in ["inner", "left", "right", "full"]
    ),
    *(
        f"select w from {FEW} s {kind} join t on s.k = t.k and v + w = 499_999 order by w"
        for kind in ["semi", "anti"]
    ),
    f"select w, exists (from t where s.k = t.k and v * w = 1_000_016) e from {FEW} s order by w",
    f"select count(*) c, count(w) w, sum(v) v from {FEW} s full join t on v < w * 1000 and w > 2",
]


@pytest.mark.parametrize("sql", JOINS)
def test_a_join_holds_a_part_of_a_hot_key(sql):
    context = limited(disabled_rules=_core.rule_names())
    check(context, sql)
    assert peak_of(context, "Probe") < 2 * LIMIT


HOLISTIC = [
    *("count(distinct v)", "sum(distinct v)", "median(v)", "quantile_cont(v, [0.1, 0.99])"),
    *("mode(v % 1000 * v % 17)", "first(n order by v desc, n)", "count(*)", "max(v)"),
]


@pytest.mark.parametrize("groups", ["", "group by k", "group by n % 3"])
def test_an_aggregate_holds_a_part_of_a_hot_group(groups):
    context = limited()
    check(context, f"select min(n) m, {named(HOLISTIC)} from t {groups} order by m limit 1000")


@pytest.mark.parametrize("groups", ["", "group by part", "group by pair, flag"])
def test_large_groups_of_any_type(groups):
    calls = [
        *(f"count(distinct {column})" for column in ["words", "odd", "pair", "span"]),
        *(f"median({column})" for column in ["money", "moment", "words", "plain"]),
        *("quantile_disc(items, 0.3)", "median(distinct small)", "avg(distinct wide)"),
        *("list(words order by id)", "string_agg(words, '-' order by dated desc, id)"),
        *("list(distinct tiny order by tiny)", "last(pair order by id) filter (where flag)"),
        *("median(small) filter (where id < 0)", "sum(money)"),
    ]
    rows = mixed_rows(600, spread=8)
    context = limited("1B", rows, batch_rows=16)
    check(context, f"select min(id) m, {named(calls)} from t {groups} order by m", rows)


def test_a_window_holds_a_part_of_a_hot_partition():
    calls = [
        *("row_number() over w", "lag(v, 40000) over w", "sum(v) over w"),
        "max(v) over (w range between 70000 preceding and 9 following)",
        "median(v) over (w rows between unbounded preceding and unbounded following)",
    ]
    inner = f"select n, {named(calls)} from t window w as (partition by k order by n)"
    context = limited()
    check(context, f"select * from ({inner}) where n % 101 = 0 order by n")


def test_contexts_share_the_processs_budget():
    sql = "select * from t order by v"
    second = limited("40MB")
    second.sql(sql).to_arrow()
    assert second.last_run.bytes_spilled == 0

    is_holding, may_go_on = threading.Event(), threading.Event()

    def wait(rows):
        is_holding.set()
        may_go_on.wait()
        return rows

    first = limited("1GB", pl.concat([HOT] * 4), threads=1)
    holder = threading.Thread(target=first.sql(sql).transform(wait, HOT.columns, set()).to_arrow)
    holder.start()
    try:
        assert is_holding.wait(60)
        second.sql(sql).to_arrow()
    finally:
        may_go_on.set()
        holder.join()
    assert second.last_run.bytes_spilled > 0


SPILLING = [
    "select count(*) from t a join t b on a.v = b.n and a.k <= b.v",
    "select v, sum(n), max(k) from t group by v",
    "select mode(v), median(distinct v) from t",
    "select * from t order by v",
    "select sum(v) over (order by n) from t",
]


def files_left_in(folder):
    """With those that have no name, and are only open."""
    paths = [str(path) for path in Path(folder).iterdir()]
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            paths.append(os.readlink(descriptor))
    return [path for path in paths if path.startswith(f"{folder}/")]


@pytest.mark.parametrize("sql", SPILLING)
def test_spill_files_are_gone_afterwards(tmp_path, sql):
    context = limited(spill_dir=str(tmp_path))
    context.sql(sql).to_arrow()
    assert context.last_run.bytes_spilled > 0
    assert not files_left_in(tmp_path)


def run_out_of_room(folder, cause):
    context = limited(spill_dir=folder)
    for sql in SPILLING:
        with pytest.raises(tammar.ResourceError, match=f"{folder}.*spill_dir.*{cause}"):
            context.sql(sql).to_arrow()
        assert not files_left_in(folder)
    assert context.sql("select count(*) from t").collect().item() == len(HOT)


def test_a_full_disk_is_a_clear_error(tmp_path):
    with Host() as host, host.python() as python:
        host.run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", tmp_path)
        python.call(run_out_of_room, str(tmp_path), "No space left")


def test_a_limit_on_file_size_is_a_clear_error(tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, usual[1]))
    try:
        run_out_of_room(str(tmp_path), "File too large")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize(
    "sql",
    [
        "select n, md5(s) as s from {} where n % 7 > 0",
        "select n, md5(s) as s from (from {} order by s, n limit 1000000)",
        "select n, rank() over (order by s) as r, md5(lag(s) over (order by s, n)) as s from {}",
    ],
)
def test_long_values_in_large_pages(tmp_path, sql):
    path = f"'{tmp_path}/t.parquet'"
    texts = "case when range % 11 > 0 then repeat(md5((range % 500)::varchar), 1000) end"
    options = "compression zstd, dictionary_size_limit 0"
    duckdb.sql(f"copy (select range as n, {texts} as s from range(900)) to {path} ({options})")
    context = limited(8_000_000)
    expected = duckdb.sql(sql.format(path)).to_arrow_table()
    assert_same_rows(context.sql(sql.format(path)).to_arrow(), expected)
    assert all(operator.peak_bytes < 20_000_000 for operator in context.last_run.operators)


@pytest.mark.parametrize(("limit", "readers"), [("100MB", 1), ("10GB", 4)])
def test_a_scan_in_order_has_only_as_many_readers_as_fit(tmp_path, limit, readers):
    texts = "select range as n, repeat(md5(range::varchar), 300) as s from range(4 * 2048)"
    options = "compression zstd, row_group_size 2048, dictionary_size_limit 0"
    duckdb.sql(f"copy ({texts}) to '{tmp_path}/in.parquet' ({options})")
    context = limited(limit, threads=4)
    context.read_parquet(tmp_path / "in.parquet").write_parquet(tmp_path / "out.parquet")
    (scan,) = (op for op in context.last_run.operators if op.description.startswith("Scan"))
    assert scan.channels == readers
    assert pl.read_parquet(tmp_path / "out.parquet")["n"].to_list() == list(range(4 * 2048))
