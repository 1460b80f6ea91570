"""Iceberg tables, whose metadata PyIceberg reads and commits. Importing this needs that package."""

import copy
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Protocol, Self

import pyarrow as pa
from pyiceberg import exceptions
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.table import CreateTableTransaction, StagedTable
from pyiceberg.table.metadata import new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.table.update.snapshot import ExpireSnapshots

from tammar import _core
from tammar._errors import QueryError
from tammar._lakes import iceberg_data_files, iceberg_definitions, iceberg_files, planning
from tammar._lakes.folders import check_is_free
from tammar._lakes.iceberg_access import access_for
from tammar._lakes.iceberg_snapshot import (
    Manifests,
    SnapshotPlanner,
    files_of,
    partition_field,
    path_of,
    read_manifests,
)
from tammar._lakes.planning import without_file_scheme
from tammar._lakes.store import Store
from tammar._lakes.table import (
    Definition,
    LakeTable,
    Layout,
    LiveFile,
    Version,
    history_table,
)

_JOB_KEY = "tammar.job"
_OPERATION = "tammar.operation"
_INTERIM = "tammar.interim"
"""Flags a snapshot that the same commit followed with another, so that it never was a version."""
_LOST_RACE = (exceptions.CommitFailedException, exceptions.TableAlreadyExistsError)


class Locator(Protocol):
    """Finds a table in a folder or a catalog, or prepares to create it there."""

    def load(self) -> Any:
        """Returns PyIceberg's table."""

    def is_taken(self) -> bool: ...

    def stage(self, schema: Any, spec: Any) -> Any:
        """Returns a table that its first commit will create."""


@dataclass(frozen=True)
class InFolder:
    store: Store
    location: str
    description: str

    def load(self) -> Any:
        return iceberg_files.load_table(self.store, self.location, self.description)

    def is_taken(self) -> bool:
        is_file = iceberg_files.names_metadata(self.location)
        return is_file or iceberg_files.has_metadata(self.store, self.location)

    def stage(self, schema: Any, spec: Any) -> Any:
        check_is_free(self.store, self.location, "metadata")
        metadata = new_table_metadata(schema, spec, UNSORTED_SORT_ORDER, self.location)
        return iceberg_files.new_table(self.store, self.location, metadata)


class InCatalog:
    def __init__(self, catalog: Any, identifier: Any) -> None:
        self._catalog = catalog
        self._identifier = identifier
        self._staged: Any = None

    def load(self) -> Any:
        return self._catalog.load_table(self._identifier)

    def is_taken(self) -> bool:
        return bool(self._catalog.table_exists(self._identifier))

    def stage(self, schema: Any, spec: Any) -> Any:
        """Stages the table only once, since a catalog may choose another location each time."""
        if self._staged is None:
            begun = self._catalog.create_table_transaction(
                self._identifier, schema, partition_spec=spec
            )
            self._staged = begun._table
        return self._staged


