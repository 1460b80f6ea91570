"""PostgreSQL's types and comparisons."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from tammar import _secrets
from tammar._conversion.quoting import quote_name
from tammar._errors import DataError, FileError, QueryError, TammarError
from tammar._foreign.conditions import Comparison
from tammar._foreign.dialect import Column, Dialect, in_sql

_NUMBERS = ("int2", "int4", "int8", "float4", "float8")
_TEXTS = ("text", "varchar")
_TIMES = ("date", "timestamp", "timestamptz")
_UNCONVERTED = (*_NUMBERS, *_TEXTS, "bool", "bytea", "uuid", "json", "jsonb", "time", "interval")
_ARRAYS = tuple(f"_{it}" for it in (*_NUMBERS, *_TEXTS, "bool"))
_COMPARED = (*_NUMBERS, *_TIMES, "bool", "numeric")

_EARLIEST_DAY = -2_440_588
"""PostgreSQL's first date, in days since 1970."""
_EPOCH_DAY = 10_957
"""The day from which PostgreSQL counts, 2000-01-01, in days since 1970."""

_PASSWORD = re.compile(r"password\s*=\s*(?:'((?:\\.|[^'\\])*)'|(\S+))")


class Postgres(Dialect):
    name = "PostgreSQL"
    driver = "adbc_driver_postgresql"
    extra = "postgres"

    def __init__(self, uri: str, all_varchar: bool) -> None:
        # SQLAlchemy names its driver in the scheme.
        self._uri = re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", uri)
        self._all_varchar = all_varchar
        self._is_utf8 = False

    def connect(self, driver: Any) -> Any:
        connection = driver.connect(self._uri)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION READ ONLY")
                cursor.execute("SET LOCAL client_encoding = 'UTF8'")
        except BaseException:
            connection.close()
            raise
        return connection

    def columns(self, cursor: Any, relation: str) -> list[Column]:
        self._is_utf8 = _value(cursor, "SELECT current_setting('server_encoding')") == "UTF8"
        fields = cursor.adbc_execute_schema(f"SELECT * FROM {relation}")
        return [self._column(cursor, relation, field) for field in fields]

    def _column(self, cursor: Any, relation: str, field: pa.Field) -> Column:
        own_type = field.metadata[b"POSTGRESQL:type"].decode()
        name = f"t.{quote_name(field.name)}"
        column = partial(Column, field.name)
        as_text = column("", pa.string(), f"{name}::text")
        if self._all_varchar:
            return as_text
        if own_type in _UNCONVERTED:
            return column(own_type, field.type, name)
        if own_type in _TIMES:
            return column(own_type, field.type, name, _with_infinities)
        if own_type == "oid":
            return column("", pa.int64(), f"{name}::int8")
        if own_type == "numeric":
            kind = _decimal(int(field.metadata.get(b"POSTGRESQL:typmod", -1)))
            if kind is None:
                return column("", pa.float64(), f"{name}::float8")
            return column(own_type, kind, f"{name}::text")
        if own_type in _ARRAYS:
            # The driver would join the rows of a matrix into one list, so this makes an error.
            refusal = f"(array_ndims({name}) || ' dimensions: unnest it')::{own_type[1:]}[]"
            flat = f"CASE WHEN array_ndims({name}) > 1 THEN {refusal} ELSE {name} END"
            return column("", field.type, flat)
        labels = _value(
            cursor,
            "SELECT array_agg(enumlabel::text ORDER BY enumsortorder) FROM pg_catalog.pg_enum "
            f"WHERE enumtypid = pg_typeof((SELECT {name} FROM {relation} LIMIT 0))",
        )
        if not labels:
            return as_text
        kind = pa.dictionary(pa.int32(), pa.string(), ordered=True)
        return column("", kind, as_text.selected, partial(_enumerated, pa.array(labels)))

    def estimate_rows(self, cursor: Any, relation: str) -> float:
        cursor.adbc_statement.set_options(**{"adbc.postgresql.use_copy": "false"})
        plan = _value(cursor, f"EXPLAIN (FORMAT JSON) SELECT 1 FROM {relation}")
        return float(json.loads(plan)[0]["Plan"]["Plan Rows"])

    def compare(self, column: Column, test: Comparison, values: list[Any]) -> str | None:
        # The driver would hold the whole result of a query with parameters.
        name = f"t.{quote_name(column.name)}"
        if not test.values:
            # A record counts as null if its fields are.
            return in_sql(test, name if column.own_type else f"({column.selected})", [])
        if column.own_type in _COMPARED:
            return in_sql(test, name, [_constant(it, column.own_type) for it in test.values])
        if column.own_type not in _TEXTS or not self._is_utf8 or "\0" in "".join(test.values):
            return None
        # Equal bytes are equal in every collation, so there the column's own index can serve.
        collation = "" if test.function in ("=", "in") else ' COLLATE "C"'
        return in_sql(test, name + collation, [_constant(it, "text") for it in test.values])

    def batches(
        self, cursor: Any, columns: list[Column], select: str, values: list[Any]
    ) -> Iterator[pa.RecordBatch]:
        cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": "4194304"})
        cursor.execute(select)
        yield from cursor.fetch_record_batch()

    def error_type(self, error: Exception) -> type[TammarError]:
        state = str(getattr(error, "sqlstate", None) or "")
        if state.startswith(("42", "0A", "3F")) or "read-only transaction" in str(error):
            return QueryError
        # An error among the rows has no state. The server says FATAL of a connection that it ends.
        return DataError if re.search(r"\bERROR:", str(error)) else FileError

    def scrub(self, message: str, is_connected: bool) -> str:
        if not is_connected and not re.search(r"connection to server|could not translate", message):
            # It quotes the piece that it cannot parse, which may be part of a password.
            message = re.sub(r'".*"', _secrets.HIDDEN, message, flags=re.DOTALL)
        passwords = [it for found in _PASSWORD.findall(self._uri) for it in found]
        if found := re.match(r"\w+://[^:/]*:(.*)@", self._uri, re.DOTALL):
            # What follows a bare @ or / in a password passes for a host or a database.
            passwords += [found[1], *re.split("[@/:?]", found[1])]
        message = re.sub(r"\s*Query was:.*", "", message, flags=re.DOTALL)
        return _secrets.hide(message, [*passwords, *_secrets.secrets_in({"": self._uri})]).strip()


