"""Writes expressions. Each result has its own brackets, so it can stand beside any operator."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from tammar._conversion.quoting import quote_name
from tammar._dialects.common import compared, typed
from tammar._dialects.dialect import Mask, Rule
from tammar._dialects.source import TranslationError, located, placed, refuse, supported, text_if
from tammar._dialects.templates import BoundCall, Clauses, is_aggregate
from tammar._dialects.tree import Node, Operation, Tree, part

COMPARISONS = ("=", "==", "<>", "!=", "<", "<=", ">", ">=")
_QUANTIFIERS = {"any": "ANY", "some": "ANY", "all": "ALL"}
_PATTERN_FUNCTIONS: dict[str, Rule] = {
    **{it: (f"{it}[{{0}}]", f"{it}[{{0}}, {{1}}]") for it in ("first", "last")},
    **{it: (f"{it}({{0}})", f"{it}({{0}}, {{1}})") for it in ("prev", "next")},
    "classifier": ("classifier()", "classifier({0})"),
    "match_number": "match_number()",
}


def is_query(node: Node) -> bool:
    return isinstance(node, exp.Select | exp.SetOperation | exp.Subquery | exp.Values)


def _is_use_of(operator: str, node: Node) -> bool:
    return isinstance(node, Operation) and node.operator.text == operator


def _as_variable(node: Node) -> Node:
    """Puts the name of a pattern's variable in upper case, unless it is quoted."""
    is_bare = isinstance(node, exp.Column) and not node.table and not part(node.this, "quoted")
    return exp.column(node.name.upper()) if is_bare else node


