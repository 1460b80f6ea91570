"""The methods of a DataStream that run it for its rows, or show it."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any, Literal, overload

import pyarrow as pa

from tammar import _arguments as arguments
from tammar._conversion.dataframes import to_pandas, to_polars
from tammar._display import formatting, progress
from tammar._display.picture import Picture
from tammar._errors import QueryError
from tammar._streams import excerpts, running, sampling, training
from tammar._streams.base import DataStreamT, OrderedStreamT, StreamBase
from tammar._streams.dataset import Dataset
from tammar._user_code.calling import BatchFormat, converter

if TYPE_CHECKING:
    from polars import DataFrame


class ResultMethods(StreamBase[DataStreamT, OrderedStreamT]):
    def collect(self) -> "DataFrame":
        """Runs the query, and returns a Polars DataFrame.

        Polars gets UUIDs and JSON as text, and intervals as durations, which cannot hold months.
        """
        return to_polars(self.to_arrow())

    def to_arrow(self) -> pa.Table:
        """Runs the query, and returns a PyArrow table."""
        return running.collect(self._context, self._native)

    def to_pandas(self) -> Any:
        """Runs the query, and returns a pandas DataFrame.

        An integer column that has nulls gets a nullable type such as Int64, so no value is rounded.
        """
        return to_pandas(self.to_arrow())

    def compute(self) -> Dataset:
        """Runs the query, and stores the rows as a Dataset, for `Context.read_dataset`."""
        return Dataset(running.compute(self._context, self._native))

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
        """Yields the result as Arrow record batches, and runs the query only as fast as you take
        them.

        Closing or dropping the generator stops the query. The options serve training loops, with
        batches of an exact size, shuffling, a share for each trainer, and NumPy arrays. See
        docs/models.md.
        """
        rows = self._native if shard is None else sampling.every_nth(self._native, shard)
        if shuffle_rows is not None and seed is not None:
            rows = sampling.in_fixed_order(rows)
        return training.prepared_batches(
            running.batches(self._context, rows),
            arguments.optional_count(batch_rows, "batch_rows", least=1),
            bool(drop_last),
            arguments.optional_count(shuffle_rows, "shuffle_rows", least=1),
            sampling.checked_seed(seed),
            converter(batch_format),
        )

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Streams the result to other libraries, such as PyArrow, Polars and DuckDB."""
        return running.reader(self._context, self._native).__arrow_c_stream__(requested_schema)

    def show(self, limit: int | None = 5) -> None:
        """Prints the first `limit` rows as a table, or all rows if it is None."""
        excerpts.show(self, arguments.optional_count(limit, "limit"))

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

    def __repr__(self) -> str:
        return f"{type(self).__name__}[{','.join(self.schema)}]"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # IPython calls this for each stream in a list too, so it runs nothing.
        printer.text(formatting.as_text(*excerpts.schema_table(self)))

    def _repr_html_(self) -> str:
        return excerpts.notebook_forms(self)["text/html"]

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return excerpts.notebook_forms(self)
