"""Reads when the versions of a Delta table were committed, and which files they removed.

deltalake's own search goes by the times of the log's files, which a copy of the table resets, and
its history numbers commits wrongly once one of them has no `commitInfo`.
"""

import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

from tammar._errors import QueryError
from tammar._lakes.store import Store

_COMMIT_NAME = re.compile(r"\d{20}\.json")
_EPOCH = datetime.fromtimestamp(0, UTC)
_READS_AT_ONCE = 32


def version_at(store: Store, table: str, moment: datetime, description: str) -> int | None:
    """Returns the version before the first commit later than `moment`, or None without commits.

    So, as in Spark, a writer whose clock is behind does not bring the commits before it forward.
    """
    wanted = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    found = None
    for version, millis, _ in commits(store, table):
        time = _EPOCH + timedelta(milliseconds=millis)
        if time > wanted and found is None:
            raise QueryError(
                f"{description} has no version as of {wanted}; its oldest is of {time}"
            )
        if time > wanted:
            break
        found = version
    return found


def commits(store: Store, table: str) -> Iterator[tuple[int, int, str | None]]:
    """Yields each version, its time in milliseconds and its operation, the oldest first."""
    log = f"{table.rstrip('/')}/_delta_log"
    file_times = store.times(log)

    def describe(name: str) -> tuple[int, int, str | None]:
        info = _commit_info(store.read(f"{log}/{name}"))
        stated = info.get("inCommitTimestamp") or info.get("timestamp")
        millis = stated if stated and isinstance(stated, int) else file_times[name] // 10**6
        return int(name.removesuffix(".json")), millis, info.get("operation")

    threads = ThreadPoolExecutor(_READS_AT_ONCE)
    try:
        yield from threads.map(describe, sorted(filter(_COMMIT_NAME.fullmatch, file_times)))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def files_removed_by(store: Store, table: str, millis: int) -> set[str]:
    """Returns the files that were removed by that time, and that no later version has."""
    removed: set[str] = set()
    is_past = True
    for version, time, _ in commits(store, table):
        is_past = is_past and time <= millis
        commit = store.read(f"{table}/_delta_log/{version:020}.json")
        actions = [json.loads(line) for line in commit.splitlines() if line.strip()]
        if is_past:
            removed |= _paths_in(actions, "remove")
        # A file comes back when it gets a deletion vector, or when a version is restored.
        removed -= _paths_in(actions, "add")
    return removed


def _paths_in(actions: list[dict[str, Any]], kind: str) -> set[str]:
    return {unquote(action[kind]["path"]) for action in actions if action.get(kind)}


def _commit_info(commit: bytes) -> dict[str, Any]:
    for line in commit.splitlines():
        info = json.loads(line).get("commitInfo") if b'"commitInfo"' in line else None
        if isinstance(info, dict):
            return info
    return {}
