"""Makes and changes the schemas and partition specs of Iceberg tables."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import count
from typing import Any

import pyarrow as pa
from pyiceberg import types
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.partitioning import PARTITION_FIELD_ID_START, PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import parse_transform

from tammar._errors import QueryError
from tammar._lakes.columns import storable
from tammar._lakes.table import Definition

_PRIMITIVES = [
    (pa.bool_(), types.BooleanType()),
    (pa.int32(), types.IntegerType()),
    (pa.int64(), types.LongType()),
    (pa.float32(), types.FloatType()),
    (pa.float64(), types.DoubleType()),
    (pa.string(), types.StringType()),
    (pa.binary(), types.BinaryType()),
    (pa.uuid(), types.UUIDType()),
    (pa.date32(), types.DateType()),
    (pa.time64("us"), types.TimeType()),
    (pa.timestamp("us"), types.TimestampType()),
    (pa.timestamp("us", "UTC"), types.TimestamptzType()),
]
_TRANSFORM = re.compile(
    r"(?P<time>year|month|day|hour)s?\s*\((?P<moment>.+)\)"
    r"|(?P<name>bucket|truncate)\s*\(\s*(?P<size>[1-9]\d{0,8})\s*,(?P<column>.+)\)",
    re.IGNORECASE,
)


def schema_of(columns: pa.Schema) -> Any:
    return Schema(*_fields_of(storable(columns, "Iceberg"), count(1)))


def spec_of(schema: Any, partition_by: Sequence[str]) -> Any:
    fields = []
    for number, text in enumerate(partition_by, PARTITION_FIELD_ID_START):
        source, transform = _parse_partition(schema, text)
        name = source.name
        if str(transform) != "identity":
            name += "_" + str(transform).replace("[", "_").rstrip("]")  # As in "id_bucket_16".
        fields.append(PartitionField(source.field_id, number, transform, name))
    if len({field.name for field in fields}) < len(fields):
        raise QueryError(f"the partitions {', '.join(partition_by)} name one twice")
    return PartitionSpec(*fields)


def partition_texts(schema: Any, spec: Any) -> list[str]:
    """Returns the partitions in the form that `spec_of` takes."""
    texts = []
    for field in spec.fields:
        name, _, size = str(field.transform).removesuffix("]").partition("[")
        if name == "void":
            continue
        column = schema.find_column_name(field.source_id)
        arguments = f"{size}, {column}" if size else column
        texts.append(column if name == "identity" else f"{name}({arguments})")
    return texts


def add_columns(transaction: Any, columns: pa.Schema) -> None:
    _check_names_no_partition(transaction.table_metadata, columns.names)
    with transaction.update_schema() as update:
        for field in schema_of(columns).fields:
            update.add_column((field.name,), field.field_type)


def redefine(transaction: Any, definition: Definition) -> None:
    """Redefines a table whose rows all go. A column that keeps its name and type keeps its id."""
    wanted = schema_of(definition.columns)
    spec = spec_of(wanted, definition.partition_by)
    old = transaction.table_metadata
    shapes = {field.name: _shape_of(field) for field in wanted.fields}
    gone = [it for it in old.schema().fields if shapes.get(it.name) != _shape_of(it)]
    kept = {it.name for it in old.schema().fields if it not in gone}
    keeps_spec = partition_texts(old.schema(), old.spec()) == partition_texts(wanted, spec) and all(
        wanted.find_column_name(field.source_id) in kept for field in spec.fields
    )
    _check_names_no_partition(old, shapes.keys() - kept)
    if old.format_version == 1:
        _check_keeps_partition_sources(old, kept)
    with transaction.update_spec() as update:
        for field in () if keeps_spec else old.spec().fields:
            update.remove_field(field.name)
    with transaction.update_schema(allow_incompatible_changes=True) as update:
        if gone:
            update.set_identifier_fields()
        for field in gone:
            update.delete_column((field.name,))
    with transaction.update_schema(allow_incompatible_changes=True) as update:
        for field in wanted.fields:
            if field.name not in kept:
                update.add_column((field.name,), field.field_type, required=field.required)
    with transaction.update_schema() as update:
        for field in reversed(wanted.fields):
            update.move_first((field.name,))
    with transaction.update_spec() as update:
        for field in () if keeps_spec else spec.fields:
            update.add_field(wanted.find_column_name(field.source_id), field.transform, field.name)


def _check_keeps_partition_sources(metadata: Any, kept: Container[str]) -> None:
    for field in metadata.spec().fields:
        source = str(metadata.schema().find_column_name(field.source_id))
        if source not in kept and source.partition(".")[0] not in kept:
            raise QueryError(
                f"a table of format version 1 cannot lose or change the column '{source}', which "
                "has partitioned it; drop the table, and make it again"
            )


def _check_names_no_partition(metadata: Any, new_columns: Container[str]) -> None:
    for spec in metadata.partition_specs:
        for field in spec.fields:
            if field.name in new_columns:
                raise QueryError(
                    f"'{field.name}' has named a partition of the table, so no new column, nor one "
                    "of another type, can have this name; drop the table, and make it again"
                )


def _shape_of(field: Any) -> tuple[bool, pa.DataType]:
    return field.required, schema_to_pyarrow(field.field_type, include_field_ids=False)


def _fields_of(fields: Any, ids: Iterator[int]) -> list[Any]:
    return [
        types.NestedField(next(ids), it.name, _type_of(it.type, ids), required=not it.nullable)
        for it in fields
    ]


def _type_of(kind: pa.DataType, ids: Iterator[int]) -> Any:
    if pa.types.is_struct(kind):
        return types.StructType(*_fields_of(kind, ids))
    if pa.types.is_map(kind):
        key, value = _type_of(kind.key_type, ids), _type_of(kind.item_type, ids)
        return types.MapType(next(ids), key, next(ids), value, value_required=False)
    if pa.types.is_list(kind):
        return types.ListType(next(ids), _type_of(kind.value_type, ids), element_required=False)
    if pa.types.is_decimal(kind):
        return types.DecimalType(kind.precision, kind.scale)
    return next(own for arrow, own in _PRIMITIVES if arrow == kind)


def _parse_partition(schema: Any, text: str) -> tuple[Any, Any]:
    """Returns the source column and the transform."""
    columns = {field.name.lower(): field for field in schema.fields}
    column, transform = text, "identity"
    call = _TRANSFORM.fullmatch(text)
    if call and text.lower() not in columns:
        column = (call["moment"] or call["column"]).strip()
        transform = (call["time"] or f"{call['name']}[{call['size']}]").lower()
    if column.lower() not in columns:
        raise QueryError(
            f"the partition '{text}' is neither a column nor one of year(column), month(column), "
            "day(column), hour(column), bucket(N, column) and truncate(N, column)"
        )
    source, parsed = columns[column.lower()], parse_transform(transform)
    if not parsed.can_transform(source.field_type):
        raise QueryError(
            f"cannot partition by '{text}', as the column is of type {source.field_type}"
        )
    return source, parsed
