"""Measures peak memory under a limit: on long values, many columns, many queries and workers."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import asdict, dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


@dataclass
class Work:
    sql: str
    at_once: int = 1
    workers: int | None = None


JOIN = "select max(a.s || b.s) from 'texts.parquet' a join 'texts.parquet' b on a.k = b.k + 1"
WORK = {
    "A copy of 100 kB texts": Work("copy (from 'long.parquet') to 'out/copy.parquet'"),
    "A rank of 100 kB texts": Work(
        "select max(r) from (select rank() over (order by s) as r from 'long.parquet')"
    ),
    "A sort of 10 kB texts": Work("copy (from 'texts.parquet' order by s) to 'out/sorted.parquet'"),
    "A join of 10 kB texts": Work(JOIN),
    "A grouping of 10 kB texts": Work(
        "select count(*) from (select distinct s from 'texts.parquet')"
    ),
    "A grouping of 10 kB texts from CSV": Work(
        "select count(*) from (select distinct s from 'texts.csv')"
    ),
    "Texts of 100 kB that a query makes": Work(
        "copy (select repeat(md5(range::varchar), 3200) from range(8000)) to 'out/made.parquet'"
    ),
    "A sort of lists of 1,000 numbers": Work(
        "copy (from 'lists.parquet' order by k) to 'out/sorted.parquet'"
    ),
    "A sort of 1,000 columns": Work(
        "copy (from 'wide.parquet' order by c0) to 'out/sorted.parquet'"
    ),
    "A partitioned write of 1,000 columns": Work(
        "copy (from 'wide.parquet') to 'out/parts' (format parquet, partition_by (p))"
    ),
    "16 groupings at once": Work(
        "select count(*) from (select k, max(v) from 'short.parquet' group by k)", at_once=16
    ),
    "A join of 10 kB texts, on each of 2 workers": Work(JOIN, workers=2),
}

# This program prints the peak memory of each process, in bytes.
PROGRAM = """
import json, sys, tammar
from concurrent.futures import ThreadPoolExecutor
work, settings = map(json.loads, sys.argv[1:])
with tammar.LocalCluster(work["workers"]) as cluster:
    context = tammar.Context(cluster)
    for key, value in settings.items():
        context.set_config(key, value)
    with ThreadPoolExecutor(work["at_once"]) as pool:
        list(pool.map(lambda sql: context.sql(sql).collect(), [work["sql"]] * work["at_once"]))
    for process in ["self", *cluster.worker_pids]:
        print(int(open(f"/proc/{process}/status").read().split("VmHWM:")[1].split()[0]) * 1024)
"""


def make_files() -> None:
    # DuckDB puts these into pages of 100 MB.
    duckdb.sql("""copy (select repeat(md5(range::varchar), 3200) as s from range(8000))
        to 'long.parquet' (compression zstd, row_group_size 2048, dictionary_size_limit 0)""")
    texts = duckdb.sql("select range as k, repeat(md5(range::varchar), 320) as s from range(60000)")
    pq.write_table(texts.to_arrow_table(), "texts.parquet", 8000, use_dictionary=False)
    texts.write_csv("texts.csv")
    random = np.random.default_rng(1)
    columns = {f"c{number}": random.random(60_000) for number in range(1000)}
    wide = pa.table({"p": np.arange(60_000) % 20, **columns})
    pq.write_table(wide, "wide.parquet", 20_000, use_dictionary=False)
    lists = pa.ListArray.from_arrays(np.arange(60_001) * 1000, np.arange(60_000_000))
    pq.write_table(pa.table({"k": random.random(60_000), "v": lists}), "lists.parquet", 8000)
    duckdb.sql("copy (select hash(range) as k, range as v from range(2000000)) to 'short.parquet'")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.long_rows", description=__doc__)
    parser.add_argument("--limit", type=int, default=256, help="in MB (256)")
    parser.add_argument("--threads", type=int, nargs="+", default=[2, 32], help="(2 and 32)")
    parser.add_argument("--only", default="", help="the work whose names have this text")
    options = parser.parse_args()
    limit = options.limit * 1_000_000

    def peaks(work: Work, threads: int) -> list[int]:
        settings = {"memory_limit": limit, "threads": threads}
        command = [sys.executable, "-c", PROGRAM, json.dumps(asdict(work)), json.dumps(settings)]
        shutil.rmtree("out", ignore_errors=True)
        os.mkdir("out")
        return [int(line) for line in subprocess.check_output(command).split()]

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make_files()
        idle = {workers: peaks(Work("select 1", workers=workers), 2) for workers in (None, 2)}
        for name, work in WORK.items():
            if options.only not in name:
                continue
            growths = [
                np.subtract(peaks(work, threads), idle[work.workers]).max()
                for threads in options.threads
            ]
            cells = " | ".join(f"{growth / limit:.2f}x" for growth in growths)
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
