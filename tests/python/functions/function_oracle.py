"""Compares SQL expressions with DuckDB's values and types, on awkward rows in every encoding."""

import json
import math
import random
import re
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from duckdb_results import as_arrow

import tammar

ROWS = 150
FOLDER = Path(__file__).parent / "expressions"


def _texts(*values):
    return "VARCHAR", values


def _words(sql_type, words):
    return sql_type, words.split("|")


_TIMES = (
    "1970-01-01 00:00:00|1969-12-31 23:59:59.999|2000-02-29 12:30:45.123456|2024-01-31 23:59:59|"
    "2024-03-31 00:30:00|2024-03-31 01:30:00|2024-10-27 00:30:00|2024-10-27 01:30:00|"
    "2021-01-03 07:08:09.5|1900-03-01 01:00:00|2024-02-29 00:00:00|2019-12-30 13:00:00|"
    "2087-07-01 02:30:00.0009"
)
_FAR_TIMES = "infinity|-infinity|epoch|0001-12-31 (BC)|0753-04-21 (BC) 10:11:12.5|12345-06-07"
_DOUBLES = "0|-0.0|1|-1|0.5|-0.5|1.5|2.5|-2.5|0.1|123.456|-987.655|1e10|1e-7|nan|inf|-inf"

# Each column's SQL type, and the text of its values. Every column has nulls too.
COLUMNS = {
    "flag": _words("BOOLEAN", "true|false"),
    "n": _words("INTEGER", "0|1|2|3|5|12|-1|-2|-4|-20"),
    "m": _words("BIGINT", "0|1|2|4|7|-1|-3|40"),
    "i8": _words("TINYINT", "0|1|-1|15|-25|127|-128"),
    "i16": _words("SMALLINT", "0|7|-150|250|32767|-32768"),
    "i32": _words("INTEGER", "0|1|-1|65536|-1250|2147483647|-2147483648"),
    "i64": _words("BIGINT", "0|-1|3|4294967296|9223372036854775807|-9223372036854775808"),
    "u8": _words("UTINYINT", "0|1|5|200|255"),
    "u32": _words("UINTEGER", "0|9|4294967295"),
    "u64": _words("UBIGINT", "0|2|9223372036854775808|18446744073709551615"),
    "f": _words("FLOAT", _DOUBLES),
    "x": _words("DOUBLE", _DOUBLES + "|1e300|9007199254740993"),
    "small": _words("DECIMAL(4,2)", "0|0.05|-0.05|1.25|-1.35|2.50|-3.50|99.99|-99.99"),
    "price": _words("DECIMAL(15,2)", "0|1|-0.5|1234.55|-45.45|9999999999999.99"),
    "wide": _words("DECIMAL(38,10)", "0|1.5|-2.5|0.0000000001|9999999999999999999999999999.5"),
    "s": _texts(
        *("", "a", "abc", "Hello World", "  padded\u00a0 ", "a,b,,c", "aaa", "100%_x", "ÉtÉ ß"),
        *(
            "日本語のテキスト",
            "🦆 duck 🦆",
            "a long string that is not inline, abc 123",
            "two\nlines",
        ),
    ),
    "part": _texts("", "a", "abc", ",", " ", "aa", "語", "ld", "🦆 "),
    "numeral": _texts(
        *("0", "12", " -7 ", "+3", "1.5", "2.5", "-0.5", "1e3", "1_000", "0x1F", "300", ".5", "5."),
        *("", "abc", "1 2", "nan", "-inf", "true", "99999999999999999999", "1e-2", "--1"),
    ),
    "stamp": _texts(
        *("2024-02-29", "2023-02-29", "2024-1-5", "2024/01/05", " 2024-01-05", "0001-01-01"),
        *("2024-01-05 10:11:12", "2024-01-05T10:11:12.345Z", "2024-01-05 10:11:12+05:30", "x"),
        *("2024-01-05 10:11", "2024-01-05 25:00:00", "2024-01-05 10:11:12.1234567", ""),
    ),
    "blob": _words("BLOB", r"|a|ab|abc|\x00\xFF|a blob that is not inline"),
    "d": _words(
        "DATE",
        "1970-01-01|1969-12-31|2000-02-29|2024-01-31|2024-12-30|2021-01-03|1900-03-01|0001-01-01|"
        "9999-12-31|2023-02-28",
    ),
    "t": _words("TIME", "00:00:00|01:59:59.5|12:00:00|23:59:59.999999"),
    "ts": _words("TIMESTAMP", _TIMES),
    "ts2": _words("TIMESTAMP", _TIMES),
    "ts_s": _words("TIMESTAMP_S", "1969-12-31 23:59:59|2024-02-29 10:20:30"),
    "ts_ns": _words("TIMESTAMP_NS", "1969-12-31 23:59:59.000000001|2024-02-29 10:20:30.123456389"),
    "tz": _words("TIMESTAMPTZ", _TIMES.replace("|", "Z|") + "Z"),
    "tz2": _words("TIMESTAMPTZ", _TIMES.replace("|", "Z|") + "Z"),
    "span": _words(
        "INTERVAL",
        "0 days|1 month|30 days|-1 day|14 months 3 days 04:05:06.789|36 hours|-90 minutes",
    ),
    "ints": _words("INTEGER[]", "[]|[1]|[3, 1, 2]|[1, NULL, 1]|[NULL]|[5, 0, -1, 12, 2]"),
    "more": _words("BIGINT[]", "[]|[1]|[2, 3]|[NULL, 1]"),
    "words": _words("VARCHAR[]", "[]|[a]|[b, NULL, abc]|[NULL]|[a word that is not inline, a]"),
    "grid": _words("INTEGER[][]", "[]|[[]]|[[1], NULL, [2, 3]]"),
    "pair": _words(
        "STRUCT(id INTEGER, tags VARCHAR[])", "{id: 1, tags: [a, b]}|{id: NULL, tags: NULL}"
    ),
    "prices": _words("MAP(VARCHAR, INTEGER)", "{}|{a=1}|{abc=2, a=NULL}"),
    "doc": _texts(
        *(
            '{"a": 1, "b": {"c": [1, 2.50, "x", null]}}',
            '{"a": "t\\u00e9\\n\\ud83e\\udd86\\u0001"}',
        ),
        *('{"a": null, "a.b": true}', "[10, [20], {}, ]", " 7 ", '"text"', "null", "{}"),
        json.dumps({"a": [1e21, 1e-7, -5, 2**70, 100.0], "b": {"c": []}}),
    ),
    "d_far": _words("DATE", _FAR_TIMES + "|5881580-07-10|5877642-06-25 (BC)"),
    "ts_far": _words("TIMESTAMP", _FAR_TIMES + "|294247-01-10 04:00:54.775806"),
    "tz_far": _words("TIMESTAMPTZ", _FAR_TIMES),
    "ns_far": _words("TIMESTAMP_NS", "infinity|-infinity|1677-09-22|2262-04-11 23:47:16"),
    "glyphs": _texts(
        *("", "abc", "e\u0301\u0323a\u030a", "\u0301x", "é\r\n\u0301", "🇩🇪🇫🇷🇮", "नमस्ते क्षि", "น้ำ"),
        *("🤦🏼\u200d♂\ufe0f!👩\u200d👩\u200d👧", "a\u200d🦆", "\u1112\u1161\u11ab한\u11ab글"),
    ),
    "path": _words(
        "VARCHAR", r"|/|//|a|a/|/a|a/b.c.d|//a//b/|\a/b\c.d|.x|../a/./b/..|s3://b/k.csv|/a/b"
    ),
}


