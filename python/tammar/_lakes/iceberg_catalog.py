"""Attaches an Iceberg catalog, or a folder of Iceberg tables."""

import re
from contextlib import AbstractContextManager, suppress
from typing import Any

from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import NoSuchNamespaceError
from pyiceberg.utils.config import Config

from tammar import _core
from tammar._errors import QueryError
from tammar._lakes import planning
from tammar._lakes.catalogs import FolderCatalog, LakeCatalog, bad_name, is_folder_name, spelling_of
from tammar._lakes.iceberg import IcebergTable
from tammar._lakes.iceberg_access import properties_of
from tammar._lakes.iceberg_views import PropertyViews
from tammar._lakes.table import LakeTable
from tammar._lakes.views import SchemaViews


def attach_iceberg(context: _core.Context, location: str, options: dict[str, Any]) -> LakeCatalog:
    """Opens the catalog. Options that Tammar does not know become PyIceberg's properties."""
    given = _core.s3_access(context, False)
    properties = {
        key: str(it).lower() if isinstance(it, bool) else str(it) for key, it in options.items()
    }
    location = re.sub("^postgres://", "postgresql://", location)
    name = properties.pop("catalog_name", "default")
    if "endpoint" in properties:
        properties |= {"type": "rest", "uri": properties.pop("endpoint"), "warehouse": location}
    elif location.startswith(("http://", "https://")):
        properties |= {"type": "rest", "uri": location}
    elif location.startswith(("sqlite:", "postgresql:", "postgresql+")):
        if "warehouse" in properties:
            properties["warehouse"] = planning.absolute(
                planning.table_location(properties["warehouse"])
            )
        properties = properties_of(given) | properties | {"type": "sql", "uri": location}
    elif location.lower() in Config().get_known_catalogs():
        name = location
    else:
        return FolderCatalog(context, location, options, IcebergTable.in_folder, "metadata")
    with planning.reported("the Iceberg catalog", given, properties, Config().config):
        catalog = load_catalog(name, **properties)
        if properties.get("type") == "sql" and "catalog_name" not in options:
            _check_hides_no_tables(catalog)
    return IcebergCatalog(catalog, given)


def _check_hides_no_tables(catalog: Any) -> None:
    """Refuses a wrong name for one of a database's catalogs, which would look empty."""
    with catalog.engine.connect() as connection:
        found = connection.exec_driver_sql("select distinct catalog_name from iceberg_tables")
        names = sorted(found.scalars())
    if names and catalog.name not in names:
        raise QueryError(f"the database holds the catalogs {names}; give one as CATALOG_NAME")


class IcebergCatalog(LakeCatalog):
    """A schema is a namespace. The levels of a nested one have dots between them."""

    def __init__(self, catalog: Any, given: _core.CloudAccess) -> None:
        self._catalog = catalog
        self._given = given

    def schemas(self) -> list[str]:
        with self._reported():
            return sorted({".".join(it).lower() for it in self._namespaces_below(())})

    def create_schema(self, schema: str) -> None:
        with self._reported("write"):
            self._catalog.create_namespace(self._namespace_of(_checked(schema)))

    def drop_schema(self, schema: str) -> None:
        nested = [it for it in self.schemas() if it.startswith(f"{schema}.")]
        if nested:
            raise QueryError(f"cannot drop a schema that holds the schema '{nested[0]}'")
        for table in self.tables(schema):
            self.drop(schema, table)
        # A SQL catalog's namespace may have gone with its last table.
        with self._reported("write"), suppress(NoSuchNamespaceError):
            self._catalog.drop_namespace(self._namespace_of(schema))

    def tables(self, schema: str) -> list[str]:
        with self._reported():
            return self._tables_in(self._namespace_of(schema))

    def drop(self, schema: str, table: str) -> None:
        with self._reported("write"):
            self._catalog.drop_table(self._identifier_of(schema, table))

    def rename(self, schema: str, table: str, new_name: str) -> None:
        with self._reported("write"):
            old = self._identifier_of(schema, table)
            self._catalog.rename_table(old, (*old[:-1], _checked(new_name)))

    def _locate(self, schema: str, table: str) -> LakeTable | None:
        if not is_folder_name(table):
            return None
        with self._reported():
            return IcebergTable.in_catalog(
                self._given, self._catalog, self._identifier_of(schema, table)
            )

    def _views_of(self, schema: str) -> SchemaViews:
        return PropertyViews(self._catalog, self._namespace_of(schema))

    def _reported(self, verb: str = "read") -> AbstractContextManager[None]:
        return planning.reported(
            "the Iceberg catalog", self._given, self._catalog.properties, verb=verb
        )

    def _namespaces_below(self, parent: tuple[str, ...]) -> list[tuple[str, ...]]:
        children = [it for it in self._children_of(parent) if len(it) > len(parent)]
        return children + [below for it in children for below in self._namespaces_below(it)]

    def _children_of(self, parent: tuple[str, ...]) -> list[tuple[str, ...]]:
        try:
            return list(self._catalog.list_namespaces(parent))
        except NoSuchNamespaceError:
            return []

    def _namespace_of(self, schema: str) -> tuple[str, ...]:
        namespace: tuple[str, ...] = ()
        for level in schema.split("."):
            namespace += (spelling_of(level, (it[-1] for it in self._children_of(namespace))),)
        return namespace

    def _tables_in(self, namespace: tuple[str, ...]) -> list[str]:
        try:
            return sorted(it[-1] for it in self._catalog.list_tables(namespace))
        except NoSuchNamespaceError:
            return []

    def _identifier_of(self, schema: str, table: str) -> tuple[str, ...]:
        namespace = self._namespace_of(schema)
        return *namespace, spelling_of(table, self._tables_in(namespace))


def _checked(name: str) -> str:
    if not is_folder_name(name):
        raise bad_name(name)
    return name
