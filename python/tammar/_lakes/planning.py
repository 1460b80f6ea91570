"""What the planners of both formats need."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import DataError, FileError, QueryError, TammarError

NO_ROWS = pa.array([], pa.int64())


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


@contextmanager
def reported(description: str, access: _core.S3Access) -> Iterator[None]:
    """Turns a library's exceptions into ours, without the keys that they may quote."""
    try:
        yield
    except (TammarError, MemoryError):
        raise
    except Exception as error:
        is_missing = isinstance(error, OSError) or any(
            word in type(error).__name__ for word in ("NotFound", "NoSuch")
        )
        problem = f"cannot read {description}: {access.scrub(str(error))}"
        raise (FileError if is_missing else DataError)(problem) from None
