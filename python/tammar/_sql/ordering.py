"""The end of a query: DISTINCT, ORDER BY, LIMIT and OFFSET."""

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Expr, Plan
from tammar._sql.constants import evaluate
from tammar._sql.environment import Environment
from tammar._sql.literals import number
from tammar._sql.query_translator import Item, QueryTranslator
from tammar._sql.refusals import allow_only, fail, refuse
from tammar._sql.scope import Column, Relation
from tammar._sql.windows import numbered

MODIFIERS = ("order", "limit", "offset")


def finish(rows: QueryTranslator, node: exp.Expr, items: list[Item]) -> Relation:
    """Computes `items` for `rows`, under the QUALIFY, DISTINCT, ORDER BY and LIMIT of `node`."""
    rows.clause = None
    table = _Outputs(rows, items)
    order = table.order(node.args["order"]) if node.args.get("order") else []
    distinct = node.args.get("distinct") if isinstance(node, exp.Select) else None
    distinct_on = distinct and distinct.args.get("on")
    partition = [table.key(part) for part in distinct_on.expressions] if distinct_on else []
    # Window functions see the rows that QUALIFY removes, so it comes after them all.
    if qualify := node.args.get("qualify"):
        rows.filter(qualify.this)
    rows.unnest()
    plan = rows.plan.project(list(table.values.items()))
    ids = [column.id for column in table.columns]
    keys = [(_core.column(name), descending, first) for name, descending, first in order]
    if partition:
        rank = rows.env.new_id("rank")
        plan = numbered(plan, rank, [_core.column(name) for name in partition], keys)
        plan = plan.filter([_core.call("=", [_core.column(rank), number("1")])])
    elif distinct:
        plan = _distinct(plan, ids, order)
    if keys:
        plan = plan.sort(keys)
    plan = _limited(rows.env, plan, node)
    if partition or len(table.values) > len(ids):
        plan = plan.project(column_references(ids))
    return Relation(plan, table.columns)


def column_references(ids: list[str]) -> list[tuple[str, Expr]]:
    return [(name, _core.column(name)) for name in ids]


def item_at(node: exp.Expr, items: list[Item]) -> Item | None:
    """The output that `node` names by its position, if it is a whole number."""
    position = _position(node, len(items))
    return None if position is None else items[position]


def _position(node: exp.Expr, count: int) -> int | None:
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if not node.is_int:
        return None
    if not 1 <= node.to_py() <= count:
        fail(node, f"a position in the select list must be between 1 and {count}")
    return int(node.to_py()) - 1


class _Outputs:
    """The columns of a query, followed by those that it needs only for ordering."""

    def __init__(self, rows: QueryTranslator, items: list[Item]) -> None:
        self._rows = rows
        self._items = items
        self.values: dict[str, Expr] = {}
        self.columns = [
            Column(item.name, self._add(rows.output(item), item.name)) for item in items
        ]

    def _add(self, value: Expr, hint: str) -> str:
        name = value.column_name
        if name is None or name in self.values:
            name = self._rows.env.new_id(hint)
        self.values[name] = value
        return name

    def order(self, order: exp.Order) -> list[tuple[str, bool, bool]]:
        allow_only(order, ("expressions",))
        keys = []
        for key in order.expressions:
            allow_only(key, ("this", "desc", "nulls_first"))
            if isinstance(key.this, exp.Var) and key.name.upper() == "ALL":
                names = [column.id for column in self.columns]
            else:
                names = [self.key(key.this)]
            direction = bool(key.args.get("desc")), bool(key.args.get("nulls_first"))
            keys += [(name, *direction) for name in names]
        return keys

    def key(self, node: exp.Expr) -> str:
        """The column that holds a position, the name of an output, or else an expression."""
        if (position := _position(node, len(self.columns))) is not None:
            return self.columns[position].id
        bare = node.unnest() if isinstance(node, exp.Paren) else node
        if isinstance(bare, exp.Literal | exp.Placeholder):
            fail(node, "a constant does not order rows")
        if isinstance(bare, exp.Column) and not bare.table and (name := self._named(bare)):
            return name
        value = self._rows.value(node)
        same = (name for name, other in self.values.items() if other == value)
        return next(same, None) or self._add(value, "order")

    def _named(self, node: exp.Column) -> str | None:
        named = [
            (item, column.id)
            for item, column in zip(self._items, self.columns, strict=True)
            if item.name.lower() == node.name.lower()
        ]
        named = [pair for pair in named if pair[0].is_aliased] or named
        named = [pair for pair in named if pair[0].name == node.name] or named
        if len({self.values[name] for _, name in named}) > 1:
            fail(node, "the name is ambiguous, since several outputs have it")
        return named[0][1] if named else None


def _distinct(plan: Plan, ids: list[str], order: list[tuple[str, bool, bool]]) -> Plan:
    # A sort key that is no output can differ among equal rows. The one that sorts first decides.
    extras = {
        name: _core.aggregate("max" if descending else "min", [_core.column(name)], False, None, [])
        for name, descending, _ in reversed(order)
        if name not in ids
    }
    return plan.aggregate(column_references(ids), list(extras.items()))


def _limited(env: Environment, plan: Plan, node: exp.Expr) -> Plan:
    count = offset = None
    if limit := node.args.get("limit"):
        allow_only(limit, ("expression", "direction", "count", "limit_options"))
        if options := limit.args.get("limit_options"):
            if options.args.get("percent") or options.args.get("with_ties"):
                refuse(limit, "a limit in percent or WITH TIES")
            allow_only(options, ("rows",))
        given = limit.expression or limit.args.get("count")
        count = _row_count(env, given) if given else 1
    if skip := node.args.get("offset"):
        allow_only(skip, ("expression",))
        offset = _row_count(env, skip.expression)
    return plan if count is None and not offset else plan.limit(offset or 0, count)


def _row_count(env: Environment, node: exp.Expr) -> int | None:
    if isinstance(node, exp.Var) and node.name.upper() == "ALL":
        return None
    count: int | None = evaluate(env, node, pa.int64())
    if count is not None and count < 0:
        fail(node, "LIMIT and OFFSET must be 0 or more")
    return count
