import os
import shutil
import signal
import subprocess
from functools import cache

import duckdb
import pyarrow.parquet as pq
import pytest

import tammar
from bench import data
from bench.answers import difference
from bench.engines import Workload, open_duckdb

SETTINGS = {
    "default": {},
    "cramped": {"threads": 1, "batch_rows": 3, "queue_bytes": 1, "columnar": False},
    "shuffled": {"threads": 3, "batch_rows": 7, "_collide_hashes": True, "_schedule_seed": 1},
}


def failed_if_skipped_in_ci(report):
    """Turns a skip into a failure in CI, which must have all that the tests need."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped when CI is set: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_if_skipped_in_ci((yield))


@pytest.fixture(scope="session", autouse=True)
def _oracle_on_one_thread():
    """On several threads, DuckDB 2.0 hangs in about one outer as-of join of 500."""
    duckdb.execute("set threads = 1")


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_interrupts():
    """Restores the handler of SIGINT, which a process that starts in the background ignores."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def tls_files(tmp_path_factory):
    """Makes a certificate for the name `tammar`, and its private key."""
    if not shutil.which("openssl"):
        pytest.skip("needs the program openssl")
    folder = tmp_path_factory.mktemp("tls")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=tammar -days 1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True)
    return certificate, key


@pytest.fixture(scope="session")
def cluster_of():
    """Gives a cluster of some number of workers, which tests share and must not damage."""
    clusters = []

    @cache
    def start(workers):
        clusters.append(tammar.LocalCluster(workers))
        return clusters[-1]

    yield start
    for cluster in clusters:
        cluster.close()


class Tpch:
    """Small TPC-H tables, in row groups so small that several channels share each file."""

    SCALE = 0.02

    def __init__(self, folder):
        for name, path in data.table_files(data.generate("tpch", self.SCALE)).items():
            pq.write_table(pq.read_table(path), folder / f"{name}.parquet", row_group_size=2500)
        self.files = {
            "parquet": data.table_files(folder),
            "csv": data.table_files(data.generate("tpch", self.SCALE, "csv"), "csv"),
        }
        self.sql = data.standard_sql("tpch")
        self._expected = cache(open_duckdb(Workload(self.files["parquet"], self.sql, threads=1)))

    def register(self, context):
        for name, path in self.files["parquet"].items():
            context.register(name, context.read_parquet(path))
        return context

    def check(self, number, answer):
        assert self._expected(number).drop_null().num_rows > 0
        assert difference(answer, self._expected(number), self.sql[number]) is None


@pytest.fixture(scope="session")
def tpch(tmp_path_factory):
    return Tpch(tmp_path_factory.mktemp("tpch"))


@pytest.fixture
def ctx():
    return tammar.Context()


@pytest.fixture(params=SETTINGS)
def each_ctx(request):
    """Repeats a test under settings that must not change its result."""
    context = tammar.Context()
    for key, value in SETTINGS[request.param].items():
        context.set_config(key, value)
    return context
