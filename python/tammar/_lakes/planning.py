"""Locations, optional packages and errors, which the tables of both formats share."""

import importlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core, _secrets
from tammar._errors import DataError, FileError, QueryError, TammarError, unchained

NO_ROWS = pa.nulls(0, pa.int64())  # pa.array would import pandas.


def require(package: str, extra: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise QueryError(
            f"{extra.title()} tables need {package}: pip install 'tammar[{extra}]'"
        ) from None


def table_location(value: object) -> str:
    return _core.check_location(arguments.one_location(value, "a table's location"))


def without_file_scheme(location: str) -> str:
    if not location.startswith("file:"):
        return location
    return location.removeprefix("file:").removeprefix("//")


def is_remote(location: str) -> bool:
    return "://" in location


def absolute(location: str) -> str:
    return location.rstrip("/") if is_remote(location) else os.path.abspath(location)


def is_same_place(first: str, second: str) -> bool:
    places = [without_file_scheme(it).rstrip("/") for it in (first, second)]
    return len({it.partition("://")[2] or os.path.realpath(it) for it in places}) == 1


def refuse(description: str, feature: str) -> NoReturn:
    raise DataError(f"cannot read {description}: it has {feature}, which Tammar does not support")


@contextmanager
def reported(
    description: str, access: _core.CloudAccess, *settings: Mapping[str, Any], verb: str = "read"
) -> Iterator[None]:
    """Turns a library's exceptions into ours, without the keys that they may quote.

    Those are the ones in `access`, in the library's own `settings` and in the clouds' variables.
    """
    with unchained():
        try:
            yield
        except (TammarError, MemoryError):
            raise
        except Exception as error:
            is_missing = isinstance(error, OSError) or any(
                word in type(error).__name__ for word in ("NotFound", "NoSuch")
            )
            variables = {
                name: it for name, it in os.environ.items() if name.startswith(("AWS_", "AZURE_"))
            }
            secrets = [
                secret for it in (variables, *settings) for secret in _secrets.secrets_in(it)
            ]
            text = access.scrub(_secrets.hide(str(error), secrets))
            kind = FileError if is_missing else DataError
            raise kind(f"cannot {verb} {description}: {text}") from None
