"""The base class of clusters, and the checks of the arguments that they share."""

import os
import secrets
from typing import Self

from tammar import _arguments as arguments
from tammar import _core

TlsFiles = tuple[str | os.PathLike[str], str | os.PathLike[str]]
"""A certificate for the name "tammar" and its private key, both in PEM."""

MAX_WORKERS_PER_HOST = 256


class Cluster:
    """The base of the classes that give a Context its workers.

    The workers stop at `close`, or when this process ends.
    """

    _native: _core.Cluster | None = None
    _spill_dir: str | None = None

    @property
    def num_node(self) -> int:
        """The number of workers that are alive, or 1 if queries run in this process."""
        return len(self.private_ips)

    @property
    def cpu_count(self) -> int:
        """The number of cores of a machine. If the machines differ, it is the smallest."""
        return _core.available_cores()

    @property
    def tags(self) -> dict[str, set[str]]:
        """The tags of each machine by its private address, for `TaggedCustomChannelsStrategy`."""
        return {host: set() for host in self.private_ips.values()}

    @property
    def private_ips(self) -> dict[int, str]:
        """The private address of each worker that is alive. The workers are numbered from 0."""
        if self._native is None:
            return {0: "127.0.0.1"}
        return dict(enumerate(address.rpartition(":")[0] for address in self._native.workers()))

    @property
    def public_ips(self) -> dict[int, str]:
        """The public address of each worker. Except on EC2, it is the private one."""
        return self.private_ips

    @property
    def leader_private_ip(self) -> str | None:
        """The first of `private_ips`."""
        return self.private_ips.get(0)

    @property
    def leader_public_ip(self) -> str | None:
        """The first of `public_ips`."""
        return self.public_ips.get(0)

    def close(self) -> None:
        """Stops the workers. Queries that are running, or start later, fail."""
        if self._native is not None:
            self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _connect(self) -> _core.Cluster | None:
        """Returns the engine's handle to the workers, or None if queries run in this process."""
        return self._native


def new_credentials(tls: TlsFiles | None, *, encrypts: bool = False) -> tuple[str, str, str]:
    """Returns the arguments of `_core.Credentials`, with a new token.

    With `encrypts`, it makes a certificate if `tls` names none.
    """
    if tls is not None and not (isinstance(tls, tuple | list) and len(tls) == 2):
        arguments.reject("tls", "the paths of a certificate and its key", tls)
    if tls:
        certificate, key = map(arguments.file_text, tls)
    else:
        certificate, key = _core.new_certificate() if encrypts else ("", "")
    return secrets.token_hex(32), certificate, key


def checked_timeout(seconds: float, name: str = "worker_timeout") -> float:
    if not isinstance(seconds, int | float) or not 0.5 <= seconds <= 1e8:
        arguments.reject(name, "a number of seconds, at least 0.5 and at most 1e8", seconds)
    return float(seconds)
