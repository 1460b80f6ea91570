"""GROUP BY, grouping sets and aggregates."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, product
from math import prod

import pyarrow as pa
from sqlglot import exp

from tammar import _core
from tammar._core import Expr, Plan
from tammar._sql.literals import null, number
from tammar._sql.ordering import item_at
from tammar._sql.query_translator import Item, QueryTranslator
from tammar._sql.refusals import allow_only, fail
from tammar._sql.subqueries import LEAVES, QUERIES
from tammar._sql.windows import called_function

MAX_GROUPING_SETS = 1024
_MAX_GROUPING_ARGUMENTS = 63

_Set = frozenset[str]
"""The ids of the keys that one grouping set has."""


def aggregate(rows: QueryTranslator, select: exp.Select, items: list[Item]) -> None:
    """Turns `rows` into groups, if the query groups or aggregates."""
    later = [item.source for item in items if isinstance(item.source, exp.Expr)]
    later += filter(None, map(select.args.get, ("having", "qualify", "order", "distinct")))
    for window in select.args.get("windows") or ():
        later += window.iter_expressions()
    calls = [call for node in later for call in _calls(rows, node)]
    group = select.args.get("group")
    if not (group or select.args.get("having") or any(not _is_grouping(call) for call in calls)):
        return
    grouping = _Grouping(rows, items)
    rows.clause = "GROUP BY"
    sets = grouping.sets(group) if group else [_Set()]
    rows.unnest()
    grouping.match_by_text(later)
    rows.clause = "an aggregate function"
    for call in calls:
        grouping.add_call(call)
    if all(map(_is_grouping, calls)) and not all(sets):
        # An aggregation needs a key or an aggregate.
        grouping.add_call(exp.Anonymous(this="count"))
    plans = [grouping.plan(keys) for keys in sets]
    rows.group(Plan.union(plans) if len(plans) > 1 else plans[0], grouping.keys, grouping.known)


def _calls(rows: QueryTranslator, root: exp.Expr) -> Iterator[exp.Expr]:
    """The aggregates and calls of GROUPING in `root` that belong to its own query."""
    pending = [root]
    windowed = set()
    while pending:
        node = pending.pop()
        if type(node) in LEAVES or isinstance(node, QUERIES):
            continue
        function = called_function(node)
        if isinstance(node, exp.Window):
            windowed.add(id(function))
        elif isinstance(function, exp.Anonymous) and id(function) not in windowed:
            is_aggregate = rows.names_aggregate(function.name.lower())
            if is_aggregate or _is_grouping(node) or isinstance(function.parent, exp.WithinGroup):
                yield node
                continue
        pending += node.iter_expressions(reverse=True)


def _is_grouping(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() in ("grouping", "grouping_id")


def _adds_columns(node: exp.Expr) -> bool:
    is_unnest = isinstance(node, exp.Anonymous) and node.name.lower() == "unnest"
    return is_unnest or isinstance(node, QUERIES)


class _Grouping:
    def __init__(self, rows: QueryTranslator, items: list[Item]) -> None:
        self._rows = rows
        self._items = items
        self.keys: dict[Expr, str] = {}
        self.known: dict[int, Expr] = {}
        """The columns that stand for nodes of the tree, by the nodes' ids."""
        self._aggregates: dict[Expr, str] = {}
        self._groupings: dict[tuple[str, ...], str] = {}
        self._keys_by_text: dict[exp.Expr, str] = {}

    def sets(self, group: exp.Group) -> list[_Set]:
        allow_only(group, ("expressions", "all", "rollup", "cube"))
        if group.args.get("all") and not group.expressions:
            return [self._all_plain_items()]
        if not group.expressions:
            fail(group, "GROUP BY needs a key")
        # WITH ROLLUP and WITH CUBE follow their keys.
        match [*(group.args.get("rollup") or ()), *(group.args.get("cube") or ())]:
            case []:
                choices = [self._element(node) for node in group.expressions]
            case [suffix]:
                choices = [self._subsets(suffix, group.expressions)]
            case _:
                fail(group, "GROUP BY can have one of WITH ROLLUP and WITH CUBE")
        _check_count(group, prod(map(len, choices)))
        sets = [_union(chosen) for chosen in product(*choices)]
        is_distinct = group.args.get("all") is False
        return list(dict.fromkeys(sets)) if is_distinct else sets

    def _element(self, node: exp.Expr) -> list[_Set]:
        if isinstance(node, exp.GroupingSets):
            return [keys for part in node.expressions for keys in self._element(part)]
        if isinstance(node, exp.Rollup | exp.Cube):
            return self._subsets(node, node.expressions)
        return [self._set(node)]

    def _subsets(self, node: exp.Expr, parts: list[exp.Expr]) -> list[_Set]:
        units = [self._set(part) for part in parts]
        sizes = range(len(units), -1, -1)
        if isinstance(node, exp.Rollup):
            _check_count(node, len(sizes))
            return [_union(units[:size]) for size in sizes]
        _check_count(node, 2 ** len(units))
        return [_union(chosen) for size in sizes for chosen in combinations(units, size)]

    def _set(self, node: exp.Expr) -> _Set:
        if isinstance(node, exp.Tuple):
            return _union(map(self._set, node.expressions))
        return _Set([self._key(*self._resolve(node))])

    def _resolve(self, node: exp.Expr) -> tuple[Expr, exp.Expr | Expr]:
        """The value of a key, and where it is spelled out."""
        item = item_at(node, self._items)
        if item is None and isinstance(node, exp.Column) and not node.table:
            columns, _ = self._rows.scope.find([node.name])
            item = None if columns else self._rows.aliases.get(node.name.lower())
        return (self._rows.output(item), item.source) if item else (self._rows.value(node), node)

    def _key(self, value: Expr, source: exp.Expr | Expr) -> str:
        if value not in self.keys:
            # A column keeps its id, by which subqueries find it after grouping too.
            self.keys[value] = value.column_name or self._new_id(source, "key")
        name = self.keys[value]
        if isinstance(source, exp.Expr):
            self.known[id(source)] = _core.column(name)
            if type(source) not in LEAVES and any(map(_adds_columns, source.walk())):
                self._keys_by_text[source] = name
        return name

    def _all_plain_items(self) -> _Set:
        keys = []
        computed: set[str] = set()
        for item in self._items:
            if isinstance(item.source, exp.Expr) and self._follows_grouping(item.source, computed):
                computed.add(item.name.lower())
            elif (value := self._rows.output(item)).columns:
                keys.append(self._key(value, item.source))
        return _Set(keys)

    def _follows_grouping(self, source: exp.Expr, aliases: set[str]) -> bool:
        if any(True for _ in _calls(self._rows, source)):
            return True
        for node in source.walk(prune=lambda node: isinstance(node, QUERIES)):
            is_alias = isinstance(node, exp.Column) and node.name.lower() in aliases
            if isinstance(node, exp.Window) or (
                is_alias and not self._rows.scope.find([node.name])[0]
            ):
                return True
        return False

    def match_by_text(self, roots: Sequence[exp.Expr]) -> None:
        """Finds the keys that translate to new columns each time, and so never to equal values."""
        if self._keys_by_text:
            for node in chain.from_iterable(root.walk() for root in roots):
                if name := self._keys_by_text.get(node):
                    self.known[id(node)] = _core.column(name)

    def add_call(self, node: exp.Expr) -> None:
        if _is_grouping(node):
            if not 1 <= len(node.expressions) <= _MAX_GROUPING_ARGUMENTS:
                fail(node, f"GROUPING takes 1 to {_MAX_GROUPING_ARGUMENTS} arguments")
            keys = tuple(
                self.keys.get(self._rows.value(part)) or fail(part, "GROUPING needs a grouping key")
                for part in node.expressions
            )
            name = self._groupings.setdefault(keys, self._new_id(node, "grouping"))
        else:
            function = called_function(node)
            call = self._rows.call(node, function)
            name = self._aggregates.setdefault(call, self._new_id(node, function.name.lower()))
        self.known[id(node)] = _core.column(name)

    def plan(self, present: _Set) -> Plan:
        """The groups of one set, with null for the other keys."""
        keys = [(name, value) for value, name in self.keys.items() if name in present]
        aggregates = [(name, call) for call, name in self._aggregates.items()]
        plan = self._rows.plan.aggregate(keys, aggregates)
        if len(present) == len(self.keys) and not self._groupings:
            return plan
        outputs = [
            (name, _core.column(name) if name in present else null()) for name in self.keys.values()
        ]
        outputs += [(name, _core.column(name)) for name in self._aggregates.values()]
        for arguments, name in self._groupings.items():
            absent = sum(1 << bit for bit, key in enumerate(arguments[::-1]) if key not in present)
            outputs.append((name, _core.cast(number(str(absent)), pa.int64(), False)))
        return plan.project(outputs)

    def _new_id(self, source: exp.Expr | Expr, hint: str) -> str:
        if isinstance(source, exp.Expr) and isinstance(source.parent, exp.Alias):
            hint = source.parent.alias
        return self._rows.env.new_id(hint)


def _union(sets: Iterable[_Set]) -> _Set:
    return _Set().union(*sets)


def _check_count(node: exp.Expr, count: int) -> None:
    if count > MAX_GROUPING_SETS:
        fail(node, f"GROUP BY can have at most {MAX_GROUPING_SETS} grouping sets")
