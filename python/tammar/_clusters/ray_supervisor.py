"""Keeps a cluster's workers in step with Ray's nodes and actors."""

import logging
import math
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tammar import _core
from tammar._clusters.worker import RayWorker
from tammar._errors import FileError, ResourceError, TammarError

_POLL_SECONDS = 0.5
_MOST_CPUS = 10_000
"""Bounds a request to Ray's autoscaler, which has an entry for each CPU."""
_PLAIN_RESOURCES = {"CPU", "memory", "object_store_memory"}
_log = logging.getLogger("tammar")


@dataclass
class Node:
    id: str
    host: str
    cpus: float
    tags: list[str]


@dataclass(eq=False)
class _Worker:
    """A Ray actor, and the call on it that is under way.

    That call is `address` until the worker has joined, and then `live`, which fails when it dies.
    """

    node: Node
    actor: Any
    call: Any
    address: str | None = None


class RaySupervisor:
    """Polls Ray on a thread of its own. After `start`, only that thread changes the workers."""

    def __init__(
        self,
        ray: Any,
        cluster: _core.Cluster,
        credentials: tuple[str, str, str],
        workers_per_host: int,
        runtime_env: dict[str, Any],
        tags_by_host: Mapping[str, set[str]],
        idle_timeout: float | None,
    ) -> None:
        """Without `idle_timeout`, the cluster's size does not follow its load."""
        self._ray = ray
        self._cluster = cluster
        self._credentials = credentials
        self._workers_per_host = workers_per_host
        self._runtime_env = runtime_env
        self._tags_by_host = tags_by_host
        self._idle_timeout = idle_timeout
        self._requested_cpus = 0
        self._workers: list[_Worker] = []
        # The count for each node includes the workers whose actors Ray has given up.
        self._workers_started: Counter[str] = Counter()
        self._job = ray.get_runtime_context().get_job_id()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, name="tammar-ray", daemon=True)

    def start(self) -> None:
        """Returns once the workers of the present nodes have joined. Raises if one cannot."""
        self._start_on_new_nodes()
        for worker in list(self._workers):
            try:
                self._add_to_cluster(worker)
            except self._ray.exceptions.RayError:
                # A node may have begun to drain, or died, since it was listed.
                if any(node.id == worker.node.id for node in _usable_nodes(self._ray)):
                    raise
                self._workers.remove(worker)
        if not self._workers:
            raise ResourceError("the Ray cluster has no node with CPUs")
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        workers = self._workers
        self._workers = []
        if self._is_connected():
            for worker in workers:
                self._ray.kill(worker.actor)
            self._request_cpus(0)

    def nodes(self) -> list[Node]:
        """Returns the node of each worker that is alive."""
        alive = self._cluster.workers()
        return [worker.node for worker in self._workers if worker.address in alive]

    def _is_connected(self) -> bool:
        ray = self._ray
        return bool(ray.is_initialized() and ray.get_runtime_context().get_job_id() == self._job)

    def _supervise(self) -> None:
        # The thread sleeps outside Ray, which ends the process if it shuts down during a wait.
        while not self._stopping.wait(_POLL_SECONDS):
            if not self._is_connected():
                self._cluster.close()
                return
            try:
                self._follow_load()
                self._follow_actors()
                self._follow_draining()
            except self._ray.exceptions.RayError as error:
                _log.warning("Ray does not answer: %s", error)

    def _follow_load(self) -> None:
        if self._idle_timeout is None:
            self._start_on_new_nodes()
            return
        load = self._cluster.load()
        # Another worker pays off only if there is more work for it than it will later spend idle.
        workers = min(int(load.work_seconds / self._idle_timeout), load.most_workers)
        cpus = min((worker.node.cpus for worker in self._workers), default=1)
        self._request_cpus(math.ceil(workers / self._workers_per_host) * math.ceil(cpus))
        if load.idle_seconds < self._idle_timeout:
            self._start_on_new_nodes()
        else:
            self._leave_spare_nodes()

    def _request_cpus(self, count: int) -> None:
        from ray.autoscaler.sdk import request_resources

        count = min(count, _MOST_CPUS)
        if count != self._requested_cpus:
            request_resources(num_cpus=count)
            self._requested_cpus = count

    def _leave_spare_nodes(self) -> None:
        """Stops the workers there, as Ray counts a node with any actor as busy."""
        spare = _spare_nodes(self.nodes(), self._ray.get_runtime_context().get_node_id())
        for worker in [worker for worker in self._workers if worker.node.id in spare]:
            if not worker.address:
                continue
            is_released = self._cluster.release_worker(worker.address)
            if is_released:
                self._ray.kill(worker.actor)
                self._workers = [other for other in self._workers if other is not worker]
                self._workers_started[worker.node.id] -= 1

    def _start_on_new_nodes(self) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        for node in _usable_nodes(self._ray):
            missing = self._workers_per_host - self._workers_started[node.id]
            if missing == 0:
                continue
            self._workers_started[node.id] += missing
            node.tags += self._tags_by_host.get(node.host, ())
            # An idle worker uses no core, so it reserves none, and Ray Data's tasks can run.
            actors = self._ray.remote(
                num_cpus=0,
                max_restarts=-1,
                max_concurrency=4,
                runtime_env=self._runtime_env,
                scheduling_strategy=NodeAffinitySchedulingStrategy(node.id, soft=False),
            )(RayWorker)
            for _ in range(missing):
                actor = actors.remote(self._credentials, node.host, self._workers_per_host)
                self._workers.append(_Worker(node, actor, actor.address.remote()))

    def _follow_actors(self) -> None:
        by_call = {worker.call: worker for worker in self._workers}
        ended, _ = self._ray.wait(list(by_call), num_returns=len(by_call) or 1, timeout=0)
        for worker in map(by_call.__getitem__, ended):
            if worker.address:
                self._cluster.remove_worker(worker.address)
                self._await_restart(worker)
                continue
            try:
                self._add_to_cluster(worker)
            except FileError:  # It died as it joined, or cannot be reached yet.
                self._await_restart(worker)
            except (self._ray.exceptions.RayError, TammarError) as error:
                _log.warning("the worker on %s is gone for good: %s", worker.node.host, error)
                self._workers = [other for other in self._workers if other is not worker]

    def _follow_draining(self) -> None:
        draining = _draining_nodes()
        for worker in self._workers:
            if worker.address and worker.node.id in draining:
                self._cluster.drain_worker(worker.address)

    def _add_to_cluster(self, worker: _Worker) -> None:
        address = self._ray.get(worker.call)
        worker.address = address
        self._cluster.add_worker(address, worker.node.tags)
        worker.call = worker.actor.live.remote()

    def _await_restart(self, worker: _Worker) -> None:
        """Asks for the address again. That call fails only if Ray gives the actor up."""
        worker.address = None
        worker.call = worker.actor.address.options(max_task_retries=-1).remote()


