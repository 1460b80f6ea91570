"""PostgreSQL 15, with UTC as the session's time zone and the collation "C"."""

import re

from tammar._dialects import common, formats, searching
from tammar._dialects.common import as_integer, by_unit, choice, spread, string
from tammar._dialects.dialect import Argument, Call, Conversion, Dialect, Rule, by_name
from tammar._dialects.source import quote_text, refuse, supported
from tammar._dialects.types import NUMERIC


def _substring(call: Call) -> str:
    """Writes substring, for which a string as the second argument is a regular expression."""
    mask = call.args[1].mask if len(call.args) == 2 else None
    if mask and mask.kind == "string" and call.name.startswith("substring"):
        return searching.extract(call)
    return call.fill("postgres_substring({0}, {1})", "postgres_substring({0}, {1}, {2})")


def _json_step(argument: Argument) -> str:
    mask = argument.mask
    negated = argument.operands("-x")
    if negated:
        return f"[#-{common.integer(negated[0], 'an index')}]"
    if mask and mask.kind == "integer":
        return f"[{mask.text}]"
    return _json_key(string(argument, "a key"))


def _json_key(key: str) -> str:
    is_plain = key not in ("", "*") and '"' not in key and "\\" not in key
    if not is_plain:
        refuse(f"the key '{key}'")
    return f'."{key}"'


def _json_pointer(keys: list[str]) -> str:
    """Writes a JSON pointer, where digits are a key or an index, as in PostgreSQL's paths."""
    if any(key.startswith("-") or set(key) & set('/~"{}\\') for key in keys) or not keys:
        refuse("this JSON path")
    return "".join(f"/{key}" for key in keys)


def _json(call: Call) -> str:
    if len(call.args) < 2:
        refuse(f"{call.name} without a path")
    if call.name in ("->", "->>"):
        path = "$" + _json_step(call.args[1])
    elif call.name in ("#>", "#>>"):
        listed = string(call.args[1], "a path").strip().removeprefix("{").removesuffix("}")
        path = _json_pointer([key.strip() for key in listed.split(",") if listed])
    else:
        path = _json_pointer([string(it, "a key") for it in call.args[1:]])
    function = "postgres_json_text" if call.name.endswith((">>", "text")) else "postgres_json"
    return f"{function}({call.converted(0)}, {quote_text(path)})"


def _array(call: Call) -> str:
    if len(call.args) != 1 or call.args[0].operands("select") is None:
        refuse("ARRAY with round brackets around anything but a query")
    return call.fill("ARRAY{0}")


def _cast(call: Call) -> str:
    """Writes a cast. It also reads the items of an array literal, if none needs quotes."""
    kind, value = common.type_of(call), call.args[0].mask
    if not (kind.sql.endswith("[]") and value and value.kind == "string"):
        return common.cast(call)
    listed = supported(re.fullmatch(r'\s*\{([^{}"\\]*)\}\s*', value.text), "this array literal")
    items = [it.strip() for it in listed[1].split(",")] if listed[1].strip() else []
    texts = ("NULL" if it.lower() == "null" else quote_text(it) for it in items)
    casts = (f"postgres_cast({it}, CAST(NULL AS {kind.sql[:-2]}))" for it in texts)
    return f"CAST(list_value({', '.join(casts)}) AS {kind.sql})"


def _to_timestamp(call: Call) -> str:
    if len(call.args) == 1 and call.name == "to_timestamp":
        return call.fill("to_timestamp({0:double})")
    return f"CAST({formats.parsed(call)} AS {'DATE' if call.name == 'to_date' else 'TIMESTAMPTZ'})"


def _first_dimension(argument: Argument) -> str:
    if common.integer(argument, "a dimension") != 1:
        refuse("another dimension than 1")
    return ""


def _fields(whole: str, fraction: str) -> dict[str, str]:
    """Returns the templates for a time's fields, with the types for those without and with a
    fraction.
    """
    counts = "millennium, century, decade, year, isoyear, quarter, month, week, day, dow, isodow"
    return {
        f"{counts}, doy, hour, minute": f"CAST(date_part('{{name}}', {{1:clock}}) AS {whole})",
        "years, months, weeks, days, hours, minutes, microsecond, microseconds": (
            f"CAST(date_part('{{name}}', {{1:clock}}) AS {whole})"
        ),
        "second, seconds": f"CAST(microsecond({{1:clock}}) * 0.000001 AS {fraction})",
        "epoch": f"CAST(epoch({{1:clock}}) AS {fraction})",
    }


_UNITS = spread(
    {
        "year, quarter, month, week, day": "'{name}'",
        "hour, minute, second, milliseconds, microseconds": "'{name}'",
    }
)
_POSITIVE = "dialect_expect({}, {} > 0, 'a logarithm needs a positive number')"
_AS_NUMERIC = f"postgres_real({{name}}[{{0:double}}], postgres_multiply({common.WITNESS}, 1.0))"
_COUNTED = as_integer("len({0:array})")

