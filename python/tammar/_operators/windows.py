"""Windows over time, their triggers, and the executors that compute them in a task graph."""

import copy
from collections.abc import Mapping, Sequence
from datetime import timedelta

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._errors import QueryError
from tammar._expressions import clauses
from tammar._expressions.expression import Expression
from tammar._operators.executors import _BuiltInExecutor

Length = int | timedelta
Aggregations = Mapping[str, str | Expression]


class Trigger:
    """The base of the classes that say when a window gives a row."""

    _native: _core.Trigger


class OnEventTrigger(Trigger):
    """Gives a row for each input row, with its time and the aggregates of its window so far."""

    _native = _core.Trigger.event


class OnCompletionTrigger(Trigger):
    """Gives a row for each window that has rows, with the time at which the window starts.

    `delay` has no effect, since an ordered stream has no late rows.
    """

    _native = _core.Trigger.completion

    def __init__(self, delay: Length | None = None) -> None:
        self.delay = delay


class Window:
    """The base of the four kinds of window.

    Each value of `partition_by`, which is names or None, has its own windows. A length is a
    timedelta, or a number of the units of the column `order_by`. `aggregation_dict` maps the names
    of results to SQL such as "sum(price * size) / sum(size)", or to Expressions.
    """

    def __init__(
        self, order_by: str, partition_by: Names | None, aggregation_dict: Aggregations | None
    ) -> None:
        self.order_by = order_by
        self.partition_by = _keys(partition_by, "partition_by")
        self.aggregation_dict: dict[str, str | Expression] = {}
        if aggregation_dict is not None:
            for item in arguments.mapping(aggregation_dict, "aggregation_dict").items():
                self.add_aggregation(*item)

    def add_aggregation(self, new_col: str, sql_agg: str | Expression) -> None:
        """Adds an aggregate. Streams and executors that were made before do not get it."""
        if arguments.text(new_col, "an aggregate's name") in self.aggregation_dict:
            raise QueryError(f"the window already has an aggregate '{new_col}'")
        if not isinstance(sql_agg, str | Expression):
            arguments.reject(f"the aggregate '{new_col}'", "SQL or a Tammar Expression", sql_agg)
        self.aggregation_dict[new_col] = sql_agg

    def _make(self, time: str, keys: list[str], results: list[_core.Expr]) -> _core.Window:
        raise QueryError("a window must be a tumbling, hopping, sliding or session window")


class HoppingWindow(Window):
    """Windows of length `size` that start at each multiple of `hop`, and so may overlap.

    Each includes its start, but not its end. It takes only OnCompletionTrigger.
    """

    def __init__(
        self,
        order_by: str,
        partition_by: Names | None,
        hop: Length,
        size: Length,
        aggregation_dict: Aggregations | None = None,
    ) -> None:
        super().__init__(order_by, partition_by, aggregation_dict)
        self.hop = hop
        self.size = size

    def _make(self, time: str, keys: list[str], results: list[_core.Expr]) -> _core.Window:
        hop, size = window_length(self.hop, "hop"), window_length(self.size, "size")
        return _core.hopping_window(time, keys, hop, size, results)


class TumblingWindow(Window):
    """Windows of length `size` that follow each other, starting at each multiple of it.

    Each includes its start, but not its end.
    """

    def __init__(
        self,
        order_by: str,
        partition_by: Names | None,
        size: Length,
        aggregation_dict: Aggregations | None = None,
    ) -> None:
        super().__init__(order_by, partition_by, aggregation_dict)
        self.size = size

    def _make(self, time: str, keys: list[str], results: list[_core.Expr]) -> _core.Window:
        return _core.tumbling_window(time, keys, window_length(self.size, "size"), results)


class SlidingWindow(Window):
    """A window for each row, which for a row at time t is (t - size_before, t].

    Rows of equal time share a window. The trigger makes no difference.
    """

    def __init__(
        self,
        order_by: str,
        partition_by: Names | None,
        size_before: Length,
        aggregation_dict: Aggregations | None = None,
    ) -> None:
        super().__init__(order_by, partition_by, aggregation_dict)
        self.size_before = size_before

    def _make(self, time: str, keys: list[str], results: list[_core.Expr]) -> _core.Window:
        return _core.sliding_window(
            time, keys, window_length(self.size_before, "size_before"), results
        )


class SessionWindow(Window):
    """Windows that end where the gap between two rows of a key is greater than `timeout`."""

    def __init__(
        self,
        order_by: str,
        partition_by: Names | None,
        timeout: Length,
        aggregation_dict: Aggregations | None = None,
    ) -> None:
        super().__init__(order_by, partition_by, aggregation_dict)
        self.timeout = timeout

    def _make(self, time: str, keys: list[str], results: list[_core.Expr]) -> _core.Window:
        return _core.session_window(time, keys, window_length(self.timeout, "timeout"), results)


class _WindowExecutor(_BuiltInExecutor):
    _kinds: tuple[type[Window], ...]

    def __init__(
        self, time_col: str, by_col: Names | None, window: Window, trigger: Trigger
    ) -> None:
        if not isinstance(window, self._kinds):
            kinds = " or a ".join(kind.__name__ for kind in self._kinds)
            arguments.reject("window", f"a {kinds}", window)
        window = copy.copy(window)
        window.order_by = arguments.text(time_col, "time_col")
        window.partition_by = _keys(by_col, "by_col")
        self._native = _core.window_executor(native_window(window), native_trigger(trigger))


class HoppingWindowExecutor(_WindowExecutor):
    """Computes a HoppingWindow or a TumblingWindow over a channel's rows.

    `time_col` and `by_col` take the place of the window's own. A channel must get all rows of its
    keys, on one stream. A time that falls is a DataError.
    """

    _kinds = (HoppingWindow, TumblingWindow)


class SlidingWindowExecutor(_WindowExecutor):
    """Computes a SlidingWindow over a channel's rows, in the way of HoppingWindowExecutor."""

    _kinds = (SlidingWindow,)


class SessionWindowExecutor(_WindowExecutor):
    """Computes a SessionWindow over a channel's rows, in the way of HoppingWindowExecutor."""

    _kinds = (SessionWindow,)


def native_window(
    window: object, columns: Sequence[str] | None = None, context: _core.Context | None = None
) -> _core.Window:
    checked = arguments.instance(window, Window, "window")
    results = clauses.named_results(checked.aggregation_dict, columns, context)
    time = arguments.text(checked.order_by, "order_by")
    return checked._make(time, _keys(checked.partition_by, "partition_by"), results)


def native_trigger(trigger: object) -> _core.Trigger:
    if not isinstance(trigger, OnEventTrigger | OnCompletionTrigger):
        arguments.reject("trigger", "an OnEventTrigger() or an OnCompletionTrigger()", trigger)
    return trigger._native


def _keys(names: Names | None, what: str) -> list[str]:
    return [] if names is None else arguments.names(names, what)


def window_length(value: object, what: str, least: int = 0) -> _core.WindowLength:
    if isinstance(value, timedelta):
        return _core.duration(arguments.nanoseconds(value, what))
    if not hasattr(value, "__index__"):
        arguments.reject(what, "a whole number or a timedelta", value)
    return _core.WindowLength(arguments.count(value, what, least))
