"""Which queries run when, how they are stopped, and what a client leaves behind."""

import gc
import weakref

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import flight
from serving_support import MANY_ROWS, BareClient, Beacon, connect, in_background, rows, wait_until

from tammar._flight_sql import admission, results, sessions
from tammar._flight_sql.admission import Admission, Permit, Preempted
from tammar._flight_sql.statuses import CallError

RECURSION = "with recursive c(n) as (select 1 union all select n + 1 from c) select max(n) from c"


class Queue:
    """An Admission whose time passes when the test says so, and whose turns never wait."""

    def __init__(self, slots):
        self.now = 0.0
        self.admission = Admission(slots, lambda: self.now)

    def arrive(self, count):
        turns = [Permit(self.admission, lambda: None) for _ in range(count)]
        for permit in turns:
            self.admission._enqueue(permit)
        return turns

    def pass_time(self, seconds):
        self.now += seconds
        self.admission.schedule()
        trial = self.admission._trial
        try:
            if trial:
                trial.check()
        except Preempted:
            self.admission._give_up_trial(trial)

    def running(self):
        return self.admission._running | {self.admission._trial} - {None}


def test_places_go_by_arrival():
    queue = Queue(3)
    a, b, c, d, e = queue.arrive(5)
    assert queue.running() == {a, b, c}
    queue.pass_time(1.5)
    assert queue.running() == {a, b, d}
    a.leave()
    assert (queue.running(), c.has_regular_slot) == ({b, c, d}, True)
    b.leave()
    assert (queue.running(), d.has_regular_slot) == ({c, d, e}, True)


def test_a_new_query_is_tried_soon_and_each_is_tried_ever_longer():
    queue = Queue(2)
    _, *waiting = queue.arrive(4)
    for _ in range(400):
        queue.pass_time(0.5)
        assert len(queue.running()) == 2
    assert min(permit._longest_trial for permit in waiting) > 8
    (new,) = queue.arrive(1)
    queue.pass_time(1.1)
    assert new in queue.running()


def test_the_line_has_a_limit(monkeypatch):
    monkeypatch.setattr(admission, "MOST_WAITING", 3)
    queue = Queue(1)
    queue.arrive(4)
    with pytest.raises(CallError, match="3 queries are waiting"):
        queue.arrive(1)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(admission, "QUANTUM", 0.05)


def start(bare, text):
    """Gives the query's FlightInfo, and a function that waits for its outcome."""
    info = bare.info("CommandStatementQuery", query=text)
    return info, in_background(lambda: bare.read(info).read_all())


def test_a_query_past_the_limit_waits_until_another_is_cancelled(ctx, serve):
    beacon, server = Beacon(ctx), serve(max_queries=1)
    with BareClient(server) as bare:
        first, first_outcome = start(bare, beacon.endless(1))
        beacon.wait_for(1)
        _, second_outcome = start(bare, "select beacon(n + 2) from t where n = 0")
        wait_until(lambda: server._service._admission._queue)
        beacon.wait_for(1)
        assert 2 not in beacon.calls
        assert bare.command("CommandGetTables").num_rows == 1
        assert bare.cancel(first) == b"\x08\x01"
        assert isinstance(first_outcome(), flight.FlightCancelledError)
        assert second_outcome()[0].to_pylist() == [2]


def test_long_queries_do_not_starve_short_ones(ctx, serve, quick):
    beacon, server = Beacon(ctx), serve(max_queries=2, writable=True)
    with BareClient(server) as bare, connect(server) as client:
        outcomes = [start(bare, beacon.endless(tag))[1] for tag in range(4)]
        wait_until(lambda: len(beacon.calls) == 4)
        rows(client, "insert into t select n + 5, s from t")
        assert rows(client, "select sum(n) from t") == [(45,)]
        server.close()
        assert all(isinstance(outcome(), Exception) for outcome in outcomes)


