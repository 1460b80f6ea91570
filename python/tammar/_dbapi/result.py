"""The rows of a query, which a cursor hands out as tuples or as Arrow."""

import datetime
from collections import deque
from collections.abc import Generator
from typing import Any

import pyarrow as pa

from tammar import _core
from tammar._conversion.dataframes import holds
from tammar._dbapi.types import describe
from tammar._errors import DataError, InterfaceError
from tammar._streams import running
from tammar._streams.stream import DataStream

Row = tuple[Any, ...]

_ROWS_AT_ONCE = 2048
"""How many rows become Python's values together. A tuple is far larger than its Arrow form."""


class Result:
    """Runs the query up to its first rows, and then only as fast as they are fetched."""

    def __init__(self, stream: DataStream) -> None:
        sql_types = _core.sql_type_names(stream._native)
        self._tables = _tables_of(stream, sql_types)
        first = next(self._tables, stream.arrow_schema.empty_table())
        self._waiting: deque[pa.RecordBatch] = deque()
        """The rows that have arrived, and are neither fetched nor converted. No batch is empty."""
        self._converted: deque[Row] = deque()
        """The rows before those, already as tuples. They are the last rows of `_origin`."""
        self._origin = pa.record_batch({})
        self._arrived = 0
        self._failure: BaseException | None = None
        self.schema: pa.Schema = first.schema
        self.description = list(map(describe, self.schema, sql_types))
        self.row_count = -1
        self._receive(first)

    def next_row(self) -> Row | None:
        if not self._converted and self._has_more():
            self._origin = self._waiting[0].slice(0, _ROWS_AT_ONCE)
            self._converted.extend(_tuples(self._origin))
            rest = self._waiting.popleft().slice(self._origin.num_rows)
            if rest.num_rows:
                self._waiting.appendleft(rest)
        return self._converted.popleft() if self._converted else None

    def batches(self) -> Generator[pa.RecordBatch, None, None]:
        """Yields the remaining rows one batch at a time, so that other fetches can come between."""
        while self._converted or self._has_more():
            if self._converted:
                fetched = self._origin.num_rows - len(self._converted)
                self._waiting.appendleft(self._origin.slice(fetched))
                self._converted.clear()
            yield self._waiting.popleft()

    def close(self) -> None:
        """Stops the query. A reader of the batches then fails, unless it has had them all."""
        self._tables.close()
        if self.row_count < 0:
            self._failure = InterfaceError("the cursor was closed, or has run another statement")

    def _has_more(self) -> bool:
        while not self._waiting:
            # A failed generator just ends, which would pass for the end of the result.
            if self._failure is not None:
                raise self._failure
            try:
                self._receive(next(self._tables))
            except StopIteration:
                self.row_count = self._arrived
                return False
            except BaseException as failure:
                self._failure = failure
                raise
        return True

    def _receive(self, table: pa.Table) -> None:
        self._waiting.extend(batch for batch in table.to_batches() if batch.num_rows)
        self._arrived += table.num_rows


def _tables_of(stream: DataStream, sql_types: list[str]) -> Generator[pa.Table, None, None]:
    # Only a whole result can tell whether a HUGEINT needs more than 64 bits.
    if any("HUGEINT" in name for name in sql_types):
        yield stream.to_arrow()
    else:
        yield from running.tables(stream._context, stream._native)


def _tuples(batch: pa.RecordBatch) -> list[Row]:
    return list(zip(*map(_values, batch.column_names, batch.columns), strict=True))


def _values(name: str, column: pa.Array) -> list[Any]:
    try:
        values: list[Any] = column.to_pylist()
        has_intervals = holds(column.type, pa.types.is_interval)
        return list(map(_with_timedeltas, values)) if has_intervals else values
    except (OverflowError, ValueError) as error:
        raise DataError(
            f"column '{name}' has a value that Python's types cannot hold ({error}); "
            "cast it to VARCHAR, or call fetch_arrow_table"
        ) from error


def _with_timedeltas(value: Any) -> Any:
    """Replaces each interval in `value`, at any depth, unless a timedelta cannot hold it."""
    if isinstance(value, pa.MonthDayNano):
        if value.months or value.nanoseconds % 1000:
            return value
        return datetime.timedelta(value.days, microseconds=value.nanoseconds // 1000)
    if isinstance(value, list | tuple):  # A map's entries are tuples.
        return type(value)(map(_with_timedeltas, value))
    if isinstance(value, dict):
        return {name: _with_timedeltas(member) for name, member in value.items()}
    return value
