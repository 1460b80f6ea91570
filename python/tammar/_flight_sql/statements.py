"""A client's statements, and the values of their parameters."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from tammar import _core
from tammar._conversion.literals import literal
from tammar._dialects import translated
from tammar._errors import DataError, QueryError
from tammar._flight_sql.admission import Permit
from tammar._flight_sql.plain_types import plain_schema
from tammar._streams import running

MOST_VALUES = 1_000_000
"""The limit on one call's parameters. Each becomes a node of a plan, of some hundred bytes."""


@dataclass(frozen=True)
class Client:
    """A context as one client sees it."""

    context: _core.Context
    native: _core.SqlClient
    dialect: str


class Statement:
    """A script that the client may run. Its tables are looked up anew for each run."""

    def __init__(self, client: Client, text: str, dialect: str | None = None) -> None:
        self._client = client
        self._script = partial(translated, text, dialect or client.dialect)
        with self._script() as script:
            self._outline = client.native.outline(script)
        self._values: pa.Table | None = None

    @property
    def has_query(self) -> bool:
        return self._outline.has_query

    def schemas(self, permit: Permit) -> tuple[pa.Schema, pa.Schema | None]:
        """Returns the schema of the parameters, and that of the result if it is known yet."""
        with self._script() as script:
            parameters, result = permit.attempt(lambda: self._client.native.prepare(script, permit))
        return plain_schema(parameters), None if result is None else plain_schema(result.schema())

    def bind(self, values: pa.Table | None) -> None:
        """Takes the parameters' values, with a row for each run.

        The columns match the parameters by name if they have all the names, and else by position.
        """
        names = self._outline.parameters
        if values is None or values.num_columns == 0:
            self._values = None
            return
        if values.num_columns != len(names):
            raise QueryError(f"there are {values.num_columns} values for {len(names)} parameters")
        if values.num_rows * len(names) > MOST_VALUES:
            raise QueryError(
                f"a call can bind at most {MOST_VALUES} values; ingest more as a table"
            )
        given = [name.lower().removeprefix("$") for name in values.column_names]
        self._values = values.rename_columns(given if set(given) == set(names) else names)

    def update(self, permit: Permit) -> int | None:
        """Runs a script without a query, and gives the number of rows that it wrote."""
        values = self._values
        rows = []
        for index in range(1 if values is None else values.num_rows):
            permit.check()
            rows.append(_row(values, index))
        with self._script() as script:
            return permit.attempt(lambda: self._client.native.run_for_each(script, rows, permit))

    def query(self, permit: Permit) -> "Query":
        """Binds the query, and runs the other statements."""
        values = self._values
        runs = 1 if values is None else values.num_rows
        if runs != 1 and self._outline.writes:
            raise QueryError("a script that both writes and has a query takes one row of values")
        if runs == 0:
            return Query(self, values, None, self.schemas(permit)[1] or pa.schema([]))
        first = permit.attempt(lambda: self._bound(values, 0, permit))
        return Query(self, values, first, plain_schema(first.schema()))

    def _bound(self, values: pa.Table | None, index: int, permit: Permit) -> _core.DataStream:
        with self._script() as script:
            return self._client.native.run(script, _row(values, index), permit)


@dataclass(frozen=True)
class Query:
    """A bound query. Its result is the results for each row of values, one after the other."""

    _statement: Statement
    _values: pa.Table | None
    _first: _core.DataStream | None
    schema: pa.Schema
    """Where only user code can tell a column's type, it has the null type."""

    def tables(self, permit: Permit) -> Generator[pa.Table, None, None]:
        """Yields at least one table, and all with the same schema."""
        schema = None
        with closing(self._results(permit)) as results:
            for table in results:
                if schema is None:
                    schema, plain = table.schema, plain_schema(table.schema)
                if table.schema != schema:
                    raise DataError("the rows of values give results with different columns")
                yield table if plain == schema else table.cast(plain)
        if schema is None:
            yield pa.Table.from_batches([], self.schema)

    def _results(self, permit: Permit) -> Generator[pa.Table, None, None]:
        if self._first is None:
            return
        permit.start()
        context = self._statement._client.context
        yield from running.tables(context, self._first)
        for index in range(1, 1 if self._values is None else self._values.num_rows):
            permit.check()
            yield from running.tables(context, self._statement._bound(self._values, index, permit))


def _row(values: pa.Table | None, index: int) -> dict[str, _core.Expr]:
    if values is None:
        return {}
    return {
        name: _literal(column[index])
        for name, column in zip(values.column_names, values.columns, strict=True)
    }


def _literal(value: Any) -> _core.Expr:
    # A client that does not know a parameter's type may wrap each value in a union.
    if isinstance(value, pa.UnionScalar):
        return _literal(value.value if value.is_valid else pa.scalar(None))
    if not pa.types.is_nested(value.type):
        return _core.literal(pa.repeat(value, 1))
    return _core.cast(_nested(value), value.type, False)


def _nested(value: Any) -> _core.Expr:
    """Returns a call that makes the value, since the engine has no literals of nested types."""
    if not value.is_valid:
        return literal(None)
    if isinstance(value, pa.StructScalar):
        fields = [part for name, it in value.items() for part in (literal(name), _literal(it))]
        return _core.call("struct_pack", fields)
    items = _core.call("list_value", list(map(_literal, value.values)))
    return _core.call("map_from_entries", [items]) if isinstance(value, pa.MapScalar) else items
