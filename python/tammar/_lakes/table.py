"""One version of a Delta or Iceberg table.

The engine calls the public methods, whose contracts are in src/io/lake/lake_table.h.
"""

import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NoReturn

import pyarrow as pa

from tammar import _core
from tammar._errors import DataError, FileError, QueryError, TammarError
from tammar._lakes import planning
from tammar._lakes.columns import has_usual_years
from tammar._lakes.store import Store

_RETRY_SECONDS = 60
_LONGEST_BACKOFF_SECONDS = 0.05

Version = int | str | datetime


@dataclass(frozen=True)
class Layout:
    """Says how new files are written, like the engine's LakeLayout.

    Each partition is the arguments of a PartitionField.
    """

    folder: str
    columns: list[str]
    fields: pa.Schema
    partitions: list[tuple[str, list[str], str, int]]
    compression: str = ""
    keys: Sequence[pa.Field] = ()
    """The columns that only the log holds."""

    def takes_files_of(self, other: "Layout") -> bool:
        """Returns whether files that were written for `other` are valid in this layout."""
        theirs = set(other.fields.names)
        shared = pa.schema(field for field in self.fields if field.name in theirs)
        return (
            (self.folder, self.partitions, self.keys)
            == (other.folder, other.partitions, other.keys)
            and shared.equals(other.fields, check_metadata=True)
            and all(field.nullable for field in self.fields if field.name not in theirs)
        )


@dataclass(frozen=True)
class LiveFile:
    partition: Hashable
    deletes: Hashable
    """A value that changes whenever more of the file's rows are deleted."""


@dataclass(frozen=True)
class Definition:
    """The columns and partitions that a table has after its next commit."""

    columns: pa.Schema
    partition_by: Sequence[str]


