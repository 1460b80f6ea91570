"""PIVOT and UNPIVOT, as statements and as clauses after a table."""

from itertools import product
from math import prod

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Expr, Plan
from tammar._sql.constants import evaluate
from tammar._sql.environment import Environment
from tammar._sql.literals import string
from tammar._sql.naming import default_name, unique_names
from tammar._sql.ordering import MODIFIERS, column_references
from tammar._sql.query_translator import QueryTranslator
from tammar._sql.refusals import allow_only, fail, refuse
from tammar._sql.scope import Column, Relation
from tammar._sql.select_list import select_items
from tammar._sql.translator import AggregateCall

MAX_PIVOT_COLUMNS = 10_000

_PARTS = (
    *("this", "expressions", "fields", "using", "group", "into", "unpivot", "include_nulls"),
    *("alias", "with_", *MODIFIERS),
    *("columns", "pivot_column_naming", "value_columns_first"),  # SQLGlot's guesses at the names.
)

_Choice = tuple[str, Expr]
"""The name of a pivoted value, and the condition that picks its rows."""


def pivoted(env: Environment, source: Relation, node: exp.Pivot) -> Relation:
    allow_only(node, _PARTS)
    rows = _Aggregates(env, source, "PIVOT")
    with rows.locating():
        return _unpivot(rows, node) if node.unpivot else _pivot(rows, node)


class _Aggregates(QueryTranslator):
    """Lets aggregates see only the rows that meet `conditions`."""

    conditions: list[Expr] | None = None

    def aggregate(self, node: exp.Expr, call: AggregateCall) -> Expr:
        if self.conditions is None:
            fail(node, "an aggregate function is not allowed here")
        conditions = [*self.conditions, *filter(None, [call.condition])]
        condition = _core.call("and", conditions) if conditions else None
        return _core.aggregate(*call._replace(condition=condition))


def _pivot(rows: _Aggregates, node: exp.Pivot) -> Relation:
    is_statement = node.this is not None
    fields = node.expressions if is_statement else node.fields
    cells = (node.args.get("using") if is_statement else node.expressions) or [
        exp.Anonymous(this="count")
    ]
    keys = [rows.value(field.this if isinstance(field, exp.In) else field) for field in fields]
    choices = [_choices(rows, *pair) for pair in zip(fields, keys, strict=True)]
    if prod(map(len, choices)) * len(cells) > MAX_PIVOT_COLUMNS:
        fail(node, f"PIVOT can make at most {MAX_PIVOT_COLUMNS} columns")
    rows.conditions = []
    inputs = [*keys, *(rows.value(cell.unalias()) for cell in cells)]
    outputs = []
    for chosen in product(*choices):
        rows.conditions = [condition for _, condition in chosen]
        for cell in cells:
            parts = [name for name, _ in chosen]
            if cell.alias or len(cells) > 1 or not chosen:
                parts.append(cell.alias or default_name(cell))
            outputs.append(("_".join(parts), rows.value(cell.unalias())))
    rows.conditions = None
    if group := node.args.get("group"):
        allow_only(group, ("expressions",))
        kept = [_column(rows, part) for part in group.expressions]
    else:
        kept = _other_columns(rows, {name for value in inputs for name in value.columns})
    names = unique_names([*(column.name for column in kept), *(name for name, _ in outputs)])
    results = [(rows.env.new_id(name), value) for name, value in outputs]
    if not names:
        fail(node, "PIVOT found no values, and so gives no columns")
    plan = rows.plan.aggregate(column_references([column.id for column in kept]), results)
    return Relation(plan, [Column(*pair) for pair in zip(names, plan.names, strict=True)])


