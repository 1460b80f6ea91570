"""Reads the name of a type."""

from tammar._conversion.quoting import quote_name
from tammar._dialects.dialect import Dialect, Mask
from tammar._dialects.source import TranslationError, located, refuse, supported
from tammar._dialects.words import Cursor, invalid

NUMERIC = "DECIMAL(38,20)"
"""PostgreSQL's numeric without a scale. The engine knows it by its 20 places."""

_ZONES = ("with time zone", "without time zone")
_LONG_NAMES = ("double precision", "character varying")


def read_type(cursor: Cursor, dialect: Dialect) -> Mask:
    """Reads a type. The mask's text is its name as written, with any length or precision."""
    start = cursor.peek().start
    with located(start):
        name, sql = _read(cursor, dialect)
    return Mask("type", name, start, sql)


def _read(cursor: Cursor, dialect: Dialect) -> tuple[str, str]:
    name = cursor.accept_any(*_LONG_NAMES) or cursor.take_name().name.lower()
    if dialect.name != "postgres" and name in ("array", "map", "struct", "row"):
        return name, _nested(cursor, dialect, name)
    numbers = _numbers(cursor)
    name = f"{name} {cursor.accept_any(*_ZONES)}".strip()
    sql = supported(dialect.types.get(name), f"the type {name}")
    if numbers and sql.startswith("DECIMAL"):
        precision, scale = [*numbers, 0][:2]
        if len(numbers) > 2 or not scale <= precision <= 38:
            refuse("a decimal of more than 38 digits")
        return name, f"DECIMAL({precision},{scale}){_brackets(cursor, dialect)}"
    if numbers and (len(numbers) > 1 or not sql.startswith(("VARCHAR", "TIMESTAMP"))):
        refuse(f"the type {name} with a precision")
    brackets = _brackets(cursor, dialect)
    if numbers and brackets:
        refuse(f"an array of {name} with a length")
    return f"{name}({numbers[0]})" if numbers else name, sql + brackets


def _numbers(cursor: Cursor) -> list[int]:
    if cursor.peek().key != "(":
        return []
    words = cursor.take_bracketed()
    for at, word in enumerate(words):
        if not (word.key == "," if at % 2 else word.written.isdecimal() and len(word.written) < 11):
            invalid(word)
    return [int(word.written) for word in words[::2]]


def _brackets(cursor: Cursor, dialect: Dialect) -> str:
    return "[]" if dialect.name == "postgres" and cursor.accept("[ ]") else ""


def _nested(cursor: Cursor, dialect: Dialect, name: str) -> str:
    opening = cursor.take()
    if opening.key not in ("<", "("):
        invalid(opening)
    closing = ">" if opening.key == "<" else ")"
    members = [_member(cursor, dialect, name)]
    while cursor.accept(","):
        members.append(_member(cursor, dialect, name))
    cursor.expect(closing)
    count = {"array": 1, "map": 2}.get(name, len(members))
    if len(members) != count:
        raise TranslationError(f"the type {name} cannot have {len(members)} members")
    if name == "array":
        return f"{members[0]}[]"
    return f"{'MAP' if name == 'map' else 'STRUCT'}({', '.join(members)})"


def _member(cursor: Cursor, dialect: Dialect, owner: str) -> str:
    field = ""
    if owner in ("struct", "row"):
        field = quote_name(cursor.take_name().name) + " "
        cursor.accept(":")
    name, sql = _read(cursor, dialect)
    if "(" in name:
        refuse(f"{name} inside another type")
    return field + sql
