"""Workers that are child processes of the driver."""

import atexit
import json
import logging
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from tammar import _arguments as arguments
from tammar import _core
from tammar._clusters.cluster import (
    MAX_WORKERS_PER_HOST,
    Cluster,
    TlsFiles,
    checked_timeout,
    new_credentials,
)
from tammar._clusters.worker import share_of_cores
from tammar._errors import QueryError, ResourceError, TammarError

# The driver's import path comes first, so that the worker finds the same Tammar and user modules.
_WORKER_PROGRAM = """
import json, sys
setup = json.loads(sys.stdin.readline())
sys.path[:] = setup["path"]
from tammar._clusters.worker import serve_until_driver_ends
serve_until_driver_ends(setup)
"""
_LONGEST_PAUSE_SECONDS = 30
_log = logging.getLogger("tammar")


class LocalCluster(Cluster):
    """Starts `workers` processes on this machine, which share its cores. Without `workers`, queries
    run in this process.

    A worker that dies is replaced. One that is silent for `worker_timeout` seconds is left out
    until it speaks again. With `tls`, connections are encrypted. `docker_redis_enabled` is for
    Quokka programs, and has no effect.
    """

    def __init__(
        self,
        workers: int | None = None,
        *,
        worker_timeout: float = 10,
        tls: TlsFiles | None = None,
        docker_redis_enabled: bool = False,
    ) -> None:
        self._supervisors: list[_Supervisor] = []
        self._owner = os.getpid()
        if workers is None:
            return
        count = arguments.count(workers, "workers", least=1)
        if count > MAX_WORKERS_PER_HOST:
            raise QueryError(
                f"a local cluster has at most {MAX_WORKERS_PER_HOST} workers, not {count}"
            )
        credentials = new_credentials(tls)
        self._native = _core.Cluster(
            _core.Credentials(*credentials), checked_timeout(worker_timeout)
        )
        self._supervisors += (_Supervisor(self._native, credentials, count) for _ in range(count))
        atexit.register(self.close)
        try:
            with ThreadPoolExecutor(count) as pool:
                list(pool.map(_Supervisor.start, self._supervisors))
        except BaseException:
            self.close()
            raise

    def __repr__(self) -> str:
        return f"LocalCluster(workers={len(self._supervisors) or None})"

    @property
    def worker_pids(self) -> list[int]:
        """The process ids of the workers that are alive."""
        alive = self._native.workers() if self._native else []
        pids = {supervisor.address: supervisor.pid for supervisor in self._supervisors}
        return [pids[address] for address in alive if address in pids]

    def close(self) -> None:
        atexit.unregister(self.close)
        super().close()
        # A forked process leaves its parent's workers alone.
        if os.getpid() != self._owner:
            return
        for supervisor in self._supervisors:
            supervisor.stop()


class _Supervisor:
    """Starts one worker process, and replaces it whenever it dies."""

    def __init__(
        self, cluster: _core.Cluster, credentials: tuple[str, str, str], workers_per_host: int
    ) -> None:
        self._cluster = cluster
        self.address = ""
        self.pid = 0
        self._setup = {"credentials": credentials, "workers_per_host": workers_per_host}
        # PyArrow imports NumPy, which would start a spinning thread for every core in every worker.
        self._defaults = {"OPENBLAS_NUM_THREADS": str(share_of_cores(workers_per_host))}
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = threading.Event()

    def start(self) -> None:
        """Returns once the first worker has joined the cluster."""
        self._launch()
        threading.Thread(target=self._supervise, name="tammar-supervisor", daemon=True).start()

    def _launch(self) -> None:
        read_end, write_end = os.pipe()
        with open(read_end) as answer:
            with self._lock, open(write_end, "w"):
                if self._stopped.is_set():
                    return
                # In a session of its own, it does not get the terminal's Ctrl-C.
                process = subprocess.Popen(
                    [sys.executable, "-c", _WORKER_PROGRAM],
                    env={**self._defaults, **os.environ},
                    stdin=subprocess.PIPE,
                    pass_fds=[write_end],
                    start_new_session=True,
                    bufsize=0,
                )
                self._process = process
                # The token goes through a pipe, where other users cannot see it.
                setup = {**self._setup, "path": list(map(str, sys.path)), "address_pipe": write_end}
                assert process.stdin
                process.stdin.write(json.dumps(setup).encode() + b"\n")
            address = answer.readline().strip()
        if not address:
            raise ResourceError(f"a worker ended as it started, with status {process.wait()}")
        self.address, self.pid = address, process.pid
        self._cluster.add_worker(address, [])

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            process = self._process
            self._process = None
        if process:
            with process:
                process.kill()

    def _supervise(self) -> None:
        pause = 0.0
        while process := self._process:
            process.wait()
            if self._stopped.wait(pause):
                return
            assert process.stdin
            process.stdin.close()
            self._cluster.remove_worker(self.address)
            try:
                self._launch()
                pause = 0
            except (TammarError, OSError) as error:
                # It may have been killed as it started. The pause grows in case none can start.
                _log.warning("a worker could not be replaced, and is tried again: %s", error)
                pause = min(2 * pause + 0.1, _LONGEST_PAUSE_SECONDS)
                if failed := self._process:
                    failed.kill()