@dataclass(frozen=True)
class Values:
    """Writes the values of one scope."""

    tree: Tree
    query: Callable[[Node], str]
    bound: Mapping[str, str]
    """Names in lower case that stand for other SQL."""
    in_pattern: bool = False

    def each(self, nodes: Sequence[Node]) -> str:
        return ", ".join(map(self.write, nodes))

    def write(self, node: Node) -> str:
        sql = self._write(node)
        if len(sql) > self.tree.longest_value:
            raise TranslationError(
                "the SQL is nested too deeply in functions that repeat their arguments"
            )
        return sql

    def _write(self, node: Node) -> str:
        tree = self.tree
        node = tree.bare(node)
        match node:
            case Operation():
                return self._operation(node)
            case exp.Anonymous() | exp.Window() | exp.Filter() | exp.WithinGroup():
                return self.call(node, Clauses())
            case exp.IgnoreNulls() | exp.RespectNulls():
                return self.call(node, Clauses())
            case exp.Column() | exp.Identifier():
                return self._name(node)
            case exp.Null():
                return "NULL"
            case exp.Boolean():
                return "true" if node.this else "false"
            case exp.And() | exp.Or():
                operands = map(self.write, node.flatten(unnest=False))
                return "(" + f" {node.key.upper()} ".join(operands) + ")"
            case exp.Not():
                return f"(NOT {self.write(node.this)})"
            case exp.Is() | exp.In() | exp.Between() | exp.NullSafeEQ() | exp.NullSafeNEQ():
                return f"({self._predicate(node)})"
            case exp.Case():
                return self._case(node)
            case exp.Dot() if isinstance(node.expression, exp.Identifier):
                return f"({self.write(node.this)}).{tree.identifier(node.expression)}"
            case exp.Bracket():
                return self._subscript(node)
            case exp.Tuple() if node.expressions:
                return f"({self.each(node.expressions)})"
        if is_query(node):
            return f"({self.query(node)})"
        tree.refuse(node)

    def _name(self, node: Node) -> str:
        mask = self.tree.mask(node)
        if mask and (not mask.sql or mask.kind in ("call", "type")):
            raise TranslationError(f"invalid SQL at '{mask.text.removesuffix('x')}'", mask.start)
        if mask:
            return placed(mask.sql, mask.start)
        parts = node.parts if isinstance(node, exp.Column) else [node]
        if len(parts) == 1 and parts[0].name.lower() in self.bound:
            return self.bound[parts[0].name.lower()]
        names = ["*" if it.is_star else self.tree.identifier(it) for it in parts]
        if self.in_pattern and len(parts) > 1 and not part(parts[0], "quoted"):
            names[0] = names[0].upper()
        return ".".join(names)

    def _predicate(self, node: Node) -> str:
        tree = self.tree
        tree.allow(node, "this", "expression", "negate", "expressions", "query", "low", "high")
        if isinstance(node, exp.In | exp.Between):
            for side in map(tree.grouped, filter(None, (node.this, part(node, "high")))):
                if isinstance(side, Operation) and side.operator.text in COMPARISONS:
                    tree.refuse(side, f"a comparison without brackets beside {node.key.upper()}")
        subject, negation = self.write(node.this), text_if(part(node, "negate"), "NOT ")
        if isinstance(node, exp.Between):
            low, high = (self._compared(node.args[key], subject) for key in ("low", "high"))
            return f"{subject} {negation}BETWEEN {low} AND {high}"
        if isinstance(node, exp.In):
            query = part(node, "query")
            listed = (self._compared(it, subject) for it in node.expressions)
            items = self.query(query) if query else ", ".join(listed)
            return f"{subject} {negation}IN ({items})"
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return f"{subject} IS {negation}NULL"
        if isinstance(node, exp.Is) and not isinstance(node.expression, exp.Boolean):
            tree.refuse(node, "this form of IS")
        is_same = isinstance(node, exp.NullSafeNEQ) == bool(negation)
        return f"{subject} IS {text_if(is_same, 'NOT ')}DISTINCT FROM {self.write(node.expression)}"

    def _compared(self, node: Node, subject: str) -> str:
        operand = _Argument(self, node)
        return compared(self.tree.dialect.name, operand.mask, operand.sql, subject)

    def _case(self, node: Node) -> str:
        snippets = ["CASE", self.write(node.this)] if node.this else ["CASE"]
        for branch in node.args["ifs"]:
            result = typed(_Argument(self, branch.args["true"]))
            snippets += ["WHEN", self.write(branch.this), "THEN", result]
        if part(node, "default"):
            snippets += ["ELSE", typed(_Argument(self, node.args["default"]))]
        return " ".join([*snippets, "END"])

    def _subscript(self, node: Node) -> str:
        masks = map(self.tree.mask, node.expressions)
        shape = [":" if it and it.text == ":" and not it.sql else "i" for it in masks]
        bounds = [it for it, sign in zip(node.expressions, shape, strict=True) if sign == "i"]
        name, start = f"[{''.join(shape)}]", self.tree.start(node)
        rule = supported(self.tree.dialect.operators.get(name), f"the subscript {name}", start)
        return self.apply(rule, name, [node.this, *bounds], start)

    def apply(
        self,
        rule: Rule,
        name: str,
        nodes: Sequence[Node],
        start: int | None,
        clauses: Clauses | None = None,
    ) -> str:
        arguments = [_Argument(self, node) for node in nodes]
        with located(start):
            call = BoundCall(self.tree.dialect, name, arguments, clauses or Clauses())
            return placed(call.apply(rule), start)

    def _operation(self, node: Operation) -> str:
        tree = self.tree
        name, start = node.operator.text, node.operator.start
        if name in ("running x", "final x"):
            if not self.in_pattern:
                raise TranslationError("RUNNING and FINAL belong in MATCH_RECOGNIZE", start)
            return self.call(node.operands[0], Clauses(semantics=name[:-1].upper()))
        operands = node.operands
        if len(operands) == 2 and tree.function(operands[1]) in _QUANTIFIERS:
            return self._quantified(node)
        if name.endswith("like") and _is_use_of("escape", operands[1]):
            operands = [operands[0], *operands[1].operands]
        # A long chain stays flat.
        while name in ("||", "+", "-", "*") and _is_use_of(name, operands[0]):
            operands = [*operands[0].operands, *operands[1:]]
        return self.apply(tree.dialect.operators[name], name, operands, start)

    def _quantified(self, node: Operation) -> str:
        """Writes a comparison such as `x = ANY (...)` or `x LIKE ALL (...)`."""
        tree = self.tree
        subject, call = node.operands
        name, quantifier = node.operator.text, _QUANTIFIERS[tree.function(call) or ""]
        items = call.expressions
        is_listed = tree.dialect.name == "spark" and "like" in name
        if len(items) == 1 and tree.function(items[0]) == "array literal":
            items, is_listed = items[0].expressions, tree.dialect.name == "postgres"
        if is_listed and items:
            tests = (self.write(Operation(node.operator, [subject, item])) for item in items)
            return "(" + (" OR " if quantifier == "ANY" else " AND ").join(tests) + ")"
        if name not in COMPARISONS or len(items) != 1:
            tree.refuse(node, f"this use of {quantifier}")
        test = f"{{0}} {name} {quantifier}"
        if is_query(items[0]):
            rule = f"({test} {{1}})"
        elif tree.dialect.name == "postgres":
            rule = f"CASE WHEN {{1}} IS NOT NULL THEN {test} ({{1}}) END"
        else:
            tree.refuse(node, f"{quantifier} over a value")
        return self.apply(rule, quantifier, [subject, *items], node.operator.start)

    def call(self, node: Node, clauses: Clauses) -> str:
        """Unwraps the clauses that SQLGlot puts around a call and around its arguments."""
        tree = self.tree
        keywords, sort_keys = "", []
        while not isinstance(node, exp.Anonymous):
            match node:
                case exp.Window() if not clauses.window:
                    clauses.window = f" OVER ({self.window(node)})"
                case exp.Filter() if not clauses.filter:
                    clauses.filter = self._plain().write(node.expression.this)
                case exp.IgnoreNulls():
                    keywords += " ignore nulls"
                case exp.WithinGroup():
                    keywords += " within group"
                    sort_keys = node.expression.expressions
                case exp.RespectNulls():
                    pass
                case _:
                    tree.refuse(node, "a clause after something other than a call")
            node = node.this
        mask = tree.mask(node)
        if not mask:
            tree.refuse(node, f"the function {node.name}")
        nodes = list(node.expressions)
        while nodes and isinstance(nodes[-1], exp.Order | exp.IgnoreNulls | exp.RespectNulls):
            last = nodes.pop()
            keywords += text_if(isinstance(last, exp.IgnoreNulls), " ignore nulls")
            sort_keys = last.expressions or sort_keys
            if not last.this:
                tree.refuse(last, "ORDER BY without an argument")
            nodes.append(last.this)
        if nodes and isinstance(nodes[0], exp.Distinct):
            tree.allow(nodes[0], "expressions")
            clauses.distinct = True
            nodes[:1] = nodes[0].expressions
        name = mask.text + keywords
        if len(nodes) == 1 and isinstance(nodes[0], exp.Star):
            star = nodes.pop()
            tree.allow(star)
            name += " *"
        # These take their values from the sort key.
        if name.startswith(("percentile_", "mode ")) and len(sort_keys) == 1:
            key = sort_keys.pop()
            name += text_if(part(key, "desc"), " desc")
            nodes.append(key.this)
        if sort_keys:
            clauses.order = f" ORDER BY {self._plain().sort_keys(sort_keys)}"
        if self.in_pattern and name == "classifier":
            nodes = [_as_variable(it) for it in nodes]
        rule = self._rule(name, mask)
        scope = self._plain() if is_aggregate(rule) and not clauses.window else self
        return scope.apply(rule, name, nodes, mask.start, clauses)

    def _plain(self) -> Values:
        """Returns the scope of an aggregate's arguments, which does not have the result's
        aliases.
        """
        return replace(self, bound={})

    def _rule(self, name: str, mask: Mask) -> Rule:
        dialect = self.tree.dialect
        if self.in_pattern and name in _PATTERN_FUNCTIONS:
            return _PATTERN_FUNCTIONS[name]
        if name in dialect.generators and dialect.name == "postgres":
            (items,) = dialect.generators[name].values()
            return f"unnest({items})"
        if name in dialect.generators:
            refuse(f"{name} in this place", mask.start)
        function, _, keywords = name.partition(" ")
        what = f"the function {function}" + text_if(keywords, f" with {keywords.upper()}")
        return supported(dialect.functions.get(name), what, mask.start)

    def sort_keys(self, keys: Sequence[Node]) -> str:
        return ", ".join(self.write(key.this) + self.direction(key) for key in keys)

    def direction(self, key: Node) -> str:
        """Writes a sort key's direction. SQLGlot has placed the nulls by the dialect's rule."""
        self.tree.allow(key, "this", "desc", "nulls_first")
        nulls = "FIRST" if part(key, "nulls_first") else "LAST"
        return f" {'DESC' if part(key, 'desc') else 'ASC'} NULLS {nulls}"

    def window(self, node: Node) -> str:
        """Writes what stands between the brackets of OVER."""
        self.tree.allow(node, "this", "alias", "partition_by", "order", "spec", "over")
        snippets = [self.tree.identifier(node.args["alias"])] if part(node, "alias") else []
        if part(node, "partition_by"):
            snippets.append(f"PARTITION BY {self.each(node.args['partition_by'])}")
        if part(node, "order"):
            snippets.append(f"ORDER BY {self.sort_keys(node.args['order'].expressions)}")
        frame = part(node, "spec")
        if frame:
            self.tree.allow(frame, "kind", "start", "start_side", "end", "end_side", "exclude")
            start, end = self._bound(frame, "start"), self._bound(frame, "end")
            snippets.append(f"{frame.text('kind').upper()} BETWEEN {start} AND {end}")
        if frame and part(frame, "exclude"):
            snippets.append(f"EXCLUDE {frame.text('exclude')}")
        return " ".join(snippets)

    def _bound(self, frame: Node, key: str) -> str:
        value = part(frame, key) or "CURRENT ROW"
        offset = value if isinstance(value, str) else self.write(value)
        return f"{offset} {frame.text(f'{key}_side').upper()}".strip()


