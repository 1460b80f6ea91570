"""Converts Python's values and types to the engine's literals and Arrow's types."""

import datetime
import decimal
import numbers
import os
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion.own_types import HUGEINT
from tammar._errors import QueryError

Types: TypeAlias = pa.Schema | Mapping[str, Any]
ParameterValues = Sequence[Any] | Mapping[str, Any] | None

MAX_DECIMAL_DIGITS = 38

_MISSING_IN_PANDAS = ("NAType", "NaTType")
_PYTHON_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
    uuid.UUID: pa.uuid(),
    datetime.date: pa.date32(),
    datetime.time: pa.time64("us"),
    datetime.datetime: pa.timestamp("us"),
}


def literal(value: Any) -> _core.Expr:
    """Returns a constant expression.

    Common values avoid pa.array, whose first call imports pandas where that is installed.
    """
    if value is None or type(value).__name__ in _MISSING_IN_PANDAS:
        return _core.literal(pa.nulls(1))
    if isinstance(value, bool):
        return _core.Expr(value)
    if isinstance(value, float):
        return _core.Expr(float(value))
    if isinstance(value, str):
        return _core.Expr(arguments.text(value, "a string"))
    if isinstance(value, int):
        return _core.number(str(int(value)))
    if isinstance(value, decimal.Decimal):
        return _core.number(f"{value:f}") if value.is_finite() else _core.Expr(float(value))
    if isinstance(value, uuid.UUID):
        return _core.cast(_core.Expr(str(value)), pa.uuid(), False)
    if type(value) is datetime.date:
        return _core.cast(_core.Expr(value.isoformat()), pa.date32(), False)
    return _core.literal(_single(value))


def parameters(values: ParameterValues) -> dict[str, _core.Expr]:
    """Converts a query's parameters to literals, by name or number. They never become SQL text."""
    if isinstance(values, str | bytes) or not isinstance(values, Sequence | Mapping | None):
        arguments.reject("params", "a list or a dict", values)
    pairs = values.items() if isinstance(values, Mapping) else enumerate(values or (), start=1)
    return {str(key): _parameter(value) for key, value in pairs}


def _parameter(value: Any) -> _core.Expr:
    if isinstance(value, list | tuple | set | frozenset | range):
        return _core.call("list_value", [_parameter(element) for element in value])
    if isinstance(value, Mapping):
        fields = [(arguments.text(name, "a field's name"), it) for name, it in value.items()]
        return _core.call("struct_pack", [_parameter(part) for field in fields for part in field])
    return literal(os.fspath(value) if isinstance(value, os.PathLike) else value)


def _single(value: Any) -> pa.Array:
    """Returns an array of the one value."""
    if isinstance(value, pa.Scalar):
        return pa.repeat(value, 1)
    if isinstance(value, bytearray | memoryview):
        return pa.array([bytes(value)])
    if isinstance(value, datetime.timedelta):
        return pa.array([_interval(value)])
    if isinstance(value, datetime.time) and value.tzinfo:
        arguments.reject("a time of day", "without a zone", value)
    if isinstance(value, datetime.datetime) and getattr(value, "nanosecond", None):
        return pa.array([value], pa.timestamp("ns", "UTC" if value.tzinfo else None))
    is_numpy_scalar = getattr(value, "ndim", None) == 0
    if is_numpy_scalar:
        try:
            return pa.array(value.reshape(1))
        except pa.ArrowException:
            arguments.reject("a NumPy value", "of a type and unit that Arrow has", value)
    if not isinstance(value, bytes | datetime.date | datetime.time | numbers.Integral):
        arguments.reject("a value", "an Expression, a number, text, a date or a time", value)
    return pa.array([value])


def _interval(value: datetime.timedelta) -> pa.MonthDayNano:
    """Gives the days and the rest the same sign.

    Python holds minus one hour as minus one day plus 23 hours, which differs where the clocks
    change.
    """
    sign, size = -1 if value.days < 0 else 1, abs(value)
    nanoseconds = arguments.nanoseconds(size - datetime.timedelta(size.days), "a time of day")
    return pa.MonthDayNano([0, sign * size.days, sign * nanoseconds])


def arrow_type(kind: Any) -> pa.DataType:
    """Takes a PyArrow, Polars or Python type, or a type's name in SQL."""
    if isinstance(kind, pa.DataType):
        return kind
    if isinstance(kind, str):
        try:
            return _core.sql_type(arguments.text(kind, "a type's name"))
        except QueryError:
            arguments.reject("a type's name", "one of SQL's, such as 'bigint' or 'double'", kind)
    if isinstance(kind, type) and kind in _PYTHON_TYPES:
        return _PYTHON_TYPES[kind]
    import polars as pl

    if not isinstance(kind, pl.DataType | pl.datatypes.DataTypeClass):
        arguments.reject("a type", "a PyArrow, Polars or Python type, or a name in SQL", kind)
    if kind in (pl.Int128, pl.UInt128):
        return HUGEINT
    if isinstance(kind, pl.Enum):
        return _core.enum_type(kind.categories.to_list())
    return pl.Series(dtype=kind).to_arrow().type


def arrow_schema(schema: Any, what: str) -> pa.Schema:
    """Takes a PyArrow schema, or a dict from names to what `arrow_type` takes."""
    if isinstance(schema, pa.Schema):
        return schema
    fields = arguments.mapping(schema, what).items()
    return pa.schema(
        [(arguments.text(name, f"a name in {what}"), arrow_type(kind)) for name, kind in fields]
    )
