"""The built-in executors that are written in Python."""

from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar._api.context import Context
from tammar._conversion.dataframes import to_polars
from tammar._operators.executors import Executor
from tammar._user_code import adapters
from tammar._user_code.adapters import BatchFunction


class UDFExecutor(Executor):
    """Calls `udf` on its input, as Polars DataFrames, and emits the results."""

    def __init__(self, udf: BatchFunction) -> None:
        adapters.check_function(udf)
        self._udf = udf

    def execute(self, batches: list[pa.Table], stream_id: int, executor_id: int, /) -> Any:
        return self._udf(to_polars(pa.concat_tables(batches)))


class ConcatThenSQLExecutor(Executor):
    """Holds a channel's input in memory, then runs a SQL query over it and emits the result.

    The query finds the input as the table `batch_arrow`. A channel without input emits nothing.
    """

    def __init__(self, sql_statement: str) -> None:
        self._query = arguments.text(sql_statement, "sql_statement")
        self._held: list[pa.Table] = []

    def execute(self, batches: list[pa.Table], stream_id: int, executor_id: int, /) -> None:
        self._held += batches

    def done(self, executor_id: int, /) -> pa.Table | None:
        if not self._held:
            return None
        context = Context()
        context.set_config("threads", 1)  # The channels are the parallelism.
        context.set_config("progress", False)
        context.register("batch_arrow", pa.concat_tables(self._held))
        return context.sql(self._query).to_arrow()
