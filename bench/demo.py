"""Answers a few TPC-H queries from small Parquet files, and prints the results and times."""

import time

import polars as pl

import tammar
from bench import data
from bench.queries import QUERIES, Tables

SCALE = 0.1
SHOWN = (1, 3, 6, 13)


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


if __name__ == "__main__":
    main()
