"""Placement strategies, which say how many channels a node has, and partitioners, which say how
rows reach them.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._expressions.expression import Expression, Predicate, condition
from tammar._user_code import adapters
from tammar._user_code.adapters import BatchFunction

if TYPE_CHECKING:
    from polars import DataFrame


class Partitioner:
    """The base of the classes that divide an edge's rows among the consumer's channels."""

    _native: _core.Partitioner


class PassThroughPartitioner(Partitioner):
    """Sends each batch whole to one channel, for any numbers of channels. It is the default."""

    def __init__(self) -> None:
        self._native = _core.pass_through_partitioner()


class BroadcastPartitioner(Partitioner):
    """Sends every row to every channel."""

    def __init__(self) -> None:
        self._native = _core.broadcast_partitioner()


class HashPartitioner(Partitioner):
    """Sends rows with equal keys to the same channel, even if the keys' types differ in width.

    A single integer key goes to its value modulo the number of channels.
    """

    def __init__(self, key: Names) -> None:
        self._native = _core.hash_partitioner(arguments.names(key, "key"))


class RangePartitioner(Partitioner):
    """Divides the keys from 1 to `total_range` into one range for each channel.

    Other keys go to the nearest end.
    """

    def __init__(self, key: str, total_range: int) -> None:
        self._native = _core.range_partitioner(
            arguments.text(key, "key"), arguments.count(total_range, "total_range", least=1)
        )


class FunctionPartitioner(Partitioner):
    """Lets your function divide each batch among the channels.

    `func(df, source_channel, number_of_targets)` gets a Polars DataFrame, and returns a dict from
    channels to DataFrames.
    """

    def __init__(self, func: Callable[["DataFrame", int, int], Mapping[int, Any]]) -> None:
        self._native = adapters.partitioner(func)


class PlacementStrategy:
    """The base of the classes that give a node its number of channels."""

    _native: _core.Placement


class SingleChannelStrategy(PlacementStrategy):
    """Gives a node one channel in all."""

    def __init__(self) -> None:
        self._native = _core.Placement(None, None)


class CustomChannelsStrategy(PlacementStrategy):
    """Gives a node `channels` on each machine, times the context's `io_per_node` or
    `exec_per_node`.

    A node may have 1,024 channels. The default placement is `CustomChannelsStrategy(1)`.
    """

    def __init__(self, channels: int) -> None:
        self._channels = arguments.integer(channels, "channels", least=1)
        self._native = _core.Placement(self._channels, None)

    @property
    def channels_per_node(self) -> int:
        """The argument `channels`, as it was given."""
        return self._channels


class TaggedCustomChannelsStrategy(CustomChannelsStrategy):
    """Places channels as CustomChannelsStrategy does, but only on the machines that have `tag`.

    A local machine has no tags.
    """

    def __init__(self, channels: int, tag: str) -> None:
        super().__init__(channels)
        self._native = _core.Placement(self._channels, arguments.text(tag, "tag"))


class TargetInfo:
    """Says what an edge does to each batch. It filters, partitions, calls the batch functions, and
    projects, in that order.

    The functions come before the partitioner if they make its key. A node takes a TargetInfo as it
    is at that moment, so one can serve many edges.
    """

    def __init__(
        self,
        partitioner: Partitioner,
        predicate: Predicate = None,
        projection: Names | None = None,
        batch_funcs: Iterable[BatchFunction] | None = None,
    ) -> None:
        self.partitioner = arguments.instance(partitioner, Partitioner, "partitioner")
        self.predicate = predicate
        self.projection = None if projection is None else arguments.names(projection, "projection")
        self.batch_funcs = [] if batch_funcs is None else arguments.items(batch_funcs)

    def and_predicate(self, predicate: Predicate) -> None:
        """Keeps only the rows that also satisfy `predicate`."""
        both = [Expression(condition(part, None)) for part in (self.predicate, predicate)]
        self.predicate = both[1] if self.predicate is None else both[0] & both[1]

    def predicate_required_columns(self) -> set[str]:
        """Returns the names of the columns that the predicate reads."""
        return set(condition(self.predicate, None).required_columns())

    def append_batch_func(self, f: BatchFunction) -> None:
        """Adds a function after the others."""
        self.batch_funcs.append(f)

    def _to_native(self) -> _core.TargetInfo:
        keeps_all = self.predicate is None or self.predicate is True
        return _core.TargetInfo(
            native_partitioner(self.partitioner),
            None if keeps_all else condition(self.predicate, None),
            None if self.projection is None else arguments.names(self.projection, "projection"),
            [adapters.table_function(function) for function in self.batch_funcs],
        )


def native_partitioner(partitioner: Partitioner | None) -> _core.Partitioner:
    chosen = PassThroughPartitioner() if partitioner is None else partitioner
    if not (isinstance(chosen, Partitioner) and hasattr(chosen, "_native")):
        arguments.reject("partitioner", "one of Tammar's, such as a FunctionPartitioner", chosen)
    return chosen._native


def native_placement(strategy: PlacementStrategy | None) -> _core.Placement:
    chosen = CustomChannelsStrategy(1) if strategy is None else strategy
    if not (isinstance(chosen, PlacementStrategy) and hasattr(chosen, "_native")):
        arguments.reject(
            "placement_strategy", "one of Tammar's, such as a SingleChannelStrategy", chosen
        )
    return chosen._native
