"""One SELECT, clause by clause."""

from sqlglot import exp

from tammar._sql.constants import no_table
from tammar._sql.environment import Environment
from tammar._sql.grouping import aggregate
from tammar._sql.joins import joined_tables
from tammar._sql.ordering import MODIFIERS, finish
from tammar._sql.query_translator import QueryTranslator
from tammar._sql.refusals import allow_only, fail
from tammar._sql.scope import Relation
from tammar._sql.select_list import select_items

CLAUSES = (
    *("with_", "distinct", "expressions", "from_", "joins", "where", "group", "having", "windows"),
    *("qualify", *MODIFIERS),
)


def plan_select(env: Environment, select: exp.Select) -> Relation:
    allow_only(select, CLAUSES)
    joins = select.args.get("joins") or []
    if source := select.args.get("from_"):
        relation = joined_tables(env, source.this, joins)
    elif joins:
        fail(joins[0], "a join needs FROM")
    else:
        relation = no_table()
    rows = QueryTranslator(env, relation, "WHERE")
    with rows.locating():
        items = select_items(rows, select.expressions)
        if not items:
            fail(select, "the select list is empty")
        rows.aliases = {item.name.lower(): item for item in items if item.is_aliased}
        for window in select.args.get("windows") or ():
            rows.windows.define(window)
        if where := select.args.get("where"):
            rows.filter(where.this)
        aggregate(rows, select, items)
        if having := select.args.get("having"):
            rows.clause = "HAVING"
            rows.filter(having.this)
        return finish(rows, select, items)
