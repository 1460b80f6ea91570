"""What the three dialects share."""

import re
from collections.abc import Callable, Mapping

from tammar._dialects import literals
from tammar._dialects.dialect import Argument, Call, Conversion, Mask, Rule, by_name
from tammar._dialects.source import TranslationError, quote_text, refuse, supported
from tammar._dialects.types import NUMERIC

TYPES = {
    "boolean": "BOOLEAN",
    "smallint": "SMALLINT",
    "int": "INTEGER",
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "real": "FLOAT",
    "varchar": "VARCHAR",
    "date": "DATE",
}
COMPARISONS = "=, <>, !=, <, <=, >, >="
WITNESS = "dialect_witness(any_value[{0}])"
"""A template for a value whose only use is that it has the type of an aggregate's argument."""

_ZONE = "UTC|GMT|(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)/.+"


def string(argument: Argument, role: str) -> str:
    mask = argument.mask
    if not mask or mask.kind != "string":
        refuse(f"{role} that is not a constant")
    return mask.text


def integer(argument: Argument, role: str) -> int:
    mask = argument.mask
    if not mask or mask.kind != "integer":
        refuse(f"{role} that is not a constant")
    return int(mask.text)


def choice(argument: Argument, known: Mapping[str, str], is_word: bool = False) -> str:
    """Looks up a unit or a field in `known`. It is a string, or with `is_word` also a bare word."""
    word = argument.name if is_word and argument.name else string(argument, "a unit")
    return supported(known.get(word.lower()), f"the unit '{word}'")


def spread(values: Mapping[str, str]) -> dict[str, str]:
    """Is `by_name` for plain strings."""
    return {name: str(value) for name, value in by_name(values).items()}


def by_unit(units: Mapping[str, str], is_word: bool = False) -> Callable[[Call], str]:
    """Makes a rule whose first argument, a unit, chooses the template. `{name}` there is
    the unit.
    """
    templates = spread(units)

    def rule(call: Call) -> str:
        if not call.args:
            refuse(f"{call.name} without arguments")
        return call.fill(choice(call.args[0], templates, is_word))

    return rule


def as_integer(sql: str) -> str:
    return f"CAST({sql} AS INTEGER)"


def type_of(call: Call) -> Mask:
    mask = call.args[1].mask if len(call.args) == 2 else None
    if not mask or mask.kind != "type":
        raise TranslationError("invalid SQL: a cast needs a value and a type")
    return mask


def cast(call: Call, conversion: str | None = None) -> str:
    dialect, kind, value = call.dialect.name, type_of(call), call.args[0].mask
    is_literal = call.name == "typed literal"
    is_open = kind.sql == NUMERIC or (is_literal and kind.text == "decimal")
    if is_open and value and value.kind == "string":
        number = literals.number(value.text.strip().removeprefix("+"), value.start, call.dialect)
        digits = len(number.text.lstrip("-"))
        return (
            f"CAST({number.sql} AS DECIMAL({digits},0))" if number.kind == "integer" else number.sql
        )
    if is_open and dialect == "postgres":
        return f"postgres_numeric({call.converted(0)})"
    function = "try_cast" if call.name.startswith("try") else "cast"
    sql = f"{dialect}_{function}({call.converted(0, conversion)}, CAST(NULL AS {kind.sql}))"
    size = re.search(r"\((\d+)\)$", kind.text)
    if kind.sql == "VARCHAR":
        return f"left({sql}, {size[1]})" if size and dialect != "spark" else sql
    if size:
        return f"dialect_rounded_time({sql}, {size[1]})"
    has_milliseconds = dialect == "trino" and kind.sql.startswith("TIMESTAMP") and not is_literal
    return f"dialect_rounded_time({sql}, 3)" if has_milliseconds else sql


def compared(dialect: str, literal: Mask | None, sql: str, other: str) -> str:
    """Writes an operand of a comparison. Some literals take their type from the `other` operand."""
    if not literal or dialect == "trino":
        return sql
    is_time = literal.kind == "string" and re.match(r"\s*\d{4}.*\d:\d", literal.text)
    is_decimal = literal.kind == "value" and dialect == "spark" and "DECIMAL" in literal.sql
    return f"{dialect}_compared({sql}, dialect_witness({other}))" if is_time or is_decimal else sql


def comparison(call: Call) -> str:
    first, second = call.args
    left = compared(call.dialect.name, first.mask, first.sql, second.sql)
    right = compared(call.dialect.name, second.mask, second.sql, first.sql)
    return f"({left} {call.name.replace('==', '=')} {right})"


