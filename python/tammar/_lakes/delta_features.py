"""Finds what a Delta table demands of its writers that Tammar does not do."""

import json
from collections.abc import Iterator
from typing import Any

from tammar import _core
from tammar._lakes.delta_schema import all_fields

# Each is either honoured, or has no effect unless one of the checks below finds it in use.
_WRITER_FEATURES = {
    "allowColumnDefaults",
    "appendOnly",
    "changeDataFeed",
    "checkConstraints",
    "columnMapping",
    "deletionVectors",
    "domainMetadata",
    "generatedColumns",
    "identityColumns",
    "invariants",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
}
_COLUMN_RULES = {
    "delta.invariants": "an invariant",
    "delta.generationExpression": "a generation expression",
    "delta.identity.start": "an identity",
    "CURRENT_DEFAULT": "a default",
    "__CHAR_VARCHAR_TYPE_STRING": "a greatest length",
}


def unhonoured(table: Any, change: _core.LakeChange | None) -> Iterator[str]:
    """Yields each feature of deltalake's `table` that the change would violate.

    Without a `change`, only the table's columns are to change.
    """
    if table.protocol().min_writer_version > 7:
        yield f"the writer version {table.protocol().min_writer_version}"
    for feature in sorted(set(table.protocol().writer_features or ()) - _WRITER_FEATURES):
        yield f"the writer feature {feature}"
    if change and change.reads == _core.LakeReads.removed_files:
        return  # Compaction changes no row.
    properties = table.metadata().configuration
    for key in sorted(properties):
        if key.startswith("delta.constraints."):
            yield f"the check constraint '{key.removeprefix('delta.constraints.')}'"
    for field in all_fields(json.loads(table.schema().to_json())["fields"]):
        for key, rule in _COLUMN_RULES.items():
            if key in field["metadata"]:
                yield f"{rule} for the column '{field['name']}'"
    # Without change files, a feed's readers would take each rewritten row for a changed one.
    if (
        change
        and change.removed
        and properties.get("delta.enableChangeDataFeed", "").lower() == "true"
    ):
        yield "a change data feed (delta.enableChangeDataFeed)"
