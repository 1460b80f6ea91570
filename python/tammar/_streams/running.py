"""Runs the engine's streams, for a whole result or a batch at a time, and shows their progress."""

import atexit
import itertools
from collections.abc import Generator
from contextlib import closing

import pyarrow as pa

from tammar import _core
from tammar._display import progress
from tammar._errors import ResourceError

_open_runs: set[_core.BatchStream] = set()


def collect(context: _core.Context, stream: _core.DataStream) -> pa.Table:
    with progress.shown(context):
        return stream.collect()


def compute(context: _core.Context, stream: _core.DataStream) -> _core.Dataset:
    with progress.shown(context):
        return stream.compute()


def batches(
    context: _core.Context, stream: _core.DataStream
) -> Generator[pa.RecordBatch, None, None]:
    with closing(tables(context, stream)) as results:
        for table in results:
            yield from (batch for batch in table.to_batches() if batch.num_rows)


def reader(context: _core.Context, stream: _core.DataStream) -> pa.RecordBatchReader:
    """Returns a reader that starts the query at the first batch, if the types are known.

    Consumers often ask only for the schema.
    """
    schema = stream.schema()
    if pa.null() not in schema.types:
        return pa.RecordBatchReader.from_batches(schema, batches(context, stream))
    results = tables(context, stream)
    first = next(results, pa.Table.from_batches([], schema))
    every = itertools.chain([first], results)
    rows = (batch for table in every for batch in table.to_batches())
    return pa.RecordBatchReader.from_batches(first.schema, rows)


def tables(context: _core.Context, stream: _core.DataStream) -> Generator[pa.Table, None, None]:
    run = stream.to_batches()
    _open_runs.add(run)
    try:
        while True:
            with progress.shown(context):
                table = run.next()
            if run not in _open_runs:
                raise ResourceError("the query was stopped because Python is exiting")
            if table is None:
                return
            yield table
    finally:
        _open_runs.discard(run)
        # The destructor would wait for the run with the GIL held, which user code in it needs.
        run.close()


@atexit.register
def _stop_open_runs() -> None:
    """Stops the queries at exit.

    PyArrow aborts the process if a thread is inside it while the interpreter shuts down.
    """
    for run in _open_runs.copy():
        _open_runs.discard(run)
        run.close()
