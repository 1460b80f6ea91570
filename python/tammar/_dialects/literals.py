"""Reads strings, numbers, intervals and parameters as each dialect spells them."""

import re
from decimal import Decimal

from tammar._dialects.dialect import Dialect, Mask
from tammar._dialects.source import (
    TranslationError,
    located,
    quote_text,
    refuse,
    text_if,
)
from tammar._dialects.words import Cursor, Word, invalid

_NUMBER = re.compile(r"(-?(?:\d+\.?\d*|\.\d+))(e[+-]?\d{1,3})?([a-z]*)", re.ASCII)
_SPARK_SUFFIXES = {"y": "TINYINT", "s": "SMALLINT", "l": "BIGINT", "f": "FLOAT", "d": "DOUBLE"}
_SPARK_ESCAPE = r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[01][0-7]{2}|.)"
_SPARK_LETTERS = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}
_POSTGRES_ESCAPE = r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)"
_POSTGRES_LETTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

_UNITS = ("year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond")
_SPANS = {
    "year to month": r"(?P<year>\d+)-(?P<month>\d+)",
    "day to hour": r"(?P<day>\d+) (?P<hour>\d+)",
    "day to minute": r"(?P<day>\d+) (?P<hour>\d+):(?P<minute>\d+)",
    "day to second": r"(?P<day>\d+) (?P<hour>\d+):(?P<minute>\d+):(?P<second>[\d.]+)",
    "hour to minute": r"(?P<hour>\d+):(?P<minute>\d+)",
    "hour to second": r"(?P<hour>\d+):(?P<minute>\d+):(?P<second>[\d.]+)",
}


def read_string(cursor: Cursor, dialect: Dialect) -> Mask:
    first = cursor.take()
    with located(first.start):
        if re.fullmatch(r"[xX]'([0-9a-fA-F]{2})*'", first.written) and dialect.name != "postgres":
            return Mask("value", first.written, first.start, f"unhex({first.written[1:]})")
        value = _decode(first, dialect)
        while dialect.name == "spark" and cursor.peek().kind == "string":
            # The tokenizer may split a string at a doubled quote.
            word, before = cursor.take(), cursor.peek(-2)
            is_doubled = word.start == before.end and word.written[0] == before.written[-1]
            value += text_if(is_doubled, word.written[0]) + _decode(word, dialect)
        return Mask("string", value, first.start, quote_text(value))


def _decode(word: Word, dialect: Dialect) -> str:
    written, quote = word.written, word.written[-1]
    prefix = written[: written.index(quote)].lower()
    body = written[len(prefix) + 1 : -1]
    if dialect.name == "postgres" and quote == "$":
        tag_size = written.index("$", 1) + 1
        return written[tag_size:-tag_size]
    if dialect.name == "spark" and prefix == "r":
        return body
    if dialect.name == "spark" and not prefix:
        letters = _SPARK_LETTERS | {"%": "\\%", "_": "\\_"}
        return _unescape(body, _SPARK_ESCAPE, letters, quote)
    if dialect.name == "postgres" and prefix == "e":
        return _unescape(body, _POSTGRES_ESCAPE, _POSTGRES_LETTERS, quote)
    if prefix:
        refuse(f"a string with the prefix {prefix.upper()}")
    return body.replace("''", "'")


