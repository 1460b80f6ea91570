"""Plans a query of any kind."""

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Plan
from tammar._sql.constants import no_table
from tammar._sql.environment import Environment
from tammar._sql.literals import null, string
from tammar._sql.naming import default_name, unique_names
from tammar._sql.ordering import MODIFIERS, finish
from tammar._sql.pivot import pivoted
from tammar._sql.query_translator import Item, QueryTranslator
from tammar._sql.refusals import allow_only, fail, located, refuse
from tammar._sql.scope import Column, Relation
from tammar._sql.select import plan_select
from tammar._sql.set_operations import plan_set_operation
from tammar._sql.tables import renamed_columns, table

_DESCRIPTION = ["column_name", "column_type", "null", "key", "default", "extra"]


def plan_query(env: Environment, node: exp.Expr) -> Relation:
    """The plan has just the query's columns. Their names may repeat."""
    with located(node):
        if clause := node.args.get("with_"):
            env = _with_ctes(env, clause)
        if isinstance(node, exp.Select):
            return plan_select(env, node)
        relation = _unordered(env, node)
        if any(map(node.args.get, MODIFIERS)):
            return _ordered(env, relation, node)
        return relation


def _with_ctes(env: Environment, clause: exp.With) -> Environment:
    allow_only(clause, ("expressions", "recursive"))
    own: dict[str, Relation] = {}
    inherited = env.ctes
    for cte in clause.expressions:
        # MATERIALIZED is a hint that changes no result.
        allow_only(cte, ("this", "alias", "materialized"))
        name, alias = cte.alias.lower(), cte.args["alias"]
        if name in own:
            fail(alias, "WITH defines the name twice")
        if clause.recursive and any(it.name.lower() == name for it in cte.find_all(exp.Table)):
            refuse(alias, "WITH RECURSIVE")
        own[name] = renamed_columns(env.query(cte.this), alias.columns)
        env = env._replace(ctes={**inherited, **own})
    return env


def _unordered(env: Environment, node: exp.Expr) -> Relation:
    # What stands in FROM has its alias and pivots applied there.
    outside = ("with_", "alias", "pivots", "joins") if _is_in_from(node) else ("with_",)
    match node:
        case exp.Subquery():
            allow_only(node, ("this", *outside, *MODIFIERS))
            return env.query(node.this)
        case exp.SetOperation():
            return plan_set_operation(env, node)
        case exp.Values():
            allow_only(node, ("expressions", *outside, *MODIFIERS))
            return _values(env, node)
        case exp.Pivot():
            return pivoted(env, table(env, node.this), node)
        case exp.Describe():
            return _describe(env, node)
    refuse(node)


def _is_in_from(node: exp.Expr) -> bool:
    return isinstance(
        node.parent,
        exp.From | exp.Join | exp.Lateral | exp.Pivot | exp.Describe | exp.MatchRecognize,
    ) or (isinstance(node.parent, exp.Subquery) and bool(node.args.get("joins")))


def _ordered(env: Environment, relation: Relation, node: exp.Expr) -> Relation:
    names = unique_names(relation.names)
    columns = [Column(*pair) for pair in zip(names, relation.ids, strict=True)]
    rows = QueryTranslator(env, Relation(relation.plan, columns), "ORDER BY")
    items = [Item(column.name, _core.column(column.id)) for column in columns]
    if isinstance(node, exp.SetOperation) and (order := node.args.get("order")):
        # A key can repeat the text of an output, whose tables are no longer in sight.
        for key in order.expressions:
            name = key.this.name if isinstance(key.this, exp.Column) else default_name(key.this)
            if not key.this.is_int and (found := rows.scope.find([name])[0]):
                rows.bind(key.this, _core.column(found[0].id))
    with rows.locating():
        return finish(rows, node, items)


def _values(env: Environment, node: exp.Values) -> Relation:
    width = len(node.expressions[0].expressions)
    for row in node.expressions:
        if not isinstance(row, exp.Tuple) or len(row.expressions) != width or not width:
            fail(row, "the rows of VALUES must all have the same number of values")
    columns = [Column(f"col{index}", env.new_id(f"col{index}")) for index in range(width)]
    ids = [column.id for column in columns]
    rows = QueryTranslator(env, no_table(), "VALUES")
    with rows.locating():
        single_row = rows.plan
        values = [list(map(rows.value, row.expressions)) for row in node.expressions]
        if rows.plan is single_row and not rows.outer_references:
            return Relation(Plan.values(ids, values), columns)
        plans = [rows.plan.project(list(zip(ids, row, strict=True))) for row in values]
        return Relation(Plan.union(plans), columns)


def _describe(env: Environment, node: exp.Describe) -> Relation:
    allow_only(node, ("this", "kind"))
    if node.text("kind").lower() not in ("", "table", "view"):
        refuse(node, f"DESCRIBE {node.text('kind').upper()}")
    subject = table(env, node.this) if isinstance(node.this, exp.Table) else env.query(node.this)
    types = dict(zip(subject.plan.names, subject.plan.type_names, strict=True))
    absent = _core.cast(null(), pa.string(), False)
    rows = [
        [string(column.name), string(types[column.id]), string("YES"), absent, absent, absent]
        for column in subject.columns
    ]
    return env.instance(Plan.values(_DESCRIPTION, rows), _DESCRIPTION)
