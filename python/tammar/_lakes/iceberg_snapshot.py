"""Turns a snapshot of an Iceberg table into what the engine scans."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.conversions import from_bytes
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFileContent
from pyiceberg.schema import Schema
from pyiceberg.table.delete_file_index import DeleteFileIndex
from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
from pyiceberg.table.puffin import PuffinFile
from pyiceberg.types import ListType, MapType, StructType
from pyiceberg.utils.concurrent import ExecutorFactory

from tammar import _core
from tammar._conversion.row_values import uuid_bytes
from tammar._lakes import planning
from tammar._lakes.planning import without_file_scheme

# Hidden columns, by which equality deletes find the rows that they apply to.
_SEQUENCE = "#sequence"
_PARTITION = "#partition"


@dataclass(frozen=True)
class Entry:
    """A live data file or equality delete file."""

    file: Any
    sequence: int
    position_deletes: frozenset[Any] = frozenset()

    @property
    def partition(self) -> Hashable:
        values = (self.file.partition[i] for i in range(len(self.file.partition)))
        return self.file.spec_id, *map(uuid_bytes, values)


@dataclass(frozen=True)
class Manifests:
    data: list[Entry]
    equality_deletes: list[Entry]
    """The delete files that are newer than some of their partition's data."""


def read_manifests(table: Any, snapshot: Any) -> Manifests:
    """Lists a snapshot's files. PyIceberg's own scan cannot, as it refuses equality deletes."""
    manifests = snapshot.manifests(table.io) if snapshot else []
    read = ExecutorFactory.get_or_create().map(
        lambda it: it.fetch_manifest_entry(table.io), manifests
    )
    by_content = defaultdict(list)
    for entries in read:
        for entry in entries:
            by_content[entry.data_file.content].append(entry)
    index = DeleteFileIndex()
    for entry in by_content[DataFileContent.POSITION_DELETES]:
        index.add_delete_file(entry, entry.data_file.partition)
    data = []
    oldest: dict[Hashable, int] = {}
    for entry in by_content[DataFileContent.DATA]:
        file, sequence = entry.data_file, entry.sequence_number or 0
        data.append(
            Entry(file, sequence, frozenset(index.for_data_file(sequence, file, file.partition)))
        )
        for scope in (None, data[-1].partition):
            oldest[scope] = min(sequence, oldest.get(scope, sequence))
    deletes = [
        Entry(it.data_file, it.sequence_number)
        for it in by_content[DataFileContent.EQUALITY_DELETES]
    ]
    return Manifests(
        data,
        [it for it in deletes if it.sequence > oldest.get(_scope_of(table, it), it.sequence)],
    )


def files_of(table: Any, snapshots: Iterable[Any]) -> set[str]:
    """Returns all files that the snapshots need: manifests, their lists, data and deletes."""
    files = set()
    manifests: dict[str, Any] = {}
    for snapshot in filter(None, snapshots):
        files.add(snapshot.manifest_list)
        manifests |= {it.manifest_path: it for it in snapshot.manifests(table.io)}
    for path, manifest in manifests.items():
        files.add(path)
        files.update(it.data_file.file_path for it in manifest.fetch_manifest_entry(table.io))
    return files


def _scope_of(table: Any, deletes: Entry) -> Hashable:
    """Returns the partition whose rows the file deletes, or None for all partitions."""
    return None if table.specs()[deletes.file.spec_id].is_unpartitioned() else deletes.partition


def path_of(fields: Sequence[Any], field_id: int) -> list[str] | None:
    """Returns the names that lead to a field through structs, or None if there is none."""
    for field in fields:
        if field.field_id == field_id:
            return [field.name]
        if isinstance(field.field_type, StructType):
            rest = path_of(field.field_type.fields, field_id)
            if rest:
                return [field.name, *rest]
    return None


def partition_field(field: Any, source: list[str]) -> tuple[str, list[str], str, int]:
    """Returns the arguments of the engine's PartitionField."""
    transform, _, argument = str(field.transform).removesuffix("]").partition("[")
    return field.name, source, transform, int(argument or 0)


