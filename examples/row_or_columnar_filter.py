"""A CSV scan feeds a filter that has a row path and a columnar one."""

import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import tammar


class AtLeast(tammar.RowExecutor):
    """Keeps the rows whose `column` is at least `least`. Text such as "$1200" is a number too."""

    def __init__(self, column, least):
        self.column = column
        self.least = least

    def process_row(self, row, stream_id, channel):
        value = row[self.column]
        if isinstance(value, str):
            value = float(value.removeprefix("$"))
        return row if value is not None and value >= self.least else None

    def process_columnar_batch(self, batch, stream_id, channel):
        values = batch[self.column]
        if pa.types.is_string(values.type):
            return tammar.Unsupported
        kept = batch.filter(pc.greater_equal(values, self.least))
        return tammar.Emit(kept) if kept.num_rows else tammar.Consumed


def large_orders(context, path, least):
    graph = tammar.TaskGraph(context)
    scan = graph.new_input_reader_node(tammar.InputDiskCSVDataset(path))
    kept = graph.new_blocking_node({0: scan}, AtLeast("amount", least))
    graph.run()
    return kept.to_arrow()


if __name__ == "__main__":
    result = []
    with tempfile.TemporaryDirectory() as folder:
        plain, typed = Path(folder, "plain.csv"), Path(folder, "typed.csv")
        plain.write_text("id,amount\n1,950\n2,1200\n3,\n4,30000\n")
        typed.write_text("id,amount\n1,950\n2,$1200\n3,\n4,$30000\n")
        context = tammar.Context()
        for path, columnar in [(plain, True), (typed, True), (plain, False)]:
            context.set_config("columnar", columnar)
            ids = large_orders(context, path, 1000)["id"].to_pylist()
            whole, by_row = context.last_run.columnar_batches, context.last_run.row_batches
            print(f"{path.name}, {columnar=}: orders {ids}; {whole} whole, {by_row} row by row")
            result.append((ids, whole, by_row))
