"""Fills in the templates of a dialect's rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tammar._dialects.dialect import Argument, Dialect, Rule
from tammar._dialects.source import TranslationError, refuse, text_if

_FIELD = re.compile(r"\{(\d)(\*?)(?::(\w+))?\}")
_AGGREGATE = re.compile(r"(\w+)\[(.*?)(?: WHERE (.*?))?\]")
_VOLATILE = re.compile(r"\b(random|uuid)\(\)")


@dataclass
class Clauses:
    """What a call has beside its arguments, as SQL."""

    semantics: str = ""
    distinct: bool = False
    order: str = ""
    filter: str = ""
    window: str = ""


def is_aggregate(rule: Rule) -> bool:
    templates = rule if isinstance(rule, tuple) else (rule,)
    return any(isinstance(it, str) and _AGGREGATE.search(it) for it in templates)


@dataclass
class BoundCall:
    dialect: Dialect
    name: str
    args: Sequence[Argument]
    clauses: Clauses = field(default_factory=Clauses)
    _used: set[int] = field(default_factory=set)

    def apply(self, rule: Rule) -> str:
        if callable(rule):
            self._check_plain()
            return rule(self)
        return self.fill(rule) if isinstance(rule, str) else self.fill(*rule)

    def fill(self, *templates: str) -> str:
        template = next(filter(self._takes_arguments, templates), None)
        if template is None:
            count = len(self.args)
            refuse(f"{self.name} with {count} argument{text_if(count != 1, 's')}")
        text, *rest = _AGGREGATE.split(template)
        if not rest:
            self._check_plain()
        snippets = [self._fields(text)]
        for at in range(0, len(rest), 4):
            function, arguments, condition, text = rest[at : at + 4]
            snippets += [self._aggregate(function, arguments, condition), self._fields(text)]
        return "".join(snippets)

    def _check_plain(self) -> None:
        if self.clauses != Clauses():
            raise TranslationError(f"{self.name} is not an aggregate or a window function")

    def _takes_arguments(self, template: str) -> bool:
        fields = _FIELD.findall(template)
        count = max((int(index) + 1 for index, _, _ in fields), default=0)
        is_variadic = any(star for _, star, _ in fields)
        return len(self.args) >= count if is_variadic else len(self.args) == count

    def _aggregate(self, function: str, arguments: str, condition: str | None) -> str:
        clauses = self.clauses
        inside = text_if(clauses.distinct, "DISTINCT ") + self._fields(arguments) + clauses.order
        conditions = " AND ".join(filter(None, (self._fields(condition or ""), clauses.filter)))
        filtered = f" FILTER (WHERE {conditions})" if conditions else ""
        return f"({clauses.semantics}{function}({inside}){filtered}{clauses.window})"

    def _fields(self, template: str) -> str:
        def arguments(found: re.Match[str]) -> str:
            first = int(found[1])
            last = len(self.args) if found[2] else first + 1
            return ", ".join(self.converted(index, found[3]) for index in range(first, last))

        return _FIELD.sub(arguments, template)

    def converted(self, index: int, conversion: str | None = None) -> str:
        how = self.dialect.conversions[conversion] if conversion else "{}"
        argument = self.args[index]
        sql = how(argument) if callable(how) else how.replace("{}", argument.sql)
        if index in self._used and _VOLATILE.search(sql):
            refuse(f"a random value as this argument of {self.name}")
        self._used.add(index)
        return sql