class LakeTable(ABC):
    """A version of a table. The table may not exist yet, or have a definition yet to be
    committed.
    """

    table_id = ""
    version = ""
    exists = False

    def __init__(
        self, description: str, access: _core.CloudAccess, *settings: Mapping[str, Any]
    ) -> None:
        """`settings` may hold secrets that a library's errors quote."""
        self.description = description
        self.access = access
        self.store = Store(access)
        self._settings = settings
        self.reopen: Callable[[], LakeTable] = self.newest
        """Gives the newest version, with the same definition to be committed."""

    @property
    @abstractmethod
    def schema(self) -> pa.Schema: ...

    @property
    @abstractmethod
    def partition_by(self) -> list[str]:
        """The partitions, as a user would name them."""

    @abstractmethod
    def spelled(self, partition_by: Sequence[str]) -> list[str]:
        """Returns these partitions in the spelling of the property `partition_by`, for
        comparison.
        """

    @abstractmethod
    def newest(self) -> "LakeTable": ...

    @abstractmethod
    def find(self) -> "LakeTable | None":
        """Returns the newest version, or None if there is no table."""

    @abstractmethod
    def at_version(self, version: Version) -> "LakeTable": ...

    @abstractmethod
    def history(self) -> pa.Table: ...

    @abstractmethod
    def has_commit_id(self, commit_id: str) -> bool: ...

    @abstractmethod
    def add_columns(self, columns: pa.Schema) -> bool:
        """Commits new columns. Returns False if another writer came first."""

    @abstractmethod
    def rename_column(self, old: str, new: str) -> "LakeTable | None": ...

    @abstractmethod
    def widened(self, columns: pa.Schema) -> "LakeTable":
        """Returns the table whose next commit adds these columns."""

    @abstractmethod
    def redefined(self, definition: Definition) -> "LakeTable":
        """Returns the table whose next commit, which must replace all rows, has this definition."""

    @abstractmethod
    def _expire(self, millis: int) -> set[str]:
        """Drops the versions that were replaced by that time, and returns the files only
        they name.
        """

    @abstractmethod
    def _list_snapshot(self) -> _core.TableSnapshot: ...

    @abstractmethod
    def _live_files(self) -> dict[str, LiveFile]:
        """Returns the files by their names in the log, in the order of the snapshot."""

    @abstractmethod
    def _layout(self) -> Layout: ...

    @abstractmethod
    def _check_allows(self, change: _core.LakeChange, removed: Sequence[str]) -> None:
        """Refuses a feature that the change would not honour."""

    @abstractmethod
    def _partitions_of(self, change: _core.LakeChange) -> list[Hashable]:
        """Returns the partition of each added file, in the form that LiveFile has."""

    @abstractmethod
    def _commit_next(self, change: _core.LakeChange, removed: Sequence[str]) -> bool:
        """Commits the version that follows this one. Returns False if another writer has
        done so.
        """

    def reported(self, verb: str = "read") -> AbstractContextManager[None]:
        return planning.reported(self.description, self.access, *self._settings, verb=verb)

    def refuse_writing(self, feature: str) -> NoReturn:
        raise QueryError(
            f"cannot write {self.description}: it has {feature}, which Tammar does not honour"
        )

    def fail_on_conflict(self) -> NoReturn:
        raise FileError(f"another writer has just changed {self.description}, so nothing was done")

    def prepared(self, prepare: Callable[["LakeTable"], "LakeTable"]) -> "LakeTable":
        """Applies `prepare` to the newest version, or to this handle if there is no table.

        A commit applies it again, to the version that is the newest by then.
        """
        table = prepare(self.find() or self)
        table.reopen = lambda: self.prepared(prepare)
        return table

    def info(self) -> _core.LakeInfo:
        with self.reported():
            return _core.LakeInfo(
                self.description, self.table_id, self.version, self.exists, self.schema, self.access
            )

    def at_micros(self, micros: int) -> "LakeTable":
        with self.reported():
            return self.at_version(datetime.fromtimestamp(0, UTC) + timedelta(microseconds=micros))

    def snapshot(self) -> _core.TableSnapshot:
        with self.reported():
            snapshot = self._list_snapshot()
        snapshot.table_id, snapshot.version = self.table_id, self.version
        return snapshot

    @cached_property
    def _files(self) -> dict[str, LiveFile]:
        return self._live_files() if self.exists else {}

    def layout_for(self, change: _core.LakeChange) -> _core.LakeLayout:
        with self.reported("write"):
            self._check_allows(change, self._removed_by(change))
            layout = self._layout()
        if change.mode == _core.WriteMode.overwrite_partitions and not layout.partitions:
            raise QueryError(
                f"the mode overwrite_partitions needs partitions, and {self.description} has none"
            )
        partitions = [_core.PartitionField(*field) for field in layout.partitions]
        return _core.LakeLayout(
            layout.folder, layout.columns, layout.fields, partitions, layout.compression
        )

    def commit(self, change: _core.LakeChange) -> bool:
        """Commits the change, or deletes its files and returns False if it conflicts.

        This is optimistic concurrency: each try reopens the table, checks the change against what
        other writers have done since, and races them for the next version. A write that has read
        nothing of the table conflicts with no change of rows.
        """
        deadline = time.monotonic() + _RETRY_SECONDS
        with self.reported("write"):
            while time.monotonic() < deadline:
                try:
                    base = self.reopen()
                    if self._conflicts_with(base, change):
                        break
                    removed = self._removed_by(change) + base._overwritten_by(change)
                    base._check_allows(change, removed)
                    self._check_partition_dates(change)
                except TammarError:
                    self._delete_added_files(change)
                    raise
                is_committed = base._commit_next(change, removed)
                if is_committed:
                    return True
                time.sleep(random.SystemRandom().uniform(0, _LONGEST_BACKOFF_SECONDS))
            self._delete_added_files(change)
            return False

    def vacuum(self, hours: int) -> int:
        """Deletes the files that only versions older than `hours` need, and returns their number.

        A file that no version has named stays, since a writer may be about to commit it.
        """
        with self.reported("write"):
            unused = self._expire(max(0, time.time_ns() // 10**6 - hours * 3_600_000))
            folders = {file.rpartition("/")[0] for file in unused}
            present = {f"{it}/{name}" for it in folders for name in self.store.times(it)}
            for file in unused & present:
                self.store.delete(file)
        return len(unused & present)

    def _removed_by(self, change: _core.LakeChange) -> list[str]:
        names = list(self._files) if change.removed else []
        return [names[position] for position in change.removed]

    def _check_partition_dates(self, change: _core.LakeChange) -> None:
        """Refuses dates that cannot be text, as Delta's log and Iceberg's summaries need."""
        partitions = zip(self._layout().partitions, change.statistics.partitions, strict=False)
        for (_, source, *_), values in partitions:
            if not has_usual_years(values):
                raise DataError(
                    f"cannot write {self.description}: the partition column '{'.'.join(source)}' "
                    "has a value that is infinite, or outside the years 1 to 9999"
                )

    def _conflicts_with(self, base: "LakeTable", change: _core.LakeChange) -> bool:
        if self.exists and base.table_id != self.table_id:
            return True
        if base.exists and change.mode == _core.WriteMode.error:
            return True
        if not base._layout().takes_files_of(self._layout()):
            return True
        if base.version == self.version or change.reads == _core.LakeReads.nothing:
            return False
        return change.reads == _core.LakeReads.all or any(
            base._files.get(name) != self._files[name] for name in self._removed_by(change)
        )

    def _overwritten_by(self, change: _core.LakeChange) -> list[str]:
        if change.mode == _core.WriteMode.overwrite:
            return list(self._files)
        if change.mode != _core.WriteMode.overwrite_partitions:
            return []
        written = set(self._partitions_of(change))
        return [name for name, file in self._files.items() if file.partition in written]

    def _delete_added_files(self, change: _core.LakeChange) -> None:
        """Cleans up after a failed commit. A file that stays is harmless, as no log names it."""
        folder = self._layout().folder
        with suppress(OSError, FileError):
            for file in change.added:
                self.store.delete(f"{folder}/{file.location}")


def history_table(rows: Iterable[tuple[int, int | None, str | None]]) -> pa.Table:
    """Makes a table of rows that each have a version, its time in milliseconds and its
    operation.
    """
    kinds = {
        "version": pa.int64(),
        "timestamp": pa.timestamp("ms", "UTC"),
        "operation": pa.string(),
    }
    return pa.Table.from_pylist(
        [dict(zip(kinds, row, strict=True)) for row in rows], pa.schema(kinds)
    )
