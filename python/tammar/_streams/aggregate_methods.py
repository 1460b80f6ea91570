"""The methods of a DataStream that aggregate all its rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tammar import _arguments as arguments
from tammar._arguments import Names
from tammar._conversion.dataframes import to_polars
from tammar._expressions import clauses
from tammar._streams import description, numerical, running
from tammar._streams.base import DataStreamT, OrderedStreamT, StreamBase

if TYPE_CHECKING:
    from polars import DataFrame


class AggregateMethods(StreamBase[DataStreamT, OrderedStreamT]):
    def agg(self, aggregations: clauses.Aggregations | None = None, **named: Any) -> DataStreamT:
        """Aggregates all rows into one.

        `{"x": ["min", "max"], "*": "count"}` gives the columns x_min, x_max and count. An operation
        is "mean" or any SQL aggregate of one column. It also takes Expressions over aggregates,
        such as `col("x").sum()` or a call of a UserAggregate. A keyword names an Expression or SQL
        text.
        """
        results = clauses.all_aggregates(aggregations, named, self.schema, self._context)
        return self._wrap(self._native.agg(results))

    aggregate = agg

    def agg_sql(self, aggregations: str) -> DataStreamT:
        """Aggregates all rows by a SQL select list, such as `"sum(a) / count(*) as mean"`."""
        results = clauses.select_list(aggregations, self.schema, self._context)
        return self._wrap(self._native.agg(results))

    def count_distinct(self, col: str) -> DataStreamT:
        """Counts a column's different values exactly, without null. The result keeps its name."""
        return self._wrap(self._native.count_distinct(arguments.text(col, "col")))

    def count(self, collect: bool = True) -> Any:
        """Counts the rows at once, and returns a Polars DataFrame with the column `count`.

        With `collect=False` it returns a DataStream instead.
        """
        return self._aggregate_each("*", "count", collect)

    def sum(self, columns: Names, collect: bool = True) -> Any:
        """Sums each column x at once, as `x_sum`. `collect` is as for `count`."""
        return self._aggregate_each(columns, "sum", collect)

    def min(self, columns: Names, collect: bool = True) -> Any:
        """Finds the minimum of each column x at once, as `x_min`. `collect` is as for `count`."""
        return self._aggregate_each(columns, "min", collect)

    def max(self, columns: Names, collect: bool = True) -> Any:
        """Finds the maximum of each column x at once, as `x_max`. `collect` is as for `count`."""
        return self._aggregate_each(columns, "max", collect)

    def mean(self, columns: Names, collect: bool = True) -> Any:
        """Finds the mean of each column x at once, as `x_mean`. `collect` is as for `count`."""
        return self._aggregate_each(columns, "mean", collect)

    def approximate_quantile(
        self, columns: Names, quantiles: float | Iterable[float], sample_factor: float = 1
    ) -> DataStreamT:
        """Estimates quantiles of the columns, with a row for each quantile in the order given.

        It uses t-digests, and numbers give doubles. `sample_factor` is the share of the rows that
        count, which are picked at random.
        """
        result = self._native.approximate_quantile(
            self._names(columns, "columns"),
            numerical.reals(quantiles, "quantiles"),
            arguments.real(sample_factor, "sample_factor"),
        )
        return self._wrap(result)

    def approximate_median(self, columns: Names, sample_factor: float = 1) -> DataStreamT:
        """Estimates the median of the columns, as `approximate_quantile` does for 0.5."""
        return self.approximate_quantile(columns, 0.5, sample_factor)

    def gramian(self, columns: Names, demean: Iterable[float] | None = None) -> DataStreamT:
        """Computes the matrix of the sums of products of `columns`, with a row and a column for
        each.

        `demean` has a number to subtract from each column first. It takes up to 4,096 columns, and
        skips the rows that have a null in any of them.
        """
        shifts = [] if demean is None else numerical.reals(demean, "demean")
        return self._wrap(self._native.gramian(self._names(columns, "columns"), shifts))

    def covariance(self, columns: Names) -> "DataFrame":
        """Computes the covariance matrix of `columns` at once, as a Polars DataFrame.

        It takes one pass, and divides by the number of rows.
        """
        result = self._native.covariance(self._names(columns, "columns"))
        return to_polars(running.collect(self._context, result))

    def describe(self) -> "DataFrame":
        """Summarizes the columns at once, as a Polars DataFrame.

        It gives each column's counts, mean, standard deviation, extremes and quartiles.
        """
        return to_polars(description.describe(self._context, self._native))

    def _aggregate_each(self, columns: Names, operation: str, collect: bool) -> Any:
        operations = dict.fromkeys(self._names(columns, "columns"), operation)
        result = self._native.agg(clauses.aggregates(operations, self._context))
        return to_polars(running.collect(self._context, result)) if collect else self._wrap(result)
