"""Decides which queries run, and which wait.

A query needs one of the server's slots to run. All slots but one are *regular*, and go to queries
in the order of their arrival. With these alone, a few long queries would keep every short one
waiting, and no estimate can be trusted to tell the two apart. So the last slot is for *trials*:

    queue of waiting queries --first come--> regular slots
          |        ^
     least tried   | preempted, keeping its position in the queue
          v        |
        the trial slot --ends in time--> answered

A query on trial has sent no rows and has committed nothing, so it can be stopped and run again. It
is preempted once it has run twice as long as some waiting query has been tried, and for at least
QUANTUM. So a new query soon gets its trial, and each query's trials grow until one is long enough.

A query whose client does not read has paused by itself, and loses its slot to one that waits.
"""

import bisect
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from tammar._display import progress
from tammar._flight_sql.statuses import CallError

QUANTUM = 1.0
"""The shortest trial, in seconds."""
MOST_WAITING = 1000
"""The limit on waiting queries, each of which holds a thread."""
_CHECK_SECONDS = 0.1

_T = TypeVar("_T")


class Preempted(Exception):
    """Raised inside a query to end its trial."""


class Admission:
    """Hands out the slots. It is thread-safe. Call `schedule` a few times in each QUANTUM."""

    def __init__(self, slots: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._has_trials = slots > 1
        self._regular_slots = slots - 1 if self._has_trials else slots
        self._clock = clock
        self._arrivals = itertools.count()
        self._lock = threading.RLock()
        self._running: set[Permit] = set()
        self._queue: list[Permit] = []
        """The waiting queries in the order of their arrival, including the one on trial."""
        self._trial: Permit | None = None
        self._trial_start = 0.0

    def schedule(self) -> None:
        """Takes slots from paused queries, gives out the free ones, and reviews the trial."""
        with self._lock:
            for permit in [it for it in self._running if it.paused_seconds() > QUANTUM]:
                self._running.remove(permit)
            while self._queue and len(self._running) < self._regular_slots:
                permit = self._queue.pop(0)
                self._running.add(permit)
                self._end_trial(permit)
                permit._wake.set()
            if self._has_trials:
                self._schedule_trial()

    def _schedule_trial(self) -> None:
        waiting = (it for it in self._queue if it._can_restart and it is not self._trial)
        candidate = min(waiting, key=lambda it: it._longest_trial, default=None)
        if candidate is None:
            return
        if self._trial is None:
            self._trial = candidate
            self._trial_start = self._clock()
            candidate._wake.set()
        elif self._clock() - self._trial_start > max(QUANTUM, 2 * candidate._longest_trial):
            self._trial._is_preempted = True

    def _end_trial(self, permit: "Permit") -> None:
        if self._trial is permit:
            permit._longest_trial = max(permit._longest_trial, self._clock() - self._trial_start)
            self._trial = None
        permit._is_preempted = False

    def _enqueue(self, permit: "Permit") -> None:
        with self._lock:
            if permit in self._running or permit in self._queue:
                return
            if permit._can_restart and len(self._queue) >= MOST_WAITING:
                raise CallError("UNAVAILABLE", f"{MOST_WAITING} queries are waiting; try later")
            bisect.insort(self._queue, permit, key=lambda it: it._arrival)
            self.schedule()

    def _give_up_trial(self, permit: "Permit") -> None:
        with self._lock:
            self._end_trial(permit)
            self.schedule()

    def _leave(self, permit: "Permit") -> None:
        with self._lock:
            self._running.discard(permit)
            if permit in self._queue:
                self._queue.remove(permit)
            self._give_up_trial(permit)


class Permit:
    """One call's right to use the engine. It asks for a slot only once there is work to do.

    Only that call's thread may use it, except for `paused_seconds`. `interrupt` raises if the call
    should end. The engine calls `start`, `settle` and `check`: see src/bindings/sql.cc.
    """

    def __init__(self, admission: Admission, interrupt: Callable[[], None]) -> None:
        self._admission = admission
        self._interrupt = interrupt
        self._arrival = next(admission._arrivals)
        self._wake = threading.Event()
        self._can_restart = True
        self._is_preempted = False
        self._longest_trial = 0.0
        self._pause_start: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.leave()

    @property
    def has_regular_slot(self) -> bool:
        return self in self._admission._running

    def attempt(self, work: Callable[[], _T]) -> _T:
        """Calls `work` until it is not preempted. The engine's waits inside it call `check`."""
        while True:
            try:
                with progress.interruptible(self.check):
                    return work()
            except Preempted:
                self._admission._give_up_trial(self)

    def check(self) -> None:
        """Raises if the call was cancelled or its trial is over."""
        self._interrupt()
        if self._is_preempted:
            raise Preempted

    def start(self) -> None:
        """Waits for a regular slot or a trial."""
        self._wait(lambda: self.has_regular_slot or self._admission._trial is self)

    def settle(self) -> None:
        """Waits for a regular slot. Call it before anything that a restart must not repeat."""
        self._can_restart = False
        self._wait(lambda: self.has_regular_slot)

    def leave(self) -> None:
        self._admission._leave(self)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Encloses a wait for the client. Call `settle` before more work."""
        self._pause_start = self._admission._clock()
        try:
            yield
        finally:
            with self._admission._lock:
                self._pause_start = None

    def paused_seconds(self) -> float:
        start = self._pause_start
        return 0 if start is None else self._admission._clock() - start

    def _wait(self, has_slot: Callable[[], bool]) -> None:
        self._admission._enqueue(self)
        while True:
            self._wake.clear()
            self.check()
            if has_slot():
                return
            self._wake.wait(_CHECK_SECONDS)
