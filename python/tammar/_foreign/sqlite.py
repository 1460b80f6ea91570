"""SQLite's types and comparisons. There a column can hold a value of any type."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from tammar._conversion.quoting import quote_name
from tammar._errors import DataError, FileError, QueryError, TammarError
from tammar._foreign.conditions import Comparison
from tammar._foreign.dialect import Column, Dialect, in_sql

_SAMPLE_ROWS = 10_000
_ROW_BYTES = 50
_OTHER_TYPE = "it has a value of another type"

_STORED = {
    "integer": (pa.int64(), "0"),
    "real": (pa.float64(), "0.0"),
    "text": (pa.string(), "''"),
    "blob": (pa.binary(), "x''"),
}
"""The type that the driver gives each of SQLite's storage classes, and a value of that class."""

_DECLARED = [
    ("INT|BOOL", "integer", None),
    ("CHAR|CLOB|TEXT", "text", None),
    ("REAL|FLOA|DOUB|DEC|NUMERIC", "real", None),
    ("DATETIME|TIMESTAMP", "text", pa.timestamp("us")),
    ("DATE", "text", pa.date32()),
]
"""Patterns of declared types, each with a storage class and the type that its text stands for.

The first that matches counts.
"""


class Sqlite(Dialect):
    name = "SQLite"
    driver = "adbc_driver_sqlite"
    extra = "sqlite"

    def __init__(self, path: str, all_varchar: bool) -> None:
        self._path = os.path.abspath(os.path.expanduser(path))
        self._all_varchar = all_varchar
        self._is_utf8 = False
        # Its text may be a misspelled URI, with a password.
        if not os.path.isfile(self._path):
            shown = "that path" if re.search("[=@]", path) else f"'{self._path}'"
            raise FileError(f"there is no SQLite database at {shown}")

    def connect(self, driver: Any) -> Any:
        connection = driver.connect(
            f"file:{quote(os.fsencode(self._path))}?mode=ro", autocommit=True
        )
        with connection.cursor() as cursor:
            _rows(cursor, "PRAGMA busy_timeout = 30000")
        return connection

    def columns(self, cursor: Any, relation: str) -> list[Column]:
        self._is_utf8 = _rows(cursor, "PRAGMA encoding") == [("UTF-8",)]
        # Only a view tells the declared types of a query's columns.
        cursor.execute(f"CREATE TEMP VIEW tammar_columns AS SELECT * FROM {relation}")
        declared = _rows(
            cursor, "SELECT name, upper(type) FROM pragma_table_info('tammar_columns')"
        )
        return [self._column(cursor, relation, name, kind) for name, kind in declared]

    def _column(self, cursor: Any, relation: str, name: str, declared: str) -> Column:
        column = f"t.{quote_name(name)}"
        found = (it[1:] for it in _DECLARED if re.search(it[0], declared))
        stored, spelled = ("text", None) if self._all_varchar else next(found, (None, None))
        # A view says BLOB of a column without a type too.
        if stored is None:
            rows = f"FROM {relation} WHERE {column} NOTNULL LIMIT {_SAMPLE_ROWS}"
            sample = f"SELECT {column} AS c {rows}"
            seen = {it for (it,) in _rows(cursor, f"SELECT DISTINCT typeof(c) FROM ({sample})")}
            seen = seen or {"blob" if declared == "BLOB" else "text"}
            stored = next(it for it in ("blob", "text", "real", "integer") if it in seen)
        kind = spelled or _STORED[stored][0]
        selected = f"CAST({column} AS {stored.upper()})" if stored in ("text", "blob") else column
        return Column(name, stored, kind, selected, partial(_converted, stored, kind))

    def estimate_rows(self, cursor: Any, relation: str) -> float:
        # SQLite keeps no count. This errs towards many rows, which costs a plan least.
        return os.path.getsize(self._path) / _ROW_BYTES

    def compare(self, column: Column, test: Comparison, values: list[Any]) -> str | None:
        if not test.values:
            return in_sql(test, f"t.{quote_name(column.name)}", [])
        if column.type not in (pa.int64(), pa.float64(), pa.string()):
            return None
        if column.own_type == "text" and not self._is_utf8:
            return None
        # The values are parameters, since SQLite does not parse every number exactly.
        first = len(values) + 1
        values.extend(test.values)
        parameters = [f"?{number}" for number in range(first, len(values) + 1)]
        if column.own_type == "text":
            return in_sql(test, f"{column.selected} COLLATE BINARY", parameters)
        compared = column.selected
        if column.own_type == "real":
            # A large integer in such a column is compared as the double that it becomes.
            compared = f"CAST({compared} AS REAL)"
        return in_sql(test, compared, parameters)

    def batches(
        self, cursor: Any, columns: list[Column], select: str, values: list[Any]
    ) -> Iterator[pa.RecordBatch]:
        # The driver takes the types from the first rows, so the very first is made to show them.
        examples = ", ".join(_STORED[it.own_type][1] for it in columns) or "1"
        cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": "16384"})
        # A condition that was given up after all has left parameters that nothing uses.
        last = f" WHERE ?{len(values)} NOTNULL" if values else ""
        cursor.execute(f"SELECT {examples}{last} UNION ALL {select}", values or None)
        try:
            for number, batch in enumerate(cursor.fetch_record_batch()):
                yield batch.slice(1) if number == 0 else batch
        except OSError as error:
            if found := re.search(r"Type mismatch in column (\d+)", str(error)):
                column = columns[int(found[1])]
                raise DataError(
                    f"cannot read column '{column.name}' of '{self._path}' as {column.type}: "
                    f"{_OTHER_TYPE}; cast it in a query, or pass all_varchar"
                ) from None
            raise

    def error_type(self, error: Exception) -> type[TammarError]:
        return QueryError if re.search("no such|syntax error", str(error)) else DataError


def _rows(cursor: Any, query: str) -> list[tuple[Any, ...]]:
    cursor.execute(query)
    return list(cursor.fetchall())


def _converted(stored: str, kind: pa.DataType, array: pa.Array) -> pa.Array:
    if array.type != _STORED[stored][0]:
        raise pa.ArrowInvalid(_OTHER_TYPE)
    # SQLite takes any bytes for text.
    array.validate(full=True)
    return array.cast(kind)
