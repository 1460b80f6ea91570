"""What defines a dialect, and what its rules are given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

MaskKind = Literal["string", "integer", "value", "type", "call", "infix", "prefix", "pattern"]


@dataclass(frozen=True)
class Mask:
    """A part of the text that SQLGlot sees as a plain name, so that it cannot rewrite it.

    A `value` is any other literal, a parameter, or a function without brackets.
    """

    kind: MaskKind
    text: str
    """A string's value, a number's digits, or the name of a function, operator or type."""
    start: int
    sql: str = ""


class Argument(Protocol):
    @property
    def sql(self) -> str:
        """The argument in Tammar's SQL, which can stand beside any operator."""

    @property
    def mask(self) -> Mask | None:
        """The argument's mask, if it is a literal or a type."""

    @property
    def name(self) -> str | None:
        """The argument's alias, or the last part of a column's name."""

    def operands(self, name: str) -> Sequence[Argument] | None:
        """Returns the operands if the argument is a use of that function or operator."""

    def function(self, *counts: int, has_index: bool = False) -> str:
        """Writes a lambda, which must have one of these numbers of parameters.

        With `has_index`, the second is an index that counts from 0.
        """


class Call(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def args(self) -> Sequence[Argument]: ...

    @property
    def dialect(self) -> Dialect: ...

    def converted(self, index: int, conversion: str | None = None) -> str:
        """Returns an argument's SQL, under one of the dialect's conversions."""

    def fill(self, *templates: str) -> str:
        """Fills in the first template that takes this many arguments."""


Rule = str | tuple[str, ...] | Callable[[Call], str]
"""A template, one for each number of arguments, or code. A template is Tammar's SQL in which

- `{0}` is the first argument, and `{0:date}` that argument under the conversion `date`;
- `{1*}` is the arguments from the second on, of which there is at least one;
- `sum[{0}]` is an aggregate or window function, which gets the call's DISTINCT, ORDER BY, FILTER
  and OVER. `sum[{0} WHERE {0} > 1]` has a filter of its own too.

A call with keywords is looked up with them, as "trim both from" or "lag ignore nulls".
"""

Conversion = str | Callable[[Argument], str]
"""Wraps an argument, as in a cast. In a string, `{}` stands for the argument."""


@dataclass(frozen=True)
class Dialect:
    name: str
    """SQLGlot's name for it, and the prefix of its functions in the engine."""
    precedence: Sequence[str]
    """The operators of each level with commas between them, from the loosest. `x` marks a prefix
    operator's operand, as in "-x"."""
    operators: Mapping[str, Rule]
    functions: Mapping[str, Rule]
    generators: Mapping[str, Mapping[str, str]]
    """The functions that give rows: for each column, its name and a template for its list."""
    bare_functions: Mapping[str, str]
    """The functions that take no brackets, such as current_date."""
    conversions: Mapping[str, Conversion]
    types: Mapping[str, str]
    values_column: Callable[[int], str]
    """Names the column of VALUES at an index."""


def by_name(rules: Mapping[str, Rule]) -> dict[str, Rule]:
    """Spreads keys that list several names with commas. `{name}` in a template is each of them."""

    def named(rule: Rule, name: str) -> Rule:
        if isinstance(rule, tuple):
            return tuple(it.replace("{name}", name) for it in rule)
        return rule.replace("{name}", name) if isinstance(rule, str) else rule

    return {name: named(rule, name) for key, rule in rules.items() for name in key.split(", ")}
