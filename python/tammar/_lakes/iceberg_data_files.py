"""Describes new data files for an Iceberg table's manifests."""

from collections.abc import Iterator
from typing import Any

from pyiceberg.conversions import to_bytes
from pyiceberg.io.pyarrow import MetricModeTypes, compute_statistics_plan
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from pyiceberg.utils.truncate import (
    truncate_upper_bound_binary_string,
    truncate_upper_bound_text_string,
)

from tammar import _core
from tammar._lakes.columns import stored_values


def partitions_of(change: _core.LakeChange) -> list[tuple[Any, ...]]:
    columns = [stored_values(column) for column in change.statistics.partitions.columns]
    return list(zip(*columns, strict=True)) if columns else [()] * len(change.added)


def data_files(metadata: Any, folder: str, change: _core.LakeChange) -> Iterator[Any]:
    """Yields a DataFile for each added file, with the statistics that the table asks for."""
    schema, known, added = metadata.schema(), change.statistics, change.added
    wanted = compute_statistics_plan(schema, metadata.properties)
    kinds = ("value_counts", "null_value_counts", "lower_bounds", "upper_bounds")
    metrics: list[dict[str, dict[int, Any]]] = [{kind: {} for kind in kinds} for _ in added]
    tables = known.null_counts, known.minima, known.maxima
    for field in schema.fields:
        if field.name not in known.minima.column_names:
            continue
        mode = wanted[field.field_id].mode
        columns = (stored_values(table[field.name]) for table in tables)
        for file, of_file, nulls, low, high in zip(added, metrics, *columns, strict=True):
            bounds = _bounds(field.field_type, low, high, mode)
            values = () if mode.type == MetricModeTypes.NONE else (file.rows, nulls, *bounds)
            for kind, value in zip(kinds, values, strict=False):
                if value is not None:
                    of_file[kind][field.field_id] = value
    for file, partition, of_file in zip(added, partitions_of(change), metrics, strict=True):
        described = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=f"{folder}/{file.location}",
            file_format=FileFormat.PARQUET,
            partition=Record(*partition),
            record_count=file.rows,
            file_size_in_bytes=file.size,
            **of_file,
        )
        described.spec_id = metadata.default_spec_id
        yield described


def _bounds(kind: Any, low: Any, high: Any, mode: Any) -> list[bytes | None]:
    if low is None or mode.type not in (MetricModeTypes.TRUNCATE, MetricModeTypes.FULL):
        return []
    if mode.length and str(kind) == "string":
        low, high = low[: mode.length], truncate_upper_bound_text_string(high, mode.length)
    elif mode.length and str(kind) == "binary":
        low, high = low[: mode.length], truncate_upper_bound_binary_string(high, mode.length)
    return [None if bound is None else to_bytes(kind, bound) for bound in (low, high)]
