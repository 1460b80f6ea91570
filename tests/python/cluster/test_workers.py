"""Workers start, stop, and refuse what they must."""

import logging
import os
import random
import signal
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

import polars as pl
import pyarrow.flight as flight
import pytest
from cluster_support import Numbers, Total, configured, run_graph, state_of, wait_until

import tammar
from tammar import _core, _local_cluster


class Refusal(Exception):
    def __init__(self, *, code):
        super().__init__(f"code {code}")
        self.code = code


@pytest.fixture
def ctx(cluster_of):
    return tammar.Context(cluster_of(2))


@pytest.mark.parametrize("variable", ["OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"])
@pytest.mark.parametrize("given", [None, "7"])
def test_libraries_get_a_workers_share_of_the_cores(monkeypatch, variable, given):
    monkeypatch.delenv(variable, raising=False)
    if given:
        monkeypatch.setenv(variable, given)
    with tammar.LocalCluster(2) as cluster:
        row = tammar.Context(cluster).from_polars(pl.DataFrame({"n": ["?"]}))
        seen = row.transform(lambda _: pl.DataFrame({"n": [os.environ[variable]]}), ["n"], ["n"])
        assert seen.collect().item() == (given or str(max(1, _core.available_cores() // 2)))


def test_a_users_exception_comes_back_and_is_not_retried(ctx, tmp_path):
    def refuse(frame):
        with (tmp_path / "calls").open("a") as log:
            log.write(".")
        raise Refusal(code=7)

    with pytest.raises(Refusal, match="code 7") as raised:
        ctx.from_polars(pl.DataFrame({"n": [1]})).transform(refuse, ["n"], ["n"]).collect()
    assert raised.value.code == 7
    assert "raise Refusal(code=7)" in raised.value.__notes__[0]
    assert (tmp_path / "calls").read_text() == "."
    assert ctx.sql("select 1").collect().item() == 1


def test_code_that_does_not_pickle_is_refused(ctx):
    lock = threading.Lock()
    stream = ctx.from_polars(pl.DataFrame({"n": [1]})).transform(lambda f: lock and f, ["n"], ["n"])
    with pytest.raises(tammar.QueryError, match=r"must pickle.*lock"):
        stream.collect()


def test_a_path_that_workers_lack_is_named_before_any_work(ctx, tmp_path):
    class Marking(Numbers):
        def execute(self, channel, number):
            (tmp_path / "worked").touch()

    (tmp_path / "rows.csv").write_text("n\n1\n")
    with (tmp_path / "rows.csv").open() as file:
        # Each process has its own /proc/self.
        only_here = f"/proc/self/fd/{os.dup2(file.fileno(), 900)}"
    graph = tammar.TaskGraph(ctx)
    nodes = map(graph.new_input_reader_node, [Marking(4), tammar.InputDiskCSVDataset(only_here)])
    graph.new_blocking_node(dict(enumerate(nodes)), tammar.CountExecutor())
    with pytest.raises(tammar.FileError, match=f"does not share.*{only_here}"):
        graph.run()
    os.close(900)
    assert not (tmp_path / "worked").exists()


@pytest.mark.parametrize("workers", [None, 2])
def test_the_watchdog_says_who_waits(cluster_of, caplog, tmp_path, workers):
    waits = "(reader 'Slow') is computing", "(executor 'Total') waits for input from actor 0"
    told = tmp_path / "told"

    class Slow(Numbers):
        """Stalls again and again, since a report may come too early or lack a slow worker."""

        def get_own_state(self, channels):
            return {0: list(range(self.count))}

        def execute(self, channel, number):
            deadline = time.monotonic() + 2
            wait_until(lambda: told.exists() or time.monotonic() > deadline)
            return None, None

    def note(record):
        if all(wait in record.getMessage() for wait in waits):
            told.touch()

    caplog.handler.addFilter(note)
    context = configured(cluster_of(workers), watchdog_seconds=0.3)
    with caplog.at_level(logging.WARNING, "tammar"):
        run_graph(context, Slow(20), Total())
    caplog.handler.removeFilter(note)
    assert told.exists()


def test_ctrl_c_stops_a_function_that_never_returns(ctx, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    driver = os.getpid()

    def spin(frame):
        os.kill(driver, signal.SIGINT)
        try:
            while True:
                pass
        finally:
            (tmp_path / "stopped").touch()

    with pytest.raises(KeyboardInterrupt):
        ctx.from_polars(pl.DataFrame({"n": [1]})).transform(spin, ["n"], ["n"]).collect()
    assert ctx.sql("select 1").collect().item() == 1
    wait_until((tmp_path / "stopped").exists)


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_workers_exit_with_their_driver(ending):
    program = f"import os, tammar; print(*tammar.LocalCluster(2).worker_pids, flush=True); {ending}"
    paths = {"PYTHONPATH": str(Path(tammar.__file__).parents[1])}
    driver = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, env=os.environ | paths
    )
    pids = driver.stdout.split()
    assert len(pids) == 2, driver.stderr
    wait_until(lambda: not any(state_of(int(pid)) for pid in pids))


def test_a_closed_cluster_says_so():
    with tammar.LocalCluster(1) as cluster:
        (pid,), context = cluster.worker_pids, tammar.Context(cluster)
    assert state_of(pid) is None
    with pytest.raises(tammar.ResourceError, match="has been closed"):
        context.sql("select 1").collect()


@pytest.fixture
def exposed(monkeypatch):
    """A cluster of one worker whose token is "secret", and a Flight client for it."""
    monkeypatch.setattr(_local_cluster, "new_credentials", lambda tls: ("secret", "", ""))
    with tammar.LocalCluster(1) as cluster:
        (pid,), (address,) = cluster.worker_pids, cluster._native.workers()
        assert address.startswith("127.0.0.1:")
        yield flight.connect(f"grpc://{address}", generic_options=[("grpc.enable_http_proxy", 0)])
        assert tammar.Context(cluster).sql("select 1").collect().item() == 1
        assert cluster.worker_pids == [pid]


def converse(client, token, *messages):
    headers = [(b"authorization", b"Bearer " + token)] if token else []
    options = flight.FlightCallOptions(headers=headers, timeout=10)
    writer, reader = client.do_exchange(flight.FlightDescriptor.for_command(b"tammar"), options)
    with writer:
        for message in messages:
            writer.write_metadata(message)
        writer.done_writing()
        return [chunk.app_metadata.to_pybytes() for chunk in reader]


def control(version):
    return struct.pack("<I", len(version)) + version


@pytest.mark.parametrize("token", [None, b"secreT", b"secret2"])
def test_a_request_without_the_token_is_refused(exposed, token):
    with pytest.raises(flight.FlightUnauthenticatedError):
        converse(exposed, token, control(b"0"))


def test_malformed_messages_are_errors(exposed):
    with pytest.raises(Exception, match=r"has Tammar (\S+), and the driver another") as raised:
        converse(exposed, b"secret", control(b"0"))
    greeting = control(str(raised.value).split("has Tammar ")[1].split(",")[0].encode())
    converse(exposed, b"secret", greeting)
    choose = random.Random(1)
    for _ in range(200):
        garbage = bytes([choose.randrange(4)]) + choose.randbytes(choose.randrange(9, 80))
        with pytest.raises(Exception, match="malformed"):
            converse(exposed, b"secret", *[greeting] * choose.randrange(2), garbage)


def test_tls(tls_files):
    with tammar.LocalCluster(2, tls=tls_files) as cluster:
        assert (
            sum(run_graph(tammar.Context(cluster), Numbers(9), Total())["total"].to_pylist()) == 45
        )
        plain = flight.connect(f"grpc://{cluster._native.workers()[0]}")
        with pytest.raises(flight.FlightUnavailableError):
            converse(plain, None)


@pytest.mark.parametrize("workers", [None, 2])
def test_quokkas_attributes(cluster_of, workers):
    cluster, here = cluster_of(workers), "127.0.0.1"
    assert (cluster.num_node, cluster.cpu_count) == (workers or 1, len(os.sched_getaffinity(0)))
    assert cluster.private_ips == cluster.public_ips == dict.fromkeys(range(workers or 1), here)
    assert (cluster.leader_private_ip, cluster.leader_public_ip) == (here, here)
    assert cluster.tags == {here: set()}
