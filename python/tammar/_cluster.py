import os
import secrets
from pathlib import Path
from typing import Self

from tammar import _arguments as arguments
from tammar import _core

TlsFiles = tuple[str | os.PathLike[str], str | os.PathLike[str]]
"""A certificate for the name "tammar" and its private key, both in PEM."""


class Cluster:
    """Where a Context runs its queries. Its workers stop at `close`, or when this process ends."""

    _native: _core.Cluster | None = None

    @property
    def num_node(self) -> int:
        """The workers that are alive; 1 if queries run in this process."""
        return 1 if self._native is None else len(self._native.workers())

    def close(self) -> None:
        """Stops the workers. Queries that are running, or start later, fail."""
        if self._native is not None:
            self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def new_credentials(tls: TlsFiles | None) -> tuple[str, str, str]:
    """The arguments of `_core.Credentials`, with a new token."""
    certificate, key = (Path(path).read_text() for path in tls) if tls else ("", "")
    return secrets.token_hex(32), certificate, key


def checked_timeout(seconds: float) -> float:
    if not isinstance(seconds, int | float) or not seconds >= 0.5:
        arguments.reject("worker_timeout", "a number of seconds, at least 0.5", seconds)
    return float(seconds)
