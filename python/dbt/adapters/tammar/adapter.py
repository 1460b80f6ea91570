"""What dbt and the macros ask of the warehouse."""

from collections.abc import Iterable
from typing import Any, ClassVar

import agate
import pyarrow as pa
from dbt.adapters.base import ConstraintSupport, available
from dbt.adapters.sql import SQLAdapter
from dbt_common.clients.agate_helper import merge_tables, table_from_data_flat
from dbt_common.contracts.constraints import ConstraintType
from dbt_common.contracts.metadata import CatalogTable, ColumnMetadata, TableMetadata
from dbt_common.exceptions import DbtDatabaseError

from dbt.adapters.tammar import seeds
from dbt.adapters.tammar.column import TammarColumn
from dbt.adapters.tammar.connections import TammarConnectionManager
from dbt.adapters.tammar.relation import TammarRelation
from tammar._lakes.columns import storable


class TammarAdapter(SQLAdapter):
    ConnectionManager = TammarConnectionManager
    Relation = TammarRelation
    Column = TammarColumn

    CONSTRAINT_SUPPORT: ClassVar = dict.fromkeys(
        ConstraintType, ConstraintSupport.NOT_SUPPORTED
    ) | {ConstraintType.not_null: ConstraintSupport.ENFORCED}

    @classmethod
    def date_function(cls) -> str:
        return "now()"

    @classmethod
    def convert_number_type(cls, agate_table: agate.Table, col_idx: int) -> str:
        return seeds.number_type(agate_table.columns[col_idx])

    convert_integer_type = convert_number_type

    def valid_incremental_strategies(self) -> list[str]:
        return ["append", "delete+insert", "merge", "microbatch"]

    @available.parse_list
    def get_columns_in_relation(self, relation: TammarRelation) -> list[TammarColumn]:
        """Returns the columns. As dbt expects, a missing table has none."""
        try:
            _, described = self.execute(f"describe select * from {relation.render()}", fetch=True)
        except DbtDatabaseError:
            if self._is_missing(relation):
                return []
            raise
        return [TammarColumn.described(name, kind) for name, kind, *_ in described]

    def get_catalog_for_single_relation(self, relation: TammarRelation) -> CatalogTable | None:
        columns = {
            column.name: ColumnMetadata(column.data_type, position, column.name)
            for position, column in enumerate(self.get_columns_in_relation(relation), 1)
        }
        kind = "EXTERNAL" if relation.files else "VIEW" if relation.is_view else "BASE TABLE"
        table = TableMetadata(kind, relation.schema, relation.identifier, relation.database)
        return CatalogTable(table, columns, stats={}) if columns else None

    def get_catalog(
        self, relation_configs: Iterable[Any], used_schemas: Any
    ) -> tuple[agate.Table, list[Exception]]:
        """Adds the sources that are files, which the warehouse does not know."""
        nodes = list(relation_configs)
        catalog, errors = super().get_catalog(nodes, used_schemas)
        rows = []
        for relation in (self.Relation.create_from(self.config, node) for node in nodes):
            if not relation.files:
                continue
            try:
                table = self.get_catalog_for_single_relation(relation)
            except DbtDatabaseError as error:
                errors.append(error)
                continue
            if table:
                rows += _catalog_rows(table)
        if rows:
            catalog = merge_tables([catalog, table_from_data_flat(rows, list(rows[0]))])
        return catalog, errors

    def expand_column_types(self, goal: TammarRelation, current: TammarRelation) -> None:
        """Does nothing, since text has no length that could grow."""

    @available
    def temporary_relation(self, base: TammarRelation, suffix: str) -> TammarRelation:
        """Names a table in the context, so that a killed dbt leaves nothing behind."""
        name = self.connections.temporary_name(f"{base.identifier}{suffix}")
        relation: TammarRelation = self.Relation.create("memory", "main", name, type="table")
        return relation

    @available
    def source_relation(self, package: str, source: str, table: str) -> TammarRelation:
        """Looks up a source, since a unit test's stand-in for it lacks its files."""
        node = self.get_macro_resolver().sources[f"source.{package}.{source}.{table}"]
        return TammarRelation.create_from(self.config, node)

    @available
    def register_seed(self, relation: TammarRelation, seed: agate.Table) -> None:
        """Makes the seed's rows available as the temporary `relation`."""
        with self.connections.exception_handler(""):
            self.connections.context.register(relation.identifier, seeds.as_text(seed))

    @available.parse_list
    def retyped_columns(self, rows: TammarRelation, table: TammarRelation) -> list[str]:
        """Returns, in lower case, the columns whose type in `table` the `rows` would change.

        A lake lacks some types, so a HUGEINT is no change from a BIGINT.
        """
        formats = {it.database.lower(): it.format for it in self.config.credentials.warehouses}
        lake = formats[table.database.lower()].title()
        with self.connections.exception_handler(""):
            new, old = (
                {it.name.lower(): it.type for it in storable(self._arrow_schema(relation), lake)}
                for relation in (rows, table)
            )
        return [name for name in new if name in old and new[name] != old[name]]

    def _arrow_schema(self, relation: TammarRelation) -> Any:
        _, cursor = self.connections.add_select_query(f"from {relation.render()} limit 0")
        with cursor:
            # A table has such a column as INTEGER.
            return pa.schema(
                it.with_type(pa.int32()) if pa.types.is_null(it.type) else it
                for it in cursor.fetch_arrow_table().schema
            )

    def _is_missing(self, relation: TammarRelation) -> bool:
        if relation.files or not relation.schema:
            return False
        listed = self.list_relations_without_caching(relation)
        return not any(it.matches(identifier=relation.identifier) for it in listed)


def _catalog_rows(table: CatalogTable) -> list[dict[str, Any]]:
    """Returns the table's rows in the form that the macro get_catalog gives."""
    place = {f"table_{key}": value for key, value in table.metadata.to_dict().items()}
    return [
        place | {f"column_{key}": value for key, value in column.to_dict().items()}
        for column in table.columns.values()
    ]