class IcebergTable(LakeTable):
    """An Iceberg table. A new one has only a locator; `newest`, `find` and `holding` open it."""

    def __init__(
        self, locator: Locator, description: str, given: _core.CloudAccess, *settings: Any
    ) -> None:
        super().__init__(description, given, *settings)
        self._locator = locator
        self._given = given
        self._table: Any = None
        self._past: Any = None  # An older snapshot, and its schema.
        self._evolve: Callable[[Any], None] | None = None

    @classmethod
    def in_folder(cls, access: _core.CloudAccess, location: str) -> Self:
        description = f"Iceberg table '{location}'"
        return cls(
            InFolder(Store(access), planning.absolute(location), description), description, access
        )

    @classmethod
    def in_catalog(cls, given: _core.CloudAccess, catalog: Any, identifier: Any) -> Self:
        name = identifier if isinstance(identifier, str) else ".".join(identifier)
        locator = InCatalog(catalog, identifier)
        return cls(locator, f"Iceberg table '{name}'", given, catalog.properties)

    def holding(self, table: Any, exists: bool = True) -> Self:
        """Returns the version that PyIceberg's `table` has."""
        access, settings = self._given, self._settings
        if isinstance(self._locator, InCatalog):
            is_remote = planning.is_remote(without_file_scheme(table.location()))
            access = access_for(table.io.properties, self._given, is_remote)
            settings = (*settings, table.io.properties)
        held = type(self)(self._locator, self.description, access, *settings)
        held._given = self._given
        held._table = copy.copy(table)
        held._table.io = iceberg_files.StoreFiles(held.store)
        if exists:
            held.exists = True
            held.table_id = str(table.metadata.table_uuid)
            held.version = str(table.metadata.current_snapshot_id)
        return held

    @cached_property
    def _metadata(self) -> Any:
        """The table's metadata, with the definition that is yet to be committed."""
        if self._evolve is None:
            return self._table.metadata
        transaction = self._table.transaction()
        self._evolve(transaction)
        return transaction.table_metadata

    @property
    def schema(self) -> pa.Schema:
        return schema_to_pyarrow(self._past[1] if self._past else self._metadata.schema())

    @property
    def partition_by(self) -> list[str]:
        return iceberg_definitions.partition_texts(self._metadata.schema(), self._metadata.spec())

    def spelled(self, partition_by: Sequence[str]) -> list[str]:
        schema = self._metadata.schema()
        return iceberg_definitions.partition_texts(
            schema, iceberg_definitions.spec_of(schema, partition_by)
        )

    def newest(self) -> Self:
        with self.reported():
            return self.holding(self._locator.load())

    def find(self) -> Self | None:
        with self.reported():
            return self.newest() if self._locator.is_taken() else None

    def at_version(self, version: Version) -> Self:
        table = self._table
        if isinstance(version, datetime):
            moment = version if version.tzinfo else version.replace(tzinfo=UTC)
            snapshot = table.snapshot_as_of_timestamp(round(moment.timestamp() * 10**6) // 1000)
            if snapshot is not None and _is_interim(snapshot):
                snapshot = table.snapshot_by_id(snapshot.parent_snapshot_id)
            missing = f"snapshot as of {moment}"
        else:
            find = table.snapshot_by_name if isinstance(version, str) else table.snapshot_by_id
            snapshot, missing = find(version), f"snapshot, branch or tag {version!r}"
        if snapshot is None:
            raise QueryError(f"{self.description} has no {missing}")
        # A branch goes on with the table's columns. A snapshot or a tag has those of its time.
        is_branch = version in table.refs() and table.refs()[version].snapshot_ref_type == "branch"
        past = self._copy()
        past.table_id = ""
        past._past = (
            snapshot,
            table.schemas().get(None if is_branch else snapshot.schema_id, table.schema()),
        )
        return past

    def history(self) -> pa.Table:
        snapshots = sorted(
            self._table.snapshots(), key=lambda it: (it.sequence_number, it.timestamp_ms)
        )
        return history_table(
            (
                it.snapshot_id,
                it.timestamp_ms,
                it.summary and (it.summary[_OPERATION] or it.summary.operation.value),
            )
            for it in snapshots
            if not _is_interim(it)
        )

    def has_commit_id(self, commit_id: str) -> bool:
        return any(_job_of(it) == commit_id for it in self._table.snapshots())

    def add_columns(self, columns: pa.Schema) -> bool:
        return self._commit_definition(lambda it: iceberg_definitions.add_columns(it, columns))

    def rename_column(self, old: str, new: str) -> None:
        is_committed = self._commit_definition(
            lambda it: it.update_schema().rename_column((old,), new).commit()
        )
        if not is_committed:
            self.fail_on_conflict()

    def widened(self, columns: pa.Schema) -> Self:
        wide = self._copy()
        wide._evolve = lambda transaction: iceberg_definitions.add_columns(transaction, columns)
        return wide

    def redefined(self, definition: Definition) -> Self:
        if self.exists:
            defined = self._copy()
            defined._evolve = lambda transaction: iceberg_definitions.redefine(
                transaction, definition
            )
            return defined
        schema = iceberg_definitions.schema_of(definition.columns)
        spec = iceberg_definitions.spec_of(schema, definition.partition_by)
        with self.reported("write"):
            return self.holding(self._locator.stage(schema, spec), exists=False)

    def _copy(self) -> Self:
        copied = copy.copy(self)
        for cached in ("_metadata", "_manifests", "_files"):
            vars(copied).pop(cached, None)
        return copied

    @cached_property
    def _manifests(self) -> Manifests:
        return read_manifests(
            self._table, self._past[0] if self._past else self._table.current_snapshot()
        )

    def _list_snapshot(self) -> _core.TableSnapshot:
        schema = self._past[1] if self._past else self._table.schema()
        return SnapshotPlanner(self._table, schema, self._manifests, self.description).plan()

    def _expire(self, millis: int) -> set[str]:
        self._check_is_writable()
        table = self._table
        if table.properties.get("gc.enabled", "").lower() == "false":
            raise QueryError(f"{self.description} may share its files (gc.enabled is false)")
        kept = {ref.snapshot_id for ref in table.refs().values()}
        current = table.snapshot_as_of_timestamp(millis)
        if current is not None:
            kept.add(current.parent_snapshot_id if _is_interim(current) else current.snapshot_id)
        # A job that runs again finds its commit by the snapshot, and so adds no rows twice.
        kept |= {
            it.snapshot_id for it in table.snapshots() if it.timestamp_ms > millis or _job_of(it)
        }
        expired = [it for it in table.snapshots() if it.snapshot_id not in kept]
        if not expired:
            return set()
        unused = files_of(table, expired) - files_of(table, map(table.snapshot_by_id, kept))
        ids = [it.snapshot_id for it in expired]
        is_committed = self._commit_definition(lambda it: ExpireSnapshots(it).by_ids(ids).commit())
        if not is_committed:
            self.fail_on_conflict()
        return set(map(without_file_scheme, unused))

    def _live_files(self) -> dict[str, LiveFile]:
        by_keys = frozenset(entry.file for entry in self._manifests.equality_deletes)
        return {
            entry.file.file_path: LiveFile(entry.partition, (entry.position_deletes, by_keys))
            for entry in self._manifests.data
        }

    def _data_folder(self) -> str:
        default = f"{self._metadata.location.rstrip('/')}/data"
        return str(self._metadata.properties.get("write.data.path", default)).rstrip("/")

    def _layout(self) -> Layout:
        schema = self._metadata.schema()
        partitions = [
            partition_field(
                field, path_of(schema.fields, field.source_id) or [schema.fields[0].name]
            )
            for field in self._metadata.spec().fields
        ]
        codec = self._metadata.properties.get("write.parquet.compression-codec", "").lower()
        folder = without_file_scheme(self._data_folder())
        return Layout(folder, self.schema.names, self.schema, partitions, codec)

    def _check_is_writable(self) -> None:
        if type(self._table.catalog) is NoopCatalog:
            raise QueryError(
                f"cannot write {self.description} this way: give the table from its catalog, "
                "or the folder in which it was made if it has none"
            )
        if self._table.metadata.format_version > 2:
            self.refuse_writing(f"format version {self._table.metadata.format_version}")
        if "encryption.key-id" in self._table.properties:
            self.refuse_writing("encryption")

    def _check_allows(self, change: _core.LakeChange, removed: Sequence[str]) -> None:
        self._check_is_writable()
        current = self._metadata.default_spec_id
        if change.mode == _core.WriteMode.overwrite_partitions and any(
            entry.file.spec_id != current for entry in self._manifests.data
        ):
            raise QueryError(
                f"{self.description} has files under older partitions, which the mode "
                "overwrite_partitions would miss; use DELETE and an append, or MERGE"
            )

    def _partitions_of(self, change: _core.LakeChange) -> list[Hashable]:
        spec_id = self._metadata.default_spec_id
        return [(spec_id, *values) for values in iceberg_data_files.partitions_of(change)]

    def _begin(self) -> Any:
        """Starts a transaction without PyIceberg's own retries, which would miss some conflicts."""
        table = copy.copy(self._table)
        if isinstance(table, StagedTable):
            return CreateTableTransaction(table)
        # Only this copy gets the properties. Manifests are merged as Spark's are by default.
        merging = {"commit.manifest-merge.enabled": "true"}
        properties = merging | table.properties | {"commit.retry.num-retries": "0"}
        table.metadata = table.metadata.model_copy(update={"properties": properties})
        return table.transaction()

    def _commit_definition(self, evolve: Callable[[Any], None]) -> bool:
        self._check_is_writable()
        with self.reported("write"):
            transaction = self._begin()
            evolve(transaction)
            try:
                transaction.commit_transaction()
            except _LOST_RACE:
                return False
        return True

    def _commit_next(self, change: _core.LakeChange, removed: Sequence[str]) -> bool:
        summary = {_OPERATION: change.operation} | (
            {_JOB_KEY: change.commit_id} if change.commit_id else {}
        )
        transaction = self._begin()
        if removed and self._loses_partition_source():
            # The manifests that remove files need the columns that partitioned them.
            self._add_snapshot(transaction, summary | {_INTERIM: "true"}, removed, [])
            removed = []
        if self._evolve is not None:
            self._evolve(transaction)
        added = iceberg_data_files.data_files(self._metadata, self._data_folder(), change)
        snapshot_id = self._add_snapshot(transaction, summary, removed, list(added))
        try:
            transaction.commit_transaction()
        except Exception as error:
            # An answer can be lost after the catalog has committed.
            newest = self.find()
            if newest is not None and newest._table.snapshot_by_id(snapshot_id) is not None:
                return True
            if isinstance(error, _LOST_RACE) or (newest is not None and not self.exists):
                return False
            raise
        return True

    def _loses_partition_source(self) -> bool:
        before, after = self._table.metadata.schema(), self._metadata.schema()
        return any(
            before.find_column_name(it.source_id) and not after.find_column_name(it.source_id)
            for spec in self._table.metadata.partition_specs
            for it in spec.fields
        )

    def _add_snapshot(
        self,
        transaction: Any,
        summary: dict[str, str],
        removed: Sequence[str],
        added: Sequence[Any],
    ) -> int:
        snapshots = transaction.update_snapshot(summary)
        with snapshots.overwrite() if removed else snapshots.merge_append() as update:
            if removed:
                # PyIceberg would look only in the manifests that a predicate on the files'
                # partitions leaves, and it can make none of NaN or of a column that was dropped.
                update._build_delete_files_partition_predicate = lambda: None
                update._build_manifest_evaluator = lambda spec_id: lambda manifest: True
                by_path = {entry.file.file_path: entry.file for entry in self._manifests.data}
                for path in removed:
                    update.delete_data_file(by_path[path])
            for file in added:
                update.append_data_file(file)
        return int(update.snapshot_id)


def _job_of(snapshot: Any) -> str | None:
    return snapshot.summary[_JOB_KEY] if snapshot.summary else None


def _is_interim(snapshot: Any) -> bool:
    return bool(snapshot.summary and snapshot.summary[_INTERIM])
