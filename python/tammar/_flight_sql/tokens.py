"""Checks the `authorization` header of each call."""

import base64
import binascii
import hmac
import secrets

from tammar._flight_sql.statuses import CallError


class Tokens:
    """Takes the server's token as a bearer token or as any user's password.

    A handshake gives a session's token: a random id and its signature. So nothing needs storing,
    and a client that comes back after its session has ended is still let in.
    """

    def __init__(self, token: str) -> None:
        self._token = token.encode()
        self._key = secrets.token_bytes()

    def session_of(self, header: bytes) -> str:
        """Returns the id in a session's token, or "" for the server's token. Refuses any other."""
        given = _secret_in(header)
        if hmac.compare_digest(given, self._token):
            return ""
        session = given.partition(b".")[0]
        if not hmac.compare_digest(given, self._signed(session)):
            raise CallError("UNAUTHENTICATED", "the token is missing or wrong")
        return session.decode()

    def handshake(self, header: bytes) -> str:
        """Returns the header for the client's further calls."""
        session = self.session_of(header) or secrets.token_hex(16)
        return f"Bearer {self._signed(session.encode()).decode()}"

    def _signed(self, session: bytes) -> bytes:
        return session + b"." + hmac.new(self._key, session, "sha256").hexdigest().encode()


def _secret_in(header: bytes) -> bytes:
    scheme, _, value = header.partition(b" ")
    if scheme.lower() == b"bearer":
        return value
    if scheme.lower() != b"basic":
        return b""
    try:
        # Go's client leaves the padding out.
        return base64.b64decode(value + b"==").partition(b":")[2]
    except binascii.Error:
        return b""
