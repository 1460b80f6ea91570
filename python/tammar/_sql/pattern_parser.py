"""Reads the clause MATCH_RECOGNIZE in any dialect. SQLGlot's own rule lacks parts of it."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from sqlglot import exp
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

from tammar._core import AfterMatch, RowsPerMatch

ROWS = {
    "ONE ROW PER MATCH": RowsPerMatch.one,
    "ALL ROWS PER MATCH SHOW EMPTY MATCHES": RowsPerMatch.all,
    "ALL ROWS PER MATCH OMIT EMPTY MATCHES": RowsPerMatch.all_omit_empty,
    "ALL ROWS PER MATCH WITH UNMATCHED ROWS": RowsPerMatch.all_with_unmatched,
    "ALL ROWS PER MATCH": RowsPerMatch.all,
}
SKIPS = {
    "AFTER MATCH SKIP PAST LAST ROW": AfterMatch.past_last_row,
    "AFTER MATCH SKIP TO NEXT ROW": AfterMatch.to_next_row,
    "AFTER MATCH SKIP TO FIRST": AfterMatch.to_first,
    "AFTER MATCH SKIP TO LAST": AfterMatch.to_last,
}

_PATTERN_FUNCTIONS = ("CLASSIFIER", "FIRST", "LAST", "MATCH_NUMBER", "NEXT", "PREV")
_PATTERN_PIECE = re.compile(r'(?s)(?P<quoted>"[^"]*")|(?P<comment>--[^\n]*|/\*.*?\*/)|\w+')


def mark_keyword(text: str, tokens: list[Token]) -> None:
    """DuckDB's dialect, like most, takes the keyword for a name."""
    if "MATCH_RECOGNIZE" not in text.upper():
        return
    for token, following in pairwise(tokens):
        is_call = following.token_type == TokenType.L_PAREN and token.token_type == TokenType.VAR
        if is_call and token.text.upper() == "MATCH_RECOGNIZE":
            token.token_type = TokenType.MATCH_RECOGNIZE


def variable_name(name: exp.Expr) -> str:
    """As the standard has it, a name without quotes is in upper case."""
    return name.name if name.args.get("quoted") else name.name.upper()


def settle_variables(clause: exp.MatchRecognize) -> None:
    """For writing it out, which quotes the names that are keywords in the other dialect."""
    names = [it.args["alias"] for it in clause.args.get("define") or ()]
    for subset in clause.args.get("subset") or ():
        names += subset.find_all(exp.Identifier)
    for part in [*(clause.args.get("measures") or ()), *(clause.args.get("define") or ())]:
        for column in part.find_all(exp.Column):
            if column.table or (column.parent and column.parent.name == "CLASSIFIER"):
                names.append(column.parts[0])
    for name in names:
        name.set("this", variable_name(name))


def parse_match_recognize(parser: Parser, source: exp.Expr) -> exp.Expr:
    """Gives the node that SQLGlot would, which it can write out for this function to read again."""
    if not parser._match(TokenType.MATCH_RECOGNIZE):
        return source
    clause = exp.MatchRecognize(this=source)
    parser._match_l_paren()
    clause.set("partition_by", parser._parse_partition_by())
    clause.set("order", parser._parse_order())
    if parser._match_text_seq("MEASURES"):
        clause.set("measures", parser._parse_csv(lambda: _measure(parser)))
    if words := _phrase(parser, ROWS):
        clause.set("rows", exp.var(words))
    clause.set("after", _skip(parser))
    if _phrase(parser, ("INITIAL", "SEEK")):
        parser.raise_error("Expecting PATTERN, as INITIAL and SEEK are not supported", parser._prev)
    clause.set("pattern", _pattern(parser))
    if parser._match_text_seq("SUBSET"):
        clause.set("subset", parser._parse_csv(parser._parse_match_recognize_subset))
    if parser._match_text_seq("DEFINE"):
        clause.set("define", parser._parse_csv(lambda: _definition(parser)))
    parser._match_r_paren()
    clause.set("alias", parser._parse_table_alias())
    return clause


