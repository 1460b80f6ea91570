"""The conditions that a scan offers to a library, and their translation into its own terms.

The engine filters the rows again. So a translation may keep more rows than its condition does, but
never fewer, and what a library might see otherwise is left out.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")

Offered = Sequence[tuple[str, str, Sequence[pa.Table], Any]]
"""The conditions as src/bindings/foreign.cc gives them: function, column, values and operands."""


@dataclass(frozen=True)
class Comparison:
    function: str
    """One of = <> < <= > >= in is_null is_not_null."""
    column: str
    values: list[Any]
    """The constants, of the column's type."""


def translated(
    offered: Offered,
    compare: Callable[[Comparison], T | None],
    combine: Callable[[str, list[T]], T],
    connective: str = "and",
) -> T | None:
    """Translates the conditions, or returns None to keep all rows.

    `compare` translates one, or returns None. `combine` joins translations by "and" or "or".
    """
    operands = []
    for function, column, cells, inner in offered:
        if function in ("and", "or"):
            operand = translated(inner, compare, combine, function)
        else:
            values = _plain_values(function, (cell[0][0] for cell in cells))
            operand = None if values is None else compare(Comparison(function, column, values))
        if operand is not None:
            operands.append(operand)
        elif connective == "or":
            return None
    return combine(connective, operands) if operands else None


def _plain_values(function: str, scalars: Iterable[pa.Scalar]) -> list[Any] | None:
    """Returns the values if Python holds each exactly and all libraries compare it alike."""
    values = []
    for scalar in scalars:
        if not _is_plain(scalar.type):
            return None
        try:
            value = scalar.as_py()
        except (OverflowError, ValueError):
            return None  # An infinite date is such a value.
        # NaN is the highest number here, and elsewhere no number at all.
        if isinstance(value, float) and not (math.isfinite(value) and function in ("=", "<", "<=")):
            return None
        values.append(value)
    return values


def _is_plain(kind: pa.DataType) -> bool:
    if pa.types.is_timestamp(kind):
        # Python compares the times of other zones by their clocks.
        return bool(kind.unit != "ns" and kind.tz in (None, "UTC"))
    is_number = pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    return is_number or kind in (pa.bool_(), pa.float64(), pa.string(), pa.date32())
