"""The same tables, as other programs write them or in another order of rows."""

import os
from pathlib import Path

import pyarrow.parquet as pq

from bench import data


def write_with_pyarrow(source: str, target: Path) -> None:
    """Uses Zstandard, version 2 pages, row groups of a million, and delta-packed integer keys."""
    table = pq.read_table(source)
    keys = [name for name in table.column_names if name.endswith("orderkey")]
    pq.write_table(
        table,
        target,
        compression="zstd",
        data_page_version="2.0",
        use_dictionary=[name for name in table.column_names if name not in keys],
        column_encoding=dict.fromkeys(keys, "DELTA_BINARY_PACKED"),
    )


def write_with_duckdb(source: str, target: Path, order: str = "", codec: str = "zstd") -> None:
    import duckdb

    rows = duckdb.connect().read_parquet(source)
    (rows.order(order) if order else rows).write_parquet(os.fspath(target), compression=codec)


def write_shuffled(source: str, target: Path) -> None:
    """Has DuckDB write the rows in a shuffled order, with Snappy."""
    first_columns = ", ".join(pq.read_schema(source).names[:4])
    write_with_duckdb(source, target, f"hash({first_columns})", "snappy")


LAYOUTS = {"pyarrow": write_with_pyarrow, "duckdb": write_with_duckdb, "shuffled": write_shuffled}


def rewritten(folder: Path, layout: str) -> Path:
    def write(target: Path) -> None:
        for name, path in data.table_files(folder).items():
            LAYOUTS[layout](path, target / f"{name}.parquet")

    return data.cached(f"{folder.name}-{layout}", write)
