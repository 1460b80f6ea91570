"""Decides which queries run, and which wait.

Of the server's places, all but one go to queries in the order of their arrival. If that were all,
a few long queries would keep every short one waiting. No estimate can be trusted to tell the two
apart, so the last place is for trials:

    line of waiting queries --first come--> regular places
          |        ^
     least tried   | preempted, with its place in the line kept
          v        |
        the trial place --ends in time--> answered

A query on trial has sent no rows and has committed nothing, so it can be stopped and run again. It
is preempted once it has run twice as long as some waiting query has been tried, and for at least
QUANTUM. So a new query soon gets its trial, and each query's trials grow until one is long enough.

A query whose client does not read has paused by itself, and loses its place to one that waits.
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
"""In seconds."""
MOST_WAITING = 1000
"""Each holds a thread."""
_CHECK_SECONDS = 0.1

_T = TypeVar("_T")


class Preempted(Exception):
    """Ends a trial."""


class Admission:
    """Thread-safe. Someone must call `review` a few times in each QUANTUM."""

    def __init__(self, places: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._has_trials = places > 1
        self._regular_places = places - self._has_trials
        self._clock = clock
        self._arrivals = itertools.count()
        self._lock = threading.RLock()
        self._running: set[Turn] = set()
        self._line: list[Turn] = []
        """By arrival. It includes the query on trial."""
        self._trial: Turn | None = None
        self._trial_start = 0.0

    def review(self) -> None:
        """Gives out the places that are free, and frees those that should be."""
        with self._lock:
            for turn in [it for it in self._running if it.paused_seconds() > QUANTUM]:
                self._running.remove(turn)
            while self._line and len(self._running) < self._regular_places:
                turn = self._line.pop(0)
                self._running.add(turn)
                self._end_trial(turn)
                turn._wake.set()
            if self._has_trials:
                self._review_trial()

    def _review_trial(self) -> None:
        waiting = (it for it in self._line if it._can_restart and it is not self._trial)
        candidate = min(waiting, key=lambda it: it._longest_trial, default=None)
        if candidate is None:
            return
        if self._trial is None:
            self._trial, self._trial_start = candidate, self._clock()
            candidate._wake.set()
        elif self._clock() - self._trial_start > max(QUANTUM, 2 * candidate._longest_trial):
            self._trial._is_preempted = True

    def _end_trial(self, turn: "Turn") -> None:
        if self._trial is turn:
            turn._longest_trial = max(turn._longest_trial, self._clock() - self._trial_start)
            self._trial = None
        turn._is_preempted = False

    def _join(self, turn: "Turn") -> None:
        with self._lock:
            if turn in self._running or turn in self._line:
                return
            if turn._can_restart and len(self._line) >= MOST_WAITING:
                raise CallError("UNAVAILABLE", f"{MOST_WAITING} queries are waiting; try later")
            bisect.insort(self._line, turn, key=lambda it: it._arrival)
            self.review()

    def _give_up_trial(self, turn: "Turn") -> None:
        with self._lock:
            self._end_trial(turn)
            self.review()

    def _leave(self, turn: "Turn") -> None:
        with self._lock:
            self._running.discard(turn)
            if turn in self._line:
                self._line.remove(turn)
            self._give_up_trial(turn)


class Turn:
    """One call's claim to a place, which it makes only once it has work for the engine.

    All but `paused_seconds` is for the thread of that call. `interrupt` raises if the call should
    end.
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
    def is_settled(self) -> bool:
        """Whether it has a regular place."""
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
        self._interrupt()
        if self._is_preempted:
            raise Preempted

    def start(self) -> None:
        """Waits for a regular place or a trial."""
        self._wait(lambda: self.is_settled or self._admission._trial is self)

    def settle(self) -> None:
        """Waits for a regular place. It comes before anything that a restart would repeat."""
        self._can_restart = False
        self._wait(lambda: self.is_settled)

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

    def _wait(self, has_place: Callable[[], bool]) -> None:
        self._admission._join(self)
        while True:
            self._wake.clear()
            self.check()
            if has_place():
                return
            self._wake.wait(_CHECK_SECONDS)
