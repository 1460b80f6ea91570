"""Translates the expressions of a query, and adds to its plan what they need computed first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Expr, Plan
from tammar._errors import QueryError
from tammar._sql import subqueries
from tammar._sql.environment import Environment
from tammar._sql.literals import string
from tammar._sql.refusals import fail, has_place, refuse
from tammar._sql.scope import Relation, Scope
from tammar._sql.translator import AggregateCall, Translator
from tammar._sql.windows import Windows


class Item(NamedTuple):
    """An output of a query."""

    name: str
    source: exp.Expr | Expr
    """What the text says, or a column that came from `*`."""
    is_aliased: bool = False


class QueryTranslator(Translator):
    """Follows one query from its FROM clause to its select list.

    `plan` is the rows so far. Translating a subquery or a window function adds columns to it.
    """

    def __init__(self, env: Environment, relation: Relation, clause: str) -> None:
        super().__init__(None, env.statement.catalog.aggregates)
        self.env = env
        self.scope = Scope(relation, env.outer)
        self.clause: str | None = clause
        """The clause at hand, unless it is one that can hold window functions and UNNEST."""
        self.aliases: dict[str, Item] = {}
        self.windows = Windows(self)
        self.rows_so_far = relation.plan
        """`plan` without the window functions that wait to be added."""
        self._known: dict[int, Expr] = {}
        self._keys: list[tuple[Expr, Expr]] = []
        self._key_inputs: set[str] = set()
        self._ungrouped: set[str] = set()
        self._expected_call: exp.Expr | None = None
        self._wrappers: set[int] = set()
        self._expanding: set[int] = set()
        self._unnests: list[dict[Expr, str]] = []
        self._unnest_depth = 0
        self.outer_references = 0
        self._translated: list[tuple[exp.Expr, Expr]] = []

    # The plan

    @property
    def plan(self) -> Plan:
        self.rows_so_far = self.windows.added_to(self.rows_so_far)
        return self.rows_so_far

    def filter(self, condition: exp.Expr) -> None:
        """Keeps the rows that pass. Subqueries see only those that pass the plain conjuncts."""
        plain, with_subqueries = subqueries.split_conjuncts(condition)
        if plain:
            values = [self.truth(part) for part in plain]
            self.rows_so_far = self.plan.filter(values)
        for part in with_subqueries:
            value = self.truth(part)
            self.rows_so_far = self.plan.filter([value])

    def join_subquery(
        self, node: exp.Expr, inputs: set[str], join: Callable[[Plan], tuple[Plan, Expr]]
    ) -> Expr:
        """The value of the subquery at `node`, which depends on the columns `inputs`."""
        self._check_grouped(inputs, node)
        self.rows_so_far, value = join(self.plan)
        return value

    def group(self, plan: Plan, keys: Mapping[Expr, str], known: dict[int, Expr]) -> None:
        """Goes on with groups in place of rows. `known` has the value of some nodes, by id."""
        self.rows_so_far = plan
        self._known = known
        self._keys = [(key, _core.column(name)) for key, name in keys.items() if key.columns]
        self._key_inputs = {name for key in keys for name in key.columns}
        self._ungrouped = set(self.scope.relation.ids) - set(keys.values())

    def unnest(self) -> None:
        """Adds the rows that the calls of UNNEST so far make."""
        while self._unnests:
            lists = [(name, value) for value, name in self._unnests.pop().items()]
            self.rows_so_far = self.plan.unnest(lists, False)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Points an error of the engine's at the smallest expression that raises it."""
        try:
            yield
        except QueryError as error:
            if not has_place(error):
                for node, value in self._translated:
                    if str(error) in (
                        _type_error(self.scope.relation.plan, value),
                        _type_error(self.rows_so_far, value.replace(self._keys)),
                    ):
                        fail(node, str(error))
            raise

    # Values over the plan's columns

    def bind(self, node: exp.Expr, value: Expr) -> None:
        """Settles what `node` translates to."""
        self._known[id(node)] = value

    def value(self, source: exp.Expr | Expr) -> Expr:
        """What can be evaluated over `plan` after `unnest`."""
        if isinstance(source, Expr):
            return self._over_groups(source, None)
        return self._over_groups(self.translate(source), source)

    def output(self, item: Item) -> Expr:
        """As `value`, but translates an item once however often it is named."""
        if isinstance(item.source, Expr):
            return self.value(item.source)
        return self._over_groups(self._expand(item.source), item.source)

    def operand(self, node: exp.Expr) -> Expr:
        """What can be evaluated over `plan`."""
        return self.as_operand(self.translate(node), node)

    def truth(self, node: exp.Expr) -> Expr:
        """As `operand`, for a condition, which may be a number or text too."""
        value = self.operand(node)
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return value
        is_boolean = self.type_of(value) == pa.bool_()
        return value if is_boolean else _core.cast(value, pa.bool_(), False)

    def type_of(self, value: Expr) -> pa.DataType:
        return self.plan.type_of(value)

    def as_operand(self, value: Expr, node: exp.Expr) -> Expr:
        if any(name in value.columns for lists in self._unnests for name in lists.values()):
            fail(node, "UNNEST is not allowed here")
        return self._over_groups(value, node)

    def call(self, node: exp.Expr, function: exp.Expr, wrappers: Sequence[exp.Expr] = ()) -> Expr:
        """Translates `node`, in which `function` alone may be an aggregate or window function.

        The caller has seen to `wrappers`, which stand for what they wrap.
        """
        self._wrappers.update(map(id, wrappers))
        enclosing, self._expected_call = self._expected_call, function
        value = self.translate(node)
        self._expected_call = enclosing
        return value

    def _over_groups(self, value: Expr, node: exp.Expr | None) -> Expr:
        if self._ungrouped or self._keys:
            value = value.replace(self._keys)
            self._check_grouped(value.columns, node)
        return value

    def _check_grouped(self, ids: set[str], node: exp.Expr | None) -> None:
        if loose := ids & self._ungrouped:
            name = next(column.name for column in self.scope.relation.columns if column.id in loose)
            problem = f"column '{name}' must be in GROUP BY or inside an aggregate function"
            if node is None:
                raise QueryError(problem)
            fail(node, problem)

    def _expand(self, source: exp.Expr) -> Expr:
        self._expanding.add(id(source))
        value = self._known[id(source)] = self.translate(source)
        self._expanding.remove(id(source))
        return value

    # What Translator leaves to a query

    def translate(self, node: exp.Expr) -> Expr:
        if (value := self._known.get(id(node))) is not None:
            return value
        if subqueries.is_quantified(node):
            value = self.subquery(node)
        elif id(node) in self._wrappers:
            value = self.translate(node.this)
        else:
            value = super().translate(node)
        self._translated.append((node, value))
        return value

    def column(self, path: Sequence[exp.Identifier]) -> Expr:
        """A column of this query, else an alias, else a column of an enclosing query."""
        names = [part.name for part in path]
        scope = self.scope
        found, fields = scope.find(names)
        is_usable = len(found) == 1 and (
            found[0].id not in self._ungrouped or found[0].id in self._key_inputs
        )
        if len(path) == 1 and not is_usable and (aliased := self._alias(path[0])):
            return aliased
        while not found and scope.outer:
            scope = scope.outer
            found, fields = scope.find(names)
        node = path[0].parent if len(path) > 1 and path[0].parent else path[0]
        if len(found) > 1:
            meanings = (f"{column.table}.{column.name}".removeprefix(".") for column in found)
            fail(node, f"the name is ambiguous, since it could mean {' or '.join(meanings)}")
        if not found:
            value = self._alias(path[0]) or fail(node, self.scope.describe_unknown(names))
        elif scope is self.scope:
            value = _core.column(found[0].id)
        else:
            value = scope.relation.plan.outer_column(found[0].id)
            scope.correlated.add(found[0].id)
            self.outer_references += 1
        for field in fields:
            value = _core.call("struct_extract", [value, string(field)])
        return value

    def _alias(self, name: exp.Identifier) -> Expr | None:
        item = self.aliases.get(name.name.lower())
        if item is None or id(item.source) in self._expanding:
            return None
        if isinstance(item.source, Expr):
            return item.source
        value = self._expand(item.source)
        if value.is_volatile:
            refuse(name, "an alias of a value that differs each time it is computed")
        return value

    def subquery(self, node: exp.Expr) -> Expr:
        return subqueries.translate(self, node)

    def window(self, node: exp.Window) -> Expr:
        if self.clause:
            fail(node, f"a window function is not allowed in {self.clause}")
        return self.windows.translate(node)

    def parameter(self, node: exp.Placeholder | exp.Parameter) -> Expr:
        return self.env.statement.parameters.literal(node)

    def function(self, node: exp.Anonymous, arguments: list[exp.Expr]) -> Expr:
        name = node.name.lower()
        if name in ("grouping", "grouping_id"):
            fail(node, f"GROUPING is not allowed in {self.clause or 'a query without GROUP BY'}")
        return (
            self._unnest(node, arguments) if name == "unnest" else super().function(node, arguments)
        )

    def is_aggregate(self, node: exp.Anonymous) -> bool:
        return node is self._expected_call or super().is_aggregate(node)

    def aggregate(self, node: exp.Expr, call: AggregateCall) -> Expr:
        value = super().aggregate(node, call)
        if self.clause and not value.columns and value.has_outer_columns:
            refuse(node, "an aggregate over the columns of an enclosing query alone")
        if node is not self._expected_call:
            where = "another one" if self._expected_call else self.clause
            fail(node, f"an aggregate function is not allowed in {where}")
        return value

    def _unnest(self, node: exp.Anonymous, arguments: list[exp.Expr]) -> Expr:
        if self.clause not in (None, "GROUP BY"):
            fail(node, f"UNNEST is not allowed in {self.clause}")
        if len(arguments) != 1:
            refuse(node, "UNNEST in a select list with anything but one list")
        if self._unnest_depth == len(self._unnests):
            self._unnests.append({})
        lists = self._unnests[self._unnest_depth]
        self._unnest_depth += 1
        value = self.value(arguments[0])
        self._unnest_depth -= 1
        return _core.column(lists.setdefault(value, self.env.new_id("unnest")))


def _type_error(plan: Plan, value: Expr) -> str | None:
    try:
        plan.type_of(value)
    except QueryError as error:
        return str(error)
    return None
