"""A real Ray cluster of three nodes, each a host with no route out."""

import importlib.util
import json
import secrets
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray_driver as on_head
from cluster_support import fault, wait_until
from namespaces import Network

import tammar

RAY = [sys.executable, "-m", "ray.scripts.scripts"]


class Site:
    """The nodes, and a driver on the first that has a RayCluster."""

    def __init__(self, network, folder):
        self.network, self.head = network, network.add_host()
        self.address = f"{self.head.address}:6379"
        self.nodes, self._folder = [], folder
        self._start(self.head, "--head", f"--temp-dir={folder}", "--include-dashboard=false")

    def add_nodes(self, *options):
        """One for each list of options."""
        hosts = [self.network.add_host() for _ in options]
        with ThreadPoolExecutor() as pool:
            join = f"--address={self.address}"
            list(pool.map(lambda host, own: self._start(host, join, *own), hosts, options))

    def make_whole(self):
        self.add_nodes(*[[]] * (3 - len(self.nodes)))
        self.driver.call(on_head.wait_for, [node.address for node in self.nodes])

    def _start(self, host, *options):
        # Nodes that share Ray's folder race for the names of their sockets.
        host.run("mount", "--types=tmpfs", "tmpfs", self._folder)
        sizes = ["--num-cpus=1", "--object-store-memory=100000000"]
        start = [*RAY, "start", f"--node-ip-address={host.address}", *sizes, *options]
        host.run(*start)
        self.nodes.append(host)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the extra tammar[ray]")
    module = tmp_path_factory.mktemp("modules") / "shipped.py"
    module.write_text("VALUE = 42")
    secret = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    # Ray's sockets need a shorter path than pytest's.
    with tempfile.TemporaryDirectory() as folder, Network(**secret) as network:
        site = Site(network, folder)
        site.add_nodes(["--labels=disk=ssd"], ['--resources={"licence": 1}'])
        with site.head.python() as site.driver:
            options = {"runtime_env": {"py_modules": [str(module)]}, "worker_timeout": 3}
            site.driver.call(on_head.connect, site.address, **options)
            yield site


@pytest.fixture
def site(running):
    running.make_whole()
    return running


def workers_on(host, *options):
    return host.run("pgrep", *options, "-f", "^ray::RayWorker", check=False).stdout.split()


def test_nodes_are_described_and_tagged(site):
    hosts = ["10.77.0.1", "10.77.0.2", "10.77.0.3"]
    expected = {
        "num_node": 3,
        "cpu_count": 1,
        "private_ips": dict(enumerate(hosts)),
        "public_ips": dict(enumerate(hosts)),
        "leader_private_ip": hosts[0],
        "tags": dict(zip(hosts, [set(), {"disk=ssd"}, {"licence"}], strict=True)),
    }
    assert {name: site.driver.call(on_head.attribute, name) for name in expected} == expected
    for tag, host in [("disk=ssd", hosts[1]), ("licence", hosts[2])]:
        result = site.driver.call(on_head.totals_on, tag)
        assert (sum(result["total"]), set(result["host"])) == (45, {host})
        assert site.driver.call(on_head.hosts_of_function, tag) == [(host, 300_000)]


def test_modules_are_shipped(site):
    assert site.driver.call(on_head.call_on_workers, "shipped") == 42


def test_a_relative_path_is_the_drivers(site, tmp_path):
    (tmp_path / "rows.csv").write_text("n\n7\n")
    assert site.driver.call(on_head.query_in, tmp_path, "from 'rows.csv'") == [{"n": 7}]


@pytest.mark.parametrize("rows", [2, 0])
def test_a_dataset_goes_to_ray_and_back(site, rows):
    columns = {"s": ["é", None], "d": [Decimal("1.50"), None], "day": [None, date(2024, 2, 29)]}
    table = pa.table(columns | {"list": [[1, None], []]})[:rows]
    seen, back, host, blocks = site.driver.call(on_head.through_ray_data, table)
    assert seen == table.to_pylist()
    assert back == pa.concat_tables(blocks) == table
    assert host == site.head.address


def test_ray_datasets_come_in(site):
    assert site.driver.call(on_head.sum_of_computed_squares, 100) == 328_350
    uneven = [{"n": [None]}, {"n": [1], "s": ["a"]}, {"n": [2.5]}]
    assert site.driver.call(on_head.read_blocks, *uneven) == {
        "n": [None, 1, 2.5],
        "s": [None, "a", None],
    }


def test_a_connection_to_another_ray_is_refused(site):
    elsewhere = site.driver.call(on_head.refusal, tammar.RayCluster, f"{site.head.address}:1")
    assert f"QueryError: this process is connected to Ray at {site.address}" in elsewhere


def test_an_ec2_cluster_runs_on_its_machines_ray(site, tmp_path):
    hosts = [node.address for node in site.nodes]
    result = site.driver.call(on_head.totals_as_on_ec2, hosts, str(tmp_path))
    assert (sum(result["total"]), set(result["host"])) == (45, {hosts[1]})


def test_the_command_prints_its_answer_alone(site):
    """A worker dies, of which Ray gives notice."""
    command = [sys.executable, "-m", "tammar", "sql", "--ray", "auto", "--format", "json"]
    fatal = f"_faults={json.dumps([fault(0, 1)])}"
    answer = site.head.run(*command, "--set", fatal, "select sum(range) as n from range(10)")
    assert json.loads(answer.stdout) == [{"n": 45}]


def test_workers_exit_with_a_driver_that_is_killed(site):
    program = """import os, tammar
print(*tammar.RayCluster("auto", workers_per_node=2)._native.workers(), flush=True)
os.kill(os.getpid(), 9)"""
    workers = site.head.run(sys.executable, "-c", program, check=False).stdout.split()
    hosts = [worker.partition(":")[0] for worker in workers]
    assert sorted(hosts) == sorted(node.address for node in site.nodes * 2)
    site.driver.call(on_head.wait_until_closed, workers)