def _exists(call: Call) -> str:
    if len(call.args) == 1 and call.args[0].operands("select") is not None:
        return call.fill("(EXISTS {0})")
    if call.dialect.name != "spark":
        raise TranslationError("invalid SQL: EXISTS needs a query")
    return call.fill(any_item("true"))


def any_item(wanted: str) -> str:
    """Returns a template that tests whether the lambda gives `wanted` for any item.

    It is null if the lambda never does, but gives a null.
    """
    results = "list_transform({0}, {1:lambda})"
    return (
        f"CASE WHEN list_contains({results}, {wanted}) THEN true "
        f"WHEN list_count({results}) = len({{0}}) THEN false END"
    )


def typed(argument: Argument) -> str:
    """Writes the argument so that an integer literal keeps its type beside a narrower one."""
    mask = argument.mask
    is_small = mask and mask.kind == "integer" and abs(int(mask.text)) < 2**15
    return f"CAST({argument.sql} AS INTEGER)" if is_small else argument.sql


def json_path(argument: Argument) -> str:
    """Writes a JSON path, which may have only the steps that all the engines read alike."""
    path = string(argument, "a JSON path")
    steps = re.sub(r"""\[(['"])([^'"\\]+)\1\]""", r'."\2"', path)
    if not re.fullmatch(r'\$(\.\w+|\."[^"]+"|\[\d+\])*', steps):
        refuse(f"the JSON path '{path}'")
    return quote_text(steps)


CONVERSIONS: dict[str, Conversion] = {
    "bytes": "dialect_bytes({})",
    "double": "CAST({} AS DOUBLE)",
    "list": "dialect_list({})",
    "lambda": lambda argument: argument.function(1),
    "step": lambda argument: argument.function(2),
    "path": json_path,
    "typed": typed,
    # The engines read offsets and abbreviations differently.
    "zone": f"dialect_matching({{}}, '{_ZONE}', 'is not a zone of the form Area/City')",
}


def operators(dialect: str) -> dict[str, Rule]:
    return by_name(
        {
            COMPARISONS: comparison,
            "+": f"{dialect}_add({{0*}})",
            "-": f"{dialect}_subtract({{0*}})",
            "*": f"{dialect}_multiply({{0*}})",
            "/": f"{dialect}_divide({{0}}, {{1}})",
            "%": f"{dialect}_remainder({{0}}, {{1}})",
            "||": f"{dialect}_concat({{0*}})",
            "-x": "(- {0})",
            "+x": "(+ {0})",
            "escape": lambda call: refuse("ESCAPE without LIKE"),
        }
    )


def functions(dialect: str) -> dict[str, Rule]:
    return by_name(
        {
            "cast as, typed literal": cast,
            "exists": _exists,
            "coalesce": "coalesce({0*:typed})",
            "nullif": "nullif({0}, {1})",
            "abs": "abs({0})",
            "ceil, ceiling": f"{dialect}_ceil({{0}})",
            "floor, sign": f"{dialect}_{{name}}({{0}})",
            "round": (f"{dialect}_round({{0}})", f"{dialect}_round({{0}}, {{1}})"),
            "mod": f"{dialect}_remainder({{0}}, {{1}})",
            "pi": "pi()",
            "sin, cos, tan, atan, sinh, cosh, tanh, cbrt, degrees, radians": "{name}({0:double})",
            "atan2": "atan2({0:double}, {1:double})",
            "concat_ws": f"{dialect}_concat_ws({{0}}, {{1*}})",
            "reverse": f"{dialect}_reverse({{0}})",
            "lower": "lower({0:text})",
            # These engines have no capital ß, so a noncharacter stands in for it meanwhile.
            "upper": "replace(upper(replace({0:text}, 'ß', '\ufdd0')), '\ufdd0', 'ß')",
            "translate": "translate({0:text}, {1:text}, {2:text})",
            "trim from, trim both from": ("trim({0:text}, ' ')", "trim({1:text}, {0:text})"),
            "trim leading from": ("ltrim({0:text}, ' ')", "ltrim({1:text}, {0:text})"),
            "trim trailing from": ("rtrim({0:text}, ' ')", "rtrim({1:text}, {0:text})"),
            "count *": "count[*]",
            "count, min, max, bool_and, bool_or": "{name}[{0}]",
            "every": "bool_and[{0}]",
            "stddev, stddev_pop, stddev_samp, variance, var_pop, var_samp": "{name}[{0:double}]",
            "covar_pop, covar_samp": "{name}[{0:double}, {1:double}]",
            "corr": (
                "CASE WHEN var_pop[{0:double} WHERE {1} IS NOT NULL] <> 0 "
                "AND var_pop[{1:double} WHERE {0} IS NOT NULL] <> 0 "
                "THEN corr[{0:double}, {1:double}] END"
            ),
            "grouping": "CAST(grouping({0*}) AS INTEGER)",
            "row_number, rank, dense_rank, percent_rank, cume_dist": "{name}[]",
            "ntile": "ntile[{0}]",
            "lag, lead": ("{name}[{0}]", "{name}[{0}, {1}]", "{name}[{0}, {1}, {2}]"),
            "first_value, last_value": "{name}[{0}]",
            "nth_value": "nth_value[{0}, {1}]",
            "sum": f"{dialect}_sum(sum[{{0}}], {WITNESS})",
            "avg": f"{dialect}_average(sum[{{0}}], count[{{0}}], {WITNESS})",
        }
    )


