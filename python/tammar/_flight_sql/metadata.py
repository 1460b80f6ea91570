"""Answers the commands that ask about tables, from the client's own information_schema."""

import pyarrow as pa

from tammar import _core
from tammar._conversion.literals import parameters
from tammar._conversion.quoting import quote_name
from tammar._errors import DatabaseError
from tammar._flight_sql import capabilities
from tammar._flight_sql.admission import Permit
from tammar._flight_sql.messages import Message, name_of
from tammar._flight_sql.plain_types import plain_schema
from tammar._flight_sql.statements import Client
from tammar._flight_sql.statuses import CallError


def _text(name: str, nullable: bool = False) -> pa.Field:
    return pa.field(name, pa.string(), nullable)


def _column_of_table(prefix: str) -> list[pa.Field]:
    return [
        _text(f"{prefix}catalog_name", nullable=True),
        _text(f"{prefix}db_schema_name", nullable=True),
        _text(f"{prefix}table_name"),
        _text(f"{prefix}column_name"),
    ]


_KEY_SEQUENCE = pa.field("key_sequence", pa.int32(), nullable=False)
_PRIMARY_KEYS = pa.schema([*_column_of_table(""), _text("key_name", nullable=True), _KEY_SEQUENCE])
_FOREIGN_KEYS = pa.schema(
    [
        *_column_of_table("pk_"),
        *_column_of_table("fk_"),
        _KEY_SEQUENCE,
        *(_text(name, nullable=True) for name in ("fk_key_name", "pk_key_name")),
        *(pa.field(name, pa.uint8(), nullable=False) for name in ("update_rule", "delete_rule")),
    ]
)
_CATALOGS = pa.schema([_text("catalog_name")])
_SCHEMAS = pa.schema([_text("catalog_name", nullable=True), _text("db_schema_name")])
_TABLE_TYPES = pa.schema([_text("table_type")])
_TABLES = pa.schema([*_column_of_table("")[:3], *_TABLE_TYPES])
_TABLE_SCHEMA = pa.field("table_schema", pa.binary(), nullable=False)

_SCHEMAS_SQL = r"""
    select catalog_name, schema_name as db_schema_name from information_schema.schemata
    where catalog_name = coalesce($catalog, catalog_name)
        and schema_name like coalesce($schema_pattern, '%') escape '\'
    order by all"""
_TABLES_SQL = r"""
    from (
        select table_catalog as catalog_name, table_schema as db_schema_name, table_name,
            if(table_type = 'VIEW', 'VIEW', 'TABLE') as table_type
        from information_schema.tables)
    where catalog_name = coalesce($catalog, catalog_name)
        and db_schema_name like coalesce($schema_pattern, '%') escape '\'
        and table_name like coalesce($table_pattern, '%') escape '\'
        and list_contains($types, table_type)
    order by all"""


def answer(client: Client, command: Message, permit: Permit, is_writable: bool) -> pa.Table:
    def select(text: str, schema: pa.Schema, **values: object) -> pa.Table:
        return client.native.run(text, parameters(values), permit).collect().cast(schema)

    def filters(*names: str) -> dict[str, str | None]:
        return {it: getattr(command, it) if command.HasField(it) else None for it in names}

    match name_of(command):
        case "CommandGetSqlInfo":
            return capabilities.sql_info(command.info, is_writable)
        case "CommandGetXdbcTypeInfo":
            return capabilities.type_info(filters("data_type")["data_type"])
        case "CommandGetCatalogs":
            text = "select distinct catalog_name from information_schema.schemata order by all"
            return select(text, _CATALOGS)
        case "CommandGetDbSchemas":
            return select(_SCHEMAS_SQL, _SCHEMAS, **filters("catalog", "schema_pattern"))
        case "CommandGetTableTypes":
            return pa.table([["TABLE", "VIEW"]], schema=_TABLE_TYPES)
        case "CommandGetTables":
            wanted = filters("catalog", "schema_pattern", "table_pattern")
            types = list(command.table_types) or ["TABLE", "VIEW"]
            tables = select(_TABLES_SQL, _TABLES, **wanted, types=types)
            return _with_schemas(client, tables, permit) if command.include_schema else tables
        case "CommandGetPrimaryKeys":
            return _PRIMARY_KEYS.empty_table()
        case "CommandGetExportedKeys" | "CommandGetImportedKeys" | "CommandGetCrossReference":
            return _FOREIGN_KEYS.empty_table()
        case other:
            raise CallError("INVALID_ARGUMENT", f"a {other} gives no rows")


def current_schema(client: Client, permit: Permit) -> dict[str, str]:
    """Returns the catalog and the schema in which the client's bare names are looked up."""
    rows = client.native.run("select current_setting('search_path')", {}, permit)
    (current,) = rows.collect()[0].to_pylist()
    catalog, is_attached, schema = current.partition(".")
    if is_attached:
        return {"catalog": catalog, "schema": schema}
    return {"catalog": "memory", "schema": current}


def _with_schemas(client: Client, tables: pa.Table, permit: Permit) -> pa.Table:
    paths = zip(*(column.to_pylist() for column in tables.columns[:3]), strict=True)
    schemas = [_schema_of(client, path, permit).serialize().to_pybytes() for path in paths]
    return tables.append_column(_TABLE_SCHEMA, pa.array(schemas, pa.binary()))


def _schema_of(client: Client, path: tuple[str, ...], permit: Permit) -> pa.Schema:
    """Returns a table's columns. As in information_schema, a view whose tables are gone has
    none.
    """
    try:
        rows = client.native.run(f"from {'.'.join(map(quote_name, path))}", {}, permit)
    except DatabaseError:
        return pa.schema([])
    return pa.schema(map(_described, plain_schema(rows.schema()), _core.sql_type_names(rows)))


def _described(field: pa.Field, sql_type: str) -> pa.Field:
    """Adds the metadata in which JDBC's driver looks for a column's type name and digits."""
    notes = {"TYPE_NAME": sql_type}
    if pa.types.is_decimal(field.type):
        notes = {
            "TYPE_NAME": "DECIMAL",
            "PRECISION": field.type.precision,
            "SCALE": field.type.scale,
        }
    added = {f"ARROW:FLIGHT:SQL:{key}": str(value) for key, value in notes.items()}
    return field.with_metadata({**(field.metadata or {}), **added})
