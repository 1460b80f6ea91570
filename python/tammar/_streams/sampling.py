"""The queries behind `unique`, `sample` and the argument `shard` of `to_batches`."""

import secrets

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import QueryError
from tammar._expressions import clauses
from tammar._expressions.expression import Expression, call
from tammar._expressions.window_calls import FROM_HERE, SO_FAR, UP_TO_PEERS, aggregate

_DRAW = "#0:draw"
_ROW_NUMBER = Expression(SO_FAR("row_number"))


def in_fixed_order(stream: _core.DataStream) -> _core.DataStream:
    """Gives the rows an order that every run repeats: their own, their source's, or by value."""
    ordered = stream.in_source_order()
    return ordered if ordered.has_order() else stream.sort(clauses.ordering(stream.columns()))


def unique(stream: _core.DataStream, keys: list[str], keep: str) -> _core.DataStream:
    counts = {
        "any": UP_TO_PEERS("row_number"),
        "first": SO_FAR("row_number"),
        "last": FROM_HERE("count"),
        "none": aggregate("count"),
    }
    count = Expression(counts[arguments.choice(keep, counts, "keep")])
    is_kept = count.over(keys) == 1
    return stream.filter(is_kept._native)


def sample(
    stream: _core.DataStream, n: int | None, fraction: float | None, seed: int | None
) -> _core.DataStream:
    if n is not None and fraction is not None:
        raise QueryError("sample takes either `n` or `fraction`")
    draw = call("random")
    if seed is not None:
        stream = in_fixed_order(stream)
        draw = call("hash", _ROW_NUMBER, checked_seed(seed)).cast(pa.float64()) / 2.0**64
    if fraction is None:
        rows = 1 if n is None else arguments.count(n, "n")
        drawn = stream.with_columns([draw._native.alias(_DRAW)])
        least = drawn.top_k(clauses.ordering([_DRAW]), rows) if rows else drawn.limit(0, 0)
        return least.drop([_DRAW])
    if not 0 <= arguments.real(fraction, "fraction") <= 1:
        arguments.reject("fraction", "from 0 to 1", fraction)
    return stream if fraction == 1 else stream.filter((draw < float(fraction))._native)


def every_nth(stream: _core.DataStream, which: object) -> _core.DataStream:
    if not isinstance(which, tuple | list) or len(which) != 2:
        arguments.reject("shard", "a pair (index, count)", which)
    count = arguments.count(which[1], "the number of shards", least=1)
    index = arguments.integer(which[0], "a shard's index", 0, count - 1)
    is_kept = (_ROW_NUMBER - 1) % count == index
    return in_fixed_order(stream).filter(is_kept._native)


def checked_seed(seed: int | None) -> int:
    return secrets.randbits(63) if seed is None else arguments.count(seed, "seed")
