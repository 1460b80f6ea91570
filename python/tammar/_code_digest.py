"""A digest of users' code and the values that it refers to, by which a job tells a change.

A pickle would not do. It names a module's functions without their code, it has line numbers, and
the order of its sets changes from process to process.
"""

import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

_LIBRARY_FOLDERS = [
    Path(__file__).parent,
    *map(Path, [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]),
]
_PLAIN = (type(None), bool, int, float, complex, str)
_CLASS_BOOKKEEPING = {"__dict__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def digest_code(code: object) -> bytes:
    """Libraries count by their names alone, and what cannot be pickled by its type."""
    return _Digester().digest(code)


class _Digester:
    def __init__(self) -> None:
        # It holds each object too, so that no other can get its id.
        self._known: dict[int, tuple[object, bytes]] = {}

    def digest(self, item: object) -> bytes:
        if type(item) in _PLAIN:
            return hashlib.sha256(ascii(item).encode()).digest()
        if isinstance(item, bytes | bytearray):
            return hashlib.sha256(item).digest()
        if id(item) not in self._known:
            self._known[id(item)] = item, b"a cycle"
            parts = [self.digest(part) for part in _parts(item)]
            if isinstance(item, set | frozenset):
                parts.sort()
            whole = b"".join([type(item).__qualname__.encode(), *parts])
            self._known[id(item)] = item, hashlib.sha256(whole).digest()
        return self._known[id(item)][1]


def _parts(item: object) -> list[object]:
    match item:
        case set() | frozenset():
            return list(item)
        case tuple() | list() if type(item) in (tuple, list):
            return list(item)
        case dict() if type(item) is dict:
            return list(item.items())
        case CodeType():
            return [item.co_code, item.co_consts, item.co_names, item.co_exceptiontable]
        case FunctionType():
            return _function_parts(item)
        case MethodType():
            return [item.__func__, item.__self__]
        case staticmethod() | classmethod():
            return [item.__func__]
        case property():
            return [item.fget, item.fset]
        case ModuleType():
            return [item.__name__]
        case type() if _is_library(item.__module__):
            return [item.__module__, item.__qualname__]
        case type():
            members = [pair for pair in vars(item).items() if pair[0] not in _CLASS_BOOKKEEPING]
            return [item.__bases__, members]
    return _state(item)


def _function_parts(function: FunctionType) -> list[object]:
    cells = []
    for cell in function.__closure__ or ():
        try:
            cells.append(cell.cell_contents)
        except ValueError:  # The variable has no value yet.
            cells.append(None)
    parts: list[object] = [cells, function.__defaults__, function.__kwdefaults__]
    if _is_library(function.__globals__.get("__name__", "")):
        return [function.__module__, function.__qualname__, *parts]
    names = sorted(set(_names_in(function.__code__)))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for value in [*used, *cells]:
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            used += [vars(value)[name] for name in names if name in vars(value)]
    return [function.__code__, used, *parts]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _state(item: object) -> list[object]:
    """What pickle would make the object from."""
    try:
        recipe = item.__reduce_ex__(4)
    except Exception:
        return [type(item)]
    if isinstance(recipe, str):
        # A decorator's object, such as a cache, has the function that it wraps.
        return [recipe, getattr(item, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


@cache
def _is_library(module: str) -> bool:
    if module in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    return bool(file and any(Path(file).is_relative_to(folder) for folder in _LIBRARY_FOLDERS))
