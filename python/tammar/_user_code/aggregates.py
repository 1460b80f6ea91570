"""Aggregate functions that users write."""

import os
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion import row_values
from tammar._conversion.dataframes import holds
from tammar._conversion.literals import MAX_DECIMAL_DIGITS, arrow_type
from tammar._conversion.own_types import HUGEINT, EnumType
from tammar._errors import DataError
from tammar._expressions.clauses import Column, column
from tammar._expressions.expression import Expression

_STEPS = ("update", "merge", "finalize")
"""The engine names a step by its position here."""


class _Aggregate:
    _native: _core.Aggregate

    def __call__(self, *columns: Column, distinct: bool = False) -> Expression:
        """Applies the aggregate to columns or Expressions, and returns an Expression for `agg`."""
        values = [column(value) for value in columns]
        return Expression(self._native.call(values, arguments.flag(distinct, "distinct")))


class UserAggregate(_Aggregate):
    """An aggregate function that you write as three Python functions. Threads may call them at the
    same time.

    `update` takes some rows of one group, as a PyArrow array for each argument, and gives their
    state. `merge` takes an array of a group's states and gives one. `finalize` turns the last, as a
    Python value, into the result; without it, the state is the result.

    Rows with a null argument and null states are skipped, and a group that is left with none gives
    null. `result_type` is by default `state_type`. `name` is for plans and messages.
    """

    def __init__(
        self,
        update: Callable[..., Any],
        merge: Callable[[pa.Array], Any],
        finalize: Callable[[Any], Any] | None = None,
        *,
        state_type: Any,
        result_type: Any = None,
        name: str = "custom",
    ) -> None:
        functions = update, merge, (lambda state: state) if finalize is None else finalize
        for step, function in zip(_STEPS, functions, strict=True):
            if not callable(function):
                arguments.reject(step, "callable", function)
        name = arguments.text(name, "name")
        declared = arrow_type(state_type if result_type is None else result_type)
        state, result = _buildable_type(arrow_type(state_type)), _buildable_type(declared)
        pa.array([0])  # The first call imports pandas, which a cancelled run could leave half done.

        def run(number: int, table: pa.Table, offsets: list[int]) -> pa.Array:
            step, function = _STEPS[number], functions[number]
            arrays = [chunked.chunk(0) for chunked in table.columns]
            what = f"{step} of aggregate '{name}'"
            if step == "finalize":
                if finalize is None and result == state:
                    return arrays[0]
                return _array(list(map(function, arrays[0].to_pylist())), result, what)
            states = [
                function(*[array.slice(begin, end - begin) for array in arrays])
                for begin, end in pairwise(offsets)
            ]
            return _array(states, state, what)

        self._native = _core.user_aggregate(run, name, state, declared)


class PluginAggregate(_Aggregate):
    """A C++ aggregate that a shared library registers as `name`. It is constructed from the text
    `argument`.

    The library must be at the same path on every worker. See include/tammar/plugin.h.
    """

    def __init__(self, library: str | os.PathLike[str], name: str, argument: str = "") -> None:
        self._native = _core.plugin_aggregate(
            os.path.abspath(library),
            arguments.text(name, "name"),
            arguments.text(argument, "argument"),
        )


def native_aggregate(aggregate: object) -> _core.Aggregate:
    if not isinstance(aggregate, _Aggregate):
        arguments.reject("an aggregate", "a UserAggregate or a PluginAggregate", aggregate)
    return aggregate._native


def _array(values: list[Any], kind: pa.DataType, what: str) -> pa.Array:
    try:
        checked = list(map(_value_checker(kind), values))
        if holds(kind, lambda member: member == pa.uuid()):
            # PyArrow 22 cannot build these from Python's values.
            plain = [it.as_py() if isinstance(it, pa.Scalar) else it for it in checked]
            return row_values.encode(plain, kind)
        return pa.array(checked, kind)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise DataError(f"{what} gave a value that is not of type {kind}: {error}") from None


def _buildable_type(kind: pa.DataType) -> pa.DataType:
    """PyArrow cannot build a HUGEINT or an ENUM from Python's values."""
    if kind == HUGEINT:
        return pa.decimal128(MAX_DECIMAL_DIGITS, 0)
    return pa.string() if isinstance(kind, EnumType) else kind


def _value_checker(kind: pa.DataType) -> Callable[[Any], Any]:
    """Returns a function that prepares a value for pa.array.

    It unwraps scalars of other types, and refuses what pa.array would silently cut or drop.
    """
    is_struct = pa.types.is_struct(kind)
    fields = {field.name: _value_checker(field.type) for field in kind} if is_struct else None
    item = (
        _value_checker(kind.value_type)
        if isinstance(kind, pa.ListType | pa.LargeListType)
        else None
    )
    is_integer = pa.types.is_integer(kind)

    def check(value: Any) -> Any:
        if isinstance(value, pa.Scalar):
            if value.type == kind:
                return value
            value = value.as_py()
        if value is None:
            return None
        if is_integer:
            if not isinstance(value, int) and value != int(value):
                raise ValueError(f"{value!r} is not a whole number")
        elif fields is not None and isinstance(value, dict):
            if value.keys() != fields.keys():
                raise ValueError(f"it has the fields {list(value)}")
            return {name: field(value[name]) for name, field in fields.items()}
        elif fields is not None and isinstance(value, tuple):
            return {name: fields[name](part) for name, part in zip(fields, value, strict=True)}
        elif item is not None and isinstance(value, list | tuple | set | frozenset):
            return list(map(item, value))
        elif item is not None and isinstance(value, str | bytes):
            raise ValueError("it is text")
        return value

    return check
