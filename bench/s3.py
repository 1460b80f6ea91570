"""Times a scan of many Parquet files in S3 whose every request takes 50 ms, beside Polars.

It runs in namespaces of its own, with no route out, and needs root and SeaweedFS's `weed`.
"""

import argparse
import io
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import import_engine, in_fresh_process
from bench.s3_server import ACCESS_KEY, PROXY, S3, SECRET_KEY

FOLDER = "s3://lake/bench/"
THREADS = 2


def put_files(s3: S3, files: int, row_groups: int) -> None:
    numbers = np.random.default_rng(0)
    for number in range(files):
        columns = {name: numbers.integers(10**6, size=row_groups * 20_000) for name in "abcdef"}
        file = io.BytesIO()
        pq.write_table(pa.table(columns), file, row_group_size=20_000)
        s3.put(f"lake/bench/{number}.parquet", file.getvalue())


def run_tammar(workers: int) -> tuple[float, int]:
    import_engine("tammar", THREADS)
    import tammar

    with tammar.LocalCluster(workers) if workers else nullcontext() as cluster:
        context = S3.context(cluster, threads=THREADS // max(workers, 1))
        start = time.perf_counter()
        total = context.read_parquet(FOLDER).filter("a < 500000").sum("d").item()
        return time.perf_counter() - start, total


def run_polars() -> tuple[float, int]:
    import_engine("polars", THREADS)
    import polars as pl

    options = {
        "aws_access_key_id": ACCESS_KEY,
        "aws_secret_access_key": SECRET_KEY,
        "aws_endpoint_url": f"http://{PROXY}",
        "aws_allow_http": "true",
        "aws_region": "us-east-1",
    }
    start = time.perf_counter()
    rows = pl.scan_parquet(FOLDER, storage_options=options).filter(pl.col("a") < 500_000)
    total = rows.select(pl.col("d").sum()).collect(engine="streaming").item()
    return time.perf_counter() - start, total


RUNS = {
    "Polars": (run_polars,),
    "Tammar, one process": (run_tammar, 0),
    "Tammar, two workers": (run_tammar, 2),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.s3", description=__doc__)
    parser.add_argument("--files", type=int, default=100, help="(100)")
    parser.add_argument("--row-groups", type=int, default=4, help="of 20,000 rows, a file (4)")
    parser.add_argument("--rounds", type=int, default=3, help="of which the best counts (3)")
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        apart = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        clean = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
        clean["AWS_EC2_METADATA_DISABLED"] = "true"
        os.execvpe("unshare", [*apart, sys.executable, "-m", "bench.s3", *sys.argv[1:]], clean)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        s3 = S3(Path(folder))
        put_files(s3, options.files, options.row_groups)
        results = {}
        for name, run in RUNS.items():
            s3.reset()
            s3.delay = 0.05
            results[name] = min(in_fresh_process(*run) for _ in range(options.rounds))
            seconds, requests = results[name][0], len(s3.requests) // options.rounds
            ratio = seconds / results["Polars"][0]
            print(f"{name:<20} {seconds:5.2f} s {ratio:5.2f}x {requests:6,} requests")
    agrees = len({total for _, total in results.values()}) == 1
    print("The answers agree." if agrees else f"The answers differ: {results}")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
