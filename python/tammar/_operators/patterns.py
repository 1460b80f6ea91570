"""Sequences of events: what `pattern_recognize` and CEPExecutor share."""

import datetime
from collections.abc import Sequence

from tammar import _arguments as arguments
from tammar import _core
from tammar._arguments import Names
from tammar._expressions.expression import Predicate, condition
from tammar._operators.executors import _BuiltInExecutor

Events = Sequence[tuple[str, Predicate | None]]
Span = int | datetime.timedelta


class CEPExecutor(_BuiltInExecutor):
    """Finds sequences of events in each channel, as `OrderedStream.pattern_recognize` does.

    `schema` names the input's columns. Rows that are not in order by `time_col` are a DataError.
    """

    def __init__(
        self, schema: Names, events: Events, time_col: str, max_span: Span, by: Names | None = None
    ) -> None:
        columns = arguments.names(schema, "schema")
        self._native = event_sequence(columns, time_col, events, max_span, by).executor()


def event_sequence(
    columns: Sequence[str], time_col: str, events: Events, span: Span, by: Names | None
) -> _core.EventSequence:
    pairs = arguments.items(events)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        arguments.reject("events", "a list of pairs of a name and a condition", events)
    names = [arguments.text(name, "an event's name") for name, _ in pairs]
    visible_names = _core.snippet_names(columns, events=names)

    def native(test: Predicate | None) -> _core.Expr | None:
        if isinstance(test, str):
            return _core.sql_expression(arguments.text(test, "a condition"), visible_names)
        return None if test is None else condition(test, columns)

    return _core.EventSequence.of(
        arguments.text(time_col, "time_col"),
        [(name, native(test)) for name, (_, test) in zip(names, pairs, strict=True)],
        _length(span),
        isinstance(span, datetime.timedelta),
        [] if by is None else arguments.names(by, "by", columns),
    )


def _length(span: Span) -> int:
    if not isinstance(span, datetime.timedelta):
        return arguments.count(span, "the span", least=1)
    nanoseconds = arguments.nanoseconds(span, "the span")
    if nanoseconds <= 0:
        arguments.reject("the span", "more than 0", span)
    return nanoseconds
