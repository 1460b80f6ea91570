"""The databases that SQL attaches. The engine calls their methods: see src/io/lake/lake_table.h."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

import pyarrow as pa

from tammar import _core
from tammar._errors import QueryError
from tammar._lakes import planning
from tammar._lakes.folders import SCHEMA_MARKER, check_holds_only
from tammar._lakes.store import Store
from tammar._lakes.table import Definition, LakeTable
from tammar._lakes.views import VIEWS_FOLDER, FolderViews, SchemaViews, decode, encode

_MAIN = "main"


def spelling_of(name: str, known: Iterable[str]) -> str:
    """Returns the known name that matches in any letter case, or else `name` itself."""
    found = sorted(it for it in known if it.lower() == name.lower())
    return found[0] if found and name not in found else name


class LakeCatalog(ABC):
    @abstractmethod
    def schemas(self) -> list[str]: ...

    @abstractmethod
    def create_schema(self, schema: str) -> None: ...

    @abstractmethod
    def drop_schema(self, schema: str) -> None: ...

    @abstractmethod
    def tables(self, schema: str) -> list[str]: ...

    @abstractmethod
    def drop(self, schema: str, table: str) -> None: ...

    @abstractmethod
    def rename(self, schema: str, table: str, new_name: str) -> None: ...

    @abstractmethod
    def _locate(self, schema: str, table: str) -> LakeTable | None:
        """Returns a handle without a version, or None if no table can have the name."""

    @abstractmethod
    def _views_of(self, schema: str) -> SchemaViews | None:
        """Returns the schema's views, or None if no schema can have the name."""

    @abstractmethod
    def _reported(self, verb: str = "read") -> AbstractContextManager[None]: ...

    def open(self, schema: str, table: str) -> LakeTable | None:
        handle = self._locate(schema, table)
        return None if handle is None else handle.find()

    def define(
        self, schema: str, table: str, columns: pa.Schema, partition_by: list[str]
    ) -> LakeTable:
        handle = self._locate(schema, table)
        if handle is None:
            raise bad_name(table)
        return handle.prepared(lambda it: it.redefined(Definition(columns, partition_by)))

    def views(self, schema: str) -> list[str]:
        with self._reported():
            views = self._views_of(schema)
            names = views.names() if views else []
        taken = {table.lower() for table in self.tables(schema)} if names else set()
        return sorted(name for name in names if name.lower() not in taken)

    def open_view(self, schema: str, name: str) -> _core.StoredView | None:
        with self._reported():
            found = self._find_view(schema, name)
            if found is None:
                return None
            views, stored_name = found
            text = views.read(stored_name)
        return None if text is None else decode(text, name)

    def put_view(self, schema: str, name: str, view: _core.StoredView, replaces: bool) -> bool:
        with self._reported("write"):
            views = self._views_of(schema)
            if views is None or not is_folder_name(name):
                raise bad_name(name)
            return views.write(spelling_of(name, views.names()), encode(view), replaces)

    def drop_view(self, schema: str, name: str) -> None:
        with self._reported("write"):
            if found := self._find_view(schema, name):
                views, stored_name = found
                views.delete(stored_name)

    def _find_view(self, schema: str, name: str) -> tuple[SchemaViews, str] | None:
        """Returns where the view is kept, and its name there."""
        views = self._views_of(schema)
        names = views.names() if views else []
        spelled = spelling_of(name, names)
        return (views, spelled) if views and spelled in names else None


