"""Calls a function on each whole group."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from tammar._conversion.dataframes import to_table, with_types_of

NUMBER = "#0:group"
"""The column that counts each group's rows from 1."""


class EachGroup:
    """An executor whose input has the groups one after the other. NUMBER tells where each
    starts.
    """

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
        slices = [rows for rows in self._held if rows.num_rows]
        self._held = []
        if not slices:
            return
        group = pa.concat_tables(slices)
        result = self._function(group)
        for df in result if isinstance(result, Iterator | list) else [result]:
            if df is not None:
                yield with_types_of(group, to_table(df, "the output of map_groups"))
