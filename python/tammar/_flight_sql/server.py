"""Starts and stops the server."""

import atexit
import os
import secrets
import threading
from typing import Self

from tammar import _arguments as arguments
from tammar import _core
from tammar._api.context import Context
from tammar._arguments import Path
from tammar._dialects import translated
from tammar._errors import QueryError

DEFAULT_MAX_QUERIES = 8
DEFAULT_TIMEOUT = 600
_UPLOAD_BYTES = 2**30
_MAINTENANCE_SECONDS = 0.2


class FlightSqlServer:
    """Serves a context's tables, views, macros and functions over Arrow Flight SQL, until `close`.

    `token` is by default the variable TAMMAR_TOKEN, or else a random one. Port 0 picks a free one.
    `tls` is two PEM files, a certificate and its key, and is needed off loopback. docs/serving.md
    has the other options.
    """

    address: str
    """The server's address, such as "grpc://127.0.0.1:7420"."""
    token: str
    """The token that clients must send."""

    def __init__(
        self,
        context: Context,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        tls: tuple[Path, Path] | None = None,
        writable: bool = False,
        max_queries: int = DEFAULT_MAX_QUERIES,
        timeout: int = DEFAULT_TIMEOUT,
        dialect: str = "duckdb",
    ) -> None:
        # Protocol Buffers take long to import, and most programs never need them.
        from tammar._flight_sql.service import Service

        self.token = _checked_token(token)
        credentials = _credentials(arguments.text(host, "host"), tls)
        seconds = arguments.integer(timeout, "timeout", 1, 10**6)
        with translated("select 1", dialect):
            pass  # It has refused an unknown dialect.
        self._native = _core.FlightService(_UPLOAD_BYTES)
        self._service = Service(
            arguments.instance(context, Context, "context")._native,
            self.token,
            arguments.flag(writable, "writable"),
            arguments.integer(max_queries, "max_queries", 1),
            seconds,
            dialect,
            self._native.port,
        )
        number = arguments.integer(port, "port", 0, 2**16 - 1)
        place = self._native.start(self._service, host, number, credentials, seconds)
        self.address = f"{'grpc+tls' if tls else 'grpc'}://{place}"
        self._is_closed = threading.Event()
        self._maintenance_thread = threading.Thread(
            target=self._maintain, name="tammar-server", daemon=True
        )
        self._maintenance_thread.start()
        atexit.register(self.close)

    def close(self) -> None:
        """Cancels the queries, and stops listening. The context stays open."""
        if self._is_closed.is_set():
            return
        self._is_closed.set()
        atexit.unregister(self.close)
        self._native.stop()
        self._maintenance_thread.join()
        self._service.maintain()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<FlightSqlServer at {self.address}>"

    def _wait(self) -> None:
        """Waits for `close`. It wakes often, since a signal may go to one of gRPC's threads."""
        while not self._is_closed.wait(_MAINTENANCE_SECONDS):
            pass

    def _maintain(self) -> None:
        while not self._is_closed.wait(_MAINTENANCE_SECONDS):
            self._service.maintain()


def _checked_token(token: str | None) -> str:
    if token is None:
        token = os.environ.get("TAMMAR_TOKEN") or secrets.token_hex(16)
    text = arguments.secret_text(token, "the token")
    if not (text and text.isascii() and text.isprintable() and text == text.strip()):
        raise QueryError("the token must be printable ASCII, without spaces at its ends")
    return text


def _credentials(host: str, tls: tuple[Path, Path] | None) -> _core.Credentials:
    if tls is None and not _core.is_loopback(host):
        raise QueryError(
            f"on {host} the token and the rows would cross the network in the clear; "
            "give a certificate and its private key"
        )
    if tls is None:
        return _core.Credentials("", "", "")
    files = arguments.locations(tls)
    if len(files) != 2:
        arguments.reject("tls", "a certificate's file and its key's", tls)
    certificate, key = map(arguments.file_text, files)
    # Without a certificate, Flight would listen in the clear.
    if not certificate:
        raise QueryError(f"'{files[0]}' holds no certificate")
    return _core.Credentials("", certificate, key)
