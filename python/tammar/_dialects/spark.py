"""Spark 4, in ANSI mode and with UTC as the session's time zone."""

from tammar._conversion.quoting import quote_name
from tammar._dialects import common, formats, searching
from tammar._dialects.common import as_integer, by_unit, choice, spread, string
from tammar._dialects.dialect import Argument, Call, Conversion, Dialect, Rule, by_name
from tammar._dialects.source import TranslationError, refuse, text_if


def _struct(call: Call) -> str:
    fields = []
    for index, argument in enumerate(call.args):
        (value,) = argument.operands("as") or [argument]
        fields.append(f"{quote_name(argument.name or f'col{index + 1}')} := {value.sql}")
    return f"struct_pack({', '.join(fields)})"


def _pairs(call: Call) -> list[tuple[Argument, Argument]]:
    if len(call.args) % 2:
        raise TranslationError(f"{call.name} needs an even number of arguments")
    return list(zip(call.args[::2], call.args[1::2], strict=True))


def _named_struct(call: Call) -> str:
    pairs = ((string(name, "a field's name"), value) for name, value in _pairs(call))
    return f"struct_pack({', '.join(f'{quote_name(name)} := {it.sql}' for name, it in pairs)})"


def _map(call: Call) -> str:
    keys, values = (", ".join(pair[side].sql for pair in _pairs(call)) for side in (0, 1))
    return f"map(list_value({keys}), list_value({values}))"


def _parsed(call: Call, or_null: bool = False) -> str:
    parsed = formats.parsed(call, or_null)
    return f"spark_parsed({call.converted(0)}, {parsed})"


def _to_timestamp(call: Call) -> str:
    or_null = call.name.startswith("try_")
    kind = "TIMESTAMP" if call.name.endswith("ntz") else "TIMESTAMPTZ"
    kind = "DATE" if call.name.endswith("date") else kind
    if len(call.args) == 1:
        return call.fill(f"spark_{text_if(or_null, 'try_')}cast({{0}}, CAST(NULL AS {kind}))")
    return f"CAST({_parsed(call, or_null)} AS {kind})"


def _unix_timestamp(call: Call) -> str:
    if len(call.args) == 2:
        return f"CAST(trunc(epoch({_parsed(call)})) AS BIGINT)"
    return call.fill("CAST(floor(epoch(now())) AS BIGINT)", "spark_unix_seconds({0})")


def _from_unixtime(call: Call) -> str:
    if len(call.args) == 1:
        return call.fill("strftime({0:seconds}, '%Y-%m-%d %H:%M:%S')")
    return formats.printed(call, "seconds")


def _flag(argument: Argument) -> str:
    if argument.sql not in ("true", "false"):
        refuse("a flag that varies")
    return argument.sql


def _ignored_accuracy(argument: Argument) -> str:
    """The result is exact, so the argument is only checked."""
    common.integer(argument, "an accuracy")
    return ""


def _sha_size(argument: Argument) -> str:
    if common.integer(argument, "a size") not in (0, 256):
        refuse("sha2 of this size")
    return ""


_TRUNCATIONS = spread(
    {"year, yyyy, yy": "'year'", "month, mon, mm": "'month'", "quarter, week": "'{name}'"}
)
_TIME_TRUNCATIONS = _TRUNCATIONS | spread(
    {"day, dd": "'day'", "hour, minute, second, millisecond, microsecond": "'{name}'"}
)
_FIELDS = {
    "year, years, y, yr": as_integer("year({1:date})"),
    "yearofweek": as_integer("isoyear({1:date})"),
    "quarter, qtr": as_integer("quarter({1:date})"),
    "month, months, mon": as_integer("month({1:date})"),
    "week, weeks, w": as_integer("week({1:date})"),
    "day, days, d": as_integer("day({1:date})"),
    "dayofweek, dow": as_integer("dayofweek({1:date}) + 1"),
    "dayofweek_iso, dow_iso": as_integer("isodow({1:date})"),
    "doy": as_integer("dayofyear({1:date})"),
    "hour, hours, h, hr": as_integer("hour({1:clock})"),
    "minute, minutes, m, min": as_integer("minute({1:clock})"),
    "second, seconds, s, sec": "CAST(microsecond({1:clock}) * 0.000001 AS DECIMAL(8,6))",
}
_SHIFTS = {
    "year, month, week, day, hour, minute, second, millisecond, microsecond": (
        "({2:instant} + to_{name}s({1:int}))"
    ),
    "quarter": "({2:instant} + to_months({1:int} * 3))",
}
# Whole months, where the last day of a month is no different from the others.
_WHOLE_MONTHS = "spark_whole_months({1:clock}, {2:clock})"
_DIFFERENCES = {
    "week, day, hour, minute, second, millisecond, microsecond": (
        "date_sub('{name}', {1:clock}, {2:clock})"
    ),
    "month": _WHOLE_MONTHS,
    "quarter": f"({_WHOLE_MONTHS} // 3)",
    "year": f"({_WHOLE_MONTHS} // 12)",
}
_timestamp_add = by_unit(_SHIFTS, is_word=True)
_timestamp_diff = by_unit(_DIFFERENCES, is_word=True)