def _value(cursor: Any, query: str) -> Any:
    cursor.execute(query)
    return cursor.fetch_arrow_table()[0][0].as_py()


def _constant(value: object, own_type: str) -> str:
    """Returns an escape string, in which no setting of the server changes what a backslash
    means.
    """
    text = str(value).replace("\\", "\\\\").replace("'", "''")
    return f"E'{text}'::{own_type}"


def _decimal(modifier: int) -> pa.DataType | None:
    """Returns None if the column has no precision, or more digits than a decimal holds."""
    precision, scale = divmod(modifier - 4, 1 << 16)
    return pa.decimal128(precision, scale) if 0 <= scale <= precision <= 38 else None


def _enumerated(labels: pa.Array, texts: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    codes = pc.index_in(texts, labels)
    if codes.null_count > texts.null_count:
        raise pa.ArrowInvalid("its type has a new label")
    return pa.DictionaryArray.from_arrays(codes, labels, ordered=True)


def _with_infinities(times: pa.Array) -> pa.Array:
    """Repairs the infinite times, which overflow as the driver moves the epoch to 1970."""
    import pyarrow.compute as pc

    is_date = times.type == pa.date32()
    kind, per_day = (pa.int32(), 1) if is_date else (pa.int64(), 86_400_000_000)
    ticks = times.view(kind)
    earliest = pa.scalar(_EARLIEST_DAY * per_day, kind)
    if not pc.any(pc.less(ticks, earliest)).as_py():
        return times
    infinite = 2 ** (kind.bit_width - 1) - 1
    overflowed = -infinite - 1 + _EPOCH_DAY * per_day
    is_future, is_past = (pc.equal(ticks, pa.scalar(overflowed - it, kind)) for it in (1, 0))
    if pc.any(pc.and_not(pc.less(ticks, earliest), pc.or_(is_future, is_past))).as_py():
        raise pa.ArrowInvalid("a timestamp is out of range")
    ticks = pc.if_else(is_future, pa.scalar(infinite, kind), ticks)
    return pc.if_else(is_past, pa.scalar(-infinite, kind), ticks).view(times.type)
