"""Rewrites the SQL of Spark, PostgreSQL and Trino as Tammar's own, or refuses it.

    text --words.py--> words --masking.py--> tokens --SQLGlot--> tree --queries.py--> text

Nothing passes unless a rule maps it. The rules are in `spark`, `postgres` and `trino`. Those that
depend on a value's type call the engine's functions in src/expr/functions/dialects.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from tammar import _arguments as arguments
from tammar._dialects.source import Translation, TranslationError, fail_at
from tammar._errors import QueryError

_NAMES = {"spark": "spark", "postgres": "postgres", "postgresql": "postgres", "trino": "trino"}


@contextmanager
def translated(text: str, dialect: str) -> Iterator[str]:
    """Gives the script in Tammar's own SQL. An error inside the block points into `text`."""
    script = arguments.text(text, "the SQL text")
    if arguments.text(dialect, "dialect").lower() == "duckdb":
        yield script
        return
    translation = to_duckdb(script, dialect)
    with translation.pointing_back():
        yield translation


def to_duckdb(text: str, dialect: str) -> Translation:
    """Raises a QueryError that names what is not mapped, with its line and column."""
    name = _NAMES.get(dialect.lower())
    if name is None:
        raise QueryError(
            f"unknown dialect '{dialect}': use duckdb, postgres, spark or trino, or rewrite the "
            "text first with sqlglot.transpile(text, read=..., write='duckdb')"
        )
    # SQLGlot is slow to import, and most programs never need it.
    from tammar._dialects import postgres, spark, statements, trino

    rules = {"spark": spark, "postgres": postgres, "trino": trino}[name].DIALECT
    text = text.removeprefix("\ufeff")
    try:
        return Translation.of(text, statements.write_script(text, rules))
    except TranslationError as error:
        fail_at(text, error.start or 0, error.problem)
    except RecursionError:
        raise QueryError("the SQL is nested too deeply") from None
