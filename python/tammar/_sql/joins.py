"""The joins of a FROM clause."""

from collections.abc import Callable

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Expr, JoinKind, Plan
from tammar._sql.asof import MIRRORED, join_asof
from tammar._sql.environment import Environment
from tammar._sql.match_recognize import recognized
from tammar._sql.ordering import column_references
from tammar._sql.pivot import pivoted
from tammar._sql.query_translator import QueryTranslator
from tammar._sql.refusals import allow_only, fail, located, refuse
from tammar._sql.scope import Column, Relation, Scope
from tammar._sql.subqueries import has_query, split_conjuncts
from tammar._sql.tables import aliased, is_unnest, renamed_columns, table, unnested

_KINDS = {
    **dict.fromkeys(("", "INNER", "CROSS"), JoinKind.inner),
    **dict.fromkeys(("LEFT", "LEFT OUTER"), JoinKind.left),
    **dict.fromkeys(("RIGHT", "RIGHT OUTER"), JoinKind.right),
    **dict.fromkeys(("FULL", "FULL OUTER"), JoinKind.full),
    **dict.fromkeys(("SEMI", "LEFT SEMI"), JoinKind.semi),
    **dict.fromkeys(("ANTI", "LEFT ANTI"), JoinKind.anti),
}
_RELATIONS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.GTE: ">=",
    exp.GT: ">",
    exp.LTE: "<=",
    exp.LT: "<",
}
_DRIVEN_BY_LEFT = (JoinKind.inner, JoinKind.left)
_LEFT_COLUMNS_ONLY = (JoinKind.semi, JoinKind.anti)


def joined_tables(env: Environment, first: exp.Expr, joins: list[exp.Join]) -> Relation:
    """A comma binds more loosely than JOIN, so it starts a chain of its own."""
    chains: list[list[exp.Join]] = [[]]
    for join in joins:
        if _is_comma(join):
            chains.append([])
        chains[-1].append(join)
    result = _chain(env, _item(env, first), chains[0])
    for comma, *rest in chains[1:]:
        if not rest or (is_unnest(comma.this) and all(it.side in ("", "LEFT") for it in rest)):
            result = _chain(env, result, [comma, *rest])
        else:
            scope = Scope(result, env.outer)
            right = joined_tables(env.within(scope), comma.this, rest)
            result = _join_relations(
                env, result, right, comma, _kind(comma), bool(scope.correlated)
            )
    return result


def _is_comma(join: exp.Join) -> bool:
    return not any(map(join.args.get, ("kind", "side", "method", "on", "using")))


def _item(env: Environment, node: exp.Expr) -> Relation:
    if _is_parenthesized_table(node):
        allow_only(node, ("this", "alias", "pivots", "joins"))
        relation = _item(env, node.this)
        if alias := node.args.get("alias"):
            relation = renamed_columns(aliased(relation, alias), [])
    elif isinstance(node, exp.MatchRecognize):
        relation = aliased(recognized(env, _item(env, node.this), node), node.args.get("alias"))
    else:
        relation = table(env, node)
    for pivot in node.args.get("pivots") or ():
        relation = aliased(pivoted(env, relation, pivot), pivot.args.get("alias"))
    return _chain(env, relation, node.args.get("joins") or [])


def _is_parenthesized_table(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Subquery):
        return False
    inner = node.this
    has_joins = not isinstance(inner, exp.Select) and bool(inner.args.get("joins"))
    return (
        isinstance(inner, exp.Table | exp.MatchRecognize)
        or has_joins
        or _is_parenthesized_table(inner)
    )


def _chain(env: Environment, left: Relation, joins: list[exp.Join]) -> Relation:
    for join in joins:
        with located(join):
            left = _join(env, left, join)
            for pivot in join.args.get("pivots") or ():
                left = aliased(pivoted(env, left, pivot), pivot.args.get("alias"))
    return left


def _kind(join: exp.Join) -> JoinKind:
    if join.method not in ("", "NATURAL", "ASOF"):
        refuse(join, f"{join.method} JOIN")
    allow_only(join, ("this", "side", "kind", "method", "on", "using", "pivots"))
    words = f"{join.side} {join.kind}".strip()
    if words not in _KINDS:
        refuse(join, f"{words} JOIN")
    return _KINDS[words]


