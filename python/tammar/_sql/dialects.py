"""Reads a script of any dialect as trees of DuckDB's."""

import re
from collections import defaultdict, deque

from sqlglot import exp
from sqlglot.dialects import DIALECT_MODULE_NAMES
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ErrorLevel, UnsupportedError
from sqlglot.tokenizer_core import Token

from tammar._errors import QueryError
from tammar._sql.parser import DUCKDB, statement_trees, tokenize
from tammar._sql.pattern_parser import settle_variables
from tammar._sql.refusals import allow_only, fail, located, without_place
from tammar._sql.scope import suggestion
from tammar._sql.select import CLAUSES

_ALIASES = {"postgresql": "postgres"}
_PLACEHOLDER_SIGNS = re.compile("[?$:@]")
"""Those of DuckDB's dialect. Without any, the trees need not be searched."""


def parse_script(text: str, dialect_name: str) -> tuple[list[exp.Expr], list[exp.Placeholder]]:
    """The statements and their placeholders, in which each `?` has got its number."""
    dialect = _dialect(dialect_name)
    text = text.removeprefix("\ufeff")
    statements = statement_trees(dialect, text)
    if not statements:
        raise QueryError("the SQL text is empty")
    if dialect is DUCKDB and not _PLACEHOLDER_SIGNS.search(text):
        return statements, []
    placeholders = _placeholders(statements)
    _number(placeholders)
    if dialect is DUCKDB:
        return statements, placeholders
    statements = [_transpiled(statement, dialect) for statement in statements]
    _restore_places(statements, tokenize(dialect, text))
    return statements, _placeholders(statements)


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


def _transpiled(statement: exp.Expr, dialect: Dialect) -> exp.Expr:
    if isinstance(statement, exp.Command):
        return statement
    for node in reversed(list(statement.walk())):
        _protect(node, dialect)
    with located(statement):
        try:
            text = statement.sql(DUCKDB, unsupported_level=ErrorLevel.RAISE, comments=False)
            return statement_trees(DUCKDB, text)[0]
        except UnsupportedError as error:
            problem = str(error).splitlines()[0]
        except QueryError as error:
            problem = without_place(error)
        raise QueryError(f"the statement has no equivalent in DuckDB's dialect: {problem}")


def _protect(node: exp.Expr, dialect: Dialect) -> None:
    """Sees to the nodes whose meaning SQLGlot would lose without a word."""
    match node:
        case exp.Select():
            allow_only(node, (*CLAUSES, "laterals"))
        case exp.MatchRecognize():
            settle_variables(node)
        case exp.Div():
            # It would drop the remainder of whole numbers, but only if it sees their types.
            node.set("typed", None)
        case exp.BitwiseNot() if dialect != "postgres":
            # It writes no brackets, though ~ binds more loosely in DuckDB.
            node.replace(brackets := exp.Paren())
            brackets.set("this", node)
        case exp.Bracket(expressions=[index]) if node.index_offset == 0:
            # It would shift an index only if it sees that the value is a list.
            if node.args.get("offset") is None and not node.args.get("json_access"):
                node.replace(call := exp.Anonymous(this="_extract_from_zero"))
                call.set("expressions", [node.this, index])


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
