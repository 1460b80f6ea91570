from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, Literal, Self, cast, overload

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names, Path
from tammar._conversion.frames import is_instance, to_polars, to_table
from tammar._display import formatting, progress
from tammar._display.picture import Picture
from tammar._errors import QueryError
from tammar._expressions import clauses
from tammar._expressions.clauses import Column
from tammar._expressions.expression import Expression, Predicate, condition, native
from tammar._lakes import opening
from tammar._lakes.table import LakeTable
from tammar._operators import writing
from tammar._operators.executors import native_executor
from tammar._operators.read_options import Types
from tammar._operators.routing import (
    Partitioner,
    PlacementStrategy,
    native_partitioner,
    native_placement,
)
from tammar._streams import batches, description, excerpts, numerical, sampling, training
from tammar._streams.dataset import Dataset
from tammar._streams.grouped_stream import GroupedDataStream
from tammar._user_code import adapters
from tammar._user_code.adapters import FrameFunction
from tammar._user_code.calling import BatchFormat, converter, function_options

if TYPE_CHECKING:
    from polars import DataFrame

    from tammar._streams.ordered_stream import OrderedStream

Columns = Column | Iterable[Column]
Flags = bool | Sequence[bool]


class DataStream:
    """A query that has not run yet, made by a Context. Immutable; it may feed any number of others.

    Each call checks its names and types, and takes one name in place of a list of them. Names match
    in any letter case, as in SQL. Only an OrderedStream promises an order of rows. A notebook shows
    the first rows if that is safe and quick, and else the columns and their types.
    """

    __iter__ = None  # Else Python would iterate by calling __getitem__ with 0, 1, 2...

    def __init__(self, _context: _core.Context, _native: _core.DataStream) -> None:
        self._context = _context
        self._native = _native
        self._lake: LakeTable | None = None  # Set if the stream is all of that table.

    @property
    def schema(self) -> list[str]:
        """The columns' names."""
        return self._native.columns()

    @property
    def arrow_schema(self) -> pa.Schema:
        """The names and types. One that depends on user code that has not run is the null type."""
        return self._native.schema()

    def __getitem__(self, name: str) -> Expression:
        """The column of this name."""
        return Expression(self._native.column(arguments.text(name, "a column's name")))

    def __deepcopy__(self, memo: object) -> DataStream:
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}[{','.join(self.schema)}]"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # IPython calls this for each stream in a list too, so it runs nothing.
        printer.text(formatting.as_text(*excerpts.schema_table(self)))

    def _repr_html_(self) -> str:
        return excerpts.notebook_forms(self)["text/html"]

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return excerpts.notebook_forms(self)

    def whole_files(self) -> DataStream:
        """For a stream just read from files: a function then gets one whole file in each call.

        Filters, projections and functions' columns may lie between. A file must fit in memory.
        """
        return self._with(self._native.in_whole_files())

    def filter(self, predicate: Predicate) -> Self:
        """The rows for which an Expression or a SQL condition is true."""
        return self._alike(self._native.filter(condition(predicate, self.schema, self._context)))

    def filter_sql(self, predicate: Predicate) -> Self:
        """The same as `filter`."""
        return self.filter(predicate)

    def select(self, columns: Columns = (), **named: Any) -> Self:
        """The listed names and Expressions, then the `named` ones. Aggregates alone give one row.

        A set of names keeps the stream's order.
        """
        listed = self._names(columns, "columns") if isinstance(columns, Set) else columns
        values = [clauses.column(value) for value in arguments.sequence(listed, "columns")]
        values += [native(value).alias(name) for name, value in named.items()]
        return self._alike(self._native.project(values))

    def drop(self, cols_to_drop: Names) -> Self:
        """Without these columns. An unknown name is an error."""
        return self._alike(self._native.drop(self._names(cols_to_drop, "cols_to_drop")))

    def rename(self, rename_dict: Mapping[str, str]) -> Self:
        """Takes `{old: new}`."""
        renames = arguments.mapping(rename_dict, "rename_dict")
        arguments.names([*renames, *renames.values()], "rename_dict")
        return self._alike(self._native.rename(dict(renames)))

    def with_columns(
        self,
        new_columns: Mapping[str, Any] | Expression | Sequence[Expression] = (),
        required_columns: Names | None = None,
        foldable: bool = True,
        *,
        batch_rows: int | None = None,
        concurrency: int | None = None,
        worker_tag: str | None = None,
        batch_format: BatchFormat = "polars",
        **named: Any,
    ) -> Self:
        """Appends columns, or replaces those of the same name.

        It takes a dict, a list of Expressions, or keywords. A value is an Expression, a constant,
        or a function from a frame to a column, which gets the options of `transform`. Functions see
        the Expressions' columns and `required_columns`, by default all.
        """
        added = clauses.named_values(new_columns, named, "new_columns")
        for name, value in added.items():
            if is_instance(value, "polars", "Expr"):
                added[name] = adapters.polars_function(value)
        values = {name: native(value) for name, value in added.items() if not callable(value)}
        if isinstance(required_columns, Expression):
            raise QueryError("several Expressions for with_columns go in a list")
        result = self._native.with_columns([value.alias(name) for name, value in values.items()])
        functions = [
            adapters.column_function(name, value, concurrency, batch_format)
            for name, value in added.items()
            if callable(value)
        ]
        if not functions:
            return self._alike(result)
        required = self._required(required_columns)
        if required:
            inputs = [name for value in values.values() for name in value.required_columns()]
            own = (result.column(name).name() for name in [*required, *inputs, *values])
            required = list(dict.fromkeys(own))
        options = function_options(foldable, batch_rows, worker_tag)
        result = result.with_function_columns(functions, required, options)
        # The old columns, or those that replace them, stay first. The others follow as given.
        order = dict.fromkeys([*result.columns()[: len(self.schema)], *added])
        return self._alike(result).select(list(order))

    def with_column(
        self, name: str, f: Any, required_columns: Names | None = None, foldable: bool = True
    ) -> Self:
        """`with_columns` for one column."""
        return self.with_columns({name: f}, required_columns, foldable)

    def with_columns_sql(self, new_columns: str, foldable: bool = True) -> Self:
        """`with_columns` for a select list such as "a + 1 as b". `foldable` has no effect."""
        columns = clauses.select_list(new_columns, self.schema, self._context)
        return self._alike(self._native.with_columns(columns))

    def explode(self, columns: Names, *, keep_empty: bool = False) -> DataStream:
        """A row for each element of the lists in `columns`, which are walked side by side.

        Shorter lists are padded with nulls. A row without elements is dropped, or comes out once
        with nulls if `keep_empty`.
        """
        return self._with(self._native.explode(self._names(columns, "columns"), bool(keep_empty)))

    def transform(
        self,
        f: FrameFunction,
        new_schema: Names | Types,
        required_columns: Names | None = None,
        foldable: bool = True,
        *,
        batch_rows: int | None = None,
        concurrency: int | None = None,
        worker_tag: str | None = None,
        batch_format: BatchFormat = "polars",
    ) -> DataStream:
        """Calls `f` on frames of the `required_columns`; it gives any rows of `new_schema`.

        `f` returns a frame of any length, a generator of frames, or None. If it is a class, each
        process calls its one instance. No filter or projection moves across it. If `foldable`, it
        runs inside the actor before it. docs/models.md has the other options.
        """
        function = adapters.table_function(f, concurrency, batch_format)
        schema, required = adapters.new_schema(new_schema), self._required(required_columns)
        options = function_options(foldable, batch_rows, worker_tag)
        return self._with(self._native.transform(function, schema, required, options))

    def transform_sql(
        self, sql_expression: str, groupby: Names = (), foldable: bool = True
    ) -> DataStream:
        """The `groupby` keys, then a select list, whose aggregates see all rows of a group.

        It is `select` without keys or aggregates, and `agg_sql` with them. `foldable` has no
        effect.
        """
        keys = self._names(groupby, "groupby")
        results = clauses.select_list(sql_expression, self.schema, self._context)
        if keys:
            return self._with(self._native.groupby(keys, []).agg(results))
        return self._with(self._native.project(results))

    def stateful_transform(
        self,
        executor: Any,
        new_schema: Names | Types,
        required_columns: Names | None = None,
        partitioner: Partitioner | None = None,
        placement_strategy: PlacementStrategy | None = None,
    ) -> DataStream:
        """Feeds the `required_columns` to an Executor or a RowExecutor, as stream 0."""
        result = self._native.stateful_transform(
            native_executor(executor, new_schema),
            adapters.new_schema(new_schema),
            self._required(required_columns),
            native_partitioner(partitioner),
            native_placement(placement_strategy),
        )
        return self._with(result)

    def join(
        self,
        right: Any,
        on: Names | None = None,
        left_on: Names | None = None,
        right_on: Names | None = None,
        suffix: str = "_2",
        how: str = "inner",
        maintain_sort_order: str | None = None,
    ) -> DataStream:
        """The left columns, then the right ones without their keys; clashing ones get `suffix`.

        `right` is a stream or a frame. `how` is inner, left, right, full, semi, anti or cross. Null
        keys match nothing. The rows keep this stream's order, unless `how` is right or full.
        `maintain_sort_order`, "left" or "right", demands the order of that side.
        """
        other = right
        if not isinstance(right, DataStream):
            other = self._with(self._context.from_arrow(to_table(right, "the right side")))
        keys = clauses.join_on(on, left_on, right_on, how, suffix)
        if maintain_sort_order is None:
            return self._with(self._native.join(other._native, keys))
        side = arguments.choice(maintain_sort_order, ("left", "right"), "maintain_sort_order")
        return self._with(self._native.join_in_order(other._native, keys, side == "left"))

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
    ) -> DataStream:
        """Pairs each row of the frame (right) with the `k` rows here (left) nearest by cosine.

        With `probe_side="left"`, each row here gets its `k` nearest of the frame. The frame's
        columns come last; clashing ones get `suffix`. `tmp_directory` has no effect.

        It is exact, and compares every pair. Vectors are lists of numbers of one length. One that
        is null, is zero, or holds a null, NaN or infinity is near nothing. Ties for the last place
        go either way.
        """
        on = numerical.vector_join_on(
            vec_column, vec_column_left, vec_column_right, k, suffix, probe_side
        )
        return self._with(self._native.vector_nn_join(to_table(probe_df, "probe_df"), on))

    def union(self, other: DataStream) -> DataStream:
        """All rows of both, which must have the same names in the same order.

        If both are sorted by the same columns they are merged, and ties go to this one.
        """
        other = arguments.instance(other, DataStream, "the other side")
        return self._with(self._native.union(other._native))

    def groupby(self, groupby: Names, orderby: clauses.Ordering | None = None) -> GroupedDataStream:
        """Groups by the keys. `orderby` sorts the groups: keys, or pairs such as ("a", "desc")."""
        keys = self._names(groupby, "groupby")
        return GroupedDataStream(self, keys, self._native.groupby(keys, clauses.ordering(orderby)))

    def agg(self, aggregations: clauses.Aggregations | None = None, **named: Any) -> DataStream:
        """One row. `{"x": ["min", "max"], "*": "count"}` gives x_min, x_max and count.

        It takes "mean", every SQL aggregate of one column, or Expressions over aggregates such as
        `col("x").sum()` and calls of a UserAggregate. A keyword names an Expression or SQL text.
        """
        results = clauses.all_summaries(aggregations, named, self.schema, self._context)
        return self._with(self._native.agg(results))

    aggregate = agg

    def agg_sql(self, aggregations: str) -> DataStream:
        """One row, from a select list such as `"sum(a) / count(*) as mean"`."""
        results = clauses.select_list(aggregations, self.schema, self._context)
        return self._with(self._native.agg(results))

    def count_distinct(self, col: str) -> DataStream:
        """The exact number of different values that are not null, under the column's name."""
        return self._with(self._native.count_distinct(arguments.text(col, "col")))

    def count(self, collect: bool = True) -> Any:
        """Runs at once, and gives a Polars frame with `count`; or a DataStream if not `collect`."""
        return self._summary("*", "count", collect)

    def sum(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_sum` for each column x."""
        return self._summary(columns, "sum", collect)

    def min(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_min` for each column x."""
        return self._summary(columns, "min", collect)

    def max(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_max` for each column x."""
        return self._summary(columns, "max", collect)

    def mean(self, columns: Names, collect: bool = True) -> Any:
        """As `count`, with `x_mean` for each column x."""
        return self._summary(columns, "mean", collect)

    def clip(self, columns: Mapping[str, tuple[Any, Any]]) -> Self:
        """Takes `{name: (low, high)}`, and replaces values beyond a bound by it.

        A bound is a constant, an Expression or None. Nulls stay, and NaN is above every bound.
        """
        return self._alike(self._native.clip(numerical.bounds(columns)))

    def approximate_quantile(
        self, columns: Names, quantiles: float | Iterable[float], sample_factor: float = 1
    ) -> DataStream:
        """A row for each quantile, in the order given, from merged t-digests.

        Numbers give doubles. `sample_factor` is the share of rows, picked at random, that count.
        """
        result = self._native.approximate_quantile(
            self._names(columns, "columns"),
            numerical.reals(quantiles, "quantiles"),
            arguments.real(sample_factor, "sample_factor"),
        )
        return self._with(result)

    def approximate_median(self, columns: Names, sample_factor: float = 1) -> DataStream:
        """`approximate_quantile` for 0.5."""
        return self.approximate_quantile(columns, 0.5, sample_factor)

    def gramian(self, columns: Names, demean: Iterable[float] | None = None) -> DataStream:
        """The sums of products of `columns`, less `demean`: a row and a column for each, in order.

        It takes up to 4,096 columns. Rows with a null in any of them are skipped.
        """
        shifts = [] if demean is None else numerical.reals(demean, "demean")
        return self._with(self._native.gramian(self._names(columns, "columns"), shifts))

    def covariance(self, columns: Names) -> DataFrame:
        """Runs at once, in one pass: the `gramian` about the means, over the number of rows."""
        return self._with(self._native.covariance(self._names(columns, "columns"))).collect()

    def distinct(self, keys: Names | None = None) -> DataStream:
        """The different values of `keys`, by default all columns, without the other columns."""
        listed = self.schema if keys is None else self._names(keys, "keys")
        return self._with(self._native.distinct(listed))

    def sort(
        self, columns: Columns, descending: Flags | None = None, *, nulls_last: Flags = True
    ) -> OrderedStream:
        """Sorts by names and Expressions. Each flag is one bool, or a list of one for each key."""
        return self._ordered(self._native.sort(clauses.sort_keys(columns, descending, nulls_last)))

    def top_k(
        self, columns: Columns, k: int, descending: Flags | None = None, *, nulls_last: Flags = True
    ) -> OrderedStream:
        """The first `k` rows of `sort`."""
        keys = clauses.sort_keys(columns, descending, nulls_last)
        return self._ordered(self._native.top_k(keys, arguments.count(k, "k", least=1)))

    def limit(self, n: int, *, offset: int = 0) -> Self:
        """`n` rows after skipping `offset`. An OrderedStream or a plain scan gives its first."""
        rows, skipped = arguments.count(n, "a limit"), arguments.count(offset, "an offset")
        return self._alike(self._native.limit(rows, skipped))

    def head(self, n: int = 5) -> Self:
        """The same as `limit`."""
        return self.limit(n)

    def unique(self, subset: Names | None = None, *, keep: str = "any") -> DataStream:
        """A whole row for each different value of `subset`, by default of all columns.

        `keep` says which: any, first, last, or none for only the rows that have no twin.
        """
        if subset is None and keep == "any":
            return self.distinct()
        keys = self.schema if subset is None else self._names(subset, "subset")
        return sampling.unique(self, keys, keep)

    def sample(
        self, n: int | None = None, *, fraction: float | None = None, seed: int | None = None
    ) -> DataStream:
        """`n` rows at random, or each row with the chance `fraction`. A `seed` repeats them."""
        return sampling.sample(self, n, fraction, seed)

    def describe(self) -> DataFrame:
        """Runs at once, and gives each column's counts, mean, deviation, extremes and quartiles."""
        return to_polars(description.describe(self))

    def show(self, limit: int | None = 5) -> None:
        """Runs the query for its first rows, or with None for all, and shows them as a table."""
        excerpts.show(self, None if limit is None else arguments.count(limit, "limit"))

    def rejected_rows(self) -> DataStream:
        """The rows that `on_bad_rows="reject"` leaves out of the files beneath this stream.

        Its columns are file, line, reason and text. Running it reads those files again.
        """
        return self._with(self._native.rejected_rows())

    def collect(self) -> DataFrame:
        """Runs the query, and gives a Polars frame.

        Polars gets UUIDs and JSON as text, and intervals as durations, which cannot hold months.
        """
        return to_polars(self.to_arrow())

    def to_arrow(self) -> pa.Table:
        """Runs the query, and gives a PyArrow table."""
        with progress.shown(self._context):
            return self._native.collect()

    def to_pandas(self) -> Any:
        """Runs the query, and gives a pandas frame."""
        return self.to_arrow().to_pandas()

    def compute(self) -> Dataset:
        """Runs the query, and keeps the rows for `Context.read_dataset`."""
        with progress.shown(self._context):
            return Dataset(self._native.compute())

    def to_batches(
        self,
        batch_rows: int | None = None,
        *,
        drop_last: bool = False,
        shuffle_rows: int | None = None,
        seed: int | None = None,
        shard: tuple[int, int] | None = None,
        batch_format: BatchFormat = "arrow",
    ) -> Generator[Any, None, None]:
        """Runs the query as its Arrow record batches are taken, and pauses while they are not.

        Closing or dropping the generator stops it. docs/models.md has the options, which feed
        training: exact sizes, a shuffle, shards and NumPy arrays.
        """
        stream = self if shard is None else sampling.shard(self, shard)
        if shuffle_rows is not None and seed is not None:
            stream = sampling.in_fixed_order(stream)
        return training.fed(
            batches.batches(self._context, stream._native),
            None if batch_rows is None else arguments.count(batch_rows, "batch_rows", least=1),
            bool(drop_last),
            None
            if shuffle_rows is None
            else arguments.count(shuffle_rows, "shuffle_rows", least=1),
            sampling.checked_seed(seed),
            converter(batch_format),
        )

    def write_parquet(
        self,
        table_location: Path,
        output_line_limit: int | None = None,
        *,
        partition_by: Names | None = None,
        compression: str | None = None,
        mode: writing.Mode = "error",
        job: str | None = None,
    ) -> DataStream:
        """Runs the query into a file or a folder, here or in a cloud, and gives each `filename`.

        `output_line_limit` is the most rows in each file of a folder. `mode` says what becomes of
        existing data. With a `job` name, running the program again goes on from what was finished.
        docs/writing.md has the details.
        """
        options = writing.write_options(mode, partition_by, compression, output_line_limit, job=job)
        return self._files(writing.write(self._context, self._native, table_location, options))

    def write_delta(
        self,
        table_location: Path,
        *,
        mode: writing.Mode = "error",
        partition_by: Names | None = None,
        schema_mode: writing.SchemaMode = None,
        compression: str | None = None,
        rows_per_file: int | None = None,
        job: str | None = None,
    ) -> DataStream:
        """Runs the query into a Delta table in one commit, and gives each new `filename`.

        It makes the table if there is none. Otherwise columns go by name, and `schema_mode` can add
        ("merge") or replace ("overwrite") the table's. docs/lakes.md has the details.
        """
        table = opening.delta_table(self._context, table_location)
        options = writing.write_options(mode, None, compression, rows_per_file, job=job)
        return self._write_lake(table, options, partition_by, schema_mode)

    def write_iceberg(
        self,
        table: Any,
        *,
        catalog: Any = None,
        mode: writing.Mode = "error",
        partition_by: Names | None = None,
        schema_mode: writing.SchemaMode = None,
        compression: str | None = None,
        rows_per_file: int | None = None,
        job: str | None = None,
    ) -> DataStream:
        """As `write_delta`, for the table that `read_iceberg` would read.

        A partition can also be a transform, such as "day(ts)" or "bucket(16, id)".
        """
        place = opening.iceberg_table(self._context, table, catalog)
        options = writing.write_options(mode, None, compression, rows_per_file, job=job)
        return self._write_lake(place, options, partition_by, schema_mode)

    def _write_lake(
        self,
        place: LakeTable,
        options: _core.WriteOptions,
        partition_by: Names | None,
        schema_mode: object,
    ) -> DataStream:
        keys = None if partition_by is None else arguments.names(partition_by, "partition_by")
        columns = _core.known_schema(self._native)
        table = opening.for_writing(place, columns, options.mode, keys, schema_mode)
        with progress.shown(self._context):
            return self._files(_core.write_lake(self._native, table, options))

    def write_csv(
        self,
        table_location: Path,
        output_line_limit: int | None = None,
        *,
        partition_by: Names | None = None,
        compression: str | None = None,
        mode: writing.Mode = "error",
        sep: str | None = None,
        header: bool = True,
        null_value: str = "",
        job: str | None = None,
    ) -> DataStream:
        """As `write_parquet`. Values are spelled as a cast to text spells them."""
        options = writing.write_options(mode, partition_by, compression, output_line_limit, job=job)
        csv = writing.csv_spelling(sep, header, null_value)
        written = writing.write(self._context, self._native, table_location, options, csv)
        return self._files(written)

    def write_json(
        self,
        table_location: Path,
        output_line_limit: int | None = None,
        *,
        partition_by: Names | None = None,
        compression: str | None = None,
        mode: writing.Mode = "error",
        job: str | None = None,
    ) -> DataStream:
        """As `write_parquet`. Each file is one array, with an object for each row."""
        options = writing.write_options(mode, partition_by, compression, output_line_limit, job=job)
        return self._write_json(table_location, options, is_array=True)

    def write_ndjson(
        self,
        table_location: Path,
        output_line_limit: int | None = None,
        *,
        partition_by: Names | None = None,
        compression: str | None = None,
        mode: writing.Mode = "error",
        job: str | None = None,
    ) -> DataStream:
        """As `write_parquet`. Each line is a JSON object."""
        options = writing.write_options(mode, partition_by, compression, output_line_limit, job=job)
        return self._write_json(table_location, options, is_array=False)

    def _write_json(self, target: Path, options: _core.WriteOptions, is_array: bool) -> DataStream:
        spelling = _core.JsonSpelling(is_array, False)
        return self._files(writing.write(self._context, self._native, target, options, spelling))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """`to_batches` for other libraries: `pyarrow.table(stream)`, Polars, DuckDB."""
        return batches.reader(self._context, self._native).__arrow_c_stream__(requested_schema)

    @overload
    def explain(self, mode: Literal["text"] = "text", *, analyze: bool = False) -> None: ...
    @overload
    def explain(self, mode: Literal["graph"]) -> Picture: ...
    def explain(self, mode: str = "text", *, analyze: bool = False) -> Picture | None:
        """Prints the optimized plan and its task graph, or returns a Picture for mode "graph".

        With `analyze` it runs the query, and adds each operator's rows, time and memory.
        """
        if arguments.choice(mode, ("text", "graph"), "mode") == "graph":
            if analyze:
                raise QueryError("analyze=True works with the mode 'text' only")
            return Picture(self._native.draw())
        with progress.shown(self._context):
            text = self._native.explain(bool(analyze))
        print(text.rstrip())
        return None

    def _with(self, result: _core.DataStream) -> DataStream:
        if result.has_order():
            return self._ordered(result)
        return DataStream(self._context, result)

    def _alike(self, result: _core.DataStream) -> Self:
        """For steps that lose no order, unless they aggregate."""
        return cast("Self", self._with(result))

    def _summary(self, columns: Names, operation: str, collect: bool) -> DataStream | DataFrame:
        result = self.agg(dict.fromkeys(self._names(columns, "columns"), operation))
        return result.collect() if collect else result

    def _ordered(self, result: _core.DataStream) -> OrderedStream:
        from tammar._streams.ordered_stream import OrderedStream  # It derives from this class.

        return OrderedStream(self._context, result)

    def _files(self, written: list[_core.WrittenFile]) -> DataStream:
        names = pa.array([file.path for file in written], pa.string())
        return self._with(self._context.from_arrow(pa.table({"filename": names})))

    def _names(self, names: object, what: str) -> list[str]:
        return arguments.names(names, what, self.schema)

    def _required(self, columns: Names | None) -> list[str]:
        return [] if columns is None else self._names(columns, "required_columns")
