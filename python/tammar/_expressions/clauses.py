"""Converts the arguments that streams and executors share: join keys, sort keys and aggregates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._errors import QueryError
from tammar._expressions.expression import Expression, col

Column = str | Expression
Columns = Column | Iterable[Column]
Flags = bool | Sequence[bool]
Ordering = Sequence[str | tuple[str, str]]
Aggregations = Mapping[str, str | Sequence[str]] | Expression | Sequence[Expression]
NamedResults = Mapping[str, str | Expression] | Expression | Sequence[Expression]


def column(value: object) -> _core.Expr:
    if not isinstance(value, str | Expression):
        arguments.reject("a column", "a name or a Tammar Expression", value)
    return (col(value) if isinstance(value, str) else value)._native


def named_values(values: object, named: Mapping[str, Any], what: str) -> dict[str, Any]:
    """Merges a dict or a list of Expressions with keywords, into a dict by name."""
    if isinstance(values, Mapping):
        pairs = list(values.items())
    else:
        listed = arguments.items(values)
        if not all(isinstance(value, Expression) for value in listed):
            arguments.reject(what, "a dict, or a list of Expressions", values)
        pairs = [(value._native.name(), value) for value in listed]
    result: dict[str, Any] = {}
    for name, value in [*pairs, *named.items()]:
        if arguments.text(name, f"a name in {what}") in result:
            raise QueryError(f"column '{name}' occurs twice")
        result[name] = value
    return result


def named_results(
    results: object, columns: Sequence[str] | None, context: _core.Context | None
) -> list[_core.Expr]:
    """Is like `named_values` for aggregates, each of which may be SQL text."""
    named = []
    for name, value in named_values(results, {}, "the aggregations").items():
        parsed = expressions(value) or select_list(value, columns, context)
        if len(parsed) != 1:
            arguments.reject(f"the aggregate '{name}'", "one expression", value)
        named.append(parsed[0].alias(name))
    return named


def join_on(
    on: Names | None, left_on: Names | None, right_on: Names | None, how: str, suffix: str
) -> _core.JoinOn:
    if (left_on is None) != (right_on is None) or (on is not None and left_on is not None):
        raise QueryError("a join takes either `on`, or a list of keys for each of its two sides")
    if on is not None:
        left_on = right_on = arguments.names(on, "the join keys")
    left = [] if left_on is None else arguments.names(left_on, "the join keys")
    right = [] if right_on is None else arguments.names(right_on, "the join keys")
    if left and not right:
        raise QueryError("a join needs as many left keys as right ones")
    kind = _core.JoinType[arguments.choice(how, _core.JoinType.__members__, "how")]
    return _core.JoinOn(left, right, kind, arguments.text(suffix, "suffix"))


def sort_keys(columns: object, descending: object, nulls_last: object) -> list[_core.OrderBy]:
    keys = [column(key) for key in arguments.sequence(columns, "the keys of a sort")]
    if isinstance(descending, str | Expression):
        raise QueryError("descending must be True or False; several keys of a sort go in a list")
    down = _flags(False if descending is None else descending, len(keys), "descending")
    last = _flags(nulls_last, len(keys), "nulls_last")
    return [_core.OrderBy(keys[i], down[i], not last[i]) for i in range(len(keys))]


def ordering(order: Ordering | None) -> list[_core.OrderBy]:
    """Converts names, and pairs of a name and "asc" or "desc", to sort keys."""
    keys = []
    for key in [] if order is None else arguments.sequence(order, "the keys of a sort"):
        is_pair = isinstance(key, tuple | list) and len(key) == 2
        name, direction = key if is_pair else (key, "asc")
        descends = arguments.choice(direction, ("asc", "desc"), "a direction") == "desc"
        keys.append(_core.OrderBy(column(name), descends, False))
    return keys


def aggregates(aggregations: Aggregations, context: _core.Context) -> list[_core.Expr]:
    results = expressions(aggregations)
    if results is not None:
        return results
    return [
        _aggregate_of(arguments.text(name, "a column's name"), operation, context)
        for name, operations in arguments.mapping(aggregations, "aggregations").items()
        for operation in arguments.names(operations, "the operations")
    ]


def all_aggregates(
    aggregations: Aggregations | None,
    named: Mapping[str, Any],
    columns: Sequence[str],
    context: _core.Context,
) -> list[_core.Expr]:
    listed = [] if aggregations is None else aggregates(aggregations, context)
    return listed + named_results(named, columns, context)


def expressions(value: object) -> list[_core.Expr] | None:
    """Converts an Expression or a list of them. Returns None for anything else."""
    items: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    if not items or not all(isinstance(item, Expression) for item in items):
        return None
    return [item._native for item in items]


def select_list(
    text: object, columns: Sequence[str] | None, context: _core.Context | None = None
) -> list[_core.Expr]:
    names = _core.snippet_names(columns, context)
    return _core.select_list(arguments.text(text, "a select list"), names)


def _aggregate_of(name: str, operation: str, context: _core.Context) -> _core.Expr:
    call = None if name == "*" else context.call_registered(operation.lower(), _core.column(name))
    if call is None:
        return _core.summary(name, operation)
    return call.alias(f"{name}_{operation}")


def _flags(value: object, keys: int, what: str) -> list[bool]:
    if isinstance(value, bool):
        return [value] * keys
    flags = [arguments.flag(flag, what) for flag in arguments.sequence(value, what)]
    if len(flags) != keys:
        arguments.reject(what, f"one bool, or a list of {keys}", value)
    return flags