def _join(env: Environment, left: Relation, join: exp.Join) -> Relation:
    kind = _kind(join)
    is_plain_unnest = is_unnest(join.this) and not join.this.args.get("joins")
    if is_plain_unnest and kind in _DRIVEN_BY_LEFT and _is_unconditional(join):
        elements = unnested(env, left, join.this, keeps_empty=kind is JoinKind.left)
        return Relation(elements.plan, left.columns + elements.columns)
    # As in DuckDB, an item sees those before it with or without LATERAL.
    scope = Scope(left, env.outer)
    right = _item(env.within(scope), join.this)
    return _join_relations(env, left, right, join, kind, bool(scope.correlated))


def _is_unconditional(join: exp.Join) -> bool:
    on = join.args.get("on")
    return on == exp.true() or not (on or join.method or join.args.get("using"))


def _join_relations(
    env: Environment,
    left: Relation,
    right: Relation,
    join: exp.Join,
    kind: JoinKind,
    is_lateral: bool,
) -> Relation:
    if is_lateral and kind not in _DRIVEN_BY_LEFT:
        refuse(join, f"a {kind.name.upper()} JOIN whose right side refers to its left side")
    if join.method == "ASOF":
        if is_lateral or kind not in _DRIVEN_BY_LEFT:
            refuse(join, f"ASOF {'LATERAL' if is_lateral else kind.name.upper()} JOIN")
        return _asof(env, left, right, join, kind)
    connect = Plan.join_lateral if is_lateral else Plan.join
    if join.method or join.args.get("using"):
        pairs = _shared_columns(left, right, join)
        equalities = [_core.call("=", [_core.column(it.id) for it in pair]) for pair in pairs]
        return _merged(
            env, connect(left.plan, right.plan, kind, equalities), left, right, pairs, kind
        )
    columns = left.columns + right.columns
    visible = left.columns if kind in _LEFT_COLUMNS_ONLY else columns
    on = join.args.get("on")
    if on is None:
        if join.kind != "CROSS" and not _is_comma(join):
            fail(join, "the join needs ON or USING")
        return Relation(connect(left.plan, right.plan, kind, []), columns)
    if kind is JoinKind.inner and has_query(on):
        product = Relation(connect(left.plan, right.plan, kind, []), columns)
        rows = QueryTranslator(env, product, "a join condition")
        with rows.locating():
            rows.filter(on)
        return Relation(rows.plan, columns)
    sides = _Sides(env, left, right)
    try:
        with sides.locating():
            conditions = [sides.truth(part) for parts in split_conjuncts(on) for part in parts]
            return Relation(connect(sides.left, sides.right, kind, conditions), visible)
    except _NeedsBothSidesError:
        if kind is JoinKind.full:
            refuse(on, "a subquery that depends on both sides of a FULL JOIN")
        preserved, other = (right, left) if kind is JoinKind.right else (left, right)
        return Relation(_row_by_row(env, preserved, other, kind, on), visible)


def _asof(
    env: Environment, left: Relation, right: Relation, join: exp.Join, kind: JoinKind
) -> Relation:
    if join.args.get("using"):
        shared = _shared_columns(left, right, join)
        pairs = [(_core.column(a.id), _core.column(b.id)) for a, b in shared]
        plan = join_asof(env, left.plan, right.plan, kind, pairs, ">=")
        return _merged(env, plan, left, right, shared, kind)
    on = join.args.get("on") or fail(join, "the join needs ON or USING")
    sides = _Sides(env, left, right)
    with sides.locating():
        tests = [sides.comparison(part) for parts in split_conjuncts(on) for part in parts]
    tests.sort(key=lambda test: test[0] != "=")
    if sum(test[0] != "=" for test in tests) != 1:
        fail(on, "an ASOF JOIN needs exactly one of <, <=, > and >= between its sides")
    plan = join_asof(env, left.plan, right.plan, kind, [test[1] for test in tests], tests[-1][0])
    return Relation(plan, left.columns + right.columns)


