"""Checks of users' arguments, which report a mistake in the caller's terms.

Each function returns the value in a plain form, or raises a QueryError. Its parameter `what` names
the argument in the message.
"""

import argparse
import numbers
import operator
import os
import pathlib
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from datetime import timedelta
from typing import Any, NoReturn, TypeVar

from tammar._errors import FileError, QueryError

Names = str | Iterable[str]
Path = str | os.PathLike[str]
Locations = Path | Iterable[Path]

_T = TypeVar("_T")


def reject(what: str, wanted: str, value: object) -> NoReturn:
    is_dataframe = hasattr(type(value), "__arrow_c_stream__")  # Its repr would draw its rows.
    shown = f"a {type(value).__name__}" if is_dataframe else reprlib.repr(value)
    raise QueryError(f"{what} must be {wanted}, not {shown}")


def instance(value: object, kind: type[_T], what: str) -> _T:
    if not isinstance(value, kind):
        reject(what, f"of type {kind.__name__}", value)
    return value


def mapping(value: object, what: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        reject(what, "a dict", value)
    return value


def text(value: object, what: str) -> str:
    if not isinstance(value, str):
        reject(what, "a string", value)
    try:
        value.encode()
    except UnicodeEncodeError:
        reject(what, "valid Unicode", value)
    return str.__str__(value)


def secret_text(value: object, what: str) -> str:
    """Is like `text`, but the error does not quote the value."""
    if not isinstance(value, str) or value.encode(errors="ignore").decode() != value:
        raise QueryError(f"{what} must be a string of valid Unicode")
    return str.__str__(value)


def character(value: object, what: str) -> str:
    if not isinstance(value, str) or len(value) != 1 or not value.isascii():
        reject(what, "one ASCII character", value)
    return value


def flag(value: object, what: str) -> bool:
    if not isinstance(value, int) or value not in (0, 1):
        reject(what, "True or False", value)
    return bool(value)


def integer(value: Any, what: str, least: int = -(2**31), most: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        reject(what, "a whole number", value)
    number = operator.index(value)
    if not least <= number <= most:
        reject(what, f"at least {least}" if number < least else f"at most {most}", value)
    return number


def count(value: object, what: str, least: int = 0) -> int:
    return integer(value, what, least, 2**63 - 1)


def optional_count(value: object, what: str, least: int = 0) -> int | None:
    return None if value is None else count(value, what, least)


def real(value: object, what: str) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        reject(what, "a number", value)
    return float(value)


def nanoseconds(value: timedelta, what: str) -> int:
    microseconds = (value.days * 86_400 + value.seconds) * 10**6 + value.microseconds
    total: int = microseconds * 1000 + getattr(value, "nanoseconds", 0)  # pandas has them.
    if abs(total) >= 2**63:
        reject(what, "shorter than 292 years", value)
    return total


def choice(value: object, choices: Collection[str], what: str) -> str:
    if not isinstance(value, str) or value not in choices:
        reject(what, "one of " + ", ".join(map(repr, choices)), value)
    return value


def items(value: object) -> list[Any]:
    """Returns the elements of a collection, or a list of the one value."""
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if is_many else [value]  # type: ignore[call-overload]


def sequence(value: object, what: str) -> list[Any]:
    """Is like `items`, but refuses a dict, whose values would be lost, and an unordered set."""
    if isinstance(value, Mapping | set | frozenset):
        reject(what, "a list", value)
    return items(value)


def names(value: object, what: str, known: Sequence[str] = ()) -> list[str]:
    """Takes one name or several. A set is sorted as `known` is, and then alphabetically."""
    listed = [text(name, f"a name in {what}") for name in items(value)]
    if isinstance(value, Set):
        position = {name: index for index, name in enumerate(known)}
        listed.sort(key=lambda name: (position.get(name, len(known)), name))
    return listed


def locations(value: object) -> list[str]:
    paths = items(value)
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        reject("a location", "a path or a list of paths", value)
    return [text(os.path.expanduser(os.fsdecode(path)), "a path") for path in paths]


def one_location(value: object, what: str) -> str:
    paths = locations(value)
    if len(paths) != 1:
        reject(what, "one path", value)
    return paths[0]


def file_text(path: Path) -> str:
    """Reads a small file, such as a certificate."""
    try:
        return pathlib.Path(path).expanduser().read_text("utf-8", errors="replace")
    except OSError as error:
        raise FileError(f"cannot read '{path}': {error.strerror}") from None


def assignment(text: str) -> tuple[str, str]:
    """Parses NAME=VALUE on the command line."""
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"expected a name, '=' and a value, not '{text}'")
    return name, value
