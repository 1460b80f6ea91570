"""Answers Flight's calls, which src/bindings/flight_server.cc makes on a thread for each."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from tammar import _core
from tammar._flight_sql import ingestion, messages, metadata, statuses
from tammar._flight_sql.admission import Admission, Permit
from tammar._flight_sql.messages import Message, name_of
from tammar._flight_sql.results import Results, Source, Tables, check_not_cancelled
from tammar._flight_sql.sessions import Session, Sessions
from tammar._flight_sql.statements import Client, Statement
from tammar._flight_sql.statuses import CallError
from tammar._flight_sql.tokens import Tokens

Call = _core.FlightCall

_COUNT = pa.schema([("Count", pa.int64())])
_UNKNOWN_COLUMNS = pa.schema([("unknown", pa.null())])
"""Stands in for a schema, since JDBC's driver takes a statement without one for an update."""
_DONE = 1
"""The value of Flight's enums for "cancelled" and "closed"."""
_INVALID_NAME, _INVALID_VALUE = 1, 2
"""The reasons that Flight has for not setting a session's option."""


class Service:
    """The handler that the extension's Flight server calls, with a method for each kind of call."""

    def __init__(
        self,
        context: _core.Context,
        token: str,
        is_writable: bool,
        max_queries: int,
        timeout: int,
        dialect: str,
        port: Callable[[], int],
    ) -> None:
        self._is_writable = is_writable
        self._tokens = Tokens(token)
        self._admission = Admission(max_queries)
        self._results = Results(self._admission, timeout)
        self._sessions = Sessions(
            lambda: Client(context, _core.SqlClient(context, is_writable), dialect), port
        )

    def maintain(self) -> None:
        """Does the periodic work: it schedules queries, and frees what clients have left behind."""
        self._admission.schedule()
        self._sessions.expire()
        self._results.expire()

    def status_of(self, error: BaseException) -> tuple[str, str]:
        return statuses.status_of(error)

    def handshake(self, call: Call, header: bytes) -> str:
        return self._tokens.handshake(header)

    def identify(self, call: Call, header: bytes) -> str:
        """Checks the token before each of the calls below. Its result is their `identity`."""
        return self._tokens.session_of(header)

    def get_schema(self, call: Call, command: bytes) -> bytes:
        session, message = self._sessions.of(call), messages.unpack(command)
        statement = _statement_of(session, message)
        with self._permit(call) as permit:
            if statement is None:
                return _serialized(self._metadata(session, message, permit).schema)
            schema = statement.schemas(permit)[1] if statement.has_query else _COUNT
        if schema is None:
            raise CallError("INVALID_ARGUMENT", "the columns are known only when the script runs")
        return _serialized(schema)

    def get_flight_info(self, call: Call, command: bytes) -> tuple[bytes, bytes]:
        """Returns the result's schema and its ticket.

        Statements that write run now, since a client that expects no rows may never use the ticket.
        """
        session, message = self._sessions.of(call), messages.unpack(command)
        statement = _statement_of(session, message)
        with self._permit(call) as permit:
            if statement is None:
                schema, source = _ready(self._metadata(session, message, permit))
            elif statement.has_query:
                query = statement.query(permit)
                schema, source = query.schema, query.tables
            else:
                count = statement.update(permit)
                schema, source = _ready(pa.table([[] if count is None else [count]], schema=_COUNT))
        ticket = messages.pack("TicketStatementQuery", handle=self._results.offer(session, source))
        # Without one, clients take the schema from the stream.
        return b"" if pa.null() in schema.types else _serialized(schema), ticket

    def do_get(self, call: Call, ticket: bytes) -> Tables:
        return self._results.read(_handle_in(ticket), call)

    def do_put(self, call: Call, command: bytes, rows: pa.Table | None) -> bytes:
        session, message = self._sessions.of(call), messages.unpack(command)
        with self._permit(call) as permit:
            match name_of(message):
                case "CommandPreparedStatementQuery":
                    session.prepared(message.handle).bind(rows)
                    return messages.encode("DoPutPreparedStatementResult", handle=message.handle)
                case "CommandPreparedStatementUpdate":
                    statement = session.prepared(message.handle)
                    statement.bind(rows)
                    count = statement.update(permit)
                case "CommandStatementUpdate":
                    count = Statement(session.client, message.query).update(permit)
                case "CommandStatementIngest":
                    count = ingestion.ingest(session.client, message, rows, permit)
                case other:
                    raise CallError("INVALID_ARGUMENT", f"a {other} takes no upload")
        return messages.encode("DoPutUpdateResult", record_count=count or 0)

    def actions(self, call: Call) -> list[str]:
        return list(self._actions())

    def do_action(self, call: Call, name: bytes, body: bytes) -> list[bytes]:
        action = self._actions().get(name.decode(errors="replace"))
        if action is None:
            raise CallError("UNIMPLEMENTED", f"the server has no action {name!r}")
        result = action(call, body)
        return [] if result is None else [result]

    def _actions(self) -> dict[str, Callable[[Call, bytes], bytes | None]]:
        return {
            "CreatePreparedStatement": self._prepare,
            "ClosePreparedStatement": self._close_prepared,
            "CancelFlightInfo": self._cancel_flight_info,
            "CancelQuery": self._cancel_query,
            "GetSessionOptions": self._get_options,
            "SetSessionOptions": self._set_options,
            "CloseSession": self._close_session,
        }

    def _prepare(self, call: Call, body: bytes) -> bytes:
        session = self._sessions.of(call)
        request = messages.unpack(body, "ActionCreatePreparedStatementRequest")
        statement = Statement(session.client, request.query)
        with self._permit(call) as permit:
            parameters, result = statement.schemas(permit)
        if result is None and statement.has_query:
            result = _UNKNOWN_COLUMNS
        return messages.pack(
            "ActionCreatePreparedStatementResult",
            handle=session.keep(statement),
            dataset_schema=b"" if result is None else _serialized(result),
            parameter_schema=_serialized(parameters),
            is_update=not statement.has_query,
        )

    def _close_prepared(self, call: Call, body: bytes) -> None:
        request = messages.unpack(body, "ActionClosePreparedStatementRequest")
        self._sessions.of(call).drop(request.handle)

    def _cancel_flight_info(self, call: Call, body: bytes) -> bytes:
        self._cancel(messages.decode("CancelFlightInfoRequest", body).info)
        return messages.encode("CancelFlightInfoResult", status=_DONE)

    def _cancel_query(self, call: Call, body: bytes) -> bytes:
        self._cancel(messages.unpack(body, "ActionCancelQueryRequest").info)
        return messages.pack("ActionCancelQueryResult", result=_DONE)

    def _cancel(self, info: Message) -> None:
        tickets = [endpoint.ticket.ticket for endpoint in info.endpoints]
        self._results.cancel(_handle_in(b"".join(tickets[:1])))

    def _get_options(self, call: Call, body: bytes) -> bytes:
        options = [{"key": key, "value": {"text": it}} for key, it in self._options(call).items()]
        return messages.encode("GetSessionOptionsResult", options=options)

    def _set_options(self, call: Call, body: bytes) -> bytes:
        """Accepts an option only with the value that it has already."""
        known = self._options(call)
        errors = [
            {"key": it.key, "value": {"code": _INVALID_VALUE if it.key in known else _INVALID_NAME}}
            for it in messages.decode("SetSessionOptionsRequest", body).options
            if known.get(it.key) != it.value.text
        ]
        return messages.encode("SetSessionOptionsResult", errors=errors)

    def _options(self, call: Call) -> dict[str, str]:
        with self._permit(call) as permit:
            return metadata.current_schema(self._sessions.of(call).client, permit)

    def _close_session(self, call: Call, body: bytes) -> bytes:
        self._sessions.close(call)
        return messages.encode("CloseSessionResult", status=_DONE)

    def _metadata(self, session: Session, command: Message, permit: Permit) -> pa.Table:
        return permit.attempt(
            lambda: metadata.answer(session.client, command, permit, self._is_writable)
        )

    def _permit(self, call: Call) -> Permit:
        return Permit(self._admission, partial(check_not_cancelled, call))


def _statement_of(session: Session, command: Message) -> Statement | None:
    match name_of(command):
        case "CommandStatementQuery":
            return Statement(session.client, command.query)
        case "CommandPreparedStatementQuery":
            return session.prepared(command.handle)
    return None


def _ready(table: pa.Table) -> tuple[pa.Schema, Source]:
    def source(permit: Permit) -> Tables:
        yield table

    return table.schema, source


def _handle_in(ticket: bytes) -> bytes:
    return bytes(messages.unpack(ticket, "TicketStatementQuery").handle)


def _serialized(schema: pa.Schema) -> bytes:
    return bytes(schema.serialize())
