"""What differs between the databases."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from tammar._errors import TammarError
from tammar._foreign.conditions import Comparison


@dataclass(frozen=True)
class Column:
    name: str
    own_type: str
    """The type's name in the database, if the dialect needs it for comparisons."""
    type: pa.DataType
    selected: str
    """The SQL that gives its values."""
    conversion: Callable[[pa.Array], pa.Array] | None = None
    """Converts what the driver gives to `type`. Without it, a cast does."""

    def convert(self, array: pa.Array) -> pa.Array:
        return self.conversion(array) if self.conversion else array.cast(self.type)

    def one_null(self) -> pa.Array:
        """Returns a null of the type. It carries an ENUM's categories, as no empty array can."""
        if pa.types.is_dictionary(self.type):
            return self.convert(pa.nulls(1, pa.string()))
        return pa.nulls(1, self.type)


def in_sql(test: Comparison, column: str, values: list[str]) -> str:
    if test.function in ("is_null", "is_not_null"):
        return f"{column} {test.function.upper().replace('_', ' ')}"
    if test.function == "in":
        return f"{column} IN ({', '.join(values)})"
    return f"{column} {test.function} {values[0]}"


class Dialect(ABC):
    """One database. A `relation` is what follows FROM, under the name t."""

    name: str
    driver: str
    extra: str

    @abstractmethod
    def connect(self, driver: Any) -> Any:
        """Opens a connection that cannot write."""

    @abstractmethod
    def columns(self, cursor: Any, relation: str) -> list[Column]: ...

    @abstractmethod
    def estimate_rows(self, cursor: Any, relation: str) -> float: ...

    @abstractmethod
    def compare(self, column: Column, test: Comparison, values: list[Any]) -> str | None:
        """Returns SQL that holds for all rows that pass `test`, and adds its parameters to
        `values`.
        """

    @abstractmethod
    def batches(
        self, cursor: Any, columns: list[Column], select: str, values: list[Any]
    ) -> Iterator[pa.RecordBatch]:
        """Yields the rows of `select`, which lists the `selected` of each of the `columns`."""

    @abstractmethod
    def error_type(self, error: Exception) -> type[TammarError]: ...

    def scrub(self, message: str, is_connected: bool) -> str:
        """Removes secrets from the driver's `message`."""
        return message
