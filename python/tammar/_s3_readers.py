"""Quokka's readers for S3. Their files are listed when they join a graph, under its settings."""

from typing import Any

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._errors import QueryError
from tammar._read_options import Types
from tammar._readers import Filters, InputDiskCSVDataset, _BuiltInReader, _scan


class InputEC2ParquetDataset(_BuiltInReader):
    """`files` are "bucket/key", with or without "s3://". `workers` has no effect."""

    def __init__(
        self,
        files: Names,
        columns: Names | None = None,
        filters: Filters = None,
        workers: int | None = None,
        name_column: str | None = None,
    ) -> None:
        name = "" if name_column is None else arguments.text(name_column, "name_column")
        if columns is not None and name:
            columns = dict.fromkeys([*arguments.names(columns, "columns"), name])
        locations = arguments.locations(files)
        self._native = _core.ec2_parquet_reader(locations, _scan(columns, filters), name)


class InputS3CSVDataset(InputDiskCSVDataset):
    """Reads one `key`, or else all objects whose keys begin with `prefix`."""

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
        **options: Any,
    ) -> None:
        if key is not None and prefix is not None:
            raise QueryError("give a key or a prefix, not both")
        name = f"{_prefix(prefix)}*" if key is None else arguments.text(key, "key")
        location = f"s3://{arguments.text(bucket, 'bucket')}/{name}"
        super().__init__(location, names, sep, stride, header, window, columns, **options)


class InputS3FilesDataset(_BuiltInReader):
    """A row for each object whose key begins with `prefix`: its `filename`, and its `object`."""

    def __init__(self, bucket: str, prefix: str | None = None) -> None:
        self._native = _core.s3_files_reader(arguments.text(bucket, "bucket"), _prefix(prefix))


def _prefix(value: str | None) -> str:
    return "" if value is None else arguments.text(value, "prefix")
