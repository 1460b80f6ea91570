"""Adapts users' readers, executors and functions to the plain callables that the engine takes.

To the engine, an output is None, a table, or a callable that gives tables and then None.
"""

import copy
import functools
import importlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion.dataframes import to_column, to_polars, to_table, with_types_of
from tammar._conversion.literals import arrow_schema
from tammar._errors import QueryError
from tammar._user_code import pickling
from tammar._user_code.calling import BatchFormat, Code, converter

if TYPE_CHECKING:
    from polars import DataFrame

BatchFunction = Callable[..., Any]
"""A function that takes a batch, or a class whose instances do."""

_EMPTY_TABLE = pa.Table.from_batches([], pa.schema([]))


def reader(original: Any) -> _core.Reader:
    name = _class_name(original, "a reader", "get_own_state", "execute")
    code = f"reader '{name}'"

    def plan(channels: int) -> tuple[dict[int, list[int]], Callable[[], Any]]:
        state = arguments.mapping(original.get_own_state(channels), f"the state of {code}")
        work = {
            arguments.integer(channel, f"a channel of {code}"): _work_items(listed, code)
            for channel, listed in state.items()
        }
        snapshot = channel_copy(original, code)

        def open_channel() -> Callable[[int, int], Any]:
            own = channel_copy(snapshot, code)
            return lambda channel, index: _read(own.execute(channel, work[channel][index]), code)

        return {channel: list(range(len(listed))) for channel, listed in work.items()}, open_channel

    return _core.user_reader(plan, name)


def executor(original: Any) -> _core.Executor:
    name = _class_name(original, "an executor", "execute", "done")
    code = f"executor '{name}'"
    snapshot = channel_copy(original, code)

    def open_channel() -> tuple[Callable[..., Any], ...]:
        own = channel_copy(snapshot, code)
        return (
            lambda batches, stream, channel: _output(own.execute(batches, stream, channel), code),
            lambda channel: _output(own.done(channel), code),
            lambda: _checkpoint(own),
            lambda pickled: own.restore(pickling.load_code(pickled)),
        )

    return _core.user_executor(open_channel, name)


def table_function(
    function: BatchFunction, concurrency: int | None = None, batch_format: BatchFormat = "polars"
) -> _core.TableFunction:
    name = check_function(function)
    code, call = f"function '{name}'", on_tables(function, concurrency, batch_format)
    return _core.table_function(lambda table: _output(call(table), code, table), name)


def column_function(
    column: str, function: BatchFunction, concurrency: int | None, batch_format: BatchFormat
) -> _core.ColumnFunction:
    name = check_function(function)
    what, call = f"the output of function '{name}'", on_tables(function, concurrency, batch_format)
    return _core.column_function(column, lambda table: to_column(call(table), what), name)


def sql_function(
    name: str,
    function: Any,
    batch_rows: int | None,
    concurrency: int | None,
    batch_format: BatchFormat,
) -> _core.ColumnFunction:
    """Adapts a function for SQL, which gets a column for each of its arguments."""
    check_function(function)
    code, convert = Code(function, concurrency), converter(batch_format)
    most = arguments.optional_count(batch_rows, "batch_rows", least=1)
    what = f"the output of function '{name}'"

    def call(table: pa.Table) -> pa.ChunkedArray:
        size = most or table.num_rows
        tables = []
        for first in range(0, table.num_rows, size):
            batch = convert(table.slice(first, size))
            result = code(*(batch[key] for key in table.column_names))
            tables.append(pa.table([to_column(result, what)], ["values"]))
        return pa.concat_tables(tables, promote_options="permissive")[0]

    return _core.column_function(name, call, name)


def on_tables(
    function: Any, concurrency: int | None, batch_format: BatchFormat
) -> Callable[[pa.Table], Any]:
    code, convert = Code(function, concurrency), converter(batch_format)
    return lambda table: code(convert(table))


def polars_function(expression: Any) -> BatchFunction:
    """Turns a Polars expression into a function.

    One that reads other rows is refused, since Polars would compute it for each batch alone.
    """
    if not expression.meta.is_row_separable():
        raise QueryError(
            f"the Polars expression {expression} reads other rows; write it with tammar.col or "
            "as a SQL window function, or call it inside groupby(keys).map_groups"
        )

    def polars_expression(df: "DataFrame") -> Any:
        return df.with_columns(expression.alias("#0:value"))["#0:value"]

    return polars_expression


def partitioner(
    function: Callable[["DataFrame", int, int], Mapping[int, Any]],
) -> _core.Partitioner:
    name = check_function(function)
    what = f"the output of function '{name}'"

    def route(table: pa.Table, source: int, targets: int) -> dict[int, pa.Table]:
        parts = arguments.mapping(function(to_polars(table), source, targets), what)
        return {
            arguments.integer(channel, f"a channel in {what}"): to_table(part, f"a part of {what}")
            for channel, part in parts.items()
            if part is not None
        }

    return _core.function_partitioner(route, name)


def new_schema(schema: object) -> _core.NewSchema:
    if isinstance(schema, pa.Schema | Mapping):
        return _core.NewSchema(arrow_schema(schema, "new_schema"))
    return _core.NewSchema(arguments.names(schema, "new_schema"))


def _checkpoint(own: Any) -> bytes | None:
    # Quokka programs have a method of this name that takes a connection, and saves nothing here.
    method = getattr(own, "checkpoint", None)
    state = None if method is None or inspect.signature(method).parameters else method()
    return None if state is None else pickling.dump_code(state)


def _output(emitted: object, code: str, given: pa.Table = _EMPTY_TABLE) -> Any:
    """Converts what the code emitted to an output. `given` is its input, if it was a function."""

    def table_of(df: object) -> pa.Table:
        return with_types_of(given, to_table(df, f"the output of {code}"))

    if isinstance(emitted, Iterator | list):
        # Each None becomes an empty table, so the engine gets a chance to cancel the run.
        tables = (_EMPTY_TABLE if df is None else table_of(df) for df in emitted)
        return functools.partial(next, tables, None)
    return None if emitted is None else table_of(emitted)


def _read(result: object, code: str) -> Any:
    if result is None:
        return None
    if not isinstance(result, tuple) or len(result) != 2:
        raise QueryError(
            f"{code} must return the pair (None, DataFrame), not a {type(result).__name__}"
        )
    return _output(result[1], code)


def _work_items(listed: Any, code: str) -> list[Any]:
    if isinstance(listed, str) or not hasattr(listed, "__iter__"):
        arguments.reject(f"a channel's work in the state of {code}", "a list", listed)
    return list(listed)


def channel_copy(original: Any, code: str) -> Any:
    try:
        return copy.deepcopy(original)
    except (TypeError, copy.Error) as error:
        raise QueryError(
            f"{code} cannot be copied for its channels: {error}; "
            "open files, locks and connections in execute(), not before"
        ) from error


def _class_name(original: object, role: str, *methods: str) -> str:
    is_fit = all(callable(getattr(original, method, None)) for method in methods)
    if isinstance(original, type) or not is_fit:
        arguments.reject(role, f"an instance with the methods {' and '.join(methods)}", original)
    return type(original).__name__


def check_function(function: object) -> str:
    """Checks a user's function, prepares for the engine's threads to call it, and returns
    its name.
    """
    if not callable(function):
        arguments.reject("a function", "callable", function)
    # If one of the engine's threads imported Polars, a cancelled run could leave that half done.
    importlib.import_module("polars")
    if isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)
