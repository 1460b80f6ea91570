"""Trino, with UTC as the session's time zone."""

from tammar._dialects import common, formats, searching
from tammar._dialects.common import by_unit, choice, spread
from tammar._dialects.dialect import Argument, Call, Conversion, Dialect, Rule, by_name
from tammar._dialects.source import refuse


def _clock(argument: Argument) -> str:
    """Writes a time whose clock alone is read. In Trino a value keeps its zone, but not in
    Tammar.
    """
    zoned = argument.operands("at time zone") or argument.operands("at_timezone")
    if not zoned or len(zoned) != 2:
        return argument.sql
    zone = str(common.CONVERSIONS["zone"]).replace("{}", zoned[1].sql)
    return f"timezone({zone}, CAST(dialect_clock({zoned[0].sql}) AS TIMESTAMPTZ))"


def _in_zone(call: Call) -> str:
    refuse("a change of zone anywhere but in a cast, a format or a function that gives a field")


def _cast(call: Call) -> str:
    return common.cast(call, "clock" if common.type_of(call).sql in ("DATE", "TIMESTAMP") else None)


def _any_null(call: Call) -> str:
    """Writes greatest or least, which are null if any argument is."""
    present = " AND ".join(f"{call.converted(at)} IS NOT NULL" for at in range(len(call.args)))
    return f"CASE WHEN {present} THEN {call.fill(f'{call.name}({{0*:typed}})')} END"


def _array_extreme(name: str) -> str:
    return f"CASE WHEN list_count({{0:list}}) = len({{0}}) THEN list_{name}({{0}}) END"


_UNITS = "year, quarter, month, week, day, hour, minute, second, millisecond"
_FIELDS = {
    "year, quarter, month, week, day, hour, minute, second": "{name}",
    "week_of_year": "week",
    "day_of_month": "day",
    "day_of_week, dow": "isodow",
    "day_of_year, doy": "dayofyear",
    "year_of_week, yow": "isoyear",
}
_SHIFTS = {
    "year, month, week, day, hour, minute, second, millisecond": (
        "trino_add({2}, to_{name}s(CAST({1} AS BIGINT)))"
    ),
    "quarter": "trino_add({2}, to_months({1} * 3))",
}
_SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f \u1680\u2028\u2029\u205f\u3000" + "".join(
    chr(code) for code in range(0x2000, 0x200B) if code != 0x2007
)
"""What Java takes for white space."""
_JOINED = "CASE WHEN {0} IS NOT NULL THEN trino_concat_ws({1}, {}) END"
_AS_TEXTS = 'list_transform({0:list}, lambda "#it": {})'

