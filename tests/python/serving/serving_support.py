"""Clients for the Flight SQL server: Arrow's ADBC driver, and bare Flight for what that hides."""

import threading
import time

import adbc_driver_flightsql.dbapi as adbc
import pyarrow as pa
from pyarrow import flight

from tammar._flight_sql import messages

MANY_ROWS = "from range(1_000_000_000_000)"


def connect(server, **options):
    """Connects with the bearer token, unless other options are given."""
    bearer = {"adbc.flight.sql.authorization_header": f"Bearer {server.token}"}
    return adbc.connect(server.address, db_kwargs=options or bearer, autocommit=True)


def table(connection, text, values=None):
    with connection.cursor() as cursor:
        return cursor.execute(text, values).fetch_arrow_table()


def rows(connection, text, values=None):
    return [tuple(row.values()) for row in table(connection, text, values).to_pylist()]


def wait_until(condition):
    """Waits without a limit, since the test's own timeout ends a wait that is in vain."""
    while not condition():
        time.sleep(0.01)


class BareClient:
    def __init__(self, server):
        self.flight = flight.connect(server.address)
        bearer = (b"authorization", f"Bearer {server.token}".encode())
        self.options = flight.FlightCallOptions(headers=[bearer])

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.flight.close()

    def info(self, name, **fields):
        command = flight.FlightDescriptor.for_command(messages.pack(name, **fields))
        return self.flight.get_flight_info(command, self.options)

    def read(self, info):
        return self.flight.do_get(info.endpoints[0].ticket, self.options)

    def query(self, text):
        return self.read(self.info("CommandStatementQuery", query=text))

    def command(self, name, **fields):
        return self.read(self.info(name, **fields)).read_all()

    def act(self, name, body):
        results = self.flight.do_action(flight.Action(name, body), self.options)
        return b"".join(result.body.to_pybytes() for result in results)

    def prepare(self, text):
        request = messages.pack("ActionCreatePreparedStatementRequest", query=text)
        return messages.unpack(self.act("CreatePreparedStatement", request))

    def close_prepared(self, handle):
        request = messages.pack("ActionClosePreparedStatementRequest", handle=handle)
        self.act("ClosePreparedStatement", request)

    def cancel(self, info):
        # The request has the FlightInfo as its first field, as a Ticket has its bytes.
        return self.act("CancelFlightInfo", messages.encode("Ticket", ticket=info.serialize()))


class Beacon:
    """A SQL function, `beacon(tag)`, that tells which queries have begun and which still run."""

    def __init__(self, context):
        self.calls = {}
        context.register_function("beacon", self.note, pa.int64())

    def note(self, tags):
        self.calls[tags[0]] = self.calls.get(tags[0], 0) + 1
        return tags

    def endless(self, tag):
        return f"select max(beacon({tag} + range - range)) from range(1_000_000_000_000_000)"

    def wait_for(self, tag):
        seen = self.calls.get(tag, 0)
        wait_until(lambda: self.calls.get(tag, 0) > seen)


def in_background(work):
    """Gives a function that waits for `work`, and returns its result or its exception."""
    outcome = []

    def run():
        try:
            outcome.append(work())
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return lambda: thread.join() or outcome[0]
