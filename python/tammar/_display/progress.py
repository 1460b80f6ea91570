"""Draws the progress of a long run on standard error, if that is a terminal."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tammar import _core
from tammar._display.formatting import printable_lines

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 1.0


class _Bar:
    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._display: Progress | None = None

    def update(self, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        display = self._display or self._open()
        # Once all input is read there is no telling what remains, so the bar just pulses.
        is_reading = done < total
        display.update(display.task_ids[0], completed=done, total=total, visible=is_reading)
        display.update(display.task_ids[1], visible=not is_reading, refresh=True)

    def close(self) -> None:
        if self._display:
            self._display.stop()

    def _open(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        self._display = Progress(
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._display.add_task("Reading")
        self._display.add_task("Finishing", total=None, visible=False)
        self._display.start()
        return self._display


_bars: dict[int, _Bar] = {}  # Both are keyed by the thread that waits for the run.
_checks: dict[int, Callable[[], None]] = {}


def observe(done: int, total: int, stall: str) -> None:
    """Takes a report of progress. The engine calls it on the thread that waits for a run."""
    if check := _checks.get(threading.get_ident()):
        check()
    if stall:
        logging.getLogger("tammar").warning(
            "nothing has moved for a while:\n%s", printable_lines(stall.rstrip())
        )
    if bar := _bars.get(threading.get_ident()):
        bar.update(done, total)


@contextmanager
def shown(context: _core.Context) -> Iterator[None]:
    """Shows a bar while the block waits for a run. Only the main thread draws, so bars
    never clash.
    """
    thread = threading.get_ident()
    is_wanted = thread == threading.main_thread().ident and context.get_config("progress")
    if not (is_wanted and thread not in _bars and sys.stderr and sys.stderr.isatty()):
        yield
        return
    _bars[thread] = _Bar()
    try:
        yield
    finally:
        _bars.pop(thread).close()


@contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """Has this thread call `check` often while it waits for a run. If that raises, the run ends."""
    thread = threading.get_ident()
    _checks[thread] = check
    try:
        yield
    finally:
        del _checks[thread]