_FUNCTIONS: dict[str, Rule] = {
    "cast as, try_cast as": _cast,
    "if": ("CASE WHEN {0} THEN {1} END", "CASE WHEN {0} THEN {1:typed} ELSE {2:typed} END"),
    "try": "try({0})",
    "greatest, least": _any_null,
    "row": "row({0*})",
    # Numbers
    "truncate": "trino_trunc({0})",
    "ln, log2, log10": "{name}({0:double})",
    "log": "(ln({1:double}) / ln({0:double}))",
    "nan": "CAST('NaN' AS DOUBLE)",
    "infinity": "CAST('Infinity' AS DOUBLE)",
    "is_nan": "isnan({0:double})",
    "is_finite": "isfinite({0:double})",
    "is_infinite": "isinf({0:double})",
    "bitwise_and": "({0:long} & {1:long})",
    "bitwise_or": "({0:long} | {1:long})",
    "bitwise_xor": "xor({0:long}, {1:long})",
    "bitwise_not": "(~ {0:long})",
    # Text
    "length": "trino_length({0})",
    "concat": "trino_concat({0}, {1*})",
    "substr, substring, substring from, substring from for": (
        "trino_substring({0}, {1})",
        "trino_substring({0}, {1}, {2})",
    ),
    "trim, ltrim, rtrim": (f"{{name}}({{0}}, '{_SPACES}')", "{name}({0}, {1})"),
    "trim from, trim both from": (f"trim({{0}}, '{_SPACES}')", "trim({1}, {0})"),
    "trim leading from": (f"ltrim({{0}}, '{_SPACES}')", "ltrim({1}, {0})"),
    "trim trailing from": (f"rtrim({{0}}, '{_SPACES}')", "rtrim({1}, {0})"),
    "lpad, rpad": "{name}({0}, dialect_expect({1}, {1} >= 0, 'a size cannot be negative'), {2})",
    "replace": ("replace({0}, {1}, '')", "replace({0}, {1:delimiter}, {2})"),
    "strpos": "instr({0}, {1})",
    "position in": "instr({1}, {0})",
    "starts_with, ends_with": "{name}({0}, {1})",
    "split": "string_split({0}, {1:delimiter})",
    "split_part": (
        "list_extract(string_split({0}, {1}), dialect_expect({2}, {2} > 0, 'the parts begin at 1'))"
    ),
    "chr": "chr(CAST({0} AS INTEGER))",
    "codepoint": "unicode(dialect_matching({0}, '(?s).', 'is not one character'))",
    "levenshtein_distance": "levenshtein({0}, {1})",
    "to_utf8": "encode({0})",
    "from_utf8": "decode({0})",
    "md5, sha1, sha256": "unhex({name}({0}))",
    "to_hex": "hex({0:bytes})",
    "from_hex": "unhex({0})",
    "to_base64, from_base64": "{name}({0})",
    "uuid": "uuid()",
    "regexp_like": searching.matches,
    "regexp_replace": searching.replace,
    "regexp_extract": searching.extract,
    "regexp_extract_all": searching.extract_all,
    "regexp_count": searching.count,
    "regexp_split": searching.split,
    "json_extract": "CASE WHEN json_valid({0}) THEN json_extract({0}, {1:path}) END",
    "json_extract_scalar": "trino_json_scalar({0}, {1:path})",
    "json_array_length": (
        "CASE WHEN NOT json_valid({0}) THEN NULL "
        "WHEN json_type({0}) = 'ARRAY' THEN CAST(json_array_length({0}) AS BIGINT) END"
    ),
    # Times
    "now": "date_trunc('millisecond', now())",
    "date": "trino_cast({0:clock}, CAST(NULL AS DATE))",
    **{name: f"{field}({{0:clock}})" for name, field in spread(_FIELDS).items()},
    "millisecond": "(millisecond({0:clock}) % 1000)",
    "extract from": by_unit({it: f"{field}({{1:clock}})" for it, field in _FIELDS.items()}, True),
    "last_day_of_month": "last_day({0:clock})",
    "date_trunc": "dialect_as(date_trunc({0:unit}, {1}), {1})",
    "date_add": by_unit(_SHIFTS),
    "date_diff": "date_sub({0:unit}, {1}, {2})",
    "date_format, format_datetime": formats.printed,
    "date_parse": formats.parsed,
    "parse_datetime": lambda call: f"CAST({formats.parsed(call)} AS TIMESTAMPTZ)",
    "from_iso8601_date": (
        r"CAST(dialect_matching({0}, '\d{4,4}-\d\d-\d\d', 'is not a calendar date') AS DATE)"
    ),
    "from_unixtime": "dialect_rounded_time(to_timestamp({0:double}), 3)",
    "to_unixtime": "epoch({0})",
    "at_timezone": _in_zone,
    # Arrays and maps
    "array literal": ("list_value()", "list_value({0*})"),
    "cardinality": "dialect_size({0})",
    "element_at": "dialect_element({0}, {1})",
    "contains": common.CONTAINS,
    "array_min": _array_extreme("min"),
    "array_max": _array_extreme("max"),
    "array_join": (
        _JOINED.replace("{}", _AS_TEXTS.replace("{}", 'trino_text("#it")')),
        _JOINED.replace("{}", _AS_TEXTS.replace("{}", 'coalesce(trino_text("#it"), {2})')),
    ),
    "flatten": "flatten({0:list})",
    "sequence": ("trino_series({0}, {1})", "trino_series({0}, {1}, {2})"),
    "transform": "list_transform({0:list}, {1:lambda})",
    "filter": "list_filter({0:list}, {1:lambda})",
    "any_match": common.any_item("true"),
    "all_match": f"(NOT {common.any_item('false')})",
    "none_match": f"(NOT {common.any_item('true')})",
    "reduce": common.reduce,
    "map": "map({0:list}, {1:list})",
    # Aggregates and windows
    "count": ("count[*]", "count[{0}]"),
    "arbitrary, any_value": "any_value[{0}]",
    "array_agg": "list[{0}]",
    "listagg within group": ("string_agg[{0}, '']", "string_agg[{0}, {1}]"),
    "approx_distinct": "approx_count_distinct[{0}]",
    "approx_percentile": "approx_quantile[{0}, {1}]",
    "first_value ignore nulls": "first_value[{0} IGNORE NULLS]",
    "last_value ignore nulls": "last_value[{0} IGNORE NULLS]",
}

_CONVERSIONS: dict[str, Conversion] = {
    "text": "{}",
    "long": "CAST({} AS BIGINT)",
    "clock": _clock,
    "delimiter": "dialect_matching({}, '(?s).+', 'is not supported as a delimiter')",
    "unit": lambda argument: choice(argument, spread({_UNITS: "'{name}'"})),
}

DIALECT = Dialect(
    name="trino",
    precedence=(
        f"{common.COMPARISONS}, like, not like",
        "escape",
        "||",
        "+, -",
        "*, /, %",
        "-x, +x",
        "at time zone",
        "::",
    ),
    operators=common.operators("trino")
    | by_name(
        {
            "like, not like": searching.like,
            "at time zone": _in_zone,
            "::": _cast,
            "[i]": "trino_subscript({0}, {1})",
        }
    ),
    functions=common.functions("trino") | common.JAVA_FUNCTIONS | by_name(_FUNCTIONS),
    generators={},
    bare_functions={
        "current_date": "current_date",
        "current_timestamp": "date_trunc('millisecond', now())",
        "localtimestamp": "date_trunc('millisecond', CAST(now() AS TIMESTAMP))",
    },
    conversions=common.CONVERSIONS | _CONVERSIONS,
    types=common.TYPES
    | spread(
        {
            "tinyint": "TINYINT",
            "double, double precision": "DOUBLE",
            "decimal": "DECIMAL(38,0)",
            "varbinary": "BLOB",
            "timestamp, timestamp without time zone": "TIMESTAMP",
            "timestamp with time zone": "TIMESTAMPTZ",
            "uuid": "UUID",
        }
    ),
    values_column=lambda index: f"_col{index}",
)
