import os
import secrets
from typing import Self

from tammar import _arguments as arguments
from tammar import _core

TlsFiles = tuple[str | os.PathLike[str], str | os.PathLike[str]]
"""A certificate for the name "tammar" and its private key, both in PEM."""

MOST_NEIGHBOURS = 256
"""The workers that one machine may have."""


class Cluster:
    """Where a Context runs its queries. Its workers stop at `close`, or when this process ends."""

    _native: _core.Cluster | None = None
    _spill_dir: str | None = None

    @property
    def num_node(self) -> int:
        """The workers that are alive; 1 if queries run in this process."""
        return len(self.private_ips)

    @property
    def cpu_count(self) -> int:
        """The cores of a machine; of the smallest, if they differ."""
        return _core.available_cores()

    @property
    def tags(self) -> dict[str, set[str]]:
        """By private address, each machine's tags for `TaggedCustomChannelsStrategy`."""
        return {host: set() for host in self.private_ips.values()}

    @property
    def private_ips(self) -> dict[int, str]:
        """The machine of each worker that is alive, numbered from 0."""
        if self._native is None:
            return {0: "127.0.0.1"}
        return dict(enumerate(address.rpartition(":")[0] for address in self._native.workers()))

    @property
    def public_ips(self) -> dict[int, str]:
        """The same as `private_ips`, except on EC2."""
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
        """The workers, for a Context."""
        return self._native


def new_credentials(tls: TlsFiles | None, *, encrypts: bool = False) -> tuple[str, str, str]:
    """The arguments of `_core.Credentials`, with a new token.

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
