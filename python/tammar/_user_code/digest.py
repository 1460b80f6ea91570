"""A digest of users' code and of the values that it refers to.

A job that is resumed uses it to tell whether its code has changed, and a worker to tell whether it
has loaded a model before. So it must be the same in every process, and change whenever the
behaviour may.

Hashing a pickle, as libraries for caching do, gives neither. A pickle names a module's functions
without their code, so it misses an edit. It also holds line numbers, and sets in an order that
differs between processes, so it changes without one. This module therefore walks the objects
itself, and leaves the hashing to hashlib.
"""

import dis
import hashlib
import os
import random
import site
import sys
import sysconfig
from collections.abc import Iterator, MappingView
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, cast

_LIBRARY_FOLDERS = [
    Path(__file__).parents[1],
    *map(Path, [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]),
]
_PLAIN = (type(None), bool, int, float, complex, str)
_CLASS_BOOKKEEPING = {"__dict__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def digest_code(code: object) -> bytes:
    """Returns the digest. Libraries count only by name, and what cannot be pickled by its type."""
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
            inputs = [self.digest(value) for value in _contents(item)]
            if isinstance(item, set | frozenset):
                inputs.sort()
            whole = b"".join([type(item).__qualname__.encode(), *inputs])
            self._known[id(item)] = item, hashlib.sha256(whole).digest()
        return self._known[id(item)][1]


def _contents(item: object) -> list[object]:
    """Returns the values that decide how `item` behaves."""
    match item:
        case set() | frozenset():
            return list(item)
        case tuple() | list() if type(item) in (tuple, list):
            return list(item)
        case dict() if type(item) is dict:
            return list(item.items())
        case MappingProxyType():
            return list(item.items())
        case MappingView():
            return list(cast("Any", item))
        case CodeType():
            names = item.co_names, item.co_varnames[: item.co_argcount + item.co_kwonlyargcount]
            return [item.co_code, item.co_consts, names, item.co_exceptiontable]
        case _ if _is_library_state(item):
            return [getattr(item, "__qualname__", None)]
        case FunctionType():
            return _function_contents(item)
        case MethodType():
            return [item.__func__, item.__self__]
        case staticmethod() | classmethod():
            return [item.__func__]
        case property():
            return [item.fget, item.fset]
        case ModuleType(__loader__=SourceFileLoader() as loader) if not _is_library(item.__name__):
            return [item.__name__, loader.get_code(loader.name)]
        case ModuleType():
            return [item.__name__]
        case type() if _is_library(item.__module__):
            return [item.__module__, item.__qualname__]
        case type():
            members = [pair for pair in vars(item).items() if pair[0] not in _CLASS_BOOKKEEPING]
            return [item.__bases__, members]
    return _state(item)


def _function_contents(function: FunctionType) -> list[object]:
    cells = []
    for cell in function.__closure__ or ():
        try:
            cells.append(cell.cell_contents)
        except ValueError:  # The variable has no value yet.
            cells.append(None)
    inputs: list[object] = [cells, function.__defaults__, function.__kwdefaults__]
    if _is_library(function.__globals__.get("__name__", "")):
        return [function.__module__, function.__qualname__, *inputs]
    instructions = list(_instructions(function.__code__))
    loads = {each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = [function.__globals__[name] for name in sorted(loads & function.__globals__.keys())]
    names = sorted({each.argval for each in instructions if each.opcode in dis.hasname})
    return [function.__code__, used, _members([*used, *cells], names), vars(function), *inputs]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _members(values: list[object], names: list[str]) -> list[object]:
    """Returns what the names can reach through the user's modules in `values`, as in `a.b.c`."""
    members: list[object] = []
    pending = list(values)
    seen = set()
    while pending:
        value = pending.pop()
        if isinstance(value, ModuleType) and value not in seen and not _is_library(value.__name__):
            seen.add(value)
            found = [vars(value)[name] for name in names if name in vars(value)]
            members += found
            pending += found
    return members


def _is_library_state(item: object) -> bool:
    """Recognizes the environment and the shared random generator, which vary by process."""
    generator = random.random.__self__  # type: ignore[attr-defined]
    return item is os.environ or getattr(item, "__self__", None) is generator


def _state(item: object) -> list[object]:
    """Returns what pickle would rebuild the object from."""
    try:
        recipe = item.__reduce_ex__(4)
    except Exception:
        return [type(item)]
    if isinstance(recipe, str):
        # A decorator's object, such as a cache, has the function that it wraps.
        return [recipe, getattr(item, "__wrapped__", None)]
    return [list(value) if isinstance(value, Iterator) else value for value in recipe]


@cache
def _is_library(module: str) -> bool:
    if module in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    return bool(file and any(Path(file).is_relative_to(folder) for folder in _LIBRARY_FOLDERS))
