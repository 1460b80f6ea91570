"""Calls with OVER."""

from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from tammar import _core
from tammar._core import BoundKind, Expr, FrameUnit, Plan
from tammar._sql.refusals import allow_only, fail, located, refuse
from tammar._sql.translator import SortKey

if TYPE_CHECKING:
    from tammar._sql.query_translator import QueryTranslator

Bound = tuple[BoundKind, Expr | None]
Frame = tuple[FrameUnit, Bound, Bound]
_Ordering = tuple[tuple[Expr, ...], tuple[SortKey, ...]]
_Function = tuple[Expr, Frame, bool]

_UNBOUNDED: Bound = (BoundKind.unbounded, None)
_CURRENT_ROW: Bound = (BoundKind.current_row, None)
DEFAULT_FRAME: Frame = (FrameUnit.range, _UNBOUNDED, _CURRENT_ROW)

_PARTS = ("this", "alias", "partition_by", "order", "spec", "over")
_NULL_TREATMENTS = (exp.IgnoreNulls, exp.RespectNulls)


class _Definition(NamedTuple):
    partition: list[exp.Expr]
    order: exp.Order | None
    frame: exp.WindowSpec | None


class Windows:
    """Gathers the window functions of a query, so that those with one ordering share a sort."""

    def __init__(self, rows: "QueryTranslator") -> None:
        self._rows = rows
        self._named: dict[str, _Definition] = {}
        self._pending: dict[_Ordering, dict[_Function, str]] = {}
        self._results: set[str] = set()

    def define(self, node: exp.Window) -> None:
        """Takes an entry of the WINDOW clause."""
        if node.name.lower() in self._named:
            fail(node.this, "the window is defined twice")
        self._named[node.name.lower()] = self._definition(node)

    def translate(self, node: exp.Window) -> Expr:
        """The column that holds the result once `added_to` has been called."""
        definition = self._definition(node)
        call, ignores_nulls = self._call(node)
        partition = tuple(map(self._rows.operand, definition.partition))
        order = tuple(
            (self._rows.as_operand(key, node), descending, nulls_first)
            for key, descending, nulls_first in (
                self._rows.sort_keys(definition.order) if definition.order else ()
            )
        )
        inputs = (call, *partition, *(key[0] for key in order))
        if any(value.columns & self._results for value in inputs):
            fail(node, "a window function is not allowed in another one")
        function = call, self._frame(definition.frame), ignores_nulls
        functions = self._pending.setdefault((partition, order), {})
        if function not in functions:
            hint = node.parent.alias if isinstance(node.parent, exp.Alias) else "window"
            functions[function] = name = self._rows.env.new_id(hint)
            self._results.add(name)
            with located(node):  # Only here can a wrong argument be given its place.
                self._rows.rows_so_far.window(partition, order, [(name, *function)])
        return _core.column(functions[function])

    def added_to(self, plan: Plan) -> Plan:
        """`plan` with the functions that were translated since the last call."""
        for (partition, order), functions in self._pending.items():
            plan = plan.window(partition, order, [(name, *it) for it, name in functions.items()])
        self._pending.clear()
        return plan

    def _definition(self, node: exp.Window) -> _Definition:
        allow_only(node, _PARTS)
        own = _Definition(
            node.args.get("partition_by") or [], node.args.get("order"), node.args.get("spec")
        )
        if not node.alias:
            return own
        base = self._named.get(node.alias.lower())
        if base is None:
            fail(node.args["alias"], "unknown window")
        if own.partition or (own.order and base.order) or (base.frame and any(own)):
            fail(node, f"a window cannot change what '{node.alias}' has settled")
        return _Definition(base.partition, own.order or base.order, own.frame or base.frame)

    def _call(self, node: exp.Window) -> tuple[Expr, bool]:
        function = called_function(node)
        if not isinstance(function, exp.Anonymous):
            fail(node, "OVER needs a window or aggregate function")
        # IGNORE NULLS can follow the call or its last argument.
        treatments = [
            part
            for part in (node.this, function.parent, *function.expressions[-1:])
            if isinstance(part, _NULL_TREATMENTS)
        ]
        value = self._rows.call(node.this, function, treatments)
        ignores_nulls = any(isinstance(part, exp.IgnoreNulls) for part in treatments)
        return self._rows.as_operand(value, node), ignores_nulls

    def _frame(self, spec: exp.WindowSpec | None) -> Frame:
        if spec is None:
            return DEFAULT_FRAME
        allow_only(spec, ("kind", "start", "start_side", "end", "end_side", "exclude"))
        if spec.text("exclude").upper() not in ("", "NO OTHERS"):
            refuse(spec, "EXCLUDE in a window frame")
        start = self._bound(spec, "start", "preceding")
        end = self._bound(spec, "end", "following") if spec.args.get("end") else _CURRENT_ROW
        return FrameUnit[spec.text("kind").lower()], start, end

    def _bound(self, spec: exp.WindowSpec, which: str, open_side: str) -> Bound:
        offset, side = spec.args.get(which), spec.text(f"{which}_side").lower()
        if offset == "CURRENT ROW" and not side:
            return _CURRENT_ROW
        if offset == "UNBOUNDED" and side == open_side:
            return _UNBOUNDED
        if not (isinstance(offset, exp.Expr) and side):
            fail(spec, f"the frame cannot {which} there")
        return BoundKind[side], self._rows.operand(offset)


def called_function(node: exp.Expr) -> exp.Expr:
    """The call inside OVER, FILTER, WITHIN GROUP and IGNORE NULLS, or after a receiver."""
    while isinstance(node, (exp.Window, exp.Filter, exp.WithinGroup, *_NULL_TREATMENTS)):
        node = node.this
    return node.expression if isinstance(node, exp.Dot) else node


def numbered(
    plan: Plan, name: str, partition: list[Expr], order: list[SortKey] | None = None
) -> Plan:
    """`plan` with a column `name` that counts the rows of each partition from 1."""
    call = _core.aggregate("row_number", [], False, None, [])
    return plan.window(partition, order or [], [(name, call, DEFAULT_FRAME, False)])
