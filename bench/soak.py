"""Runs mixed queries on one context and on one cluster, and checks that no process grows.

Among them are queries that spill, that fail in each way, and that are abandoned or interrupted.
The first quarter warms up pools and caches; growth is measured from there to the end. If anything
has grown, as many queries run again, and it fails if that happens again.
"""

import argparse
import ctypes
import gc
import itertools
import os
import random
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

import tammar
from tammar import _core

ROWS = 20_000
KEYS = 1000

COUNTS = {"threads": 3, "descriptors": 0, "temporary files": 0}
"""By how much each may grow. gRPC sizes its pools of threads as it likes."""
MEMORY = {"resident MB": 40, "heap MB": 2, "Python objects": 2000}
"""The heap is what malloc and Arrow have handed out, whatever the allocators keep besides."""

Figures = dict[str, dict[str, float]]
"""By process and measure."""


class UserCodeError(Exception):
    pass


class RowCounter(tammar.Executor):
    rows = 0

    def execute(self, batches: list[pa.Table], stream: int, channel: int) -> None:
        self.rows += sum(map(len, batches))

    def done(self, channel: int) -> pa.Table:
        return pa.table({"rows": [self.rows]})


@contextmanager
def raising(kind: type[BaseException]) -> Iterator[None]:
    with suppress(kind):
        yield
        raise AssertionError(f"the query did not raise {kind.__name__}")


