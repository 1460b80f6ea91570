"""Places in the text that the user wrote, and errors that point at them."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import NoReturn, Self, TypeVar

from tammar import _core
from tammar._conversion.quoting import quote
from tammar._errors import QueryError, unchained

SENTINEL = "\0"
"""Sets our own annotations apart from the user's text, which cannot hold this character."""

_T = TypeVar("_T")


class TranslationError(Exception):
    """Says what cannot be translated, and at which character of the source if that is known."""

    def __init__(self, problem: str, start: int | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.start = start


def fail_at(text: str, start: int, problem: str) -> NoReturn:
    """Raises the error that the engine would for that character of `text`."""
    with unchained():
        _core.fail_in_sql(text, len(text[:start].encode()), problem)


def refuse(what: str, start: int | None = None) -> NoReturn:
    raise TranslationError(f"{what} is not supported in this dialect", start)


def supported(found: _T | None, what: str, start: int | None = None) -> _T:
    """Returns the result of a look-up or a match. If there is none, it refuses `what`."""
    if not found:
        refuse(what, start)
    return found


def text_if(condition: object, text: str) -> str:
    return text if condition else ""


@contextmanager
def located(start: int | None) -> Iterator[None]:
    """Gives the position `start` to the errors in the block that have none."""
    try:
        yield
    except TranslationError as error:
        if error.start is None:
            error.start = start
        raise


def placed(sql: str, start: int | None) -> str:
    """Annotates `sql` with the position in the source of what it stands for."""
    return sql if start is None else f"{SENTINEL}{start}{SENTINEL}{sql}"


def quote_text(text: str) -> str:
    if SENTINEL in text:
        refuse("the character 0")
    return quote(text, "'")


class Translation(str):
    """Text in Tammar's dialect that knows where in the source its parts came from."""

    _source: str
    _annotated: str

    @classmethod
    def of(cls, source: str, annotated: str) -> Self:
        """Makes the text from `annotated`, which has the annotations that `placed` adds."""
        text = cls("".join(annotated.split(SENTINEL)[::2]))
        text._source, text._annotated = source, annotated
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
        snippets = self._annotated.split(SENTINEL)
        ends = list(accumulate(map(len, snippets[:-1:2])))
        return int(["0", *snippets[1::2]][bisect_right(ends, offset)])
