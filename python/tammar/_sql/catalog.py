"""The tables, views and aggregates of a context."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
from sqlglot import exp

from tammar._core import Aggregate, Context, Plan


class View(NamedTuple):
    """Planned at each use, so it follows the tables that it names."""

    query: exp.Expr
    columns: list[exp.Identifier]


@dataclass
class Catalog:
    context: Context
    read: Callable[[str, Any, Mapping[str, Any]], Plan]
    """Calls a reader of Context, given its name, the paths and keyword arguments."""
    run: Callable[[Plan], pa.Table]
    """For what a plan's shape depends on, such as the columns of a PIVOT."""
    entries: dict[str, Plan | View] = field(default_factory=dict)
    """By name, in lower case."""
    aggregates: Mapping[str, Aggregate] = field(default_factory=dict)
    """The user's, likewise."""
