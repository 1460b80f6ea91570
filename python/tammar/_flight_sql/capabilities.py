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
"""The SQL_MAX_ entries, such as the length of a name. Zero says that there is no limit."""


def _functions(*topics: str) -> list[str]:
    names = (name for topic, names in _core.scalar_functions() if topic in topics for name in names)
    return sorted({name for name in names if name.isidentifier() and name[0] != "_"})


def _answers(is_writable: bool) -> dict[int, tuple[int, Any]]:
    """Returns the answers by their numbers in Flight SQL's enum SqlInfo.

    _BITS holds both the values of enums and sets of bits.
    """
    return {
        0: (_TEXT, "Tammar"),  # FLIGHT_SQL_SERVER_NAME
        1: (_TEXT, __version__),  # FLIGHT_SQL_SERVER_VERSION
        2: (_TEXT, pa.__version__),  # FLIGHT_SQL_SERVER_ARROW_VERSION
        3: (_FLAG, not is_writable),  # FLIGHT_SQL_SERVER_READ_ONLY
        4: (_FLAG, True),  # FLIGHT_SQL_SERVER_SQL
        5: (_FLAG, False),  # FLIGHT_SQL_SERVER_SUBSTRAIT
        8: (_BITS, 0),  # FLIGHT_SQL_SERVER_TRANSACTION: none
        9: (_FLAG, True),  # FLIGHT_SQL_SERVER_CANCEL
        10: (_FLAG, is_writable),  # FLIGHT_SQL_SERVER_BULK_INGESTION
        11: (_FLAG, False),  # FLIGHT_SQL_SERVER_INGEST_TRANSACTIONS_SUPPORTED
        100: (_BITS, 0),  # FLIGHT_SQL_SERVER_STATEMENT_TIMEOUT: never
        500: (_FLAG, False),  # SQL_DDL_CATALOG
        501: (_FLAG, is_writable),  # SQL_DDL_SCHEMA
        502: (_FLAG, is_writable),  # SQL_DDL_TABLE
        503: (_BITS, 1),  # SQL_IDENTIFIER_CASE: insensitive
        504: (_TEXT, '"'),  # SQL_IDENTIFIER_QUOTE_CHAR
        505: (_BITS, 1),  # SQL_QUOTED_IDENTIFIER_CASE: insensitive
        506: (_FLAG, True),  # SQL_ALL_TABLES_ARE_SELECTABLE
        507: (_BITS, 3),  # SQL_NULL_ORDERING: nulls last
        508: (_TEXTS, ["ASOF", "ILIKE", "LIMIT", "PIVOT", "QUALIFY", "UNPIVOT"]),  # SQL_KEYWORDS
        509: (_TEXTS, _functions("Arithmetic and bits", "Mathematics")),  # SQL_NUMERIC_FUNCTIONS
        510: (_TEXTS, _functions("Text", "Patterns")),  # SQL_STRING_FUNCTIONS
        511: (_TEXTS, ["current_database", "current_schema"]),  # SQL_SYSTEM_FUNCTIONS
        # SQL_DATETIME_FUNCTIONS
        512: (_TEXTS, _functions("Parts of times", "Arithmetic of times")),
        513: (_TEXT, "\\"),  # SQL_SEARCH_STRING_ESCAPE
        514: (_TEXT, ""),  # SQL_EXTRA_NAME_CHARACTERS
        515: (_FLAG, True),  # SQL_SUPPORTS_COLUMN_ALIASING
        516: (_FLAG, True),  # SQL_NULL_PLUS_NULL_IS_NULL
        517: (_MAP, []),  # SQL_SUPPORTS_CONVERT
        518: (_FLAG, True),  # SQL_SUPPORTS_TABLE_CORRELATION_NAMES
        519: (_FLAG, False),  # SQL_SUPPORTS_DIFFERENT_TABLE_CORRELATION_NAMES
        520: (_FLAG, True),  # SQL_SUPPORTS_EXPRESSIONS_IN_ORDER_BY
        521: (_FLAG, True),  # SQL_SUPPORTS_ORDER_BY_UNRELATED
        522: (_BITS, 0b11),  # SQL_SUPPORTED_GROUP_BY: unrelated and beyond the select list
        523: (_FLAG, True),  # SQL_SUPPORTS_LIKE_ESCAPE_CLAUSE
        524: (_FLAG, True),  # SQL_SUPPORTS_NON_NULLABLE_COLUMNS
        525: (_BITS, 0b1),  # SQL_SUPPORTED_GRAMMAR: ODBC's minimum
        526: (_BITS, 0b1),  # SQL_ANSI92_SUPPORTED_LEVEL: entry
        527: (_FLAG, False),  # SQL_SUPPORTS_INTEGRITY_ENHANCEMENT_FACILITY
        528: (_BITS, 0b110),  # SQL_OUTER_JOINS_SUPPORT_LEVEL: limited and full
        529: (_TEXT, "schema"),  # SQL_SCHEMA_TERM
        530: (_TEXT, "macro"),  # SQL_PROCEDURE_TERM
        531: (_TEXT, "database"),  # SQL_CATALOG_TERM
        532: (_FLAG, True),  # SQL_CATALOG_AT_START
        533: (_BITS, 0),  # SQL_SCHEMAS_SUPPORTED_ACTIONS
        534: (_BITS, 0),  # SQL_CATALOGS_SUPPORTED_ACTIONS
        535: (_BITS, 0),  # SQL_SUPPORTED_POSITIONED_COMMANDS
        536: (_FLAG, False),  # SQL_SELECT_FOR_UPDATE_SUPPORTED
        537: (_FLAG, False),  # SQL_STORED_PROCEDURES_SUPPORTED
        538: (_BITS, 0b1111),  # SQL_SUPPORTED_SUBQUERIES: comparisons, EXISTS, IN, ANY and ALL
        539: (_FLAG, True),  # SQL_CORRELATED_SUBQUERIES_SUPPORTED
        540: (_BITS, 0b11),  # SQL_SUPPORTED_UNIONS: UNION and UNION ALL
        **dict.fromkeys(_LIMITS, (_BIGINT, 0)),
        556: (_FLAG, False),  # SQL_MAX_ROW_SIZE_INCLUDES_BLOBS
        562: (_BIGINT, 0),  # SQL_DEFAULT_TRANSACTION_ISOLATION
        563: (_FLAG, False),  # SQL_TRANSACTIONS_SUPPORTED
        564: (_BITS, 0b1),  # SQL_SUPPORTED_TRANSACTIONS_ISOLATION_LEVELS: none
        565: (_FLAG, False),  # SQL_DATA_DEFINITION_CAUSES_TRANSACTION_COMMIT
        566: (_FLAG, False),  # SQL_DATA_DEFINITIONS_IN_TRANSACTIONS_IGNORED
        567: (_BITS, 0b10),  # SQL_SUPPORTED_RESULT_SET_TYPES: forward only
        569: (_BITS, 0b10),  # SQL_SUPPORTED_CONCURRENCIES_FOR_RESULT_SET_FORWARD_ONLY: read-only
        572: (_FLAG, is_writable),  # SQL_BATCH_UPDATES_SUPPORTED
        573: (_FLAG, False),  # SQL_SAVEPOINTS_SUPPORTED
        574: (_FLAG, False),  # SQL_NAMED_PARAMETERS_SUPPORTED
        575: (_FLAG, False),  # SQL_LOCATORS_UPDATE_COPY
        576: (_FLAG, False),  # SQL_STORED_FUNCTIONS_USING_CALL_SYNTAX_SUPPORTED
    }


def sql_info(numbers: Sequence[int], is_writable: bool) -> pa.Table:
    """Returns the entries with these numbers that the server knows, or all if there are no
    numbers.
    """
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
    """Describes the type with ODBC's number `wanted`, or all types if that is None."""
    usual = {"nullable": 1, "case_sensitive": False, "searchable": 2, "fixed_prec_scale": False}
    rows = [
        {"type_name": name, "data_type": number, "sql_data_type": number, **usual, **own}
        for number, name, own in _TYPES
        if wanted in (None, number)
    ]
    return pa.Table.from_pylist(rows, _TYPE_INFO)
