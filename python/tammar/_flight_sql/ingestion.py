"""Writes the rows that a client uploads to a table, by a statement that it could have sent."""

import secrets

import pyarrow as pa

from tammar._conversion.quoting import quote_name
from tammar._errors import QueryError
from tammar._flight_sql.admission import Permit
from tammar._flight_sql.messages import Message
from tammar._flight_sql.statements import Client, Statement

_CREATE = 1
"""The value of `if_not_exist` that allows a new table."""
_APPEND, _REPLACE = 2, 3
"""The values of `if_exists` that allow an existing table."""


def ingest(client: Client, command: Message, rows: pa.Table | None, permit: Permit) -> int:
    if rows is None:
        raise QueryError("the call has no rows to ingest, and no schema")
    upload = f"upload_{secrets.token_hex(8)}"
    statement = Statement(client, _script(command, upload), "duckdb")
    client.native.set_temporary(upload, client.context.from_arrow(rows))
    try:
        statement.update(permit)
    finally:
        client.native.set_temporary(upload, None)
    return int(rows.num_rows)


def _script(command: Message, upload: str) -> str:
    schema = ["temp"] if command.temporary else [command.catalog, command.schema]
    name = ".".join(quote_name(part) for part in [*schema, command.table] if part)
    may_create = command.definition.if_not_exist == _CREATE
    if command.definition.if_exists == _APPEND:
        create = f"create table if not exists {name} as from {upload} limit 0;"
        insert = f"insert into {name} by name from {upload}"
        return f"{create} {insert}" if may_create else insert
    verb = "create or replace" if command.definition.if_exists == _REPLACE else "create"
    create = f"{verb} table {name} as from {upload}"
    # An insert of no rows does nothing but fail if the table is missing.
    must_exist = f"insert into {name} select * from {name} limit 0;"
    return create if may_create else f"{must_exist} {create}"