_FUNCTIONS: dict[str, Rule] = {
    "cast as": _cast,
    "greatest, least": "{name}({0*:typed})",
    "nullif": "postgres_nullif({0}, {1})",
    "row": "row({0*})",
    # Numbers
    "trunc": ("postgres_trunc({0})", "postgres_trunc({0}, {1})"),
    "div": "postgres_numeric(spark_quotient({0}, {1}))",
    "exp": "postgres_real(exp({0:double}), {0})",
    "sqrt": (
        "postgres_real(sqrt(dialect_expect({0:double}, {0} >= 0, "
        "'a negative number has no square root')), {0})"
    ),
    "ln, log10": "postgres_real({name}({0:positive}), {0})",
    "log": "postgres_real(log10({0:positive}), {0})",
    "pow, power": "postgres_real(pow({0:double}, {1:double}), {0}, {1})",
    "asin, acos": "{name}(dialect_expect({0:double}, abs({0}) <= 1, 'the input is out of range'))",
    "gcd, lcm": "dialect_as({name}({0}, {1}), {0}, {1})",
    "random": "random()",
    # Text
    "length, char_length, character_length": as_integer("postgres_length({0})"),
    "octet_length": as_integer("octet_length({0:bytes})"),
    "concat": "postgres_concat_ws('', {0*})",
    "initcap": (
        r"array_to_string(list_transform(regexp_extract_all(lower({0}), '(?s)[\pL\p{Nd}]+|.'), "
        """lambda "#word": upper(left("#word", 1)) || substr("#word", 2)), '')"""
    ),
    "substr, substring, substring from, substring from for": _substring,
    "substring for": "postgres_substring({0}, 1, {1})",
    "left, right, repeat, starts_with": "{name}({0:text}, {1})",
    "trim, ltrim, rtrim": ("{name}({0}, ' ')", "{name}({0}, {1})"),
    "btrim": ("trim({0}, ' ')", "trim({0}, {1})"),
    "lpad, rpad": ("{name}({0}, {1}, ' ')", "{name}({0}, {1}, {2})"),
    "replace": "replace({0}, {1}, {2})",
    "strpos": as_integer("instr({0}, {1})"),
    "position in": as_integer("instr({1}, {0})"),
    "split_part": (
        "split_part({0}, {1:delimiter}, dialect_expect({2}, {2} <> 0, 'the parts begin at 1'))"
    ),
    "ascii, md5": "{name}({0})",
    "chr": "chr(dialect_expect({0}, {0} <> 0, 'text cannot hold the character 0'))",
    "gen_random_uuid": "uuid()",
    "regexp_like": searching.matches,
    "regexp_replace": searching.replace,
    "regexp_count": searching.count,
    "regexp_split_to_array": searching.split,
    "json_extract_path, jsonb_extract_path": _json,
    "json_extract_path_text, jsonb_extract_path_text": _json,
    "json_array_length, jsonb_array_length": as_integer(
        "json_array_length(dialect_expect({0}, json_type({0}) = 'ARRAY', 'this is not an array'))"
    ),
    # Times
    "now, transaction_timestamp, statement_timestamp": "now()",
    "date": "postgres_cast({0}, CAST(NULL AS DATE))",
    "extract from": by_unit(_fields("DECIMAL(18,0)", "DECIMAL(24,6)"), is_word=True),
    "date_part": by_unit(_fields("DOUBLE", "DOUBLE")),
    "date_trunc": "date_trunc({0:unit}, postgres_moment({1}))",
    "age": ("age(CAST(current_date AS TIMESTAMP), {0:local})", "age({0:local}, {1:local})"),
    "make_date": "make_date({0}, {1}, {2})",
    "make_timestamp": "make_timestamp({0}, {1}, {2}, {3}, {4}, {5:double})",
    "timezone": "dialect_clock(timezone({0:zone}, postgres_moment({1})))",
    "to_char": formats.printed,
    "to_date, to_timestamp": _to_timestamp,
    # Arrays
    "array literal": ("list_value()", "postgres_array(list_value({0*}))"),
    "array": _array,
    "cardinality": _COUNTED,
    "array_length, array_upper": f"nullif({_COUNTED}, 0){{1:dimension}}",
    "array_append": "postgres_concat({0:array}, list_value({1}))",
    "array_prepend": "postgres_concat(list_value({0}), {1:array})",
    "array_cat": "postgres_concat({0:array}, {1:array})",
    "array_position": as_integer("list_position({0:array}, {1})"),
    "array_remove": 'list_filter({0:array}, lambda "#it": "#it" IS DISTINCT FROM {1})',
    "array_to_string": (
        "CASE WHEN {0} IS NOT NULL THEN spark_concat_ws({1}, "
        """list_transform({0:array}, lambda "#it": CASE WHEN "#it" IS NOT NULL """
        """THEN postgres_concat_ws('', "#it") END)) END"""
    ),
    "string_to_array": (
        "CASE WHEN {0} = '' THEN CAST(list_value() AS VARCHAR []) "
        "ELSE string_split({0}, coalesce({1:delimiter}, '')) END"
    ),
    # Aggregates and windows
    "stddev, stddev_pop, stddev_samp, variance, var_pop, var_samp": _AS_NUMERIC,
    "array_agg": "list[{0}]",
    "string_agg": "string_agg[{0}, {1}]",
    "percentile_cont within group": "quantile_cont[{1:double}, {0}]",
    "percentile_cont within group desc": "(0 - quantile_cont[- {1:double}, {0}])",
    "percentile_disc within group": "quantile_disc[{1}, {0}]",
    "mode within group": "mode[{0}]",
    "ntile": as_integer("ntile[{0}]"),
}

