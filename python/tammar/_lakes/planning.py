"""What the planners of both formats need."""

import importlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn
from urllib.parse import unquote

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import DataError, FileError, QueryError, TammarError

NO_ROWS = pa.nulls(0, pa.int64())  # pa.array would import pandas.

_SECRET_NAME = re.compile(
    r"secret|token|credential|password|authorization|endpoint|key([-_]id)?$", re.IGNORECASE
)
_PASSWORD_IN_URL = re.compile(r"://[^/:@]*:([^@]+)@|password=([^&;]+)", re.IGNORECASE)
_SHORTEST_SECRET = 4
"""What is shorter is part of too many words."""


def require(package: str, extra: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise QueryError(f"read_{extra} needs {package}: pip install 'tammar[{extra}]'") from None


def table_location(value: object) -> str:
    if len(paths := arguments.locations(value)) != 1:
        arguments.reject("a table's location", "one path", value)
    location = without_file_scheme(paths[0])
    _core.check_location(location)
    return location


def without_file_scheme(location: str) -> str:
    if not location.startswith("file:"):
        return location
    return location.removeprefix("file:").removeprefix("//")


def is_remote(location: str) -> bool:
    return "://" in location


def endpoint_url(access: _core.S3Access) -> str:
    return access.endpoint if is_remote(access.endpoint) else f"https://{access.endpoint}"


def refuse(description: str, feature: str) -> NoReturn:
    raise DataError(f"cannot read {description}: it has {feature}, which Tammar does not support")


def _secrets_in(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _secrets_in(value)
        elif isinstance(value, str) and _SECRET_NAME.search(name):
            # Such as "ID:SECRET" and "Bearer TOKEN".
            yield from (value, *re.split("[: ]", value, maxsplit=1)[1:])
        elif isinstance(value, str):
            for password in map("".join, _PASSWORD_IN_URL.findall(value)):
                yield from (password, unquote(password))


@contextmanager
def reported(
    description: str, access: _core.S3Access, *settings: Mapping[str, Any]
) -> Iterator[None]:
    """Turns a library's exceptions into ours, without the keys that they may quote.

    Those are the ones in `access`, in the library's own `settings` and in AWS's variables.
    """
    try:
        yield
    except (TammarError, MemoryError):
        raise
    except Exception as error:
        is_missing = isinstance(error, OSError) or any(
            word in type(error).__name__ for word in ("NotFound", "NoSuch")
        )
        variables = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        secrets = {secret for it in (variables, *settings) for secret in _secrets_in(it)}
        text = str(error)
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "<hidden>")
        problem = f"cannot read {description}: {access.scrub(text)}"
        raise (FileError if is_missing else DataError)(problem) from None
