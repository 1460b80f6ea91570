"""ASOF JOIN: equalities, and one inequality between the two sides."""

from tammar import _core
from tammar._core import AsofStrategy, Expr, JoinKind, Plan
from tammar._sql.environment import Environment
from tammar._sql.ordering import column_references

# By the relation of the left time to the right one: the direction, and whether it is strict.
_MATCHES = {
    ">=": (AsofStrategy.backward, False),
    ">": (AsofStrategy.backward, True),
    "<=": (AsofStrategy.forward, False),
    "<": (AsofStrategy.forward, True),
}
MIRRORED = {">=": "<=", ">": "<", "<=": ">=", "<": ">", "=": "="}


def join_asof(
    env: Environment,
    left: Plan,
    right: Plan,
    kind: JoinKind,
    pairs: list[tuple[Expr, Expr]],
    relation: str,
) -> Plan:
    """The last pair of a left and a right value is the times, and those before it are keys."""
    columns = left.names + right.names
    left, left_names = _with_columns(env, left, [pair[0] for pair in pairs])
    right, right_names = _with_columns(env, right, [pair[1] for pair in pairs])
    joined = left.join_asof(right, left_names, right_names, *_MATCHES[relation])
    if kind is JoinKind.inner:
        joined = joined.filter([_core.call("is_not_null", [_core.column(right_names[-1])])])
    return joined.project(column_references(columns))


def _with_columns(env: Environment, plan: Plan, values: list[Expr]) -> tuple[Plan, list[str]]:
    names = [value.column_name or env.new_id("key") for value in values]
    added = [pair for pair in zip(names, values, strict=True) if pair[1].column_name is None]
    return plan.project(column_references(plan.names) + added), names
