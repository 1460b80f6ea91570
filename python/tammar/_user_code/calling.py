"""How a stream calls a user's function or class: in which form, and how many calls at once."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._code_digest import digest_code
from tammar._conversion.frames import to_numpy, to_pandas, to_polars

BatchFormat = Literal["polars", "arrow", "numpy", "pandas"]

_FORMATS: dict[str, Callable[[pa.Table], Any]] = {
    "polars": lambda rows: to_polars(pa.table(rows)),
    "arrow": lambda table: table,
    "numpy": to_numpy,
    "pandas": to_pandas,
}
_KEPT_ON_WORKER = 4

_received: OrderedDict[bytes, "_Shared"] = OrderedDict()
"""On a worker each query brings its code anew, and finds here what the last one has loaded."""
_received_lock = threading.Lock()


class _Shared:
    """What the threads of one process share of some code."""

    def __init__(self, concurrency: int | None) -> None:
        self.lock = threading.Lock()
        self.turns: AbstractContextManager[object] = (
            nullcontext() if concurrency is None else threading.Semaphore(concurrency)
        )
        self.instance: Any = None


class Code:
    """Calls a function, or the one instance that this process has of a class."""

    def __init__(self, code: Any, concurrency: int | None) -> None:
        self._code = code
        self._concurrency = arguments.optional_count(concurrency, "concurrency", least=1)
        self._shared: _Shared | None = _Shared(self._concurrency)

    def __getstate__(self) -> tuple[Any, int | None]:
        return self._code, self._concurrency

    def __setstate__(self, state: tuple[Any, int | None]) -> None:
        self._code, self._concurrency = state
        self._shared = None

    def __call__(self, *values: Any) -> Any:
        if not self._is_class() and self._concurrency is None:
            return self._code(*values)
        shared = self._shared = self._shared or self._find_shared()
        with shared.lock:
            if shared.instance is None:
                shared.instance = self._code() if self._is_class() else self._code
        with shared.turns:
            result = shared.instance(*values)
            # A generator would do its work outside its turn.
            is_lazy = self._concurrency is not None and hasattr(result, "__next__")
            return list(result) if is_lazy else result

    def _is_class(self) -> bool:
        """One whose instances cannot be called, such as a frame's class, serves as a function."""
        target = self._code.func if isinstance(self._code, functools.partial) else self._code
        return isinstance(target, type) and any("__call__" in vars(it) for it in target.__mro__)

    def _find_shared(self) -> _Shared:
        key = digest_code(self.__getstate__())
        with _received_lock:
            _received.setdefault(key, _Shared(self._concurrency))
            _received.move_to_end(key)
            if len(_received) > _KEPT_ON_WORKER:
                _received.popitem(last=False)
            return _received[key]


def converter(batch_format: object) -> Callable[[pa.Table], Any]:
    return _FORMATS[arguments.choice(batch_format, _FORMATS, "batch_format")]


def function_options(
    foldable: bool, batch_rows: int | None, tag: str | None
) -> _core.FunctionOptions:
    options = _core.FunctionOptions(bool(foldable))
    if batch_rows is not None:
        options.batch_rows = arguments.count(batch_rows, "batch_rows", least=1)
    if tag is not None:
        options.tag = arguments.text(tag, "worker_tag")
    return options
