"""Spark as a peer. It needs Java 17 or later, and `pip install --group spark`.

Spark runs in namespaces of its own, with no route out, and ends with the process that opened it.
"""

import os
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

import pyarrow as pa

from bench.engines import RunQuery, Workload

_ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]


def open_spark(work: Workload) -> RunQuery:
    """Returns once the tables are open. The JVM is slow at first, so time a later run.

    Spark rounds the mean or quotient of decimals to as few as six places, where DuckDB gives a
    double, so such answers differ by that much.
    """
    import sqlglot

    sql = {n: sqlglot.transpile(text, "duckdb", "spark")[0] for n, text in work.sql.items()}
    ask = start(work.files, work.threads)
    return lambda number: ask(sql[number])


def start(
    tables: dict[str, str], threads: int, settings: dict[str, object] | None = None
) -> Callable[[str], pa.Table]:
    """Starts Spark, and returns a function that runs its SQL over the Parquet files."""
    files = {name: os.path.abspath(path) for name, path in tables.items()}
    scratch = tempfile.TemporaryDirectory(prefix="tammar-spark-")
    spark, theirs = Pipe()
    with theirs:
        server = [sys.executable, "-m", "bench.spark", str(theirs.fileno())]
        process = subprocess.Popen(
            [*_ISOLATED, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *server],
            cwd=Path(__file__).parents[1],
            env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable},
            pass_fds=[theirs.fileno()],
        )

    def ask(request: object) -> pa.Table:
        try:
            spark.send(request)
            answer = spark.recv()
        except (EOFError, ConnectionError):
            answer = f"Spark ended with status {process.wait()}"
        if isinstance(answer, str):
            raise RuntimeError(answer)
        return answer

    def close() -> None:
        spark.close()
        process.wait()
        scratch.cleanup()

    weakref.finalize(ask, close)
    ask((files, _settings(threads, scratch.name) | (settings or {})))
    return ask


def _settings(threads: int, scratch: str) -> dict[str, object]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "spark.master": f"local[{threads}]",
        # The default heap is 1 GB, and the default collector favours short pauses over throughput.
        "spark.driver.memory": f"{memory // 2 >> 20}m",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        # The default, 200, is for many machines.
        "spark.sql.shuffle.partitions": 4 * threads,
        "spark.sql.adaptive.enabled": "true",
        "spark.sql.autoBroadcastJoinThreshold": "64m",
        "spark.local.dir": scratch,
        "spark.sql.warehouse.dir": scratch,
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


def _serve(caller: Connection) -> None:
    from pyspark.sql import SparkSession

    files, settings = caller.recv()
    session = SparkSession.builder.config(map=settings).getOrCreate()
    for name, path in files.items():
        session.read.parquet(path).createOrReplaceTempView(name)
    caller.send(None)
    while True:
        try:
            text = caller.recv()
        except EOFError:
            return
        try:
            caller.send(session.sql(text).toArrow())
        except Exception as error:
            caller.send(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
