"""Keeps keys and passwords out of errors."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote

HIDDEN = "<hidden>"

_SECRET_NAME = re.compile(
    r"secret|token|credential|passw|pwd|auth(?!or$)|signature|cookie|endpoint|key([-_]?id)?$"
    r"|^(sig|pass|pin)$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:(?!\d+/)([^@\s]{1,512})@")
_PARAMETER_IN_URL = re.compile(r"[?&;]([\w.-]+)=([^&;\s'\"]+)")
_KEYS_IN_SQL = re.compile(r"secret|passw|credential|_token|(access|api)_?key", re.IGNORECASE)
_SQL_STRING = re.compile(r"'[^']*'")
_SHORTEST_SECRET = 4
"""A shorter value is not hidden, since it would be part of too many harmless words."""


def is_secret_name(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name)))


def spellings(secret: str) -> list[str]:
    """Returns the secret, and the second half of one such as "ID:SECRET" or "Bearer TOKEN"."""
    return [secret, *re.split("[: ]", secret, maxsplit=1)[1:]]


def secrets_in(settings: Mapping[str, Any]) -> Iterator[str]:
    """Yields the values whose names suggest a secret, and the secrets in the URLs among the
    rest.
    """
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from secrets_in(value)
        elif isinstance(value, str):
            yield from spellings(value) if is_secret_name(name) else _secrets_in_urls(value)


def _secrets_in_urls(text: str) -> Iterator[str]:
    yield from _PASSWORD_IN_URL.findall(text)
    yield from (value for name, value in _PARAMETER_IN_URL.findall(text) if is_secret_name(name))


def _escaped(secret: str) -> list[str]:
    raw = secret.encode(errors="replace")
    return [quote(raw), quote(raw, safe=""), quote_plus(raw)]


def hide(text: str, secrets: Iterable[str] = ()) -> str:
    """Removes the `secrets` from `text`, escaped or not, and also those of the URLs in it."""
    found = {
        form
        for secret in (*secrets, *_secrets_in_urls(text))
        for form in (secret, unquote(secret), *_escaped(secret))
        if len(form) >= _SHORTEST_SECRET
    }
    if not found:
        return text
    return re.sub("|".join(map(re.escape, sorted(found, key=len, reverse=True))), HIDDEN, text)


def hide_in_sql(sql: str) -> str:
    """Is like `hide`, but removes all strings from SQL that mentions keys.

    Other engines' SET and CREATE SECRET are such statements.
    """
    return _SQL_STRING.sub(f"'{HIDDEN}'", sql) if _KEYS_IN_SQL.search(sql) else hide(sql)
