"""Keeps deeply nested SQL from exhausting the stack."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot.tokenizer_core import Token, TokenType

from tammar._errors import QueryError
from tammar._sql.refusals import token_place

MAX_NESTING = 128
"""Levels of brackets and CASE."""

_FRAMES = 64 * MAX_NESTING
"""SQLGlot takes up to 40 frames a level, far more than Python's default limit allows for."""

_STEPS = {
    **dict.fromkeys((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE), 1),
    **dict.fromkeys((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END), -1),
}

_lock = threading.Lock()
_users = 0


def check_nesting(tokens: list[Token]) -> None:
    depth = 0
    for token in tokens:
        if token.token_type in _STEPS and (depth := depth + _STEPS[token.token_type]) > MAX_NESTING:
            where = token_place(token)
            raise QueryError(
                f"the SQL is nested too deeply: the limit is {MAX_NESTING} levels{where}"
            )


@contextmanager
def bounded_nesting() -> Iterator[None]:
    """Makes room for MAX_NESTING levels, and refuses what recurses further."""
    _count_user(1)
    try:
        yield
    except RecursionError:
        raise QueryError("the SQL is nested too deeply") from None
    finally:
        _count_user(-1)


def _count_user(change: int) -> None:
    # The limit is the whole process's: the first thread in raises it, and the last out lowers it.
    global _users
    with _lock:
        if 0 in (_users, _users + change):
            sys.setrecursionlimit(sys.getrecursionlimit() + change * _FRAMES)
        _users += change
