"""SQLGlot's tree of the masked text, and the operators in it under the dialect's precedence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from sqlglot import Dialect as Grammar
from sqlglot import exp
from sqlglot.errors import ParseError

from tammar._conversion.quoting import quote_name
from tammar._dialects.dialect import Dialect, Mask
from tammar._dialects.masking import Masker
from tammar._dialects.source import SENTINEL, TranslationError, placed, refuse
from tammar._dialects.words import Cursor, Word, invalid

Node = Any
"""One of SQLGlot's nodes, whose base class differs between versions, or an Operation."""

_PARTS = {
    "cluster": "CLUSTER BY",
    "distribute": "DISTRIBUTE BY",
    "locks": "locking rows",
    "sort": "SORT BY",
}


@dataclass(frozen=True)
class Operation:
    operator: Mask
    operands: list[Node]


def part(node: Node, key: str) -> Any:
    """Returns a node's argument. Newer SQLGlot ends the keys that are Python's keywords
    with `_`.
    """
    return node.args.get(key) or node.args.get(f"{key}_")


class Tree:
    """Parses the queries of one script, and inspects their nodes."""

    def __init__(self, dialect: Dialect, source_size: int) -> None:
        self.dialect = dialect
        self.longest_value = (1 << 20) + 100 * source_size
        """A limit in characters, as nested rules that repeat an argument grow exponentially."""
        self.patterns: dict[int, Sequence[Word]] = {}
        self._masks: list[Mask] = []
        self._levels = {
            name: level
            for level, names in enumerate(dialect.precedence)
            for name in names.split(", ")
        }

    def parse(self, words: Sequence[Word], opening: str = "") -> Node:
        """Parses a query. `opening` is SQL that makes one of words that are only a clause."""
        if not words:
            raise TranslationError("invalid SQL: a query or a value is missing")
        first_mask = len(self._masks)
        masker = Masker(self.dialect, self._masks, words)
        grammar = Grammar.get_or_raise(self.dialect.name)
        tokens = [*grammar.tokenize(opening), *masker.tokens()]
        self.patterns |= masker.patterns
        try:
            (root,) = grammar.parser().parse(tokens, "")
        except ParseError as error:
            if isinstance(error.__cause__, RecursionError):
                raise error.__cause__ from None
            start = error.errors[0].get("col") if error.errors else None
            invalid(next((it for it in words if it.start == start), Cursor(words[-1:]).peek()))
        if root is None:
            invalid(words[0])
        self._check_masks(root, first_mask)
        return root

    def _check_masks(self, root: Node, first: int) -> None:
        """Checks that SQLGlot has dropped no mask, which would silently change the query."""
        texts = (node.args.get("this") for node in root.walk())
        kept = {it for it in texts if isinstance(it, str)}
        for index in range(first, len(self._masks)):
            if f"{SENTINEL}{index}" not in kept:
                raise TranslationError(
                    "invalid SQL, or a clause that is not mapped", self._masks[index].start
                )

    def mask(self, node: Node) -> Mask | None:
        """Returns what a name or a call stands for, if it is a mask."""
        if isinstance(node, exp.Column) and not node.args.get("table"):
            node = node.this
        if isinstance(node, exp.Identifier | exp.Var | exp.Anonymous) and node.name[:1] == SENTINEL:
            return self._masks[int(node.name[1:])]
        return None

    def function(self, node: Node) -> str | None:
        mask = self.mask(node) if isinstance(node, exp.Anonymous) else None
        return mask.text if mask else None

    def start(self, node: Node) -> int | None:
        """Returns a node's position. Only names have one, so the node's first name stands in."""
        if isinstance(node, Operation):
            return node.operator.start
        for inner in node.walk(bfs=False):
            mask = self.mask(inner)
            start = mask.start if mask else inner.meta.get("start")
            if start is not None:
                return int(start)
        return None

    def name(self, node: Node) -> str:
        """Returns an identifier's text. An alias before a list of columns was masked as a call."""
        mask = self.mask(node)
        if not isinstance(node, exp.Identifier | exp.Var) or (mask and mask.kind != "call"):
            raise TranslationError("invalid SQL: expected a name", self.start(node))
        text: str = mask.sql if mask else node.name
        return (
            text.lower() if self.dialect.name == "postgres" and not part(node, "quoted") else text
        )

    def identifier(self, node: Node) -> str:
        return placed(quote_name(self.name(node)), self.start(node))

    def identifiers(self, nodes: Sequence[Node]) -> str:
        bare = (it.this if isinstance(it, exp.Column) and not it.table else it for it in nodes)
        return ", ".join(map(self.identifier, bare))

    def refuse(self, node: Node, what: str = "") -> NoReturn:
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(node).__name__).upper()
        refuse(what or kind, self.start(node))

    def allow(self, node: Node, *keys: str) -> None:
        """Refuses a node that has any other part, so that none is silently ignored."""
        for key, value in node.args.items():
            if value and key.rstrip("_") not in keys:
                first = value[0] if isinstance(value, list) else value
                what = _PARTS.get(key) or f"the part '{key.rstrip('_')}' of {node.key.upper()}"
                self.refuse(first if hasattr(first, "walk") else node, what)

    def grouped(self, node: Node) -> Node:
        """Turns a chain of masked operators into Operations. Any other node stays as it is."""
        if not isinstance(node, exp.Add):
            return node
        chain = []
        while isinstance(node, exp.Add):
            chain.append(node.expression)
            node = node.this
        chain.append(node)
        return self._climb(chain, 0)

    def _climb(self, chain: list[Node], least: int) -> Node:
        """Takes an operand, and the operators from the level `least` up, off the end of `chain`."""
        left = chain.pop()
        prefix = self.mask(left)
        if prefix and prefix.kind == "prefix" and chain:
            level = self._levels.get(prefix.text, len(self.dialect.precedence))
            left = Operation(prefix, [self._climb(chain, level + 1)])
        while chain:
            infix = self.mask(chain[-1])
            if not infix or infix.kind != "infix" or len(chain) < 2:
                raise TranslationError("invalid SQL: expected an operator", self.start(chain[-1]))
            level = self._levels[infix.text]
            if level < least:
                break
            chain.pop()
            left = Operation(infix, [left, self._climb(chain, level + 1)])
        return left

    def bare(self, node: Node) -> Node:
        """Returns the node without the brackets around it, and with its operators grouped."""
        while isinstance(node, exp.Paren):
            node = node.this
        return self.grouped(node)
