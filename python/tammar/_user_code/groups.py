"""Calls a function on each whole group."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from tammar._conversion.frames import to_table, with_types_of

NUMBER = "#0:group"
"""The column that counts each group's rows from 1."""


class EachGroup:
    """An executor. Its input has the groups one after the other."""

    def __init__(self, function: Callable[[pa.Table], Any]) -> None:
        self._function = function
        self._held: list[pa.Table] = []

    def __deepcopy__(self, memo: object) -> "EachGroup":
        return EachGroup(self._function)

    def execute(self, batches: list[pa.Table], stream: int, channel: int) -> Iterator[pa.Table]:
        import pyarrow.compute as pc

        for batch in batches:
            rows, begin = batch.drop_columns(NUMBER), 0
            for start in pc.indices_nonzero(pc.equal(batch[NUMBER], 1)).to_pylist():
                self._held.append(rows.slice(begin, start - begin))
                yield from self.done(channel)
                begin = start
            self._held.append(rows.slice(begin))

    def done(self, channel: int) -> Iterator[pa.Table]:
        parts, self._held = [part for part in self._held if part.num_rows], []
        if not parts:
            return
        group = pa.concat_tables(parts)
        result = self._function(group)
        for frame in result if isinstance(result, Iterator | list) else [result]:
            if frame is not None:
                yield with_types_of(group, to_table(frame, "the output of map_groups"))
