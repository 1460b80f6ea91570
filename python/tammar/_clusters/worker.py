"""What runs in a worker's process."""

import os
import sys
import threading
import time
from typing import Any, NoReturn

from tammar import _core


def share_of_cores(neighbours: int) -> int:
    return max(1, _core.available_cores() // neighbours)


def start_worker(credentials: tuple[str, str, str], host: str, neighbours: int) -> _core.Worker:
    # Users' functions often call Polars, which reads this when it is imported.
    os.environ.setdefault("POLARS_MAX_THREADS", str(share_of_cores(neighbours)))
    threading.Thread(target=_interrupt_cancelled_code, daemon=True).start()
    return _core.Worker(_core.Credentials(*credentials), host, neighbours)


class RayWorker:
    """For a Ray cluster, as an actor. Ray ends it with its driver."""

    def __init__(self, credentials: tuple[str, str, str], host: str, neighbours: int) -> None:
        self._worker = start_worker(credentials, host, neighbours)

    def address(self) -> str:
        return self._worker.address()

    def live(self) -> None:
        """Never returns, so the call's failure tells the driver that this process is gone."""
        threading.Event().wait()


def _interrupt_cancelled_code() -> NoReturn:
    """A function that never returns would otherwise outlive its query."""
    while True:
        time.sleep(0.5)
        _core.interrupt_cancelled_code()


def serve_until_driver_ends(setup: dict[str, Any]) -> NoReturn:
    """For a local cluster, whose driver holds the other end of standard input."""
    worker = start_worker(setup["credentials"], "127.0.0.1", setup["neighbours"])
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with open(setup["answer"], "w") as answer:
        print(worker.address(), file=answer)
    sys.stdin.read()
    os._exit(0)
