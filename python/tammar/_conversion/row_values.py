"""Turns Arrow arrays into Python's values and back, without loss.

PyArrow's own conversions round nanoseconds away, fail outside the years 1 to 9999, and cut the
fraction off a float that is given for an integer. docs/task-graphs.md has the table of types.
"""

import itertools
import numbers
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
from pyarrow import types

_MICROSECONDS_A_DAY = 86_400_000_000


def decode(array: pa.Array) -> list[Any]:
    kind = array.type
    if _is_plain_struct(kind):
        names = [field.name for field in kind]
        members = zip(*map(decode, array.flatten()), strict=True)
        return _with_nulls([dict(zip(names, row, strict=True)) for row in members], array)
    if types.is_map(kind):
        entries = array.view(pa.list_(kind.field(0)))
        return _cut(entries, list(zip(*map(decode, entries.flatten().flatten()), strict=True)))
    if types.is_list(kind) or types.is_fixed_size_list(kind):
        return _cut(array, decode(array.flatten()))
    if types.is_nested(kind):
        return list(array)
    if types.is_temporal(kind) and not types.is_interval(kind):
        return _decode_times(array)
    values: list[Any] = array.to_pylist()
    return values


def encode(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Raises a TypeError, ValueError or ArithmeticError for a value that `kind` cannot hold."""
    if types.is_dictionary(kind):
        plain = encode(values, kind.value_type)
        return plain.dictionary_encode().cast(kind) if kind.ordered else plain
    if _is_plain_struct(kind):
        return _encode_structs(values, kind)
    if types.is_map(kind) or _is_list(kind):
        return _encode_lists(values, kind)
    if types.is_nested(kind):
        singles = [pa.nulls(1, kind) if each is None else pa.repeat(each, 1) for each in values]
        return pa.concat_arrays([pa.nulls(0, kind), *singles])
    given = set(map(type, values)) - {type(None)}
    if types.is_integer(kind) and not given <= {int}:
        values = list(map(_whole, values))
    elif kind == pa.uuid():
        values = list(map(uuid_bytes, values))
    elif types.is_floating(kind) and Decimal in given:
        values = [None if each is None else float(each) for each in values]
    elif types.is_temporal(kind) and not types.is_interval(kind) and not given <= {int}:
        for value in values:
            _check_time(value, kind)
    return pa.array(values, kind)


def infer_type(values: Sequence[Any]) -> pa.DataType:
    """Is like `pa.infer_type`, but knows UUIDs at any depth, which PyArrow 22 does not."""
    try:
        return pa.infer_type(values)
    except pa.ArrowInvalid:
        present = [each for each in values if each is not None]
        if all(isinstance(each, UUID) for each in present):
            return pa.uuid()
        if all(isinstance(each, list | tuple) for each in present):
            return pa.list_(infer_type(list(itertools.chain.from_iterable(present))))
        if all(isinstance(each, dict) for each in present):
            names = dict.fromkeys(itertools.chain.from_iterable(present))
            return pa.struct({name: infer_type([it.get(name) for it in present]) for name in names})
        raise


def uuid_bytes(value: Any) -> Any:
    """PyArrow 22 builds an array of UUIDs only from their bytes."""
    return value.bytes if isinstance(value, UUID) else value


def _is_plain_struct(kind: pa.DataType) -> bool:
    """Returns whether a dict can stand for the type, which needs fields of different names."""
    return bool(types.is_struct(kind)) and 0 < len({field.name for field in kind}) == len(kind)


def _is_list(kind: pa.DataType) -> bool:
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _with_nulls(values: list[Any], array: pa.Array) -> list[Any]:
    if array.null_count == 0:
        return values
    validity = array.is_valid().to_pylist()
    return [value if is_valid else None for value, is_valid in zip(values, validity, strict=True)]


def _cut(lists: pa.Array, items: list[Any]) -> list[Any]:
    """Divides the flat `items` into lists as long as those in `lists`."""
    rest = iter(items)
    sizes = lists.value_lengths().to_pylist()
    return [None if size is None else list(itertools.islice(rest, size)) for size in sizes]


def _decode_times(array: pa.Array) -> list[Any]:
    counts: list[Any] = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    if getattr(array.type, "unit", None) == "ns":
        return decode(counts)
    if types.is_time(array.type):  # PyArrow takes 24:00 for midnight.
        pairs = zip(decode(counts), array, strict=True)
        return [n if n is None or n >= _MICROSECONDS_A_DAY else each.as_py() for n, each in pairs]
    try:
        values: list[Any] = array.to_pylist()
    except (OverflowError, ValueError):
        values = list(map(_time_or_count, array))
    return values


def _time_or_count(value: pa.Scalar) -> Any:
    try:
        return value.as_py()
    except (OverflowError, ValueError):
        return value.value


def _whole(value: Any) -> Any:
    is_number = isinstance(value, numbers.Real | Decimal)
    if not is_number or isinstance(value, bool):
        return value
    if int(value) != value:
        raise ValueError(f"{value} is not a whole number")
    return int(value)


def _check_time(value: Any, kind: pa.DataType) -> None:
    if value is None or isinstance(value, numbers.Integral | pa.Scalar):
        return
    if not isinstance(value, date | time | timedelta):
        raise TypeError(f"{value!r} is neither a time nor a count of its units")
    if types.is_date(kind):
        if isinstance(value, datetime) and value.time() != time():
            raise ValueError(f"{value} has a time of day")
        return
    microseconds = getattr(value, "microsecond", getattr(value, "microseconds", 0))
    nanoseconds = getattr(value, "nanosecond", getattr(value, "nanoseconds", 0))  # In pandas.
    step = {"s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}[kind.unit]
    if (microseconds * 1000 + nanoseconds) % step:
        raise ValueError(f"{value} is finer than the unit")


def _nulls_of(values: Sequence[Any]) -> pa.Array:
    return pa.array([each is None for each in values], pa.bool_())


def _encode_structs(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    names = {field.name for field in kind}
    for value in values:
        if value is not None and not (isinstance(value, Mapping) and names.issuperset(value)):
            raise ValueError(f"{value!r} is not a dict with the struct's keys")
    members = [
        encode([each.get(field.name) if each else None for each in values], field.type)
        for field in kind
    ]
    fields = [field.with_type(member.type) for field, member in zip(kind, members, strict=True)]
    return pa.StructArray.from_arrays(members, fields=fields, mask=_nulls_of(values))


def _encode_lists(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    size = getattr(kind, "list_size", None)
    lists = [[None] * (size or 0) if each is None else _items(each, kind) for each in values]
    items: list[Any] = list(itertools.chain.from_iterable(lists))
    nulls = _nulls_of(values)
    if size is not None:
        if any(len(each) != size for each in lists):
            raise ValueError(f"a list does not have {size} values")
        if size == 0:
            return pa.array(values, kind)
        return pa.FixedSizeListArray.from_arrays(encode(items, kind.value_type), size, mask=nulls)
    offsets = pa.array([0, *itertools.accumulate(map(len, lists))], pa.int32())
    if not types.is_map(kind):
        flat = encode(items, kind.value_type)
        list_type = pa.list_(kind.value_field.with_type(flat.type))
        return pa.ListArray.from_arrays(offsets, flat, list_type, mask=nulls)
    keys = encode([key for key, _ in items], kind.key_type)
    contents = encode([content for _, content in items], kind.item_type)
    return pa.MapArray.from_arrays(offsets, keys, contents, mask=nulls)


def _items(value: Any, kind: pa.DataType) -> list[Any]:
    if isinstance(value, Mapping) and types.is_map(kind):
        return list(value.items())
    if isinstance(value, str | bytes | Mapping):
        raise TypeError(f"{value!r} is not a list")
    return list(value)
