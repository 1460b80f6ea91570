"""PEP 249's type objects and constructors, and the description of a result's columns."""

import datetime
import re
from typing import NamedTuple

import pyarrow as pa


class TypeGroup:
    """A group of SQL types. It compares equal to the type code of each of them."""

    def __init__(self, name: str, pattern: str) -> None:
        self._name = name
        self._pattern = re.compile(pattern, re.DOTALL)

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and bool(self._pattern.fullmatch(other)))

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"tammar.{self._name}"


STRING = TypeGroup("STRING", r"VARCHAR|JSON|ENUM\(.*\)")
BINARY = TypeGroup("BINARY", r"BLOB")
NUMBER = TypeGroup("NUMBER", r"U?((TINY|SMALL|BIG|HUGE)INT|INTEGER)|FLOAT|DOUBLE|DECIMAL\([\d,]+\)")
DATETIME = TypeGroup("DATETIME", r"DATE|INTERVAL|(TIME|DURATION)\w*( WITH TIME ZONE)?")
ROWID = TypeGroup("ROWID", r"(?!)")  # No column is a row's id.


class ColumnDescription(NamedTuple):
    name: str
    type_code: str
    display_size: None
    internal_size: int | None
    precision: int | None
    scale: int | None
    null_ok: None


def describe(field: pa.Field, sql_type: str) -> ColumnDescription:
    kind = field.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    size = kind.byte_width if is_number else None
    precision, scale = (kind.precision, kind.scale) if pa.types.is_decimal(kind) else (None, None)
    return ColumnDescription(field.name, sql_type, None, size, precision, scale, None)


def Date(year: int, month: int, day: int) -> datetime.date:
    """Makes a parameter of the type DATE."""
    return datetime.date(year, month, day)


def Time(hour: int, minute: int, second: int) -> datetime.time:
    """Makes a parameter of the type TIME."""
    return datetime.time(hour, minute, second)


def Timestamp(
    year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0
) -> datetime.datetime:
    """Makes a parameter of the type TIMESTAMP."""
    return datetime.datetime(year, month, day, hour, minute, second)


def DateFromTicks(ticks: float) -> datetime.date:
    """Returns the local date at `ticks` seconds after 1970 began."""
    return TimestampFromTicks(ticks).date()


def TimeFromTicks(ticks: float) -> datetime.time:
    """Returns the local time of day at `ticks` seconds after 1970 began."""
    return TimestampFromTicks(ticks).time()


def TimestampFromTicks(ticks: float) -> datetime.datetime:
    """Returns the local date and time at `ticks` seconds after 1970 began."""
    return datetime.datetime.fromtimestamp(ticks)


def Binary(string: bytes | bytearray | memoryview) -> bytes:
    """Makes a parameter of the type BLOB."""
    return memoryview(string).tobytes()
