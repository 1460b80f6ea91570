"""Compares pushdown with plain reads on TPC-H's Q1 and Q6, from a storage server and from Ceph.

A plain read from the server moves uncompressed columns, so there is a second baseline: Tammar on
the Parquet file itself, with the compressed bytes of the columns that the query needs.

It runs in a network namespace of its own, whose loopback interface counts the bytes and limits the
link, so it needs the right to make one.
"""

import argparse
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

import tammar
from bench import answers, data
from bench.engines import Workload, open_duckdb
from bench.storage_hosts import CLASS_FOLDER, Ceph, Server

QUERIES = (1, 6)


@dataclass
class Cost:
    link_bytes: int
    cpu_seconds: float
    seconds: float

    def __str__(self) -> str:
        megabytes, milliseconds = self.link_bytes / 1e6, self.cpu_seconds * 1e3
        return f"{megabytes:.3f} MB | {milliseconds:.1f} ms | {self.seconds:.2f} s"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.storage", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--scale", type=float, default=1, help="scale factor to generate (1)")
    source.add_argument("--data", type=Path, help="a folder that has lineitem.parquet")
    parser.add_argument("--hosts", nargs="+", choices=["server", "ceph"], help="(those built)")
    parser.add_argument("--rounds", type=int, default=3, help="runs, of which the best counts (3)")
    parser.add_argument("--mbits", type=int, default=100, help="the slow link; 0 for none (100)")
    return parser.parse_args()


def link_bytes() -> int:
    """In both directions, with all headers."""
    lines = Path("/proc/net/dev").read_text().splitlines()
    return next(int(line.split(":")[1].split()[0]) for line in lines if "lo:" in line)


@contextmanager
def limited_link(mbits: int):
    limit = f"tbf rate {mbits}mbit burst 256kb latency 200ms"
    subprocess.run(f"tc qdisc add dev lo root {limit}".split(), check=True)
    try:
        yield
    finally:
        subprocess.run(["tc", "qdisc", "del", "dev", "lo", "root"], check=True)


def measure(context: tammar.Context, sql: str, expected, rounds: int) -> Cost:
    """From the SQL text to the result. The CPU time is of all threads of this process."""
    costs = []
    for _ in range(rounds):
        before = link_bytes(), time.process_time(), time.perf_counter()
        answer = context.sql(sql).to_arrow()
        after = link_bytes(), time.process_time(), time.perf_counter()
        costs.append([end - start for start, end in zip(before, after, strict=True)])
        if fault := answers.difference(answer, expected, sql):
            sys.exit(f"a wrong answer: {fault}")
    return Cost(*map(min, zip(*costs, strict=True)))


def compressed_bytes(path: str, sql: str) -> int:
    """Of the Parquet file's columns that the query names."""
    footer, words = pq.read_metadata(path), set(re.findall(r"\w+", sql))
    groups = map(footer.row_group, range(footer.num_row_groups))
    chunks = [group.column(n) for group in groups for n in range(footer.num_columns)]
    return sum(chunk.total_compressed_size for chunk in chunks if chunk.path_in_schema in words)


def file_costs(work: Workload, rounds: int) -> dict[int, Cost]:
    """What fetching Parquet columns would cost a client, if the transfer took no time or CPU."""
    context = tammar.Context()
    context.set_config("progress", False)
    context.register("lineitem", context.read_parquet(work.files["lineitem"]))
    costs = {}
    for number in QUERIES:
        costs[number] = cost = measure(context, work.sql[number], open_duckdb(work)(number), rounds)
        cost.link_bytes = compressed_bytes(work.files["lineitem"], work.sql[number])
        print(f"| none | Q{number} | Parquet file | {cost} | - |")
    return costs


def compare(
    name: str,
    host: Server | Ceph,
    work: Workload,
    on_file: dict[int, Cost],
    options: argparse.Namespace,
) -> None:
    context = tammar.Context()
    context.set_config("progress", False)
    context.register("lineitem", context.read_storage(host.location, "lineitem", **host.settings))
    for number in QUERIES:
        sql, expected = work.sql[number], open_duckdb(work)(number)
        costs = []
        for mode, disabled in [("plain", ["push_to_storage"]), ("pushdown", [])]:
            context.set_config("disabled_rules", disabled)
            costs.append(cost := measure(context, sql, expected, options.rounds))
            slow = "-"
            if options.mbits:
                with limited_link(options.mbits):
                    slow = f"{measure(context, sql, expected, 1).seconds:.2f} s"
            print(f"| {name} | Q{number} | {mode} | {cost} | {slow} |")
        plain, pushed = costs
        for label, base in [("plain", plain), ("Parquet file", on_file[number])]:
            print(
                f"| {name} | Q{number} | {label} / pushdown "
                f"| {base.link_bytes / pushed.link_bytes:.0f}x "
                f"| {base.cpu_seconds / pushed.cpu_seconds:.1f}x | | |",
                flush=True,
            )


def main() -> None:
    options = parse_options()
    # What must be fetched is fetched before the network is left.
    path = (options.data or data.generate("tpch", options.scale)) / "lineitem.parquet"
    work = Workload({"lineitem": str(path)}, data.standard_sql("tpch"), threads=2)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        again = [sys.executable, "-m", "bench.storage", *sys.argv[1:]]
        os.execvp("unshare", ["unshare", "--net", *again])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    has_ceph = shutil.which("ceph-osd") and (CLASS_FOLDER / "libcls_tammar.so").exists()
    print(f"| Host | Query | Read | Bytes | Client CPU | Time | At {options.mbits} Mbit/s |")
    print("|---|---|---|--:|--:|--:|--:|")
    on_file = file_costs(work, options.rounds)
    for name in options.hosts or ["server", *(["ceph"] if has_ceph else [])]:
        with ExitStack() as stack:
            if name == "server":
                host = stack.enter_context(Server(work.files.items()))
            else:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                host = stack.enter_context(Ceph(folder))
                host.storage("put", "lineitem", path)
            compare(name, host, work, on_file, options)


if __name__ == "__main__":
    main()
