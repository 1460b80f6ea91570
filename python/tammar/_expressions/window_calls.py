"""Builds the engine's window functions: see src/plan/window_calls.h."""

from dataclasses import dataclass, replace
from typing import Any

from tammar import _core
from tammar._expressions.base import call, native

Bound = tuple[str, Any]
UNBOUNDED: Bound = ("unbounded", None)
CURRENT: Bound = ("current", None)


def aggregate(function: str, *values: Any, distinct: bool = False) -> _core.Expr:
    return _core.aggregate(function, [native(value) for value in values], distinct)


def over(
    value: _core.Expr, keys: list[_core.Expr], order: list[_core.Expr], descending: bool = False
) -> _core.Expr:
    sort_keys = [call("sort_key", key, descending, False) for key in order]
    return call("over", value, call("partition_by", *keys), call("order_by", *sort_keys))


@dataclass(frozen=True)
class Frame:
    """A window frame, by default the rows so far. Calling it applies a window function over it."""

    start: Bound = UNBOUNDED
    end: Bound = CURRENT
    unit: str = "rows"
    exclusion: str = "none"
    ignores_nulls: bool = False

    def __call__(self, function: str, *values: Any) -> _core.Expr:
        options = (self.unit, *self.start, *self.end, self.exclusion, self.ignores_nulls)
        return call("frame", aggregate(function, *values), *options)

    def ignoring_nulls(self) -> "Frame":
        return replace(self, ignores_nulls=True)


SO_FAR = Frame()
FROM_HERE = Frame(CURRENT, UNBOUNDED)
UP_TO_PEERS = Frame(unit="range")
