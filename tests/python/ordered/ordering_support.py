"""Random sorted tables, and the settings under which ordered streams must give the same rows."""

import signal

import pyarrow as pa
import pyarrow.parquet as pq

import tammar

SEEDS = range(24)


def context_for(choose, cluster_of):
    """Picks random settings, and one process or up to three workers, of which one may be killed."""
    workers = choose.choice([0, 0, 0, 1, 2, 3, 3])
    context = tammar.Context(cluster_of(workers) if workers else None)
    settings = {
        "threads": choose.randint(1, 3),
        "batch_rows": choose.choice([1, 2, 7, 4096]),
        "queue_bytes": choose.choice([1, 5000, 4 << 20]),
        "memory_limit": choose.choice(["1GB", "2KB"]),
        "_schedule_seed": choose.choice([0, choose.randint(1, 99)]),
        "_collide_hashes": choose.random() < 0.2,
        "columnar": choose.random() < 0.5,
    }
    if workers == 3:
        settings["checkpoint_interval"] = choose.choice([0, 2])
        settings["_faults"] = [f"{choose.randrange(3)} {choose.randint(1, 12)} {signal.SIGKILL} 0"]
    print(workers, "workers with", settings)
    for key, value in settings.items():
        context.set_config(key, value)
    return context


def random_rows(choose, name, most=150):
    """Makes rows of a time, two nullable keys and a unique value. Times ascend, nulls last."""
    count = choose.choice([0, 1, most // 5, most, most])
    span, keys = choose.choice([5, 100, 1000]), choose.choice([1, 3, 30])
    times = sorted(choose.randint(-span, span) for _ in range(count))
    times += [None] * choose.choice([0, 0, 2])
    return [
        {
            "t": time,
            "k": None if choose.random() < 0.05 else f"a long symbol {choose.randrange(keys)}",
            "j": choose.randrange(2),
            name: f"{name}{row}",
        }
        for row, time in enumerate(times)
    ]


def table_of(rows, name):
    types = {"t": pa.int64(), "k": pa.string(), "j": pa.int32(), name: pa.string()}
    return pa.Table.from_pylist(rows, pa.schema(types))


def by_time(rows):
    return sorted(rows, key=lambda row: (row["t"] is None, row["t"]))


def sorted_stream(context, choose, rows, name, folder):
    """Returns a stream of the rows, and the rows in its order, which breaks ties by file."""
    layout = choose.choice(["memory", "one file", "adjacent", "overlapping"])
    if layout == "memory":
        return context.from_arrow(table_of(rows, name)).sort("t"), rows
    files = [[] for _ in range(1 if layout == "one file" else 4)]
    for position, row in enumerate(rows):
        adjacent = position * len(files) // len(rows)
        files[choose.randrange(4) if layout == "overlapping" else adjacent].append(row)
    choose.shuffle(files)
    paths = [folder / f"{name}{number}.parquet" for number in range(len(files))]
    for path, part in zip(paths, files, strict=True):
        pq.write_table(table_of(part, name), path, row_group_size=choose.choice([3, 20, 1000]))
    stream = context.read_sorted_parquet(paths, "t")
    return stream, by_time(row for part in files for row in part)


class Recorder(tammar.Executor):
    """Emits each row's stream, channel and position in that channel, with its key and value."""

    def __init__(self):
        self.position = 0

    def execute(self, batches, stream, channel):
        rows = pa.concat_tables(batches)
        first = self.position
        self.position += len(rows)
        columns = [[stream] * len(rows), [channel] * len(rows), list(range(first, self.position))]
        return pa.table([*columns, rows["k"], rows["v"]], names=self.SCHEMA)

    def checkpoint(self):
        return self.position

    def restore(self, state):
        self.position = state

    SCHEMA = ("stream", "channel", "turn", "k", "v")
