"""Places in the text that the user wrote, and errors that point at them."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import NoReturn, Self

from tammar import _core
from tammar._errors import QueryError, unchained

MARK = "\0"
"""The source cannot hold this character, so it sets our own notes apart from the user's text."""


class Refusal(Exception):
    """What is wrong, and at which character of the source, if that is known yet."""

    def __init__(self, problem: str, start: int | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.start = start


def fail_at(text: str, start: int, problem: str) -> NoReturn:
    """Raises the error that the engine would for that character of `text`."""
    with unchained():
        _core.fail_in_sql(text, len(text[:start].encode()), problem)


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


class Translation(str):
    """Text in Tammar's dialect that knows where in the source its parts came from."""

    _source: str
    _noted: str

    @classmethod
    def of(cls, source: str, noted: str) -> Self:
        """`noted` has the notes that `placed` makes."""
        text = cls("".join(noted.split(MARK)[::2]))
        text._source, text._noted = source, noted
        return text

    @contextmanager
    def pointing_back(self) -> Iterator[None]:
        """Moves an error that points into this text to the place in the source."""
        try:
            yield
        except QueryError as error:
            if error.line is None or error.column is None:
                raise
            problem = str(error).partition(f" (line {error.line}, column {error.column})")[0]
            fail_at(self._source, self._origin(error.line, error.column), problem)

    def _origin(self, line: int, column: int) -> int:
        offset = sum(len(it) + 1 for it in self.split("\n")[: line - 1]) + column - 1
        pieces = self._noted.split(MARK)
        ends = list(accumulate(map(len, pieces[:-1:2])))
        return int(["0", *pieces[1::2]][bisect_right(ends, offset)])