class FolderCatalog(LakeCatalog):
    """Tables are the folders SCHEMA/TABLE. Those of the schema `main` lie right in the root."""

    def __init__(
        self,
        context: _core.Context,
        location: str,
        options: dict[str, Any],
        table_at: Callable[[_core.CloudAccess, str], LakeTable],
        log_folder: str,
    ) -> None:
        if options:
            raise QueryError(f"ATTACH of a folder has no option '{next(iter(options))}'")
        self._root = planning.absolute(planning.table_location(location))
        self._access = _core.s3_access(context, planning.is_remote(self._root))
        self._store = Store(self._access)
        self._table_at = table_at
        self._log_folder = log_folder
        with self._reported():
            if os.path.isfile(self._root) or self._is_table(self._root):
                raise QueryError(
                    f"ATTACH needs a folder that holds tables, which '{location}' is not"
                )

    def schemas(self) -> list[str]:
        with self._reported():
            names = [
                it
                for it in self._folders_in(self._root)
                if not self._is_table(f"{self._root}/{it}")
            ]
        return sorted({_MAIN, *(name.lower() for name in names)})

    def create_schema(self, schema: str) -> None:
        folder = self._below(self._root, schema)
        if folder is None:
            raise bad_name(schema)
        with self._reported("write"):
            if self._is_table(folder):
                raise QueryError("a table of this name exists")
            self._store.write(f"{folder}/{SCHEMA_MARKER}", b"")

    def drop_schema(self, schema: str) -> None:
        folder = str(self._folder_of(schema))
        tables = self.tables(schema)
        with self._reported("write"):
            check_holds_only(self._store, folder, [*tables, VIEWS_FOLDER])
            for table in tables:
                self.drop(schema, table)
            self._store.delete_folder(folder)

    def tables(self, schema: str) -> list[str]:
        folder = self._folder_of(schema)
        with self._reported():
            names = self._folders_in(folder) if folder else []
            return [name for name in names if self._is_table(f"{folder}/{name}")]

    def drop(self, schema: str, table: str) -> None:
        location = self._location_of(schema, table)
        with self._reported("write"):
            # Once the log is gone, no reader takes what is left for a table.
            if planning.is_remote(self._root):
                self._store.delete_folder(f"{location}/{self._log_folder}")
            self._store.delete_folder(str(location))

    def rename(self, schema: str, table: str, new_name: str) -> None:
        if self._log_folder != "_delta_log" or planning.is_remote(self._root):
            raise QueryError(
                "only a Delta table on this machine, or a table of an Iceberg catalog, can be "
                "renamed; copy it with CREATE TABLE ... AS"
            )
        new = self._location_of(schema, new_name)
        if new is None:
            raise bad_name(new_name)
        if os.path.exists(new):
            raise QueryError(f"'{new}' exists")
        with self._reported("write"):
            os.rename(str(self._location_of(schema, table)), new)

    def _locate(self, schema: str, table: str) -> LakeTable | None:
        location = self._location_of(schema, table)
        return None if location is None else self._table_at(self._access, location)

    def _views_of(self, schema: str) -> SchemaViews | None:
        folder = self._folder_of(schema)
        return None if folder is None else FolderViews(self._store, folder)

    def _reported(self, verb: str = "read") -> AbstractContextManager[None]:
        return planning.reported(f"the folder '{self._root}'", self._access, verb=verb)

    def _is_table(self, folder: str) -> bool:
        names = self._store.times(f"{folder}/{self._log_folder}")
        return any(".json" in name or name.endswith(".parquet") for name in names)

    def _folders_in(self, folder: str) -> list[str]:
        return sorted(filter(is_folder_name, self._store.folders(folder)))

    def _below(self, folder: str, name: str) -> str | None:
        if not is_folder_name(name):
            return None
        with self._reported():
            return f"{folder}/{spelling_of(name, self._folders_in(folder))}"

    def _folder_of(self, schema: str) -> str | None:
        return self._root if schema == _MAIN else self._below(self._root, schema)

    def _location_of(self, schema: str, table: str) -> str | None:
        folder = self._folder_of(schema)
        return folder and self._below(folder, table)


def is_folder_name(name: str) -> bool:
    """Refuses names that could lead out of a folder, or pass for a pattern or a part of a URL."""
    return name.isprintable() and name[:1] not in "._" and not any(it in name for it in "/\\*?[#%=")


def bad_name(name: str) -> QueryError:
    return QueryError(
        f"the name '{name}' becomes that of a folder, so it cannot begin with . or _, "
        "nor hold / \\ * ? [ # % ="
    )
