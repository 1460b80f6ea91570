"""Random events, and a plain model of which of them each window holds."""

import random
from collections import defaultdict
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb_results import as_polars
from polars.testing import assert_frame_equal

import tammar
from tests.python.cluster.cluster_support import configured, fault, state_of, wait_until

KEYS = [[], ["k"], ["s"], ["s", "k"], ["visit"]]
WORDS = ["", "a", "größer", "a text that is too long to be inlined"]
_ORACLE = duckdb.connect(config={"threads": 1})


def events(rows, seed):
    """Makes rows in order of `t`, which has ties and gaps and starts below 0. Visits are short."""
    choose = random.Random(seed)

    def column(values, kind):
        return pa.array([choose.choice([None, *values]) for _ in range(rows)], kind)

    times = [-rows]
    while len(times) < rows:
        times.append(times[-1] + choose.choices([0, 1, 2, 3, 40], [20, 20, 10, 5, 1])[0])
    return pa.table(
        {
            "id": pa.array(range(rows), pa.int64()),
            "t": pa.array(times[:rows], choose.choice([pa.int32(), pa.int64()])),
            "k": column(range(3), pa.int32()),
            "s": column(WORDS, pa.string()),
            "visit": [f"visit number {row // 3 + choose.randrange(4)}" for row in range(rows)],
            "n": column([-7, 0, 1, 2**62, 2**63 - 1], pa.int64()),
            "x": column([-2.5, 0.25, 1.0, 3.5, 1024.0], pa.float64()),
            "m": column([Decimal(n) / 4 for n in range(-2, 6)], pa.decimal128(9, 2)),
        }
    )


def in_files(context, table, folder, files=3):
    """Reads the table back from sorted files, which overlap only where their times tie."""
    step = -(-table.num_rows // files)
    for number in range(files):
        part = table.slice(number * step, step)
        pq.write_table(part, folder / f"{number}.parquet", row_group_size=50)
    return context.read_sorted_parquet(folder, "t")


def random_context(choose, cluster=None):
    return configured(
        cluster,
        threads=choose.randint(1, 3),
        batch_rows=choose.choice([1, 2, 5, 16, 4096] if cluster is None else [4, 16]),
        queue_bytes=choose.choice([1, 4 << 20]),
        columnar=choose.random() < 0.5,
        memory_limit=choose.choice(["1GB", "1GB", "2KB"]),
        _schedule_seed=choose.randrange(3),
        _collide_hashes=choose.random() < 0.2,
    )


def with_a_kill(cluster, step):
    wait_until(lambda: sum(state_of(pid) is not None for pid in cluster.worker_pids) == 2)
    return configured(cluster, threads=1, batch_rows=4, _faults=[fault(1, step)])


def _hopping(window, rows):
    hop = getattr(window, "hop", window.size)
    members = defaultdict(list)
    for row in rows:
        for start in range(row["t"] // hop * hop, row["t"] - window.size, -hop):
            members[start].append(row)
    return members.items()


def _sessions(window, rows):
    sessions = []
    for row in rows:
        if not sessions or row["t"] - sessions[-1][1][-1]["t"] > window.timeout:
            sessions.append((row["t"], []))
        sessions[-1][1].append(row)
    return sessions


def _outputs(window, per_row, rows):
    """Gives the time, the ordering row and the window's rows of each output for one key."""
    if isinstance(window, tammar.SlidingWindow):
        for row in rows:
            seen = [one for one in rows if 0 <= row["t"] - one["t"] < window.size_before]
            yield row["t"], row, seen
        return
    find = _sessions if isinstance(window, tammar.SessionWindow) else _hopping
    for start, members in find(window, rows):
        if per_row:
            yield from ((row["t"], row, members[: i + 1]) for i, row in enumerate(members))
        else:
            yield start, members[0], members


def expected(table, window, trigger):
    """The model finds the windows' rows, and DuckDB aggregates them."""
    by_key = defaultdict(list)
    for row in table.select(["id", "t", *window.partition_by]).to_pylist():
        by_key[tuple(row[key] for key in window.partition_by)].append(row)
    per_row = isinstance(trigger, tammar.OnEventTrigger)
    pairs = [
        (time, leader["id"], row["id"])
        for rows in by_key.values()
        for time, leader, seen in _outputs(window, per_row, rows)
        for row in seen
    ]
    columns = ["label", "leader", "id"]
    _ORACLE.register("pairs", pl.DataFrame(pairs, dict.fromkeys(columns, pl.Int64), orient="row"))
    _ORACLE.register("events", table)
    results = [f"{sql} as {name}" for name, sql in window.aggregation_dict.items()]
    keys = "".join(f"{key}, " for key in window.partition_by)
    answer = _ORACLE.sql(f"""
        select label as t, {keys} {", ".join(results).replace("/* in order */", "order by id")}
        from pairs join events using (id) group by {keys} label, leader order by label, leader""")
    return as_polars(answer).cast({"t": pl.from_arrow(table)["t"].dtype})


def check(stream, table, window, trigger):
    wanted = expected(table, window, trigger)
    assert len(wanted) > 0
    assert_frame_equal(stream.windowed_transform(window, trigger).collect(), wanted, rel_tol=1e-9)
