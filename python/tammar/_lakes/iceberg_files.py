"""Finds, opens and commits an Iceberg table's metadata through a Store."""

import gzip
import io
import re
from contextlib import suppress
from typing import Any, NoReturn

from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table import CommitTableResponse, Table
from pyiceberg.table.metadata import TableMetadataUtil
from pyiceberg.table.update import update_table_metadata

from tammar._errors import FileError
from tammar._lakes.planning import is_same_place
from tammar._lakes.store import Store

_ENDINGS = (".gz.metadata.json", ".metadata.json", ".metadata.json.gz")
_NUMBERED = re.compile(rf"v(\d+)({'|'.join(map(re.escape, _ENDINGS))})")
_GZIP_MAGIC = b"\x1f\x8b"
_HINT = "version-hint.text"


class StoreFiles:
    """As much of PyIceberg's FileIO as its manifests need.

    So they are read and written with the same keys, retries and payer as the data files.
    """

    def __init__(self, store: Store) -> None:
        self.properties: dict[str, str] = {}
        self._store = store

    def new_input(self, location: str) -> "_File":
        return _File(self._store, location)

    new_output = new_input

    def delete(self, location: str) -> None:
        self._store.delete(location)


class _File:
    def __init__(self, store: Store, location: str) -> None:
        self.location = location
        self._store = store
        self._size = 0

    def __len__(self) -> int:
        """Returns the number of bytes that were written."""
        return self._size

    def open(self, seekable: bool = True) -> io.BytesIO:
        return io.BytesIO(self._store.read(self.location))

    def create(self, overwrite: bool = False) -> io.BytesIO:
        file = self

        class Output(io.BytesIO):
            def close(self) -> None:
                if not self.closed:
                    content = self.getvalue()
                    super().close()
                    file._size = len(content)
                    file._store.write(file.location, content, replaces=True)

        return Output()


class FolderCommits(NoopCatalog):  # type: ignore[misc]
    """Commits the successor of one version of a table that has no catalog.

    As in Iceberg's Hadoop catalog, whoever makes the file of the next number has committed.
    """

    def __init__(self, store: Store, metadata: Any, folder: str, number: int) -> None:
        """`number` is 0 for a table that does not exist yet."""
        super().__init__("folder")
        self._store = store
        self._metadata = metadata
        self._folder = f"{folder}/metadata"
        self._number = number

    def commit_table(self, table: Any, requirements: Any, updates: Any) -> Any:
        previous = table.metadata_location if self._number else None
        metadata = update_table_metadata(self._metadata, updates, metadata_location=previous)
        number = self._number + 1
        # Two writers that spelled the name differently could both win.
        is_gzipped = metadata.properties.get("write.metadata.compression-codec") == "gzip"
        location = f"{self._folder}/v{number}{_ENDINGS[0 if is_gzipped else 1]}"
        content = metadata.model_dump_json().encode()
        is_written = self._store.write(location, gzip.compress(content) if is_gzipped else content)
        if not is_written:
            raise CommitFailedException(f"version {number} exists")
        self._store.write(f"{self._folder}/{_HINT}", str(number).encode(), replaces=True)
        return CommitTableResponse(metadata=metadata, metadata_location=location)


def new_table(store: Store, folder: str, metadata: Any) -> Any:
    commits = FolderCommits(store, metadata, folder, 0)
    return Table(("folder", folder), metadata, "", StoreFiles(store), commits)


def has_metadata(store: Store, folder: str) -> bool:
    return any(name.endswith(_ENDINGS) for name in store.times(f"{folder}/metadata"))


def names_metadata(location: str) -> bool:
    return location.endswith(_ENDINGS)


def load_table(store: Store, location: str, description: str) -> Any:
    """Loads PyIceberg's table from `location`, which is a metadata file or the table's folder.

    Its catalog is a FolderCommits only if the folder is the one place where the table is committed.
    """
    file = location
    if not names_metadata(location):
        folder = f"{location}/metadata"
        file = f"{folder}/{_current_metadata(store, folder, description)}"
    content = store.read(file)
    if content.startswith(_GZIP_MAGIC):
        content = gzip.decompress(content)
    metadata = TableMetadataUtil.parse_raw(content.decode())
    catalog = NoopCatalog("folder")
    numbered = _NUMBERED.fullmatch(file.rpartition("/")[2])
    if numbered and is_same_place(metadata.location, location):
        catalog = FolderCommits(store, metadata, location, int(numbered[1]))
    return Table(("folder", location), metadata, file, StoreFiles(store), catalog)


def _current_metadata(store: Store, folder: str, description: str) -> str:
    """Returns the name of the current metadata file.

    A table without a catalog commits by renaming a file to vN, and writes the hint afterwards. So
    the highest N counts, whatever number the hint has. A file of another name may be that of a
    commit which failed, and counts only if the hint names it.
    """
    hint = ""
    # The hint is read first. Otherwise a writer could move it past the files that were listed.
    with suppress(FileNotFoundError, NotADirectoryError):
        hint = store.read(f"{folder}/{_HINT}").decode(errors="replace").strip()
    names = store.times(folder)
    named = [name for name in (hint, *(hint + it for it in _ENDINGS)) if name in names]
    if hint and named and not _NUMBERED.fullmatch(named[0]):
        return named[0]
    matches = filter(None, map(_NUMBERED.fullmatch, names))
    numbered = [(int(match[1]), match[0]) for match in matches]
    if not numbered:
        _fail(description, f"no metadata/{_HINT} leads to its current version")
    version, name = max(numbered)
    if hint.isdecimal() and int(hint) > version:
        _fail(description, f"metadata/{_HINT} names version {hint}, whose file is missing")
    return name


def _fail(description: str, problem: str) -> NoReturn:
    raise FileError(
        f"cannot read {description}: {problem}; give the path of a .metadata.json file, or the "
        "table from its catalog"
    )
