"""Turns errors into the statuses that clients get."""

import logging
import re
import secrets
from typing import Literal

from tammar._errors import DataError, QueryError, ResourceError

Code = Literal[
    "CANCELLED",
    "DEADLINE_EXCEEDED",
    "INTERNAL",
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "UNAUTHENTICATED",
    "UNAVAILABLE",
    "UNIMPLEMENTED",
    "UNKNOWN",
]

_LONGEST_MESSAGE = 1000
"""The limit in bytes. A status travels in headers, whose size gRPC limits."""

# The engine names a file by its absolute path or its URL, in quotes. A library may leave those out.
_LOCATION = re.compile(r"(?<=')(/[^'\s]|[a-z][\w+]*://).*?(?='(\W|$))|(?<!\S)(/\w|[\w+]+://)\S*")


class CallError(Exception):
    """Ends a call with one of gRPC's codes."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


def status_of(error: BaseException) -> tuple[Code, str]:
    """Returns the code and the message for the client, which learns only what it did wrong.

    The locations of tables, and faults in those or in the owner's code, go only to the server's
    log.
    """
    if isinstance(error, CallError):
        return error.code, _cut(str(error))
    if not isinstance(error, QueryError | DataError | ResourceError):
        return "INTERNAL", f"the query failed on the server; {_logged(error)}"
    code: Code = "UNKNOWN" if isinstance(error, ResourceError) else "INVALID_ARGUMENT"
    problem, excerpt = str(error), ""
    if isinstance(error, QueryError) and error.line is not None:
        # From here on it is the client's own text.
        problem, place, rest = problem.rpartition(f" (line {error.line}, column {error.column})")
        excerpt = place + rest
    return code, _cut(_LOCATION.sub("...", problem) + excerpt)


def _logged(error: BaseException) -> str:
    number = secrets.token_hex(4)
    logging.getLogger("tammar").error("error %s, in a client's call", number, exc_info=error)
    return f"its log has the reason, as error {number}"


def _cut(message: str) -> str:
    return message.encode(errors="replace")[:_LONGEST_MESSAGE].decode(errors="ignore")
