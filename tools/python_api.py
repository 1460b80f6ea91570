"""Walks what a user of the Python package can reach without an underscore."""

import ast
import inspect
import textwrap
import typing
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from inspect import Parameter
from typing import Any

import tammar

_PROTOCOLS = {
    *(f"__{side}{name}__" for side in ("", "r") for name in ("add", "sub", "mul", "truediv")),
    *(f"__{side}{name}__" for side in ("", "r") for name in ("mod", "pow", "and", "or")),
    *(f"__{name}__" for name in ("lt", "le", "gt", "ge", "neg", "invert", "abs", "len")),
    *(f"__{name}__" for name in ("call", "getitem", "enter", "exit", "arrow_c_stream")),
}


@dataclass(frozen=True)
class Entry:
    name: str
    """The name, such as "col" or "Context.sql"."""
    value: Any
    parameters: str | None = None
    """The parameters without their types, or None if it is not called."""
    doc: str = ""
    alias_of: str | None = None

    @property
    def call(self) -> str:
        return self.name + (self.parameters or "")


def entries() -> Iterator[Entry]:
    """Yields the public names. A class is followed by the members that no public base gives it."""
    column, condition = tammar.col("x"), tammar.when(tammar.lit(True))
    namespaces = column.str, column.dt, column.list, column.struct
    # Users get these from calls, and never name them.
    unnamed = map(type, (*namespaces, condition, condition.then(1), column.filter(column)))
    named = {name: getattr(tammar, name) for name in [*tammar.__all__, "len"]}
    named |= {kind.__name__: kind for kind in unnamed}
    for name, value in named.items():
        if getattr(value, "__name__", name) != name:
            yield Entry(name, value, alias_of=value.__name__)
        elif inspect.isclass(value):
            yield Entry(name, value, _constructor(value), inspect.cleandoc(value.__doc__ or ""))
            yield from _members(value)
        else:
            parameters = _parameters(value) if callable(value) else None
            yield Entry(name, value, parameters, inspect.getdoc(value) or "")


def public_bases(kind: type) -> list[type]:
    return [base for base in kind.__mro__[1:] if getattr(tammar, base.__name__, None) is base]


def _members(kind: type) -> Iterator[Entry]:
    inherited = {base for public in public_bases(kind) for base in public.__mro__}
    for owner in kind.__mro__:
        if owner in inherited or not owner.__module__.startswith("tammar"):
            continue
        attributes = _attributes(owner)
        for name, doc in attributes.items():
            yield Entry(f"{kind.__name__}.{name}", None, doc=doc)
        for name, value in vars(owner).items():
            if (name.startswith("_") and name not in _PROTOCOLS) or name in attributes:
                continue
            if not value.__doc__ and any(hasattr(base, name) for base in public_bases(kind)):
                continue  # An override with nothing to add.
            path, doc = f"{kind.__name__}.{name}", inspect.getdoc(value) or ""
            if inspect.isclass(value):
                yield Entry(path, value, alias_of=f"tammar.{value.__name__}")
            elif not inspect.isfunction(value):
                yield Entry(path, value, doc=doc)
            elif value.__name__ not in (name, "<lambda>"):
                yield Entry(path, value, alias_of=value.__name__)
            else:
                yield Entry(path, value, _parameters(value, skips_self=True), doc)


def _attributes(kind: type) -> dict[str, str]:
    """Returns the attributes that the class declares or its methods set, with their docstrings."""
    if issubclass(kind, Exception):
        return {}
    tree = ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0]
    found = {}
    for statement, following in zip(tree.body, [*tree.body[1:], None], strict=True):
        if isinstance(statement, ast.AnnAssign):
            has_doc = isinstance(following, ast.Expr)
            found[statement.target.id] = following.value.value if has_doc else ""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                found.setdefault(node.attr, "")
    return {name: doc for name, doc in found.items() if not name.startswith("_")}


def _constructor(kind: type) -> str | None:
    """Returns the parameters, or None if users only get instances or derive from the class."""
    if is_dataclass(kind):
        is_result = all(
            it.kind == it.KEYWORD_ONLY for it in inspect.signature(kind).parameters.values()
        )
        return None if is_result else _parameters(kind)
    if not inspect.isfunction(kind.__init__):
        return None
    parameters = _parameters(kind.__init__, skips_self=True)
    return None if parameters.startswith("(_") else parameters


def _parameters(function: Any, skips_self: bool = False) -> str:
    listed = []
    parameters = list(inspect.signature(function).parameters.values())
    for given in parameters[1:] if skips_self else parameters:
        if typing.get_origin(given.annotation) is typing.Unpack:
            (keywords,) = typing.get_args(given.annotation)
            listed += (
                Parameter(name, Parameter.KEYWORD_ONLY, default=_Unset())
                for name in keywords.__annotations__
            )
        else:
            listed.append(given.replace(annotation=Parameter.empty))
    return str(inspect.Signature(listed)).replace("'", '"')


class _Unset:
    def __repr__(self) -> str:
        return "..."