def _unescape(body: str, escape: str, letters: dict[str, str], quote: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code is None:
            return quote
        if len(code) == 1 and (code not in "01234567" or letters is not _POSTGRES_LETTERS):
            return letters.get(code, code)
        number = int(code, 8) if code[0].isdigit() else int(code[1:], 16)
        if number > (0x10FFFF if code[0] in "uU" else 127):
            refuse(f"the escape \\{code}")
        return chr(number)

    text = re.sub(f"{escape}|{quote}{quote}", character, body, flags=re.DOTALL)
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise TranslationError("a string has half of a surrogate pair") from None


def number(written: str, start: int, dialect: Dialect) -> Mask:
    """Reads a number, which may begin with a minus."""
    plain = written.lower() if dialect.name == "spark" else written.lower().replace("_", "")
    found = _NUMBER.fullmatch(plain)
    suffixes = ("", "bd", *_SPARK_SUFFIXES) if dialect.name == "spark" else ("",)
    if not found or found[3] not in suffixes:
        refuse(f"the number {written}", start)
    digits, exponent, suffix = found[1], found[2] or "", found[3]
    is_whole = "." not in digits and not exponent
    if suffix in ("y", "s", "l") and not is_whole:
        refuse(f"the number {written}", start)
    if suffix in _SPARK_SUFFIXES or (exponent and not suffix and dialect.name != "postgres"):
        kind = _SPARK_SUFFIXES.get(suffix, "DOUBLE")
        return Mask("value", digits + exponent, start, f"CAST('{digits}{exponent}' AS {kind})")
    value = Decimal(digits + exponent)
    if is_whole and not suffix and -(2**63) <= value < 2**63:
        sql = f"({value})" if value.is_signed() else str(value)
        if value in (-(2**31), -(2**63)):
            sql = f"CAST('{value}' AS {'INTEGER' if value == -(2**31) else 'BIGINT'})"
        return Mask("integer", str(value), start, sql)
    whole, _, fraction = f"{value:f}".lstrip("-0").partition(".")
    precision = max(len(whole) + len(fraction), 1)
    if precision > 38:
        refuse("a number of more than 38 digits", start)
    sql = f"CAST('{value:f}' AS DECIMAL({precision},{len(fraction)}))"
    return Mask("value", f"{value:f}", start, sql)


def read_interval(cursor: Cursor, dialect: Dialect) -> Mask:
    """Reads an interval literal, from the word INTERVAL on."""
    start = cursor.take().start
    with located(start):
        parts = _interval_part(cursor, dialect)
        while dialect.name == "spark" and _begins_part(cursor):
            parts += " " + _interval_part(cursor, dialect)
    sql = f"{dialect.name}_cast({quote_text(parts)}, CAST(NULL AS INTERVAL))"
    return Mask("value", f"INTERVAL '{parts}'", start, sql)


def _begins_part(cursor: Cursor) -> bool:
    at = int(cursor.peek().key in ("-", "+"))
    has_unit = cursor.peek(at + 1).key.removesuffix("s") in _UNITS
    return has_unit and cursor.peek(at).kind in ("number", "string")


def _interval_part(cursor: Cursor, dialect: Dialect) -> str:
    is_negative = cursor.accept_any("-", "+") == "-"
    word = cursor.take()
    if word.kind != "string" and (word.kind != "number" or dialect.name != "spark"):
        invalid(word, "a string")
    text = (_decode(word, dialect) if word.kind == "string" else word.written).strip().lower()
    span = cursor.accept_any(*_SPANS)
    plurals = [f"{unit}s" for unit in _UNITS if dialect.name == "spark"]
    unit = span or cursor.accept_any(*_UNITS, *plurals).removesuffix("s")
    if not unit and not is_negative and dialect.name != "trino":
        return text
    fraction = r"(?:\.\d+)?" if unit == "second" else ""
    pattern = _SPANS.get(span) or rf"(?P<{unit or 'none'}>\d+{fraction})"
    found = re.fullmatch(f"(?P<sign>[+-]?){pattern}", text)
    # PostgreSQL applies a sign to the first field alone.
    if not unit or not found or (span and found["sign"] and dialect.name == "postgres"):
        refuse(f"the interval '{text}' {unit}".strip())
    fields = found.groupdict()
    has_minus = fields.pop("sign") == "-"
    sign = text_if(is_negative != has_minus, "-")
    return " ".join(f"{sign}{count} {name}" for name, count in fields.items())


def read_parameter(cursor: Cursor) -> Mask | None:
    """Reads `?`, `$1`, `$name` or `:name`, if one comes next."""
    word, after = cursor.peek(), cursor.peek(1)
    if word.key == "?" or (word.kind == "symbol" and re.fullmatch(r"\$\w+", word.written)):
        return Mask("value", "?", cursor.take().start, word.name)
    is_joined = after.start == word.end and after.kind in ("bare", "number")
    if word.key not in ("$", ":") or not is_joined or not re.fullmatch(r"\w+", after.written):
        return None
    cursor.at += 2
    return Mask("value", "?", word.start, f"${after.written}")
