"""What the classes that give an Expression its methods have in common.

Every method returns an Expression, yet the classes that define them lie below that class, which
derives from some and hands out the others. So they are generic in the type of their results, and
build those through `_wrap`.
"""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from tammar import _core
from tammar._conversion.literals import literal

ExpressionT = TypeVar("ExpressionT")


class ExpressionBase(ABC, Generic[ExpressionT]):
    """Holds one of the engine's expressions."""

    def __init__(self, _native: _core.Expr) -> None:
        self._native = _native

    @abstractmethod
    def _wrap(self, value: _core.Expr) -> ExpressionT:
        """Returns `value` as an Expression."""

    def _named_alike(self, value: _core.Expr) -> ExpressionT:
        """Returns `value` as an Expression with the name of this one, as Polars' methods do."""
        return self._wrap(value.alias(self._native.name()))

    def _apply(self, function: str, *values: Any) -> ExpressionT:
        """Calls a function on this expression and `values`. The result keeps this one's name."""
        return self._named_alike(call(function, self, *values))

    def _apply_as_sql(self, function: str, *values: Any) -> ExpressionT:
        """Is like `_apply`, but the result is named by its SQL text, as in Quokka."""
        return self._wrap(call(function, self, *values))


def native(value: Any) -> _core.Expr:
    """Returns the engine's form of an Expression, or of a Python value as a literal."""
    if isinstance(value, _core.Expr):
        return value
    return value._native if isinstance(value, ExpressionBase) else literal(value)


def call(function: str, *values: Any) -> _core.Expr:
    return _core.call(function, [native(value) for value in values])


def only_where(condition: Any, value: Any) -> _core.Expr:
    """Returns an expression that is `value` where `condition` holds, and null elsewhere."""
    return call("case", condition, value, None)
