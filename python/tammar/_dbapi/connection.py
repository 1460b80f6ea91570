"""Connections and their cursors."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _errors
from tammar._api.context import Context
from tammar._clusters.cluster import Cluster
from tammar._conversion.dataframes import to_pandas, to_polars
from tammar._conversion.literals import ParameterValues
from tammar._core import ResultKind
from tammar._dbapi.result import Result, Row
from tammar._dbapi.types import ColumnDescription
from tammar._errors import InterfaceError, NotSupportedError, ProgrammingError

if TYPE_CHECKING:
    from polars import DataFrame

apilevel = "2.0"
threadsafety = 2  # Threads may share a connection, but not a cursor.
paramstyle = "qmark"


def connect(target: Context | Cluster | None = None, *, dialect: str = "duckdb") -> Connection:
    """Opens a DB-API 2.0 connection. `target` is a Context to use, or a Cluster for a new one;
    without it, queries run in this process.

    `dialect` is that of all its statements, as in `Context.sql`. See docs/connecting.md.
    """
    if not isinstance(target, Context | Cluster | None):
        arguments.reject("what connect takes", "a Context or a Cluster", target)
    context = target if isinstance(target, Context) else Context(target)
    return Connection(context, arguments.text(dialect, "dialect"))


class Connection:
    """A DB-API 2.0 connection, from `connect`.

    Each statement commits itself. A `with` block closes the connection at its end.
    """

    Warning = _errors.Warning
    Error = _errors.Error
    InterfaceError = _errors.InterfaceError
    DatabaseError = _errors.DatabaseError
    DataError = _errors.DataError
    OperationalError = _errors.OperationalError
    IntegrityError = _errors.IntegrityError
    InternalError = _errors.InternalError
    ProgrammingError = _errors.ProgrammingError
    NotSupportedError = _errors.NotSupportedError

    def __init__(self, _context: Context, _dialect: str) -> None:
        self._context: Context | None = _context
        self._dialect = _dialect
        self._cursors: weakref.WeakSet[Cursor] = weakref.WeakSet()
        self._has_changes = False

    @property
    def context(self) -> Context:
        """The context that runs the statements, for `register` and `set_config`."""
        return self._open_context()

    def cursor(self) -> Cursor:
        """Opens a cursor. Any number can be open, each with a result of its own."""
        self._open_context()
        cursor = Cursor(self)
        self._cursors.add(cursor)
        return cursor

    def execute(self, operation: str, parameters: ParameterValues = None) -> Cursor:
        """Runs a script on a new cursor, and returns that cursor."""
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[ParameterValues]) -> Cursor:
        """Runs a statement for each set of parameters on a new cursor, and returns that cursor."""
        return self.cursor().executemany(operation, seq_of_parameters)

    def commit(self) -> None:
        """Does nothing more, since each statement has committed itself."""
        self._open_context()
        self._has_changes = False

    def rollback(self) -> None:
        """Raises NotSupportedError if there was a change since the last `commit` or `rollback`."""
        had_changes = self._has_changes
        self.commit()
        if had_changes:
            raise NotSupportedError("each statement commits itself, so nothing was rolled back")

    def close(self) -> None:
        """Closes its cursors. A context or a cluster that `connect` was given stays open."""
        self._context = None
        for cursor in list(self._cursors):
            cursor.close()

    def __enter__(self) -> Self:
        self._open_context()
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _open_context(self) -> Context:
        if self._context is None:
            raise InterfaceError("the connection is closed")
        return self._context


class Cursor:
    """Runs statements, and iterates over their rows. Only one thread may use it at a time.

    A query runs as its rows are fetched, and stops when the cursor closes or runs another.
    """

    arraysize: int
    """How many rows `fetchmany` gives by default."""
    lastrowid: None
    """Rows have no ids, so it is None."""

    def __init__(self, _connection: Connection) -> None:
        self.arraysize = 1
        self.lastrowid = None
        self._connection = _connection
        self._result: Result | None = None
        self._changed_rows = -1
        self._is_closed = False

    @property
    def connection(self) -> Connection:
        """The connection that made this cursor."""
        return self._connection

    @property
    def description(self) -> list[ColumnDescription] | None:
        """PEP 249's seven items for each column, or None unless the last statement was a query.

        A type code is the type's name in SQL, such as "DECIMAL(10,2)".
        """
        return self._result.description if self._result else None

    @property
    def rowcount(self) -> int:
        """How many rows the statement wrote, or the query gave once all are fetched, or else -1."""
        return self._result.row_count if self._result else self._changed_rows

    def execute(self, operation: str, parameters: ParameterValues = None) -> Self:
        """Runs a script, as `Context.sql` does. `parameters` is a sequence or a dict."""
        context = self._start()
        kind, rows = context._run(operation, self._connection._dialect, parameters)
        if kind == ResultKind.rows:
            self._result = Result(rows)
            return self
        self._connection._has_changes = True
        if kind == ResultKind.count:
            self._changed_rows = rows.to_arrow()[0][0].as_py()
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[ParameterValues]) -> Self:
        """Runs a statement, which must not be a query, once for each set of parameters.

        If one run fails, no table of the context changes. An INSERT of VALUES writes just once.
        """
        context = self._start()
        count = context._run_for_each(operation, self._connection._dialect, seq_of_parameters)
        self._connection._has_changes = True
        self._changed_rows = -1 if count is None else count
        return self

    def fetchone(self) -> Row | None:
        """Returns the next row, or None at the end."""
        return self._open_result().next_row()

    def fetchmany(self, size: int | None = None) -> list[Row]:
        """Returns the next `size` rows, or fewer at the end."""
        most = arguments.count(self.arraysize if size is None else size, "size", least=0)
        return list(islice(iter(self._open_result().next_row, None), most))

    def fetchall(self) -> list[Row]:
        """Returns the remaining rows."""
        return list(iter(self._open_result().next_row, None))

    def fetch_record_batch(self) -> pa.RecordBatchReader:
        """Returns the remaining rows as a reader of Arrow batches."""
        result = self._open_result()
        return pa.RecordBatchReader.from_batches(result.schema, result.batches())

    def fetch_arrow_table(self) -> pa.Table:
        """Returns the remaining rows as a PyArrow table."""
        result = self._open_result()
        return pa.Table.from_batches(list(result.batches()), result.schema)

    def fetch_polars(self) -> DataFrame:
        """Returns the remaining rows as a Polars DataFrame."""
        return to_polars(self.fetch_arrow_table())

    def fetch_df(self) -> Any:
        """Returns the remaining rows as a pandas DataFrame, with the types of `to_pandas`."""
        return to_pandas(self.fetch_arrow_table())

    def setinputsizes(self, sizes: object) -> None:
        """Has no effect."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Has no effect."""

    def close(self) -> None:
        """Closes the cursor, and stops its query if that still runs."""
        self._is_closed = True
        self._drop_result()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        row = self.fetchone()
        if row is None:
            raise StopIteration
        return row

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Streams the remaining rows to other libraries."""
        return self.fetch_record_batch().__arrow_c_stream__(requested_schema)

    def __enter__(self) -> Self:
        self._check_open()
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _check_open(self) -> None:
        self._connection._open_context()
        if self._is_closed:
            raise InterfaceError("the cursor is closed")

    def _start(self) -> Context:
        self._check_open()
        self._drop_result()
        self._changed_rows = -1
        return self._connection.context

    def _drop_result(self) -> None:
        result = self._result
        self._result = None
        if result:
            self._changed_rows = result.row_count
            result.close()

    def _open_result(self) -> Result:
        self._check_open()
        if self._result is None:
            raise ProgrammingError("there are no rows to fetch: the last statement was no query")
        return self._result
