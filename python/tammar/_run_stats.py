from dataclasses import dataclass


@dataclass(frozen=True)
class OperatorStats:
    """One reader or operator, summed over its channels."""

    actor: int
    channels: int
    description: str
    rows: int
    """That it emitted."""
    seconds: float
    peak_bytes: int
    """Of the state that it held."""
    bytes_received: int
    """From other actors."""


@dataclass(frozen=True)
class RunStats:
    """What one run did."""

    operators: tuple[OperatorStats, ...]
    seconds: float
    bytes_read: int
    """From files."""
    bytes_shuffled: int
    """Between actors."""
    bytes_spilled: int
    lineage_bytes: int
    steps_replayed: int
    workers_lost: int
    restarts: int
    """Of the whole query."""
    columnar_batches: int
    """That RowExecutors took whole."""
    row_batches: int
    """That RowExecutors took row by row."""
