"""The items of a FROM clause, short of joins."""

import os

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Expr, Plan
from tammar._errors import QueryError
from tammar._sql import files
from tammar._sql.catalog import View
from tammar._sql.constants import evaluate, no_table
from tammar._sql.environment import Environment
from tammar._sql.literals import number
from tammar._sql.naming import unique_names
from tammar._sql.query_translator import QueryTranslator
from tammar._sql.refusals import allow_only, fail, refuse
from tammar._sql.scope import Column, Relation, suggestion

_SERIES = ("range", "generate_series")


def table(env: Environment, node: exp.Expr) -> Relation:
    """One item under its alias, without the pivots and joins that hang on it."""
    if is_unnest(node):
        return unnested(env, no_table(), node, keeps_empty=False)
    source = node
    if isinstance(node, exp.Table):
        allow_only(node, ("this", "db", "catalog", "alias", "pivots", "joins"))
        source = node.this if isinstance(node.this, exp.Anonymous) else node
    elif isinstance(node, exp.Lateral):
        allow_only(node, ("this", "alias"))
        source = node.this
    alias = node.args.get("alias")
    if isinstance(source, exp.Anonymous):
        plan = files.call_reader(env, source)
        relation = env.instance(plan, plan.names, node.alias.lower() or source.name.lower())
    elif isinstance(source, exp.Table):
        relation = _named(env, source)
        if source is node and alias and not alias.columns:
            return relation
    else:
        relation = aliased(renamed_columns(env.query(source), []), None, "unnamed_subquery")
    return aliased(relation, alias) if alias else relation


def aliased(relation: Relation, alias: exp.TableAlias | None, default: str = "") -> Relation:
    """The columns that `*` stands for, under the names that `alias` gives."""
    name = (alias.name.lower() if alias else "") or default
    columns = [Column(it.name, it.id, name) for it in relation.columns if not it.qualified_only]
    relation = Relation(relation.plan, columns)
    return renamed_columns(relation, alias.columns) if alias and alias.columns else relation


def renamed_columns(relation: Relation, names: list[exp.Identifier]) -> Relation:
    """Gives the first columns `names`, and makes all names differ."""
    if len(names) > len(relation.columns):
        counts = f"{len(names)} names for {len(relation.columns)} columns"
        fail(names[len(relation.columns)], f"there are {counts}")
    for name in names:
        if not isinstance(name, exp.Identifier):
            refuse(name, "anything but a name in a list of columns")
    wanted = [*(name.name for name in names), *relation.names[len(names) :]]
    columns = [
        Column(name, column.id, column.table)
        for name, column in zip(unique_names(wanted), relation.columns, strict=True)
    ]
    return Relation(relation.plan, columns)


def _named(env: Environment, node: exp.Table) -> Relation:
    parts = node.parts
    if not all(isinstance(part, exp.Identifier) for part in parts):
        refuse(node, "this kind of table")
    name = ".".join(part.name for part in parts)
    key = name.lower()
    qualifier = node.alias.lower() or node.name.lower()
    entries = env.statement.catalog.entries
    entry = env.ctes.get(key) or entries.get(key)
    if isinstance(entry, View):
        entry = _view(env, entry, node, key)
    if entry is None:
        entry = files.read_path(env, node, name)
        qualifier = node.alias.lower() or files.stem(name).lower()
    if entry is None:
        advice = suggestion(name, [*env.ctes, *entries])
        if not advice and os.path.exists(name):
            advice = f"; a path needs quotes, as in '{name}'"
        fail(node, f"unknown table{advice}")
    plan = entry if isinstance(entry, Plan) else entry.plan
    return env.instance(plan, entry.names, qualifier)


def _view(env: Environment, view: View, node: exp.Table, name: str) -> Relation:
    planned = env.statement.views
    if name not in planned:
        planned[name] = None
        try:
            query = Environment(env.statement).query(view.query)
            planned[name] = renamed_columns(query, view.columns)
        except QueryError as error:
            fail(node, f"{error}, in the view")
    return planned[name] or fail(node, "the view refers to itself")


def is_unnest(node: exp.Expr) -> bool:
    """Whether the item turns lists into rows."""
    call = _call_of(node)
    is_series = isinstance(call, exp.Anonymous) and call.name.lower() in _SERIES
    return is_series or isinstance(call, exp.Unnest)


def _call_of(node: exp.Expr) -> exp.Expr:
    return node.this if isinstance(node, exp.Lateral | exp.Table) else node


def unnested(env: Environment, left: Relation, node: exp.Expr, keeps_empty: bool) -> Relation:
    """Each row of `left` once for each element of the lists at `node`. Names only the elements."""
    call = _call_of(node)
    if call is not node:
        allow_only(node, ("this", "alias", "ordinality", "joins"))
    allow_only(call, ("this", "expressions", "alias", "offset"))
    rows = QueryTranslator(env, left, "FROM")
    with rows.locating():
        function = call.name.lower() if isinstance(call, exp.Anonymous) else "unnest"
        lists = [rows.value(part) for part in call.expressions]
        series = None
        if function in _SERIES:
            if not (left.columns or rows.outer_references):
                series = _series(rows, call, lists)
            lists = [_core.call(function, lists)]
        if not lists:
            fail(node, "UNNEST needs a list")
        alias = node.args.get("alias") or call.args.get("alias")
        names = [alias.name if alias and alias.name else function] * len(lists)
        if ordinality := call.args.get("offset") or node.args.get("ordinality"):
            names.append(ordinality.name if isinstance(ordinality, exp.Expr) else "ordinality")
            lists.append(_positions(lists))
        columns = [Column(name, env.new_id(name)) for name in unique_names(names)]
        if series and not ordinality:
            return aliased(Relation(series.rename([columns[0].id]), columns), alias, function)
        outputs = [(column.id, value) for column, value in zip(columns, lists, strict=True)]
        return aliased(Relation(rows.plan.unnest(outputs, keeps_empty), columns), alias, function)


def _series(rows: QueryTranslator, call: exp.Expr, arguments: list[Expr]) -> Plan | None:
    """A scan in place of one long list, if the arguments are whole numbers."""
    if not all(pa.types.is_integer(rows.plan.type_of(value)) for value in arguments):
        return None
    match [evaluate(rows.env, part, pa.int64()) for part in call.expressions]:
        case [int(end)]:
            first, step = 0, 1
        case [int(first), int(end)]:
            step = 1
        case [int(first), int(end), int(step)]:
            if step == 0:
                fail(call, "the step of a series cannot be 0")
        case _:
            return None
    if call.name.lower() == "generate_series":
        end += 1 if step > 0 else -1
    count = max(-((first - end) // step), 0)
    if count >= 2**63:
        fail(call, "the series is too long")
    return Plan.series("value", first, step, count)


def _positions(lists: list[Expr]) -> Expr:
    longest = _core.call("greatest", [_core.call("len", [value]) for value in lists])
    return _core.call("generate_series", [_core.cast(number("1"), pa.int64(), False), longest])
