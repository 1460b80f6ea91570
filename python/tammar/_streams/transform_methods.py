"""The methods of a DataStream that filter rows, compute columns, or run users' code."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, Self

from tammar import _arguments as arguments
from tammar._arguments import Names
from tammar._conversion.dataframes import is_instance
from tammar._conversion.literals import Types
from tammar._errors import QueryError
from tammar._expressions import clauses
from tammar._expressions.base import native
from tammar._expressions.clauses import Column, Columns
from tammar._expressions.expression import Expression, Predicate, all_of, condition
from tammar._operators.executors import native_executor
from tammar._operators.routing import (
    Partitioner,
    PlacementStrategy,
    native_partitioner,
    native_placement,
)
from tammar._streams import numerical
from tammar._streams.base import DataStreamT, OrderedStreamT, StreamBase
from tammar._user_code import adapters
from tammar._user_code.adapters import BatchFunction
from tammar._user_code.calling import BatchFormat, function_options


class TransformMethods(StreamBase[DataStreamT, OrderedStreamT]):
    def filter(self, predicate: Predicate) -> Self:
        """Keeps the rows for which an Expression or a SQL condition is true."""
        return self._wrap_alike(
            self._native.filter(condition(predicate, self.schema, self._context))
        )

    def filter_sql(self, predicate: Predicate) -> Self:
        """Does the same as `filter`."""
        return self.filter(predicate)

    def drop_nulls(self, subset: Names | None = None) -> Self:
        """Removes the rows that have a null in any of these columns, by default in any column."""
        names = self.schema if subset is None else self._names(subset, "subset")
        return self.filter(all_of([self[name].is_not_null() for name in names]))

    def select(self, columns: Columns = (), *more: Column, **named: Any) -> Self:
        """Keeps or computes the given columns: first the names and Expressions, in a list or one by
        one, and then the keywords.

        If all are aggregates, the result is one row. A set of names keeps the stream's order of
        columns.
        """
        listed = self._names(columns, "columns") if isinstance(columns, Set) else columns
        values = [
            clauses.column(value) for value in [*arguments.sequence(listed, "columns"), *more]
        ]
        values += [native(value).alias(name) for name, value in named.items()]
        return self._wrap_alike(self._native.project(values))

    def drop(self, cols_to_drop: Names) -> Self:
        """Removes these columns. An unknown name is an error."""
        return self._wrap_alike(self._native.drop(self._names(cols_to_drop, "cols_to_drop")))

    def rename(self, rename_dict: Mapping[str, str]) -> Self:
        """Renames columns, by a dict of the form `{old: new}`."""
        renames = arguments.mapping(rename_dict, "rename_dict")
        arguments.names([*renames, *renames.values()], "rename_dict")
        return self._wrap_alike(self._native.rename(dict(renames)))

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
        """Adds columns, or replaces those of the same name.

        It takes a dict, a list of Expressions, or keywords. A value is an Expression, a constant,
        or a function from a DataFrame to a column, which takes the options of `transform`.
        Functions see the Expressions' columns and `required_columns`, by default all.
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
            return self._wrap_alike(result)
        required = self._required(required_columns)
        if required:
            # The functions also see what the Expressions read and give.
            inputs = [name for value in values.values() for name in value.required_columns()]
            spelled = (result.column(name).name() for name in [*required, *inputs, *values])
            required = list(dict.fromkeys(spelled))
        options = function_options(foldable, batch_rows, worker_tag)
        result = result.with_function_columns(functions, required, options)
        # The old columns, or those that replace them, stay first. The others follow as given.
        names = dict.fromkeys([*result.columns()[: len(self.schema)], *added])
        return self._wrap_alike(result).select(list(names))

    def with_column(
        self, name: str, f: Any, required_columns: Names | None = None, foldable: bool = True
    ) -> Self:
        """Adds or replaces one column, as `with_columns` does."""
        return self.with_columns({name: f}, required_columns, foldable)

    def with_columns_sql(self, new_columns: str, foldable: bool = True) -> Self:
        """Adds or replaces columns by a SQL select list, such as "a + 1 as b".

        `foldable` has no effect.
        """
        columns = clauses.select_list(new_columns, self.schema, self._context)
        return self._wrap_alike(self._native.with_columns(columns))

    def explode(self, columns: Names, *, keep_empty: bool = False) -> DataStreamT:
        """Turns each element of the lists in `columns` into a row of its own.

        Several lists are walked side by side, and the shorter ones are padded with nulls. A row
        without elements is dropped, or with `keep_empty` comes out once with nulls.
        """
        return self._wrap(self._native.explode(self._names(columns, "columns"), bool(keep_empty)))

    def clip(self, columns: Mapping[str, tuple[Any, Any]]) -> Self:
        """Limits columns to ranges, given as `{name: (low, high)}`. A value beyond a bound becomes
        that bound.

        A bound is a constant, an Expression or None. Nulls stay, and NaN is above every bound.
        """
        return self._wrap_alike(self._native.clip(numerical.bounds(columns)))

    def whole_files(self) -> DataStreamT:
        """Makes each later call of a function get the rows of one whole file.

        Call it on a stream that was just read from files. Filters, projections and functions'
        columns may lie between it and the function. A file must fit in memory.
        """
        return self._wrap(self._native.in_whole_files())

    def transform(
        self,
        f: BatchFunction,
        new_schema: Names | Types,
        required_columns: Names | None = None,
        foldable: bool = True,
        *,
        batch_rows: int | None = None,
        concurrency: int | None = None,
        worker_tag: str | None = None,
        batch_format: BatchFormat = "polars",
    ) -> DataStreamT:
        """Calls `f` on the rows, a batch at a time, and returns the rows that it makes.

        `f` gets a DataFrame of the `required_columns`. It returns a DataFrame of any length with
        the columns of `new_schema`, a generator of such, or None. If it is a class, each process
        calls its one instance. No filter or projection moves across it. If `foldable`, it runs
        inside the actor before it. docs/models.md has the other options.
        """
        function = adapters.table_function(f, concurrency, batch_format)
        schema, required = adapters.new_schema(new_schema), self._required(required_columns)
        options = function_options(foldable, batch_rows, worker_tag)
        return self._wrap(self._native.transform(function, schema, required, options))

    def transform_sql(
        self, sql_expression: str, groupby: Names = (), foldable: bool = True
    ) -> DataStreamT:
        """Computes a SQL select list, whose aggregates see all rows of a group.

        The `groupby` keys come first. It is `select` without keys or aggregates, and `agg_sql` with
        them. `foldable` has no effect.
        """
        keys = self._names(groupby, "groupby")
        results = clauses.select_list(sql_expression, self.schema, self._context)
        if keys:
            return self._wrap(self._native.groupby(keys, []).agg(results))
        return self._wrap(self._native.project(results))

    def stateful_transform(
        self,
        executor: Any,
        new_schema: Names | Types,
        required_columns: Names | None = None,
        partitioner: Partitioner | None = None,
        placement_strategy: PlacementStrategy | None = None,
    ) -> DataStreamT:
        """Feeds the rows to an Executor or a RowExecutor, and returns what it emits.

        The executor gets the `required_columns`, as its stream 0.
        """
        result = self._native.stateful_transform(
            native_executor(executor, new_schema),
            adapters.new_schema(new_schema),
            self._required(required_columns),
            native_partitioner(partitioner),
            native_placement(placement_strategy),
        )
        return self._wrap(result)
