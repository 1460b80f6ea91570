"""Times a MERGE of 1% changed rows into TPC-H's lineitem as a Delta table, and an append.

Of the changes, nine in ten update rows all over the table, and the others are new. So each engine
has to write all files again. Spark needs the libraries that `make spark` fetches.
"""

import argparse
import os
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

from bench import data, spark
from bench.engines import in_fresh_process

THREADS = 2
SPARK_FOLDER = Path(__file__).parents[1] / "build" / "spark"
ON = "t.l_orderkey = s.l_orderkey and t.l_linenumber = s.l_linenumber"
MERGE = f"""merge into {{}} t using changes s on {ON}
            when matched then update set * when not matched then insert *"""
CHANGES = """
    select * replace (l_orderkey * if(hash(l_partkey) % 10 = 0, -1, 1) as l_orderkey,
                      (l_quantity + 1)::decimal(15, 2) as l_quantity, 'changed' as l_comment)
    from lineitem where hash(l_orderkey, l_linenumber) % 100 = 0"""
SUMMARY = "select count(*), sum(l_quantity), sum(hash(l_orderkey, l_linenumber, l_comment)) from t"


def context():
    import tammar

    ctx = tammar.Context()
    ctx.set_config("threads", THREADS)
    ctx.set_config("memory_limit", "1GB")
    return ctx


def merge_in_tammar(table: str, changes: str):
    ctx = context()

    def run() -> None:
        ctx.register("lineitem", ctx.read_delta(table))
        ctx.register("changes", ctx.read_parquet(changes))
        ctx.sql(MERGE.format("lineitem"))

    return run


def merge_in_deltalake(table: str, changes: str):
    import deltalake
    import pyarrow.parquet as pq

    def run() -> None:
        merge = deltalake.DeltaTable(table).merge(pq.read_table(changes), ON, "s", "t")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()

    return run


def merge_in_spark(table: str, changes: str):
    os.environ["PYTHONPATH"] = str(SPARK_FOLDER)
    settings = {
        "spark.driver.extraClassPath": f"{SPARK_FOLDER}/jars/*",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": 1,
    }
    ask = spark.start({"changes": changes}, THREADS, settings)
    # A small merge has the JVM load and compile its code first.
    ask(f"create table delta.`{table}-warm` using delta as select * from changes")
    ask(MERGE.format(f"delta.`{table}-warm`"))
    return lambda: ask(MERGE.format(f"delta.`{table}`"))


MERGES = {"tammar": merge_in_tammar, "deltalake": merge_in_deltalake, "spark": merge_in_spark}


def time_merge(engine: str, table: str, changes: str) -> tuple[float, int]:
    """Returns the merge's seconds, and this process's peak memory in bytes."""
    run = MERGES[engine](table, changes)
    start = time.perf_counter()
    run()
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def summary_of(table: Path) -> list[tuple[object, ...]]:
    """Has DuckDB summarize the files that deltalake lists for the table."""
    import deltalake
    import duckdb

    files = deltalake.DeltaTable(table).file_uris()
    return duckdb.read_parquet(files).query("t", SUMMARY).fetchall()


def compare_merges(source: str, folder: Path, engines: list[str]) -> None:
    ctx, changes = context(), str(folder / "changes.parquet")
    ctx.register("lineitem", ctx.read_parquet(source))
    ctx.sql(CHANGES).write_parquet(changes)
    ctx.sql("from lineitem").write_delta(folder / "base")
    seconds, summaries = {}, []
    for engine in engines:
        table = folder / engine
        shutil.copytree(folder / "base", table, copy_function=os.link)
        os.sync()
        seconds[engine], peak = in_fresh_process(time_merge, engine, str(table), changes)
        memory = "" if engine == "spark" else f", {peak / 1e6:.0f} MB"
        ratio = seconds[engines[0]] / seconds[engine]
        print(
            f"MERGE in {engine}: {seconds[engine]:.1f} s{memory}; {engines[0]} takes {ratio:.2f}x"
        )
        summaries.append(summary_of(table))
        shutil.rmtree(table)
    if any(summary != summaries[0] for summary in summaries):
        sys.exit(f"the tables differ: {summaries}")


def compare_appends(source: str, folder: Path) -> None:
    rows = context().read_parquet(source)
    writers = {
        "parquet": rows.write_parquet,
        "delta": rows.write_delta,
        "iceberg": rows.write_iceberg,
    }
    best = dict.fromkeys(writers, float("inf"))
    for _ in range(4):
        for name, write in writers.items():
            os.sync()
            start = time.perf_counter()
            write(folder / name, mode="append")
            best[name] = min(best[name], time.perf_counter() - start)
    for name, seconds in best.items():
        print(
            f"Appending scale factor 1 as {name}: {seconds:.2f} s, {seconds / best['parquet']:.2f}x"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.lakes", description=__doc__)
    parser.add_argument("--scale", type=float, default=10, help="of the MERGE (10)")
    parser.add_argument("--engines", nargs="+", choices=MERGES, default=list(MERGES))
    options = parser.parse_args()
    sources = [data.table_files(data.generate("tpch", it))["lineitem"] for it in (options.scale, 1)]
    with tempfile.TemporaryDirectory() as folder:
        compare_merges(sources[0], Path(folder), options.engines)
        compare_appends(sources[1], Path(folder))


if __name__ == "__main__":
    main()
