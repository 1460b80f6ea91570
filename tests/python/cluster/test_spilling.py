"""A worker dies while queries spill, and the replay spills at the same points."""

import polars as pl
import pytest
from cluster_support import configured, fault
from mixed_rows import assert_same_rows, duckdb_answer

import tammar

N = pl.col("n")
ROWS = (
    pl.select(n=pl.int_range(60_000))
    .with_columns(k=pl.when(N % 3 == 0).then(N % 3000).otherwise(N % 2), v=N * 7919 % 50_021)
    .to_arrow()
)
QUERIES = {
    "join": "select count(*) c, count(a.n) n, sum(b.v) v from t a full join t b "
    "on a.n = b.k and (a.v + b.v) % 3 > 0",
    "aggregate": "select k, median(v) m, count(distinct v) c from t group by k order by k",
    "states": """select k % 7 g, mad(v) a, entropy(v // 9) b, max(v, 5) c, histogram(v, [9, 999]) d,
        skewness(v) e, regr_slope(v, n) f, bit_xor(v) h, fsum(v) i from t group by g order by g""",
    "sort": "select * from t order by k desc, v, n",
    "window": "select n, sum(v) over (partition by k order by n) s from t order by n",
}


# A worker reads 60 row groups, of which 17 fill its memory. Its other steps take rows from edges.
@pytest.mark.parametrize(
    ("query", "step"),
    [("join", 150), ("aggregate", 45), ("states", 45), ("sort", 50), ("window", 150)],
)
def test_a_worker_dies(tmp_path, query, step):
    pl.DataFrame(ROWS).write_parquet(tmp_path / "t.parquet", row_group_size=500)
    expected = duckdb_answer(ROWS, QUERIES[query])
    with tammar.LocalCluster(2) as cluster:
        faults = [fault(0, step, committed=True)]
        context = configured(
            cluster, threads=1, memory_limit="200KB", batch_rows=64, _faults=faults
        )
        context.register("t", context.read_parquet(tmp_path / "t.parquet"))
        assert_same_rows(context.sql(QUERIES[query]).to_arrow(), expected)
    run = context.last_run
    assert (run.workers_lost, run.restarts) == (1, 0)
    assert run.bytes_spilled > 0 and run.steps_replayed >= step - 1
