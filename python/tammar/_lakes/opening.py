"""Opens the tables that a user names, to read or to write them."""

from datetime import datetime
from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import QueryError
from tammar._lakes import planning
from tammar._lakes.catalogs import FolderCatalog, LakeCatalog
from tammar._lakes.columns import column_named
from tammar._lakes.table import Definition, LakeTable


def attach(context: _core.Context, location: str, options: dict[str, Any]) -> LakeCatalog:
    """Implements SQL's ATTACH. The engine calls it."""
    kind = str(options.pop("type", "")).lower()
    if kind not in ("delta", "iceberg"):
        raise QueryError("ATTACH needs (TYPE delta) or (TYPE iceberg)")
    planning.require("deltalake" if kind == "delta" else "pyiceberg", kind)
    if kind == "iceberg":
        from tammar._lakes.iceberg_catalog import attach_iceberg

        return attach_iceberg(context, location, options)
    from tammar._lakes.delta import DeltaTable

    return FolderCatalog(context, location, options, DeltaTable, "_delta_log")


def delta_table(context: _core.Context, table: object) -> LakeTable:
    """Returns a handle to the table's location, which has no version yet."""
    planning.require("deltalake", "delta")
    from tammar._lakes.delta import DeltaTable

    return DeltaTable(*_located(context, table))


def iceberg_table(context: _core.Context, table: Any, catalog: object) -> LakeTable:
    """Returns a handle to the table, which has no version yet unless `table` is PyIceberg's."""
    planning.require("pyiceberg", "iceberg")
    from pyiceberg.catalog import Catalog, load_catalog
    from pyiceberg.table import Table
    from pyiceberg.utils.config import Config

    from tammar._lakes.iceberg import IcebergTable

    given = _core.s3_access(context, False)
    if catalog is not None:
        name = arguments.text(table, "a table's name")
        if not isinstance(catalog, Catalog):
            with planning.reported(f"Iceberg table '{name}'", given, Config().config):
                catalog = load_catalog(arguments.text(catalog, "catalog"))
        return IcebergTable.in_catalog(given, catalog, name)
    if isinstance(table, Table):
        return IcebergTable.in_catalog(given, table.catalog, table.name()).holding(table)
    return IcebergTable.in_folder(*_located(context, table))


def _located(context: _core.Context, table: object) -> tuple[_core.CloudAccess, str]:
    location = planning.table_location(table)
    return _core.s3_access(context, planning.is_remote(location)), location


def delta_version(context: _core.Context, table: object, version: object) -> LakeTable:
    target = delta_table(context, table)
    if version is None:
        return target.newest()
    return target.at_version(
        version if isinstance(version, datetime) else arguments.count(version, "version")
    )


def iceberg_version(
    context: _core.Context, table: Any, snapshot: object, catalog: object
) -> LakeTable:
    if snapshot is not None and not isinstance(snapshot, str | datetime):
        snapshot = arguments.count(snapshot, "snapshot", least=-(2**63))
    target = iceberg_table(context, table, catalog)
    opened = target if target.exists else target.newest()
    return opened if snapshot is None else opened.at_version(snapshot)


def for_writing(
    target: LakeTable,
    columns: pa.Schema | None,
    mode: _core.WriteMode,
    partition_by: list[str] | None,
    schema_mode: object,
) -> LakeTable:
    """Returns the table as it must be to take rows with `columns`, which is None if unknown."""
    if schema_mode is not None:
        arguments.choice(schema_mode, ("merge", "overwrite"), "schema_mode")
    if schema_mode == "overwrite" and mode != _core.WriteMode.overwrite:
        raise QueryError('schema_mode="overwrite" needs mode="overwrite"')

    def known_columns() -> pa.Schema:
        if columns is None:
            raise QueryError(
                f"the columns of {target.description} need types; give the function's new_schema "
                "as an Arrow schema, or write what compute() gives"
            )
        return columns

    def prepare(table: LakeTable) -> LakeTable:
        if not table.exists or schema_mode == "overwrite":
            kept = table.partition_by if table.exists else []
            return table.redefined(
                Definition(known_columns(), kept if partition_by is None else partition_by)
            )
        if partition_by is not None and table.spelled(partition_by) != table.partition_by:
            raise QueryError(
                f"{table.description} is partitioned by {table.partition_by}, not by {partition_by}"
            )
        if schema_mode is None:
            return table
        added = [it for it in known_columns() if column_named(table.schema, it.name) is None]
        return table.widened(pa.schema(added)) if added else table

    return target.prepared(prepare)
