"""The methods of a DataStream that write files and lake tables."""

from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names, Path
from tammar._display import progress
from tammar._lakes import opening
from tammar._lakes.table import LakeTable
from tammar._operators import writing
from tammar._streams.base import DataStreamT, OrderedStreamT, StreamBase


class WriteMethods(StreamBase[DataStreamT, OrderedStreamT]):
    def write_parquet(
        self,
        table_location: Path,
        output_line_limit: int | None = None,
        *,
        partition_by: Names | None = None,
        compression: str | None = None,
        mode: writing.Mode = "error",
        job: str | None = None,
    ) -> DataStreamT:
        """Writes the result to a Parquet file or folder, and returns a stream of each `filename`.

        The location may be local or in a cloud. `output_line_limit` is the most rows in each file
        of a folder. `mode` says what happens to existing data. With a `job` name, running the
        program again goes on from what was finished. See docs/writing.md.
        """
        options = writing.write_options(mode, partition_by, compression, output_line_limit, job=job)
        return self._file_names(writing.write(self._context, self._native, table_location, options))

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
    ) -> DataStreamT:
        """Writes the result as CSV, with the options of `write_parquet`.

        Values are spelled as a cast to text spells them.
        """
        options = writing.write_options(mode, partition_by, compression, output_line_limit, job=job)
        csv = writing.csv_spelling(sep, header, null_value)
        written = writing.write(self._context, self._native, table_location, options, csv)
        return self._file_names(written)

    def write_json(
        self,
        table_location: Path,
        output_line_limit: int | None = None,
        *,
        partition_by: Names | None = None,
        compression: str | None = None,
        mode: writing.Mode = "error",
        job: str | None = None,
    ) -> DataStreamT:
        """Writes the result as JSON, with the options of `write_parquet`.

        Each file is one array, with an object for each row.
        """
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
    ) -> DataStreamT:
        """Writes the result with a JSON object on each line, and the options of `write_parquet`."""
        options = writing.write_options(mode, partition_by, compression, output_line_limit, job=job)
        return self._write_json(table_location, options, is_array=False)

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
    ) -> DataStreamT:
        """Writes the result to a Delta table in one commit, and returns each new `filename`.

        It creates the table if there is none. Otherwise columns match by name, and `schema_mode`
        can add to the table's ("merge") or replace them ("overwrite"). See docs/lakes.md.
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
    ) -> DataStreamT:
        """Writes the result to an Iceberg table, with the options of `write_delta`.

        `table` and `catalog` are as for `read_iceberg`. A partition can also be a transform, such
        as "day(ts)" or "bucket(16, id)".
        """
        target = opening.iceberg_table(self._context, table, catalog)
        options = writing.write_options(mode, None, compression, rows_per_file, job=job)
        return self._write_lake(target, options, partition_by, schema_mode)

    def _write_json(self, target: Path, options: _core.WriteOptions, is_array: bool) -> DataStreamT:
        spelling = _core.JsonSpelling(is_array, False)
        return self._file_names(
            writing.write(self._context, self._native, target, options, spelling)
        )

    def _write_lake(
        self,
        target: LakeTable,
        options: _core.WriteOptions,
        partition_by: Names | None,
        schema_mode: object,
    ) -> DataStreamT:
        keys = None if partition_by is None else arguments.names(partition_by, "partition_by")
        columns = _core.known_schema(self._native)
        table = opening.for_writing(target, columns, options.mode, keys, schema_mode)
        with progress.shown(self._context):
            return self._file_names(_core.write_lake(self._native, table, options))

    def _file_names(self, written: list[_core.WrittenFile]) -> DataStreamT:
        names = pa.array([file.path for file in written], pa.string())
        return self._wrap(self._context.from_arrow(pa.table({"filename": names})))
