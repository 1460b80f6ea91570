"""Turns a version of a Delta table into what the engine scans."""

import json
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from tammar import _core
from tammar._lakes import planning
from tammar._lakes.delta_schema import physical_name

_READER_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    # These only allow columns that `_stored_as` refuses.
    "variantType",
    "variantType-preview",
}
_EXACT_DIGITS = 15
_LAST_OFFSET_WITH_SECONDS = 64_000_000 * 10**6  # In January 1972.


def _mapping_of(table: Any) -> str:
    return str(table.metadata().configuration.get("delta.columnMapping.mode", "none"))


def check_is_readable(table: Any, description: str) -> None:
    unknown = set(table.protocol().reader_features or ()) - _READER_FEATURES
    if unknown:
        planning.refuse(description, f"the feature {min(unknown)}")
    for field in json.loads(table.schema().to_json())["fields"]:
        _stored_as(field, _mapping_of(table), description)
        if field["type"] == "binary" and field["name"] in table.metadata().partition_columns:
            # Writers disagree on how the log spells them.
            planning.refuse(description, f"the binary partition column '{field['name']}'")


def partition_values(table: Any, added: pa.Table) -> pa.Table:
    names = table.metadata().partition_columns if added.num_rows else []
    return pa.table({name: pc.struct_field(added["partition"], [name]) for name in names})


def snapshot_of(
    table: Any, added: pa.Table, partitions: list[int], description: str
) -> _core.TableSnapshot:
    """Lists the files. `added` has the add actions, and `partitions` a number for each."""
    mapping = _mapping_of(table)
    fields = json.loads(table.schema().to_json())["fields"]
    keys = table.metadata().partition_columns
    columns = [
        # The log has the partition values, whatever a file says.
        _core.StoredAs(-1, [], [])
        if field["name"] in keys
        else _stored_as(field, mapping, description)
        for field in fields
    ]
    deleted = _deleted_rows(table)
    files = []
    listed = (added[name].to_pylist() for name in ("path", "size_bytes", "num_records"))
    for path, size, rows, partition in zip(*listed, partitions, strict=True):
        location = _location(table, path)
        positions = deleted.pop(location, planning.NO_ROWS)
        files.append(_core.SnapshotFile(location, size, positions, rows, partition))
    if deleted:
        planning.refuse(description, f"a deletion vector for the unlisted file '{min(deleted)}'")
    schema = pa.schema(table.schema().to_arrow())
    values = partition_values(table, added)
    snapshot = _core.TableSnapshot(description, schema, columns, files, values, keys)
    snapshot.ignores_case = True
    names = {physical_name(field, mapping): field["name"] for field in fields}
    snapshot.statistics = _statistics(added, names)
    return snapshot


def _statistics(added: pa.Table, names: dict[str, str]) -> _core.FileStatistics:
    def known(kind: str) -> dict[str, pa.ChunkedArray]:
        if kind not in added.column_names or not pa.types.is_struct(added[kind].type):
            return {}
        return {
            names[field.name]: pc.struct_field(added[kind], [field.name])
            for field in added[kind].type
            if field.name in names and not pa.types.is_nested(field.type)
        }

    minima, maxima = known("min"), known("max")
    trusted = [name for name in minima if name in maxima and _has_exact_bounds(minima[name].type)]
    return _core.FileStatistics(
        pa.table({name: _lower_bounds(minima[name]) for name in trusted}),
        pa.table({name: _upper_bounds(maxima[name]) for name in trusted}),
        pa.table(known("null_count")),
        pa.table({}),
        [],
    )


def _has_exact_bounds(kind: pa.DataType) -> bool:
    """Distrusts floats, as writers differ on NaN, and long decimals, which some write as floats."""
    if pa.types.is_decimal(kind):
        return bool(kind.precision <= _EXACT_DIGITS)
    return not pa.types.is_floating(kind) and not pa.types.is_binary(kind)


def _lower_bounds(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Drops old timestamps, since Spark writes their zone's offset without its seconds."""
    if not pa.types.is_timestamp(values.type):
        return values
    is_recent = pc.greater(values.cast(pa.int64()), _LAST_OFFSET_WITH_SECONDS)
    return pc.if_else(is_recent, values, pa.scalar(None, values.type))


def _upper_bounds(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Widens the bounds, since the log cuts times to milliseconds and texts to their start."""
    if pa.types.is_timestamp(values.type):
        return pc.add(values, pa.scalar(1000, pa.duration("us")))
    if pa.types.is_string(values.type):
        return pc.binary_join_element_wise(values, "\U0010ffff", "")
    return values


def _location(table: Any, uri: str) -> str:
    """Resolves one of the log's URIs, most of which are relative."""
    is_absolute = planning.is_remote(uri) or uri.startswith(("/", "file:"))
    whole = uri if is_absolute else f"{table.table_uri.rstrip('/')}/{uri}"
    return planning.without_file_scheme(unquote(whole))


def _deleted_rows(table: Any) -> dict[str, pa.Array]:
    if "deletionVectors" not in (table.protocol().reader_features or ()):
        return {}

    return {
        _location(table, uri.as_py()): pc.indices_nonzero(pc.invert(kept.values)).cast(pa.int64())
        for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors())
        for uri, kept in zip(batch["filepath"], batch["selection_vector"], strict=True)
    }


def _stored_as(field: dict[str, Any], mapping: str, description: str) -> _core.StoredAs:
    def children(kind: Any) -> list[_core.StoredAs]:
        if kind == "variant":
            planning.refuse(description, f"the variant column '{field['name']}'")
        if isinstance(kind, str):
            return []
        if kind["type"] == "struct":
            return [_stored_as(member, mapping, description) for member in kind["fields"]]
        parts = ["elementType"] if kind["type"] == "array" else ["keyType", "valueType"]
        return [_core.StoredAs(-1, [], children(kind[part])) for part in parts]

    number = field["metadata"]["delta.columnMapping.id"] if mapping == "id" else -1
    return _core.StoredAs(number, [physical_name(field, mapping)], children(field["type"]))
