"""The options of the methods that write, and the executor that does."""

from typing import Literal, get_args

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names, Path
from tammar._display import progress
from tammar._operators.executors import _BuiltInExecutor

Mode = Literal["error", "append", "overwrite", "overwrite_partitions"]
SchemaMode = Literal["merge", "overwrite"] | None
MODES: tuple[str, ...] = get_args(Mode)


def location(value: object) -> str:
    return arguments.one_location(value, "the location to write to")


def write_mode(mode: object) -> _core.WriteMode:
    return _core.WriteMode[arguments.choice(mode, MODES, "mode")]


def write_options(
    mode: object = "error",
    partition_by: Names | None = None,
    compression: str | None = None,
    rows_per_file: int | None = None,
    prefers_file: bool = False,
    job: str | None = None,
) -> _core.WriteOptions:
    if job == "":
        arguments.reject("job", "a name", job)
    return _core.WriteOptions(
        write_mode(mode),
        [] if partition_by is None else arguments.names(partition_by, "partition_by"),
        "" if compression is None else arguments.text(compression, "compression").lower(),
        arguments.optional_count(rows_per_file, "a file's rows", least=1),
        prefers_file,
        "" if job is None else arguments.text(job, "job"),
    )


def csv_spelling(
    sep: object = None, header: object = True, null_value: object = ""
) -> _core.CsvSpelling:
    return _core.CsvSpelling(
        None if sep is None else arguments.character(sep, "sep"),
        arguments.flag(header, "header"),
        arguments.text(null_value, "null_value"),
    )


def write(
    context: _core.Context,
    rows: _core.DataStream,
    target: object,
    options: _core.WriteOptions,
    spelling: _core.CsvSpelling | _core.JsonSpelling | None = None,
) -> list[_core.WrittenFile]:
    """Writes CSV or JSON as `spelling` says, and Parquet without one."""
    with progress.shown(context):
        if spelling is None:
            return _core.write_parquet(rows, location(target), options)
        if isinstance(spelling, _core.JsonSpelling):
            return _core.write_json(rows, location(target), options, spelling)
        return _core.write_csv(rows, location(target), options, spelling)


class OutputExecutor(_BuiltInExecutor):
    """Writes its input to the files
    `{filepath}/{prefix}-{channel}-{n}.{format}`, and emits each `filename`.

    `format` is "parquet" or "csv", and a file takes `row_group_size` rows. The files appear when
    the graph has run. `mode`, "error" or "overwrite", concerns only files with this prefix. Any
    `region` but "local" means that `filepath` is on S3; the region itself is a setting.
    """

    def __init__(
        self,
        filepath: Path,
        format: str,
        prefix: str = "part",
        region: str = "local",
        row_group_size: int = 5_000_000,
        *,
        mode: Literal["error", "overwrite"] = "error",
        compression: str | None = None,
    ) -> None:
        folder = location(filepath)
        if arguments.text(region, "region") != "local" and "://" not in folder:
            folder = f"s3://{folder}"
        self._native = _core.output_executor(
            folder,
            _core.OutputFormat[arguments.choice(format, ("parquet", "csv"), "format")],
            arguments.text(prefix, "prefix"),
            write_options(mode, None, compression, row_group_size),
        )