def _choices(rows: QueryTranslator, field: exp.Expr, key: Expr) -> list[_Choice]:
    if not isinstance(field, exp.In):
        return _values_in(rows, rows.plan, key, key)
    if query := field.args.get("query"):
        values = rows.env._replace(outer=None).query(query)
        if len(values.columns) != 1:
            fail(query, "the values of a PIVOT come from one column")
        return _values_in(rows, values.plan, _core.column(values.ids[0]), key)
    allow_only(field, ("this", "expressions"))
    choices = []
    for entry in field.expressions:
        node = entry.unalias()
        # A bare word stands for its text.
        is_text = node.is_string or isinstance(node, exp.Column)
        value = string(node.name) if is_text else rows.value(node)
        if entry.alias or is_text or node.is_int:
            name = entry.alias or (node.name if is_text else str(node.to_py()))
        else:
            name = evaluate(rows.env, node, pa.string())
        condition = _core.call("is_not_distinct_from", [key, value])
        choices.append(("NULL" if name is None else name, condition))
    return choices


def _values_in(rows: QueryTranslator, plan: Plan, values: Expr, key: Expr) -> list[_Choice]:
    """Runs a query for the values, since they decide the columns."""
    name = rows.env.new_id("value")
    text = _core.column(name)
    distinct = plan.aggregate([(name, _core.cast(values, pa.string(), False))], [])
    ordered = distinct.filter([_core.call("is_not_null", [text])]).sort([(text, False, False)])
    found = rows.env.statement.catalog.run(ordered.limit(0, MAX_PIVOT_COLUMNS + 1))
    key_text = _core.cast(key, pa.string(), False)
    return [(it, _core.call("=", [key_text, string(it)])) for it in found.column(0).to_pylist()]


def _unpivot(rows: QueryTranslator, node: exp.Pivot) -> Relation:
    if node.this is not None:
        into = node.args.get("into")
        label, entries = into.this.name if into else "name", node.expressions
        value_names = [part.name for part in into.expressions] if into else ["value"]
    elif len(node.fields) == 1 and len(node.expressions) == 1:
        label, entries = node.fields[0].this.name, node.fields[0].expressions
        value_names = [part.name for part in _members(node.expressions[0])]
    else:
        refuse(node, "this form of UNPIVOT")
    if node.args.get("using") or node.args.get("group") or not entries:
        refuse(node, "this form of UNPIVOT")
    stacks = [stack for entry in entries for stack in _stacks(rows, entry, len(value_names))]
    kept = _other_columns(rows, {name for _, row in stacks for it in row for name in it.columns})
    added = [Column(name, rows.env.new_id(name)) for name in (label, *value_names)]
    ids = [column.id for column in (*kept, *added)]
    shared = [_core.column(column.id) for column in kept]
    plan = Plan.union(
        [
            rows.plan.project(list(zip(ids, [*shared, string(name), *row], strict=True)))
            for name, row in stacks
        ]
    )
    if not node.args.get("include_nulls"):
        plan = plan.filter([_core.call("is_not_null", [_core.column(it.id)]) for it in added[1:]])
    return Relation(plan, [*kept, *added])


def _stacks(rows: QueryTranslator, entry: exp.Expr, width: int) -> list[tuple[str, list[Expr]]]:
    """The label and the values of each row that `entry` makes of an input row."""
    node = entry.unalias()
    if isinstance(node, exp.Anonymous) and node.name.lower() == "columns":
        if len(node.expressions) != 1 or not isinstance(node.expressions[0], exp.Star):
            refuse(node, "COLUMNS with anything but *")
        node = node.expressions[0]
    if isinstance(node, exp.Star) and width == 1:
        return [(item.name, [rows.output(item)]) for item in select_items(rows, [node])]
    parts = _members(node)
    if len(parts) != width:
        fail(entry, f"UNPIVOT needs {width} columns at a time here")
    columns = [part.find(exp.Column) or fail(part, "UNPIVOT needs a column") for part in parts]
    label = entry.alias or "_".join(_column(rows, column).name for column in columns)
    return [(label, [rows.value(part) for part in parts])]


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _column(rows: QueryTranslator, node: exp.Expr) -> Column:
    name = rows.value(node).column_name
    found = (column for column in rows.scope.relation.columns if column.id == name)
    return next(found, None) or fail(node, "expected the name of a column")


def _other_columns(rows: QueryTranslator, used: set[str]) -> list[Column]:
    return [
        Column(column.name, column.id)
        for column in rows.scope.relation.columns
        if column.id not in used and not column.qualified_only
    ]