class Queries:
    """Each public method runs one kind of query over the rows 0 to `n` - 1, and checks it."""

    def __init__(self, context: tammar.Context, folder: Path) -> None:
        self._context, self._folder = context, folder
        rows = pl.select(n=pl.int_range(ROWS)).with_columns(
            k=pl.col("n") % KEYS, s=pl.format("a text for row {}", "n")
        )
        rows.write_parquet(folder / "t.parquet", row_group_size=ROWS // 8)
        rows.write_csv(folder / "t.csv")

    def _first(self, n: int) -> tammar.DataStream:
        rows = self._context.read_parquet(self._folder / "t.parquet").filter_sql(f"n < {n}")
        self._context.register("t", rows)
        return rows

    def _value(self, n: int, sql: str) -> Any:
        self._first(n)
        return self._context.sql(sql).collect().item()

    @contextmanager
    def _low_memory_limit(self) -> Iterator[None]:
        limit = self._context.get_config("memory_limit")
        self._context.set_config("memory_limit", "100KB")
        try:
            yield
        finally:
            self._context.set_config("memory_limit", limit)

    def _spilled(self, n: int, sql: str) -> Any:
        with self._low_memory_limit():
            value = self._value(n, sql)
        assert self._context.last_run and self._context.last_run.bytes_spilled > 0
        return value

    def _interrupted(self, wait: Callable[[pl.DataFrame], Any]) -> None:
        driver = os.getpid()

        def interrupt(df: pl.DataFrame) -> Any:
            os.kill(driver, signal.SIGINT)
            return wait(df)

        with raising(KeyboardInterrupt):
            self._first(1).transform(interrupt, ["n"], ["n"]).count()

    def groups(self, n: int) -> None:
        assert self._value(n, "select sum(c) from (select count(*) c from t group by k)") == n

    def join(self, n: int) -> None:
        assert self._value(n, "select count(*) from t a join t b on a.k = b.n") == n

    def text(self, n: int) -> None:
        rows = self._context.read_csv(self._folder / "t.csv", stride=100_000)
        assert rows.filter_sql(f"regexp_matches(s, 'row {n}$')").collect()["n"].item() == n

    def function(self, n: int) -> None:
        rows = self._first(n).with_columns({"m": lambda df: df["n"] + n}, ["n"])
        assert rows.agg_sql("min(m)").collect().item() == n

    def executor(self, n: int) -> None:
        assert (
            self._first(n).stateful_transform(RowCounter(), ["rows"]).collect()["rows"].sum() == n
        )

    def dataset(self, n: int) -> None:
        assert self._context.read_dataset(self._first(n).compute()).count().item() == n

    def write(self, n: int) -> None:
        self._first(n).write_parquet(self._folder / "written", mode="overwrite")
        assert self._context.read_parquet(self._folder / "written").count().item() == n

    def spilled_join(self, n: int) -> None:
        assert self._spilled(n, "select count(*) from t a join t b using (s)") == n

    def spilled_window(self, n: int) -> None:
        assert (
            self._spilled(n, "select max(r) from (select rank() over (order by s) r from t)") == n
        )

    def query_error(self, n: int) -> None:
        with raising(tammar.QueryError):
            self._value(n, f"select missing_{n} from t")

    def data_error_in_a_spill(self, n: int) -> None:
        with self._low_memory_limit(), raising(tammar.DataError):
            self._value(n, "select max(a.s::int + b.k) from t a join t b using (s)")

    def data_error_in_a_write(self, n: int) -> None:
        rows = self._first(ROWS).transform_sql(f"n, 1 // (n - {n}) as m")
        with raising(tammar.DataError):
            rows.write_parquet(self._folder / "written", 1000, mode="overwrite")

    def user_error(self, n: int) -> None:
        def fail(df: pl.DataFrame) -> pl.DataFrame:
            if n - 1 in df["n"]:
                raise UserCodeError(df)
            return df

        with raising(UserCodeError):
            self._first(n).transform(fail, ["n"], ["n"]).compute()

    def limit(self, n: int) -> None:
        assert len(self._first(n).transform(itertools.repeat, ["n"], ["n"]).limit(n).collect()) == n

    def abandoned_stream(self, n: int) -> None:
        with self._low_memory_limit():
            rows = self._first(n).sort("s").transform(itertools.repeat, ["n"], ["n"])
            assert len(next(rows.to_batches())) > 0

    def interrupted_stream(self, n: int) -> None:
        self._interrupted(itertools.repeat)

    def interrupted_function(self, n: int) -> None:
        def never_return(df: pl.DataFrame) -> None:
            while True:
                time.sleep(0.01)

        self._interrupted(never_return)


KINDS = [name for name in vars(Queries) if not name.startswith("_")]


def live_memory() -> dict[str, float]:
    """Measures the memory that this process has in use."""

    class MallocInfo(ctypes.Structure):  # It is local, since it cannot be pickled for workers.
        _fields_ = (("fields", ctypes.c_size_t * 10),)

    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    fields = mallinfo().fields
    mapped, in_use = fields[4], fields[7]
    heap = mapped + in_use + pa.total_allocated_bytes() + _core.arrow_allocated_bytes()
    return {"heap MB": heap / 1e6, "Python objects": sys.getallocatedblocks()}


class MemoryProbe(RowCounter):
    def done(self, channel: int) -> pa.Table:
        return pa.Table.from_pylist([{"pid": os.getpid(), **live_memory()}])


def seen_from_outside(pid: int, folder: Path) -> dict[str, float]:
    process = Path(f"/proc/{pid}")
    opened = []
    for descriptor in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            opened.append(os.readlink(descriptor))
    unnamed = sum(target.endswith("(deleted)") for target in opened)
    return {
        "threads": len(os.listdir(process / "task")),
        "descriptors": len(opened),
        "temporary files": unnamed + len([*folder.rglob(".*"), *(folder / "spill").iterdir()]),
        "resident MB": int((process / "statm").read_text().split()[1])
        * os.sysconf("SC_PAGESIZE")
        / 1e6,
    }


def measure(context: tammar.Context, workers: list[int], folder: Path) -> Figures:
    """Measures each process, after a pause in which the work of cancelled queries can end."""
    time.sleep(1)
    names = {os.getpid(): "driver"} | {pid: f"worker {n}" for n, pid in enumerate(workers)}
    figures = {name: seen_from_outside(pid, folder) for pid, name in names.items()}
    probes = context.sql("select 1 as n").stateful_transform(MemoryProbe(), ["pid", *live_memory()])
    for row in probes.collect().to_dicts():
        figures[names[row.pop("pid")]] |= row
    figures["driver"] |= live_memory()
    return figures


def excesses(before: Figures, after: Figures, allowed: dict[str, int]) -> list[str]:
    return [
        f"{process}: {name} grew from {before[process][name]:g} to {figures[name]:g}"
        for process, figures in after.items()
        for name, most in allowed.items()
        if figures[name] - before[process][name] > most
    ]


def soak(workers: int | None, count: int, kinds: list[str], allowed: dict[str, int]) -> list[str]:
    """Prints the figures, and returns what grew."""
    choose = random.Random(1)
    rounds = (choose.sample(kinds, len(kinds)) for _ in itertools.count())
    sequence = itertools.chain.from_iterable(rounds)
    with tempfile.TemporaryDirectory() as path, tammar.LocalCluster(workers) as cluster:
        folder, context, pids = Path(path), tammar.Context(cluster), cluster.worker_pids
        (folder / "spill").mkdir()
        context.set_config("spill_dir", folder / "spill")
        queries = Queries(context, folder)

        def run(number: int) -> Figures:
            for kind in itertools.islice(sequence, number):
                getattr(queries, kind)(choose.randrange(ROWS // 2, ROWS))
            return measure(context, pids, folder)

        after = run(count // 4)
        # A pool may start a thread late, but only a leak grows twice.
        for _ in range(2):
            before, after = after, run(count - count // 4)
            for process, figures in after.items():
                changes = (f"{n} {before[process][n]:.6g} -> {v:.6g}" for n, v in figures.items())
                print(f"  {process}: {', '.join(changes)}", flush=True)
            deadline = time.monotonic() + 30  # gRPC's idle threads stay for 20 seconds.
            while excesses(before, after, allowed) and time.monotonic() < deadline:
                after = run(0)
            if not excesses(before, after, allowed):
                break
    return excesses(before, after, allowed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    add = parser.add_argument
    add("--queries", type=int, default=2000, help="in this process, and again on workers (2000)")
    add("--workers", type=int, default=2, help="(2)")
    add("--kinds", nargs="+", choices=KINDS, default=KINDS, metavar="KIND", help="(all)")
    add("--counts-only", action="store_true", help="do not judge memory, as in a short run")
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    allowed = COUNTS if options.counts_only else COUNTS | MEMORY
    grown = []
    for workers in (None, options.workers):
        print(
            f"{options.queries} queries", f"on {workers} workers" if workers else "in one process"
        )
        grown += soak(workers, options.queries, options.kinds, allowed)
    print("\n".join(grown) or "All is flat.")
    return 1 if grown else 0


if __name__ == "__main__":
    sys.exit(main())
