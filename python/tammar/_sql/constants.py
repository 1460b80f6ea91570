"""Values that a query needs while it is planned."""

from typing import Any

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Plan
from tammar._sql.environment import Environment
from tammar._sql.query_translator import QueryTranslator
from tammar._sql.refusals import located
from tammar._sql.scope import Relation


def no_table() -> Relation:
    """What a SELECT without FROM reads."""
    return Relation(Plan.single_row(), [])


def evaluate(env: Environment, node: exp.Expr, as_type: pa.DataType | None = None) -> Any:
    """The Python value of an expression without columns."""
    if node.is_int and as_type == pa.int64() and abs(node.to_py()) < 2**63:
        return node.to_py()
    rows = QueryTranslator(env._replace(outer=None), no_table(), "a constant")
    value = rows.value(node)
    if as_type is not None:
        value = _core.cast(value, as_type, False)
    with located(node):
        plan = rows.plan.project([("value", value)])
    return env.statement.catalog.run(plan).column(0)[0].as_py()


def option_value(env: Environment, node: exp.Expr) -> Any:
    """As `evaluate`, but the elements of a list or struct need have no type in common."""
    if isinstance(node, exp.Placeholder):
        return env.statement.parameters.value(node)
    if isinstance(node, exp.Array):
        return [option_value(env, element) for element in node.expressions]
    if isinstance(node, exp.Struct):
        return {field.name: option_value(env, field.expression) for field in node.expressions}
    if node.is_string or node.is_int or isinstance(node, exp.Boolean | exp.Null):
        return node.to_py()
    return evaluate(env, node)