def _spare_nodes(nodes: list[Node], own: str) -> set[str]:
    """Returns the nodes that an idle cluster can give up.

    It keeps one node, the driver's if possible, and a node for each of the user's tags.
    """
    kept: set[str] = set()
    tags: set[str] = set()
    for node in sorted(nodes, key=lambda node: node.id != own):
        new_tags = {tag for tag in node.tags if not tag.startswith("ray.io/")} - tags
        if new_tags or not kept:
            kept.add(node.id)
            tags |= new_tags
    return {node.id for node in nodes} - kept


def _draining_nodes() -> set[str]:
    """Returns the nodes that are about to go, as spot machines do. Ray has no public call
    for it.
    """
    from ray._private.state import state

    return set(state.get_draining_nodes())


def _usable_nodes(ray: Any) -> list[Node]:
    draining = _draining_nodes()
    nodes = [
        Node(node["NodeID"], node["NodeManagerAddress"], node["Resources"]["CPU"], _tags(node))
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU") and node["NodeID"] not in draining
    ]
    return sorted(nodes, key=lambda node: node.host)


def _tags(node: dict[str, Any]) -> list[str]:
    resources = node["Resources"].keys() - _PLAIN_RESOURCES
    tags = [*resources, *(f"{key}={value}" for key, value in node["Labels"].items())]
    return [tag for tag in tags if not tag.startswith(("node:", "ray.io/node-id="))]
