"""The values that are given beside a query. They become literals, and never SQL text."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import exp

from tammar import _arguments as arguments
from tammar import _core
from tammar._core import Expr
from tammar._errors import QueryError
from tammar._literals import literal
from tammar._sql.refusals import fail, located, refuse

ParameterValues = Sequence[Any] | Mapping[str, Any] | None
_COLLECTIONS = (list, tuple, set, frozenset, range)


class Parameters:
    def __init__(self, placeholders: list[exp.Placeholder], values: ParameterValues) -> None:
        """Fails unless each placeholder has a value, and each value a placeholder."""
        if isinstance(values, str | bytes) or not isinstance(values, Sequence | Mapping | None):
            arguments.reject("params", "a list or a dict", values)
        pairs = values.items() if isinstance(values, Mapping) else enumerate(values or (), start=1)
        self._values = {str(key): value for key, value in pairs}
        for node in placeholders:
            if node.name not in self._values:
                fail(node, "params has no value for the parameter")
        used = {node.name for node in placeholders}
        if unused := [f"${key}" for key in self._values if key not in used]:
            raise QueryError(f"params has a value for {', '.join(unused)}, which the query lacks")

    def value(self, node: exp.Expr) -> Any:
        if not isinstance(node, exp.Placeholder):
            refuse(node, "this kind of parameter")
        return self._values[node.name]

    def literal(self, node: exp.Expr) -> Expr:
        with located(node):
            return _literal(self.value(node))

    def elements(self, node: exp.Placeholder) -> list[Expr] | None:
        """The literals of a parameter that is a collection."""
        value = self.value(node)
        if not isinstance(value, _COLLECTIONS):
            return None
        with located(node):
            return [_literal(element) for element in value]


def _literal(value: Any) -> Expr:
    if isinstance(value, _COLLECTIONS):
        return _core.call("list_value", [_literal(element) for element in value])
    return literal(value)
