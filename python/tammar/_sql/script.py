"""Runs the statements of a script against a catalog."""

import dataclasses

import pyarrow as pa
from sqlglot import exp

from tammar._core import Plan
from tammar._sql.catalog import Catalog, View
from tammar._sql.copy import plan_copied, run_copy
from tammar._sql.dialects import parse_script
from tammar._sql.environment import Environment, Statement
from tammar._sql.literals import boolean
from tammar._sql.naming import unique_names
from tammar._sql.nesting import bounded_nesting
from tammar._sql.parameters import Parameters, ParameterValues
from tammar._sql.queries import plan_query
from tammar._sql.refusals import allow_only, fail, refuse
from tammar._sql.tables import renamed_columns

_QUERIES = (exp.Query, exp.Values, exp.Pivot, exp.Describe)


def plan_script(
    catalog: Catalog, text: str, dialect: str, values: ParameterValues, writes: bool
) -> Plan:
    """The plan of the script's one query, or no rows if it has none.

    Each COPY writes in its turn, and the last one's count stands in for a query. Unless `writes`,
    a COPY is just its query. The catalog changes only if the whole script is sound.
    """
    draft = dataclasses.replace(catalog, entries=dict(catalog.entries))
    changed = set()
    result = copied = None
    with bounded_nesting():
        statements, placeholders = parse_script(text, dialect)
        parameters = Parameters(placeholders, values)
        for node in statements:
            env = Environment(Statement(draft, parameters, plan_query))
            if isinstance(node, exp.Create):
                changed.add(_create_view(env, node))
            elif isinstance(node, exp.Drop):
                changed.update(_drop_views(draft, node))
            elif isinstance(node, exp.Copy):
                if result is not None:
                    # It could replace the files that the query has yet to read.
                    fail(node, "a COPY must come before the script's query")
                copied = plan_copied(env, node)
                if writes:
                    count = pa.table({"Count": [run_copy(env, node, copied)]})
                    copied = Plan.of(catalog.context.from_arrow(count))
            elif not isinstance(node, _QUERIES):
                _refuse_statement(node)
            elif result is not None:
                fail(node, "a script can hold only one query")
            else:
                query = env.query(node)
                result = query.plan.rename(unique_names(query.names))
    for name in changed:
        if name in draft.entries:
            catalog.entries[name] = draft.entries[name]
        else:
            catalog.entries.pop(name, None)
    return result or copied or Plan.values(["Success"], [[boolean(True)]]).limit(0, 0)


def _refuse_statement(node: exp.Expr) -> None:
    if isinstance(node, exp.Command):
        if node.name.upper() == "EXPLAIN":
            fail(node, "EXPLAIN is not supported, so call the query's explain() or pass --explain")
        refuse(node, f"this {node.name.upper()} statement")
    if isinstance(node, exp.Condition | exp.Alias):
        fail(node, "invalid SQL, since a statement was expected")
    refuse(node)


def _create_view(env: Environment, node: exp.Create) -> str:
    if node.kind != "VIEW":
        refuse(node, f"CREATE {node.kind}")
    allow_only(node, ("this", "kind", "expression", "replace", "exists", "properties"))
    for option in node.args["properties"].expressions if node.args.get("properties") else ():
        # Every view lasts as long as its context.
        if not isinstance(option, exp.TemporaryProperty):
            refuse(option)
    if node.expression is None:
        fail(node, "a view needs a query")
    if placeholder := node.find(exp.Placeholder):
        refuse(placeholder, "a parameter in a view")
    has_columns = isinstance(node.this, exp.Schema)
    target = node.this.this if has_columns else node.this
    name = _view_name(target)
    entries = env.statement.catalog.entries
    if name in entries and not node.args.get("replace"):
        if node.args.get("exists"):
            return name
        fail(target, "a table or view of this name exists")
    view = View(node.expression, node.this.expressions if has_columns else [])
    entries[name] = view
    env.statement.views[name] = None
    renamed_columns(env.query(view.query), view.columns)
    return name


def _drop_views(catalog: Catalog, node: exp.Drop) -> list[str]:
    if node.kind != "VIEW":
        refuse(node, f"DROP {node.kind}")
    allow_only(node, ("tables", "kind", "exists"))
    names = []
    for target in node.args["tables"]:
        names.append(_view_name(target))
        if catalog.entries.pop(names[-1], None) is None and not node.args.get("exists"):
            fail(target, "unknown view")
    return names


def _view_name(node: exp.Expr) -> str:
    allow_only(node, ("this",))
    return node.name.lower()
