"""Rewrites the patterns for printing and reading times as those of strftime and strptime."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tammar._dialects.common import string
from tammar._dialects.dialect import Call
from tammar._dialects.source import quote_text, refuse, supported


@dataclass(frozen=True)
class _Field:
    code: str
    """The code for strftime, or else SQL in which `{}` is the time."""
    shape: str | None = None
    """A regular expression for the text that the other engine reads, or None if it is not
    mapped.
    """


def _literal(text: str) -> _Field:
    return _Field(text.replace("%", "%%"), re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text))


_TWO, _FEW, _WORD = r"\d\d", r"\d\d?", "[A-Za-z]+"
_QUARTER = _Field("CAST(quarter({}) AS VARCHAR)")
_JAVA = {
    **dict.fromkeys(("yyyy", "y"), _Field("%Y", r"\d{4}")),
    "yy": _Field("%y"),
    **{it * 2: _Field(f"%{code}", _TWO) for it, code in zip("MdHhms", "mdHIMS", strict=True)},
    **{it: _Field(f"%-{code}", _FEW) for it, code in zip("MdHhms", "mdHIMS", strict=True)},
    "MMM": _Field("%b", "[A-Za-z]{3}"),
    "MMMM": _Field("%B", _WORD),
    "D": _Field("%-j"),
    "DDD": _Field("%j"),
    "SSS": _Field("%g", r"\d{1,3}"),
    "a": _Field("%p", "[AaPp][Mm]"),
    **dict.fromkeys(("E", "EE", "EEE"), _Field("%a")),
    "EEEE": _Field("%A"),
}
_SPARK = _JAVA | {
    "SSSSSS": _Field("%f", r"\d{1,6}"),
    **dict.fromkeys(("Q", "q"), _QUARTER),
}
_JODA = _JAVA | {"YYYY": _JAVA["yyyy"], "xxxx": _Field("%G"), "ww": _Field("%V")}
_MYSQL = {
    "%Y": _JAVA["yyyy"],
    **{f"%{it}": _Field(f"%{code}", _FEW) for it, code in zip("mdHhIisS", "mdHIIMSS", strict=True)},
    **{f"%{it}": _Field(f"%-{code}", _FEW) for it, code in zip("cekl", "mdHI", strict=True)},
    **{f"%{it}": _Field(f"%{code}") for it, code in zip("yjaWvx", "yjaAVG", strict=True)},
    "%b": _JAVA["MMM"],
    "%M": _JAVA["MMMM"],
    "%p": _JAVA["a"],
    "%f": _Field("%g000"),
    "%T": _Field("%H:%M:%S", f"{_FEW}:{_FEW}:{_FEW}"),
    "%r": _Field("%I:%M:%S %p"),
    "%%": _literal("%"),
}
_POSTGRES_NUMBERS = {
    "YYYY": _JAVA["yyyy"],
    **{it: _Field(code) for it, code in (("YY", "%y"), ("IYYY", "%G"), ("IW", "%V"), ("ID", "%u"))},
    **{
        name: _Field(f"%{code}", _FEW)
        for name, code in zip(
            ("MM", "DD", "HH24", "HH12", "HH", "MI", "SS"), "mdHIIMS", strict=True
        )
    },
    "DDD": _Field("%j"),
    "MS": _JAVA["SSS"],
    "US": _SPARK["SSSSSS"],
    "D": _Field("CAST(dayofweek({}) + 1 AS VARCHAR)"),
    "Q": _QUARTER,
}
_POSTGRES_NAMES = {"mon": "%b", "month": "%B", "dy": "%a", "day": "%A", "am": "%p", "pm": "%p"}
_POSTGRES_TOKEN = re.compile(
    r'"([^"\\]*)"|([ -!#-/:-@_|])|(FM|fm)?(?i:(MONTH|MON|DAY|DY|AM|PM)|('
    + "|".join(sorted(_POSTGRES_NUMBERS, key=len, reverse=True))
    + "))"
)


def _java_fields(pattern: str, known: dict[str, _Field]) -> Iterator[_Field]:
    for token in re.finditer(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        if token[1] is not None:
            yield _literal(token[1].replace("''", "'") or "'")
        elif token[2] or token[0] in "'[]{}#":
            yield supported(known.get(token[0]), f"{token[0]} in a time's pattern")
        else:
            yield _literal(token[0])


def _mysql_fields(pattern: str) -> Iterator[_Field]:
    for token in re.findall(r"%.?|[^%]+", pattern):
        if token[0] == "%":
            yield supported(_MYSQL.get(token), f"{token} in a format")
        else:
            yield _literal(token)


def _postgres_fields(pattern: str, is_read: bool) -> Iterator[_Field]:
    at = 0
    while at < len(pattern):
        token = _POSTGRES_TOKEN.match(pattern, at)
        if not token or pattern[at : at + 4].upper() == "SSSS":
            refuse(f"'{pattern[at:]}' in a time's pattern")
        at = token.end()
        quoted, sign, is_trimmed, name, number = token.groups()
        if name:
            yield _postgres_name(name, bool(is_trimmed), is_read)
        elif not number:
            yield _literal(sign or quoted)
        elif number not in (number.upper(), number.lower()):
            refuse(f"{number} in a time's pattern")
        else:
            field = _POSTGRES_NUMBERS[number.upper()]
            can_trim = field.shape == _FEW or field.code == "%j"
            if is_trimmed and not can_trim and field.code != "%Y":
                refuse(f"{token[0]} in a time's pattern")
            yield _Field(f"%-{field.code[1]}", field.shape) if is_trimmed and can_trim else field


def _postgres_name(name: str, is_trimmed: bool, is_read: bool) -> _Field:
    """Maps a name such as a month's, which prints in its pattern's case, padded if it is full."""
    code = _POSTGRES_NAMES[name.lower()]
    is_title = name == name.title() and code != "%p"
    if not is_title and name not in (name.upper(), name.lower()):
        refuse(f"{name} in a time's pattern")
    if is_read:
        return _Field(code, _WORD if code in ("%b", "%B", "%p") else None)
    sql = f"strftime({{}}, '{code}')"
    if code in ("%B", "%A") and not is_trimmed:
        sql = f"rpad({sql}, 9, ' ')"
    return _Field(sql if name.istitle() else f"{'upper' if name.isupper() else 'lower'}({sql})")


def _fields(call: Call, is_read: bool) -> list[_Field]:
    if len(call.args) != 2:
        refuse(f"{call.name} with {len(call.args)} arguments")
    pattern = string(call.args[1], "a time's pattern")
    if not pattern:
        refuse("an empty pattern")
    if call.dialect.name == "postgres":
        return list(_postgres_fields(pattern, is_read))
    if call.dialect.name == "spark":
        return list(_java_fields(pattern, _SPARK))
    is_joda = call.name.endswith("datetime")
    return list(_java_fields(pattern, _JODA) if is_joda else _mysql_fields(pattern))


def printed(call: Call, conversion: str = "clock") -> str:
    """Writes SQL that formats the first argument by the pattern that is the second."""
    snippets = []
    runs = groupby(_fields(call, False), lambda it: it.shape is None and "{}" in it.code)
    for is_sql, fields in runs:
        codes = [field.code for field in fields]
        if is_sql:
            snippets += [code.replace("{}", call.converted(0, conversion)) for code in codes]
        else:
            pattern = quote_text("".join(codes))
            snippets.append(f"strftime({call.converted(0, conversion)}, {pattern})")
    return f"({' || '.join(snippets)})"


def parsed(call: Call, or_null: bool = False) -> str:
    """Writes SQL that parses the first argument by the second, as a timestamp without a zone."""
    fields = _fields(call, True)
    codes = [field.code for field in fields]
    if "%Y" not in codes or any(field.shape is None for field in fields):
        refuse("reading times by a pattern without a full year, or with a field that is derived")
    # strptime would take more than the other engines do.
    shape = "".join(field.shape or "" for field in fields)
    text, pattern = call.converted(0, "text"), quote_text("".join(codes))
    if or_null:
        return f"try_strptime(regexp_extract({text}, {quote_text(f'^{shape}$')}), {pattern})"
    checked = f"dialect_matching({text}, {quote_text(shape)}, 'does not match the pattern')"
    return f"strptime({checked}, {pattern})"
