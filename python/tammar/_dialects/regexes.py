"""Rewrites Java's and PostgreSQL's regular expressions in the syntax of RE2, which the engine uses.

The three read the same text differently, mostly without an error. Java's `$` also matches before a
final line break, PostgreSQL's `\\w` covers all of Unicode, and PostgreSQL takes the longest
alternative where RE2 takes the first. SQLGlot passes patterns on unchanged, and Python's `re`
parses only a fourth syntax, so there is no library to call. To avoid wrong answers, this module
takes only constants, rewrites the constructs that RE2 can express, and refuses the rest.
"""

import re
from dataclasses import dataclass, field
from itertools import combinations

from tammar._dialects.source import TranslationError, refuse, supported, text_if

_TOKEN = re.compile(
    r"\\(?:[pP]\{[A-Z][a-z]?\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}(?![0-9a-fA-F])|.)"
    r"|\(\?(?::|<[A-Za-z]\w*>|.?)|\[\^?|.",
    re.DOTALL,
)
_QUANTIFIER = re.compile(r"(?:([*?])|\+|\{(\d+)(?:,\d*)?\})(\??)")
_POSIX_CLASS = re.compile(r"\[:(\w+):\]")
_JAVA_BREAKS = r"\n\r\x{85}\x{2028}\x{2029}"
_JAVA_CLASSES = {"d": "0-9", "s": r"\t-\r ", "w": "0-9A-Za-z_"}
_POSTGRES_CLASSES = {
    **dict.fromkeys(("d", "digit"), "0-9"),
    **dict.fromkeys(("s", "space"), r"\t-\r "),
    "w": r"\pL\p{Nd}_",
    "alnum": r"\pL\p{Nd}",
    "alpha": r"\pL",
    "lower": r"\p{Ll}",
    "upper": r"\p{Lu}",
    "xdigit": "0-9A-Fa-f",
}


@dataclass
class Group:
    may_be_empty: bool = False
    is_optional: bool = False


@dataclass
class Regex:
    text: str = ""
    groups: list[Group] = field(default_factory=list)
    """The capturing groups. The first is the whole match."""
    needs_one_line: bool = False
    """Whether the text must not end in a line break, before which only Java's `$` matches."""


def translate_regex(pattern: str, dialect: str, is_test: bool) -> Regex:
    """Translates a pattern. With `is_test`, it matters only whether there is a match."""
    return _Reader(pattern, dialect, is_test).read()


def translate_replacement(text: str, dialect: str, regex: Regex) -> str:
    def token(found: re.Match[str]) -> str:
        written = found[0]
        if written[1:].isdecimal() and (written[0] == "$") == (dialect != "postgres"):
            if int(written[1:]) >= len(regex.groups):
                raise TranslationError(f"the pattern has no group {written[1:]}")
            return "\\" + written[1:]
        if dialect == "postgres":
            return {r"\&": r"\0", r"\\": r"\\"}.get(written, "\\" + written)
        if written in ("$", "\\"):
            refuse(f"this use of {written} in a replacement")
        return r"\\" if written == r"\\" else written[1:]

    if len(regex.groups) > 10:
        refuse("a replacement for a pattern of more than 9 groups")
    tokens = r"\\[1-9&\\]?" if dialect == "postgres" else r"\$\d?|\\.?"
    return re.sub(tokens, token, text, flags=re.DOTALL)