def _date_add(call: Call) -> str:
    return _timestamp_add(call) if len(call.args) == 3 else call.fill("({0:date} + {1:int})")


def _date_diff(call: Call) -> str:
    return (
        _timestamp_diff(call)
        if len(call.args) == 3
        else call.fill(as_integer("{0:date} - {1:date}"))
    )


_WEEKDAYS = {
    name: str(number)
    for number, day in enumerate(
        ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"), start=1
    )
    for name in (day, day[:2], day[:3])
}
_LOGARITHM = "CASE WHEN {0:double} > 0 THEN {name}({0:double}) END"
_PARTS = "string_split({0:text}, {1:text})"
_JOINED = "CASE WHEN {0} IS NOT NULL THEN spark_concat_ws({1}, {}) END"
_LOCATED = "instr(substr({1:text}, {2:int}), {0:text})"
_PRESENT = "{0} WHERE {0} IS NOT NULL"

_FUNCTIONS: dict[str, Rule] = {
    "nvl, ifnull": "coalesce({0:typed}, {1:typed})",
    "nvl2": "CASE WHEN {0} IS NOT NULL THEN {1:typed} ELSE {2:typed} END",
    "zeroifnull": "coalesce({0}, 0)",
    "nullifzero": "nullif({0}, 0)",
    "isnull": "({0} IS NULL)",
    "isnotnull": "({0} IS NOT NULL)",
    "isnan": "coalesce(isnan({0:double}), false)",
    "nanvl": "CASE WHEN isnan({0:double}) THEN {1:double} ELSE {0:double} END",
    "greatest, least": "{name}({0:typed}, {1*:typed})",
    "raise_error": "error({0:text})",
    **{
        name: f"spark_cast({{0}}, CAST(NULL AS {kind}))"
        for name, kind in (
            ("boolean", "BOOLEAN"),
            ("int", "INTEGER"),
            ("bigint", "BIGINT"),
            ("float", "FLOAT"),
            ("double", "DOUBLE"),
            ("string", "VARCHAR"),
            ("date", "DATE"),
            ("timestamp", "TIMESTAMPTZ"),
        )
    },
    # Numbers
    "bround": ("spark_bround({0})", "spark_bround({0}, {1})"),
    "signum": "spark_sign({0})",
    "negative": "(- {0})",
    "ln, log2, log10": _LOGARITHM,
    "log": (
        _LOGARITHM.replace("{name}", "ln"),
        "CASE WHEN {0:double} > 0 AND {1:double} > 0 THEN ln({1:double}) / ln({0:double}) END",
    ),
    "pmod": (
        "CASE WHEN spark_remainder({0}, {1}) < 0 "
        "THEN spark_remainder(spark_add(spark_remainder({0}, {1}), {1}), {1}) "
        "ELSE spark_remainder({0}, {1}) END"
    ),
    "try_divide": "CASE WHEN {1} <> 0 THEN spark_divide({0}, {1}) END",
    "try_mod": "CASE WHEN {1} <> 0 THEN spark_remainder({0}, {1}) END",
    "try_add": "try(spark_add({0}, {1}))",
    "try_subtract": "try(spark_subtract({0}, {1}))",
    "try_multiply": "try(spark_multiply({0}, {1}))",
    # Text
    "length, len, char_length, character_length": as_integer("spark_length({0})"),
    "octet_length": as_integer("octet_length({0:bytes})"),
    "concat": "spark_concat({0*})",
    "lcase": "lower({0:text})",
    "upper, ucase": "upper(replace({0:text}, 'ß', 'SS'))",
    "initcap": (
        "array_to_string(list_transform(string_split(lower({0:text}), ' '), "
        """lambda "#word": upper(left("#word", 1)) || substr("#word", 2)), ' ')"""
    ),
    "substr, substring, substr from, substring from": (
        "spark_substring({0:text}, {1:int})",
        "spark_substring({0:text}, {1:int}, {2:int})",
    ),
    "substr from for, substring from for": "spark_substring({0:text}, {1:int}, {2:int})",
    "left": "spark_substring({0:text}, 1, {1:int})",
    "right": "right({0:text}, CASE WHEN {1:int} < 0 THEN 0 ELSE {1:int} END)",
    "trim, ltrim, rtrim": ("{name}({0:text}, ' ')", "{name}({1:text}, {0:text})"),
    "btrim": ("trim({0:text}, ' ')", "trim({0:text}, {1:text})"),
    "lpad, rpad": ("{name}({0:text}, {1:int}, ' ')", "{name}({0:text}, {1:int}, {2:text})"),
    "repeat": "repeat({0:text}, {1:int})",
    "space": "repeat(' ', {0:int})",
    "replace": ("replace({0:text}, {1:text}, '')", "replace({0:text}, {1:text}, {2:text})"),
    "instr": as_integer("instr({0:text}, {1:text})"),
    "locate, position, position in": (
        as_integer("instr({1:text}, {0:text})"),
        as_integer(
            f"CASE WHEN coalesce({{2:int}}, 0) < 1 THEN 0 WHEN {_LOCATED} = 0 THEN 0 "
            f"ELSE {_LOCATED} + {{2:int}} - 1 END"
        ),
    ),
    "contains": "contains({0:text}, {1:text})",
    "startswith": "starts_with({0:text}, {1:text})",
    "endswith": "ends_with({0:text}, {1:text})",
    "split_part": (
        "split_part({0:text}, {1:delimiter}, "
        "dialect_expect({2:int}, {2:int} <> 0, 'the parts begin at 1'))"
    ),
    "substring_index": (
        f"array_to_string(CASE WHEN {{2:int}} < 0 THEN list_slice({_PARTS}, {{2:int}}, -1) "
        f"ELSE list_slice({_PARTS}, 1, {{2:int}}) END, {{1:delimiter}})"
    ),
    "char, chr": "CASE WHEN {0:long} < 0 THEN '' ELSE chr(CAST({0:long} % 256 AS INTEGER)) END",
    "ascii": "ascii({0:text})",
    "levenshtein": as_integer("levenshtein({0:text}, {1:text})"),
    "md5, sha1": "{name}({0:bytes})",
    "sha": "sha1({0:bytes})",
    "sha2": "sha256({0:bytes}{1:sha})",
    "base64": ("rtrim(regexp_replace(to_base64({0:bytes}), '.{76,76}', '\\0\r\n', 'g'), '\r\n')"),
    "unbase64": "from_base64({0:text})",
    "uuid": "CAST(uuid() AS VARCHAR)",
    "get_json_object": (
        "CASE WHEN json_valid({0:text}) THEN json_extract_string({0:text}, {1:path}) END"
    ),
    "like, ilike": searching.like,
    "rlike, regexp, regexp_like": searching.matches,
    "regexp_replace": searching.replace,
    "regexp_extract": searching.extract,
    "regexp_extract_all": searching.extract_all,
    "regexp_count": searching.count,
    "split": searching.split,
    # Times
    "current_date, curdate": "current_date",
    "current_timestamp, now": "now()",
    "year, quarter, month, day, dayofmonth, dayofyear, weekofyear": as_integer("{name}({0:date})"),
    "dayofweek": as_integer("dayofweek({0:date}) + 1"),
    "weekday": as_integer("isodow({0:date}) - 1"),
    "hour, minute, second": as_integer("{name}({0:clock})"),
    "extract from": by_unit(_FIELDS, is_word=True),
    "date_part, datepart": by_unit(_FIELDS),
    "dayname": "strftime({0:date}, '%a')",
    "monthname": "strftime({0:date}, '%b')",
    "last_day": "last_day({0:date})",
    "next_day": f"({{0:date}} + {as_integer('({1:weekday} - isodow({0:date}) + 6) % 7 + 1')})",
    "trunc": "CAST(date_trunc({1:period}, {0:date}) AS DATE)",
    "date_trunc": "date_trunc({0:unit}, {1:instant})",
    "date_add, dateadd": _date_add,
    "date_sub": "({0:date} - {1:int})",
    "add_months": "CAST({0:date} + to_months({1:int}) AS DATE)",
    "datediff, date_diff": _date_diff,
    "timestampadd": _timestamp_add,
    "timestampdiff": _timestamp_diff,
    "months_between": "spark_months_between({0:clock}, {1:clock})",
    "make_date": "make_date({0:int}, {1:int}, {2:int})",
    "to_date, try_to_date, to_timestamp, try_to_timestamp, to_timestamp_ntz": _to_timestamp,
    "date_format": formats.printed,
    "unix_timestamp, to_unix_timestamp": _unix_timestamp,
    "from_unixtime": _from_unixtime,
    "unix_date": as_integer("{0:date} - DATE '1970-01-01'"),
    "unix_seconds": "CAST(floor(epoch({0:instant})) AS BIGINT)",
    "unix_micros": "epoch_us({0:instant})",
    "unix_millis": "epoch_ms(date_trunc('millisecond', {0:instant}))",
    "timestamp_seconds": "{0:instant}",
    "timestamp_millis": "CAST(epoch_ms({0:long}) AS TIMESTAMPTZ)",
    "timestamp_micros": "CAST(make_timestamp({0:long}) AS TIMESTAMPTZ)",
    "from_utc_timestamp": "CAST(timezone({1:zone}, {0:instant}) AS TIMESTAMPTZ)",
    "to_utc_timestamp": "dialect_instant({0:clock}, {1:zone})",
    # Arrays, maps and structs
    "array": ("list_value()", "list_value({0*})"),
    "size, cardinality, array_size": as_integer("dialect_size({0})"),
    "element_at": "spark_element({0}, {1})",
    "try_element_at": "dialect_element({0}, {1})",
    "get": "spark_get({0:list}, {1})",
    "array_contains": common.CONTAINS,
    "array_min": "list_min({0:list})",
    "array_max": "list_max({0:list})",
    "array_append": "spark_concat({0:list}, list_value({1}))",
    "array_prepend": "spark_concat(list_value({1}), {0:list})",
    "array_compact": 'list_filter({0:list}, lambda "#it": "#it" IS NOT NULL)',
    "array_join": (
        _JOINED.replace("{}", 'list_transform({0:list}, lambda "#it": spark_text("#it"))'),
        _JOINED.replace(
            "{}", 'list_transform({0:list}, lambda "#it": coalesce(spark_text("#it"), {2}))'
        ),
    ),
    "sort_array": (
        "list_sort({0:list}, 'ASC', 'NULLS FIRST')",
        "CASE WHEN {1:flag} THEN list_sort({0:list}, 'ASC', 'NULLS FIRST') "
        "ELSE list_sort({0:list}, 'DESC', 'NULLS LAST') END",
    ),
    "flatten": "CASE WHEN list_count({0:list}) = len({0}) THEN flatten({0}) END",
    "sequence": ("spark_series({0}, {1})", "spark_series({0}, {1}, {2})"),
    "transform": "list_transform({0:list}, {1:indexed})",
    "filter": "list_filter({0:list}, {1:indexed})",
    "forall": f"(NOT {common.any_item('false')})",
    "aggregate, reduce": common.reduce,
    "map": _map,
    "map_from_arrays": "map({0:list}, {1:list})",
    "map_contains_key": "map_contains({0}, {1})",
    "struct": _struct,
    "named_struct": _named_struct,
    # Aggregates and windows
    "mean": f"spark_average(sum[{{0}}], count[{{0}}], {common.WITNESS})",
    "std": "stddev[{0:double}]",
    "any, some": "bool_or[{0}]",
    "first, first_value, any_value": ("first[{0}]", "first[{0} WHERE {0} IS NOT NULL OR NOT {1}]"),
    "last, last_value": ("last[{0}]", "last[{0} WHERE {0} IS NOT NULL OR NOT {1}]"),
    "first ignore nulls, first_value ignore nulls, any_value ignore nulls": f"first[{_PRESENT}]",
    "last ignore nulls, last_value ignore nulls": f"last[{_PRESENT}]",
    "collect_list, array_agg": f"coalesce(list[{_PRESENT}], list_value())",
    "collect_set": f"coalesce(list_distinct(list[{_PRESENT}]), list_value())",
    "listagg, string_agg, listagg within group, string_agg within group": (
        "string_agg[{0:text}, '']",
        "string_agg[{0:text}, {1}]",
    ),
    "median": "quantile_cont[{0:double}, 0.5]",
    "percentile": "quantile_cont[{0:double}, {1}]",
    "percentile_cont within group": "quantile_cont[{1:double}, {0}]",
    "percentile_disc within group": "quantile_disc[{1:double}, {0}]",
    "percentile_approx, approx_percentile": (
        "quantile_disc[{0}, {1}]",
        "quantile_disc[{0}, {1}{2:ignored}]",
    ),
    "approx_count_distinct": "approx_count_distinct[{0}]",
    "count": (
        "count[{0}]",
        "count[row({0}, {1}) WHERE {0} IS NOT NULL AND {1} IS NOT NULL]",
    ),
    "grouping": "CAST(grouping({0}) AS TINYINT)",
    "grouping_id": "CAST(grouping({0*}) AS BIGINT)",
    "row_number, rank, dense_rank": as_integer("{name}[]"),
    "ntile": as_integer("ntile[{0}]"),
}