_CONVERSIONS: dict[str, Conversion] = {
    "text": "postgres_text({})",
    "clock": "dialect_clock({})",
    "local": "CAST(dialect_clock({}) AS TIMESTAMP)",
    "array": "postgres_array({})",
    "positive": _POSITIVE,
    "delimiter": "dialect_matching({}, '(?s).+', 'is not supported as a delimiter')",
    "unit": lambda argument: choice(argument, _UNITS),
    "dimension": _first_dimension,
}

_LIKES = "like, not like, ilike, not ilike"
_LIKE_SIGNS = "~~, ~~*, !~~, !~~*"
_MATCHES = "~, ~*, !~, !~*"
_JSON_STEPS = "->, ->>, #>, #>>"
# A null item is in no array.
_HOLDS = "(list_has_all({a:array}, {b:array}) AND list_count({b}) = len({b}))"

DIALECT = Dialect(
    name="postgres",
    precedence=(
        common.COMPARISONS,
        _LIKES,
        "escape",
        f"||, &, |, #, ~x, @>, <@, &&, {_LIKE_SIGNS}, {_MATCHES}, {_JSON_STEPS}",
        "+, -",
        "*, /, %",
        "^",
        "at time zone",
        "-x, +x",
        "::",
    ),
    operators=common.operators("postgres")
    | by_name(
        {
            f"{_LIKES}, {_LIKE_SIGNS}": searching.like,
            _MATCHES: searching.matches,
            _JSON_STEPS: _json,
            "^": "postgres_real(pow({0:double}, {1:double}), {0}, {1})",
            "&, |": "dialect_as({0} {name} {1}, {0}, {1})",
            "#": "dialect_as(xor({0}, {1}), {0}, {1})",
            "~x": "(~ {0})",
            "@>": _HOLDS.replace("{a", "{0").replace("{b", "{1"),
            "<@": _HOLDS.replace("{a", "{1").replace("{b", "{0"),
            "&&": "list_has_any({0:array}, {1:array})",
            "at time zone": "dialect_clock(timezone({1:zone}, postgres_moment({0})))",
            "::": _cast,
            "[i]": "postgres_subscript({0:array}, {1})",
            "[i:i]": "list_slice({0:array}, {1:first}, {2:last})",
            "[i:]": "list_slice({0:array}, {1:first}, -1)",
            "[:i]": "list_slice({0:array}, 1, {1:last})",
        }
    ),
    functions=common.functions("postgres") | by_name(_FUNCTIONS),
    generators={
        "unnest": {"unnest": "{0:array}"},
        "generate_series": {"generate_series": "postgres_series({0}, {1*})"},
    },
    bare_functions={
        "current_date": "current_date",
        "current_timestamp": "now()",
        "localtimestamp": "CAST(now() AS TIMESTAMP)",
    },
    conversions=common.CONVERSIONS
    | _CONVERSIONS
    | {
        "first": "CASE WHEN {} < 1 THEN 1 ELSE {} END",
        "last": "CASE WHEN {} < 0 THEN 0 ELSE {} END",
    },
    types=common.TYPES
    | spread(
        {
            "bool": "BOOLEAN",
            "int2": "SMALLINT",
            "int4": "INTEGER",
            "int8": "BIGINT",
            "float4": "FLOAT",
            "float, float8, double precision": "DOUBLE",
            "numeric, decimal, dec": NUMERIC,
            "text, character varying": "VARCHAR",
            "time, time without time zone": "TIME",
            "timestamp, timestamp without time zone": "TIMESTAMP",
            "timestamptz, timestamp with time zone": "TIMESTAMPTZ",
            "interval": "INTERVAL",
            "uuid": "UUID",
            "json, jsonb": "JSON",
        }
    ),
    values_column=lambda index: f"column{index + 1}",
)
