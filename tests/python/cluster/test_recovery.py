"""Real worker processes are killed and frozen, and the answers stay the same."""

import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import polars as pl
import pyarrow as pa
import pytest
from cluster_support import (
    Numbers,
    Total,
    configured,
    die,
    fault,
    first_time,
    run_graph,
    state_of,
    wait_until,
)

import tammar

WORKERS = 3
TIMEOUT = 1.0
CHAOS_KILLS = int(os.environ.get("TAMMAR_CHAOS_KILLS", "16"))
CHAOS_SEED = int(os.environ.get("TAMMAR_CHAOS_SEED", "1"))
ROWS = pl.select(n=pl.int_range(1, 400_001))


@pytest.fixture(scope="module")
def fragile():
    with tammar.LocalCluster(WORKERS) as cluster:
        yield cluster


@pytest.fixture
def impatient():
    """Soon gives up on a frozen worker, and so on a busy machine maybe on others too."""
    with tammar.LocalCluster(WORKERS, worker_timeout=TIMEOUT) as cluster:
        yield cluster


@pytest.fixture
def cluster(fragile):
    wait_until_whole(fragile)
    return fragile


def wait_until_whole(cluster, workers=WORKERS):
    wait_until(
        lambda: sum(state_of(pid) not in (None, "T") for pid in cluster.worker_pids) == workers
    )


@contextmanager
def thawing(pids, after):
    """Lets any of these processes that stops go on `after` seconds later, or at the end."""
    over = threading.Event()

    def thaw(pid):
        while not over.wait(0.02):
            if state_of(pid) == "T" and not over.wait(after):
                os.kill(pid, signal.SIGCONT)
        if state_of(pid) == "T":
            os.kill(pid, signal.SIGCONT)

    threads = [threading.Thread(target=thaw, args=[pid]) for pid in pids]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        over.set()
        for thread in threads:
            thread.join()


@pytest.mark.parametrize("attempt", range(4))
def test_a_replay_that_waits_for_an_exchanges_plan_holds_no_reader_back(cluster, tpch, attempt):
    faults = [
        fault(2, step=38),
        fault(1, step=21, in_replay=True, committed=True),
        fault(0, step=2, in_replay=True, committed=True),
    ]
    context = configured(cluster, threads=2, broadcast_bytes=1 << 30, _faults=faults)
    tpch.check(9, tpch.register(context).sql(tpch.sql[9]).to_arrow())
    assert context.last_run.workers_lost > 0


@pytest.mark.timeout(3600)
def test_chaos(impatient, tpch):
    cluster, choose = impatient, random.Random(CHAOS_SEED)
    lost = replayed = 0
    while lost < CHAOS_KILLS:
        wait_until_whole(cluster)
        number = choose.randint(1, 22)
        settings = {
            "threads": choose.choice([1, 1, 2]),
            "batch_rows": choose.choice([200, 4096]),
            "queue_bytes": choose.choice([1, 4 << 20]),
            "broadcast_bytes": choose.choice([1, 1 << 30]),
            "memory_limit": choose.choice(["1GB", "1GB", "200KB"]),
            "_faults": [
                fault(
                    worker,
                    step=int(2 ** choose.uniform(0, 7)),
                    how=choose.choice([signal.SIGKILL] * 3 + [signal.SIGSTOP]),
                    in_replay=position > 0 and choose.random() < 0.5,
                    committed=choose.random() < 0.5,
                )
                for position, worker in enumerate(
                    choose.sample(range(WORKERS), choose.randint(1, 3))
                )
            ],
        }
        print(f"Q{number} with {settings}")
        context = tpch.register(configured(cluster, **settings))
        query = context.sql(tpch.sql[number])
        is_stored = choose.random() < 0.2 and len(settings["_faults"]) == 1
        with thawing(cluster.worker_pids, after=choose.uniform(0.8, 1.5) * TIMEOUT):
            result = query.compute() if is_stored else query.to_arrow()
        run = context.last_run
        context.set_config("_faults", [])
        tpch.check(number, result.to_arrow() if is_stored else result)
        assert run.restarts == 0
        lost += run.workers_lost
        replayed += run.steps_replayed
    print(f"{lost} workers lost, {replayed} steps replayed")
    assert replayed > 0