def test_a_restarted_actor_is_taken_in(site, tpch):
    before = site.driver.call(on_head.addresses)
    answer, run = site.driver.call(
        on_head.query, tpch.sql[3], tpch.files["parquet"], _faults=[fault(1, 5)]
    )
    tpch.check(3, answer)
    assert run.workers_lost == 1
    site.make_whole()
    assert len(set(site.driver.call(on_head.addresses)) - set(before)) == 1


@pytest.mark.parametrize("fate", ["killed", "cut off"])
def test_q9_outlives_a_node(site, tpch, fate):
    """The worker stops itself in mid-query, which tells the test when to strike."""
    address = site.driver.call(on_head.attribute, "private_ips")[2]
    (victim,) = [node for node in site.nodes if node.address == address]
    # Tiny batches of a partitioned join give every worker hundreds of steps.
    faults = [fault(2, 250, signal.SIGSTOP, committed=True)]
    settings = {"broadcast_bytes": 1, "batch_rows": 2, "_faults": faults}
    with ThreadPoolExecutor() as pool:
        result = pool.submit(
            site.driver.call, on_head.query, tpch.sql[9], tpch.files["parquet"], **settings
        )
        wait_until(lambda: workers_on(victim, "--runstates=T"))
        if fate == "killed":
            victim.close()
            site.nodes.remove(victim)
        else:
            site.network.cut_off(victim)
            victim.run("kill", "-CONT", *workers_on(victim, "--runstates=T"))
        answer, run = result.result()
    tpch.check(9, answer)
    assert (run.workers_lost, run.restarts) == (1, 0)
    assert run.steps_replayed > 0
    assert site.driver.call(on_head.attribute, "num_node") == 2

    if fate == "cut off":
        site.network.reconnect(victim)
    site.make_whole()
    answer, run = site.driver.call(on_head.query, tpch.sql[9], tpch.files["parquet"])
    tpch.check(9, answer)
    assert run.workers_lost == 0


def test_q9_goes_on_without_one_of_two_nodes_that_cannot_reach_each_other(site, tpch):
    _, first, second = site.nodes
    first.run("ip", "route", "add", "blackhole", second.address)
    try:
        files = tpch.files["parquet"]
        answer, run = site.driver.call(on_head.query, tpch.sql[9], files, broadcast_bytes=1)
    finally:
        first.run("ip", "route", "delete", "blackhole", second.address)
    tpch.check(9, answer)
    assert (run.workers_lost, run.restarts) == (1, 0)


def write_numbers(folder, files):
    """Returns their sum."""
    rows = 65_536
    folder.mkdir()
    for file in range(files):
        pq.write_table(pa.table({"n": pa.repeat(file, rows)}), folder / f"{file}.parquet")
    return rows * sum(range(files))


def test_work_leaves_a_draining_node(site, tmp_path):
    folder, log = tmp_path / "rows", tmp_path / "log"
    expected = write_numbers(folder, 150)
    victim = site.nodes[-1]
    notice = [
        f"--node-id={site.driver.call(on_head.node_id, victim.address)}",
        "--reason=DRAIN_NODE_REASON_PREEMPTION",
        "--reason-message=spot",
        "--deadline-remaining-seconds=120",
    ]
    with ThreadPoolExecutor() as pool:
        result = pool.submit(site.driver.call, on_head.sum_slowly, folder, log)
        wait_until(lambda: log.exists() and victim.address in log.read_text())
        # On a busy machine, the command could take longer than the rest of the query.
        (tmp_path / "pause").touch()
        site.head.run(*RAY, "drain-node", f"--address={site.address}", *notice)
        (tmp_path / "pause").unlink()
        total, run = result.result()
    assert (total, run.workers_lost) == (expected, 0)
    assert victim.address not in log.read_text().split()[-10:]

    others = sorted(node.address for node in site.nodes if node is not victim)
    assert site.driver.call(on_head.hosts_of_a_new_cluster) == others
    victim.close()
    site.nodes.remove(victim)


def test_the_cluster_follows_its_load(site, tmp_path):
    folder, log = tmp_path / "rows", tmp_path / "log"
    expected = write_numbers(folder, 80)
    site.add_nodes([])
    spare = site.nodes[-1].address
    site.driver.call(on_head.reconnect, idle_timeout=1)
    with site.head.python() as observer, ThreadPoolExecutor() as pool:
        observer.call(on_head.watch, site.address)

        def seen():
            return observer.call(on_head.as_the_autoscaler_sees_it)

        wait_until(lambda: spare in seen()[1], seconds=60)
        assert spare not in site.driver.call(on_head.attribute, "private_ips").values()
        result = pool.submit(site.driver.call, on_head.sum_slowly, folder, log)
        wait_until(lambda: seen()[0] > len(site.nodes), seconds=60)
        total, run = result.result()
        assert (total, run.workers_lost) == (expected, 0)
        assert spare in log.read_text().split()

        assert site.driver.call(on_head.keep_a_dataset_for, 2.5) == (len(site.nodes), 1000)
        wait_until(lambda: spare in seen()[1], seconds=60)
        assert seen()[0] == 0
    site.driver.call(on_head.reconnect)


def test_the_cluster_ends_with_the_connection(running):
    """It stands last, since it ends the shared driver's cluster."""
    closed, unconnected = running.driver.call(on_head.refusals_after_shutdown)
    assert closed == "ResourceError: the cluster has been closed"
    assert "not connected to Ray" in unconnected
