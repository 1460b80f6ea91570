"""Delta tables, whose logs deltalake reads. Importing this needs that package."""

import copy
import json
import re
import uuid
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote

import deltalake
import pyarrow as pa
from deltalake.exceptions import DeltaError, TableNotFoundError

from tammar import _core
from tammar._errors import DataError, QueryError
from tammar._lakes import (
    delta_actions,
    delta_commit,
    delta_features,
    delta_history,
    delta_schema,
    delta_snapshot,
    planning,
)
from tammar._lakes.columns import column_named
from tammar._lakes.delta_commit import Action
from tammar._lakes.delta_schema import Field, physical_name
from tammar._lakes.folders import check_is_free
from tammar._lakes.store import storage_options
from tammar._lakes.table import (
    Definition,
    LakeTable,
    Layout,
    LiveFile,
    Version,
    history_table,
)

_LAST_COLUMN_ID = "delta.columnMapping.maxColumnId"


class DeltaTable(LakeTable):
    """A Delta table. A new one has only a location; `newest`, `find` and `at_version` open it."""

    def __init__(self, access: _core.CloudAccess, location: str) -> None:
        super().__init__(f"Delta table '{location}'", access)
        self._location = planning.absolute(location)
        self._options = storage_options(access, location)
        self._log: Any = None
        # The next commit gives the table these, if it has others.
        self._fields: list[Field] = []
        self._keys: list[str] = []
        self._properties: dict[str, str] = {}

    @cached_property
    def schema(self) -> pa.Schema:
        return delta_schema.to_arrow(self._fields)

    @property
    def _mapping(self) -> str:
        return self._properties.get("delta.columnMapping.mode", "none")

    @property
    def partition_by(self) -> list[str]:
        return self._keys

    def spelled(self, partition_by: Sequence[str]) -> list[str]:
        return [_key_named(self.schema, name) for name in partition_by]

    def newest(self) -> Self:
        with self.reported():
            return self._opened(None)

    def find(self) -> Self | None:
        with self.reported():
            try:
                return self._opened(None)
            except TableNotFoundError:
                return None

    def at_version(self, version: Version) -> Self:
        if isinstance(version, str):
            raise QueryError(f"a version of {self.description} is a number, not {version!r}")
        with self.reported():
            if isinstance(version, datetime):
                found = delta_history.version_at(
                    self.store, self._location, version, self.description
                )
            else:
                found = version
            past = self._opened(found)
        past.table_id = ""
        return past

    def history(self) -> pa.Table:
        with self.reported():
            return history_table(delta_history.commits(self.store, self._location))

    def has_commit_id(self, commit_id: str) -> bool:
        with self.reported():
            return self.exists and self._log.transaction_version(commit_id) is not None

    def add_columns(self, columns: pa.Schema) -> bool:
        return self.widened(columns)._commit_definition("ADD COLUMNS")

    def rename_column(self, old: str, new: str) -> Self | None:
        """Commits the new name, or returns the table to which the rows must be rewritten.

        That is needed without column mapping, since the files then go by the names.
        """
        renamed = self._copy()
        renamed.reopen = lambda: self.newest().rename_column(old, new) or self
        renamed._fields = [it | {"name": new} if it["name"] == old else it for it in self._fields]
        renamed._keys = [new if key == old else key for key in self._keys]
        if self._mapping == "none":
            return renamed
        is_committed = renamed._commit_definition("RENAME COLUMN")
        if not is_committed:
            self.fail_on_conflict()
        return None

    def widened(self, columns: pa.Schema) -> Self:
        wide = self._copy()
        wide._fields = self._fields + wide._new_fields(columns)
        return wide

    def redefined(self, definition: Definition) -> Self:
        defined = self._copy()
        defined._fields = defined._new_fields(definition.columns)
        defined._keys = [_key_named(definition.columns, name) for name in definition.partition_by]
        if not self.exists:
            with self.reported("write"):
                check_is_free(self.store, self._location, "_delta_log")
        return defined

    def _new_fields(self, columns: pa.Schema) -> list[Field]:
        """Returns the fields for new columns, and records their ids in the properties."""
        fields = delta_schema.fields_of(columns)
        if self._mapping != "none":
            last = delta_schema.map_columns(
                fields, int(self._properties[_LAST_COLUMN_ID]), self.table_id
            )
            self._properties = self._properties | {_LAST_COLUMN_ID: str(last)}
        return fields

    def _copy(self) -> Self:
        copied = copy.copy(self)
        for cached in ("schema", "_files", "_actions"):
            vars(copied).pop(cached, None)
        return copied

    def _opened(self, version: int | None) -> Self:
        log = deltalake.DeltaTable(self._location, version, storage_options=self._options)
        delta_snapshot.check_is_readable(log, self.description)
        opened = self._copy()
        opened.reopen = opened.newest
        opened.exists = True
        opened.table_id = str(log.metadata().id)
        opened.version = str(log.version())
        opened._log = log
        opened._fields, opened._keys, opened._properties = _definition_in(log)
        return opened

    @cached_property
    def _actions(self) -> pa.Table:
        return pa.table(self._log.get_add_actions(flatten=False))

    def _expire(self, millis: int) -> set[str]:
        self._check_features(None)
        paths = delta_history.files_removed_by(self.store, self._location, millis)
        # The files of a clone can be another table's.
        own = (it for it in paths if not re.search(r"^/|^\w+:/|(^|/)\.\./", it))
        return {f"{self._location}/{path}" for path in own}

    def _list_snapshot(self) -> _core.TableSnapshot:
        distinct = dict.fromkeys(file.partition for file in self._files.values())
        numbers = {partition: number for number, partition in enumerate(distinct)}
        partitions = [numbers[file.partition] for file in self._files.values()]
        return delta_snapshot.snapshot_of(self._log, self._actions, partitions, self.description)

    def _live_files(self) -> dict[str, LiveFile]:
        added = self._actions
        values = delta_snapshot.partition_values(self._log, added)
        partitions = delta_actions.partition_texts(values, added.num_rows)
        has_vectors = "deletion_vector" in added.column_names
        vectors = added["deletion_vector"].to_pylist() if has_vectors else [None] * added.num_rows
        return {
            path: LiveFile(partition, vector and json.dumps(vector))
            for path, partition, vector in zip(
                added["path"].to_pylist(), partitions, vectors, strict=True
            )
        }

    def _layout(self) -> Layout:
        stored = [field for field in self._fields if field["name"] not in self._keys]
        schema, names = self.schema, self._physical_names()
        return Layout(
            self._location,
            [field["name"] for field in stored],
            pa.schema(
                delta_schema.stored_field(it, schema.field(it["name"]), self._mapping)
                for it in stored
            ),
            [(names[key], [key], "identity", 0) for key in self._keys],
            keys=[schema.field(key) for key in self._keys],
        )

    def _physical_names(self) -> dict[str, str]:
        return {field["name"]: physical_name(field, self._mapping) for field in self._fields}

    def _check_allows(self, change: _core.LakeChange, removed: Sequence[str]) -> None:
        for key, values in zip(self._keys, change.statistics.partitions or (), strict=False):
            if pa.types.is_string(values.type) and "" in values.to_pylist():
                raise DataError(
                    f"cannot write {self.description}: Delta reads the empty string in the "
                    f"partition column '{key}' as null; use nullif({key}, '') if that is meant"
                )
        if not self.exists:
            return
        self._check_features(change)
        removes_rows = bool(removed) or change.mode == _core.WriteMode.overwrite
        is_append_only = self._properties.get("delta.appendOnly", "").lower() == "true"
        if is_append_only and removes_rows and change.reads != _core.LakeReads.removed_files:
            raise QueryError(f"{self.description} takes only appends (delta.appendOnly)")

    def _check_features(self, change: _core.LakeChange | None) -> None:
        feature = next(delta_features.unhonoured(self._log, change), None)
        if feature is not None:
            self.refuse_writing(feature)

    def _partitions_of(self, change: _core.LakeChange) -> list[Hashable]:
        return [*delta_actions.partition_texts(change.statistics.partitions, len(change.added))]

    def _commit_definition(self, operation: str) -> bool:
        self._check_features(None)
        with self.reported("write"):
            return self._commit_actions(
                [delta_commit.commit_info(operation, False), *self._definition_actions()]
            )

    def _commit_next(self, change: _core.LakeChange, removed: Sequence[str]) -> bool:
        is_blind = change.mode == _core.WriteMode.append and change.reads == _core.LakeReads.nothing
        changes_rows = change.reads != _core.LakeReads.removed_files
        metrics = delta_commit.operation_metrics(change, len(removed))
        return self._commit_actions(
            [
                delta_commit.commit_info(change.operation, is_blind, metrics),
                *self._definition_actions(),
                *([{"txn": {"appId": change.commit_id, "version": 1}}] if change.commit_id else []),
                *({"remove": it | {"dataChange": changes_rows}} for it in self._removals(removed)),
                *({"add": it | {"dataChange": changes_rows}} for it in self._additions(change)),
            ]
        )

    def _commit_actions(self, actions: list[Action]) -> bool:
        version = int(self.version) + 1 if self.exists else 0
        is_committed = delta_commit.commit(self.store, self._location, version, actions)
        if not is_committed:
            return False
        # The commit stands without its checkpoint, and a later one makes up for that.
        with suppress(DeltaError, OSError, ValueError):
            interval = max(1, int(self._properties.get("delta.checkpointInterval", 100)))
            if version > 0 and version % interval == 0:
                self._opened(version)._log.create_checkpoint()
        return True

    def _definition_actions(self) -> list[Action]:
        definition = self._fields, self._keys, self._properties
        if self.exists and definition == _definition_in(self._log):
            return []
        protocol, metadata = (
            (self._log.protocol(), self._log.metadata()) if self.exists else (None, None)
        )
        has_local_time = any(map(delta_schema.has_local_time, self.schema.types))
        return [
            *delta_commit.protocol_actions(protocol, has_local_time),
            delta_commit.metadata_action(metadata, self.table_id or str(uuid.uuid4()), *definition),
        ]

    def _additions(self, change: _core.LakeChange) -> Iterator[Action]:
        most = int(self._properties.get("delta.dataSkippingNumIndexedCols", 32))
        names = self._physical_names()
        stored = [(name, physical) for name, physical in names.items() if name not in self._keys]
        statistics = delta_actions.statistics_texts(
            change, dict(stored if most < 0 else stored[:most])
        )
        partitions = delta_actions.partition_texts(change.statistics.partitions, len(statistics))
        for file, values, text in zip(change.added, partitions, statistics, strict=True):
            yield {
                "path": quote(file.location, "/="),
                "partitionValues": {
                    names[key]: it for key, it in zip(self._keys, values, strict=True)
                },
                "size": file.size,
                "modificationTime": delta_commit.millis_now(),
                "stats": text,
            }

    def _removals(self, removed: Sequence[str]) -> Iterator[Action]:
        if not removed:
            return
        fields, keys, _ = _definition_in(self._log)
        names = {field["name"]: physical_name(field, self._mapping) for field in fields}
        sizes = dict(zip(self._files, self._actions["size_bytes"].to_pylist(), strict=True))
        for path in removed:
            file: Any = self._files[path]
            yield {
                "path": path,
                "deletionTimestamp": delta_commit.millis_now(),
                "extendedFileMetadata": True,
                "partitionValues": {
                    names[key]: it for key, it in zip(keys, file.partition, strict=True)
                },
                "size": sizes[path],
            } | ({"deletionVector": json.loads(file.deletes)} if file.deletes else {})


def _definition_in(log: Any) -> tuple[list[Field], list[str], dict[str, str]]:
    """Returns the table's fields, partition columns and properties."""
    metadata = log.metadata()
    return (
        json.loads(log.schema().to_json())["fields"],
        metadata.partition_columns,
        metadata.configuration,
    )


def _key_named(columns: pa.Schema, name: str) -> str:
    key = column_named(columns, name)
    if key is None:
        raise QueryError(
            f"a Delta table is partitioned by columns, and there is no column '{name}'"
        )
    if pa.types.is_binary(columns.field(key).type):
        raise QueryError(f"Delta's readers disagree on binary partition columns, such as '{key}'")
    return key
