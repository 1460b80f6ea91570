"""The results that tickets stand for. Each is computed while its client reads it."""

import secrets
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing

import pyarrow as pa

from tammar import _core
from tammar._flight_sql.admission import Admission, Permit
from tammar._flight_sql.sessions import Session
from tammar._flight_sql.statuses import CallError

Tables = Generator[pa.Table, None, None]
"""Yields at least one table, and all with the same schema."""
Source = Callable[[Permit], Tables]
"""Computes a result from its start, each time that it is called."""

_TRIAL_BYTES = 16 * 2**20
"""How much of its result a query on trial can hold back. One with more needs a regular slot."""
MOST_UNREAD = 1000
"""The limit on a session's unused tickets. Some clients get one just to learn the schema."""
MOST_PAUSED = 100
"""The limit on queries that wait for their clients. They hold memory and threads, but no slot."""


class _Result:
    def __init__(self, session: Session, source: Source) -> None:
        self.session = session
        self.failure: CallError | None = None
        self.permit: Permit | None = None
        """It is None until the client starts to read."""
        self._source: Source | None = source
        self._made = time.monotonic()
        self._tables: Tables | None = None
        self._working = threading.Lock()

    def idle_seconds(self) -> float:
        permit = self.permit
        return permit.paused_seconds() if permit else time.monotonic() - self._made

    def read(self, permit: Permit) -> Tables:
        with permit, closing(self):
            with self._working:
                ready = permit.attempt(lambda: self._begin(permit))
            while ready:
                with permit.paused():
                    yield ready.pop(0)
                with self._working:
                    if not ready:
                        ready = permit.attempt(lambda: self._proceed(permit))

    def stop(self, failure: CallError) -> None:
        """Ends the query from any thread, since the one that reads may be stuck in a write."""
        self.failure = self.failure or failure
        if self._working.acquire(blocking=False):
            try:
                self._close_tables()
                self._source = None  # Its plan holds the tables that it reads.
            finally:
                self._working.release()

    def close(self) -> None:
        with self._working:
            self._close_tables()

    def _close_tables(self) -> None:
        if self._tables:
            self._tables.close()

    def _begin(self, permit: Permit) -> list[pa.Table]:
        """Runs until rows can be sent: to the end, or until the query has a regular slot."""
        permit.check()
        assert self._source, "a result that has been stopped fails the check"
        self._tables = self._source(permit)
        held, size = [], 0
        try:
            for table in self._tables:
                held.append(table)
                permit.check()
                if not permit.has_regular_slot:
                    size += table.nbytes
                if permit.has_regular_slot or size > _TRIAL_BYTES:
                    permit.settle()
                    return held
        except BaseException:
            self._close_tables()
            raise
        self._tables = None
        permit.leave()
        return held

    def _proceed(self, permit: Permit) -> list[pa.Table]:
        if self._tables is None:
            return []
        permit.settle()
        table = next(self._tables, None)
        return [] if table is None else [table]


class Results:
    """Keeps the results by their tickets. It is thread-safe.

    A ticket can be used once, by whoever has both it and the token.
    """

    def __init__(self, admission: Admission, timeout: float) -> None:
        self._admission = admission
        self._timeout = timeout
        self._lock = threading.Lock()
        self._results: dict[bytes, _Result] = {}

    def offer(self, session: Session, source: Source) -> bytes:
        """Keeps a result for the client to read, and returns its ticket."""
        ticket = secrets.token_bytes(16)
        with self._lock:
            unread = [
                key for key, it in self._results.items() if it.session is session and not it.permit
            ]
            if len(unread) >= MOST_UNREAD:
                del self._results[unread[0]]
            self._results[ticket] = _Result(session, source)
        return ticket

    def read(self, ticket: bytes, call: _core.FlightCall) -> Tables:
        def interrupt() -> None:
            check_not_cancelled(call)
            if result.failure:
                raise CallError(result.failure.code, str(result.failure))

        with self._lock:
            result = self._find(ticket)
            if result.permit:
                raise CallError("NOT_FOUND", "the ticket has been used")
            permit = Permit(self._admission, interrupt)
            result.permit = permit
        try:
            yield from result.read(permit)
        finally:
            self._forget(ticket)
            # It refers back to the result, whose rows should not wait for the garbage collector.
            result.permit = None

    def cancel(self, ticket: bytes) -> None:
        with self._lock:
            result = self._find(ticket)
        result.stop(CallError("CANCELLED", "the query was cancelled"))

    def expire(self) -> None:
        """Frees the results that clients have abandoned."""
        with self._lock:
            results = list(self._results.items())
        paused = [it for _, it in results if it.permit and not it.failure and it.idle_seconds()]
        for result in sorted(paused, key=_Result.idle_seconds)[MOST_PAUSED:]:
            problem = f"more than {MOST_PAUSED} results were left unread, and this one the longest"
            result.stop(CallError("UNAVAILABLE", problem))
        for ticket, result in results:
            failure = self._expiry_error(result)
            if failure and not result.permit:
                self._forget(ticket)
            # A thread that was at work during an earlier call of `stop` may have paused since.
            failure = failure or result.failure
            if failure:
                result.stop(failure)

    def _expiry_error(self, result: _Result) -> CallError | None:
        if result.session.is_closed:
            return CallError("CANCELLED", "the session has ended")
        if result.idle_seconds() > self._timeout:
            problem = f"the client has read nothing for {self._timeout} seconds"
            return CallError("DEADLINE_EXCEEDED", problem)
        return None

    def _find(self, ticket: bytes) -> _Result:
        if ticket not in self._results:
            raise CallError("NOT_FOUND", "the ticket is unknown, has been used or has expired")
        return self._results[ticket]

    def _forget(self, ticket: bytes) -> None:
        with self._lock:
            self._results.pop(ticket, None)


def check_not_cancelled(call: _core.FlightCall) -> None:
    if call.is_cancelled():
        raise CallError("CANCELLED", "the call was cancelled")
