"""Compares pushdown with plain reads on TPC-H's Q1 and Q6, from a storage server and from Ceph.

It runs in a network namespace of its own, whose loopback interface counts the bytes and limits the
link, so it needs the right to make one.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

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


def compare(name: str, host: Server | Ceph, work: Workload, options: argparse.Namespace) -> None:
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
            print(
                f"| {name} | Q{number} | {mode} | {cost.link_bytes / 1e6:.3f} MB "
                f"| {cost.cpu_seconds * 1e3:.1f} ms | {cost.seconds:.2f} s | {slow} |"
            )
        plain, pushed = costs
        print(
            f"| {name} | Q{number} | ratio | {plain.link_bytes / pushed.link_bytes:.0f}x "
            f"| {plain.cpu_seconds / pushed.cpu_seconds:.1f}x | | |",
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
    for name in options.hosts or ["server", *(["ceph"] if has_ceph else [])]:
        with ExitStack() as stack:
            if name == "server":
                host = stack.enter_context(Server(work.files.items()))
            else:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                host = stack.enter_context(Ceph(folder))
                host.storage("put", "lineitem", path)
            compare(name, host, work, options)


if __name__ == "__main__":
    main()
