"""Sends users' code to workers, and its exceptions back."""

import io
import marshal
import pickle
import traceback
from types import CodeType
from typing import Any, NoReturn

from tammar._errors import QueryError


def dump_code(code: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: object) -> Any:
            # Cloudpickle would drop the file's name, which tracebacks need.
            if isinstance(item, CodeType):
                return marshal.loads, (marshal.dumps(item),)
            return super().reducer_override(item)

    pickled = io.BytesIO()
    try:
        Pickler(pickled).dump(code)
        return pickled.getvalue()
    except (TypeError, pickle.PicklingError) as error:
        raise QueryError(
            f"code that runs on workers, and all that it refers to, must pickle: {error}; "
            "open files, locks, connections and contexts inside it, not before"
        ) from error


def load_code(pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)
    except ImportError as error:
        raise QueryError(f"a worker cannot import what your code needs: {error}") from error


def dump_exception(error: BaseException) -> bytes:
    """Pickles an exception. Its traceback cannot be pickled, and so goes as text."""
    trace = "".join(traceback.format_exception(error)).rstrip()
    try:
        whole = dump_code((type(error), error.args, vars(error), _itself_if_it_pickles(error)))
    except QueryError:
        whole = dump_code((RuntimeError, (repr(error),), {}, None))
    return pickle.dumps((whole, trace))


def raise_exception(pickled: bytes) -> NoReturn:
    whole, trace = pickle.loads(pickled)
    kind, args, attributes, error = pickle.loads(whole)
    if error is None:
        error = kind.__new__(kind)
        error.args = args
        vars(error).update(attributes)
    error.add_note(f"On a worker:\n{trace}")
    raise error


def _itself_if_it_pickles(error: BaseException) -> BaseException | None:
    """Returns None if the exception would not come back intact.

    Pickle calls the constructor with `args`, which many classes of exceptions do not take.
    """
    try:
        return error if pickle.loads(dump_code(error)).args == error.args else None
    except Exception:
        return None
