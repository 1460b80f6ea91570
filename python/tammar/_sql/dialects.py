"""Reads a script of any dialect as trees of DuckDB's."""

from collections import defaultdict, deque

from sqlglot import exp
from sqlglot.dialects import DIALECT_MODULE_NAMES
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ErrorLevel, UnsupportedError
from sqlglot.tokenizer_core import Token

from tammar._errors import QueryError
from tammar._sql.parser import DUCKDB, statement_trees, tokenize
from tammar._sql.refusals import fail, located, refuse, without_place
from tammar._sql.scope import suggestion

_ALIASES = {"postgresql": "postgres"}
_PLACEHOLDER_SIGNS = "?$:@%{"


def parse_script(text: str, dialect_name: str) -> tuple[list[exp.Expr], list[exp.Placeholder]]:
    """The statements and their placeholders, in which each `?` has got its number."""
    dialect = _dialect(dialect_name)
    statements = statement_trees(dialect, text)
    if not statements:
        raise QueryError("the SQL text is empty")
    has_signs = any(sign in text for sign in _PLACEHOLDER_SIGNS)
    if has_signs:
        _number(_placeholders(statements))
    if dialect is not DUCKDB:
        statements = [_transpiled(statement, dialect == "postgres") for statement in statements]
        _restore_places(statements, tokenize(dialect, text))
    return statements, _placeholders(statements) if has_signs else []


def _dialect(name: str) -> Dialect:
    key = _ALIASES.get(name.lower(), name.lower())
    if key not in DIALECT_MODULE_NAMES:
        raise QueryError(f"unknown dialect '{name}'{suggestion(name, DIALECT_MODULE_NAMES)}")
    return DUCKDB if key == "duckdb" else Dialect.get_or_raise(key)


def _placeholders(statements: list[exp.Expr]) -> list[exp.Placeholder]:
    return [node for statement in statements for node in statement.find_all(exp.Placeholder)]


def _number(placeholders: list[exp.Placeholder]) -> None:
    bare = [node for node in placeholders if not node.this]
    if bare and len(bare) < len(placeholders):
        fail(bare[0], "a query cannot have both ? and parameters with a name or number")
    # SQLGlot may have copied a placeholder.
    starts = sorted({node.meta["start"] for node in bare})
    numbers = {start: number for number, start in enumerate(starts, start=1)}
    for node in bare:
        node.set("this", str(numbers[node.meta["start"]]))
        node.set("jdbc", None)


def _transpiled(statement: exp.Expr, is_postgres: bool) -> exp.Expr:
    if isinstance(statement, exp.Command):
        return statement
    for node in list(statement.find_all(exp.BitwiseNot, exp.Div, exp.Hint)):
        if isinstance(node, exp.Hint):
            refuse(node)
        if isinstance(node, exp.Div):
            # SQLGlot would drop the remainder of whole numbers, but only if it sees their types.
            node.set("typed", None)
        elif not is_postgres:
            # Elsewhere ~ binds tightly, as SQLGlot takes it to.
            node.replace(brackets := exp.Paren())
            brackets.set("this", node)
    with located(statement):
        try:
            text = statement.sql(DUCKDB, unsupported_level=ErrorLevel.RAISE, comments=False)
            return statement_trees(DUCKDB, text)[0]
        except UnsupportedError as error:
            problem = str(error).splitlines()[0]
        except QueryError as error:
            problem = without_place(error)
        raise QueryError(f"the statement has no equivalent in DuckDB's dialect: {problem}")


def _restore_places(statements: list[exp.Expr], tokens: list[Token]) -> None:
    """Points the nth use of each name or literal at its nth use in the text that the user wrote."""
    uses: defaultdict[str, deque[Token]] = defaultdict(deque)
    for token in tokens:
        uses[token.text.lower()].append(token)
    for statement in statements:
        placed = [node for node in statement.walk() if "start" in node.meta]
        for node in sorted(placed, key=lambda node: node.meta["start"]):
            if left := uses[node.name.lower()]:
                node.update_positions(left.popleft())
            else:
                del node.meta["start"]
