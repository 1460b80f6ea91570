"""What the engine knows of a monitored query. Times are in seconds from the query's start."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

from tammar import _core


class Summary(NamedTuple):
    number: int
    sql: str
    first_operator: str
    started: float
    """The start, in seconds since 1970."""
    seconds: float
    is_over: bool
    error: str | None

    @property
    def status(self) -> str:
        if self.error is not None:
            return "stopped"
        return "finished" if self.is_over else "running"


class Actor(NamedTuple):
    channels: int
    inputs: list[tuple[int, str]]
    """The actors that feed it, and how the rows of each are routed."""
    after: list[int]
    operators: list[str]


class Counts(NamedTuple):
    """The counters of one operator, or their sums over several."""

    rows: int = 0
    seconds: float = 0
    held_bytes: int = 0
    peak_bytes: int = 0
    bytes_received: int = 0
    bytes_spilled: int = 0
    calls: int = 0
    """How many channels are inside the operator right now."""


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


class Process(NamedTuple):
    address: str
    """The worker's address, or "" for the driver."""
    status: str
    heard_at: float
    operators: list[Counts]
    """The counters in the order of the plan. It is empty until the process has reported."""
    waits: dict[int, dict[str, int]]
    """By actor, how many unfinished channels are in each state."""
    bytes_read: int
    bytes_spilled: int
    steps_replayed: int


class Query(NamedTuple):
    summary: Summary
    actors: list[Actor]
    processes: list[Process]
    events: list[tuple[float, str]]
    workers_lost: int
    restarts: int
    runs: int
    items_done: int
    items: int
    moved_at: float
    wait: str

    @property
    def working(self) -> list[Process]:
        """The processes whose work counts. What the others did is done again."""
        return [process for process in self.processes if process.status == "working"]

    def operators(self) -> list[tuple[int, str]]:
        """Returns the actor and the description of each operator."""
        return [(at, text) for at, actor in enumerate(self.actors) for text in actor.operators]

    def rows_read_by(self, process: Process) -> int:
        is_reader = (
            position == 0 and not actor.inputs
            for actor in self.actors
            for position in range(len(actor.operators))
        )
        return total(compress(process.operators, is_reader)).rows

    def counts(self) -> list[Counts]:
        """Returns each operator's counters, summed over the working processes."""
        heard = [process.operators for process in self.working if process.operators]
        return [total(each[at] for each in heard) for at in range(len(self.operators()))]


def summaries(log: _core.QueryLog) -> list[Summary]:
    """Returns the logged queries, the oldest first."""
    return [Summary(*fields) for fields in log.summaries()]


def query(log: _core.QueryLog, number: int) -> Query | None:
    fields = log.details(number)
    if fields is None:
        return None
    summary, actors, processes, *rest = fields
    listed = [Process(*process) for process in processes]
    return Query(
        Summary(*summary),
        [Actor(*actor) for actor in actors],
        [it._replace(operators=[Counts(*counts) for counts in it.operators]) for it in listed],
        *rest,
    )
