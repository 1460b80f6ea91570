"""Completes the names of tables, columns, functions, keywords, files and commands."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from tammar import _core
from tammar._api.context import Context
from tammar._conversion.quoting import quote
from tammar._errors import TammarError
from tammar._shell import catalog
from tammar._shell.interpreter import COMMANDS
from tammar._shell.lexer import Token, tokens
from tammar._shell.output import WRITERS

_BEFORE_TABLE = {"from", "join", "into", "update", "table", "view", "describe", "summarize"}
_AFTER_TABLES = {"select", "where", "group", "having", "order", "limit", "qualify", "window", "set"}
_MOST_TABLES_OPENED = 30
_NAMES = ("word", "quoted")

Candidate = tuple[str, str]
"""A name, and the kind of thing that it names."""


class SqlCompleter(Completer):
    def __init__(self, context: Context, dialect: str) -> None:
        self._context = context
        self._dialect = dialect
        self._quote = "`" if dialect.lower() == "spark" else '"'
        self._tables: list[tuple[str, ...]] | None = None
        self._columns: dict[str, list[Candidate]] = {}

    def forget(self) -> None:
        """Drops what is known of the tables. Call it when a statement may have changed them."""
        self._tables = None
        self._columns = {}

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        if document.text.lstrip().startswith(".") and document.on_first_line:
            return self._for_command(document.text_before_cursor.lstrip())
        before = list(tokens(document.text_before_cursor, self._dialect))
        last = before[-1] if before else Token("space", "", 0)
        if last.kind == "string" and not last.is_closed:
            return _paths(last.text[1:])
        if last.kind not in (*_NAMES, "space", "symbol"):
            return []
        typed = ""
        if last.kind in _NAMES:
            typed = before.pop().text
        # An open quote would swallow the rest of the statement.
        rest = document.text_after_cursor.removeprefix("" if last.is_closed else typed[0])
        whole = document.text_before_cursor.removesuffix(typed) + " " + rest
        return self._matching(typed, self._candidates(_last_statement(before), whole))

    def _for_command(self, line: str) -> Iterable[Completion]:
        name, space, argument = line.partition(" ")
        if name in (".read", ".once") and space:
            return _paths(argument)
        choices: Iterable[str] = ()
        if not space:
            choices, argument = COMMANDS, name
        elif name == ".schema":
            choices = map(catalog.reference, self._all_tables())
        elif name in (".mode", ".timer"):
            choices = WRITERS if name == ".mode" else ("on", "off")
        return [Completion(it, -len(argument)) for it in choices if it.startswith(argument)]

    def _matching(self, typed: str, candidates: Iterable[Candidate]) -> Iterator[Completion]:
        start = catalog.unquoted(typed).lower()
        is_quoted = typed.startswith(('"', "`"))
        offered = set()
        for name, kind in candidates:
            if not name.lower().startswith(start) or name.lower() in offered:
                continue
            if kind not in ("keyword", "function"):
                text = quote(name, typed[0]) if is_quoted else self._spelled(name)
            elif is_quoted:
                continue
            else:
                text = name.upper() if typed.isupper() else name
            offered.add(name.lower())
            yield Completion(text, -len(typed), display_meta=kind)

    def _spelled(self, name: str) -> str:
        return catalog.spelled(name, self._quote)

    def _candidates(self, before: list[Token], whole: str) -> Iterator[Candidate]:
        """Yields the names that could stand at the cursor, the likeliest first.

        `before` has the tokens up to the cursor, and `whole` is the text without the name being
        typed.
        """
        qualifier = _qualifier(before)
        lead = before[: len(before) - 2 * len(qualifier)]
        cursor = before[-1].end if before else 0
        around = [token for token in tokens(whole, self._dialect) if token.start >= cursor]
        statement = before + [
            it for it in takewhile(lambda it: it.text != ";", around) if not it.is_blank
        ]
        if not before:
            yield from ((word, "keyword") for word in catalog.keywords())
        elif len(lead) in _table_positions(lead):
            yield from self._table_names(qualifier)
            if not qualifier:
                yield from (it for it in self._functions() if it[0].startswith("read_"))
        elif qualifier:
            for alias, source in _sources(statement):
                if alias == qualifier[-1]:
                    yield from self._columns_of(source)
            yield from self._table_names(qualifier)
        else:
            sources = [source for _, source in _sources(statement)]
            everything = map(catalog.reference, self._all_tables()[:_MOST_TABLES_OPENED])
            for source in sources or everything:
                yield from self._columns_of(source)
            yield from self._table_names(())
            reserved_first = sorted(catalog.keywords(), key=lambda it: not catalog.keywords()[it])
            yield from ((word, "keyword") for word in reserved_first)
            yield from self._functions()

    def _functions(self) -> list[Candidate]:
        names = _core.callable_names(self._context._native)
        inner = ("_", "dialect_", "postgres_", "spark_", "trino_")
        return [(it, "function") for it in names if it.isidentifier() and not it.startswith(inner)]

    def _table_names(self, qualifier: tuple[str, ...]) -> Iterator[Candidate]:
        """Yields the names that can follow `qualifier` and a dot."""
        depth = len(qualifier)
        for path in self._all_tables():
            if len(path) > depth and tuple(part.lower() for part in path[:depth]) == qualifier:
                yield path[depth], "table" if len(path) == depth + 1 else "schema"

    def _all_tables(self) -> list[tuple[str, ...]]:
        # A table that cannot be opened has nothing to offer. A statement will say why.
        with suppress(TammarError):
            if self._tables is None:
                self._tables = catalog.tables(self._context)
        return self._tables or []

    def _columns_of(self, source: str) -> list[Candidate]:
        if source not in self._columns:
            self._columns[source] = []
            with suppress(TammarError):
                self._columns[source] = catalog.columns(self._context, source)
        return self._columns[source]


def _paths(start: str) -> Iterable[Completion]:
    return PathCompleter(expanduser=True).get_completions(Document(start), CompleteEvent())


def _last_statement(found: list[Token]) -> list[Token]:
    backwards = takewhile(lambda token: token.text != ";", reversed(found))
    return [token for token in backwards if not token.is_blank][::-1]


def _qualifier(before: list[Token]) -> tuple[str, ...]:
    """Returns the names, in lower case, of an `a.b.` at the end of the tokens."""
    if len(before) < 2 or before[-1].text != "." or before[-2].kind not in _NAMES:
        return ()
    return *_qualifier(before[:-2]), catalog.unquoted(before[-2].text).lower()


def _table_positions(statement: list[Token]) -> list[int]:
    """Returns the positions at which a table is named. The last may lie just past the end."""
    positions = []
    # For each bracket that is open: whether a comma in it is followed by a table.
    is_in_from = [False]
    for position, token in enumerate(statement):
        word = token.text.lower()
        if word == "(":
            is_in_from.append(False)
        elif word == ")" and len(is_in_from) > 1:
            is_in_from.pop()
        elif word == "from" or word in _AFTER_TABLES:
            is_in_from[-1] = word == "from" and not _is_operator(statement, position)
        is_before_table = word in _BEFORE_TABLE and (word != "from" or is_in_from[-1])
        if is_before_table or (word == "," and is_in_from[-1]):
            positions.append(position + 1)
    return positions


def _is_operator(statement: list[Token], position: int) -> bool:
    """Returns whether this FROM belongs to IS DISTINCT FROM or to EXTRACT(part FROM value)."""
    earlier = [token.text.lower() for token in statement[max(position - 3, 0) : position]]
    return earlier[-1:] == ["distinct"] or earlier[:2] == ["extract", "("]


def _sources(statement: list[Token]) -> Iterator[tuple[str, str]]:
    """Yields, for each table or file in the statement, its alias in lower case and its text."""
    for start in _table_positions(statement):
        end = _source_end(statement, start)
        if end == start:
            continue
        following = [it for it in statement[end : end + 2] if it.text.lower() != "as"][:1]
        aliases = [it for it in following if it.kind == "quoted" or _is_alias(it)]
        name = catalog.unquoted((aliases or [statement[end - 1]])[0].text)
        yield name.lower(), " ".join(token.text for token in statement[start:end])


def _is_alias(token: Token) -> bool:
    return token.kind == "word" and not catalog.keywords().get(token.text.lower())


def _source_end(statement: list[Token], start: int) -> int:
    """Returns the end of the dotted name, path or reader's call on constants at `start`.

    For anything else it returns `start`: opening a subquery could run it, and opening a pipe would
    empty it.
    """
    rest = statement[start:]
    if not rest or not (rest[0].kind in ("string", "quoted") or _is_alias(rest[0])):
        return start
    length = 1
    if rest[0].text.lower().startswith("read_") and [it.text for it in rest[1:2]] == ["("]:
        length = next((at + 1 for at, token in enumerate(rest) if token.text == ")"), 0)
    while length + 1 < len(rest) and rest[length].text == "." and rest[length + 1].kind in _NAMES:
        length += 2
    is_safe = not any(_is_pipe(it) or it.text.lower() in ("select", "from") for it in rest[:length])
    return start + length if is_safe else start


def _is_pipe(token: Token) -> bool:
    path = Path(os.path.expanduser(catalog.unquoted(token.text)))
    with suppress(OSError, ValueError):
        return path.exists() and not (path.is_file() or path.is_dir())
    return False