def test_a_query_that_was_preempted_gives_each_row_once(ctx, serve, quick):
    beacon, server = Beacon(ctx), serve(max_queries=2)
    count = 3_000_000  # More than a trial can hold back.
    with BareClient(server) as bare, connect(server) as client:
        long, _ = start(bare, beacon.endless(-1))
        beacon.wait_for(-1)
        _, outcome = start(bare, f"select beacon(range) from range({count})")
        wait_until(lambda: any(not it._can_restart for it in server._service._admission._queue))
        assert rows(client, "select 1") == [(1,)]
        bare.cancel(long)
        assert np.array_equal(np.sort(outcome()[0]), np.arange(count))
    assert beacon.calls[0] == 2


def test_a_client_that_stops_reading_holds_back_its_query_and_no_other(ctx, serve, quick):
    beacon, server = Beacon(ctx), serve(max_queries=1)
    with BareClient(server) as bare, connect(server) as client:
        stalled = [bare.query(f"select beacon(range) {MANY_ROWS}") for _ in range(2)]
        assert rows(client, "select count(*) from t") == [(5,)]
        assert sum(beacon.calls.values()) < 2000
        stalled[0].cancel()
        assert sum(stalled[1].read_chunk().data.num_rows for _ in range(300)) > 0
        stalled[1].cancel()


@pytest.fixture
def is_freed(ctx, serve):
    """Tells whether the memory of the table `watched` is free, once the context has dropped it."""
    values = np.arange(10**6)
    ctx.register("watched", pa.table({"n": values}))
    watch = weakref.ref(values)

    def check():
        ctx.sql("drop table if exists watched")
        gc.collect()
        return watch() is None

    return check


def test_a_client_that_stops_reading_for_too_long_loses_its_query(serve, is_freed):
    server = serve()
    with BareClient(server) as bare:
        stalled = bare.query("select n + range from watched, range(1_000_000)")
        bare.info("CommandStatementQuery", query="from watched")
        assert not is_freed()
        server._service._results._timeout = 0.2
        wait_until(is_freed)
        with pytest.raises(flight.FlightTimedOutError, match="read nothing"):
            stalled.read_all()


def test_stalled_queries_have_a_limit(serve, is_freed, monkeypatch):
    monkeypatch.setattr(results, "MOST_PAUSED", 0)
    with BareClient(serve()) as bare, pytest.raises(flight.FlightError, match="left unread"):
        stalled = bare.query("select n + range from watched, range(1_000_000)")
        wait_until(is_freed)
        stalled.read_all()


@pytest.mark.parametrize(
    "text",
    [
        "select max(beacon(1 + n - n) + range) from watched, range(1_000_000_000)",
        "from watched limit (select max(beacon(1 + range - range)) from range(1e15::bigint))",
        f"select ({RECURSION.replace('select 1', 'select beacon(min(n) + 1) from watched')})",
        "create table u as select max(beacon(1 + n - n) + range) from watched, range(100_000_000)",
    ],
    ids=["running", "binding", "recursing", "writing"],
)
def test_the_drivers_cancel_stops_the_query(ctx, serve, is_freed, text):
    beacon = Beacon(ctx)
    with connect(serve(writable=True)) as client, client.cursor() as cursor:
        outcome = in_background(lambda: cursor.execute(text).fetchall())
        wait_until(lambda: beacon.calls)
        cursor.adbc_cancel()
        assert isinstance(outcome(), Exception)
        wait_until(is_freed)
        assert rows(client, "show tables") == [("t",)]


def test_a_client_that_leaves_frees_what_it_held(serve, is_freed):
    server = serve(writable=True)
    bare = BareClient(server)
    bare.query("create temp table own as from watched").read_all()
    bare.prepare("from watched")
    bare.info("CommandStatementQuery", query="from watched")
    bare.query("from watched, range(1_000_000)").cancel()
    (session,) = map(weakref.ref, server._service._sessions._sessions.values())
    assert not is_freed()
    bare.flight.close()
    wait_until(lambda: is_freed() and session() is None)


def test_prepared_statements_have_a_limit(serve, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_PREPARED", 2)
    with BareClient(serve()) as bare:
        handles = [bare.prepare("select 1").handle for _ in range(2)]
        with pytest.raises(pa.ArrowInvalid, match="close some"):
            bare.prepare("select 1")
        bare.close_prepared(handles[0])
        assert bare.prepare("select 1").handle not in handles
