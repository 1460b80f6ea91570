"""UNION, INTERSECT and EXCEPT."""

from sqlglot import exp

from tammar import _core
from tammar._core import JoinKind, Plan
from tammar._sql.environment import Environment
from tammar._sql.literals import null
from tammar._sql.ordering import MODIFIERS, column_references
from tammar._sql.refusals import allow_only, fail, refuse
from tammar._sql.scope import Column, Relation
from tammar._sql.windows import numbered

_PARTS = ("this", "expression", "distinct")


def plan_set_operation(env: Environment, node: exp.SetOperation) -> Relation:
    allow_only(node, (*_PARTS, "by_name", "with_", *MODIFIERS))
    inputs = [env.query(operand) for operand in _operands(node)]
    if node.args.get("by_name"):
        if not isinstance(node, exp.Union):
            refuse(node, f"{node.key.upper()} BY NAME")
        inputs = _aligned_by_name(env, inputs, node)
    first = inputs[0]
    if widths := {len(other.columns) for other in inputs} - {len(first.columns)}:
        counts = f"{len(first.columns)} and {widths.pop()}"
        fail(node, f"the sides of {node.key.upper()} have {counts} columns")
    columns = [Column(name, env.new_id(name)) for name in first.names]
    ids = [column.id for column in columns]
    plan = Plan.union([relation.plan.rename(ids) for relation in inputs])
    is_distinct = bool(node.args.get("distinct"))
    if not isinstance(node, exp.Union):
        # The union has cast its inputs to their common types.
        left, right = plan.inputs
        kind = JoinKind.semi if isinstance(node, exp.Intersect) else JoinKind.anti
        right = env.instance(right, first.names).plan
        plan = _matching(left, right, kind) if is_distinct else _counted(env, left, right, kind)
    if is_distinct:
        plan = plan.aggregate(column_references(ids), [])
    return Relation(plan, columns)


def _operands(node: exp.SetOperation) -> list[exp.Expr]:
    """A chain of unions, which is as deep as it is long, becomes one."""
    operands = [node.expression]
    left = node.this
    while (
        isinstance(node, exp.Union)
        and isinstance(left, exp.Union)
        and not node.args.get("by_name")
        and (node.args.get("distinct") or not left.args.get("distinct"))
        and all(key in _PARTS for key, part in left.args.items() if part)
    ):
        operands.append(left.expression)
        left = left.this
    return [left, *reversed(operands)]


def _aligned_by_name(env: Environment, inputs: list[Relation], node: exp.Expr) -> list[Relation]:
    names: dict[str, str] = {}
    for relation in inputs:
        for name in relation.names:
            names.setdefault(name.lower(), name)
    columns = [Column(name, env.new_id(name)) for name in names.values()]
    aligned = []
    for relation in inputs:
        own = {column.name.lower(): _core.column(column.id) for column in relation.columns}
        if len(own) < len(relation.columns):
            fail(node, "UNION BY NAME needs each side's names to differ")
        outputs = [(column.id, own.get(column.name.lower(), null())) for column in columns]
        aligned.append(Relation(relation.plan.project(outputs), columns))
    return aligned


def _matching(left: Plan, right: Plan, kind: JoinKind) -> Plan:
    conditions = [
        _core.call("is_not_distinct_from", [_core.column(one), _core.column(other)])
        for one, other in zip(left.names, right.names, strict=True)
    ]
    return left.join(right, kind, conditions)


def _counted(env: Environment, left: Plan, right: Plan, kind: JoinKind) -> Plan:
    """With ALL, the nth copy of a row matches only the nth copy on the other side."""
    one, other = (
        numbered(side, env.new_id("copy"), [_core.column(name) for name in side.names])
        for side in (left, right)
    )
    return _matching(one, other, kind).project(column_references(left.names))
