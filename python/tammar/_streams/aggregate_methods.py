"""The methods of a DataStream that aggregate all its rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tammar import _arguments as arguments
from tammar._arguments import Names
from tammar._conversion.frames import to_polars
from tammar._expressions import clauses
from tammar._streams import description, numerical, running
from tammar._streams.base import Ordered, Stream, StreamBase

if TYPE_CHECKING:
    from polars import DataFrame


class AggregateMethods(StreamBase[Stream, Ordered]):
    def agg(self, aggregations: clauses.Aggregations | None = None, **named: Any) -> Stream:
        """One row. `{"x": ["min", "max"], "*": "count"}` gives x_min, x_max and count.

        It takes "mean", every SQL aggregate of one column, or Expressions over aggregates such as
        `col("x").sum()` and calls of a UserAggregate. A keyword names an Expression or SQL text.
        """
        results = clauses.all_summaries(aggregations, named, self.schema, self._context)
        return self._wrap(self._native.agg(results))

    aggregate = agg

    def agg_sql(self, aggregations: str) -> Stream:
        """One row, from a select list such as `"sum(a) / count(*) as mean"`."""
        results = clauses.select_list(aggregations, self.schema, self._context)
        return self._wrap(self._native.agg(results))

    def count_distinct(self, col: str) -> Stream:
        """The exact number of different values that are not null, under the column's name."""
        return self._wrap(self._native.count_distinct(arguments.text(col, "col")))

    def count(self, collect: bool = True) -> Any:
        """Runs at once, and gives a Polars frame with `count`; or a DataStream if not `collect`."""
        return self._aggregate_each("*", "count", collect)

    def sum(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_sum` for each column x."""
        return self._aggregate_each(columns, "sum", collect)

    def min(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_min` for each column x."""
        return self._aggregate_each(columns, "min", collect)

    def max(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_max` for each column x."""
        return self._aggregate_each(columns, "max", collect)

    def mean(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_mean` for each column x."""
        return self._aggregate_each(columns, "mean", collect)

    def approximate_quantile(
        self, columns: Names, quantiles: float | Iterable[float], sample_factor: float = 1
    ) -> Stream:
        """A row for each quantile, in the order given, from merged t-digests.

        Numbers give doubles. `sample_factor` is the share of rows, picked at random, that count.
        """
        result = self._native.approximate_quantile(
            self._names(columns, "columns"),
            numerical.reals(quantiles, "quantiles"),
            arguments.real(sample_factor, "sample_factor"),
        )
        return self._wrap(result)

    def approximate_median(self, columns: Names, sample_factor: float = 1) -> Stream:
        """`approximate_quantile` for 0.5."""
        return self.approximate_quantile(columns, 0.5, sample_factor)

    def gramian(self, columns: Names, demean: Iterable[float] | None = None) -> Stream:
        """The sums of products of `columns`, less `demean`: a row and a column for each, in order.

        It takes up to 4,096 columns. Rows with a null in any of them are skipped.
        """
        shifts = [] if demean is None else numerical.reals(demean, "demean")
        return self._wrap(self._native.gramian(self._names(columns, "columns"), shifts))

    def covariance(self, columns: Names) -> "DataFrame":
        """Runs at once, in one pass: the `gramian` about the means, over the number of rows."""
        result = self._native.covariance(self._names(columns, "columns"))
        return to_polars(running.collect(self._context, result))

    def describe(self) -> "DataFrame":
        """Runs at once, and gives each column's counts, mean, deviation, extremes and quartiles."""
        return to_polars(description.describe(self._context, self._native))

    def _aggregate_each(self, columns: Names, operation: str, collect: bool) -> Any:
        operations = dict.fromkeys(self._names(columns, "columns"), operation)
        result = self._native.agg(clauses.summaries(operations, self._context))
        return to_polars(running.collect(self._context, result)) if collect else self._wrap(result)
