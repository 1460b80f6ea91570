"""The arguments of DataStream's numerical methods."""

import numbers
from collections.abc import Mapping
from typing import Any

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import QueryError
from tammar._expression import Expression, native


def real(value: object, what: str) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        arguments.reject(what, "a number", value)
    return float(value)


def reals(values: object, what: str) -> list[float]:
    listed = [real(value, f"each of {what}") for value in arguments.items(values)]
    if not listed:
        arguments.reject(what, "at least one number", values)
    return listed


def bounds(columns: Mapping[str, tuple[Any, Any]]) -> dict[str, _core.Bounds]:
    result = {}
    for name, pair in arguments.mapping(columns, "columns").items():
        if not isinstance(pair, tuple | list) or len(pair) != 2 or _is_reversed(*pair):
            arguments.reject(f"the bounds of {name!r}", "a pair (low, high)", pair)
        ends = (None if end is None else native(end) for end in pair)
        result[arguments.text(name, "a column's name")] = _core.Bounds(*ends)
    return result


def vector_join_on(
    both: str | None, left: str | None, right: str | None, k: int, suffix: str, probe_side: str
) -> _core.VectorJoinOn:
    if (left is None) != (right is None) or (both is None) == (left is None):
        raise QueryError("give either vec_column, or vec_column_left and vec_column_right")
    return _core.VectorJoinOn(
        arguments.text(left if both is None else both, "a column's name"),
        arguments.text(right if both is None else both, "a column's name"),
        arguments.count(k, "k", least=1),
        arguments.text(suffix, "suffix"),
        arguments.choice(probe_side, ("left", "right"), "probe_side") == "left",
    )


def _is_reversed(low: Any, high: Any) -> bool:
    if isinstance(low, Expression) or isinstance(high, Expression):
        return False
    try:
        return bool(low > high)
    except TypeError:
        return False