class Oracle:
    """The same rows in both engines. `zone` is DuckDB's session zone, and that of the columns."""

    def __init__(self, zone):
        self.duckdb = duckdb.connect(config={"threads": 1})
        self.duckdb.execute(f"SET timezone = '{zone}'")
        choose = random.Random(1)
        texts = {}
        for name, (_, values) in COLUMNS.items():
            texts[name] = ([None, *values] * ROWS)[:ROWS]
            choose.shuffle(texts[name])
        self.duckdb.register("texts", pa.table(texts))
        casts = ", ".join(f"{name}::{kind} AS {name}" for name, (kind, _) in COLUMNS.items())
        self.duckdb.execute(f"CREATE TABLE rows AS SELECT {casts} FROM texts")
        table = self.duckdb.sql("FROM rows").to_arrow_table()
        self.streams = {
            "flat": _context().from_arrow(table),
            "dictionary": _context(batch_rows=64).from_arrow(_dictionary_encoded(table)),
            "selected": _context().from_arrow(_with_unwanted_rows(table)).filter_sql("wanted"),
        }

    def expected(self, sql):
        return as_arrow(self.duckdb.sql(f"SELECT {sql} FROM rows")).column(0)

    def actual(self, sql, encoding="flat"):
        stream = self.streams[encoding].with_columns_sql(f"{sql} AS result")
        return stream.select("result").to_arrow().column(0)

    def check(self, sql):
        """Where DuckDB fails for some rows, Tammar must fail for the same ones."""
        try:
            expected = self.expected(sql)
        except (duckdb.DataError, duckdb.InvalidInputException):
            with pytest.raises(tammar.DataError):
                self.actual(sql)
            sql = f"try({sql})"
            expected = self.expected(sql)
        wanted = _plain_values(expected)
        for encoding in self.streams:
            actual = self.actual(sql, encoding)
            assert actual.type == expected.type, f"{sql}: {actual.type}, not {expected.type}"
            for row, (got, want) in enumerate(zip(_plain_values(actual), wanted, strict=True)):
                assert got == want, f"{self._place(sql, encoding, row)}: {got!r}, not {want!r}"

    def _place(self, sql, encoding, row):
        names = [name for name in re.findall(r"\w+", sql) if name in COLUMNS]
        texts = ", ".join(f"{name}::VARCHAR" for name in names) or "1"
        inputs = self.duckdb.sql(f"SELECT {texts} FROM rows").fetchall()[row]
        return f"{sql} ({encoding}) of {inputs}"