@dataclass
class _Argument:
    scope: Values
    node: Node

    @cached_property
    def _value(self) -> Node:
        return self.scope.tree.bare(self.node)

    @cached_property
    def sql(self) -> str:
        return self.scope.write(self._value)

    @property
    def mask(self) -> Mask | None:
        return None if isinstance(self._value, exp.Anonymous) else self.scope.tree.mask(self._value)

    @property
    def name(self) -> str | None:
        if isinstance(self._value, exp.Alias):
            return self.scope.tree.name(self._value.args["alias"])
        is_name = isinstance(self._value, exp.Column | exp.Dot | exp.Identifier) and not self.mask
        return self._value.name if is_name else None

    def operands(self, name: str) -> list[_Argument] | None:
        value = self._value
        if isinstance(value, Operation) and value.operator.text == name:
            return [_Argument(self.scope, it) for it in value.operands]
        if isinstance(value, exp.Alias) and name == "as":
            return [_Argument(self.scope, value.this)]
        if is_query(value) and name == "select":
            return []
        if self.scope.tree.function(value) == name:
            return [_Argument(self.scope, it) for it in value.expressions]
        return None

    def function(self, *counts: int, has_index: bool = False) -> str:
        value, scope = self._value, self.scope
        if not isinstance(value, exp.Lambda) or len(value.expressions) not in counts:
            raise TranslationError(
                f"expected a lambda with {' or '.join(map(str, counts))} parameters"
            )
        names = [scope.tree.name(it).lower() for it in value.expressions]
        bound = {name: quote_name(name) for name in names}
        parameters = ", ".join(bound.values())
        if has_index and len(names) == 2:
            bound[names[1]] = f"CAST({bound[names[1]]} - 1 AS INTEGER)"
        body = replace(scope, bound={**scope.bound, **bound}).write(value.this)
        return f"lambda {parameters}: {body}"
