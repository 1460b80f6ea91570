"""Quokka's readers for S3. Their files are listed when they join a graph, under its settings."""

from typing import Unpack

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._conversion.literals import Types
from tammar._errors import QueryError
from tammar._operators.read_options import CsvKeywords
from tammar._operators.readers import Filters, InputDiskCSVDataset, SortInfo, _BuiltInReader, _scan


class InputEC2ParquetDataset(_BuiltInReader):
    """Reads Parquet `files` on S3, named "bucket/key" with or without "s3://".

    `workers` has no effect.
    """

    def __init__(
        self,
        files: Names,
        columns: Names | None = None,
        filters: Filters = None,
        workers: int | None = None,
        name_column: str | None = None,
    ) -> None:
        self._native = _parquet_reader(files, columns, filters, name_column)


class InputSortedEC2ParquetDataset(_BuiltInReader):
    """Reads Parquet files on S3 that are each sorted by the column `partitioner`.

    The work items follow that column's order. It is otherwise like InputEC2ParquetDataset.
    """

    def __init__(
        self,
        files: Names,
        partitioner: str,
        columns: Names | None = None,
        filters: Filters = None,
        mode: str = "stride",
        workers: int | None = None,
        name_column: str | None = None,
    ) -> None:
        arguments.choice(mode, ("stride", "range"), "mode")
        sorted_by = arguments.text(partitioner, "partitioner")
        self._native = _parquet_reader(files, columns, filters, name_column, sorted_by)


class InputS3CSVDataset(InputDiskCSVDataset):
    """Reads CSV on S3: one `key`, or all objects whose keys begin with `prefix`."""

    def __init__(
        self,
        bucket: str,
        names: Names | Types | None = None,
        prefix: str | None = None,
        key: str | None = None,
        sep: str | None = None,
        stride: int | None = None,
        header: bool | None = None,
        window: int | None = None,
        columns: Names | None = None,
        sort_info: SortInfo = None,
        **options: Unpack[CsvKeywords],
    ) -> None:
        if key is not None and prefix is not None:
            raise QueryError("give a key or a prefix, not both")
        name = f"{_prefix(prefix)}*" if key is None else arguments.text(key, "key")
        location = f"s3://{arguments.text(bucket, 'bucket')}/{name}"
        super().__init__(
            location, names, sep, stride, header, window, columns, sort_info, **options
        )


class InputS3FilesDataset(_BuiltInReader):
    """Reads whole objects on S3 whose keys begin with `prefix`, with a row for each.

    The columns are `filename` and `object`.
    """

    def __init__(self, bucket: str, prefix: str | None = None) -> None:
        self._native = _core.s3_files_reader(arguments.text(bucket, "bucket"), _prefix(prefix))


def _parquet_reader(
    files: Names,
    columns: Names | None,
    filters: Filters,
    name_column: str | None,
    sorted_by: str | None = None,
) -> _core.Reader:
    name = "" if name_column is None else arguments.text(name_column, "name_column")
    if columns is not None and name:
        columns = dict.fromkeys([*arguments.names(columns, "columns"), name])
    scan = _scan(columns, filters)
    if sorted_by is not None:
        scan.sorted_by = sorted_by
    return _core.ec2_parquet_reader(arguments.locations(files), scan, name)


def _prefix(value: str | None) -> str:
    return "" if value is None else arguments.text(value, "prefix")
