"""Turns text into SQLGlot trees."""

from collections.abc import Callable
from itertools import pairwise
from typing import ClassVar, NamedTuple

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ParseError, TokenError
from sqlglot.parsers.duckdb import DuckDBParser
from sqlglot.tokenizer_core import Token, TokenType

from tammar._errors import QueryError
from tammar._sql.refusals import place

_DIALECT = DuckDB()
_CALLS_WITH_KEYWORDS = ("CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM", "TRY_CAST")


class SelectItem(NamedTuple):
    tree: exp.Expr
    text: str


class _Parser(DuckDBParser):
    """Leaves calls as they are written.

    SQLGlot would give each function a node type of its own, with arguments reordered, rewritten or
    dropped. The engine's functions have DuckDB's names and arguments, so none of that is wanted.
    """

    FUNCTIONS: ClassVar = {}
    EXTRACT_FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        name: DuckDBParser.FUNCTION_PARSERS[name] for name in _CALLS_WITH_KEYWORDS
    }

    def read(self, text: str, rule: Callable[[], exp.Expr | None]) -> exp.Expr:
        """Applies `rule`, which must consume all of `text`."""
        try:
            tokens = _DIALECT.tokenize(text)
            _check_separators(tokens)
            trees = self._parse(lambda _: rule(), tokens, text)
        except TokenError as error:
            raise QueryError(f"invalid SQL: {error.__cause__ or error}") from None
        except ParseError as error:
            if isinstance(error.__cause__, RecursionError):
                raise error.__cause__ from None
            raise _syntax_error(error) from None
        if not trees or trees[0] is None:
            raise QueryError("the SQL text is empty")
        return trees[0]

    def expression_alone(self, text: str) -> exp.Expr:
        return self.read(text, self._parse_assignment)

    def select_list(self, text: str) -> list[SelectItem]:
        texts: list[str] = []

        def item() -> exp.Expr | None:
            first = self._curr
            tree = self._parse_expression()
            if tree is not None:
                texts.append(text[first.start : self._prev.end + 1])
            return tree

        def items() -> exp.Expr | None:
            trees = self._parse_csv(item)
            return exp.Tuple(expressions=trees) if trees else None

        return list(map(SelectItem, self.read(text, items).expressions, texts))


def _check_separators(tokens: list[Token]) -> None:
    """SQLGlot skips the empty items of a list, and reads on past a semicolon."""
    opens_item = (TokenType.COMMA, TokenType.L_PAREN, TokenType.L_BRACKET)
    for before, token in pairwise([Token(TokenType.COMMA, ""), *tokens]):
        is_empty_item = token.token_type == TokenType.COMMA and before.token_type in opens_item
        if is_empty_item or token.token_type == TokenType.SEMICOLON:
            raise QueryError(f"invalid SQL at '{token.text}'{place(token.line, token.col)}")


def _syntax_error(error: ParseError) -> QueryError:
    first = error.errors[0]
    token = first["highlight"]
    # The other descriptions are about SQLGlot's own classes.
    expected = first["description"].startswith("Expect") and "<" not in first["description"]
    hint = f": {first['description']}" if expected else ""
    where = place(first["line"], first["col"] - len(token) + 1)
    return QueryError(f"invalid SQL at '{token}'{hint}{where}")


def expression_tree(text: str) -> exp.Expr:
    """Parses text that is one expression and nothing more."""
    return _Parser(dialect=_DIALECT).expression_alone(text)


def select_items(text: str) -> list[SelectItem]:
    """Parses text that is what stands between SELECT and FROM, and nothing more."""
    return _Parser(dialect=_DIALECT).select_list(text)
