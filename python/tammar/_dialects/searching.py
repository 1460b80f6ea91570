"""The rules for LIKE and for the functions of regular expressions."""

from tammar._dialects.common import integer, string
from tammar._dialects.dialect import Call
from tammar._dialects.regexes import Regex, translate_regex, translate_replacement
from tammar._dialects.source import TranslationError, quote_text, refuse, text_if


def like(call: Call) -> str:
    """Writes LIKE, in which a backslash escapes by default, except in Trino."""
    negation, _, function = call.name.replace("!", "not ").rpartition(" ")
    function = {"~~": "like", "~~*": "ilike"}.get(function, function)
    mask = call.args[1].mask
    has_no_escape = mask and mask.kind == "string" and "\\" not in mask.text
    if len(call.args) == 2 and (has_no_escape or call.dialect.name == "trino"):
        test = call.fill(f"({{0:text}} {function} {{1}})")
    else:
        start = f"{function}_escape({{0:text}}, {{1}}"
        test = call.fill(start + r", '\')", start + ", {2})")
    return f"(NOT {test})" if negation else test


def _search(call: Call, is_test: bool = False, flags: str = "") -> tuple[str, Regex]:
    """Returns the first two arguments as SQL, and what is known of the pattern."""
    pattern = string(call.args[1], "a regular expression")
    regex = translate_regex(
        f"(?{flags}){pattern}" if flags else pattern, call.dialect.name, is_test
    )
    subject = call.converted(0, "text")
    if regex.needs_one_line:
        subject = f"dialect_one_line({subject})"
    return f"{subject}, {quote_text(regex.text)}", regex


def _check_count(call: Call, least: int, most: int) -> None:
    if not least <= len(call.args) <= most:
        refuse(f"{call.name} with {len(call.args)} arguments")


def _check_progress(regex: Regex) -> None:
    """Refuses a pattern that may match nothing, as the engines differ on adjacent matches."""
    if regex.groups[0].may_be_empty:
        refuse("a pattern that may match the empty string, in this function,")


def _postgres_flags(call: Call, index: int, allowed: str) -> str:
    if call.dialect.name != "postgres" or len(call.args) <= index:
        return ""
    flags = string(call.args[index], "the flags")
    if not set(flags) <= set(allowed):
        refuse(f"the flags '{flags}'")
    return flags


def matches(call: Call) -> str:
    _check_count(call, 2, 2 + (call.dialect.name == "postgres"))
    flags = "i" if call.name.endswith("*") else _postgres_flags(call, 2, "i")
    test = f"regexp_matches({_search(call, is_test=True, flags=flags)[0]})"
    return f"(NOT {test})" if call.name.startswith(("not ", "!")) else test


def replace(call: Call) -> str:
    dialect = call.dialect.name
    _check_count(call, 3 - (dialect == "trino"), 3 + (dialect == "postgres"))
    flags = _postgres_flags(call, 3, "gi")
    arguments, regex = _search(call, flags=text_if("i" in flags, "i"))
    written = string(call.args[2], "a replacement") if len(call.args) > 2 else ""
    is_global = dialect != "postgres" or "g" in flags
    pattern = string(call.args[1], "")
    if is_global and written and not (pattern.startswith("^") and "|" not in pattern):
        _check_progress(regex)
    replacement = quote_text(translate_replacement(written, dialect, regex))
    return f"regexp_replace({arguments}, {replacement}, '{text_if(is_global, 'g')}')"


def _group(call: Call, regex: Regex) -> int:
    default = {"spark": 1, "trino": 0}.get(call.dialect.name, min(len(regex.groups) - 1, 1))
    index = integer(call.args[2], "a group's number") if len(call.args) > 2 else default
    if not 0 <= index < len(regex.groups):
        raise TranslationError(f"the pattern has no group {index}")
    return index


def extract(call: Call) -> str:
    """Writes regexp_extract. Without a match, Spark gives "" and the others give null."""
    _check_count(call, 2, 2 + (call.dialect.name != "postgres"))
    arguments, regex = _search(call)
    index = _group(call, regex)
    found, group = f"regexp_extract({arguments}, {index})", regex.groups[index]
    if call.dialect.name == "spark":
        return found
    if not group.may_be_empty:
        return f"nullif({found}, '')"
    if group.is_optional:
        refuse("a group that may be either absent or empty")
    return f"CASE WHEN regexp_matches({_search(call)[0]}) THEN {found} END"


def extract_all(call: Call) -> str:
    _check_count(call, 2, 3)
    arguments, regex = _search(call)
    index = _group(call, regex)
    _check_progress(regex)
    if regex.groups[index].is_optional:
        refuse("a group that may be absent, in this function,")
    return f"regexp_extract_all({arguments}, {index})"


def count(call: Call) -> str:
    _check_count(call, 2, 2)
    arguments, regex = _search(call)
    _check_progress(regex)
    kind = "BIGINT" if call.dialect.name == "trino" else "INTEGER"
    return f"CAST(len(regexp_extract_all({arguments})) AS {kind})"


def split(call: Call) -> str:
    has_limit = call.dialect.name == "spark" and len(call.args) == 3
    _check_count(call, 2, 2 + (has_limit and integer(call.args[2], "the limit") <= 0))
    if string(call.args[1], "a regular expression") == "" and call.dialect.name != "trino":
        return f"string_split({call.converted(0, 'text')}, '')"
    arguments, regex = _search(call)
    _check_progress(regex)
    return f"regexp_split_to_array({arguments})"
