"""The profile of a query that has run."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from tammar._display import formatting

_HEADER = ("actor", "channels", "rows", "time ms", "memory MB", "operator")


@dataclass(frozen=True, kw_only=True)
class OperatorStats:
    """What one reader or operator did in a run, summed over its channels."""

    actor: int
    """The number of the actor that it is part of."""
    channels: int
    """How many channels that actor has."""
    description: str
    """The operator, as `explain` describes it. The wording may change."""
    rows: int
    """How many rows it emitted."""
    seconds: float
    """The time spent in it."""
    peak_bytes: int
    """The most memory that its state took."""
    bytes_received: int
    """The bytes that it got from other actors."""
    bytes_spilled: int = 0
    """The bytes that it or its queues wrote to disk."""


@dataclass(frozen=True, kw_only=True, repr=False)
class RunStats:
    """What one run did, from `Context.last_run`. It prints, and shows in a notebook, as a table."""

    operators: tuple[OperatorStats, ...]
    """The profile of each reader and operator."""
    seconds: float
    """The time from start to end."""
    bytes_read: int
    """The bytes read from files and storage."""
    bytes_shuffled: int
    """The bytes sent between actors."""
    bytes_spilled: int
    """The bytes written to `spill_dir` for lack of memory."""
    lineage_bytes: int
    """The size of the log that recovery needs."""
    steps_replayed: int
    """How many steps recovery did again."""
    workers_lost: int
    """How many workers were lost during the run."""
    restarts: int
    """How often the whole query was started again."""
    columnar_batches: int
    """How many batches RowExecutors took whole."""
    row_batches: int
    """How many batches RowExecutors took row by row."""
    decisions: tuple[str, ...] = ()
    """How exchanges were planned while it ran. The wording may change."""

    def __repr__(self) -> str:
        return formatting.as_text(self._totals(), self._profile(), len(_HEADER) - 1)

    def _repr_html_(self) -> str:
        return formatting.as_html(self._totals(), self._profile(), len(_HEADER) - 1)

    def _totals(self) -> str:
        parts = [
            f"{self.seconds * 1e3:,.1f} ms in all",
            f"MB read {_megabytes(self.bytes_read)}, shuffled {_megabytes(self.bytes_shuffled)}, "
            f"spilled {_megabytes(self.bytes_spilled)}",
        ]
        if self.workers_lost or self.restarts:
            parts.append(
                f"workers lost {self.workers_lost}, steps replayed {self.steps_replayed:,}, "
                f"restarts {self.restarts}"
            )
        if self.columnar_batches or self.row_batches:
            parts.append(
                f"batches taken whole {self.columnar_batches:,}, row by row {self.row_batches:,}"
            )
        return "; ".join([*parts, *self.decisions])

    def _profile(self) -> list[tuple[str, ...]]:
        return [_HEADER, *map(_row, self.operators)]


def run_stats(values: Sequence[Any]) -> RunStats:
    """Builds the profile from the engine's tuples, which follow the order of the fields."""
    operators = tuple(OperatorStats(**_named(OperatorStats, row)) for row in values[0])
    return RunStats(**_named(RunStats, [operators, *values[1:]]))


def _named(kind: type, values: Sequence[Any]) -> dict[str, Any]:
    return {field.name: value for field, value in zip(fields(kind), values, strict=True)}


def _row(operator: OperatorStats) -> tuple[str, ...]:
    counts = (f"{count:,}" for count in (operator.actor, operator.channels, operator.rows))
    milliseconds = f"{operator.seconds * 1e3:,.1f}"
    return (*counts, milliseconds, _megabytes(operator.peak_bytes), operator.description)


def _megabytes(count: int) -> str:
    return f"{count / 1e6:,.1f}"
