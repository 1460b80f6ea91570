"""Programs that run a job, and are killed: python job_programs.py SHAPE WORKERS OUTPUT SETTINGS.

They read the folder `rows`. A function writes a line to `NAME.log` for each call. With FATAL=NAME:N
in the environment, the driver is killed at the Nth line.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pyarrow as pa

import tammar

# A function gets this many rows at a time, so each file is one call.
FILES, FILE_ROWS = 30, 65_536
TYPES = {"file": pa.int64(), "n": pa.int64()}
ORACLES = {
    "transform": "select file, n * 2 as n from '{rows}/*.parquet'",
    "partitions": "select file % 3 as file, n * 2 as n from '{rows}/*.parquet'",
    "shuffle": """select k % 100 as file, s * 2 as n
        from (select n // 16 as k, sum(n * 2)::bigint as s from '{rows}/*.parquet' group by k)""",
}


def make_rows(folder):
    folder.mkdir()
    for file in range(FILES):
        n = pl.int_range(FILE_ROWS) + file * FILE_ROWS
        pl.select(file=pl.lit(file, pl.Int64), n=n).write_parquet(folder / f"{file:02}.parquet")


def command(shape, workers=0, output="out", **settings):
    return [sys.executable, __file__, shape, str(workers), output, json.dumps(settings)]


def run(shape, fatal="", **options):
    result = subprocess.run(command(shape, **options), env=os.environ | {"FATAL": fatal})
    assert result.returncode == (-signal.SIGKILL if fatal else 0)


def calls(name):
    log = Path(f"{name}.log")
    return log.read_text().count("\n") if log.exists() else 0


def doubled(stream, name):
    def double(df):
        with open(f"{name}.log", "a") as log:
            print(file=log)
        if os.environ.get("FATAL") == f"{name}:{calls(name)}":
            os.kill(int(os.environ["DRIVER"]), signal.SIGKILL)
        time.sleep(0.06 if os.environ.get("FATAL") else 0.01)
        return df.with_columns(n=pl.col("n") * 2)

    return stream.transform(double, TYPES, list(TYPES))


def main(shape, workers, output, settings):
    os.environ["DRIVER"] = str(os.getpid())
    with tammar.LocalCluster(int(workers) or None) as cluster:
        context = tammar.Context(cluster)
        for key, value in {"threads": 1, **json.loads(settings)}.items():
            context.set_config(key, value)
        rows, options = doubled(context.read_parquet("rows"), "first"), {}
        if shape == "partitions":
            rows, options = rows.with_columns_sql("file % 3 as file"), {"partition_by": "file"}
        if shape == "shuffle":
            context.register("t", rows)
            sums = "select n // 32 % 100 as file, sum(n)::bigint as n from t group by n // 32"
            rows = doubled(context.sql(sums), "second")
        print("ready", flush=True)
        rows.write_parquet(output, mode="append", job="test", **options)


if __name__ == "__main__":
    main(*sys.argv[1:])
