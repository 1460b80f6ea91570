"""The base of users' executors, and the built-in ones, which run in the engine."""

import os
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._conversion.dataframes import to_table
from tammar._expressions import clauses
from tammar._expressions.expression import Expression
from tammar._user_code import adapters
from tammar._user_code.row_executor import RowExecutor, row_executor


class Executor:
    """The base class for your own operators, which take Arrow tables and emit rows.

    Each channel has its own copy, whose calls never overlap. `execute` and `done` return None, a
    DataFrame or an Arrow table, or a generator or list of those.
    """

    def execute(self, batches: list[pa.Table], stream_id: int, executor_id: int, /) -> Any:
        """Processes some tables, which have rows and all come from one stream.

        `executor_id` is the channel's number.
        """
        raise NotImplementedError(f"{type(self).__name__} has no execute method")

    def done(self, executor_id: int, /) -> Any:
        """Finishes the work. It is called once, after all inputs have ended, even if they were
        empty.
        """
        return None

    def checkpoint(self) -> Any:
        """Returns all the state that `restore` needs to continue in a fresh copy. It must pickle.

        It is called on a cluster, every `checkpoint_interval` steps. With None, which is the
        default, recovery replays the channel's input from the start.
        """
        return None

    def restore(self, state: Any, /) -> None:
        """Continues from the state that `checkpoint` returned. It is called before any input."""
        raise NotImplementedError(f"{type(self).__name__} has checkpoint but no restore method")


class _BuiltInExecutor:
    _native: _core.Executor


class JoinExecutor(_BuiltInExecutor):
    """Inner-joins streams 0 (left) and 1 (right), whose rows may arrive in any order.

    The key keeps its name from the side `key_to_keep`. Clashing right columns get `_right`.
    """

    def __init__(
        self,
        on: Names | None = None,
        left_on: Names | None = None,
        right_on: Names | None = None,
        how: str = "inner",
        key_to_keep: str = "left",
    ) -> None:
        keys = clauses.join_on(on, left_on, right_on, how, "_right")
        self._native = _core.join_executor(keys, _side(key_to_keep))


class BuildProbeJoinExecutor(_BuiltInExecutor):
    """Does any kind of join: it builds on all of stream 1 (right), and then probes with stream 0
    (left).

    It names columns as JoinExecutor does, and spills when it must.
    """

    def __init__(
        self,
        on: Names | None = None,
        left_on: Names | None = None,
        right_on: Names | None = None,
        how: str = "inner",
        key_to_keep: str = "left",
    ) -> None:
        keys = clauses.join_on(on, left_on, right_on, how, "_right")
        self._native = _core.build_probe_join_executor(keys, _side(key_to_keep))


class DiskBuildProbeJoinExecutor(BuildProbeJoinExecutor):
    """Does the same as BuildProbeJoinExecutor.

    The argument `spill_dir` has no effect; use the setting of that name.
    """

    def __init__(
        self,
        on: Names | None = None,
        left_on: Names | None = None,
        right_on: Names | None = None,
        how: str = "inner",
        key_to_keep: str = "left",
        spill_dir: str | None = None,
    ) -> None:
        super().__init__(on, left_on, right_on, how, key_to_keep)


class BroadcastJoinExecutor(_BuiltInExecutor):
    """Joins its input (left) to the DataFrame `small_table` (right).

    It cannot do right and full joins.
    """

    def __init__(
        self,
        small_table: Any,
        on: Names | None = None,
        small_on: Names | None = None,
        big_on: Names | None = None,
        suffix: str = "_small",
        how: str = "inner",
    ) -> None:
        keys = clauses.join_on(on, big_on, small_on, how, suffix)
        self._native = _core.broadcast_join_executor(to_table(small_table, "small_table"), keys)


class CountExecutor(_BuiltInExecutor):
    """Counts each channel's rows, and emits the count as `column_0`."""

    def __init__(self) -> None:
        self._native = _core.count_executor()


class SQLAggExecutor(_BuiltInExecutor):
    """Aggregates each channel's rows by keys, and emits the groups at the end.

    The columns are the keys, then `sql_statement`, which is a select list or Expressions. Without
    keys, a channel emits one row even if it got none. `orderby_keys` is None, or names and pairs of
    a name and "asc" or "desc". In the modes "partial" and "partial_reduce" it emits state instead,
    which "partial_reduce" and "final" take.
    """

    def __init__(
        self,
        groupby_keys: Names | None,
        orderby_keys: clauses.Ordering | None,
        sql_statement: str | Expression | Sequence[Expression],
        *,
        mode: str = "single",
    ) -> None:
        self._native = _core.sql_agg_executor(
            [] if groupby_keys is None else arguments.names(groupby_keys, "groupby_keys"),
            clauses.ordering(orderby_keys),
            clauses.expressions(sql_statement) or clauses.select_list(sql_statement, None),
            _core.AggregationMode[
                arguments.choice(mode, _core.AggregationMode.__members__, "mode")
            ],
        )


class DistinctExecutor(_BuiltInExecutor):
    """Emits a channel's first row for each value of `keys`, as soon as it arrives."""

    def __init__(self, keys: Names) -> None:
        self._native = _core.distinct_executor(arguments.names(keys, "keys"))


class StorageExecutor(_BuiltInExecutor):
    """Passes its input on unchanged."""

    def __init__(self) -> None:
        self._native = _core.storage_executor()


class SuperFastSortExecutor(_BuiltInExecutor):
    """Sorts each channel's rows and emits them at the end. It spills to disk if it must.

    `key` is a name, or a list of names and pairs of a name and "asc" or "desc". The other arguments
    have no effect.
    """

    def __init__(
        self,
        key: str | clauses.Ordering,
        record_batch_rows: int | None = None,
        output_batch_rows: int | None = None,
        file_prefix: str | None = None,
    ) -> None:
        self._native = _core.sort_executor(clauses.ordering(key))


class PluginExecutor(_BuiltInExecutor):
    """Runs a C++ executor that a shared library registers as `name`. It is constructed from the
    text `argument`.

    The library must be at the same path on every worker. See include/tammar/plugin.h.
    """

    def __init__(self, library: str | os.PathLike[str], name: str, argument: str = "") -> None:
        self._native = _core.plugin_executor(
            os.path.abspath(library),
            arguments.text(name, "name"),
            arguments.text(argument, "argument"),
        )


def native_executor(executor: object, new_schema: object = None) -> _core.Executor:
    if isinstance(executor, _BuiltInExecutor):
        return executor._native
    if isinstance(executor, RowExecutor):
        return row_executor(executor, new_schema)
    return adapters.executor(executor)


def _side(key_to_keep: str) -> _core.KeyToKeep:
    return _core.KeyToKeep[arguments.choice(key_to_keep, ("left", "right"), "key_to_keep")]