def _phrase(parser: Parser, phrases: Iterable[str]) -> str | None:
    return next((words for words in phrases if parser._match_text_seq(*words.split())), None)


def _name(parser: Parser) -> exp.Expr:
    name = parser._parse_id_var(any_token=True)
    if not isinstance(name, exp.Identifier):
        parser.raise_error("Expecting a name")
    return name or exp.Identifier()


def _skip(parser: Parser) -> exp.Expr | None:
    words = _phrase(parser, SKIPS)
    if words is None and parser._match_text_seq("AFTER", "MATCH", "SKIP", "TO"):
        words = "AFTER MATCH SKIP TO LAST"
    if words is None or words.endswith("ROW"):
        return exp.var(words) if words else None
    variable = variable_name(_name(parser))
    quoted = exp.to_identifier(variable, quoted=True).sql()
    skip = exp.Var(this=f"{words} {quoted}")
    skip.meta.update(skip=words, variable=variable)
    return skip


def _pattern(parser: Parser) -> exp.Expr:
    """Its text, without comments and with the names as `variable_name` gives them."""
    if not parser._match_text_seq("PATTERN"):
        parser.raise_error("Expecting PATTERN")
    parser._match_l_paren()
    opening, depth = parser._prev, 1
    while depth > 0:
        if not parser._curr:
            parser.raise_error("Expecting )")
        depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(parser._curr.token_type, 0)
        parser._advance()
    text = _PATTERN_PIECE.sub(
        lambda piece: piece["quoted"] or (" " if piece["comment"] else piece[0].upper()),
        parser.sql[opening.end + 1 : parser._prev.start],
    )
    return exp.Var(this=text.strip() or "()").update_positions(opening)


def _measure(parser: Parser) -> exp.Expr:
    value = _expression(parser)
    parser._match(TokenType.ALIAS)
    return exp.MatchRecognizeMeasure(this=exp.Alias(this=value, alias=_name(parser)))


def _definition(parser: Parser) -> exp.Expr:
    name = _name(parser)
    if not parser._match(TokenType.ALIAS):
        parser.raise_error("Expecting AS")
    return exp.Alias(this=_expression(parser), alias=name)


def _expression(parser: Any) -> exp.Expr:
    """One in which any operand can be a call that only patterns have."""
    usual = parser._parse_unary
    parser._parse_unary = lambda: _pattern_call(parser, usual) or usual()
    try:
        value: exp.Expr = parser._parse_assignment()
    finally:
        parser._parse_unary = usual
    if not value:
        parser.raise_error("Expecting an expression")
    return value


def _pattern_call(parser: Parser, usual: Callable[[], exp.Expr | None]) -> exp.Expr | None:
    ahead = parser._tokens[parser._index : parser._index + 3]
    kinds = [token.token_type for token in ahead]
    if len(ahead) < 3 or kinds[0] in (TokenType.IDENTIFIER, TokenType.STRING):
        return None
    word = ahead[0].text.upper()
    call = exp.Anonymous(this=word).update_positions(ahead[0])
    if word in _PATTERN_FUNCTIONS and kinds[1] == TokenType.L_PAREN:
        parser._advance()
        call.set("expressions", parser._parse_wrapped_csv(parser._parse_assignment))
        return parser._parse_column_ops(call)
    names_function = kinds[1] in (TokenType.VAR, TokenType.FIRST) and kinds[2] == TokenType.L_PAREN
    if word in ("RUNNING", "FINAL") and names_function:
        parser._advance()
        operand = inner = _pattern_call(parser, usual) or usual()
        # A cast or a field that follows applies to the whole.
        while isinstance(inner, exp.Cast | exp.Dot | exp.Bracket):
            inner = inner.this
        if inner is not None:
            inner.replace(call)
            call.set("expressions", [inner])
        return call if inner is operand else operand
    return None
