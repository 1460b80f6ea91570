"""A short soak. `make bench OF=soak` runs the long one, which also judges memory."""

import os
import subprocess
import sys

import tammar
from bench import soak


def test_mixed_queries_leave_no_threads_descriptors_or_files():
    # One round warms up, and a leak in any kind of query passes the allowance in the others.
    count = len(soak.KINDS) * (soak.COUNTS["threads"] + 3)
    command = [sys.executable, "-m", "bench.soak", "--counts-only", f"--queries={count}"]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | paths)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert "worker 1: threads" in result.stdout


def test_the_soak_notices_a_leak(tmp_path):
    (tmp_path / "spill").mkdir()
    program = "import tempfile; print(); input(); kept = tempfile.TemporaryFile(); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    figures = []
    with subprocess.Popen([sys.executable, "-uc", program], **pipes) as process:
        for _ in range(2):
            process.stdout.readline()
            figures.append({"it": soak.seen_from_outside(process.pid, tmp_path)})
            print(file=process.stdin, flush=True)
    grown = [line.partition(" grew")[0] for line in soak.excesses(*figures, soak.COUNTS)]
    assert grown == ["it: descriptors", "it: temporary files"]


def test_a_worker_forgets_the_footers_of_old_tables(tmp_path):
    (tmp_path / "spill").mkdir()
    with tammar.LocalCluster(1) as cluster:
        context = tammar.Context(cluster)
        queries = soak.Queries(context, tmp_path)
        # The first measurement makes the worker import modules.
        soak.measure(context, cluster.worker_pids, tmp_path)
        figures = []
        for _ in range(2):
            for _ in range(120):
                queries.groups(soak.ROWS)
            figures.append(soak.measure(context, cluster.worker_pids, tmp_path))
    assert soak.excesses(*figures, {"heap MB": soak.MEMORY["heap MB"]}) == []