def lines_of(*paths):
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def expand(line):
    choice = re.search(r"«(.*?)»", line)
    if not choice:
        return [line]
    before, after = line[: choice.start()], line[choice.end() :]
    return [sql for word in choice[1].split() for sql in expand(before + word + after)]


def all_expressions():
    return [sql for line in lines_of(*sorted(FOLDER.iterdir())) for sql in expand(line)]


@cache
def oracle(zone="UTC"):
    return Oracle(zone)


def value_of(sql):
    """Returns what Tammar gives for an expression without columns."""
    return oracle().actual(sql)[0].as_py()


def _context(**settings):
    context = tammar.Context()
    for key, value in {"threads": 1, **settings}.items():
        context.set_config(key, value)
    return context


def _dictionary_encoded(table):
    columns = [c if pa.types.is_nested(c.type) else c.dictionary_encode() for c in table.columns]
    return pa.table(columns, table.column_names)


def _with_unwanted_rows(table):
    order = [row for pair in zip(range(ROWS), reversed(range(ROWS)), strict=True) for row in pair]
    return table.take(order).append_column("wanted", pa.array([True, False] * ROWS))


def _plain_values(column):
    """Python's own dates lack the range and the nanoseconds, and its NaN does not equal itself."""
    if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
        column = column.cast(pa.int32() if column.type == pa.date32() else pa.int64())
    return ["NaN" if isinstance(v, float) and math.isnan(v) else v for v in column.to_pylist()]
