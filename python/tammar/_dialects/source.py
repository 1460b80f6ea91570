"""Places in the text that the user wrote, and errors that point at them."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from tammar._errors import QueryError

MARK = "\0"
"""The source cannot hold this character, so it sets our own notes apart from the user's text."""


class Refusal(Exception):
    """What is wrong, and at which character of the source, if that is known yet."""

    def __init__(self, problem: str, start: int | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.start = start

    def in_text(self, text: str) -> QueryError:
        start = self.start or 0
        line = text.count("\n", 0, start) + 1
        column = start - text.rfind("\n", 0, start)
        return QueryError(f"{self.problem} (line {line}, column {column})")


def refuse(what: str, start: int | None = None) -> NoReturn:
    raise Refusal(f"{what} is not supported in this dialect", start)


@contextmanager
def located(start: int | None) -> Iterator[None]:
    """Gives a place to the refusals that have none."""
    try:
        yield
    except Refusal as refusal:
        if refusal.start is None:
            refusal.start = start
        raise


def placed(sql: str, start: int | None) -> str:
    """Notes that `sql` stands for what begins at `start` in the source."""
    return sql if start is None else f"{MARK}{start}{MARK}{sql}"


def quote_text(text: str) -> str:
    if MARK in text:
        refuse("the character 0")
    return "'" + text.replace("'", "''") + "'"


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Translation:
    """Text in Tammar's dialect that knows where its parts came from."""

    def __init__(self, source: str, noted: str) -> None:
        pieces = noted.split(MARK)
        self.text = "".join(pieces[::2])
        self._source = source
        self._starts = [0, *map(int, pieces[1::2])]
        self._offsets = [0]
        for piece in pieces[:-1:2]:
            self._offsets.append(self._offsets[-1] + len(piece))

    def error_at(self, problem: str, line: int, column: int) -> QueryError:
        """An error in the source, for one at that place of `text`."""
        lines_before = self.text.split("\n")[: line - 1]
        offset = sum(len(it) + 1 for it in lines_before) + column - 1
        start = self._starts[bisect_right(self._offsets, offset) - 1]
        return Refusal(problem, start).in_text(self._source)
