"""Turns text into SQLGlot trees."""

from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, NoReturn

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ParseError, TokenError
from sqlglot.parser import Parser
from sqlglot.parsers.duckdb import DuckDBParser
from sqlglot.tokenizer_core import Token, TokenType

from tammar._errors import QueryError
from tammar._sql.nesting import check_nesting
from tammar._sql.pattern_parser import mark_keyword, parse_match_recognize
from tammar._sql.refusals import place, token_place

DUCKDB = DuckDB()
_CALLS_WITH_KEYWORDS = ("CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM", "TRY_CAST")


class SelectItem(NamedTuple):
    tree: exp.Expr
    text: str


def _array_constructors(parser: Parser) -> dict[str, type[exp.Expr]]:
    """Asked just after a bracket. SQLGlot would take a subscript on any column or call that is
    named `array` or `list` for a literal."""
    *before, word, _bracket = parser._tokens[max(parser._index - 3, 0) : parser._index]
    is_qualified = any(token.token_type is TokenType.DOT for token in before)
    return {"ARRAY": exp.Array} if word.token_type is TokenType.ARRAY and not is_qualified else {}


class _Parser(DuckDBParser):
    """Leaves calls as they are written.

    SQLGlot would give each function a node type of its own, with arguments reordered, rewritten or
    dropped. The engine's functions have DuckDB's names and arguments, so none of that is wanted.
    """

    # SQLGlot takes these for calls unless SELECT follows the bracket.
    FUNCTIONS: ClassVar = {
        "ALL": lambda args: exp.All(this=_only(args)),
        "EXISTS": lambda args: exp.Exists(this=_only(args)),
        "SOME": lambda args: exp.Any(this=_only(args)),
    }
    UNARY_PARSERS: ClassVar = {
        **DuckDBParser.UNARY_PARSERS,
        # It binds more loosely than + does.
        TokenType.TILDE: lambda self: self.expression(exp.BitwiseNot(this=self._parse_term())),
    }
    ARRAY_CONSTRUCTORS: ClassVar[Any] = property(_array_constructors)
    EXTRACT_FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        name: DuckDBParser.FUNCTION_PARSERS[name] for name in _CALLS_WITH_KEYWORDS
    }

    def _parse_map(self) -> Any:
        """SQLGlot would take a subscript that follows the entries for a part of them."""
        if self._curr.token_type is TokenType.L_BRACKET:
            return exp.Column(this=exp.to_identifier(self._prev.text).update_positions(self._prev))
        node = super()._parse_map()
        outermost = entries = node.this
        while isinstance(entries, exp.Bracket):
            entries = entries.this
        if entries is outermost:
            return node
        entries.replace(node)
        node.set("this", entries)
        return outermost

    def _parse_types(self, check_func: bool = False, *args: Any, **options: Any) -> Any:
        """Where a value is due, `list[1]` is a column's element and not a type."""
        if check_func and self._next.token_type is TokenType.L_BRACKET:
            return None
        return super()._parse_types(check_func, *args, **options)

    def _parse_join(self, *args: Any, **options: Any) -> exp.Join | None:
        """Tells JOIN without a condition, which is a mistake, from CROSS JOIN."""
        is_plain = self._curr.token_type == TokenType.JOIN
        join = super()._parse_join(*args, **options)
        if join and is_plain and join.kind == "CROSS":
            join.set("kind", "INNER")
        return join

    def _parse_simplified_pivot(self, is_unpivot: bool | None = None) -> exp.Pivot:
        pivot = super()._parse_simplified_pivot(is_unpivot)
        pivot.set("order", self._parse_order())
        pivot.set("limit", self._parse_limit())
        pivot.set("offset", self._parse_offset())
        return pivot

    def read(self, text: str, rule: Callable[[], exp.Expr | None]) -> exp.Expr:
        """Applies `rule`, which must consume all of `text`."""
        tokens = tokenize(DUCKDB, text)
        if not tokens:
            raise QueryError("the SQL text is empty")
        return _parse(self, tokens, text, rule)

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


def _only(arguments: list[exp.Expr]) -> exp.Expr | None:
    return arguments[0] if len(arguments) == 1 else None


def tokenize(dialect: Dialect, text: str) -> list[Token]:
    try:
        tokens = dialect.tokenize(text)
    except TokenError as error:
        raise QueryError(f"invalid SQL: {error.__cause__ or error}") from None
    check_nesting(tokens)
    mark_keyword(text, tokens)
    return tokens


def statement_trees(dialect: Dialect, text: str) -> list[exp.Expr]:
    """Parses the statements between semicolons. Placeholders know their place."""
    parser = _statement_parser(_Parser if dialect is DUCKDB else dialect.parser_class)(
        dialect=dialect
    )
    semicolon = TokenType.SEMICOLON
    runs = groupby(tokenize(dialect, text), lambda token: token.token_type is semicolon)
    return [
        _parse(parser, list(tokens), text, parser._parse_statement)
        for is_separator, tokens in runs
        if not is_separator
    ]


@cache
def _statement_parser(base: type[Parser]) -> type[Parser]:
    def placed(rule: Callable[[Parser], exp.Expr | None]) -> Callable[[Parser], exp.Expr | None]:
        def parse(self: Parser) -> exp.Expr | None:
            sign = self._prev
            node = rule(self)
            return node and node.update_positions(sign)

        return parse

    members = {
        "PLACEHOLDER_PARSERS": {
            kind: placed(rule) for kind, rule in base.PLACEHOLDER_PARSERS.items()
        },
        "ARRAY_CONSTRUCTORS": property(_array_constructors),
        "_parse_match_recognize": parse_match_recognize,
        # What SQLGlot does not understand is refused later, which needs no warning in the log.
        "_warn_unsupported": lambda self: None,
    }
    return type(base.__name__, (base,), members)


def _parse(
    parser: Parser, tokens: list[Token], text: str, rule: Callable[[], exp.Expr | None]
) -> exp.Expr:
    _check_separators(tokens)
    try:
        trees = parser._parse(lambda _: rule(), tokens, text)
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise error.__cause__ from None
        raise _syntax_error(error) from None
    if not trees or trees[0] is None:
        _fail_at(tokens[0])
    # A statement without a name or a literal has a place too.
    return trees[0] if "start" in trees[0].meta else trees[0].update_positions(tokens[0])


def _fail_at(token: Token) -> NoReturn:
    raise QueryError(f"invalid SQL at '{token.text}'{token_place(token)}")


def _check_separators(tokens: list[Token]) -> None:
    """SQLGlot skips the empty items of a list, and reads on past a semicolon."""
    comma, semicolon = TokenType.COMMA, TokenType.SEMICOLON
    opens_item = (comma, TokenType.L_PAREN, TokenType.L_BRACKET)
    before = comma
    for token in tokens:
        if token.token_type is semicolon or (token.token_type is comma and before in opens_item):
            _fail_at(token)
        before = token.token_type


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
    return _Parser(dialect=DUCKDB).expression_alone(text)


def select_items(text: str) -> list[SelectItem]:
    """Parses text that is what stands between SELECT and FROM, and nothing more."""
    return _Parser(dialect=DUCKDB).select_list(text)
