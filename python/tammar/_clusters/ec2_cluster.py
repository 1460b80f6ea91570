"""Machines on EC2 that run Ray."""

import json
import socket
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tammar import _arguments as arguments
from tammar import _core
from tammar._clusters.cluster import Cluster
from tammar._clusters.launcher import Launcher
from tammar._clusters.ray_cluster import RayCluster
from tammar._errors import QueryError

SAVED_VERSION = 1
"""The version of the file that `to_json` writes."""

_RAY_PORT = 6379


class EC2Cluster(Cluster):
    """A cluster of EC2 machines that run Ray, with the first as its head. `QuokkaClusterManager`
    makes one.

    Its workers start with its first Context, which must be on one of the machines. `close` stops
    the workers, and leaves the machines running. The attributes describe the machines as they were
    when it was made.
    """

    def __init__(
        self,
        public_ips: Sequence[str],
        private_ips: Sequence[str],
        instance_ids: Sequence[str],
        cpu_count_per_instance: int,
        spill_dir: str,
        docker_head_private_ip: str | None = None,
        tags: Mapping[str, Iterable[str]] | None = None,
    ) -> None:
        self._private = arguments.names(private_ips, "private_ips")
        self._public = list(public_ips)
        self.instance_ids = dict(enumerate(arguments.names(instance_ids, "instance_ids")))
        if not 0 < len(self._private) == len(self._public) == len(self.instance_ids):
            raise QueryError("give a public and a private address and an id for each machine")
        self._cpus = arguments.integer(cpu_count_per_instance, "cpu_count_per_instance", least=1)
        self.spill_dir = self._spill_dir = arguments.text(spill_dir, "spill_dir")
        self._head = docker_head_private_ip or self._private[0]
        self._launcher: Launcher | None = None
        self._workers: RayCluster | None = None
        self._lock = threading.Lock()
        self._tags: dict[str, set[str]] = {host: set() for host in self._private}
        for host, own in arguments.mapping(tags or {}, "tags").items():
            for tag in arguments.names(own, "tags"):
                self.tag_instance(host, tag)

    @property
    def cpu_count(self) -> int:
        return self._cpus

    @property
    def tags(self) -> dict[str, set[str]]:
        return {host: set(own) for host, own in self._tags.items()}

    @property
    def private_ips(self) -> dict[int, str]:
        return dict(enumerate(self._private))

    @property
    def public_ips(self) -> dict[int, str]:
        return dict(enumerate(self._public))

    def tag_instance(self, private_ip: str, tag: str) -> None:
        """Tags a machine for `TaggedCustomChannelsStrategy`. Call it before the first Context."""
        if self._workers:
            raise QueryError("tag the machines before making a Context")
        host = arguments.choice(private_ip, self._private, "a machine's private address")
        self._tags[host].add(arguments.text(tag, "a tag"))

    def to_json(self, output: arguments.Path = "cluster.json") -> None:
        """Saves what the manager needs to find the cluster again. The file holds no secret."""
        saved = {
            "version": SAVED_VERSION,
            "instance_ids": self.instance_ids,
            "cpu_count_per_instance": self._cpus,
            "spill_dir": self.spill_dir,
            "tags": {host: sorted(own) for host, own in self._tags.items()},
            "launcher": self._require_launcher().config,
        }
        Path(output).write_text(json.dumps(saved, indent=2) + "\n")

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _connect(self) -> _core.Cluster | None:
        with self._lock:
            if self._workers is None:
                if not any(map(_is_own_address, [self._head, *self._private])):
                    raise QueryError(
                        "a Context must be on one of the cluster's machines; "
                        f"run this program on the head, {self._public[0]}"
                    )
                self._workers = _TaggedRayCluster(f"{self._head}:{_RAY_PORT}", self._tags)
            return self._workers._connect()

    def _require_launcher(self) -> Launcher:
        if self._launcher is None:
            raise QueryError("this needs a cluster that QuokkaClusterManager made")
        return self._launcher


class _TaggedRayCluster(RayCluster):
    def __init__(self, address: str, tags: Mapping[str, set[str]]) -> None:
        self._given_tags = tags
        super().__init__(address)


def get_cluster_from_ip(ip: str, spill_dir: str = "/data") -> RayCluster:
    """Connects to the Ray cluster whose head has this address.

    Its contexts spill to `spill_dir`.
    """
    return _spilling_to(spill_dir, f"{arguments.text(ip, 'ip')}:{_RAY_PORT}")


def get_cluster_from_docker_head(spill_dir: str = "/data") -> RayCluster:
    """Connects to the Ray cluster that this machine or container is in.

    Its contexts spill to `spill_dir`.
    """
    return _spilling_to(spill_dir, "auto")


def _spilling_to(spill_dir: str, address: str) -> RayCluster:
    folder = arguments.text(spill_dir, "spill_dir")
    cluster = RayCluster(address)
    cluster._spill_dir = folder
    return cluster


def _is_own_address(host: str) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((host, 0))
        except OSError:
            return False
    return True
