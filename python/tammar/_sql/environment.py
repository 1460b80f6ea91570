"""What a part of a query is planned in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

from sqlglot import exp

from tammar._core import Plan
from tammar._sql.catalog import Catalog
from tammar._sql.parameters import Parameters
from tammar._sql.scope import Column, Relation, Scope


@dataclass
class Statement:
    """What all parts of one statement share."""

    catalog: Catalog
    parameters: Parameters
    plan_query: Callable[["Environment", exp.Expr], Relation]
    """Lets the parts of a query plan the queries inside them without an import cycle."""
    views: dict[str, Relation | None] = field(default_factory=dict)
    """Those met so far. One that is still being planned is None."""
    files: dict[str, Plan] = field(default_factory=dict)
    """Those opened so far."""
    uses: dict[str, int] = field(default_factory=dict)
    """How often each id was asked for."""


class Environment(NamedTuple):
    statement: Statement
    ctes: Mapping[str, Relation] = {}
    outer: Scope | None = None

    def query(self, node: exp.Expr) -> Relation:
        return self.statement.plan_query(self, node)

    def within(self, scope: Scope) -> "Environment":
        """For a query that can refer to the columns of `scope`."""
        return Environment(self.statement, self.ctes, scope)

    def new_id(self, name: str, table: str = "") -> str:
        """An unused column name that stays close to the query's, since plans are read by users."""
        uses = self.statement.uses
        # The engine's private names begin with '#'.
        stem = name.lstrip("#") or "column"
        if table and stem in uses:
            stem = f"{table}.{stem}"
        candidate = stem
        while candidate in uses:
            uses[stem] += 1
            candidate = f"{stem}_{uses[stem]}"
        uses[candidate] = 1
        return candidate

    def instance(self, plan: Plan, names: Sequence[str], table: str = "") -> Relation:
        """The rows of `plan`, which stays shared, with columns of their own called `names`."""
        ids = [self.new_id(name, table) for name in names]
        return Relation(plan.rename(ids), list(map(Column, names, ids, repeat(table))))
