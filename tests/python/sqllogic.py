"""Reads the sqllogictest files in tests/sql, and spells results as they do.

Records stand between blank lines. `statement ok` and `statement error` are followed by SQL, and
`query TYPES [rowsort]` by SQL, `----` and a line a row, with tabs between values. After an error's
`----` comes a part of Tammar's message. `skipif duckdb` marks a record on which the two differ.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

FILES = sorted((Path(__file__).parent.parent / "sql").glob("*.slt"))


class Record(NamedTuple):
    place: str
    header: list[str]
    sql: str
    expected: list[str]
    suits_duckdb: bool


def records(path):
    text = path.read_text()
    for block in re.finditer(r"(?m)(^.+\n)+", text):
        lines = [line for line in block[0].splitlines() if not line.startswith("# ")]
        if not lines:
            continue
        suits_duckdb = lines[0] != "skipif duckdb"
        header, *body = lines if suits_duckdb else lines[1:]
        end = body.index("----") if "----" in body else len(body)
        line = text.count("\n", 0, block.start()) + 1
        sql = "\n".join(body[:end])
        yield Record(f"{path.name}:{line}", header.split(), sql, body[end + 1 :], suits_duckdb)


def type_letters(table):
    return "".join(map(_type_letter, table.schema.types))


def _type_letter(arrow_type):
    if pa.types.is_integer(arrow_type):
        return "I"
    return "R" if pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type) else "T"


def spelled_rows(table, sort):
    columns = [map(_spelled, column.to_pylist()) for column in table.columns]
    rows = ["\t".join(row) for row in zip(*columns, strict=True)]
    return sorted(rows) if sort else rows


def _spelled(value):
    match value:
        case None:
            return "NULL"
        case "":
            return "(empty)"
        case bool():
            return str(value).lower()
        case float() if math.isfinite(value):
            return f"{value + 0.0:.10g}"
        case list():
            return f"[{', '.join(map(_spelled, value))}]"
        case dict():
            return f"{{{', '.join(f'{name}: {_spelled(part)}' for name, part in value.items())}}}"
    return str(value)
