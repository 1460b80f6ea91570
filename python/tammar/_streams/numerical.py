"""The arguments of DataStream's numerical methods."""

from collections.abc import Mapping
from typing import Any

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion.dataframes import is_instance
from tammar._errors import QueryError
from tammar._expressions.base import native
from tammar._expressions.expression import Expression


def reals(values: object, what: str) -> list[float]:
    listed = [arguments.real(value, f"each of {what}") for value in arguments.items(values)]
    if not listed:
        arguments.reject(what, "at least one number", values)
    return listed


def bounds(columns: Mapping[str, tuple[Any, Any]]) -> dict[str, _core.Bounds]:
    result = {}
    for name, pair in arguments.mapping(columns, "columns").items():
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        values = [_only_value(end) for end in pair] if is_pair else []
        if not is_pair or _is_reversed(*values):
            arguments.reject(f"the bounds of {name!r}", "a pair (low, high)", pair)
        ends = (None if end is None else native(end) for end in values)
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


def _only_value(bound: Any) -> Any:
    if not is_instance(bound, "polars", "Series"):
        return bound
    if len(bound) != 1:
        raise QueryError(f"a Series that is a bound must have one value, not {len(bound)}")
    return bound.item()


def _is_reversed(low: Any, high: Any) -> bool:
    if isinstance(low, Expression) or isinstance(high, Expression):
        return False
    try:
        return bool(low > high)
    except TypeError:
        return False