_DISTINCT = 'list_filter({}, lambda "#item", "#at": list_position({}, "#item") = "#at")'
_HAS_ITEM = '(list_position({1:list}, "#it") IS NOT NULL)'
_BOTH = "CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL THEN {} END"


def _distinct_of(items: str) -> str:
    return _BOTH.replace("{}", _DISTINCT.replace("{}", items))


CONTAINS = (
    "CASE WHEN list_contains({0:list}, {1}) THEN true "
    "WHEN {1} IS NOT NULL AND list_count({0}) = len({0}) THEN false END"
)
_OVERLAP = (
    "CASE WHEN list_has_any({0:list}, {1:list}) THEN true WHEN len({0}) * len({1}) = 0 "
    "OR list_count({0}) + list_count({1}) = len({0}) + len({1}) THEN false END"
)
_POSITION = _BOTH.replace("{}", "CAST(coalesce(list_position({0:list}, {1}), 0) AS BIGINT)")

JAVA_FUNCTIONS = by_name(
    {
        "try_cast as": cast,
        "if": "CASE WHEN {0} THEN {1:typed} ELSE {2:typed} END",
        "e": "exp(1)",
        "exp, sqrt, asin, acos": "{name}({0:double})",
        "pow, power": "pow({0:double}, {1:double})",
        "rand, random": "random()",
        "array_distinct": _DISTINCT.replace("{}", "{0:list}"),
        "array_union": _distinct_of("list_concat({0:list}, {1:list})"),
        "array_intersect": _distinct_of(f'list_filter({{0:list}}, lambda "#it": {_HAS_ITEM})'),
        "array_except": _distinct_of(f'list_filter({{0:list}}, lambda "#it": NOT {_HAS_ITEM})'),
        "array_remove": _BOTH.replace(
            "{}", 'list_filter({0:list}, lambda "#it": "#it" IS DISTINCT FROM {1})'
        ),
        "array_position": _POSITION,
        "arrays_overlap": _OVERLAP,
        "array_sort": "list_sort({0:list}, 'ASC', 'NULLS LAST')",
        "slice": (
            "CASE WHEN {1} >= - len({0:list}) THEN list_slice(list_slice({0}, "
            "dialect_expect({1}, {1} <> 0, 'the indices of an array begin at 1'), -1), 1, "
            "dialect_expect({2}, {2} >= 0, 'a slice cannot have a negative length')) "
            "WHEN {1} IS NOT NULL THEN list_slice({0}, 1, {2} * 0) END"
        ),
        "map_keys, map_values, map_entries, map_from_entries": "{name}({0})",
        "count_if": "count[* WHERE {0}]",
        "max_by": "arg_max_null[{0}, {1}]",
        "min_by": "arg_min_null[{0}, {1}]",
        "lag ignore nulls": ("lag[{0} IGNORE NULLS]", "lag[{0}, {1} IGNORE NULLS]"),
        "lead ignore nulls": ("lead[{0} IGNORE NULLS]", "lead[{0}, {1} IGNORE NULLS]"),
        "nth_value ignore nulls": "nth_value[{0}, {1} IGNORE NULLS]",
    }
)
"""The functions on which Spark and Trino agree."""


def reduce(call: Call) -> str:
    """Writes a fold over a list. The last argument, if there is one, finishes the result."""
    folded = "list_reduce({0:list}, {2:step}, {1})"
    finished = f"list_extract(list_transform(list_value({folded}), {{3:lambda}}), 1)"
    return call.fill(folded, f"CASE WHEN {{0}} IS NOT NULL THEN {finished} END")
