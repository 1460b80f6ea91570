"""Each row is written once, whichever writer is killed or paused."""

import os
import signal
from pathlib import Path

import duckdb
import pytest
from cluster_support import (
    Numbers,
    configured,
    fault,
    first_time,
    run_graph,
    scratch_files,
    wait_until,
)
from test_recovery import cluster, fragile  # noqa: F401

import tammar

# ruff: noqa: F811  The imported fixtures are parameters too.

ROWS = 600_000
QUERY = f"select range id, range % 3 few, range % 100 many from range({ROWS})"


def found(folder):
    """The rows and their sum in all files below a folder, however they are named."""
    assert not list(Path(folder).rglob(".*"))
    query = f"select count(*), sum(id), count(distinct id) from read_parquet('{folder}/**')"
    return duckdb.sql(query).fetchall()[0]


def expected(rows):
    return rows, sum(range(rows)), rows


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("a.parquet", {}),
        ("a", {"output_line_limit": 30_000}),
        ("a", {"partition_by": "few"}),
        ("a", {"partition_by": "many"}),
    ],
)
def test_a_killed_writer(cluster, tmp_path, target, options):
    ctx = configured(cluster, _faults=[fault(1, 2)])
    ctx.sql(QUERY).write_parquet(tmp_path / target, **options)
    assert (ctx.last_run.workers_lost, ctx.last_run.restarts) == (1, 0)
    assert found(tmp_path) == expected(ROWS)


def strike_once_a_file_is_closed(folder, marker, how):
    """A function of batches. In one process, it sends `how` after a writer has closed a file."""

    def strike(frame):
        if any(Path(folder).rglob("*=*.tmp")) and first_time(marker):
            Path(marker).write_text(str(os.getpid()))
            os.kill(os.getpid(), how)
        return frame

    return strike


def struck_rows(ctx, folder, marker, how):
    rows = ctx.sql(f"select range id from range({ROWS})")
    strike = strike_once_a_file_is_closed(folder, marker, how)
    return rows.transform(strike, rows.arrow_schema, None)


def test_a_writer_is_killed_after_it_closes_a_file(cluster, tmp_path):
    ctx, out = configured(cluster, threads=1), tmp_path / "out"
    out.mkdir()
    struck_rows(ctx, out, tmp_path / "pid", signal.SIGKILL).write_parquet(out, 20_000)
    assert ctx.last_run.workers_lost == 1
    assert found(out) == expected(ROWS)


def test_a_paused_writer_goes_on_after_the_commit(tmp_path):
    out, marker = tmp_path / "out", tmp_path / "pid"
    out.mkdir()
    with tammar.LocalCluster(2, worker_timeout=1.0) as own:
        ctx = configured(own, threads=1)
        rows = struck_rows(ctx, out, marker, signal.SIGSTOP)
        rows.write_parquet(out, 20_000)
        assert ctx.last_run.workers_lost > 0
        committed = sorted(out.rglob("*"))
        paused = int(marker.read_text())
        os.kill(paused, signal.SIGCONT)
        wait_until(lambda: paused in own.worker_pids and not scratch_files(paused))
        assert sorted(out.rglob("*")) == committed
    assert found(out) == expected(ROWS)


@pytest.mark.parametrize("target", ["a.parquet", "a"])
def test_two_histories_are_never_mixed(cluster, tmp_path, target):
    def fickle(frame):
        """Its rows keep their number, so only their values can give the change away."""
        return frame.with_columns(pid=os.getpid())

    struck = cluster.worker_pids[1]
    # By the last of its ten work items, the worker has sent a row group or closed a file.
    ctx = configured(cluster, threads=1, _faults=[fault(1, 10, committed=True)])
    rows = ctx.sql("select range id from range(2000000)")
    changed = rows.transform(fickle, {"id": "bigint", "pid": "int"}, None)
    changed.write_parquet(tmp_path / target, 20_000 if target == "a" else None)
    assert ctx.last_run.restarts == 1
    assert found(tmp_path) == expected(2_000_000)
    assert (struck,) not in duckdb.sql(
        f"select distinct pid from '{tmp_path}/**/*.parquet'"
    ).fetchall()


def test_a_write_that_fails_on_a_worker_leaves_the_old_rows(cluster, tmp_path):
    ctx = configured(cluster)
    ctx.sql("select range id from range(5)").write_parquet(tmp_path)
    failing = ctx.sql("select 1 << range // 5000 id from range(900000)")
    with pytest.raises(tammar.DataError):
        failing.write_parquet(tmp_path, 1000, mode="overwrite")
    wait_until(lambda: len(os.listdir(tmp_path)) == 1)
    assert found(tmp_path) == expected(5)


def test_output_executor_with_a_killed_writer(cluster, tmp_path):
    ctx = configured(cluster, _faults=[fault(0, 20, committed=True)])
    executor = tammar.OutputExecutor(tmp_path, "csv", row_group_size=2)
    emitted = run_graph(ctx, Numbers(40), executor)["filename"].to_pylist()
    assert ctx.last_run.workers_lost == 1
    assert sorted(emitted) == sorted(map(str, tmp_path.iterdir()))
    assert duckdb.sql(f"select count(*), sum(n) from '{tmp_path}/*.csv'").fetchall()[0] == (40, 820)


def test_last_run_covers_all_queries_of_a_merge(cluster, tmp_path):
    ctx = configured(cluster)
    ctx.sql("select range id from range(200000)").write_parquet(tmp_path / "changes.parquet")
    ctx.sql("create table t as select range id from range(10)")
    ctx.set_config("_faults", [fault(1, 1)])
    # Only an early query of the statement reads the file, and the first one loses the worker.
    ctx.sql(f"""merge into t using '{tmp_path}/changes.parquet' s on t.id = s.id
                when not matched then insert values (s.id)""")
    assert ctx.last_run.workers_lost >= 1
    assert ctx.last_run.bytes_read > 0
    ctx.set_config("_faults", [])
    assert ctx.sql("select count(distinct id) from t").collect().item() == 200_000
    assert (ctx.last_run.workers_lost, ctx.last_run.bytes_read) == (0, 0)
