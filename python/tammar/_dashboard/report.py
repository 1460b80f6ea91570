"""The part of the page that shows one query."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from xml.etree.ElementTree import Element

from tammar._dashboard.markup import Content, bar, number, size, table, tag
from tammar._dashboard.state import Counts, Process, Query, total
from tammar._display.formatting import counted, duration

_STALL_SECONDS = 2
_MOST_CAUSES = 12
_LONGEST_DESCRIPTION = 400


def report(query: Query, action: Content = None) -> Element:
    """Returns the report of a query, with `action` in its heading."""
    summary, counts = query.summary, query.counts()
    started = datetime.fromtimestamp(summary.started).astimezone()
    heading = tag(
        "header",
        tag("h1", f"Query {summary.number}"),
        tag(f"span.status.{summary.status}", summary.status, id="status"),
        tag("span.quiet", f"started {started:%Y-%m-%d %H:%M:%S %Z}"),
        action,
    )
    # A section without content stays in its place, so that the others are updated where they are.
    return tag(
        "main",
        heading,
        tag("section", *_notices(query), id="notices"),
        tag("section", tag("pre", summary.sql) if summary.sql else None, id="sql"),
        tag("section", tag("dl", *_totals(query, total(counts))), id="totals"),
        tag("section", *_workers(query), id="workers"),
        tag("section", *_events(query), id="events"),
        tag("section", *_plan(query, counts), id="plan"),
    )


def _notices(query: Query) -> Iterator[Element]:
    summary = query.summary
    idle = summary.seconds - query.moved_at
    if summary.error is not None:
        yield tag("div.notice.error", tag("strong", "It ended early"), tag("pre", summary.error))
    elif not summary.is_over and idle > _STALL_SECONDS:
        causes = (tag("li", *cause) for cause in islice(_causes(query), _MOST_CAUSES))
        title = tag("strong", f"Nothing has moved for {duration(idle)}")
        yield tag("div.notice", title, tag("ul", *causes))


def _causes(query: Query) -> list[list[Content]]:
    """Lists what a stalled query waits for. Channels that only wait for others come last."""
    if query.wait:
        return [[f"It waits for {query.wait}."]]
    causes: list[list[Content]] = []
    for process in query.working:
        silence = query.summary.seconds - process.heard_at
        if process.address and silence > _STALL_SECONDS:
            causes.append([f"{process.address} has not answered for {duration(silence)}."])
            continue
        place = f" on {process.address}" if process.address else ""
        for (actor, text), counts in zip(query.operators(), process.operators, strict=False):
            if counts.calls:
                channels = counted(counts.calls, "channel")
                causes.append([f"Actor {actor} has {channels}{place} inside ", _operator(text)])
    return causes or [
        [f"Actor {actor} {state}."]
        for actor in range(len(query.actors))
        for state in _states(query, actor)
    ]


def _totals(query: Query, counts: Counts) -> Iterator[Element]:
    def tile(label: str, *value: Content) -> Element:
        return tag("div", tag("dt", label), tag("dd", *value))

    yield tile("Time", duration(query.summary.seconds))
    if not query.summary.is_over:
        share = f"{query.items_done / max(query.items, 1):.0%}"
        yield tile("Input taken", share, bar(query.items_done, query.items))
        yield tile("Memory", size(counts.held_bytes))
    yield tile("Read", size(sum(process.bytes_read for process in query.working)))
    yield tile("Shuffled", size(counts.bytes_received))
    yield tile("Spilled", size(sum(process.bytes_spilled for process in query.working)))
    if _is_distributed(query):
        yield tile("Workers lost", f"{query.workers_lost:,}")
        yield tile("Steps replayed", f"{sum(it.steps_replayed for it in query.working):,}")
    if query.restarts:
        yield tile("Restarts", f"{query.restarts:,}")


def _is_distributed(query: Query) -> bool:
    return any(process.address for process in query.processes)


def _plan(query: Query, counts: list[Counts]) -> Iterator[Element]:
    yield tag("h2", "Plan" if query.runs == 1 else f"Plan of run {query.runs:,}")
    longest = max((it.seconds for it in counts), default=0)
    remaining = iter(counts)
    groups = []
    for position, actor in enumerate(query.actors):
        rows = [_operator_row(text, next(remaining), longest) for text in actor.operators]
        groups.append(tag("tbody", _actor_row(query, position), *rows))
    yield table(["Operator", "Rows", "Time", "Memory", "Peak", "Spilled"], groups)


def _actor_row(query: Query, position: int) -> Element:
    actor = query.actors[position]
    parts: list[Content] = [counted(actor.channels, "channel")]
    for source, routing in actor.inputs:
        parts += [" · from ", tag("a", f"actor {source}", href=f"#actor{source}"), f": {routing}"]
    for earlier in actor.after:
        parts += [" · after ", tag("a", f"actor {earlier}", href=f"#actor{earlier}")]
    states = [
        tag("span.state.busy" if state == "is computing" else "span.state", f"{state} ({count})")
        for state, count in _states(query, position).items()
    ]
    name = tag("strong", f"Actor {position}")
    cell = tag("th", name, tag("span.quiet", *parts), *states, colspan="6")
    return tag("tr.actor", cell, id=f"actor{position}")


def _states(query: Query, actor: int) -> Counter[str]:
    return sum((Counter(process.waits.get(actor, {})) for process in query.working), Counter())


def _operator(text: str) -> Element:
    """Shortens the description, which a list of constants can make megabytes long."""
    if len(text) <= _LONGEST_DESCRIPTION:
        return tag("code", text)
    return tag("code", text[:_LONGEST_DESCRIPTION] + "…", title=text[: 10 * _LONGEST_DESCRIPTION])


def _operator_row(text: str, counts: Counts, longest: float) -> Element:
    return tag(
        "tr.operator",
        tag("td", _operator(text)),
        number(f"{counts.rows:,}"),
        number(duration(counts.seconds), bar(counts.seconds, longest)),
        *map(_size_cell, (counts.held_bytes, counts.peak_bytes, counts.bytes_spilled)),
    )


def _size_cell(count: int) -> Element:
    return number(size(count) if count else "")


def _workers(query: Query) -> Iterator[Element]:
    if not _is_distributed(query):
        return
    processes = sorted(query.processes, key=lambda process: (not process.address, process.address))
    seconds = sum(total(process.operators).seconds for process in processes)
    rows = (_worker_row(query, process, seconds) for process in processes)
    yield tag("h2", "Workers")
    header = ["Process", "Share", "Time", "Rows read", "Read", "Memory", "Spilled", "Replayed"]
    yield table(header, [tag("tbody", *rows)])


def _worker_row(query: Query, process: Process, seconds: float) -> Element:
    counts = total(process.operators)
    has_left = process.status != "working"
    status = tag("span.status.stopped", process.status) if has_left else None
    return tag(
        "tr",
        tag("td", tag("code", process.address or "driver"), status),
        number(f"{counts.seconds / (seconds or 1):.0%}", bar(counts.seconds, seconds)),
        number(duration(counts.seconds)),
        number(f"{query.rows_read_by(process):,}"),
        *map(_size_cell, (process.bytes_read, counts.held_bytes, process.bytes_spilled)),
        number(f"{process.steps_replayed:,}" if process.steps_replayed else ""),
    )


def _events(query: Query) -> Iterator[Element]:
    if not query.events:
        return
    yield tag("h2", "Events")
    yield tag("ol", *(tag("li", tag("time", duration(at)), text) for at, text in query.events))
