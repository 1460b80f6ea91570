"""Measures peak memory under a limit, on long values and on many columns."""

import argparse
import subprocess
import sys
import tempfile
from contextlib import chdir

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

WORK = {
    "A copy of 100 kB texts": "copy (from 'long.parquet') to 'copy.parquet'",
    "A rank of 100 kB texts": """
        select max(r) from (select rank() over (order by s) as r from 'long.parquet')""",
    "A sort of 10 kB texts": "copy (from 'texts.parquet' order by s) to 'sorted.parquet'",
    "A join of 10 kB texts": """
        select max(a.s || b.s) from 'texts.parquet' a join 'texts.parquet' b on a.k = b.k + 1""",
    "A grouping of 10 kB texts": "select count(*) from (select distinct s from 'texts.parquet')",
    "A partitioned write of 800 columns": """
        copy (from 'wide.parquet') to 'parts' (format parquet, partition_by (p))""",
}

PROGRAM = """
import sys, tammar
context = tammar.Context()
context.set_config("memory_limit", int(sys.argv[2]))
context.set_config("threads", int(sys.argv[3]))
context.sql(sys.argv[1]).collect()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def make_files() -> None:
    # DuckDB puts these into pages of 100 MB.
    duckdb.sql("""copy (select repeat(md5(range::varchar), 3200) as s from range(8000))
        to 'long.parquet' (compression zstd, row_group_size 2048, dictionary_size_limit 0)""")
    texts = duckdb.sql("select range as k, repeat(md5(range::varchar), 320) as s from range(60000)")
    pq.write_table(texts.to_arrow_table(), "texts.parquet", 8000, use_dictionary=False)
    random = np.random.default_rng(1)
    columns = {f"c{number}": random.random(60_000) for number in range(800)}
    wide = pa.table({"p": np.arange(60_000) % 20, **columns})
    pq.write_table(wide, "wide.parquet", 20_000, use_dictionary=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.long_rows", description=__doc__)
    parser.add_argument("--limit", type=int, default=256, help="in MB (256)")
    parser.add_argument("--threads", type=int, default=2, help="(2)")
    options = parser.parse_args()
    limit = options.limit * 1_000_000

    def peak(sql: str) -> int:
        command = [sys.executable, "-c", PROGRAM, sql, str(limit), str(options.threads)]
        return int(subprocess.check_output(command)) * 1024

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make_files()
        idle = peak("select 1")
        for name, sql in WORK.items():
            print(f"{name}: {(peak(sql) - idle) / limit:.2f}x the limit", flush=True)


if __name__ == "__main__":
    main()
