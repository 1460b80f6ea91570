"""Tammar's exceptions. Each says who is at fault; user code's own exceptions pass through."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager

from tammar._secrets import hide


class TammarError(Exception):
    """The base of every error that Tammar raises."""

    __module__ = "tammar"

    def __init__(self, *args: object) -> None:
        # Any message may quote a URL, and a URL may hold a password or a signature.
        super().__init__(*(hide(it) if isinstance(it, str) else it for it in args))


Error = TammarError


class Warning(builtins.Warning):
    """DB-API requires this class. Tammar never raises it."""

    __module__ = "tammar"


class InterfaceError(TammarError):
    """A closed connection or cursor was used."""

    __module__ = "tammar"


class DatabaseError(TammarError):
    """DB-API's base of the errors that a statement can raise."""

    __module__ = "tammar"


class ProgrammingError(DatabaseError):
    """DB-API's name for a mistake in the program. As a rule it is a QueryError."""

    __module__ = "tammar"


class OperationalError(DatabaseError):
    """DB-API's base of ResourceError and FileError."""

    __module__ = "tammar"


class InternalError(DatabaseError):
    """DB-API's base of EngineError."""

    __module__ = "tammar"


class IntegrityError(DatabaseError):
    """DB-API requires this class, but Tammar has no keys to violate.

    A null in a NOT NULL column is a DataError.
    """

    __module__ = "tammar"


class NotSupportedError(DatabaseError):
    """A connection was asked to undo a change."""

    __module__ = "tammar"


class QueryError(ProgrammingError):
    """The query or a call's arguments are wrong."""

    __module__ = "tammar"

    line: int | None = None
    """The line of the SQL text that is at fault, counted from 1, or None."""
    column: int | None = None
    """The character in that line, counted from 1, or None."""


class DataError(DatabaseError):
    """A value or a file's content is wrong."""

    __module__ = "tammar"


class ResourceError(OperationalError):
    """Memory, disk space or a stated limit ran out."""

    __module__ = "tammar"


class FileError(OperationalError):
    """A file could not be found, read or written."""

    __module__ = "tammar"


class EngineError(InternalError):
    """A bug in Tammar."""

    __module__ = "tammar"


@contextmanager
def unchained() -> Iterator[None]:
    """Detaches Tammar's errors from the exceptions that led to them, which may hold secrets.

    `raise ... from None` only keeps those out of a printed traceback; loggers still find them.
    """
    try:
        yield
    except TammarError as error:
        error.__cause__ = error.__context__ = None
        raise
