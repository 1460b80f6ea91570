"""Ctrl-C stops a query that would otherwise never end, and a program can exit at any point."""

import signal
import subprocess
import sys

import pyarrow as pa
import pytest

PRELUDE = """
import itertools, os, signal, threading, time
import polars
import tammar

signal.signal(signal.SIGINT, signal.default_int_handler)
ctx = tammar.Context()
numbers = ctx.from_arrow(polars.select(n=polars.int_range(100_000)))
triples = numbers.join(numbers, how="cross").join(numbers, how="cross", suffix="_3")
endless = triples.filter("(n + n_2 + n_3) % 7 = 9")

def spin(frame):
    while True:
        pass

def calling(function):
    return numbers.transform(function, ["n"])
"""


def run(script):
    command = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path}\n{PRELUDE}\n{script}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    "wait",
    [
        "endless.agg({'*': 'count'}).to_arrow()",
        "next(endless.to_batches())",
        "calling(spin).to_arrow()",
        "calling(lambda frame: time.sleep(1000)).to_arrow()",
        "calling(lambda frame: endless.to_arrow()).to_arrow()",
        "calling(lambda frame: itertools.repeat(frame[:0])).to_arrow()",
    ],
)
def test_ctrl_c_stops_the_query_and_the_context_still_works(wait):
    result = run(f"""
try:
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    {wait}
except KeyboardInterrupt:
    print(numbers.agg({{"n": "max"}}).to_arrow()[0][0])
""")
    assert (result.stdout, result.stderr, result.returncode) == ("99999\n", "", 0)


@pytest.mark.parametrize("files", [1, 2])
def test_ctrl_c_stops_the_pass_in_which_read_json_finds_the_keys(tmp_path, files):
    frame = pa.compress(b'{"a":1}\n' * 2**21, "zstd", asbytes=True)
    (tmp_path / "t.json.zst").write_bytes(frame * 2**13)  # 128 GiB of text.
    result = run(f"""
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    ctx.read_json({[str(tmp_path / "t.json.zst")] * files})
except KeyboardInterrupt:
    print("stopped")
""")
    assert (result.stdout, result.stderr, result.returncode) == ("stopped\n", "", 0)


def test_python_code_that_is_left_running_is_interrupted_too():
    result = run("""
stopped = threading.Event()
def interrupt_and_spin(frame):
    try:
        os.kill(os.getpid(), signal.SIGINT)
        spin(frame)
    finally:
        stopped.set()
ctx.set_config("threads", 1)
try:
    calling(interrupt_and_spin).to_arrow()
finally:
    print(stopped.wait())
""")
    assert (result.stdout, result.returncode) == ("True\n", -signal.SIGINT)


def test_an_import_is_not_interrupted(tmp_path):
    """NumPy and Polars, among others, cannot be imported a second time."""
    module = """
import os, signal, __main__
os.kill(os.getpid(), signal.SIGINT)
__main__.cancelled.wait()
__main__.ends.put("whole")
"""
    (tmp_path / "slow.py").write_text(module)
    result = run(f"""
import queue
sys.path.append({str(tmp_path)!r})
cancelled, ends = threading.Event(), queue.Queue()
def load(frame):
    try:
        import slow
    finally:
        ends.put("cut short")
ctx.set_config("threads", 1)
try:
    calling(load).to_arrow()
except KeyboardInterrupt:
    cancelled.set()
print(ends.get())
""")
    assert (result.stdout, result.stderr, result.returncode) == ("whole\n", "", 0)


def test_a_program_exits_with_a_stream_of_batches_open():
    result = run("""
import pyarrow as pa
batches = calling(itertools.repeat).to_batches()
reader = pa.RecordBatchReader.from_stream(calling(itertools.repeat))
print(next(batches).schema.names, reader.read_next_batch().schema.names)
""")
    assert (result.stdout, result.stderr, result.returncode) == ("['n'] ['n']\n", "", 0)
