"""What the server tells clients about its SQL and its types."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from tammar import _core
from tammar._version import __version__

# The members of the union that holds an answer.
_TEXT, _FLAG, _BIGINT, _BITS, _TEXTS, _MAP = range(6)
_MEMBERS = {
    "string_value": pa.string(),
    "bool_value": pa.bool_(),
    "bigint_value": pa.int64(),
    "int32_bitmask": pa.int32(),
    "string_list": pa.list_(pa.string()),
    "int32_to_int32_list_map": pa.map_(pa.int32(), pa.list_(pa.int32())),
}

_LIMITS = [*range(541, 556), *range(557, 562)]
"""Of lengths and counts, such as of a name or of the columns in a table. Zero is no limit."""


def _functions(*topics: str) -> list[str]:
    names = (name for topic, names in _core.scalar_functions() if topic in topics for name in names)
    return sorted({name for name in names if name.isidentifier() and name[0] != "_"})


def _answers(is_writable: bool) -> dict[int, tuple[int, Any]]:
    """By the numbers of Flight SQL's enum SqlInfo. An enum's value and a set of bits are _BITS."""
    return {
        0: (_TEXT, "Tammar"),  # The server's name,
        1: (_TEXT, __version__),  # its version,
        2: (_TEXT, pa.__version__),  # and Arrow's.
        3: (_FLAG, not is_writable),  # Is it read-only?
        4: (_FLAG, True),  # It takes SQL,
        5: (_FLAG, False),  # and no Substrait.
        8: (_BITS, 0),  # It has no transactions.
        9: (_FLAG, True),  # Queries can be cancelled.
        10: (_FLAG, is_writable),  # Rows can be ingested,
        11: (_FLAG, False),  # though not in a transaction.
        100: (_BITS, 0),  # Prepared statements do not expire.
        500: (_FLAG, False),  # CREATE and DROP of catalogs,
        501: (_FLAG, is_writable),  # of schemas,
        502: (_FLAG, is_writable),  # and of tables.
        503: (_BITS, 1),  # Names match in any letter case,
        504: (_TEXT, '"'),  # even in these quotes,
        505: (_BITS, 1),
        506: (_FLAG, True),  # and all tables can be read.
        507: (_BITS, 3),  # Nulls sort last.
        508: (_TEXTS, ["ASOF", "ILIKE", "LIMIT", "PIVOT", "QUALIFY", "UNPIVOT"]),  # Keywords.
        509: (_TEXTS, _functions("Arithmetic and bits", "Mathematics")),
        510: (_TEXTS, _functions("Text", "Patterns")),
        511: (_TEXTS, ["current_database", "current_schema"]),
        512: (_TEXTS, _functions("Parts of times", "Arithmetic of times")),
        513: (_TEXT, "\\"),  # It escapes % and _ in the patterns of metadata.
        514: (_TEXT, ""),  # Further characters of names.
        515: (_FLAG, True),  # Columns take aliases.
        516: (_FLAG, True),  # Null plus null is null.
        517: (_MAP, []),  # JDBC's CONVERT.
        518: (_FLAG, True),  # Tables take aliases,
        519: (_FLAG, False),  # which need not differ from their names.
        520: (_FLAG, True),  # ORDER BY takes expressions,
        521: (_FLAG, True),  # and columns that are not selected.
        522: (_BITS, 0b11),  # So does GROUP BY.
        523: (_FLAG, True),  # LIKE takes ESCAPE.
        524: (_FLAG, True),  # NOT NULL.
        525: (_BITS, 0b1),  # ODBC's minimum grammar.
        526: (_BITS, 0b1),  # SQL-92's entry level.
        527: (_FLAG, False),  # Integrity constraints.
        528: (_BITS, 0b110),  # Limited and full outer joins.
        529: (_TEXT, "schema"),
        530: (_TEXT, "macro"),
        531: (_TEXT, "database"),
        532: (_FLAG, True),  # A full name begins with its catalog.
        533: (_BITS, 0),  # Schemas in procedures, indexes and privileges,
        534: (_BITS, 0),  # and catalogs there.
        535: (_BITS, 0),  # Positioned updates.
        536: (_FLAG, False),  # SELECT FOR UPDATE.
        537: (_FLAG, False),  # Stored procedures.
        538: (_BITS, 0b1111),  # Subqueries in comparisons, EXISTS, IN, ANY and ALL,
        539: (_FLAG, True),  # correlated too.
        540: (_BITS, 0b11),  # UNION and UNION ALL.
        **dict.fromkeys(_LIMITS, (_BIGINT, 0)),
        556: (_FLAG, False),  # Does the limit of a row's size count blobs?
        562: (_BIGINT, 0),  # Transactions: their isolation,
        563: (_FLAG, False),  # whether there are any,
        564: (_BITS, 0b1),  # their levels,
        565: (_FLAG, False),  # and what definitions do in them.
        566: (_FLAG, False),
        567: (_BITS, 0b10),  # A result is read forwards,
        569: (_BITS, 0b10),  # and cannot be updated.
        572: (_FLAG, is_writable),  # Batches of updates.
        573: (_FLAG, False),  # Savepoints.
        574: (_FLAG, False),  # Named parameters of procedures.
        575: (_FLAG, False),  # Locators of large objects.
        576: (_FLAG, False),  # Functions by CALL.
    }


def sql_info(numbers: Sequence[int], is_writable: bool) -> pa.Table:
    """The answers to those of the questions that have one, or without any to all."""
    answers = _answers(is_writable)
    asked = [number for number in dict.fromkeys(numbers or answers) if number in answers]
    members: list[list[Any]] = [[] for _ in _MEMBERS]
    offsets = []
    for member, value in (answers[number] for number in asked):
        offsets.append(len(members[member]))
        members[member].append(value)
    values = pa.UnionArray.from_dense(
        pa.array([answers[number][0] for number in asked], pa.int8()),
        pa.array(offsets, pa.int32()),
        list(map(pa.array, members, _MEMBERS.values())),
        list(_MEMBERS),
    )
    fields = [("info_name", pa.uint32(), False), ("value", values.type, False)]
    return pa.table([asked, values], schema=pa.schema(pa.field(*it) for it in fields))


_TYPE_INFO = pa.schema(
    [
        pa.field("type_name", pa.string(), nullable=False),
        pa.field("data_type", pa.int32(), nullable=False),
        pa.field("column_size", pa.int32()),
        pa.field("literal_prefix", pa.string()),
        pa.field("literal_suffix", pa.string()),
        pa.field("create_params", pa.list_(pa.field("item", pa.string(), nullable=False))),
        pa.field("nullable", pa.int32(), nullable=False),
        pa.field("case_sensitive", pa.bool_(), nullable=False),
        pa.field("searchable", pa.int32(), nullable=False),
        pa.field("unsigned_attribute", pa.bool_()),
        pa.field("fixed_prec_scale", pa.bool_(), nullable=False),
        pa.field("auto_increment", pa.bool_()),
        pa.field("local_type_name", pa.string()),
        pa.field("minimum_scale", pa.int32()),
        pa.field("maximum_scale", pa.int32()),
        pa.field("sql_data_type", pa.int32(), nullable=False),
        pa.field("datetime_subcode", pa.int32()),
        pa.field("num_prec_radix", pa.int32()),
        pa.field("interval_precision", pa.int32()),
    ]
)

_XDBC_DATETIME = 9


def _number(digits: int, radix: int = 10) -> dict[str, Any]:
    return {"column_size": digits, "num_prec_radix": radix, "unsigned_attribute": False}


def _quoted(prefix: str) -> dict[str, Any]:
    return {"literal_prefix": f"{prefix}'", "literal_suffix": "'"}


def _time(name: str, subcode: int) -> dict[str, Any]:
    return _quoted(f"{name} ") | {"sql_data_type": _XDBC_DATETIME, "datetime_subcode": subcode}


_DECIMAL = {"create_params": ["precision", "scale"], "minimum_scale": 0, "maximum_scale": 38}
_TYPES = [  # By ODBC's number for each.
    (-7, "BOOLEAN", {"column_size": 1}),
    (-6, "TINYINT", _number(3)),
    (-5, "BIGINT", _number(19)),
    (-3, "BLOB", _quoted("BLOB ")),
    (3, "DECIMAL", _number(38) | _DECIMAL),
    (4, "INTEGER", _number(10)),
    (5, "SMALLINT", _number(5)),
    (7, "FLOAT", _number(24, radix=2)),
    (8, "DOUBLE", _number(53, radix=2)),
    (10, "INTERVAL", _quoted("INTERVAL ")),
    (12, "VARCHAR", _quoted("") | {"case_sensitive": True, "searchable": 3}),
    (91, "DATE", _time("DATE", 1)),
    (92, "TIME", _time("TIME", 2)),
    (93, "TIMESTAMP", _time("TIMESTAMP", 3)),
]


def type_info(wanted: object) -> pa.Table:
    """The type with that number, or for None all."""
    usual = {"nullable": 1, "case_sensitive": False, "searchable": 2, "fixed_prec_scale": False}
    rows = [
        {"type_name": name, "data_type": number, "sql_data_type": number, **usual, **own}
        for number, name, own in _TYPES
        if wanted in (None, number)
    ]
    return pa.Table.from_pylist(rows, _TYPE_INFO)
