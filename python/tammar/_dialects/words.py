"""Splits the text with SQLGlot's tokenizer, and keeps each word as it was written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

import sqlglot
from sqlglot import TokenType
from sqlglot.errors import TokenError

from tammar._dialects.source import SENTINEL, TranslationError, refuse

Kind = Literal["bare", "quoted", "string", "number", "symbol", "end"]

_SYMBOL = re.compile(r"#>>|->>|>>>|<=>|!~~\*?|~~\*?|!?~\*?|[<>!=]=|<>|<<|>>|\|\||&&|@>|<@|#>|->|::")


@dataclass(frozen=True)
class Word:
    kind: Kind
    written: str
    name: str
    """A quoted name without its quotes, or the parameter that a `?` is, such as `$1`."""
    key: str
    """What keywords and symbols are compared with: in lower case, and empty for other kinds."""
    start: int
    type: TokenType

    @property
    def end(self) -> int:
        return self.start + len(self.written)

    @property
    def is_name(self) -> bool:
        return self.kind in ("bare", "quoted")


def split_words(text: str, dialect: str) -> list[Word]:
    """Splits the text into words, without comments and hints."""
    if SENTINEL in text:
        refuse("the character 0", text.index(SENTINEL))
    try:
        tokens = sqlglot.tokenize(text, read=dialect)
    except TokenError as error:
        problem = str(error.__cause__ or "a string, a name or a comment does not end")
        opening = re.search(r" from \d+:(\d+)$", problem)
        start = int(opening[1]) if opening else len(text)
        raise TranslationError(f"invalid SQL: {problem.partition(' from ')[0]}", start) from None
    words: list[Word] = []
    for token in tokens:
        # A number with a suffix is several tokens in one place.
        if token.token_type == TokenType.HINT or (words and token.start < words[-1].end):
            continue
        written = text[token.start : token.end + 1]
        kind = _kind(written, token.token_type)
        key = " ".join(written.lower().split()) if kind in ("bare", "symbol") else ""
        name = token.text if kind == "quoted" else written
        words.append(Word(kind, written, name, key, token.start, token.token_type))
    return _numbered(words)


def _numbered(words: list[Word]) -> list[Word]:
    """Names each `?` by its number, since a rule may repeat its arguments or change their order."""
    cursor = Cursor(words)
    count, has_dollar = 0, False
    while cursor:
        word = cursor.take()
        if word.key == "pattern" and cursor.peek().key == "(":
            cursor.take_bracketed()
        elif word.key == "?":
            count += 1
            words[cursor.at - 1] = replace(word, name=f"${count}")
        has_dollar |= word.key.startswith("$")
        if count and has_dollar:
            raise TranslationError("a query cannot have both ? and parameters with a $", word.start)
    return words


def _kind(written: str, token_type: TokenType) -> Kind:
    if token_type == TokenType.IDENTIFIER:
        return "quoted"
    if token_type == TokenType.NUMBER or re.match(r"\.?\d", written):
        return "number"
    if token_type.name.endswith("STRING"):
        return "string"
    return "bare" if re.match(r"\w", written) else "symbol"


def invalid(word: Word, expected: str = "") -> NoReturn:
    shown = {"end": "the end", "string": "a string"}.get(word.kind, f"'{word.written}'")
    hint = f": expected {expected}" if expected else ""
    raise TranslationError(f"invalid SQL at {shown}{hint}", word.start)


class Cursor:
    """Reads words from left to right. Past the last one there is a word of the kind `end`."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.at = 0
        self._end = Word("end", "", "", "", words[-1].end if words else 0, TokenType.SEMICOLON)

    def __bool__(self) -> bool:
        return self.at < len(self.words)

    def peek(self, ahead: int = 0) -> Word:
        at = self.at + ahead
        return self.words[at] if 0 <= at < len(self.words) else self._end

    def take(self) -> Word:
        word = self.peek()
        self.at += 1
        return word

    def accept(self, phrase: str) -> bool:
        """Takes the words of `phrase` if they come next. One word may hold several of them."""
        seen, count = "", 0
        while len(seen) < len(phrase) and self.peek(count).key:
            seen = f"{seen} {self.peek(count).key}".lstrip()
            count += 1
        if seen == phrase:
            self.at += count
        return seen == phrase

    def accept_any(self, *phrases: str) -> str:
        """Takes and returns the first of `phrases` that comes next, or else returns ""."""
        return next((phrase for phrase in phrases if self.accept(phrase)), "")

    def expect(self, phrase: str) -> None:
        if not self.accept(phrase):
            invalid(self.peek(), phrase.upper())

    def take_name(self) -> Word:
        if not self.peek().is_name:
            invalid(self.peek(), "a name")
        return self.take()

    def take_symbol(self) -> str:
        """Takes the longest operator that begins here, which the tokenizer may have split."""
        run = self.peek().written
        for ahead in (1, 2, 3):
            word = self.peek(ahead)
            if word.kind != "symbol" or word.start != self.peek(ahead - 1).end:
                break
            run += word.written
        longest = _SYMBOL.match(run)
        symbol = self.take().written
        while longest and len(symbol) < len(longest[0]):
            symbol += self.take().written
        return symbol

    def take_bracketed(self) -> Sequence[Word]:
        """Takes the round bracket that comes next, and returns the words up to its partner."""
        self.expect("(")
        first, depth = self.at, 1
        while depth > 0:
            if not self:
                invalid(self.peek(), ")")
            depth += {"(": 1, ")": -1}.get(self.take().key, 0)
        return self.words[first : self.at - 1]

    def take_until(self, *phrases: str) -> Sequence[Word]:
        """Takes the words before the first of `phrases` that stands outside all brackets."""
        first = self.at
        while self:
            before = self.at
            if self.peek(-1).key != "." and self.accept_any(*phrases):
                self.at = before
                break
            if self.peek().key == "(":
                self.take_bracketed()
            else:
                self.take()
        return self.words[first : self.at]
