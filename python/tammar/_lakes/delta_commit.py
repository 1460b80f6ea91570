"""Commits the next entry of a Delta table's log.

deltalake replays the log and writes its checkpoints, but its commits can double rows. Its remove
actions lack the file's deletion vector, and spell a path anew, so that they can match no file. Nor
can it add columns, features or other partition columns in the commit that adds the files.
"""

import json
import time
from collections.abc import Iterable
from typing import Any

from tammar import _core
from tammar._lakes.store import Store

Action = dict[str, Any]

# What each version of the protocol has added, before features were named.
_WRITER_VERSIONS = {
    2: ["appendOnly", "invariants"],
    3: ["checkConstraints"],
    4: ["changeDataFeed", "generatedColumns"],
    5: ["columnMapping"],
    6: ["identityColumns"],
}
_LOCAL_TIME = "timestampNtz"

# What each operation calls the files added, the files removed and the bytes added.
_WRITE_METRIC_NAMES = ("numFiles", "numRemovedFiles", "numOutputBytes")
_METRIC_NAMES = {
    "MERGE": ("numTargetFilesAdded", "numTargetFilesRemoved", "numTargetBytesAdded"),
    **dict.fromkeys(
        ("UPDATE", "DELETE", "OPTIMIZE"), ("numAddedFiles", "numRemovedFiles", "numAddedBytes")
    ),
}


def millis_now() -> int:
    return time.time_ns() // 10**6


def commit(store: Store, table: str, version: int, actions: Iterable[Action]) -> bool:
    """Writes the log's entry. Returns False if another writer has committed that version."""
    lines = "".join(json.dumps(action, separators=(",", ":")) + "\n" for action in actions)
    return store.write(f"{table}/_delta_log/{version:020}.json", lines.encode())


def commit_info(
    operation: str, is_blind_append: bool, metrics: dict[str, str] | None = None
) -> Action:
    """Describes a commit. Spark's writers use `is_blind_append` to tell whether it conflicts."""
    info = {"timestamp": millis_now(), "operation": operation, "operationParameters": {}}
    if metrics:
        info["operationMetrics"] = metrics
    return {"commitInfo": info | {"isBlindAppend": is_blind_append, "engineInfo": "Tammar"}}


def operation_metrics(change: _core.LakeChange, removed_files: int) -> dict[str, str]:
    """Counts a commit's files, and the rows and bytes written, under Spark's names.

    The rows include those that were copied unchanged. A change does not tell how many rows were
    inserted, updated or deleted.
    """
    added = change.added
    names = _METRIC_NAMES.get(change.operation, _WRITE_METRIC_NAMES)
    counts = len(added), removed_files, sum(file.size for file in added)
    metrics = dict(zip(names, map(str, counts), strict=True))
    return metrics | {"numOutputRows": str(sum(file.rows or 0 for file in added))}


def protocol_actions(old: Any, has_local_time: bool) -> list[Action]:
    """Returns the action that sets or upgrades the protocol, if one is needed.

    `old` is deltalake's protocol, or None for a new table.
    """
    if not has_local_time:
        return [] if old else [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}]
    version = old.min_writer_version if old else 2
    writers = [
        it for number, names in _WRITER_VERSIONS.items() if number <= version for it in names
    ]
    if version >= 7:
        writers = old.writer_features or []
    readers = (old and old.reader_features) or []
    if old and old.min_reader_version == 2:
        readers = ["columnMapping"]
    if _LOCAL_TIME in writers:
        return []
    features = {
        "readerFeatures": [*readers, _LOCAL_TIME],
        "writerFeatures": [*writers, _LOCAL_TIME],
    }
    return [{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7} | features}]


def metadata_action(
    old: Any,
    table_id: str,
    fields: list[dict[str, Any]],
    keys: list[str],
    properties: dict[str, str],
) -> Action:
    """Returns the action that defines the table. `old` is deltalake's metadata, if there is any."""
    metadata = {
        "id": table_id,
        "name": old and old.name,
        "description": old and old.description,
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": keys,
        "configuration": properties,
        "createdTime": old.created_time if old else millis_now(),
    }
    return {"metaData": {key: value for key, value in metadata.items() if value is not None}}
