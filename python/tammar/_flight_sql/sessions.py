"""What each client holds, for as long as it is connected."""

import secrets
import threading
from collections.abc import Callable
from urllib.parse import unquote

from tammar import _core
from tammar._flight_sql.statements import Client, Statement
from tammar._flight_sql.statuses import CallError

MOST_PREPARED = 1000


class Session:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.is_closed = False
        self.connections: dict[str, _core.AcceptedConnection] = {}
        """The connections that have used the session, by the peer's address."""
        self._prepared: dict[bytes, Statement] = {}

    def keep(self, statement: Statement) -> bytes:
        """Keeps a prepared statement, and returns its handle."""
        if len(self._prepared) >= MOST_PREPARED:
            problem = f"a session can hold {MOST_PREPARED} prepared statements; close some"
            raise CallError("INVALID_ARGUMENT", problem)
        handle = secrets.token_bytes(16)
        self._prepared[handle] = statement
        return handle

    def prepared(self, handle: bytes) -> Statement:
        statement = self._prepared.get(handle)
        if statement is None:
            raise CallError("NOT_FOUND", "the session has no such prepared statement")
        return statement

    def drop(self, handle: bytes) -> None:
        self._prepared.pop(handle, None)

    def forget_closed_connections(self) -> None:
        self.connections = {peer: it for peer, it in self.connections.items() if it.is_open()}


class Sessions:
    """Finds the session of each call. It is thread-safe.

    A client that has made a handshake has the session that its token names. Any other has that of
    its connection. A session ends with the last connection that has used it.
    """

    def __init__(self, new_client: Callable[[], Client], port: Callable[[], int]) -> None:
        self._port = port
        self._new_client = new_client
        self._lock = threading.Lock()
        self._sessions: dict[str, Session] = {}

    def of(self, call: _core.FlightCall) -> Session:
        key, peer = _key_of(call), call.peer()
        with self._lock:
            # A new connection can come from the address of one that has just closed.
            self._close_if_disconnected(key)
            if key not in self._sessions:
                self._sessions[key] = Session(self._new_client())
            session = self._sessions[key]
            if peer not in session.connections:
                session.connections[peer] = _connection_from(peer, self._port())
            return session

    def close(self, call: _core.FlightCall) -> None:
        with self._lock:
            self._close(_key_of(call))

    def expire(self) -> None:
        with self._lock:
            for key in list(self._sessions):
                self._close_if_disconnected(key)

    def _close_if_disconnected(self, key: str) -> None:
        if key in self._sessions:
            self._sessions[key].forget_closed_connections()
            if not self._sessions[key].connections:
                self._close(key)

    def _close(self, key: str) -> None:
        if key in self._sessions:
            self._sessions.pop(key).is_closed = True


def _key_of(call: _core.FlightCall) -> str:
    return call.identity() or call.peer()


def _connection_from(peer: str, port: int) -> _core.AcceptedConnection:
    """gRPC writes a peer as "ipv4:127.0.0.1:50000" or "ipv6:%5B::1%5D:50000"."""
    host, _, peer_port = unquote(peer.partition(":")[2]).rpartition(":")
    address = host.strip("[]").partition("%")[0]
    connection = _core.AcceptedConnection.find(port, address, int(peer_port))
    if connection is None:
        raise CallError("CANCELLED", "the connection has closed")
    return connection
