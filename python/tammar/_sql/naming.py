"""The names of output columns, as DuckDB gives them."""

import re
from collections.abc import Iterable

from sqlglot import exp

from tammar._sql.refusals import sql_text

_OPERATORS: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.IntDiv: "//",
    exp.Mod: "%",
    exp.Pow: "**",
    exp.DPipe: "||",
    exp.EQ: "=",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.Like: "~~",
    exp.ILike: "~~*",
    exp.NullSafeEQ: "IS NOT DISTINCT FROM",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
}

_KEYWORDS = frozenset(
    """action comment content data day filter first group hour if index key label language last left
    level location minute mode month name nullif order owner position quarter range replace
    right role row second source start substring target temp text time timestamp trim type user
    value version week year zone""".split()  # noqa: SIM905
)
"""Those of DuckDB's keywords that often name a column or a function. It quotes them."""

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def unique_names(names: Iterable[str]) -> list[str]:
    """Numbers the names that an earlier one has."""
    repeats: dict[str, int] = {}
    result = []
    for name in names:
        unique = name
        while unique in repeats:
            repeats[name] += 1
            unique = f"{name}_{repeats[name]}"
        repeats[unique] = 0
        result.append(unique)
    return result


def default_name(node: exp.Expr) -> str:
    """The name of an output without an alias: its text, in a normal form."""
    if operator := _OPERATORS.get(type(node)):
        negation = "!" if node.args.get("negate") else ""
        return f"({default_name(node.this)} {negation}{operator} {default_name(node.expression)})"
    match node:
        case exp.Column():
            return ".".join(_quoted(part.name) for part in node.parts)
        case exp.Paren():
            return default_name(node.this)
        case exp.Anonymous():
            return _call(node)
        case exp.Distinct():
            return f"DISTINCT {_list(node.expressions)}"
        case exp.Filter():
            return f"{default_name(node.this)} FILTER (WHERE {default_name(node.expression.this)})"
        case exp.And() | exp.Or():
            return f"({f' {node.key.upper()} '.join(map(default_name, node.flatten()))})"
        case exp.Not(this=exp.Is(expression=exp.Null())):
            return f"({default_name(node.this.this)} IS NOT NULL)"
        case exp.Not():
            return f"(NOT {default_name(node.this)})"
        case exp.Neg() if not node.is_number:
            return f"(-({default_name(node.this)}))"
        case exp.Is() | exp.Between() | exp.In():
            return f"({sql_text(node)})"
        case exp.Boolean():
            return str(node.this).lower()
        case exp.Literal() if node.is_number:
            return node.name
    return sql_text(node, normalize_functions="lower")


def _call(node: exp.Anonymous) -> str:
    name = node.name.lower()
    if name == "count" and all(isinstance(part, exp.Star) for part in node.expressions):
        return "count_star()"
    spelling = name.upper() if name in ("coalesce", "grouping") else _quoted(name)
    return f"{spelling}({_list(node.expressions)})"


def _list(nodes: list[exp.Expr]) -> str:
    return ", ".join(map(default_name, nodes))


def _quoted(name: str) -> str:
    if _PLAIN_NAME.fullmatch(name) and name.lower() not in _KEYWORDS:
        return name
    return '"{}"'.format(name.replace('"', '""'))
