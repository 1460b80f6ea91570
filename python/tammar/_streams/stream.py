"""DataStream, OrderedStream and GroupedDataStream. Each has methods that return the others."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any, NoReturn

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._conversion.literals import Types
from tammar._errors import QueryError
from tammar._expressions import clauses
from tammar._expressions.base import native
from tammar._expressions.expression import Expression
from tammar._expressions.lengths import Length, positive_span, span
from tammar._expressions.window_calls import SO_FAR
from tammar._operators import asof, patterns, windows
from tammar._operators.executors import native_executor
from tammar._operators.routing import Partitioner, PlacementStrategy, native_placement
from tammar._streams import resampling
from tammar._streams.aggregate_methods import AggregateMethods
from tammar._streams.relational_methods import RelationalMethods
from tammar._streams.result_methods import ResultMethods
from tammar._streams.transform_methods import TransformMethods
from tammar._streams.write_methods import WriteMethods
from tammar._user_code import adapters, groups
from tammar._user_code.calling import BatchFormat

# What to call in place of the methods that users of Polars look for.
_REPLACEMENTS = {
    "group_by": "groupby",
    "group_by_dynamic": "sort(time).resample",
    "map_batches": "transform",
    "bottom_k": "top_k",
    "sink_parquet": "write_parquet",
    "sink_csv": "write_csv",
}


class DataStream(
    TransformMethods["DataStream", "OrderedStream"],
    RelationalMethods["DataStream", "OrderedStream"],
    AggregateMethods["DataStream", "OrderedStream"],
    ResultMethods["DataStream", "OrderedStream"],
    WriteMethods["DataStream", "OrderedStream"],
):
    """A query that has not run yet. A Context makes one, and its methods build on it.

    A stream never changes, and may feed any number of others. Each call checks its names and types
    at once, and takes a single name in place of a list. Names match in any letter case, as in SQL.
    Only an OrderedStream promises an order of rows. A notebook shows the first rows if that is safe
    and quick, and else the columns and their types.
    """

    def groupby(self, groupby: Names, orderby: clauses.Ordering | None = None) -> GroupedDataStream:
        """Groups the rows by these columns, for `agg` and the like.

        `orderby` sorts the groups. It is a list of keys, or of pairs such as ("a", "desc").
        """
        keys = self._names(groupby, "groupby")
        return GroupedDataStream(self, keys, self._native.groupby(keys, clauses.ordering(orderby)))

    if not TYPE_CHECKING:  # Type checkers would take every name for an attribute.

        def __getattr__(self, name: str) -> NoReturn:
            problem = f"'{type(self).__name__}' object has no attribute '{name}'"
            if name in _REPLACEMENTS:
                problem += f"; call {_REPLACEMENTS[name]}(...) instead"
            elif not name.startswith("_") and hasattr(OrderedStream, name):
                problem += "; it needs an ordered stream, so call sort(...) first"
            raise AttributeError(problem)

    def _wrap(self, result: _core.DataStream) -> DataStream:
        return wrap_stream(self._context, result)

    def _wrap_ordered(self, result: _core.DataStream) -> OrderedStream:
        return OrderedStream(self._context, result)


class GroupedDataStream:
    """The groups that `DataStream.groupby` makes. An aggregation gives a row for each group, with
    the keys first.
    """

    def __init__(
        self, _input: DataStream, _keys: list[str], _native: _core.GroupedDataStream
    ) -> None:
        self._input = _input
        self._keys = _keys
        self._native = _native

    def agg(self, aggregations: clauses.Aggregations | None = None, **named: Any) -> DataStream:
        """Aggregates each group, with the arguments of `DataStream.agg`.

        `first`, `last` and `list` follow the stream's order.
        """
        results = clauses.all_aggregates(
            aggregations, named, self._input.schema, self._input._context
        )
        return self._input._wrap(self._native.agg(results))

    aggregate = agg

    def agg_sql(self, aggregations: str) -> DataStream:
        """Aggregates each group by a SQL select list, such as `"sum(a) as total"`."""
        results = clauses.select_list(aggregations, self._input.schema, self._input._context)
        return self._input._wrap(self._native.agg(results))

    def count_distinct(self, col: str) -> DataStream:
        """Counts the different values of a column in each group, without null."""
        return self._input._wrap(self._native.count_distinct(arguments.text(col, "col")))

    def map_groups(
        self,
        f: adapters.BatchFunction,
        new_schema: Names | Types | None = None,
        *,
        batch_format: BatchFormat = "polars",
    ) -> DataStream:
        """Calls `f` once for each group, with all its rows in their order.

        `f` is otherwise as for `transform`. `new_schema` is by default the stream's names. A group
        must fit in memory.
        """
        adapters.check_function(f)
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
        """Feeds the groups of two streams to an Executor, as its streams 0 and 1.

        Both sides must have the same keys, and the executor gets these and the required columns.
        Rows with equal keys reach one channel. An OrderedStream arrives in order.
        """
        other = arguments.instance(right, GroupedDataStream, "the right side")
        result = self._native.cogroup(
            other._native,
            native_executor(executor, new_schema),
            adapters.new_schema(new_schema),
            self._input._required(required_cols_left),
            other._input._required(required_cols_right),
        )
        return self._input._wrap(result)


class OrderedStream(DataStream):
    """A DataStream whose rows have an order, such as the result of `sort`. They are collected, and
    reach your code, in that order.

    Ties go by the order of the source. Filters, projections, `limit`, joins, windows, `shift`,
    `transform`, `compute`, and `union` with a stream of the same order keep it.
    """

    @property
    def sorted(self) -> dict[str, str]:
        """The column by which the rows ascend, in Quokka's form: `{"time": "stride"}`."""
        column = self._native.sorted_by()
        return {} if column is None else {column: "stride"}

    def join_asof(
        self,
        right: DataStream,
        on: str | None = None,
        left_on: str | None = None,
        right_on: str | None = None,
        by: Names | None = None,
        left_by: Names | None = None,
        right_by: Names | None = None,
        suffix: str = "_2",
        *,
        strategy: str = "backward",
        tolerance: asof.Tolerance = None,
        allow_exact_matches: bool = True,
        matched_time: str | None = None,
    ) -> OrderedStream:
        """Joins each row to the row of `right` that has the same `by` keys and is closest in time.

        A row without a match gets nulls. `strategy` is backward (the last row that is not later),
        forward (the first that is not earlier) or nearest. `on` is the time column, by default the
        one by which this stream ascends. The right side's time and keys are left out, and clashing
        columns get `suffix`. `matched_time` adds the right side's time under that name. With
        `allow_exact_matches=False`, a row of the same time is no match.
        """
        other = arguments.instance(right, DataStream, "the right side")
        times = asof.sides("on", on, left_on, right_on)
        keys = asof.sides("by", by, left_by, right_by)
        options = asof.asof_on(
            times, keys, strategy, tolerance, suffix, not allow_exact_matches, matched_time
        )
        return self._wrap_ordered(self._native.join_asof(other._native, options))

    def join_window(
        self,
        right: DataStream,
        aggregations: clauses.NamedResults,
        *,
        before: int | timedelta = 0,
        after: int | timedelta = 0,
        on: str | None = None,
        left_on: str | None = None,
        right_on: str | None = None,
        by: Names | None = None,
        left_by: Names | None = None,
        right_by: Names | None = None,
    ) -> OrderedStream:
        """Adds to each row aggregates of the rows of `right` that are near it in time.

        These have the same `by` keys, and a time from `before` earlier to `after` later. Both ends
        count, and one of the lengths may be negative. `aggregations` maps names to SQL or
        Expressions over count, sum, avg, min, max, stddev and variance. `on` and `by` are as for
        `join_asof`.
        """
        other = arguments.instance(right, DataStream, "the right side")
        times = asof.sides("on", on, left_on, right_on)
        keys = asof.sides("by", by, left_by, right_by)
        result = self._native.join_window(
            other._native,
            asof.asof_on(times, keys, "backward", None, ""),
            windows.window_length(before, "before", least=-(2**63)),
            windows.window_length(after, "after", least=-(2**63)),
            clauses.named_results(aggregations, other.schema, self._context),
        )
        return self._wrap_ordered(result)

    def resample(
        self,
        every: Length,
        aggregations: clauses.NamedResults,
        *,
        on: str | None = None,
        by: Names | None = None,
        offset: Length = 0,
        fill: str | None = "null",
    ) -> OrderedStream:
        """Aggregates the rows by regular periods of time, with a row for each period and key.

        The columns are the period's start, the `by` keys, and `aggregations`, which maps names to
        SQL or Expressions. `every` is a timedelta, a number, or text such as "15m" or "1mo".
        Periods start `offset` after its multiples. An empty period between a key's first and last
        gets the `fill` "null", "zero" or "forward", or is left out if `fill` is None.
        """
        time = self._native.sorted_by() if on is None else self[on]._native.name()
        if time is None:
            raise QueryError("resample needs a time column, as the stream ascends by none")
        periods = resampling.Periods(
            self.arrow_schema.field(time).type,
            positive_span(every, "every"),
            span(offset, "offset"),
        )
        keys = [] if by is None else [self[key]._native.name() for key in self._names(by, "by")]
        results = clauses.named_results(aggregations, self.schema, self._context)
        if not results:
            raise QueryError("resample needs at least one aggregate")
        gaps = None if fill is None else arguments.choice(fill, ("null", "zero", "forward"), "fill")
        result = resampling.resampled(self._native, time, keys, periods, results, gaps)
        return self._wrap_ordered(result)

    def windowed_transform(self, window: windows.Window, trigger: windows.Trigger) -> OrderedStream:
        """Aggregates the rows over a tumbling, hopping, sliding or session window.

        The result has the window's time, keys and aggregates, in order of that time. A stream in
        another order is sorted first.
        """
        over = windows.native_window(window, self.schema, self._context)
        result = _core.windowed_transform(self._native, over, windows.native_trigger(trigger))
        return self._wrap_ordered(result)

    def shift(
        self,
        n: int,
        by: Names | None = None,
        fill_value: Any = None,
        *,
        columns: Names | None = None,
    ) -> OrderedStream:
        """Gives each row the values from `n` rows earlier in its `by` group, or later if `n` is
        negative.

        By default all `columns` move, except `by` and those of the order. Gaps get `fill_value`.
        """
        rows = arguments.integer(n, "n", -(2**63), 2**63 - 1)
        keys = [] if by is None else self._names(by, "by")
        moved = [] if columns is None else self._names(columns, "columns")
        if columns is not None and not moved:
            raise QueryError("shift needs at least one column")
        return self._wrap_ordered(_core.shift(self._native, rows, keys, native(fill_value), moved))

    def stateful_transform(  # type: ignore[override]
        self,
        executor: Any,
        new_schema: Names | Types,
        required_columns: Names | None = None,
        by: Names | None = None,
        placement_strategy: PlacementStrategy | None = None,
        *,
        partitioner: Partitioner | None = None,
    ) -> DataStream:
        """Feeds the rows to an Executor in order, and returns what it emits.

        The executor gets the `required_columns` and `by`. All rows that agree in `by` reach one
        channel, which has other keys too. There is a channel for each thread, or a single one
        without `by`. The result keeps each key's output in order. With a `partitioner`, it is
        DataStream's method, and promises no order.
        """
        if isinstance(by, Partitioner):
            # It was given by position, as DataStream's method takes it.
            by, partitioner = None, by
        if partitioner is not None:
            if by is not None:
                raise QueryError("stateful_transform takes either `by` or a partitioner")
            return super().stateful_transform(
                executor, new_schema, required_columns, partitioner, placement_strategy
            )
        result = self._native.stateful_transform_by(
            native_executor(executor, new_schema),
            adapters.new_schema(new_schema),
            self._required(required_columns),
            [] if by is None else self._names(by, "by"),
            None if placement_strategy is None else native_placement(placement_strategy),
        )
        return self._wrap(result)

    def pattern_recognize(
        self,
        time_col: str,
        events: patterns.Events,
        maxspan: patterns.Span,
        by: Names | None = None,
    ) -> OrderedStream:
        """Finds sequences of `events` among the rows of each `by` key.

        An event is a pair of a name and a condition, in which `name.column` reads an earlier
        event's row. Other rows may lie between events. The last event is later than the first, by
        at most `maxspan`. Each row that starts a sequence gives the one that ends first. The
        columns are event_number, first_event_timestamp, last_event_timestamp and the keys.
        """
        sequence = patterns.event_sequence(self.schema, time_col, events, maxspan, by)
        return self._wrap_ordered(sequence.find_in(self._native))


def wrap_stream(context: _core.Context, rows: _core.DataStream) -> DataStream:
    """Returns the engine's stream as an OrderedStream if it has an order."""
    kind = OrderedStream if rows.has_order() else DataStream
    return kind(context, rows)
