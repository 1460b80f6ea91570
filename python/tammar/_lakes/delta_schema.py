"""A Delta table's columns, as the fields of its schema's JSON."""

import json
from collections.abc import Iterator
from typing import Any

import deltalake
import pyarrow as pa

from tammar._lakes.columns import storable

Field = dict[str, Any]

_ID = "delta.columnMapping.id"
_PHYSICAL_NAME = "delta.columnMapping.physicalName"


def fields_of(columns: pa.Schema) -> list[Field]:
    schema = deltalake.Schema.from_arrow(storable(columns, "Delta"))
    return list(json.loads(schema.to_json())["fields"])


def to_arrow(fields: list[Field]) -> pa.Schema:
    text = json.dumps({"type": "struct", "fields": fields})
    return pa.schema(deltalake.Schema.from_json(text).to_arrow())


def all_fields(fields: list[Field]) -> Iterator[Field]:
    """Yields the fields, and those of the structs in them at any depth."""

    def inside(kind: Any) -> Iterator[Field]:
        if isinstance(kind, dict):
            yield from all_fields(kind.get("fields", []))
            for part in ("elementType", "keyType", "valueType"):
                yield from inside(kind.get(part))

    for field in fields:
        yield field
        yield from inside(field["type"])


def map_columns(fields: list[Field], last_id: int, table_id: str) -> int:
    """Gives new fields what column mapping needs. Returns the last id that is now used."""
    for field in all_fields(fields):
        last_id += 1
        field["metadata"] |= {_ID: last_id, _PHYSICAL_NAME: f"col-{table_id}-{last_id}"}
    return last_id


def physical_name(field: Field, mapping: str) -> str:
    """Returns the name that the field has in the files and in the log's actions."""
    return str(field["name"] if mapping == "none" else field["metadata"][_PHYSICAL_NAME])


def has_local_time(kind: pa.DataType) -> bool:
    members = (kind.field(i).type for i in range(kind.num_fields))
    return kind == pa.timestamp("us") or any(map(has_local_time, members))


def stored_field(field: Field, arrow: pa.Field, mapping: str) -> pa.Field:
    """Returns `arrow`, which is the same field in Arrow's form, as the data files have it."""

    def stored(kind: Any, member: pa.Field) -> pa.Field:
        own = member.type
        if isinstance(kind, str):
            return member
        if kind["type"] == "struct":
            pairs = zip(kind["fields"], own, strict=True)
            return member.with_type(pa.struct(stored_field(*pair, mapping) for pair in pairs))
        if kind["type"] == "array":
            return member.with_type(pa.list_(stored(kind["elementType"], own.value_field)))
        parts = stored(kind["keyType"], own.key_field), stored(kind["valueType"], own.item_field)
        return member.with_type(pa.map_(*parts))

    named = stored(field["type"], arrow).with_name(physical_name(field, mapping)).remove_metadata()
    if mapping == "none":
        return named
    return named.with_metadata({"PARQUET:field_id": str(field["metadata"][_ID])})
