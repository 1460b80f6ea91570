"""Guards the folders of tables and schemas. Dropping one deletes it, so it holds nothing else."""

from collections.abc import Container, Iterator

from tammar._errors import FileError
from tammar._lakes.store import OWN_PREFIX, Store

SCHEMA_MARKER = f"{OWN_PREFIX}schema"
"""The file that keeps the folder of a schema without tables in existence, in a cloud too."""

_DATA_PREFIX = "lake-"
_LOG_ENDINGS = (".json", ".json.gz", ".avro", ".parquet", ".crc", ".text", "_last_checkpoint")


def check_is_free(store: Store, folder: str, log_folder: str) -> None:
    """Checks that a new table can have the folder.

    It may hold the files of a first commit that was cut short, or that another writer is making.
    """
    for path in _foreign_files(store, folder):
        is_log = path.rpartition("/")[0] == f"{folder}/{log_folder}" and path.endswith(_LOG_ENDINGS)
        if not is_log:
            raise FileError(f"cannot make a table where there are other files: '{path}'")


def check_holds_only(store: Store, folder: str, own: Container[str]) -> None:
    """Checks that a schema can be dropped. `own` has the folders of its tables and views."""
    for path in _foreign_files(store, folder, own):
        if path != f"{folder}/{SCHEMA_MARKER}":
            raise FileError(f"cannot drop a schema that holds other files: '{path}'")


def _foreign_files(store: Store, folder: str, skipped: Container[str] = ()) -> Iterator[str]:
    """Yields all files but the engine's data files and drafts, and hidden ones like checksums."""
    for name in store.times(folder):
        if name == SCHEMA_MARKER or not name.startswith((_DATA_PREFIX, ".")):
            yield f"{folder}/{name}"
    for name in store.folders(folder):
        if name not in skipped and not name.startswith(OWN_PREFIX):
            yield from _foreign_files(store, f"{folder}/{name}")
