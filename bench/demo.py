"""Answers a few TPC-H queries from small Parquet files, as DataStreams and with `tammar sql`."""

import os
import subprocess
import sys
import time

import polars as pl

import tammar
from bench import data
from bench.queries import QUERIES, Tables

SCALE = 0.1
SHOWN = (1, 3, 6)
SQL = """
    select o_orderpriority, count(*) as order_count
    from '{folder}/orders.parquet'
    where o_orderdate >= date '1993-07-01' and o_orderdate < date '1993-10-01' and exists (
        from '{folder}/lineitem.parquet'
        where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
    group by all order by all"""


def main() -> None:
    folder = data.generate("tpch", SCALE)
    print(f"TPC-H at scale factor {SCALE}, from {folder}")
    tables = Tables.read(tammar.Context().read_parquet, data.table_files(folder))
    pl.Config(tbl_hide_dataframe_shape=True, tbl_cols=-1, tbl_width_chars=160, float_precision=2)
    for number in SHOWN:
        query = QUERIES[number]
        start = time.perf_counter()
        result = query(tables).collect()
        milliseconds = 1000 * (time.perf_counter() - start)
        print(f"\nQ{number}: {query.__doc__} {len(result)} row(s) in {milliseconds:.0f} ms")
        print(result)
    sql = SQL.format(folder=os.path.relpath(folder).replace("'", "''"))
    print(f'\nQ4, on the command line:\n.venv/bin/tammar sql "{sql}"', flush=True)
    subprocess.run([sys.executable, "-m", "tammar", "sql", sql], check=True)


if __name__ == "__main__":
    main()
