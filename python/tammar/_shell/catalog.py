"""The names that a context has, spelled as a statement would need them."""

import re
from functools import cache

from tammar import _core
from tammar._api.context import Context
from tammar._conversion import quoting

keywords = cache(_core.sql_keywords)
"""Returns each keyword in lower case, and whether it is reserved."""


def spelled(name: str, quote: str = '"') -> str:
    """Returns the name, in quotes if it needs them."""
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and not keywords().get(name.lower())
    return name if is_plain else quoting.quote(name, quote)


def unquoted(text: str) -> str:
    """Returns what a string or a quoted name stands for. The closing quote may be missing."""
    quote = text[:1]
    if quote not in ("'", '"', "`"):
        return text
    return text[1:].removesuffix(quote).replace(quote * 2, quote)


def tables(context: Context) -> list[tuple[str, ...]]:
    """Returns the paths of the tables and views, without the default database and schema."""
    listing = context.sql(
        "select table_catalog, table_schema, table_name from information_schema.tables order by all"
    )
    rows = zip(*listing.to_arrow().to_pydict().values(), strict=True)
    return [_shortest(*row) for row in rows]


def _shortest(database: str, schema: str, name: str) -> tuple[str, ...]:
    if database != "memory":
        return database, schema, name
    return (name,) if schema == "main" else (schema, name)


def reference(path: tuple[str, ...]) -> str:
    return ".".join(map(spelled, path))


def columns(context: Context, source: str) -> list[tuple[str, str]]:
    """Returns the names and types of the columns of `source`, which is what follows FROM."""
    _, rows = context._run(f"from {source}", "duckdb", None, writes=False)
    return list(zip(rows.schema, _core.sql_type_names(rows._native), strict=True))
