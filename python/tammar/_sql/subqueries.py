"""Subqueries in expressions: scalar ones, EXISTS, IN, ANY and ALL."""

from typing import TYPE_CHECKING

from sqlglot import exp

from tammar import _core
from tammar._core import Expr
from tammar._sql.refusals import allow_only, fail, refuse
from tammar._sql.scope import Relation

if TYPE_CHECKING:
    from tammar._sql.query_translator import QueryTranslator

QUERIES = (exp.Query, exp.Values)
LEAVES = frozenset((exp.Column, exp.Literal, exp.DataType))
"""Most nodes are these or lie inside them, and a search for a query or a call can skip them."""

_COMPARISONS: dict[type[exp.Expr], tuple[str, str]] = {
    exp.EQ: ("=", "<>"),
    exp.NEQ: ("<>", "="),
    exp.LT: ("<", ">="),
    exp.LTE: ("<=", ">"),
    exp.GT: (">", "<="),
    exp.GTE: (">=", "<"),
}
"""Each operator and its negation."""


def is_quantified(node: exp.Expr) -> bool:
    """Whether `node` compares a value with the rows of a query or the elements of a list."""
    if type(node) in _COMPARISONS:
        return isinstance(node.expression, exp.Any | exp.All)
    if type(node) is exp.In:
        return not node.expressions or isinstance(node.expressions[0], exp.Values)
    return False


def split_conjuncts(condition: exp.Expr) -> tuple[list[exp.Expr], list[exp.Expr]]:
    """The operands of AND without a subquery, and those with one."""
    plain: list[exp.Expr] = []
    with_subqueries: list[exp.Expr] = []
    pending = [condition]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.And):
            pending += node.expression, node.this
        elif isinstance(node, exp.Paren):
            pending.append(node.this)
        else:
            (with_subqueries if has_query(node) else plain).append(node)
    return plain, with_subqueries


def has_query(root: exp.Expr) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if type(node) not in LEAVES:
            if isinstance(node, QUERIES):
                return True
            pending += node.iter_expressions()
    return False


def translate(rows: "QueryTranslator", node: exp.Expr) -> Expr:
    """Joins the subquery of `node` to `rows`, and gives the value of `node`."""
    if isinstance(node, exp.In):
        allow_only(node, ("this", "query", "field", "expressions"))
        sources = [node.args.get("query"), node.args.get("field"), *node.expressions]
        match [source for source in sources if source]:
            case [source]:
                return _any(rows, node, "=", source, _null_is_false(node))
        fail(node, "IN needs values, a list or one query")
    if comparison := _COMPARISONS.get(type(node)):
        source = node.expression.this
        if isinstance(node.expression, exp.Any):
            return _any(rows, node, comparison[0], source, _null_is_false(node))
        return _core.call("not", [_any(rows, node, comparison[1], source, False)])
    if isinstance(node, exp.Exists):
        allow_only(node, ("this",))
        query, inputs = _plan(rows, node.this)
        return rows.join_subquery(node, inputs, lambda plan: plan.join_exists(query.plan))
    if not isinstance(node, QUERIES):
        refuse(node, "ANY or ALL without a comparison")
    query, inputs = _plan(rows, node)
    _check_width(node, query, 1)
    return rows.join_subquery(node, inputs, lambda plan: plan.join_scalar(query.plan))


def _any(
    rows: "QueryTranslator", node: exp.Expr, operator: str, source: exp.Expr, null_is_false: bool
) -> Expr:
    while isinstance(source, exp.Paren):
        source = source.this
    if not isinstance(source, QUERIES):
        return _any_element(rows, node, operator, source)
    left = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
    if len(left) > 1 and operator != "=":
        refuse(node, "this comparison of several columns")
    values = [rows.operand(part) for part in left]
    query, inputs = _plan(rows, source)
    _check_width(node, query, len(values))
    tests = [
        _core.call(operator, [value, _core.column(name)])
        for value, name in zip(values, query.ids, strict=True)
    ]
    test = _core.call("and", tests) if len(tests) > 1 else tests[0]
    inputs.update(*(value.columns for value in values))
    return rows.join_subquery(
        node, inputs, lambda plan: plan.join_any(query.plan, test, null_is_false)
    )


def _any_element(rows: "QueryTranslator", node: exp.Expr, operator: str, source: exp.Expr) -> Expr:
    if isinstance(source, exp.Placeholder):
        elements = rows.env.statement.parameters.elements(source)
    elif isinstance(source, exp.Array):
        elements = [rows.translate(element) for element in source.expressions]
    else:
        elements = None
    if operator == "=" and elements:
        return _core.call("in", [rows.translate(node.this), *elements])
    if isinstance(node, exp.In):
        return _core.call("contains", [rows.translate(source), rows.translate(node.this)])
    unnest = exp.Anonymous(this="unnest", expressions=[source.copy()])
    return _any(rows, node, operator, exp.Select(expressions=[unnest]), False)


def _plan(rows: "QueryTranslator", node: exp.Expr) -> tuple[Relation, set[str]]:
    """The query at `node`, and the columns of `rows` that it refers to."""
    rows.scope.correlated = set()
    return rows.env.within(rows.scope).query(node), rows.scope.correlated


def _check_width(node: exp.Expr, query: Relation, width: int) -> None:
    if len(query.columns) != width:
        fail(node, f"the subquery gives {len(query.columns)} columns instead of {width}")


def _null_is_false(node: exp.Expr) -> bool:
    """Whether `node` reaches a condition through nothing that tells null from false."""
    parent = node.parent
    while isinstance(parent, exp.And | exp.Or | exp.Paren):
        parent = parent.parent
    return isinstance(parent, exp.Where | exp.Having | exp.Qualify | exp.Join)
