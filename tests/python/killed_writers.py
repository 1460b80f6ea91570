"""Kills real writers at random moments, and checks what each leaves, on disk or in S3.

TAMMAR_KILLED_WRITERS=200 raises the number, TAMMAR_KILLED_WRITERS_SEED picks other moments, and
pytest's -s shows where the kills fell.
"""

import multiprocessing
import os
import random
import re
import threading
import time
from collections import Counter
from contextlib import contextmanager

import tammar

COUNT = int(os.environ.get("TAMMAR_KILLED_WRITERS", "10"))
SEED = int(os.environ.get("TAMMAR_KILLED_WRITERS_SEED", "1"))
MODES = "overwrite", "overwrite_partitions", "append", "error", "executor"
ROWS_EACH = 5

# A fork of a process that has only done the imports starts at once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "polars", "pytest", "tammar._api.context"])


def context_with(settings):
    ctx = tammar.Context()
    for key, value in settings.items():
        ctx.set_config(key, value)
    return ctx


def run_writer(pipe, settings, folder, *arguments):
    os.chdir(folder)
    ctx = context_with(settings)
    ctx.sql("select 1").to_arrow()
    pipe.send("begun")
    write(ctx, *arguments)
    pipe.send("done")


def partitions_of(version, width):
    """Each version has some partitions of the one before, and some of its own."""
    return range(version * width // 4, version * width // 4 + width)


def write(ctx, location, mode, version, width):
    parts = partitions_of(version, width)
    rows = ctx.sql(
        f"select {version} v, range // {ROWS_EACH} p"
        f" from range({parts.start * ROWS_EACH}, {parts.stop * ROWS_EACH})"
    )
    if mode != "executor":
        rows.write_parquet(location, partition_by="p", mode=mode)
        return
    # An executor gives its files the names of those that they replace.
    graph = tammar.TaskGraph(ctx)
    graph.new_blocking_node(
        {0: graph.new_input_dataset_node(rows.compute())},
        tammar.OutputExecutor(location, "parquet", row_group_size=ROWS_EACH, mode="overwrite"),
        source_target_info={0: tammar.TargetInfo(tammar.PassThroughPartitioner())},
    )
    graph.run()


def after(state, mode, version, width):
    """Returns the state after a write. A state counts the rows of each version and partition."""
    new = Counter({(version, p): ROWS_EACH for p in partitions_of(version, width)})
    if mode == "append":
        return state + new
    stays = {key: n for key, n in state.items() if (version, key[1]) not in new}
    return new + Counter(stays if mode == "overwrite_partitions" else {})


def state_of(ctx, location):
    try:
        return Counter(ctx.read_parquet(location).select(["v", "p"]).collect().rows())
    except tammar.FileError as error:
        if not re.search("no file found|/(t|p=[0-9]+)': No such file", str(error)):
            raise
        return Counter()


class Trials:
    """`store` has `settings`, `location(name)`, `names(name)` for all that is in and beside that
    folder, `is_committing(name)`, and `plain_state(name)` as another tool reads it.
    """

    def __init__(self, store, width):
        self.store, self.width, self.ctx = store, width, context_with(store.settings)
        self.times = {}
        self.tally = Counter()

    def run(self):
        rng = random.Random(SEED)
        for number in range(COUNT):
            mode = MODES[number % len(MODES)]
            if mode not in self.times:
                self.times[mode] = self.measure(f"measured-{mode}", mode)
            # The commit is short beside the query, so every other kill waits for it to begin.
            self.trial(f"killed-{number}", mode, number // len(MODES) % 2 == 0, rng.random())
        print(f"\n{COUNT} writers killed:", *sorted(self.tally.items()), sep="\n  ")
        assert any(moment == "within the commit" for _, moment, _ in self.tally)

    @contextmanager
    def writer(self, name, mode):
        """Gives a pipe from a writer that has just begun, and kills it at the end."""
        location = self.store.location(name)
        if mode != "error":
            write(self.ctx, location, mode, 0, self.width)
        ours, theirs = PROCESSES.Pipe()
        arguments = theirs, self.store.settings, os.getcwd(), location, mode, 1, self.width
        process = PROCESSES.Process(target=run_writer, args=arguments)
        process.start()
        theirs.close()
        try:
            ours.recv()
            yield ours
        finally:
            process.kill()
            process.join()
            ours.close()

    def wait_until_committing(self, name, pipe, is_committing=True):
        while not pipe.poll(0.0005) and self.store.is_committing(name) != is_committing:
            pass
        return time.monotonic()

    def measure(self, name, mode):
        """Returns the seconds of a whole write, and of its commit."""
        with self.writer(name, mode) as pipe:
            began = time.monotonic()
            committing = self.wait_until_committing(name, pipe)
            committed = self.wait_until_committing(name, pipe, False)
            assert pipe.recv() == "done"
            return time.monotonic() - began, committed - committing

    def trial(self, name, mode, awaits_commit, share):
        store, ctx, location = self.store, self.ctx, self.store.location(name)
        with self.writer(name, mode) as pipe:
            if awaits_commit:
                self.wait_until_committing(name, pipe)
            time.sleep(share * self.times[mode][awaits_commit])
        old = Counter() if mode == "error" else after(Counter(), mode, 0, self.width)
        new = after(old, mode, 1, self.width)
        found = state_of(ctx, location)
        assert found in (old, new), (name, mode)
        moment = "before the commit" if found == old else "after the commit"
        moment = "within the commit" if store.is_committing(name) else moment
        self.tally[mode, moment, "old rows" if found == old else "new rows"] += 1
        assert state_of(ctx, f"{location}/**/*.parquet") == found, (name, mode)
        if mode != "executor":
            for p in 0, self.width // 2, self.width:
                part = Counter({key: n for key, n in found.items() if key[1] == p})
                assert state_of(ctx, f"{location}/p={p}") == part, (name, mode, p)
        if mode == "overwrite" and "://" not in location:
            assert store.plain_state(name) == found, name

        healing = "executor" if mode == "executor" else "append"
        write(ctx, location, healing, 2, self.width)
        healed = after(found, healing, 2, self.width)
        assert state_of(ctx, location) == store.plain_state(name) == healed, (name, mode)
        assert not [it for it in store.names(name) if ".tammar" in it], (name, mode)


def read_while_writing(ctx, location, mode, width, writes):
    """Checks that a reader sees only complete writes while they go on."""
    states = [after(Counter(), mode, 0, width)]
    for version in range(1, writes + 1):
        states.append(after(states[-1], mode, version, width))
    write(ctx, location, mode, 0, width)

    def keep_writing():
        for version in range(1, writes + 1):
            write(ctx, location, mode, version, width)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    seen = []
    while writer.is_alive():
        try:
            seen.append(state_of(ctx, location))
        except tammar.FileError as error:
            # A file that was listed may be replaced before it is read.
            if mode == "append" or "cannot list" in str(error):
                raise
    writer.join()
    assert [state for state in seen if state not in states] == []
    assert state_of(ctx, location) == states[-1]