@pytest.mark.parametrize("workers", [1, 16])
def test_kills_in_the_smallest_cluster_and_in_a_large_one(tpch, workers):
    choose, lost = random.Random(CHAOS_SEED), 0
    with tammar.LocalCluster(workers) as cluster:
        for number in 3, 5, 9, 13, 18, 21:
            wait_until_whole(cluster, workers)
            victims = choose.sample(range(workers), min(workers, 2))
            faults = [fault(worker, choose.randint(2, 12), committed=True) for worker in victims]
            context = configured(cluster, threads=1, broadcast_bytes=1, _faults=faults)
            tpch.check(number, tpch.register(context).sql(tpch.sql[number]).to_arrow())
            assert context.last_run.restarts == 0
            lost += context.last_run.workers_lost
    assert lost >= 6


def test_only_the_lost_channels_start_again(cluster, tmp_path):
    class Logged(Numbers):
        def execute(self, channel, number):
            with (tmp_path / str(channel)).open("a") as log:
                print(number, file=log)
            if number == 57 and first_time(tmp_path / "died"):
                die()
            return super().execute(channel, number)

    context = tammar.Context(cluster, io_per_node=1)
    result = run_graph(context, Logged(90), Total())
    assert sum(result["total"].to_pylist()) == 4095
    reads = [len((tmp_path / str(channel)).read_text().split()) for channel in range(WORKERS)]
    assert reads == [30, 30, 30 + 19]
    assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)


class PassOn(tammar.Executor):
    def execute(self, batches, stream, channel):
        return pa.concat_tables(batches)


def test_rows_dealt_in_turn_are_dealt_the_same_way_again(cluster):
    # Each worker reads 40 rows and is dealt 40. The first also has the dealer.
    context = configured(cluster, _faults=[fault(0, 130, committed=True), fault(1, 75)])
    graph = tammar.TaskGraph(context)
    source = graph.new_input_reader_node(Numbers(120))
    dealer = graph.new_non_blocking_node({0: source}, PassOn(), 0, tammar.SingleChannelStrategy())
    result = graph.new_blocking_node({0: dealer}, PassOn())
    graph.run()
    assert sorted(result.to_arrow()["n"].to_pylist()) == list(range(1, 121))
    assert context.last_run.workers_lost == 2
    assert context.last_run.steps_replayed > 0


def test_rows_that_wait_to_be_batched_are_not_taken_for_done(cluster, tmp_path):
    def fragile(frame):
        if 300_000 in frame["n"] and first_time(tmp_path / "died"):
            die()
        return frame

    context = tammar.Context(cluster)
    stream = context.from_polars(ROWS).filter_sql("n % 3 = 0").transform(fragile, ["n"], ["n"])
    assert sorted(stream.collect()["n"]) == list(range(3, 400_001, 3))
    assert context.last_run.workers_lost == 1


def test_random_values_are_replayed(cluster):
    context = configured(cluster, batch_rows=1000, threads=1, _faults=[fault(1, 6, committed=True)])
    context.register("rows", context.from_polars(ROWS))
    groups = "select floor(random() * 50000) as bucket, sum(n) as total from rows group by 1"
    answer = context.sql(f"select sum(total), count(*) - count(distinct bucket) from ({groups})")
    assert answer.collect().row(0) == (ROWS["n"].sum(), 0)
    assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)
    assert context.last_run.steps_replayed > 0


class Unrepeatable(PassOn):
    def execute(self, batches, stream, channel):
        return pa.concat_tables(batches).append_column("mark", [[time.time_ns()]])


def with_deaths(cluster, attempts):
    """The first worker reads 20 rows, so that by its 30th step it has marked some."""
    faults = [fault(0, 30, committed=True, restarts=n) for n in range(attempts)]
    return configured(cluster, threads=1, _faults=faults)


def test_a_replay_that_differs_restarts_the_query(cluster):
    context = with_deaths(cluster, attempts=1)
    result = run_graph(context, Numbers(60), Unrepeatable())
    assert sorted(result["n"].to_pylist()) == list(range(1, 61))
    assert context.last_run.restarts == 1


def test_a_third_restart_is_an_error():
    class Clock(Numbers):
        def execute(self, channel, number):
            return None, pa.table({"n": [time.time_ns()]})

    # With more workers, the next to die might have sent nothing from the shard that it logs.
    with (
        tammar.LocalCluster(1) as cluster,
        pytest.raises(tammar.DataError, match=r"restarted twice already.*not deterministic"),
    ):
        run_graph(with_deaths(cluster, attempts=3), Clock(60), PassOn())


