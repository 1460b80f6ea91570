"""Reads a table or a query of a database, through its ADBC driver."""

import importlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion.quoting import quote_name
from tammar._errors import DataError, FileError, QueryError, TammarError, unchained
from tammar._foreign.conditions import Offered, translated
from tammar._foreign.dataframes import Plan, as_callable
from tammar._foreign.dialect import Column, Dialect
from tammar._foreign.postgres import Postgres
from tammar._foreign.sqlite import Sqlite

_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://|\s*(host|hostaddr|dbname|user|service|port)\s*=")


def _dialect_of(kind: str, uri: object, all_varchar: bool) -> Dialect:
    text = arguments.secret_text(os.fspath(uri) if isinstance(uri, os.PathLike) else uri, "the URI")
    if "\0" in text:
        raise QueryError("a database's URI cannot hold a zero byte")
    if kind == "postgres" or (not kind and _POSTGRES.match(text)):
        return Postgres(text, all_varchar)
    path = text.removeprefix("sqlite:///")
    if "://" in path:
        raise QueryError(
            "a database's URI must begin with postgresql:// or sqlite:///, or be a path"
        )
    return Sqlite(path, all_varchar)


def read_database(
    context: _core.Context,
    kind: str,
    uri: object,
    table: object,
    query: object,
    schema: object,
    all_varchar: object,
) -> _core.DataStream:
    """Opens a table or a query. `kind` is "postgres" or "sqlite", or empty if the URI must tell."""
    dialect = _dialect_of(kind, uri, arguments.flag(all_varchar, "all_varchar"))
    if (table is None) == (query is None) or (query is not None and schema is not None):
        raise QueryError("read_database takes a table, with or without its schema, or else a query")
    if query is None:
        names = [arguments.text(it, "a table's name") for it in (schema, table) if it is not None]
        relation = ".".join(map(quote_name, names))
        description = f"{dialect.name} table '{'.'.join(names)}'"
    else:
        # The line ends any comment.
        relation = "(" + arguments.text(query, "the query").strip().rstrip("; \t\r\n") + "\n)"
        description = f"{dialect.name} query"
    if "\0" in relation:
        raise QueryError("a table's name or a query cannot hold a zero byte")
    source = _Relation(dialect, f"{relation} AS t", description)
    return _core.read_foreign(
        context, _core.ForeignKind.query, description, source.sample(), source.rows, source.plan
    )


class _Relation:
    """A table or a query that the engine scans. `relation` is its SQL after FROM."""

    def __init__(self, dialect: Dialect, relation: str, description: str) -> None:
        self._dialect = dialect
        self._relation = relation
        self._description = description
        with self._cursor() as cursor:
            columns = dialect.columns(cursor, relation)
            self.rows = dialect.estimate_rows(cursor, relation)
        self._columns = {column.name: column for column in columns}
        if len(self._columns) < len(columns):
            raise QueryError(f"{description} has two columns of one name; rename one")

    def sample(self) -> pa.Table:
        return pa.table({name: column.one_null() for name, column in self._columns.items()})

    def plan(self, names: list[str], offered: Offered) -> Plan:
        columns = [self._columns[name] for name in names]
        values: list[Any] = []
        condition = translated(
            offered,
            lambda it: self._dialect.compare(self._columns[it.column], it, values),
            lambda connective, operands: f"({f' {connective.upper()} '.join(operands)})",
        )
        selected = ", ".join(column.selected for column in columns) or "1"
        where = "" if condition is None else f" WHERE {condition}"
        select = f"SELECT {selected} FROM {self._relation}{where}"
        shown = f"SELECT {selected}{where}" + (f" with {values}" if values else "")
        return shown, [lambda: as_callable(self._tables(columns, select, values))]

    def _tables(self, columns: list[Column], select: str, values: list[Any]) -> Iterator[pa.Table]:
        with self._cursor() as cursor:
            for batch in self._dialect.batches(cursor, columns, select, values):
                arrays = {it.name: self._converted(it, batch[i]) for i, it in enumerate(columns)}
                yield pa.table(arrays or batch)

    def _converted(self, column: Column, array: pa.Array) -> pa.Array:
        try:
            return column.convert(array)
        except pa.ArrowException as error:
            raise DataError(
                f"cannot read column '{column.name}' of {self._description} as {column.type}: "
                f"{error}; cast it in a query, or pass all_varchar"
            ) from None

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        extra = self._dialect.extra
        try:
            driver = importlib.import_module(f"{self._dialect.driver}.dbapi")
        except ImportError:
            raise QueryError(
                f"reading {self._dialect.name} needs {self._dialect.driver.replace('_', '-')}: "
                f"pip install 'tammar[{extra}]'"
            ) from None
        is_connected = False
        with unchained():
            try:
                with self._dialect.connect(driver) as connection, connection.cursor() as cursor:
                    is_connected = True
                    yield cursor
            except TammarError:
                raise
            except (driver.Error, pa.ArrowException, OSError) as error:
                kind = self._dialect.error_type(error) if is_connected else FileError
                text = self._dialect.scrub(str(error), is_connected)
                raise kind(f"cannot read {self._description}: {text}") from None
