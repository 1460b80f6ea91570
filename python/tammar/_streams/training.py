"""Brings a stream's batches to the size and the order that training wants."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa


def prepared_batches(
    batches: Generator[pa.RecordBatch, None, None],
    batch_rows: int | None,
    drops_last: bool,
    shuffle_rows: int | None,
    seed: int,
    convert: Callable[[Any], Any],
) -> Generator[Any, None, None]:
    with closing(batches):
        rows: Iterator[pa.RecordBatch] = batches
        if shuffle_rows is not None:
            rows = _shuffled(rows, shuffle_rows, seed)
        if batch_rows is not None:
            rows = _rebatched(rows, batch_rows, drops_last)
        yield from (convert(batch) for batch in rows if batch.num_rows)


def _rebatched(
    batches: Iterable[pa.RecordBatch], rows: int, drops_last: bool
) -> Iterator[pa.RecordBatch]:
    """Yields batches of exactly `rows` rows, and then the rest unless `drops_last`."""
    held: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        rest = batch
        while count + rest.num_rows >= rows:
            held.append(rest.slice(0, rows - count))
            yield held[0] if len(held) == 1 else pa.concat_batches(held)
            rest = rest.slice(rows - count)
            held = []
            count = 0
        if rest.num_rows:
            held.append(rest)
            count += rest.num_rows
    if held and not drops_last:
        yield pa.concat_batches(held)


def _shuffled(batches: Iterable[pa.RecordBatch], rows: int, seed: int) -> Iterator[pa.RecordBatch]:
    """Shuffles with a buffer of `rows` rows: it mixes them, yields half, and takes in as many more.

    The result follows from the order of the rows and the seed, however they are batched.
    """
    import numpy as np

    generator = np.random.default_rng(seed)
    half = max(1, rows // 2)
    kept = None
    for fresh in _rebatched(batches, half, drops_last=False):
        pool = pa.Table.from_batches([fresh])
        if kept is not None:
            pool = pa.concat_tables([kept, pool])
        pool = pool.take(generator.permutation(pool.num_rows))
        kept = pool.slice(0, half)
        yield from pool.slice(half).to_batches()
    if kept is not None:
        yield from kept.to_batches()
