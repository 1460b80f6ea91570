"""Measures time and peak memory under a memory limit, each figure in a fresh process.

It runs TPC-H with and without the limit and checks the answers against DuckDB's, then queries
whose state is several times the limit, then a scan, filter and write at two scales.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from bench import answers, data
from bench.engines import Measurement, Workload, in_fresh_process, measure, process_memory

LARGE_STATE = {
    "join": """select count(*) n, max(o_comment) c, sum(l_tax) t from lineitem
        join orders on l_orderkey = o_orderkey and length(o_comment) > l_linenumber""",
    "groups": """select count(*) n, max(q) q
        from (select sum(l_quantity) q from lineitem group by l_orderkey, l_partkey % 2)""",
    "one group": "select median(l_extendedprice) m, count(distinct l_orderkey) n from lineitem",
    "sort": "select o_orderkey, o_comment from orders order by o_comment, 1 offset 14999990",
    "one window": """select max(s) s, max(length(c)) c from (select lag(o_comment) over w c,
        sum(o_totalprice) over w s from orders window w as (order by o_orderdate, o_orderkey))""",
}


def compare(label: str, work: Workload, limit: str, checks_with_duckdb: bool) -> list[str]:
    """Prints a line of the table, and returns what went wrong."""
    free = in_fresh_process(measure, "tammar-sql", work)
    work.settings = {"memory_limit": limit}
    held = in_fresh_process(measure, "tammar-sql", work)
    oracle = in_fresh_process(measure, "duckdb", work) if checks_with_duckdb else free
    faults = [f"{label}, {n}: {e}" for run in (free, held, oracle) for n, e in run.errors.items()]
    if faults:
        return faults
    for number, sql in work.sql.items():
        if wrong := answers.difference(held.answers[number], oracle.answers[number], sql):
            faults.append(f"{label}, {number}: {wrong}")
    times = [sum(run.seconds.values()) for run in (free, held)]
    print(
        f"{label:<12}{times[0]:>9.1f} s{free.peak_bytes / 1e6:>8.0f} MB"
        f"{times[1]:>9.1f} s{held.peak_bytes / 1e6:>8.0f} MB{times[1] / times[0]:>9.2f}x",
        flush=True,
    )
    return faults


def scan_filter_write(lineitem: str) -> Measurement:
    from tammar import Context

    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        rows = Context().read_parquet(lineitem).filter_sql("l_quantity < 10")
        rows.write_parquet(f"{folder}/kept")
        seconds = time.perf_counter() - start
    return Measurement({1: seconds}, peak_bytes=process_memory("VmHWM"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.memory", description=__doc__)
    add = parser.add_argument
    add("--limit", default="500MB", help="(500MB)")
    add("--data", type=Path, help="a folder of TPC-H's tables (generated at scale factor 10)")
    add("--small-data", type=Path, help="the same for the smaller write (scale factor 1)")
    parts = ["tpch", "state", "write"]
    add("--parts", nargs="+", choices=parts, default=parts, help="(all)")
    options = parser.parse_args()
    files = data.table_files(options.data or data.generate("tpch", 10))
    threads = len(os.sched_getaffinity(0))

    faults = []
    print(f"{f'{threads} threads':<12}{'no limit':>22}{options.limit:>22}{'time':>10}")
    if "tpch" in options.parts:
        work = Workload(files, data.standard_sql("tpch"), threads)
        faults += compare("TPC-H", work, options.limit, checks_with_duckdb=True)
    if "state" in options.parts:
        for label, sql in LARGE_STATE.items():
            work = Workload(files, {1: sql}, threads)
            faults += compare(label, work, options.limit, checks_with_duckdb=False)
    if "write" in options.parts:
        small = data.table_files(options.small_data or data.generate("tpch", 1))
        for path in (small["lineitem"], files["lineitem"]):
            run = in_fresh_process(scan_filter_write, path)
            label = f"write from {Path(path).stat().st_size / 1e6:.0f} MB"
            print(f"{label:<20}{run.seconds[1]:.1f} s{run.peak_bytes / 1e6:>8.0f} MB")
    print("\n".join(faults) or "All answers agree.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
