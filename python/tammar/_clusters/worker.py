"""What runs in a worker's process.

It imports only the extension, so that a worker starts quickly and loads the rest of the package
only if a query brings Python code.
"""

import os
import sys
import threading
import time
from typing import Any, NoReturn

from tammar import _core


def share_of_cores(workers_per_host: int) -> int:
    return max(1, _core.available_cores() // workers_per_host)


def start_worker(
    credentials: tuple[str, str, str], host: str, workers_per_host: int
) -> _core.Worker:
    # Users' functions often call Polars, which reads this when it is imported.
    os.environ.setdefault("POLARS_MAX_THREADS", str(share_of_cores(workers_per_host)))
    threading.Thread(target=_interrupt_cancelled_code, daemon=True).start()
    return _core.Worker(_core.Credentials(*credentials), host, workers_per_host)


class RayWorker:
    """A worker as a Ray actor. Ray ends it together with its driver."""

    def __init__(self, credentials: tuple[str, str, str], host: str, workers_per_host: int) -> None:
        self._worker = start_worker(credentials, host, workers_per_host)

    def address(self) -> str:
        return self._worker.address()

    def live(self) -> None:
        """Never returns, so the call's failure tells the driver that this process is gone."""
        threading.Event().wait()


def _interrupt_cancelled_code() -> NoReturn:
    """Keeps a user's function that never returns from outliving its query."""
    while True:
        time.sleep(0.5)
        _core.interrupt_cancelled_code()


def serve_until_driver_ends(setup: dict[str, Any]) -> NoReturn:
    """Runs a worker of a local cluster, until the driver closes its standard input."""
    worker = start_worker(setup["credentials"], "127.0.0.1", setup["workers_per_host"])
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with open(setup["address_pipe"], "w") as answer:
        print(worker.address(), file=answer)
    sys.stdin.read()
    os._exit(0)
