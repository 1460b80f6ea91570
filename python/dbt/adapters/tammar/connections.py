"""Runs dbt's statements through `tammar.connect`."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from dbt.adapters.contracts.connection import AdapterResponse, Connection, ConnectionState
from dbt.adapters.exceptions import FailedToConnectError
from dbt.adapters.sql import SQLConnectionManager
from dbt_common.clients.agate_helper import empty_table
from dbt_common.exceptions import DbtDatabaseError

import tammar
from dbt.adapters.tammar.session import open_context
from tammar._conversion.quoting import quote_name
from tammar._core import ThreadInterrupter


@dataclass
class _Node:
    """What one of dbt's threads is working on."""

    temporary_names: list[str] = field(default_factory=list)
    interrupter: ThreadInterrupter | None = None
    is_cancelled: bool = False


class TammarConnectionManager(SQLConnectionManager):
    """Leads all of dbt's connections to one context.

    dbt opens a connection for each node, on the thread that builds it. The context lasts from the
    first statement to the end of dbt's task.
    """

    TYPE = "tammar"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._context: tammar.Context | None = None
        self._closing = ExitStack()
        self._opening = threading.Lock()
        self._numbers = itertools.count(1)
        self._nodes: defaultdict[Hashable, _Node] = defaultdict(_Node)

    @property
    def context(self) -> tammar.Context:
        with self._opening:
            if self._context is None:
                with ExitStack() as closing:
                    self._context = open_context(self.profile.credentials, closing)
                    self._closing = closing.pop_all()
            return self._context

    @property
    def _node(self) -> _Node:
        with self.lock:
            return self._nodes[self.get_thread_identifier()]

    def open(self, connection: Connection) -> Connection:
        if connection.state == ConnectionState.OPEN:
            return connection
        try:
            connection.handle = tammar.connect(self.context)
        except tammar.TammarError as error:
            connection.handle = None
            connection.state = ConnectionState.FAIL
            raise FailedToConnectError(str(error)) from None
        connection.state = ConnectionState.OPEN
        return connection

    def temporary_name(self, stem: str) -> str:
        """Names a table or view of the context, which is dropped when the node ends."""
        name = f"{stem}_{next(self._numbers)}"
        self._node.temporary_names.append(name)
        return name

    def release(self) -> None:
        with self.lock:
            names = self._nodes.pop(self.get_thread_identifier(), _Node()).temporary_names
        if names and self._context is not None:
            _drop_from_context(self._context, names)
        super().release()

    def cleanup_all(self) -> None:
        super().cleanup_all()
        self._nodes.clear()
        with self._opening, self._closing:
            self._context = None

    def execute(
        self, sql: str, auto_begin: bool = False, fetch: bool = False, limit: int | None = None
    ) -> tuple[AdapterResponse, Any]:
        """Runs a statement, and fetches all of a query, which runs and fails only then."""
        _, cursor = self.add_select_query(sql)
        with self.exception_handler(sql), cursor:
            table = self.get_result_from_cursor(cursor, limit) if fetch else empty_table()
            if not fetch and cursor.description is not None:
                for _ in cursor.fetch_record_batch():
                    pass
            return self.get_response(cursor), table

    @contextmanager
    def exception_handler(self, sql: str) -> Iterator[None]:
        node = self._node
        node.interrupter = ThreadInterrupter()
        try:
            if node.is_cancelled:
                raise KeyboardInterrupt
            yield
        except tammar.Error as error:
            raise DbtDatabaseError(str(error)) from None
        except KeyboardInterrupt:
            if node.is_cancelled:
                raise DbtDatabaseError("the statement was cancelled") from None
            raise

    @classmethod
    def get_response(cls, cursor: Any) -> AdapterResponse:
        if cursor.rowcount < 0:
            return AdapterResponse(_message="OK")
        return AdapterResponse(_message=f"OK {cursor.rowcount}", rows_affected=cursor.rowcount)

    @classmethod
    def data_type_code_to_name(cls, type_code: str) -> str:
        return str(type_code)

    def begin(self) -> None:
        """Each statement commits itself."""

    def commit(self) -> None:
        """Each statement commits itself."""

    def cancel(self, connection: Connection) -> None:
        """Ends the statement of that connection's node, and refuses its further ones."""
        with self.lock:
            threads = [key for key, it in self.thread_connections.items() if it is connection]
            for node in (self._nodes[thread] for thread in threads):
                node.is_cancelled = True
                if node.interrupter:
                    node.interrupter.interrupt()


def _drop_from_context(context: tammar.Context, names: list[str]) -> None:
    found = context.sql(
        """select table_name, table_type from memory.information_schema.tables
           where table_schema = 'main' and table_name in ?""",
        params=[names],
    )
    for name, kind in found.collect().rows():
        context.sql(f"drop {'view' if kind == 'VIEW' else 'table'} memory.main.{quote_name(name)}")
