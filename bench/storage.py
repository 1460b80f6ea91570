"""Compares pushdown with plain reads and with local files, on TPC-H from a server and from Ceph.

It runs in a network namespace of its own, whose loopback interface counts the bytes and limits the
link, so it needs the right to make one.
"""

import argparse
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import tammar
from bench import answers, data
from bench.engines import Workload, open_duckdb
from bench.storage_hosts import CLASS_FOLDER, Ceph, Server


@dataclass
class Cost:
    link_bytes: int
    seconds: float


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.storage", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--scale", type=float, default=1, help="scale factor to generate (1)")
    source.add_argument("--data", type=Path, help="a folder that has TPC-H's Parquet files")
    parser.add_argument("--hosts", nargs="+", choices=["server", "ceph"], help="(those built)")
    parser.add_argument("--queries", nargs="+", type=int, default=range(1, 23), help="(all)")
    parser.add_argument("--rounds", type=int, default=5, help="runs, of which the best counts (5)")
    parser.add_argument("--mbits", type=int, default=100, help="the slow link; 0 for none (100)")
    return parser.parse_args()


def link_bytes() -> int:
    """Returns the bytes that have crossed the link in both directions, with all headers."""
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


def measure(context: tammar.Context, sql: str, expected: pa.Table) -> Cost:
    """Measures a query from its SQL text to its result, and checks the answer."""
    bytes_before, start = link_bytes(), time.perf_counter()
    answer = context.sql(sql).to_arrow()
    seconds = time.perf_counter() - start
    cost = Cost(link_bytes() - bytes_before, seconds)
    if fault := answers.difference(answer, expected, sql):
        sys.exit(f"a wrong answer: {fault}")
    return cost


def needed_bytes(files: dict[str, str], sql: str) -> int:
    """Returns the compressed size of the Parquet columns that the query names, each once."""
    words, total = set(re.findall(r"\w+", sql)), 0
    for footer in map(pq.read_metadata, files.values()):
        groups = map(footer.row_group, range(footer.num_row_groups))
        chunks = [group.column(n) for group in groups for n in range(footer.num_columns)]
        total += sum(it.total_compressed_size for it in chunks if it.path_in_schema in words)
    return total


def open_contexts(host: Server | Ceph, files: dict[str, str]) -> dict[str, tammar.Context]:
    contexts = {way: tammar.Context() for way in ("local", "plain", "pushed")}
    contexts["plain"].set_config("disabled_rules", ["push_to_storage"])
    connection = tammar.StorageConnection(host.location, **host.settings)
    for way, context in contexts.items():
        context.set_config("progress", False)
        for name, path in files.items():
            is_local = way == "local"
            rows = (
                context.read_parquet(path) if is_local else context.read_storage(connection, name)
            )
            context.register(name, rows)
    return contexts


def compare(host: Server | Ceph, work: Workload, options: argparse.Namespace) -> None:
    contexts, oracle = open_contexts(host, work.files), open_duckdb(work)
    print("| Query | Local | Plain | Pushed | To local | To plain ", end="")
    print(f"| Columns | Plain moves | Pushed moves | At {options.mbits} Mbit/s |")
    print("|---|" + "--:|" * 9)
    to_local, to_plain, needed, moved = [], [], [], []
    for number in options.queries:
        sql, expected = work.sql[number], oracle(number)
        rounds = [
            [measure(context, sql, expected) for context in contexts.values()]
            for _ in range(options.rounds)
        ]
        local, plain, pushed = (
            min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)
        )
        slow = pushed
        if options.mbits:
            with limited_link(options.mbits):
                slow = measure(contexts["pushed"], sql, expected)
        to_local.append(pushed.seconds / local.seconds)
        to_plain.append(pushed.seconds / plain.seconds)
        needed.append(needed_bytes(work.files, sql))
        moved.append(slow.link_bytes)
        cells = [
            f"Q{number}",
            *(f"{cost.seconds * 1e3:.0f} ms" for cost in (local, plain, pushed)),
            *(f"{ratios[-1]:.2f}x" for ratios in (to_local, to_plain)),
            *(f"{count / 1e6:.2f} MB" for count in (needed[-1], plain.link_bytes, moved[-1])),
            f"{slow.seconds:.2f} s" if options.mbits else "-",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(
        f"\nPushed takes {statistics.geometric_mean(to_local):.2f}x the time of local files, and "
        f"{statistics.geometric_mean(to_plain):.2f}x that of plain reads, at worst "
        f"{max(to_plain):.2f}x. It moves {sum(moved) / 1e6:.1f} MB, which is "
        f"{sum(moved) / sum(needed):.3f}x the columns' {sum(needed) / 1e6:.0f} MB.\n"
    )


def main() -> None:
    options = parse_options()
    # Downloads come first, since the new namespace has no route out.
    files = data.table_files(options.data or data.generate("tpch", options.scale))
    work = Workload(files, data.standard_sql("tpch"), threads=2)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        again = [sys.executable, "-m", "bench.storage", *sys.argv[1:]]
        os.execvp("unshare", ["unshare", "--net", *again])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    has_ceph = shutil.which("ceph-osd") and (CLASS_FOLDER / "libcls_tammar.so").exists()
    for name in options.hosts or ["server", *(["ceph"] if has_ceph else [])]:
        print(f"## {name}\n")
        with ExitStack() as stack:
            if name == "server":
                host = stack.enter_context(Server(files.items()))
            else:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                host = stack.enter_context(Ceph(folder))
                for table, path in files.items():
                    host.storage("put", table, path)
            compare(host, work, options)


if __name__ == "__main__":
    main()