_CONVERSIONS: dict[str, Conversion] = {
    "text": "spark_text({})",
    "int": "spark_cast({}, CAST(NULL AS INTEGER))",
    "long": "spark_cast({}, CAST(NULL AS BIGINT))",
    "double": "spark_cast({}, CAST(NULL AS DOUBLE))",
    "date": "spark_cast({}, CAST(NULL AS DATE))",
    "instant": "spark_cast({}, CAST(NULL AS TIMESTAMPTZ))",
    "clock": "CAST(spark_cast({}, CAST(NULL AS TIMESTAMPTZ)) AS TIMESTAMP)",
    "seconds": "make_timestamp(spark_cast({}, CAST(NULL AS BIGINT)) * 1000000)",
    "delimiter": "dialect_matching(spark_text({}), '(?s).+', 'is not supported as a delimiter')",
    "indexed": lambda argument: argument.function(1, 2, has_index=True),
    "period": lambda argument: choice(argument, _TRUNCATIONS),
    "unit": lambda argument: choice(argument, _TIME_TRUNCATIONS),
    "weekday": lambda argument: choice(argument, _WEEKDAYS),
    "flag": _flag,
    "sha": _sha_size,
    "ignored": _ignored_accuracy,
}

_INDICES = "CAST(range(dialect_size({0})) AS INTEGER [])"
_LIST = {"col": "{0:list}"}
_MAP = {"key": "map_keys({0})", "value": "map_values({0})"}
_GENERATORS = {
    "explode": _LIST,
    "explode 2": _MAP,
    "posexplode": {"pos": _INDICES} | _LIST,
    "posexplode 3": {"pos": _INDICES} | _MAP,
    # Only the aliases tell how many fields the structs have.
    "inline": {"col": "dialect_column({0}, 0, 1)"},
    **{
        f"inline {width}": {
            f"col{at}": f"dialect_column({{0}}, {at}, {width})" for at in range(width)
        }
        for width in range(2, 33)
    },
}
_OUTER_GENERATORS = {
    f"{key.partition(' ')[0]}_outer {key.partition(' ')[2]}".strip(): {
        name: f"CASE WHEN dialect_size({{0}}) > 0 THEN {items} ELSE list_value(NULL) END"
        for name, items in columns.items()
    }
    for key, columns in _GENERATORS.items()
}

