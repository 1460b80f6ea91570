"""Row executors, whole files and the numerical operators on workers, some of which are killed."""

import numpy as np
import pyarrow as pa
import pytest
from cluster_support import Numbers, built_plugin, configured, fault, run_graph, wait_until

import tammar


@pytest.fixture(scope="module")
def spare():
    with tammar.LocalCluster(2) as cluster:
        yield cluster


@pytest.fixture
def cluster(spare):
    wait_until(lambda: len(spare._connect().workers()) == 2)
    return spare


class Tally(tammar.RowExecutor):
    def __init__(self):
        self.rows = 0

    def process_row(self, row, stream, channel):
        assert row == {}
        self.rows += 1

    def process_columnar_batch(self, batch, stream, channel):
        if batch.num_rows % 2:
            return tammar.Unsupported
        self.rows += batch.num_rows
        return tammar.Consumed

    def done(self, channel):
        return {"rows": self.rows}

    def checkpoint(self):
        return self.rows

    def restore(self, state):
        self.rows = state


class Bare(Numbers):
    def execute(self, channel, number):
        return None, pa.table({"n": range(number)}).select([])


@pytest.mark.parametrize("columnar", [True, False])
def test_batches_without_columns_cross_workers(cluster, columnar):
    context = configured(cluster, columnar=columnar)
    tallies = run_graph(context, Bare(40), Tally(), tammar.BroadcastPartitioner())
    assert tallies["rows"].to_pylist() == [820, 820]
    stats = context.last_run
    assert (stats.columnar_batches, stats.row_batches) == ((40, 40) if columnar else (0, 80))


@pytest.mark.parametrize("interval", [0, 3])
def test_a_row_executor_recovers(cluster, interval):
    context = configured(
        cluster, checkpoint_interval=interval, _faults=[fault(1, 50, committed=True)]
    )
    tallies = run_graph(context, Bare(60), Tally(), tammar.BroadcastPartitioner())
    assert tallies["rows"].to_pylist() == [1830, 1830]
    assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)


def test_a_row_executor_in_cpp(cluster, tmp_path):
    plugin = tammar.PluginExecutor(built_plugin("threshold_plugin.cc", tmp_path), "threshold", "5")
    context = tammar.Context(cluster)
    for kind, paths in (pa.float64(), (1, 0)), (pa.int16(), (0, 1)):
        table = pa.table({"amount": pa.array([4, None, 5], kind), "tags": [[], ["a"], [None]]})
        kept = context.from_arrow(table).stateful_transform(plugin, table.schema)
        assert kept.to_arrow().equals(table.slice(2))
        assert (context.last_run.columnar_batches, context.last_run.row_batches) == paths


@pytest.mark.parametrize("query", ["covariance", "nearest", "files"])
def test_with_a_killed_worker(cluster, tmp_path, query):
    matrix = np.random.default_rng(1).normal(size=(4000, 3))
    table = pa.table({"x": matrix[:, 0], "y": matrix[:, 1], "v": matrix.tolist()})
    context = configured(cluster, _faults=[fault(1, 2)])
    stream = context.from_arrow(pa.Table.from_batches(table.to_batches(20)))
    if query == "covariance":
        expected = np.cov(matrix[:, :2].T, bias=True)
        assert stream.covariance(["x", "y"]).to_numpy() == pytest.approx(expected)
    elif query == "nearest":
        joined = stream.vector_nn_join(table.slice(0, 50), "v").collect()
        assert sorted(joined["x", "x_probe"].rows()) == sorted((x, x) for x in matrix[:50, 0])
    else:
        for n in range(1000):
            (tmp_path / str(n)).write_bytes(b"x" * n)
        files = context.read_files(tmp_path).transform_sql("octet_length(object) as size")
        assert sorted(files.collect()["size"]) == list(range(1000))
    assert context.last_run.workers_lost == 1
