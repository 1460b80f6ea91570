"""Hides from SQLGlot's parser whatever it would rewrite, drop or group in its own way.

It gives each function a node of its own with the arguments changed, reads the insides of strings,
and has one order of precedence for all dialects, and all that changes between its versions. So
literals, types, the names of functions and operators become plain names that stand for a `Mask`:

    -a || substring(b from 2)::text    becomes    M0 + a + M1 + M2(b, M3) + M4 + M5

What is left to SQLGlot is the shape of queries, CASE, lambdas, windows and predicates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlglot import Token, TokenType

from tammar._dialects import literals
from tammar._dialects.dialect import Dialect, Mask
from tammar._dialects.source import SENTINEL, TranslationError, refuse
from tammar._dialects.types import read_type
from tammar._dialects.words import Cursor, Word, invalid

MAX_NESTING = 32
"""The limit on levels of brackets and CASE.

SQLGlot uses some 25 of Python's 1,000 nested calls for each.
"""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split(", "))


_RESERVED = _set(
    "select, distinct, all, from, where, group by, having, order by, limit, offset, and, or, not, "
    "case, when, then, else, in, between, is, on, using, join, as, with, union, intersect, except, "
    "values, lateral, partition by, qualify, sort by, cluster by, distribute by, recursive"
)
"""An operand may follow these."""
_CLAUSE_WORDS = _set("over, pivot, unpivot, tablesample, nulls, group, materialized, for, minus")
"""A bracket after one of these does not begin a call."""
_OTHER_KEYWORDS = _CLAUSE_WORDS | _set(
    "null, true, false, unknown, end, asc, desc, left, right, full, inner, outer, cross, natural, "
    "semi, anti, view, window, filter, rows, row, range, first, next, fetch, isnull, notnull, "
    "ordinality, into, percent, collate, only, table"
)
_CLAUSES = ("select", "where", "group by", "having", "order by", "limit")
_CALL_KEYWORDS = {
    "extract": ("from",),
    "overlay": ("placing", "from", "for"),
    "position": ("in",),
    "substr": ("from", "for"),
    "substring": ("from", "for"),
    "trim": ("both", "leading", "trailing", "from"),
}
_PUNCTUATION = {
    "(": TokenType.L_PAREN,
    ")": TokenType.R_PAREN,
    "[": TokenType.L_BRACKET,
    "]": TokenType.R_BRACKET,
    ",": TokenType.COMMA,
    ".": TokenType.DOT,
    "*": TokenType.STAR,
    "+": TokenType.PLUS,
    "->": TokenType.ARROW,
    "!": TokenType.NOT,
}
_CLOSERS = {"(": ")", "[": "]", "array": "]", "case": "end"}


@dataclass
class _Level:
    """What stands between two brackets, or between CASE and END."""

    opener: str
    call: int | None = None
    """The index of the mask of the function whose arguments these are."""
    clause: int = 0
    open_betweens: list[Word] = field(default_factory=list)
    open_joins: int = 0
    """How many more joins there have been than conditions."""


class Masker:
    """Turns words into SQLGlot's tokens, and appends the masks to `masks`.

    A token whose text is SENTINEL and a number stands for the mask at that index.
    """

    def __init__(self, dialect: Dialect, masks: list[Mask], words: Sequence[Word]) -> None:
        self._dialect = dialect
        self._masks = masks
        self._cursor = Cursor(words)
        self._word_operators = [it for it in dialect.operators if it[0].isalpha()]
        self._operator_openers = {it.split()[0] for it in self._word_operators}
        self._levels = [_Level("")]
        self._after_operand = False
        self._tokens: list[Token] = []
        self.patterns: dict[int, Sequence[Word]] = {}
        """The words inside each MATCH_RECOGNIZE, by its mask's start."""

    def tokens(self) -> list[Token]:
        while self._cursor:
            self._step()
        self._end_level("", self._cursor.peek())
        return self._tokens

    def _step(self) -> None:
        cursor, word = self._cursor, self._cursor.peek()
        is_slice = word.key == ":" and self._levels[-1].opener == "["
        parameter = None if is_slice else literals.read_parameter(cursor)
        if parameter:
            self._operand(parameter)
        elif word.kind == "string":
            self._operand(literals.read_string(cursor, self._dialect))
        elif word.kind == "number" or (not self._after_operand and self._number_size()):
            self._number()
        elif word.kind == "symbol":
            self._symbol(word)
        elif word.kind == "quoted":
            self._add(TokenType.IDENTIFIER, cursor.take().name, word.start, ends_operand=True)
        elif "." in (cursor.peek(-1).key, cursor.peek(1).key) and self._is_qualified(word):
            self._add(TokenType.VAR, cursor.take().name, word.start, ends_operand=True)
        else:
            self._bare_word(word)

    def _bare_word(self, word: Word) -> None:
        # Each of these returns whether it has taken the word.
        for take in (self._call_keyword, self._word_operator, self._value):
            if take(word):
                return
        self._word(word)

    def _is_qualified(self, word: Word) -> bool:
        return self._cursor.peek(-1).key == "." or self._cursor.peek(1).start == word.end

    def _add(self, kind: TokenType, text: str, start: int, ends_operand: bool = False) -> None:
        # SQLGlot's errors give a line and a column, so the column is where the word begins.
        self._tokens.append(Token(kind, text, 1, start, start, start))
        self._after_operand = ends_operand

    def _add_sign(self, sign: str, start: int) -> None:
        self._add(_PUNCTUATION[sign], sign, start, ends_operand=sign in ")]*")

    def _add_mask(self, mask: Mask) -> None:
        self._add(TokenType.VAR, f"{SENTINEL}{len(self._masks)}", mask.start, ends_operand=True)
        self._masks.append(mask)

    def _operand(self, mask: Mask) -> None:
        if self._after_operand and self._tokens[-1].text.startswith(SENTINEL):
            raise TranslationError("invalid SQL: an operator or a comma is missing", mask.start)
        self._add_mask(mask)

    def _operator(self, name: str, start: int) -> None:
        if self._after_operand:
            self._add_sign("+", start)
        is_prefix = name.endswith("x")
        self._add_mask(Mask("prefix" if is_prefix else "infix", name, start))
        self._add_sign("+", start)

    def _number_size(self) -> int:
        """Returns how many words make a number here, with its point and any minus that is
        its own.
        """
        size = int(self._cursor.peek().key == "-" and self._dialect.name != "postgres")
        size += self._cursor.peek(size).key == "."
        return size + 1 if self._cursor.peek(size).kind == "number" else 0

    def _number(self) -> None:
        words = [self._cursor.take() for _ in range(self._number_size())]
        written = "".join(word.written for word in words)
        self._operand(literals.number(written, words[0].start, self._dialect))

    def _symbol(self, word: Word) -> None:
        cursor = self._cursor
        symbol = cursor.take_symbol()
        name = symbol if self._after_operand else f"{symbol}x"
        if name in self._dialect.operators:
            self._operator(name, word.start)
            if symbol == "::":
                self._add_mask(read_type(cursor, self._dialect))
        elif symbol in ("(", "["):
            self._begin_level(symbol, word)
            self._add_sign(symbol, word.start)
        elif symbol in (")", "]"):
            level = self._end_level(symbol, word)
            self._add_sign(")" if level.opener == "array" else symbol, word.start)
        elif symbol == ":" and self._levels[-1].opener == "[":
            self._slice(word)
        elif symbol not in _PUNCTUATION or (symbol == "!" and self._dialect.name != "spark"):
            refuse(f"the operator {symbol}", word.start)
        elif symbol == "," and (not self._after_operand or self._ends_list(cursor.peek())):
            invalid(word)
        else:
            self._add_sign(symbol, word.start)

    def _slice(self, colon: Word) -> None:
        """Turns a slice's colon into one more index, between the bounds."""
        if self._after_operand:
            self._add_sign(",", colon.start)
        self._add_mask(Mask("value", ":", colon.start))
        if self._cursor.peek().key != "]":
            self._add_sign(",", colon.start)

    @staticmethod
    def _ends_list(word: Word) -> bool:
        return word.kind == "end" or word.key in (")", "]", "from", *_CLAUSES)

    def _begin_level(self, opener: str, word: Word, call: int | None = None) -> None:
        if len(self._levels) > MAX_NESTING:
            problem = f"the SQL is nested too deeply: a dialect's limit is {MAX_NESTING} levels"
            raise TranslationError(problem, word.start)
        self._levels.append(_Level(opener, call))

    def _end_level(self, closer: str, word: Word) -> _Level:
        level = self._levels.pop()
        if _CLOSERS.get(level.opener, "") != closer:
            invalid(word, _CLOSERS.get(level.opener, "").upper())
        if level.open_betweens:
            raise TranslationError("invalid SQL: BETWEEN has no AND", level.open_betweens[0].start)
        if level.open_joins > 0 and self._dialect.name != "spark":
            invalid(word, "ON or USING")
        return level

    def _call(self, name: str, word: Word, opener: str = "(") -> None:
        """Takes the function's name and the bracket after it."""
        self._cursor.at += 2
        self._begin_level(opener, word, len(self._masks))
        self._add_mask(Mask("call", name, word.start, word.written))
        self._add_sign("(", word.start)

    def _call_keyword(self, word: Word) -> bool:
        """Turns a keyword among a call's arguments into a comma, and adds it to the call's name."""
        index = self._levels[-1].call
        if index is None:
            return False
        call = self._masks[index]
        function = call.text.partition(" ")[0]
        is_cast = function in ("cast", "try_cast") and word.key == "as"
        if not is_cast and word.key not in _CALL_KEYWORDS.get(function, ()):
            return False
        self._cursor.take()
        self._masks[index] = replace(call, text=f"{call.text} {word.key}")
        if self._after_operand:
            self._add_sign(",", word.start)
        if is_cast:
            self._add_mask(read_type(self._cursor, self._dialect))
        return True

    def _word_operator(self, word: Word) -> bool:
        cursor = self._cursor
        name = ""
        if self._after_operand and word.key.partition(" ")[0] in self._operator_openers:
            is_alias = self._ends_list(cursor.peek(1)) or cursor.peek(1).key == ","
            if not is_alias:
                name = cursor.accept_any(*self._word_operators)
        else:
            is_call = cursor.peek(1).kind == "bare" and cursor.peek(2).key == "("
            is_semantics = word.key in ("running", "final") and cursor.peek(1).key not in _RESERVED
            if is_semantics and is_call:
                name = f"{cursor.take().key} x"
        if name:
            self._operator(name, word.start)
        return bool(name)

    def _value(self, word: Word) -> bool:
        """Takes a literal that begins with a word, or a function without brackets."""
        cursor, after = self._cursor, self._cursor.peek(1)
        if cursor.peek(-1).key == "as":
            return False
        count = cursor.peek(2) if after.key in ("-", "+") else after
        if word.key == "interval" and count.kind in ("string", "number"):
            self._operand(literals.read_interval(cursor, self._dialect))
        elif word.key in self._dialect.bare_functions and after.key != "(":
            sql = self._dialect.bare_functions[cursor.take().key]
            self._operand(Mask("value", word.key, word.start, sql))
        elif word.key in self._dialect.types and self._has_string_after_type():
            self._add_mask(Mask("call", "typed literal", word.start))
            kind = read_type(cursor, self._dialect)
            self._add_sign("(", word.start)
            self._add_mask(literals.read_string(cursor, self._dialect))
            self._add_sign(",", word.start)
            self._add_mask(kind)
            self._add_sign(")", word.start)
        else:
            return False
        return True

    def _has_string_after_type(self) -> bool:
        size = 4 if self._cursor.peek(1).key in ("with", "without") else 1
        return self._cursor.peek(size).kind == "string"

    def _word(self, word: Word) -> None:
        cursor, key, after = self._cursor, word.key, self._cursor.peek(1)
        if key == "match_recognize" and after.key == "(":
            cursor.take()
            self.patterns[word.start] = cursor.take_bracketed()
            self._add(TokenType.CROSS, "CROSS", word.start)
            self._add(TokenType.JOIN, "JOIN", word.start)
            self._add_mask(Mask("pattern", key, word.start))
        elif key == "with" and self._after_operand and after.key in ("rollup", "cube"):
            cursor.at += 2
            self._add_sign(",", word.start)
            self._add_mask(Mask("value", f"with {after.key}", word.start))
        elif key == "array" and after.key == "[" and self._dialect.name != "spark":
            self._call("array literal", word, "array")
        elif key == "grouping" and after.key == "sets" and cursor.peek(2).key == "(":
            cursor.take()
            self._call("grouping sets", word)
        elif after.key == "(" and self._names_function(key):
            self._call(key, word)
        else:
            self._check_grammar(word)
            is_keyword = key in _RESERVED or key in _OTHER_KEYWORDS
            kind = word.type if is_keyword else TokenType.VAR
            text = key.upper() if " " in key else word.written
            is_reserved = key in _RESERVED and cursor.peek(-1).key != "as"
            self._add(kind, text, cursor.take().start, ends_operand=not is_reserved)

    def _names_function(self, key: str) -> bool:
        if key == "all":
            return bool(self._tokens) and self._tokens[-1].token_type == TokenType.PLUS
        if key == "filter":
            return self._cursor.peek(2).key != "where"
        return key not in _RESERVED and key not in _CLAUSE_WORDS and key != "within group"

    def _check_grammar(self, word: Word) -> None:
        """Refuses the invalid text that SQLGlot would take."""
        level, key = self._levels[-1], word.key
        if key == "case":
            self._begin_level(key, word)
        elif key == "end" and level.opener == "case" and self._after_operand:
            self._end_level(key, word)
        elif key in ("join", "cross", "natural", "on", "using"):
            level.open_joins += 1 if key == "join" else -1
        elif key == "tablesample":
            refuse("TABLESAMPLE", word.start)
        elif key == "between":
            level.open_betweens.append(word)
        elif key == "and" and level.open_betweens:
            level.open_betweens.pop()
        elif key in ("asc", "desc") and self._cursor.peek(-1).key in ("asc", "desc"):
            invalid(word)
        elif key in _CLAUSES:
            if 0 < _CLAUSES.index(key) <= level.clause:
                invalid(word)
            level.clause = _CLAUSES.index(key)