class _Reader:
    def __init__(self, pattern: str, dialect: str, is_test: bool) -> None:
        flags = re.match(r"\(\?([is]+)\)", pattern)
        self._pattern = pattern[flags.end() :] if flags else pattern
        self._flags = flags[1] if flags else ""
        self._dialect = dialect
        self._is_postgres = dialect == "postgres"
        self._is_test = is_test
        self._at = 0
        self._laziness: set[str] = set()
        self._regex = Regex(groups=[Group()])

    def read(self) -> Regex:
        if self._dialect == "spark" and "i" in self._flags and not self._pattern.isascii():
            refuse("(?i) with letters outside ASCII")
        text, self._regex.groups[0].may_be_empty = self._branches()
        if self._at < len(self._pattern):
            raise TranslationError("a pattern has a ) without a (")
        if self._is_postgres and len(self._laziness) > 1 and not self._is_test:
            refuse("a pattern with both greedy and lazy quantifiers")
        flags = self._flags + text_if(self._is_postgres, "s")
        self._regex.text = f"(?{flags}){text}" if flags else text
        return self._regex

    def _take(self) -> str:
        token = _TOKEN.match(self._pattern, self._at)
        if not token:
            raise TranslationError("a pattern ends inside brackets")
        self._at = token.end()
        return token[0]

    def _branches(self) -> tuple[str, bool]:
        """Returns the text up to the next unmatched `)`, and whether it may match nothing."""
        first_group = len(self._regex.groups)
        branches: list[list[str]] = [[]]
        empties = [True]
        while self._at < len(self._pattern) and self._pattern[self._at] != ")":
            if self._pattern[self._at] == "|":
                self._at += 1
                branches.append([])
                empties.append(True)
            else:
                text, may_be_empty = self._repeated()
                branches[-1].append(text)
                empties[-1] &= may_be_empty
        if len(branches) > 1:
            self._make_optional(first_group)
        takes_longest = self._is_postgres and not self._is_test
        if takes_longest and not all(_first_is_longest(*it) for it in combinations(branches, 2)):
            refuse("a pattern in which a later alternative may match more than an earlier one")
        return "|".join(map("".join, branches)), any(empties)

    def _make_optional(self, first_group: int) -> None:
        for group in self._regex.groups[first_group:]:
            group.is_optional = True

    def _repeated(self) -> tuple[str, bool]:
        first_group = len(self._regex.groups)
        text, may_be_empty = self._atom()
        quantifier = _QUANTIFIER.match(self._pattern, self._at)
        if not quantifier:
            return text, may_be_empty
        self._at = quantifier.end()
        self._laziness.add(quantifier[3])
        may_be_absent = bool(quantifier[1]) or int(quantifier[2] or 1) == 0
        if may_be_absent:
            self._make_optional(first_group)
        return text + quantifier[0], may_be_empty or may_be_absent

    def _atom(self) -> tuple[str, bool]:
        token = self._take()
        if token[0] == "(":
            return self._group(token)
        if token[0] == "[":
            return self._class(token), False
        if token in ("*", "+", "?"):
            refuse(f"the quantifier {token} in this place of a pattern")
        if token == "$" and not self._is_postgres:
            return self._java_end(), True
        if token == "." and self._dialect == "spark" and "s" not in self._flags:
            return f"[^{_JAVA_BREAKS}]", False
        if self._is_postgres:
            anchors = {r"\A": r"\A", r"\Z": r"\z", r"\y": r"\b", r"\Y": r"\B"}
        else:
            anchors = {it: it for it in (r"\A", r"\z", r"\b", r"\B")}
        if token in anchors or token in ("^", "$"):
            return anchors.get(token, token), True
        if token[0] == "\\" and token[1:].lower() in _JAVA_CLASSES:
            return f"[{text_if(token[1].isupper(), '^')}{self._members(token[1].lower())}]", False
        return self._character(token), False

    def _java_end(self) -> str:
        if self._is_test:
            return rf"(?:\r\n|[{_JAVA_BREAKS}])?$" if self._dialect == "spark" else r"\n?$"
        # Such a quantifier has taken the line break already.
        if not self._pattern.endswith((r"\s+$", r"\s*$"), 0, self._at):
            self._regex.needs_one_line = True
        return "$"

    def _group(self, opener: str) -> tuple[str, bool]:
        is_named = opener.endswith(">") and len(opener) > 3 and not self._is_postgres
        if opener not in ("(", "(?:") and not is_named:
            refuse(f"{opener} in a pattern")
        group = Group()
        if opener != "(?:":
            self._regex.groups.append(group)
        text, group.may_be_empty = self._branches()
        self._take()
        return f"{'(' if is_named else opener}{text})", group.may_be_empty

    def _class(self, opener: str) -> str:
        members: list[str] = []
        while not (members and self._pattern.startswith("]", self._at)):
            named = _POSIX_CLASS.match(self._pattern, self._at) if self._is_postgres else None
            if named:
                self._at = named.end()
                members.append(self._members(named[1]))
                continue
            if self._pattern.startswith("\\", self._at):
                token = self._take()
            else:
                token = self._pattern[self._at : self._at + 1]
                self._at += 1
            if token in ("", "[") or (token == "&" and members[-1:] == ["&"]):
                refuse("a nested or unfinished class in a pattern")
            if token[1:] in _JAVA_CLASSES:
                members.append(self._members(token[1:]))
            elif token in (r"\D", r"\S") or (token == r"\W" and not self._is_postgres):
                members.append(token)
            else:
                members.append(self._character(token))
        self._at += 1
        return f"{opener}{''.join(members)}]"

    def _members(self, name: str) -> str:
        classes = _POSTGRES_CLASSES if self._is_postgres else _JAVA_CLASSES
        return supported(classes.get(name), f"the class {name} in a pattern")

    def _character(self, token: str) -> str:
        if token[0] != "\\" or token[1:] in ("t", "n", "r", "f"):
            return token
        if len(token) == 2 and not token[1].isalnum():
            return re.escape(token[1]) if token[1].isascii() and token[1] != " " else token[1]
        if len(token) > 2 and token[1] in "ux":
            return rf"\x{{{token[2:]}}}"
        if len(token) <= 2 or self._is_postgres:
            refuse(f"{token} in a pattern")
        return token


def _first_is_longest(first: list[str], second: list[str]) -> bool:
    """Returns whether RE2's choice, the first alternative that matches, is PostgreSQL's too."""
    if first[:1] == ["^"] and second[-1:] == ["$"] and first[1:] == second[:-1]:
        return True
    if len(second) == 1 and re.fullmatch(r"\\?.|\[.*\]", second[0]) and len(first) == 1:
        return not first[0].endswith(("*", "?", "}"))
    for one, other in zip(first, second, strict=False):
        if not all(re.fullmatch(r"[^.^$]|\\\W", it) for it in (one, other)):
            return False
        if one.lower() != other.lower():
            return True
    return len(first) >= len(second)
