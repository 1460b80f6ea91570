"""Attached warehouses of each kind, with the formats' own libraries as their readers."""

from dataclasses import dataclass
from pathlib import Path

import deltalake
import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

import tammar

FORMATS = ["delta", "iceberg"]
KINDS = [*FORMATS, "iceberg-sql"]


@dataclass
class Warehouse:
    """A warehouse of one format, whose tables are in the schema `lake.s`."""

    kind: str
    root: Path

    def context(self, cluster=None, **settings):
        ctx = tammar.Context(cluster)
        for key, value in settings.items():
            ctx.set_config(key, value)
        return self.attach(ctx)

    def attach(self, ctx):
        if self.kind == "iceberg-sql":
            options = [self.uri, str(self.root)]
            ctx.sql("attach ? as lake (type iceberg, warehouse ?)", params=options)
        else:
            ctx.sql(f"attach ? as lake (type {self.kind})", params=[str(self.root)])
        ctx.sql("create schema if not exists lake.s; use lake.s")
        return ctx

    @property
    def uri(self):
        return f"sqlite:///{self.root}/catalog.db"

    def folder(self, name="t"):
        return self.root / "s" / name

    def table(self, name="t"):
        if self.kind == "delta":
            return deltalake.DeltaTable(self.folder(name))
        if self.kind == "iceberg-sql":
            return SqlCatalog("default", uri=self.uri).load_table(("s", name))
        versions = self.folder(name).glob("metadata/v*.metadata.json")
        newest = max(versions, key=lambda path: int(path.name[1:].split(".")[0]))
        return StaticTable.from_metadata(str(newest))

    def rows(self, name="t"):
        """Returns the table's rows as the format's own library reads them."""
        scan = self.table(name).scan()
        return in_order(pa.table(scan) if self.kind == "delta" else scan.to_arrow())

    def files(self, name="t"):
        table = self.table(name)
        if self.kind == "delta":
            return set(table.file_uris())
        return {task.file.file_path for task in table.scan().plan_files()}

    def write(self, stream, name="t", **options):
        if self.kind == "delta":
            return stream.write_delta(self.folder(name), **options)
        if self.kind == "iceberg":
            return stream.write_iceberg(self.folder(name), **options)
        catalog = SqlCatalog("default", uri=self.uri, warehouse=str(self.root))
        return stream.write_iceberg(f"s.{name}", catalog=catalog, **options)

    def read(self, ctx, name="t", version=None):
        if self.kind == "delta":
            return ctx.read_delta(self.folder(name), version)
        table = self.folder(name) if self.kind == "iceberg" else self.table(name)
        return ctx.read_iceberg(table, version)


def in_order(rows):
    """Returns the rows of a stream or a table as sorted tuples."""
    table = rows if isinstance(rows, pa.Table) else rows.to_arrow()
    return sorted(zip(*(column.to_pylist() for column in table.columns), strict=True), key=repr)


def pairs(ids, value):
    return sorted(((n, value(n)) for n in ids), key=repr)
