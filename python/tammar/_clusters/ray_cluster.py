"""Workers that are Ray actors."""

import atexit
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tammar import _arguments as arguments
from tammar import _core
from tammar._clusters.cluster import (
    MAX_WORKERS_PER_HOST,
    Cluster,
    TlsFiles,
    checked_timeout,
    new_credentials,
)
from tammar._clusters.ray_import import import_ray
from tammar._clusters.ray_supervisor import RaySupervisor
from tammar._errors import QueryError, ResourceError

_given_addresses: dict[str, str] = {}
"""Maps Ray's own form of an address to the form in which the user gave it."""


class RayCluster(Cluster):
    """Starts `workers_per_node` workers on each node of a Ray cluster that has CPUs, including
    nodes that join later.

    `address` and `runtime_env` are as for `ray.init`, and this process runs on one of the nodes.
    If it is connected to Ray already, that connection serves. A node's tags are the names of its
    custom resources, and "key=value" for each label. `worker_timeout` is as for `LocalCluster`.
    Connections are encrypted: with `tls` if it is given, and else with a certificate of its own.

    With `idle_timeout`, in seconds, it follows its load: it asks Ray's autoscaler for the nodes
    that its queries can use, and leaves nodes once it has had no query for that long.
    """

    _given_tags: Mapping[str, set[str]] = {}

    def __init__(
        self,
        address: str,
        *,
        workers_per_node: int = 1,
        runtime_env: Mapping[str, Any] | None = None,
        worker_timeout: float = 10,
        tls: TlsFiles | None = None,
        idle_timeout: float | None = None,
    ) -> None:
        address = arguments.text(address, "Ray's address")
        count = arguments.integer(workers_per_node, "workers_per_node", 1, MAX_WORKERS_PER_HOST)
        environment = dict(arguments.mapping(runtime_env or {}, "runtime_env"))
        credentials = new_credentials(tls, encrypts=True)
        timeout = checked_timeout(worker_timeout)
        idle = None if idle_timeout is None else checked_timeout(idle_timeout, "idle_timeout")
        ray = import_ray()
        self._native = _core.Cluster(_core.Credentials(*credentials), timeout)
        if idle is not None:
            self._native.expect_growth()
        if ray.is_initialized():
            _require_same_ray(ray, address)
        else:
            with _as_our_errors(ray, f"cannot connect to Ray at '{address}'"):
                ray.init(address, runtime_env=environment, logging_level=logging.WARNING)
            _given_addresses[ray.get_runtime_context().gcs_address] = address
            # Only `init` uploads local files. Actors inherit what it was given.
            environment = {}
        self._owner = os.getpid()
        self._supervisor = RaySupervisor(
            ray, self._native, credentials, count, environment, self._given_tags, idle
        )
        atexit.register(self.close)
        try:
            with _as_our_errors(ray, "Ray cannot start the workers"):
                self._supervisor.start()
        except BaseException:
            self.close()
            raise

    @property
    def cpu_count(self) -> int:
        return min((int(node.cpus) for node in self._supervisor.nodes()), default=0)

    @property
    def tags(self) -> dict[str, set[str]]:
        tags: dict[str, set[str]] = {}
        for node in self._supervisor.nodes():
            tags.setdefault(node.host, set()).update(node.tags)
        return tags

    def close(self) -> None:
        """Stops the workers. The connection to Ray stays until `ray.shutdown`."""
        atexit.unregister(self.close)
        super().close()
        if os.getpid() == self._owner:
            self._supervisor.stop()


def _require_same_ray(ray: Any, address: str) -> None:
    current = ray.get_runtime_context().gcs_address
    if address not in ("auto", current, _given_addresses.get(current)):
        raise QueryError(
            f"this process is connected to Ray at {current}, not '{address}'; "
            'give "auto" to use that connection, or call ray.shutdown first'
        )


@contextmanager
def _as_our_errors(ray: Any, what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise QueryError(f"{what}: {error}") from error
    except (ray.exceptions.RayError, ConnectionError, RuntimeError) as error:
        raise ResourceError(f"{what}: {error}") from error
