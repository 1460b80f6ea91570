"""What the classes that give a DataStream its methods have in common.

Most methods return a DataStream, and some an OrderedStream, which derives from it. The classes that
define the methods lie below both, so they are generic in the two types, and build their results
through `_wrap` and `_wrap_ordered`:

    StreamBase
      <- TransformMethods, RelationalMethods, AggregateMethods, ResultMethods, WriteMethods
        <- DataStream
          <- OrderedStream

The other modules of this package work on the engine's streams, and know none of these classes.
"""

from abc import ABC, abstractmethod
from typing import Any, Generic, Self, TypeVar, cast

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._expressions.expression import Expression
from tammar._lakes.table import LakeTable

DataStreamT = TypeVar("DataStreamT")
OrderedStreamT = TypeVar("OrderedStreamT")


class StreamBase(ABC, Generic[DataStreamT, OrderedStreamT]):
    """Holds one of the engine's streams, and the context that runs it."""

    __iter__ = None  # Python would otherwise iterate by calling __getitem__ with 0, 1, 2...

    def __init__(self, _context: _core.Context, _native: _core.DataStream) -> None:
        self._context = _context
        self._native = _native
        self._lake: LakeTable | None = None  # Set if the stream is all of that table.

    @property
    def schema(self) -> list[str]:
        """The names of the columns."""
        return self._native.columns()

    @property
    def arrow_schema(self) -> pa.Schema:
        """The names and types of the columns, as a PyArrow schema.

        A column whose type depends on your code, which has not run yet, has the null type.
        """
        return self._native.schema()

    def __getitem__(self, name: str) -> Expression:
        """Returns the column of this name, as an Expression."""
        return Expression(self._native.column(arguments.text(name, "a column's name")))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @abstractmethod
    def _wrap(self, result: _core.DataStream) -> DataStreamT:
        """Returns `result` as an OrderedStream if it has an order, and else as a DataStream."""

    @abstractmethod
    def _wrap_ordered(self, result: _core.DataStream) -> OrderedStreamT:
        """Returns `result`, which has an order, as an OrderedStream."""

    def _wrap_alike(self, result: _core.DataStream) -> Self:
        """Wraps the result of a method that keeps this stream's order, unless it aggregates."""
        return cast("Self", self._wrap(result))

    def _names(self, names: object, what: str) -> list[str]:
        return arguments.names(names, what, self.schema)

    def _required(self, columns: Names | None) -> list[str]:
        return [] if columns is None else self._names(columns, "required_columns")


AnyStream = StreamBase[Any, Any]


def checked_stream(value: object, what: str) -> AnyStream:
    if not isinstance(value, StreamBase):
        arguments.reject(what, "of type DataStream", value)
    return value
