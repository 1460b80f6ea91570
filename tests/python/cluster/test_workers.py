"""Workers start, stop, and refuse what they must."""

import logging
import os
import random
import re
import signal
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from cluster_support import Numbers, Total, configured, run_graph, state_of, wait_until

import tammar
from tammar import _core
from tammar._clusters import local_cluster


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
    """The address of a cluster's one worker, whose token is "secret"."""
    monkeypatch.setattr(local_cluster, "new_credentials", lambda tls: ("secret", "", ""))
    with tammar.LocalCluster(1) as cluster:
        (pid,), (address,) = cluster.worker_pids, cluster._native.workers()
        assert address.startswith("127.0.0.1:")
        yield address
        assert tammar.Context(cluster).sql("select 1").collect().item() == 1
        assert cluster.worker_pids == [pid]


# A frame's kind, its stream, and the sizes of its head and its body.
FRAME = struct.Struct("<IIQQ")
TOKEN, OPEN, PACKET, END = range(4)
NO_BODY = 2**64 - 1


def converse(address, token, first, *later):
    """Sends these on one stream. Returns why the stream ended, or None if the connection did."""
    frames = [FRAME.pack(TOKEN, 0, len(token), NO_BODY) + token] if token else []
    frames.append(FRAME.pack(OPEN, 0, 0, len(first)) + first)
    frames += [FRAME.pack(PACKET, 0, 0, len(body)) + body for body in later]
    host, port = address.split(":")
    with socket.create_connection((host, port), 20) as peer, suppress(ConnectionResetError):
        peer.sendall(b"".join(frames))
        answers = peer.makefile("rb")
        while len(header := answers.read(FRAME.size)) == FRAME.size:
            kind, _, head, body = FRAME.unpack(header)
            content = answers.read(head + body % NO_BODY)
            if kind == END:
                return content.decode()


def control(version):
    return b"\0" + struct.pack("<I", len(version)) + version


@pytest.mark.parametrize("token", [None, b"secreT", b"secret2"])
def test_a_request_without_the_token_is_not_read(exposed, token):
    assert converse(exposed, token, control(b"0")) is None


def test_malformed_messages_are_errors(exposed):
    refusal = converse(exposed, b"secret", control(b"0"))
    greeting = control(re.search(r"has Tammar (\S+), and the driver another", refusal)[1].encode())
    choose = random.Random(1)
    for _ in range(200):
        garbage = bytes([choose.randrange(4)]) + choose.randbytes(choose.randrange(9, 80))
        messages = [*[greeting] * choose.randrange(2), garbage]
        assert "malformed" in converse(exposed, b"secret", *messages)


def test_tls(tls_files, monkeypatch):
    certificate, key = (path.read_text() for path in tls_files)
    monkeypatch.setattr(local_cluster, "new_credentials", lambda tls: ("secret", certificate, key))
    texts = (
        "select count(*), sum(length(t)) from (select distinct range || '!' t from range(1000000))"
    )
    with tammar.LocalCluster(2, tls=tls_files) as cluster:
        assert tammar.Context(cluster).sql(texts).collect().row(0) == (1_000_000, 6_888_890)
        address = cluster._native.workers()[0]
        assert converse(address, b"secret", control(b"0")) is None
        # Python's own client checks the certificate.
        trust = ssl.create_default_context(cadata=certificate)
        with socket.create_connection(address.split(":"), 20) as plain:
            trust.wrap_socket(plain, server_hostname="tammar").close()


def test_a_worker_with_another_certificate_is_not_trusted(tls_files, tmp_path):
    other, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=tammar -days 1"
    subprocess.run([*command.split(), "-out", other, "-keyout", key], check=True)
    with tammar.LocalCluster(1, tls=(other, key)) as impostor:
        credentials = _core.Credentials("secret", *(path.read_text() for path in tls_files))
        driver = _core.Cluster(credentials, 10)
        with pytest.raises(tammar.FileError, match="certificate is not trusted"):
            driver.add_worker(impostor._native.workers()[0], [])


@pytest.mark.parametrize("workers", [None, 2])
def test_quokkas_attributes(cluster_of, workers):
    cluster, here = cluster_of(workers), "127.0.0.1"
    assert (cluster.num_node, cluster.cpu_count) == (workers or 1, len(os.sched_getaffinity(0)))
    assert cluster.private_ips == cluster.public_ips == dict.fromkeys(range(workers or 1), here)
    assert (cluster.leader_private_ip, cluster.leader_public_ip) == (here, here)
    assert cluster.tags == {here: set()}


def test_a_forked_process_leaves_the_workers_alone():
    program = """
import os, sys, tammar
context = tammar.Context(cluster := tammar.LocalCluster(2))
rows, pids = context.sql("from range(1000)").compute(), cluster.worker_pids
if (child := os.fork()) == 0:
    assert tammar.Context().sql("select 1").collect().item() == 1
    try:
        context.sql("select 1").collect()
    except tammar.QueryError as error:
        sys.exit(0 if "forked" in str(error) else 1)
    sys.exit(1)
assert os.waitpid(child, 0)[1] == 0
assert (len(rows.to_arrow()), cluster.worker_pids) == (1000, pids)"""
    paths = {"PYTHONPATH": str(Path(tammar.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ | paths, timeout=60)


def test_a_worker_off_loopback_needs_tls():
    with pytest.raises(tammar.QueryError, match="needs TLS"):
        _core.Worker(_core.Credentials("secret", "", ""), "0.0.0.0", 1)