def test_no_restart_once_rows_have_reached_the_caller(cluster, tmp_path):
    def stamp(frame):
        yield frame.with_columns(time=time.time())
        wait_until((tmp_path / "taken").exists)
        if first_time(tmp_path / "died"):
            die()

    # The function holds one thread while it waits.
    stream = configured(cluster, threads=2).from_polars(ROWS[:10]).transform(stamp, ["time"], ["n"])
    batches = stream.to_batches()
    next(batches)
    (tmp_path / "taken").touch()
    with pytest.raises(tammar.DataError, match="has given rows to its caller"):
        list(batches)


@pytest.mark.parametrize(("interval", "most_calls"), [(0, 400), (10, 210)])
def test_a_checkpoint_shortens_the_replay(cluster, tmp_path, interval, most_calls):
    class Running(Total):
        def execute(self, batches, stream, channel):
            with (tmp_path / "calls").open("a") as log:
                log.write(".")
            super().execute(batches, stream, channel)

        def checkpoint(self):
            return self.total

        def restore(self, state):
            self.total = state

    # The first worker's readers take 70 steps, so the executor has had at least 190 by then.
    faults = [fault(0, 261, committed=True)]
    context = configured(cluster, threads=1, checkpoint_interval=interval, _faults=faults)
    single = tammar.SingleChannelStrategy()
    result = run_graph(context, Numbers(200), Running(), placement_strategy=single)
    assert result["total"].to_pylist() == [20_100]
    assert most_calls - 10 <= len((tmp_path / "calls").read_text()) <= most_calls


def test_a_dataset_outlives_one_worker_after_another(cluster):
    context = tammar.Context(cluster)
    dataset = context.from_polars(ROWS).compute()
    for pid in cluster.worker_pids:
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda pid=pid: pid not in cluster.worker_pids)
        wait_until_whole(cluster)
        total = context.read_dataset(dataset).agg_sql("sum(n)").collect()
        assert total.item() == ROWS["n"].sum()
    for pid in cluster.worker_pids:
        os.kill(pid, signal.SIGKILL)
    with pytest.raises(tammar.FileError, match="compute it again"):
        dataset.to_arrow()


def test_a_table_outlives_one_worker_after_another(cluster):
    context = tammar.Context(cluster)
    context.sql("create table t as from range(1000); insert into t values (7)")
    total = context.sql("select sum(range) from t")
    for pid in cluster.worker_pids:
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda pid=pid: pid not in cluster.worker_pids)
        wait_until_whole(cluster)
        assert total.collect().item() == sum(range(1000)) + 7


def test_a_recursion_outlives_a_worker_that_holds_its_rounds(cluster):
    sql = """
        with recursive t(n) as (from range(20000) union select n + 20000 from t where n < 60000)
        select count(*), sum(n) from t"""
    # The first runs have too few steps for this fault.
    context = configured(cluster, batch_rows=500, _faults=[fault(worker=0, step=8)])
    assert context.sql(sql).collect().row(0) == (80_000, sum(range(80_000)))
    assert context.last_run.workers_lost == 1


def test_a_worker_that_is_dropped_and_added_again(cluster, tmp_path):
    class Waiting(Numbers):
        def execute(self, channel, number):
            if number == 43:
                (tmp_path / "reached").touch()
                wait_until((tmp_path / "rejoined").exists)
            return super().execute(channel, number)

    context, address = tammar.Context(cluster), cluster._native.workers()[0]
    with ThreadPoolExecutor() as pool:
        totals = pool.submit(run_graph, context, Waiting(90), Total())
        wait_until((tmp_path / "reached").exists)
        cluster._native.remove_worker(address)
        cluster._native.add_worker(address, [])
        (tmp_path / "rejoined").touch()
    assert sum(totals.result()["total"].to_pylist()) == 4095
    assert context.last_run.workers_lost == 1


def test_without_fault_tolerance_a_loss_is_an_error(cluster):
    context = configured(cluster, fault_tolerance=False, _faults=[fault(0, 2)])
    with pytest.raises(tammar.ResourceError, match="fault_tolerance is off"):
        run_graph(context, Numbers(90), Total())
