import copy
import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import QueryError
from tammar._lakes import planning
from tammar._lakes.planning import without_file_scheme
from tammar._lakes.store import Store

_PROPERTIES = {
    "endpoint": "s3.endpoint",
    "region": "s3.region",
    "access_key": "s3.access-key-id",
    "secret_key": "s3.secret-access-key",
    "session_token": "s3.session-token",
}
"""PyIceberg's names for the settings of S3."""


def read_iceberg(
    context: _core.Context, table: Any, snapshot: object, catalog: str | None
) -> _core.DataStream:
    planning.require("pyiceberg", "iceberg")
    from pyiceberg.catalog import load_catalog
    from pyiceberg.table import Table
    from pyiceberg.utils.config import Config

    from tammar._lakes.iceberg_files import ReadOnlyFiles, load_table

    if snapshot is not None and not isinstance(snapshot, str):
        snapshot = arguments.count(snapshot, "snapshot", least=-(2**63))
    if catalog is not None:
        name = arguments.text(table, "a table's name")
        access = _core.s3_access(context, False)
        with planning.reported(f"Iceberg table '{name}'", access, Config().config):
            table = load_catalog(arguments.text(catalog, "catalog")).load_table(name)
    if isinstance(table, Table):
        description = f"Iceberg table '{'.'.join(table.name())}'"
        reader = _context_for(table.io.properties, _core.s3_access(context, False))
        is_remote = planning.is_remote(without_file_scheme(table.location()))
        access = _core.s3_access(reader, is_remote)
        settings = [table.io.properties, table.catalog.properties]
        if is_remote:
            table = copy.copy(table)
            table.io = ReadOnlyFiles(Store(access))
    else:
        location = planning.table_location(table)
        description = f"Iceberg table '{location}'"
        reader, access = context, _core.s3_access(context, planning.is_remote(location))
        settings = []
        if not planning.is_remote(location):
            location = os.path.abspath(location)
        with planning.reported(description, access):
            table = load_table(Store(access), location, description)
    with planning.reported(description, access, *settings):
        planned = _plan(table, snapshot, description)
    return context.adopt(_core.read_snapshot(reader, planned))


def _context_for(properties: Mapping[str, Any], given: _core.S3Access) -> _core.Context:
    """The table's settings, as a catalog may hand them out, with the `given` ones for the rest."""
    own = {
        setting: properties.get(name) or properties.get(name.replace("s3.", "client."))
        for setting, name in _PROPERTIES.items()
    }
    is_anonymous = str(properties.get("s3.anonymous")).lower() == "true"
    # The keys come all from one place.
    has_identity = is_anonymous or bool(own["access_key"])
    context = _core.Context(1, 1)
    for setting, value in own.items():
        inherits = not value if setting in ("endpoint", "region") else not has_identity
        context.set_config(f"s3_{setting}", getattr(given, setting) if inherits else value or "")
    context.set_config("s3_anonymous", is_anonymous if has_identity else given.anonymous)
    context.set_config("s3_requester_pays", given.requester_pays)
    context.set_config("s3_retry_seconds", given.retry_seconds)
    return context


def _scan(table: Any, wanted: object, description: str) -> Any:
    if wanted is None:
        return table.scan()
    find = table.snapshot_by_name if isinstance(wanted, str) else table.snapshot_by_id
    if (snapshot := find(wanted)) is None:
        raise QueryError(f"{description} has no snapshot, branch or tag {wanted!r}")
    return table.scan(snapshot_id=snapshot.snapshot_id)


def _plan(table: Any, snapshot: object, description: str) -> _core.TableSnapshot:
    from pyiceberg.io.pyarrow import schema_to_pyarrow

    scan = _scan(table, snapshot, description)
    # A branch goes on, so it has the table's columns; a snapshot or a tag has those of its time.
    is_branch = snapshot in table.refs() and table.refs()[snapshot].snapshot_ref_type == "branch"
    schema = table.schema() if is_branch else scan.projection()
    arrow_schema = schema_to_pyarrow(schema)
    tasks = list(scan.plan_files())
    deletes = cache(lambda file: _read_deletes(table.io, file, description))
    files = []
    for task in tasks:
        file = _readable(task.file, ("PARQUET",), description)
        parts = [deletes(it).get(file.file_path, planning.NO_ROWS) for it in task.delete_files]
        deleted = pa.concat_arrays([planning.NO_ROWS, *parts])
        files.append(
            _core.SnapshotFile(
                without_file_scheme(file.file_path), file.file_size_in_bytes, deleted
            )
        )
    mapped = table.name_mapping() or ()
    columns = [_stored_as(field, mapped, description) for field in schema.fields]
    partitions = [_identity_values(table, task.file) for task in tasks]
    defaults = {}
    for field, column in zip(schema.fields, arrow_schema, strict=True):
        values = [known.get(field.field_id, field.initial_default) for known in partitions]
        if any(value is not None for value in values):
            defaults[field.name] = pa.array(values, column.type)
    pruning = [
        field.name for field in schema.fields if all(field.field_id in it for it in partitions)
    ]
    return _core.TableSnapshot(
        description, arrow_schema, columns, files, pa.table(defaults), pruning if tasks else []
    )


def _readable(file: Any, formats: Sequence[str], description: str) -> Any:
    if file.file_format.name not in formats:
        planning.refuse(description, f"{file.file_format.name} files")
    if file.key_metadata:
        planning.refuse(description, "encrypted files")
    return file


def _identity_values(table: Any, file: Any) -> dict[int, Any]:
    """By field id, the values that the file's partition gives all its rows."""
    return {
        field.source_id: file.partition[position]
        for position, field in enumerate(table.specs()[file.spec_id].fields)
        if str(field.transform) == "identity"
    }


def _read_deletes(io: Any, file: Any, description: str) -> dict[str, pa.Array]:
    """The deleted positions of each data file."""
    import pyarrow.parquet as pq
    from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
    from pyiceberg.table.puffin import PuffinFile

    with io.new_input(_readable(file, ("PARQUET", "PUFFIN"), description).file_path).open() as data:
        content = data.read()
    if file.file_format.name == "PUFFIN":
        return {
            vector.referenced_data_file: vector.to_vector().combine_chunks().cast(pa.int64())
            for vector in deletion_vectors_from_puffin_file(PuffinFile(content))
        }
    stored = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
    rows = stored.read(["file_path", "pos"])
    grouped = rows.group_by("file_path").aggregate([("pos", "list")])
    paths, positions = grouped["file_path"].to_pylist(), grouped["pos_list"]
    return {path: listed.values for path, listed in zip(paths, positions, strict=True)}


def _stored_as(field: Any, mapped: Sequence[Any], description: str) -> _core.StoredAs:
    """`mapped` is the name mapping of the field and its siblings, for files without ids."""
    from pyiceberg.types import ListType, MapType, StructType

    entry = next((it for it in mapped if it.field_id == field.field_id), None)
    members: Sequence[Any] = ()
    match kind := field.field_type:
        case StructType():
            members = kind.fields
        case ListType():
            members = [kind.element_field]
        case MapType():
            members = [kind.key_field, kind.value_field]
    for member in members:
        if member.initial_default is not None:
            planning.refuse(description, f"a default for the nested field '{member.name}'")
    names, inner = ([], ()) if entry is None else (list(entry.names), entry.fields)
    children = [_stored_as(member, inner, description) for member in members]
    return _core.StoredAs(field.field_id, names, children)
