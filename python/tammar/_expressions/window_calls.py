"""Builds the engine's window functions: see src/plan/window_calls.h."""

from dataclasses import dataclass, replace
from typing import Any

from tammar import _core
from tammar._conversion.literals import literal

Bound = tuple[str, Any]
UNBOUNDED: Bound = ("unbounded", None)
CURRENT: Bound = ("current", None)


def call(function: str, *values: Any) -> _core.Expr:
    return _core.call(
        function, [it if isinstance(it, _core.Expr) else literal(it) for it in values]
    )


def aggregate(function: str, *values: Any, distinct: bool = False) -> _core.Expr:
    natives = [it if isinstance(it, _core.Expr) else literal(it) for it in values]
    return _core.aggregate(function, natives, distinct)


def only_where(condition: _core.Expr, value: _core.Expr) -> _core.Expr:
    return call("case", condition, value, None)


def over(
    value: _core.Expr, keys: list[_core.Expr], order: list[_core.Expr], descending: bool = False
) -> _core.Expr:
    sort_keys = [call("sort_key", key, descending, False) for key in order]
    return call("over", value, call("partition_by", *keys), call("order_by", *sort_keys))


@dataclass(frozen=True)
class Frame:
    """By default, the rows so far. Called, it gives a function of the rows in it."""

    start: Bound = UNBOUNDED
    end: Bound = CURRENT
    unit: str = "rows"
    exclusion: str = "none"
    ignores_nulls: bool = False

    def __call__(self, function: str, *values: Any) -> _core.Expr:
        parts = (self.unit, *self.start, *self.end, self.exclusion, self.ignores_nulls)
        return call("frame", aggregate(function, *values), *parts)

    def of_values(self) -> "Frame":
        return replace(self, ignores_nulls=True)


SO_FAR = Frame()
FROM_HERE = Frame(CURRENT, UNBOUNDED)
UP_TO_PEERS = Frame(unit="range")
