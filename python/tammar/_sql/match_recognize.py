"""MATCH_RECOGNIZE: resolves its names, and leaves the rest to the engine."""

from collections.abc import Sequence

from sqlglot import exp

from tammar import _core
from tammar._core import AfterMatch, Expr
from tammar._sql.environment import Environment
from tammar._sql.literals import boolean, string
from tammar._sql.pattern_parser import ROWS, SKIPS, variable_name
from tammar._sql.query_translator import QueryTranslator
from tammar._sql.refusals import fail, located, refuse
from tammar._sql.scope import Column, Relation
from tammar._sql.translator import AggregateCall, Translator

_NAVIGATIONS = ("first", "last")


def recognized(env: Environment, source: Relation, clause: exp.MatchRecognize) -> Relation:
    """The rows that `clause` makes of `source`, before its alias."""
    rows = _Rows(env, source, "MATCH_RECOGNIZE")
    keys = [_partition_key(rows, key) for key in clause.args.get("partition_by") or ()]
    order = rows.sort_keys(clause.args["order"]) if clause.args.get("order") else []
    subsets = _by_variable([(it.this, it.expression) for it in clause.args.get("subset") or ()])
    define = _by_variable([(it.args["alias"], it.this) for it in clause.args.get("define") or ()])
    pattern = clause.args["pattern"]
    with located(pattern):
        variables = {*_core.pattern_variables(pattern.name), *subsets}
    match = _Match(env, source, variables)

    measures = [measure.this for measure in clause.args.get("measures") or ()]
    added = [Column(it.alias, env.new_id(it.alias)) for it in measures]
    per_match, after = clause.args.get("rows"), clause.args.get("after")
    clauses = _core.RowPattern(
        keys,
        [_core.OrderBy(*key) for key in order],
        [match.translate(it.this).alias(new.id) for it, new in zip(measures, added, strict=True)],
        ROWS[per_match.name if per_match else "ONE ROW PER MATCH"],
        SKIPS[after.meta.get("skip", after.name)] if after else AfterMatch.past_last_row,
        after.meta.get("variable", "") if after else "",
        pattern.name,
        {name: list(map(variable_name, it.expressions)) for name, it in subsets.items()},
        {name: match.translate(condition) for name, condition in define.items()},
    )
    with located(pattern):
        plan = source.plan.project([(it, _core.column(it)) for it in source.ids])
        plan = plan.match_recognize(clauses)
    by_id = {column.id: column for column in [*source.columns, *added]}
    columns = [by_id[id] for id in plan.names]
    for measure, column in zip(measures, added, strict=True):
        if sum(other.name.lower() == column.name.lower() for other in columns) > 1:
            fail(measure, f"another column of the result has the name '{column.name}'")
    return Relation(plan, columns)


def _partition_key(rows: QueryTranslator, key: exp.Expr) -> str:
    return rows.translate(key).column_name or refuse(key, "PARTITION BY anything but columns")


def _by_variable(entries: list[tuple[exp.Expr, exp.Expr]]) -> dict[str, exp.Expr]:
    found: dict[str, exp.Expr] = {}
    for name, value in entries:
        if found.setdefault(variable_name(name), value) is not value:
            fail(name, "the variable is defined twice")
    return found


class _Rows(QueryTranslator):
    """Translates over the input's rows. Joining a subquery to them would lose their order."""

    def __init__(self, env: Environment, source: Relation, clause: str) -> None:
        super().__init__(env._replace(outer=None), source, clause)

    def subquery(self, node: exp.Expr) -> Expr:
        refuse(node, "a subquery in MATCH_RECOGNIZE")


class _Match(_Rows):
    """Translates conditions and measures."""

    def __init__(self, env: Environment, source: Relation, variables: set[str]) -> None:
        unqualified = [column._replace(table="") for column in source.columns]
        super().__init__(env, Relation(source.plan, unqualified), "MATCH_RECOGNIZE")
        self._variables = variables

    def translate(self, node: exp.Expr) -> Expr:
        if isinstance(node, exp.Column) and isinstance(node.this, exp.Star) and node.table:
            call = node.parent
            if isinstance(call, exp.Anonymous) and call.name.lower() == "count":
                return _core.of_variable(variable_name(node.args["table"]), boolean(True))
        return super().translate(node)

    def column(self, path: Sequence[exp.Identifier]) -> Expr:
        if len(path) > 1 and variable_name(path[0]) in self._variables:
            return _core.of_variable(variable_name(path[0]), super().column(path[1:]))
        if len(path) > 1 and not self.scope.find([part.name for part in path])[0]:
            fail(path[0], "the name is neither a variable of the pattern nor a column with fields")
        return super().column(path)

    def function(self, node: exp.Anonymous, arguments: list[exp.Expr]) -> Expr:
        match node.name.lower(), arguments:
            case "classifier", [exp.Column(table="", this=exp.Identifier() as name)]:
                return _core.call("classifier", [string(variable_name(name))])
        return super().function(node, arguments)

    def is_aggregate(self, node: exp.Anonymous) -> bool:
        return node.name.lower() not in _NAVIGATIONS and super().is_aggregate(node)

    def aggregate(self, node: exp.Expr, call: AggregateCall) -> Expr:
        return Translator.aggregate(self, node, call)