def _row_by_row(
    env: Environment, preserved: Relation, other: Relation, kind: JoinKind, on: exp.Expr
) -> Plan:
    """Makes the matches of each preserved row a subquery, in which any condition can stand."""
    matches = QueryTranslator(env.within(Scope(preserved, env.outer)), other, "a join condition")
    matches.filter(on)
    if kind not in _LEFT_COLUMNS_ONLY:
        return preserved.plan.join_lateral(matches.plan, JoinKind.left, [])
    plan, exists = preserved.plan.join_exists(matches.plan)
    return plan.filter([exists if kind is JoinKind.semi else _core.call("not", [exists])])


class _NeedsBothSidesError(Exception):
    pass


class _Sides(QueryTranslator):
    """Translates a join condition. A subquery in it is joined to the side that it depends on."""

    def __init__(self, env: Environment, left: Relation, right: Relation) -> None:
        both = Relation(
            left.plan.join(right.plan, JoinKind.inner, []), left.columns + right.columns
        )
        super().__init__(env, both, "a join condition")
        self.left, self.right = left.plan, right.plan

    def type_of(self, value: Expr) -> pa.DataType:
        return self.left.join(self.right, JoinKind.inner, []).type_of(value)

    def comparison(self, node: exp.Expr) -> tuple[str, tuple[Expr, Expr]]:
        """How a left value relates to a right one, and the two."""
        node = node.unnest()
        if type(node) in _RELATIONS and not has_query(node):
            relation = _RELATIONS[type(node)]
            a, b = self.translate(node.this), self.translate(node.expression)
            for found in ((relation, (a, b)), (MIRRORED[relation], (b, a))):
                sides = zip(found[1], (self.left, self.right), strict=True)
                if all(it.columns and set(it.columns) <= set(side.names) for it, side in sides):
                    return found
        refuse(node, "an ASOF JOIN condition other than =, <, <=, > or >= between its sides")

    def join_subquery(
        self, node: exp.Expr, inputs: set[str], join: Callable[[Plan], tuple[Plan, Expr]]
    ) -> Expr:
        if inputs.issubset(self.right.names):
            self.right, value = join(self.right)
        elif inputs.issubset(self.left.names):
            self.left, value = join(self.left)
        else:
            raise _NeedsBothSidesError
        return value


def _shared_columns(left: Relation, right: Relation, join: exp.Join) -> list[tuple[Column, Column]]:
    """The columns that USING or NATURAL equates."""
    scopes = {"left": Scope(left, None), "right": Scope(right, None)}
    if join.method == "NATURAL":
        own = (column.name for column in left.columns if not column.qualified_only)
        names = [(name, join) for name in own if scopes["right"].find([name])[0]]
        if not names:
            fail(join, "the sides of a NATURAL JOIN have no column in common")
    else:
        names = [(node.name, node) for node in join.args["using"]]

    def only(side: str, name: str, node: exp.Expr) -> Column:
        columns, _ = scopes[side].find([name])
        if len(columns) != 1:
            count = "several columns" if columns else "no column"
            fail(node, f"the {side} side of the join has {count} '{name}'")
        return columns[0]

    return list(dict.fromkeys((only("left", *name), only("right", *name)) for name in names))


def _merged(
    env: Environment,
    plan: Plan,
    left: Relation,
    right: Relation,
    pairs: list[tuple[Column, Column]],
    kind: JoinKind,
) -> Relation:
    """Gives each pair's bare name to one column, which stands where the left one did."""
    if kind in _LEFT_COLUMNS_ONLY:
        return Relation(plan, left.columns)
    partners = dict(pairs)
    coalesced = []
    columns = []
    for column in left.columns:
        if column not in partners or kind in _DRIVEN_BY_LEFT:
            columns.append(column)
            continue
        merged = partners[column].id
        if kind is JoinKind.full:
            either = _core.call("coalesce", [_core.column(column.id), _core.column(merged)])
            merged = env.new_id(column.name)
            coalesced.append((merged, either))
        columns += Column(column.name, merged), column._replace(qualified_only=True)
    columns += (
        column._replace(qualified_only=True) if column in partners.values() else column
        for column in right.columns
    )
    if coalesced:
        plan = plan.project(column_references(plan.names) + coalesced)
    return Relation(plan, columns)