_LIKES = "like, not like, ilike, not ilike"
_MATCHES = "rlike, not rlike, regexp, not regexp"

DIALECT = Dialect(
    name="spark",
    precedence=(
        f"{_LIKES}, {_MATCHES}",
        "escape",
        f"{common.COMPARISONS}, ==, <=>",
        "|",
        "^",
        "&",
        "+, -, ||",
        "*, /, %, div",
        "-x, +x, ~x",
        "::",
    ),
    operators=common.operators("spark")
    | by_name(
        {
            "==": common.comparison,
            "<=>": "({0} IS NOT DISTINCT FROM {1})",
            _LIKES: searching.like,
            _MATCHES: searching.matches,
            "div": "spark_quotient({0}, {1})",
            "&, |": "dialect_as({0} {name} {1}, {0}, {1})",
            "^": "dialect_as(xor({0}, {1}), {0}, {1})",
            "~x": "(~ {0})",
            "::": common.cast,
            "[i]": "spark_subscript({0}, {1})",
        }
    ),
    functions=common.functions("spark") | common.JAVA_FUNCTIONS | by_name(_FUNCTIONS),
    generators=_GENERATORS | _OUTER_GENERATORS,
    bare_functions={"current_date": "current_date", "current_timestamp": "now()"},
    conversions=common.CONVERSIONS | _CONVERSIONS,
    types=common.TYPES
    | spread(
        {
            "tinyint, byte": "TINYINT",
            "short": "SMALLINT",
            "long": "BIGINT",
            "float": "FLOAT",
            "double": "DOUBLE",
            "decimal, dec, numeric": "DECIMAL(10,0)",
            "string, char": "VARCHAR",
            "binary": "BLOB",
            "timestamp, timestamp_ltz": "TIMESTAMPTZ",
            "timestamp_ntz": "TIMESTAMP",
        }
    ),
    values_column=lambda index: f"col{index + 1}",
)
