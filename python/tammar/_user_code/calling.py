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
from tammar._conversion.dataframes import to_numpy, to_pandas, to_polars
from tammar._user_code.digest import digest_code

BatchFormat = Literal["polars", "arrow", "numpy", "pandas"]

_FORMATS: dict[str, Callable[[pa.Table], Any]] = {
    "polars": lambda rows: to_polars(pa.table(rows)),
    "arrow": lambda table: table,
    "numpy": to_numpy,
    "pandas": to_pandas,
}
_KEPT_ON_WORKER = 4

_loaded: OrderedDict[bytes, "_Shared"] = OrderedDict()
"""A worker gets the code anew with each query, and finds here the instance that it made before."""
_loaded_lock = threading.Lock()


class _Shared:
    """The instance of some code, and the limit on its calls, which the threads of a process
    share.
    """

    def __init__(self, concurrency: int | None) -> None:
        self.lock = threading.Lock()
        self.call_limit: AbstractContextManager[object] = (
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
        if self._shared is None:
            self._shared = self._find_shared()
        shared = self._shared
        with shared.lock:
            if shared.instance is None:
                shared.instance = self._code() if self._is_class() else self._code
        with shared.call_limit:
            result = shared.instance(*values)
            # A generator would do its work outside the limit.
            is_lazy = self._concurrency is not None and hasattr(result, "__next__")
            return list(result) if is_lazy else result

    def _is_class(self) -> bool:
        """Tells whether to make an instance. A class without `__call__` serves as a function."""
        target = self._code.func if isinstance(self._code, functools.partial) else self._code
        return isinstance(target, type) and any("__call__" in vars(it) for it in target.__mro__)

    def _find_shared(self) -> _Shared:
        key = digest_code(self.__getstate__())
        with _loaded_lock:
            _loaded.setdefault(key, _Shared(self._concurrency))
            _loaded.move_to_end(key)
            if len(_loaded) > _KEPT_ON_WORKER:
                _loaded.popitem(last=False)
            return _loaded[key]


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
