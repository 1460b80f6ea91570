"""Splits SQL that is still being typed into tokens and statements.

The engine's own lexer refuses unfinished text, and knows no other dialect. This one refuses
nothing, and only has to agree with it on where quotes and comments end.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Token(NamedTuple):
    kind: str
    """One of space, comment, string, quoted, word, number, parameter and symbol."""
    text: str
    start: int
    is_closed: bool = True
    """False for a quote or a block comment that lasts to the end of the text."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_blank(self) -> bool:
        return self.kind in ("space", "comment")


def _pattern(has_backslashes: bool) -> re.Pattern[str]:
    """Returns the pattern of a token. A group named `..._end` matches if the quote is closed."""
    escaped = r"""[eE]?(?P<quote>['"])""" if has_backslashes else r"[eE](?P<quote>')"
    return re.compile(
        rf"""(?P<space>\s+)
        | (?P<comment>--[^\n\r]* | /\*)
        | (?P<string>
            {escaped} (?:\\.? | (?P=quote){{2}} | (?!(?P=quote)).)*+ (?P<escaped_end>(?P=quote))?
          | ' (?:[^']+ | '')*+ (?P<plain_end>')?
          | (?P<tag>\$(?:[^\W\d]\w*)?\$) (?:.*?(?P<tag_end>(?P=tag)) | .*))
        | (?P<quoted>"(?:[^"]+ | "")*+ (?P<double_end>")? | `(?:[^`]+ | ``)*+ (?P<back_end>`)?)
        | (?P<word>[^\W\d][\w$]*)
        | (?P<number>\d\w*(?:\.\d\w*)?)
        | (?P<parameter>\$\w+ | \?\d*)
        | (?P<symbol>.)""",
        re.VERBOSE | re.DOTALL,
    )


_PLAIN, _SPARK = _pattern(False), _pattern(True)
_ENDS = ("escaped_end", "plain_end", "tag_end", "double_end", "back_end")
_COMMENT_DELIMITER = re.compile(r"/\*|\*/")


def tokens(text: str, dialect: str) -> Iterator[Token]:
    """Yields tokens that together are the whole text."""
    pattern = _SPARK if dialect.lower() == "spark" else _PLAIN
    at = 0
    while match := pattern.match(text, at):
        kind = str(match.lastgroup)
        if match[0] == "/*":
            token = _block_comment(text, at)
        else:
            is_closed = kind not in ("string", "quoted") or any(match.group(*_ENDS))
            token = Token(kind, match[0], at, is_closed)
        yield token
        at = token.end


def _block_comment(text: str, start: int) -> Token:
    """Reads a block comment, inside which others may nest."""
    depth = 0
    for delimiter in _COMMENT_DELIMITER.finditer(text, start):
        depth += 1 if delimiter[0] == "/*" else -1
        if depth == 0:
            return Token("comment", text[start : delimiter.end()], start)
    return Token("comment", text[start:], start, is_closed=False)


def parameter_names(statement: str, dialect: str) -> set[str]:
    """Returns the names in lower case. A bare `?` is named by its position."""
    placeholders = [token.text for token in tokens(statement, dialect) if token.kind == "parameter"]
    positions = range(1, placeholders.count("?") + 1)
    return {it[1:].lower() for it in placeholders if it != "?"} | set(map(str, positions))


class Entry(NamedTuple):
    """A statement without its semicolon, or a line that is a command."""

    text: str
    line: int
    is_command: bool = False


_COMMAND = re.compile(r"\s*(\.[a-z].*?|exit|quit|help)[\s;]*", re.IGNORECASE)


class Splitter:
    """Takes lines, and gives each entry as soon as it is complete."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._lines = 0
        self._first_line = 0
        self._tokens: list[str] = []  # The tokens of the statement that has begun.
        self._open: list[str] = []  # The lines of a quote or comment that has yet to be closed.

    @property
    def is_inside_entry(self) -> bool:
        return bool(self._tokens or self._open)

    def feed(self, line: str) -> list[Entry]:
        """Returns the entries that `line` completes. It has its line feed, unless it is the
        last.
        """
        self._lines += 1
        command = None if self.is_inside_entry else _COMMAND.fullmatch(line)
        if command:
            return [Entry(command[1], self._lines, is_command=True)]
        # Scanning all of a long quote again for each of its lines would take quadratic time.
        if self._open and self._open[0].lstrip("eE")[0] not in line:
            self._open.append(line)
            return []
        text = "".join([*self._open, line])
        self._open = []
        entries = []
        for token in tokens(text, self._dialect):
            if not token.is_closed:
                self._open = [token.text]
            elif token.text == ";":
                entries += self.finish()
            elif self._tokens:
                self._tokens.append(token.text)
            elif not token.is_blank:
                self._first_line = self._lines - text.rstrip("\n").count("\n", token.start)
                self._tokens.append(token.text)
        return entries

    def finish(self) -> list[Entry]:
        """Returns the statement that has begun, if there is one, although it has no semicolon."""
        text = "".join([*self._tokens, *self._open])
        line = self._first_line if self._tokens else self._lines - text.rstrip("\n").count("\n")
        self._tokens, self._open = [], []
        return [Entry(text.rstrip(), line)] if text else []
