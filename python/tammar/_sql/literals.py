"""Constants, typed as DuckDB types them.

They are built from bytes because pa.array and pa.scalar import pandas where it is installed, which
takes longer than most queries.
"""

import struct
import sys

import pyarrow as pa

from tammar import _core
from tammar._sql.types import HUGEINT, MAX_DECIMAL_DIGITS


def null() -> _core.Expr:
    return _core.literal(pa.nulls(1))


def boolean(value: bool) -> _core.Expr:
    return _from_bytes(pa.bool_(), bytes([value]))


def string(value: str) -> _core.Expr:
    data = value.encode()
    return _from_bytes(pa.string(), struct.pack("2i", 0, len(data)), data)


def number(text: str) -> _core.Expr:
    """The number that `text` spells, with or without a sign. Raises ValueError if it is none."""
    whole, point, fraction = text.removeprefix("-").partition(".")
    digits = whole + fraction
    if not digits.isdecimal() or len(digits if point else whole.lstrip("0")) > MAX_DECIMAL_DIGITS:
        return _from_bytes(pa.float64(), struct.pack("d", float(text)))
    unscaled = int(text.replace(".", ""))
    if point:
        exact = pa.decimal128(len(digits), len(fraction))
    elif abs(unscaled) < 2**31:
        exact = pa.int32()
    else:
        exact = pa.int64() if -(2**63) <= unscaled < 2**63 else HUGEINT
    return _from_bytes(exact, unscaled.to_bytes(exact.byte_width, sys.byteorder, signed=True))


def _from_bytes(arrow_type: pa.DataType, *buffers: bytes) -> _core.Expr:
    return _core.literal(pa.Array.from_buffers(arrow_type, 1, [None, *map(pa.py_buffer, buffers)]))
