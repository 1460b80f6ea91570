"""Connections to a storage server or a Ceph pool."""

import os
from typing import TypedDict, Unpack

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import QueryError

DEFAULT_TIMEOUT = 60


class StorageKeywords(TypedDict, total=False):
    token: str | None
    certificate: str | os.PathLike[str] | None
    config_path: str | os.PathLike[str] | None
    user_name: str | None
    cluster_name: str | None
    timeout: int | None


class StorageConnection:
    """A connection to a storage server or a Ceph pool, for `Context.read_storage`.

    `location` is `grpc://HOST:PORT`, `grpc+tls://HOST:PORT` or `ceph://POOL`. Making a connection
    checks the other side's version, and fetches its catalog. Threads may share it.

    A server takes `token`, by default the variable TAMMAR_TOKEN, and for TLS the path of its
    `certificate`. Ceph takes `config_path`, `user_name` and `cluster_name`, with the defaults of
    its own tools. A call fails once the other side has not answered for `timeout` seconds, by
    default 60.
    """

    def __init__(self, location: str, **settings: Unpack[StorageKeywords]) -> None:
        self._native = _core.StorageConnection(native_settings(location, settings))

    def catalog(self) -> dict[str, pa.Schema]:
        """Returns each table's schema by its name, as of the last refresh."""
        return self._native.schemas()

    def refresh(self) -> None:
        """Fetches the catalog again. Streams keep the tables that they were made from."""
        self._native.refresh()


Location = str | StorageConnection


def connection_to(location: Location, settings: StorageKeywords) -> StorageConnection:
    if not isinstance(location, StorageConnection):
        return StorageConnection(location, **settings)
    if settings:
        raise QueryError(f"a connection has its own settings, so leave out '{min(settings)}'")
    return location


def native_settings(location: str, settings: StorageKeywords) -> _core.StorageSettings:
    for key in settings:
        arguments.choice(key, StorageKeywords.__annotations__, "a storage setting")

    def setting(key: str, default: str = "") -> str:
        value = settings.get(key)
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        check = arguments.secret_text if key == "token" else arguments.text
        return default if value is None else check(value, key)

    timeout = settings.get("timeout")
    return _core.StorageSettings(
        arguments.text(location, "a storage location"),
        setting("token"),
        read_pem(setting("certificate")),
        os.path.expanduser(setting("config_path")),
        setting("user_name", "client.admin"),
        setting("cluster_name", "ceph"),
        DEFAULT_TIMEOUT if timeout is None else arguments.integer(timeout, "timeout"),
    )


def read_pem(path: str | None) -> str:
    return arguments.file_text(path) if path else ""
