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
"""A request to Ray's autoscaler has an entry for each."""
_PLAIN_RESOURCES = {"CPU", "memory", "object_store_memory"}
_log = logging.getLogger("tammar")


@dataclass
class Node:
    id: str
    host: str
    cpus: float
    tags: list[str]


@dataclass(eq=False)
class _Seat:
    """An actor, and the call on it that is under way: `live` once it has an address."""

    node: Node
    actor: Any
    call: Any
    address: str | None = None


class Keeper:
    """After `start`, only its own thread changes the seats."""

    def __init__(
        self,
        ray: Any,
        cluster: _core.Cluster,
        credentials: tuple[str, str, str],
        neighbours: int,
        runtime_env: dict[str, Any],
        tags_by_host: Mapping[str, set[str]],
        idle_timeout: float | None,
    ) -> None:
        """Without `idle_timeout`, the cluster's size does not follow its load."""
        self._ray = ray
        self._cluster = cluster
        self._credentials = credentials
        self._neighbours = neighbours
        self._runtime_env = runtime_env
        self._tags_by_host = tags_by_host
        self._idle_timeout = idle_timeout
        self._requested_cpus = 0
        self._seats: list[_Seat] = []
        # By node, with those whose actors are gone for good.
        self._seats_given: Counter[str] = Counter()
        self._job = ray.get_runtime_context().get_job_id()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="tammar-ray", daemon=True)

    def start(self) -> None:
        """Returns once the workers of the present nodes have joined. Raises if one cannot."""
        self._seat_new_nodes()
        for seat in list(self._seats):
            try:
                self._admit(seat)
            except self._ray.exceptions.RayError:
                # A node may have begun to drain, or died, since it was listed.
                if any(node.id == seat.node.id for node in _usable_nodes(self._ray)):
                    raise
                self._seats.remove(seat)
        if not self._seats:
            raise ResourceError("the Ray cluster has no node with CPUs")
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        seats, self._seats = self._seats, []
        if self._is_connected():
            for seat in seats:
                self._ray.kill(seat.actor)
            self._request_cpus(0)

    def nodes(self) -> list[Node]:
        """Of the workers that are alive."""
        alive = self._cluster.workers()
        return [seat.node for seat in self._seats if seat.address in alive]

    def _is_connected(self) -> bool:
        ray = self._ray
        return bool(ray.is_initialized() and ray.get_runtime_context().get_job_id() == self._job)

    def _keep(self) -> None:
        # The thread sleeps outside Ray, which ends the process if it shuts down during a wait.
        while not self._stopping.wait(_POLL_SECONDS):
            if not self._is_connected():
                return self._cluster.close()
            try:
                self._follow_load()
                self._follow_actors()
                self._follow_draining()
            except self._ray.exceptions.RayError as error:
                _log.warning("Ray does not answer: %s", error)

    def _follow_load(self) -> None:
        if self._idle_timeout is None:
            return self._seat_new_nodes()
        load = self._cluster.load()
        # A machine is worth starting for as much work as it would then be left idle.
        workers = min(int(load.work_seconds / self._idle_timeout), load.most_workers)
        cpus = min((seat.node.cpus for seat in self._seats), default=1)
        self._request_cpus(math.ceil(workers / self._neighbours) * math.ceil(cpus))
        if load.idle_seconds < self._idle_timeout:
            self._seat_new_nodes()
        else:
            self._leave_spare_nodes()

    def _request_cpus(self, count: int) -> None:
        from ray.autoscaler.sdk import request_resources

        count = min(count, _MOST_CPUS)
        if count != self._requested_cpus:
            request_resources(num_cpus=count)
            self._requested_cpus = count

    def _leave_spare_nodes(self) -> None:
        """Ray counts a node as busy while it has an actor, even one that reserves nothing."""
        spare = _spare_nodes(self.nodes(), self._ray.get_runtime_context().get_node_id())
        for seat in [seat for seat in self._seats if seat.node.id in spare]:
            is_released = seat.address and self._cluster.release_worker(seat.address)
            if is_released:
                self._ray.kill(seat.actor)
                self._seats = [other for other in self._seats if other is not seat]
                self._seats_given[seat.node.id] -= 1

    def _seat_new_nodes(self) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        for node in _usable_nodes(self._ray):
            missing = self._neighbours - self._seats_given[node.id]
            if missing == 0:
                continue
            self._seats_given[node.id] += missing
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
                actor = actors.remote(self._credentials, node.host, self._neighbours)
                self._seats.append(_Seat(node, actor, actor.address.remote()))

    def _follow_actors(self) -> None:
        seats = {seat.call: seat for seat in self._seats}
        ended, _ = self._ray.wait(list(seats), num_returns=len(seats) or 1, timeout=0)
        for seat in map(seats.__getitem__, ended):
            if seat.address:
                self._cluster.remove_worker(seat.address)
                self._ask_again(seat)
                continue
            try:
                self._admit(seat)
            except FileError:  # It died as it joined, or cannot be reached yet.
                self._ask_again(seat)
            except (self._ray.exceptions.RayError, TammarError) as error:
                _log.warning("the worker on %s is gone for good: %s", seat.node.host, error)
                self._seats = [other for other in self._seats if other is not seat]

    def _follow_draining(self) -> None:
        draining = _draining_nodes()
        for seat in self._seats:
            if seat.address and seat.node.id in draining:
                self._cluster.drain_worker(seat.address)

    def _admit(self, seat: _Seat) -> None:
        address = self._ray.get(seat.call)
        seat.address = address
        self._cluster.add_worker(address, seat.node.tags)
        seat.call = seat.actor.live.remote()

    def _ask_again(self, seat: _Seat) -> None:
        """The call lasts through restarts, and fails only when Ray gives the actor up."""
        seat.address = None
        seat.call = seat.actor.address.options(max_task_retries=-1).remote()


def _spare_nodes(nodes: list[Node], own: str) -> set[str]:
    """All but one, the driver's if it can be, and those that alone have a tag of the user's."""
    kept: set[str] = set()
    tags: set[str] = set()
    for node in sorted(nodes, key=lambda node: node.id != own):
        new_tags = {tag for tag in node.tags if not tag.startswith("ray.io/")} - tags
        if new_tags or not kept:
            kept.add(node.id)
            tags |= new_tags
    return {node.id for node in nodes} - kept


def _draining_nodes() -> set[str]:
    """Those that have had notice, as of a spot machine. Ray has no public call for this."""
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
