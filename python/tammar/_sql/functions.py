"""Which engine function each piece of SQL syntax calls.

An ordinary call needs no entry: it reaches the engine under the name it was written with.
"""

from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp


class Function(NamedTuple):
    name: str
    arguments: tuple[str, ...] = ("this", "expression")
    """The node's parts, in the order that the function takes them. The last may be absent."""
    hints: tuple[str, ...] = ()
    """Parts that only tell SQLGlot how to write the node in other dialects."""


_UNARY = ("this",)

NODE_FUNCTIONS: dict[type[exp.Expr], Function] = {
    exp.Add: Function("+"),
    exp.Sub: Function("-"),
    exp.Mul: Function("*"),
    exp.Div: Function("/"),
    exp.IntDiv: Function("//"),
    exp.Mod: Function("%"),
    exp.Pow: Function("pow"),
    exp.Abs: Function("abs", _UNARY),
    exp.BitwiseAnd: Function("&"),
    exp.BitwiseOr: Function("|"),
    exp.BitwiseNot: Function("~", _UNARY),
    exp.BitwiseLeftShift: Function("<<"),
    exp.BitwiseRightShift: Function(">>"),
    exp.EQ: Function("="),
    exp.NEQ: Function("<>"),
    exp.LT: Function("<"),
    exp.LTE: Function("<="),
    exp.GT: Function(">"),
    exp.GTE: Function(">="),
    exp.NullSafeEQ: Function("is_not_distinct_from"),
    exp.NullSafeNEQ: Function("is_distinct_from"),
    exp.DPipe: Function("||", hints=("safe",)),
    exp.RegexpLike: Function("regexp_matches"),
    exp.RegexpFullMatch: Function("regexp_full_match"),
    exp.StartsWith: Function("starts_with"),
    exp.StrPosition: Function("strpos", ("this", "substr")),
    exp.Substring: Function("substring", ("this", "start", "length")),
    exp.JSONExtract: Function("json_extract"),
    exp.JSONExtractScalar: Function("json_extract_string"),
    exp.Map: Function("map", ("keys", "values")),
    exp.ArrayOverlaps: Function("list_has_any"),
    exp.ArrayContainsAll: Function("list_has_all"),
    exp.ArrayContainedBy: Function("list_has_all", ("expression", "this")),
    exp.AtTimeZone: Function("timezone", ("zone", "this")),
    exp.CurrentDate: Function("current_date", ()),
    exp.CurrentTimestamp: Function("now", ()),
}

TRIM_FUNCTIONS = {None: "trim", "BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}

WITHIN_GROUP_FUNCTIONS = {
    "mode": "mode",
    "percentile_cont": "quantile_cont",
    "percentile_disc": "quantile_disc",
}
"""Each takes the sort key as its first argument."""

INTERVAL_FUNCTIONS = {
    "year": ("to_years", pa.int32()),
    "quarter": ("to_quarters", pa.int32()),
    "month": ("to_months", pa.int32()),
    "week": ("to_weeks", pa.int32()),
    "day": ("to_days", pa.int32()),
    "hour": ("to_hours", pa.int64()),
    "minute": ("to_minutes", pa.int64()),
    "second": ("to_seconds", pa.float64()),
    "millisecond": ("to_milliseconds", pa.float64()),
    "microsecond": ("to_microseconds", pa.int64()),
}
"""For INTERVAL (count) unit: the function, and the type of its count."""