class SnapshotPlanner:
    def __init__(self, table: Any, schema: Any, manifests: Manifests, description: str) -> None:
        self._table = table
        self._schema = schema
        self._manifests = manifests
        self._description = description
        self._numbers: dict[Hashable, int] = {}
        self._deleted = cache(lambda file: _read_deletes(table.io, file, description))

    def plan(self) -> _core.TableSnapshot:
        deletes = self._manifests.equality_deletes
        ids = sorted({number for it in deletes for number in it.file.equality_ids})
        dropped = [self._dropped_column(it) for it in ids if not path_of(self._schema.fields, it)]
        fields = [*self._schema.fields, *dropped]
        snapshot = self._snapshot_of(self._manifests.data, fields)
        snapshot.statistics = self._statistics()
        if deletes:
            snapshot.hidden_columns = len(dropped) + 2
            snapshot.equality_deletes = list(self._equality_deletes(fields))
        return snapshot

    def _dropped_column(self, field_id: int) -> Any:
        """Finds a dropped column, to whose old values deletes still apply."""
        for schema in reversed(self._table.metadata.schemas):
            for field in schema.fields:
                if field.field_id == field_id:
                    return field.model_copy(
                        update={"name": f"#dropped {field_id}", "required": False}
                    )
        planning.refuse(self._description, "equality deletes by a dropped nested field")

    def _equality_deletes(self, fields: list[Any]) -> Iterator[_core.EqualityDeletes]:
        groups = defaultdict(list)
        for entry in self._manifests.equality_deletes:
            is_global = _scope_of(self._table, entry) is None
            groups[frozenset(entry.file.equality_ids), is_global].append(entry)
        for (ids, is_global), entries in groups.items():
            keys = [path_of(fields, number) or [] for number in sorted(ids)]
            stored = [field for field in fields if any(key[0] == field.name for key in keys)]
            rows = self._snapshot_of(entries, stored)
            yield _core.EqualityDeletes(
                rows, keys if is_global else [*keys, [_PARTITION]], _SEQUENCE
            )

    def _number_of(self, entry: Entry) -> int:
        return self._numbers.setdefault(entry.partition, len(self._numbers))

    def _file_of(self, entry: Entry) -> _core.SnapshotFile:
        file = _readable(entry.file, ("PARQUET",), self._description)
        parts = [
            self._deleted(it).get(file.file_path, planning.NO_ROWS) for it in entry.position_deletes
        ]
        return _core.SnapshotFile(
            without_file_scheme(file.file_path),
            file.file_size_in_bytes,
            pa.concat_arrays([planning.NO_ROWS, *parts]),
            file.record_count if file.record_count >= 0 else None,
            self._number_of(entry),
        )

    def _snapshot_of(self, entries: list[Entry], fields: list[Any]) -> _core.TableSnapshot:
        schema = schema_to_pyarrow(Schema(*fields))
        mapped = self._table.name_mapping() or ()
        columns = [_stored_as(field, mapped, self._description) for field in fields]
        partitions = [_identity_values(self._table, entry.file) for entry in entries]
        defaults = {}
        for field, column in zip(fields, schema, strict=True):
            values = [known.get(field.field_id, field.initial_default) for known in partitions]
            if any(value is not None for value in values):
                defaults[field.name] = pa.array(map(uuid_bytes, values), column.type)
        if self._manifests.equality_deletes:
            defaults[_SEQUENCE] = pa.array([entry.sequence for entry in entries], pa.int64())
            defaults[_PARTITION] = pa.array(map(self._number_of, entries), pa.int64())
            for name in (_SEQUENCE, _PARTITION):
                schema = schema.append(pa.field(name, pa.int64()))
                columns.append(_core.StoredAs(-1, [], []))
        pruning = [
            it.name
            for it in fields
            if entries and all(it.field_id in known for known in partitions)
        ]
        files = [self._file_of(entry) for entry in entries]
        return _core.TableSnapshot(
            self._description, schema, columns, files, pa.table(defaults), pruning
        )

    def _statistics(self) -> _core.FileStatistics:
        files = [entry.file for entry in self._manifests.data]
        minima, maxima, null_counts = {}, {}, {}
        for field in self._schema.fields:
            kind, number = field.field_type, field.field_id
            if not kind.is_primitive:
                continue
            counts = [(file.null_value_counts or {}).get(number) for file in files]
            null_counts[field.name] = pa.array(counts, pa.int64())
            if str(kind).startswith(("int", "long", "decimal", "date", "timestamp", "string")):
                minima[field.name] = _bounds(
                    kind, [(it.lower_bounds or {}).get(number) for it in files]
                )
                maxima[field.name] = _bounds(
                    kind, [(it.upper_bounds or {}).get(number) for it in files]
                )
        fields: list[_core.PartitionField] = []
        values = {}
        for spec_id in sorted({file.spec_id for file in files}):
            for position, field in enumerate(self._table.specs()[spec_id].fields):
                source = path_of(self._schema.fields, field.source_id)
                if source is None or str(field.transform) in ("void", "unknown"):
                    continue
                kind = field.transform.result_type(self._schema.find_type(field.source_id))
                known = [it.partition[position] if it.spec_id == spec_id else None for it in files]
                values[str(len(fields))] = pa.array(map(uuid_bytes, known), schema_to_pyarrow(kind))
                fields.append(_core.PartitionField(*partition_field(field, source)))
        return _core.FileStatistics(
            pa.table(minima), pa.table(maxima), pa.table(null_counts), pa.table(values), fields
        )


def _bounds(kind: Any, encoded: list[bytes | None]) -> pa.Array:
    # A column that was a date has bounds in days.
    least = 8 if str(kind).startswith("timestamp") else 0
    values = [None if it is None or len(it) < least else from_bytes(kind, it) for it in encoded]
    return pa.array(values, schema_to_pyarrow(kind))


def _readable(file: Any, formats: Sequence[str], description: str) -> Any:
    if file.file_format.name not in formats:
        planning.refuse(description, f"{file.file_format.name} files")
    if file.key_metadata:
        planning.refuse(description, "encrypted files")
    return file


def _identity_values(table: Any, file: Any) -> dict[int, Any]:
    """Returns, by field id, the values that the file's partition gives all its rows."""
    return {
        field.source_id: file.partition[position]
        for position, field in enumerate(table.specs()[file.spec_id].fields)
        if str(field.transform) == "identity"
    }


def _read_deletes(io: Any, file: Any, description: str) -> dict[str, pa.Array]:
    """Returns the deleted positions of each data file."""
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
    """Says how files hold the field. `mapped` is the name mapping, for files without ids."""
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
