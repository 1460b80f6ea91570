"""Errors that say what in the SQL text is at fault, and where."""

import re
from collections.abc import Collection
from typing import NoReturn

from sqlglot import exp

from tammar._errors import QueryError

_QUOTED_CHARACTERS = 60


def fail(node: exp.Expr, problem: str) -> NoReturn:
    """Raises a QueryError that quotes `node` and gives its place."""
    text = node.sql(dialect="duckdb")
    if len(text) > _QUOTED_CHARACTERS:
        text = text[:_QUOTED_CHARACTERS] + "..."
    raise QueryError(f"{problem}: {text}{_place(node)}")


def refuse(node: exp.Expr, what: str | None = None) -> NoReturn:
    """Fails because Tammar lacks `what`, by default the kind of `node`."""
    fail(node, f"{what or _kind(node)} is not supported")


def allow_only(node: exp.Expr, keys: Collection[str]) -> None:
    """Refuses a node that has a part other than `keys`, so that none is silently ignored."""
    for key, part in node.args.items():
        if part and key not in keys:
            refuse(node, f"the '{key.rstrip('_')}' part of {_kind(node)}")


def _kind(node: exp.Expr) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(node).__name__).upper()


def _place(node: exp.Expr) -> str:
    # Only names and literals record their position, so the first one in or around a node stands in.
    tokens = [part.meta for part in node.walk() if "start" in part.meta]
    if not tokens:
        return _place(node.parent) if node.parent else ""
    first = min(tokens, key=lambda token: token["start"])
    return place(first["line"], first["col"] - (first["end"] - first["start"]))


def place(line: int, column: int) -> str:
    """How a message ends that points into the text."""
    return f" (line {line}, column {max(column, 1)})"
