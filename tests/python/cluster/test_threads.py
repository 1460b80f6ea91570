"""Several Python threads use one context at once."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from cluster_support import configured, first_time, wait_until

import tammar

THREADS = 4
ROWS = pl.select(n=pl.int_range(20_000)).with_columns(k=pl.col("n") % 100)


@pytest.fixture(params=[None, 2], ids=["here", "on workers"])
def ctx(request, cluster_of):
    return configured(cluster_of(request.param), threads=2)


def together(work):
    """Calls `work` with each thread's number, and gives the results."""
    start = threading.Barrier(THREADS)

    def run(thread):
        start.wait()
        return work(thread)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


def test_queries_overlap(ctx, tmp_path):
    """No function returns until all have been called."""

    def meet(frame):
        first_time(tmp_path / str(frame.item()))
        wait_until(lambda: len(list(tmp_path.iterdir())) == THREADS)
        return frame

    def work(thread):
        return ctx.sql(f"select {thread} as n").transform(meet, ["n"]).collect().item()

    assert together(work) == list(range(THREADS))


def test_tables_settings_errors_and_functions(ctx):
    ctx.register("t", ROWS)
    ctx.sql("create view sums as select k, sum(n) as total from t group by all")
    shared = ctx.sql("select count(*) from t a join t b on a.k = b.n")

    def work(thread):
        def refuse(frame):
            raise LookupError(thread)

        for turn in range(3):
            n = 5000 + 1000 * thread + turn
            ctx.set_config("batch_rows", [64, 4096][turn % 2])
            ctx.set_config("memory_limit", ["100KB", "1GB"][thread % 2])
            ctx.register("t", ROWS)
            ctx.register(f"rows_{thread}", ROWS[:n])
            ctx.sql(
                f"create or replace view own_{thread} as from rows_{thread} join sums using (k)"
            )
            own = ctx.sql(f"from own_{thread}")
            with pytest.raises(tammar.QueryError, match=f"missing_{thread}"):
                ctx.sql(f"select missing_{thread} from t")
            with pytest.raises(tammar.DataError, match=f"'bad {thread}'"):
                own.transform_sql(f"if(n = 4000, 'bad {thread}', '1')::int as i").collect()
            with pytest.raises(LookupError) as raised:
                own.transform(refuse, ["n"]).collect()
            assert raised.value.args == (thread,)
            assert len(next(own.transform(itertools.repeat, ["n"], ["n"]).to_batches())) > 0
            marked = own.with_columns({"by": lambda frame: frame["n"] * 0 + thread}, ["n"])
            assert marked.agg_sql("sum(n), min(by), max(by)").collect().row(0) == (
                (sum(range(n)), thread, thread)
            )
            assert ctx.read_dataset(own.compute()).sort("n").collect()["n"].equals(ROWS["n"][:n])
            assert shared.collect().item() == len(ROWS)

    together(work)


def test_last_run_is_the_whole_of_one_run_of_any_thread(ctx):
    counts = [1000 + thread for thread in range(THREADS)]

    def rows_in_last_run():
        (rows,) = {operator.rows for operator in ctx.last_run.operators} - {0}
        return rows

    def work(thread):
        for _ in range(10):
            ctx.sql(f"select range + 1 from range({counts[thread]})").to_arrow()
            assert rows_in_last_run() in counts

    together(work)
    assert rows_in_last_run() in counts
