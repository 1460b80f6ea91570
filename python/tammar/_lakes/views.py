"""Where the views of an attached database are kept: docs/lakes.md has the format."""

import json
from abc import ABC, abstractmethod
from typing import Any

from tammar import _core
from tammar._errors import DataError
from tammar._lakes.store import Store

VIEWS_FOLDER = "_tammar_views"
_FORMAT_VERSION = 1


def encode(view: _core.StoredView) -> str:
    """Returns the view's definition as JSON, in ASCII."""
    fields = {"sql": view.sql, "columns": view.columns, "database": view.database}
    return json.dumps({"version": _FORMAT_VERSION, **fields})


def decode(text: str, name: str) -> _core.StoredView:
    """Parses a definition. It ignores what follows the JSON object: see PropertyViews."""
    fields: Any = None
    try:
        fields, _ = json.JSONDecoder().raw_decode(text)
        if fields["version"] == _FORMAT_VERSION:
            return _core.StoredView(fields["sql"], fields["columns"], fields["database"])
    except (ValueError, KeyError, TypeError):
        raise DataError(f"cannot read the view '{name}': its definition is damaged") from None
    raise DataError(
        f"cannot read the view '{name}': it has format version {fields['version']!r}, and this "
        f"Tammar knows version {_FORMAT_VERSION}"
    )


class SchemaViews(ABC):
    """The texts of one schema's views. Names are spelled as they are stored."""

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def read(self, name: str) -> str | None: ...

    @abstractmethod
    def write(self, name: str, text: str, replaces: bool) -> bool:
        """Stores a view. Returns False if the name is taken, unless it `replaces` that."""

    @abstractmethod
    def delete(self, name: str) -> None: ...


class FolderViews(SchemaViews):
    def __init__(self, store: Store, schema_folder: str) -> None:
        self._store = store
        self._folder = f"{schema_folder}/{VIEWS_FOLDER}"

    def names(self) -> list[str]:
        files = self._store.times(self._folder)
        return [it.removesuffix(".json") for it in files if it.endswith(".json")]

    def read(self, name: str) -> str | None:
        try:
            return self._store.read(self._file_of(name)).decode(errors="replace")
        except FileNotFoundError:
            return None

    def write(self, name: str, text: str, replaces: bool) -> bool:
        return self._store.write(self._file_of(name), text.encode(), replaces)

    def delete(self, name: str) -> None:
        self._store.delete(self._file_of(name))

    def _file_of(self, name: str) -> str:
        return f"{self._folder}/{name}.json"
