from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._expressions import clauses
from tammar._expressions.expression import Expression
from tammar._expressions.window_calls import SO_FAR
from tammar._operators.executors import native_executor
from tammar._operators.read_options import Types
from tammar._user_code import adapters, groups
from tammar._user_code.calling import BatchFormat

if TYPE_CHECKING:
    from tammar._streams.stream import DataStream


class GroupedDataStream:
    """From `DataStream.groupby`. Its results have a row for each group, with the keys first."""

    def __init__(
        self, _input: DataStream, _keys: list[str], _native: _core.GroupedDataStream
    ) -> None:
        self._input = _input
        self._keys = _keys
        self._native = _native

    def agg(self, aggregations: clauses.Aggregations | None = None, **named: Any) -> DataStream:
        """As `DataStream.agg`. `first`, `last` and `list` follow the stream's order."""
        results = clauses.all_summaries(
            aggregations, named, self._input.schema, self._input._context
        )
        return self._input._with(self._native.agg(results))

    aggregate = agg

    def agg_sql(self, aggregations: str) -> DataStream:
        """As `DataStream.agg_sql`."""
        results = clauses.select_list(aggregations, self._input.schema, self._input._context)
        return self._input._with(self._native.agg(results))

    def count_distinct(self, col: str) -> DataStream:
        """As `DataStream.count_distinct`."""
        return self._input._with(self._native.count_distinct(arguments.text(col, "col")))

    def map_groups(
        self,
        f: adapters.FrameFunction,
        new_schema: Names | Types | None = None,
        *,
        batch_format: BatchFormat = "polars",
    ) -> DataStream:
        """Calls `f` with all rows of each group, in their order. It is otherwise as in `transform`.

        `new_schema` is by default the stream's names. A group must fit in memory.
        """
        adapters.admit_function(f)
        executor = groups.EachGroup(adapters.on_tables(f, None, batch_format))
        number = Expression(SO_FAR("row_number")).over(self._keys)
        rows = self._input.sort(self._keys).with_columns({groups.NUMBER: number})
        schema = self._input.schema if new_schema is None else new_schema
        return rows.stateful_transform(executor, schema, by=self._keys)

    def cogroup(
        self,
        right: GroupedDataStream,
        executor: Any,
        new_schema: Names | Types,
        required_cols_left: Names | None = None,
        required_cols_right: Names | None = None,
    ) -> DataStream:
        """Feeds the keys and required columns of both sides to an Executor, as streams 0 and 1.

        Both have the same keys. Equal keys reach one channel; an OrderedStream arrives in order.
        """
        other = arguments.instance(right, GroupedDataStream, "the right side")
        result = self._native.cogroup(
            other._native,
            native_executor(executor, new_schema),
            adapters.new_schema(new_schema),
            self._input._required(required_cols_left),
            other._input._required(required_cols_right),
        )
        return self._input._with(result)
