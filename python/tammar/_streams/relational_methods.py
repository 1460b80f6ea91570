"""The methods of a DataStream that join, sort or choose rows."""

from typing import Any, Self

from tammar import _arguments as arguments
from tammar._arguments import Names
from tammar._conversion.dataframes import to_table
from tammar._expressions import clauses
from tammar._expressions.clauses import Columns, Flags
from tammar._streams import numerical, sampling
from tammar._streams.base import DataStreamT, OrderedStreamT, StreamBase, checked_stream


class RelationalMethods(StreamBase[DataStreamT, OrderedStreamT]):
    def join(
        self,
        right: Any,
        on: Names | None = None,
        left_on: Names | None = None,
        right_on: Names | None = None,
        suffix: str = "_2",
        how: str = "inner",
        maintain_sort_order: str | None = None,
    ) -> DataStreamT:
        """Joins this stream to `right`, a stream or a DataFrame, where their keys are equal.

        `how` is inner, left, right, full, semi, anti or cross. The result has the left columns,
        then the right ones without their keys; clashing names get `suffix`. Null keys match
        nothing. The rows keep this stream's order, unless `how` is right or full.
        `maintain_sort_order`, "left" or "right", demands the order of that side.
        """
        if isinstance(right, StreamBase):
            other = right._native
        else:
            other = self._context.from_arrow(to_table(right, "the right side"))
        keys = clauses.join_on(on, left_on, right_on, how, suffix)
        if maintain_sort_order is None:
            return self._wrap(self._native.join(other, keys))
        side = arguments.choice(maintain_sort_order, ("left", "right"), "maintain_sort_order")
        return self._wrap(self._native.join_in_order(other, keys, side == "left"))

    def vector_nn_join(
        self,
        probe_df: Any,
        vec_column: str | None = None,
        vec_column_left: str | None = None,
        vec_column_right: str | None = None,
        k: int = 1,
        suffix: str = "_probe",
        probe_side: str = "right",
        tmp_directory: str | None = None,
    ) -> DataStreamT:
        """Finds, for each row of the DataFrame `probe_df`, the `k` rows here whose vectors are
        nearest by cosine.

        With `probe_side="left"`, each row here gets its `k` nearest in `probe_df` instead. The
        columns of `probe_df` come last; clashing names get `suffix`. `tmp_directory` has no effect.

        The search is exact, and compares every pair. Vectors are lists of numbers of one length.
        One that is null, is zero, or holds a null, NaN or infinity is near nothing. Ties for the
        last place go either way.
        """
        on = numerical.vector_join_on(
            vec_column, vec_column_left, vec_column_right, k, suffix, probe_side
        )
        return self._wrap(self._native.vector_nn_join(to_table(probe_df, "probe_df"), on))

    def union(self, other: DataStreamT) -> DataStreamT:
        """Returns the rows of both streams, which must have the same columns in the same order.

        If both are sorted by the same columns they are merged, and ties go to this one.
        """
        return self._wrap(self._native.union(checked_stream(other, "the other side")._native))

    def distinct(self, keys: Names | None = None) -> DataStreamT:
        """Returns the different values of `keys`, by default all columns, without the other
        columns.
        """
        listed = self.schema if keys is None else self._names(keys, "keys")
        return self._wrap(self._native.distinct(listed))

    def unique(self, subset: Names | None = None, *, keep: str = "any") -> DataStreamT:
        """Keeps one whole row for each different value of `subset`, by default all columns.

        `keep` says which: "any", "first" or "last". With "none", only the rows that have no
        duplicate stay.
        """
        if subset is None and keep == "any":
            return self.distinct()
        keys = self.schema if subset is None else self._names(subset, "subset")
        return self._wrap(sampling.unique(self._native, keys, keep))

    def sort(
        self, columns: Columns, descending: Flags | None = None, *, nulls_last: Flags = True
    ) -> OrderedStreamT:
        """Sorts the rows by names and Expressions.

        `descending` and `nulls_last` are each one bool, or a list with one for each key.
        """
        return self._wrap_ordered(
            self._native.sort(clauses.sort_keys(columns, descending, nulls_last))
        )

    def top_k(
        self, columns: Columns, k: int, descending: Flags | None = None, *, nulls_last: Flags = True
    ) -> OrderedStreamT:
        """Returns the first `k` rows in the order that `sort` would give."""
        keys = clauses.sort_keys(columns, descending, nulls_last)
        return self._wrap_ordered(self._native.top_k(keys, arguments.count(k, "k", least=1)))

    def limit(self, n: int, *, offset: int = 0) -> Self:
        """Skips `offset` rows, and keeps the next `n`.

        They are the first rows of an OrderedStream or a plain scan, and otherwise any.
        """
        rows, skipped = arguments.count(n, "a limit"), arguments.count(offset, "an offset")
        return self._wrap_alike(self._native.limit(rows, skipped))

    def head(self, n: int = 5) -> Self:
        """Keeps `n` rows, as `limit` does."""
        return self.limit(n)

    def sample(
        self, n: int | None = None, *, fraction: float | None = None, seed: int | None = None
    ) -> DataStreamT:
        """Picks `n` rows at random, or each row with the chance `fraction`.

        The same `seed` picks the same rows again.
        """
        return self._wrap(sampling.sample(self._native, n, fraction, seed))

    def rejected_rows(self) -> DataStreamT:
        """Lists the rows that `on_bad_rows="reject"` leaves out of this stream's files.

        Its columns are file, line, reason and text. Running it reads those files again.
        """
        return self._wrap(self._native.rejected_rows())
