"""TaskGraph, for users who wire readers and executors together by hand."""

from collections.abc import Mapping
from typing import Any, Literal, overload

from tammar import _arguments as arguments
from tammar import _core
from tammar._api.context import Context
from tammar._clusters.cluster import Cluster
from tammar._display import progress
from tammar._display.picture import Picture
from tammar._errors import QueryError
from tammar._operators.executors import native_executor
from tammar._operators.readers import native_reader
from tammar._operators.routing import (
    PassThroughPartitioner,
    PlacementStrategy,
    TargetInfo,
    native_placement,
)
from tammar._streams.dataset import Dataset
from tammar._user_code import adapters
from tammar._user_code.adapters import BatchFunction


class TaskGraph:
    """A graph of readers and executors that you wire by hand. See docs/task-graphs.md.

    All its nodes run at the same time, and a graph runs once. If it is given a cluster, it makes a
    Context of its own with `io_per_node` and `exec_per_node`.
    """

    def __init__(
        self,
        context: Context | Cluster,
        io_per_node: int | None = None,
        exec_per_node: int | None = None,
    ) -> None:
        given = {"io_per_node": io_per_node, "exec_per_node": exec_per_node}
        counts = {name: count for name, count in given.items() if count is not None}
        if isinstance(context, Cluster):
            context = Context(context, **counts)
        elif counts:
            raise QueryError("io_per_node and exec_per_node belong to the Context; give them to it")
        self._context = arguments.instance(context, Context, "context")._native
        self._native = _core.TaskGraph(self._context)

    def new_input_reader_node(
        self, reader: Any, stage: int = 0, placement_strategy: PlacementStrategy | None = None
    ) -> int:
        """Adds a reader, and returns the node's id.

        `reader` is a built-in one, or an object with the methods `get_own_state` and `execute`.
        """
        return self._native.new_input_reader_node(
            native_reader(reader), _stage(stage), native_placement(placement_strategy)
        )

    def new_input_dataset_node(self, dataset: Dataset, stage: int = 0) -> int:
        """Adds a reader of a Dataset's rows, and returns the node's id."""
        rows = arguments.instance(dataset, Dataset, "dataset")
        return self._native.new_input_dataset_node(rows._native, _stage(stage))

    def new_non_blocking_node(
        self,
        streams: Mapping[int, int],
        functionObject: Any,
        stage: int = 0,
        placement_strategy: PlacementStrategy | None = None,
        source_target_info: Mapping[int, TargetInfo] | None = None,
        assume_sorted: Mapping[int, bool] | None = None,
    ) -> int:
        """Adds an executor, and returns the node's id. `streams` maps stream ids of your choice to
        the nodes that feed them.

        `source_target_info` has the same keys. Without it, every edge passes whole batches through.
        `assume_sorted={stream: True}` delivers a reader's rows in the order of its work items.
        """
        return self._native.new_non_blocking_node(
            _inputs(streams, source_target_info, assume_sorted),
            native_executor(functionObject),
            _stage(stage),
            native_placement(placement_strategy),
        )

    def new_blocking_node(
        self,
        streams: Mapping[int, int],
        functionObject: Any,
        stage: int = 0,
        placement_strategy: PlacementStrategy | None = None,
        source_target_info: Mapping[int, TargetInfo] | None = None,
        transform_fn: BatchFunction | None = None,
        assume_sorted: Mapping[int, bool] | None = None,
    ) -> Dataset:
        """Adds an executor whose output is stored, and returns the Dataset that `run` will fill.

        `transform_fn` is applied to the output first.
        """
        stored = self._native.new_blocking_node(
            _inputs(streams, source_target_info, assume_sorted),
            native_executor(functionObject),
            _stage(stage),
            native_placement(placement_strategy),
            None if transform_fn is None else adapters.table_function(transform_fn),
        )
        return Dataset(stored)

    def get_total_channels_from_placement_strategy(
        self, placement_strategy: PlacementStrategy, node_type: str
    ) -> int:
        """Returns how many channels a node would have. `node_type` is "input" or "exec"."""
        kind = _core.NodeType[arguments.choice(node_type, ("input", "exec"), "node_type")]
        return self._native.total_channels(native_placement(placement_strategy), kind)

    @overload
    def explain(self, mode: Literal["text"] = "text") -> None: ...
    @overload
    def explain(self, mode: Literal["graph"]) -> Picture: ...
    def explain(self, mode: str = "text") -> Picture | None:
        """Prints the nodes and edges, or returns a Picture for mode "graph"."""
        if arguments.choice(mode, ("text", "graph"), "mode") == "graph":
            return Picture(self._native.draw())
        print(self._native.explain().rstrip())
        return None

    def create(self) -> None:
        """Finishes the graph, after which no node can be added."""
        self._native.create()

    def run(self) -> None:
        """Runs the graph, and waits until all channels have finished or one has failed.

        It calls `create` first.
        """
        with progress.shown(self._context):
            self._native.run()


def _stage(stage: object) -> int:
    return arguments.integer(stage, "stage")


def _inputs(
    streams: Mapping[int, int],
    targets: Mapping[int, TargetInfo] | None,
    in_order: Mapping[int, bool] | None,
) -> dict[int, _core.Input]:
    arguments.mapping(streams, "streams")
    targets = targets or dict.fromkeys(streams, TargetInfo(PassThroughPartitioner()))
    if set(arguments.mapping(targets, "source_target_info")) != set(streams):
        arguments.reject("the keys of source_target_info", str(list(streams)), list(targets))
    in_order = arguments.mapping(in_order or {}, "assume_sorted")
    if not set(in_order) <= set(streams):
        arguments.reject("the keys of assume_sorted", f"among {list(streams)}", list(in_order))
    inputs = {}
    for stream, node in streams.items():
        if isinstance(node, Dataset):
            raise QueryError("a blocking node stores its output, so it cannot feed another node")
        target = arguments.instance(targets[stream], TargetInfo, "each of source_target_info")
        is_sorted = arguments.flag(in_order.get(stream, False), "each of assume_sorted")
        edge = _core.Input(arguments.integer(node, "a node"), target._to_native(), is_sorted)
        inputs[arguments.integer(stream, "a stream id")] = edge
    return inputs
