"""Hands over a query's rows while it runs."""

import itertools
from collections.abc import Generator
from contextlib import closing

import pyarrow as pa

from tammar import _core, _progress


def batches(
    context: _core.Context, stream: _core.DataStream
) -> Generator[pa.RecordBatch, None, None]:
    with closing(_tables(context, stream)) as tables:
        for table in tables:
            yield from (batch for batch in table.to_batches() if batch.num_rows)


def reader(context: _core.Context, stream: _core.DataStream) -> pa.RecordBatchReader:
    """Consumers often ask just for the schema, so the query starts late if the types are known."""
    schema = stream.schema()
    if pa.null() not in schema.types:
        return pa.RecordBatchReader.from_batches(schema, batches(context, stream))
    tables = _tables(context, stream)
    first = next(tables, pa.Table.from_batches([], schema))
    parts = (batch for table in itertools.chain([first], tables) for batch in table.to_batches())
    return pa.RecordBatchReader.from_batches(first.schema, parts)


def _tables(context: _core.Context, stream: _core.DataStream) -> Generator[pa.Table, None, None]:
    # The destructor would wait for the run with the GIL held, which user code in the run needs.
    with closing(stream.to_batches()) as run:
        while True:
            with _progress.shown(context):
                table = run.next()
            if table is None:
                return
            yield table
