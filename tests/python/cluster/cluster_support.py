"""User code and helpers for the tests of clusters. Workers import this module too."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import tammar


def configured(cluster, **settings):
    context = tammar.Context(cluster)
    for key, value in settings.items():
        context.set_config(key, value)
    return context


def fault(worker, step, how=signal.SIGKILL, in_replay=False, committed=False, restarts=0):
    """Returns a value of the setting _faults, with which `worker` signals itself at `step`.

    That worker is sure to get its share of each reader's work items. With `committed`, it first
    waits until the driver has logged its earlier steps, which must then be replayed.
    """
    return f"{worker} {step} {int(how)} {int(in_replay)} {int(committed)} {restarts}"


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)


def state_of(pid):
    """Returns the state that ps shows, such as "T" for stopped, or None if the process is gone."""
    with suppress(FileNotFoundError, ProcessLookupError):
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
        return None if state == "Z" else state


def scratch_files(pid):
    """Lists the spill files and backups that a process has open."""
    targets = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            targets.append(os.readlink(descriptor))
    return [target for target in targets if "tammar-spill" in target]


def built_plugin(example, folder):
    root = Path(__file__).parents[3]
    cpp = Path(tammar.get_cpp_dir())
    library = folder / "plugin.so"
    compiler = [*os.environ.get("CXX", "c++").split(), "-std=c++20", "-shared", "-fPIC"]
    sources = [root / "examples" / example, *cpp.glob("lib/libtammar_arrow.so.*")]
    subprocess.run([*compiler, "-I", cpp / "include", *sources, "-o", library], check=True)
    return library


def first_time(marker):
    """Returns True for only the first call with this marker, in any process."""
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class Numbers:
    """Reads 1 to `count`, a row at a time."""

    def __init__(self, count, pause=0):
        self.count, self.pause = count, pause

    def get_own_state(self, channels):
        return {c: list(range(1 + c, self.count + 1, channels)) for c in range(channels)}

    def execute(self, channel, number):
        time.sleep(self.pause)
        return None, pa.table({"n": [number]})


class Total(tammar.Executor):
    def __init__(self):
        self.total = 0

    def execute(self, batches, stream, channel):
        self.total += sum(pc.sum(batch["n"]).as_py() for batch in batches)

    def done(self, channel):
        return pa.table({"total": [self.total], "pid": [os.getpid()]})


def run_graph(context, reader, executor, partitioner=None, **placement):
    graph = tammar.TaskGraph(context)
    source = graph.new_input_reader_node(reader)
    target = tammar.TargetInfo(partitioner or tammar.HashPartitioner("n"))
    result = graph.new_blocking_node(
        {0: source}, executor, source_target_info={0: target}, **placement
    )
    graph.run()
    return result.to_arrow()
