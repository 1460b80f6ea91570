"""Serves the page on loopback, to those who have the token."""

import hmac
import os
import secrets
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode

from tammar import _core
from tammar._dashboard import page, state
from tammar._errors import FileError

_HOST = "127.0.0.1"
_MOST_DIGITS = 18
"""A query's number must fit in 64 bits."""

_Response = tuple[HTTPStatus, str, str | None]
"""The status, the document, and a file's name if the browser should save it."""


class Server(ThreadingTCPServer):
    """Listens from its construction until `stop`."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, log: _core.QueryLog, port: int) -> None:
        try:
            super().__init__((_HOST, port), _Handler)
        except OSError as error:
            raise FileError(f"the dashboard cannot use port {port}: {error.strerror}") from None
        self.log = log
        # An address gets printed and stays in a browser's history, so it has a token of its own,
        # which opens nothing else.
        self._token = secrets.token_urlsafe(24)
        self._tokens = [self._token, *filter(None, [os.environ.get("TAMMAR_TOKEN")])]
        self.url = f"http://{_HOST}:{self.server_address[1]}{self.link('/', None)}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def link(self, path: str, query: int | None) -> str:
        chosen = {} if query is None else {"query": query}
        return f"{path}?{urlencode({'token': self._token, **chosen})}"

    def accepts(self, token: str) -> bool:
        return any(hmac.compare_digest(os.fsencode(token), os.fsencode(it)) for it in self._tokens)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Ignores a lost connection, since a browser may leave at any time."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10

    def do_GET(self) -> None:
        self._send(*self._respond())

    def _respond(self) -> _Response:
        path, _, rest = self.path.partition("?")
        fields = dict(parse_qsl(rest))
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if not self.server.accepts(fields.get("token", bearer)):
            return _error_page(HTTPStatus.FORBIDDEN, "Open the address that has the token.")
        chosen = fields.get("query", "0")
        if path not in ("/", "/save") or not (chosen.isdecimal() and len(chosen) <= _MOST_DIGITS):
            return _error_page(HTTPStatus.NOT_FOUND, "There is no such page.")
        queries = state.summaries(self.server.log)
        shown = state.query(self.server.log, int(chosen) or _latest(queries))
        if path == "/":
            return HTTPStatus.OK, page.live_page(queries, shown, self.server.link), None
        if shown is None:
            return _error_page(HTTPStatus.NOT_FOUND, "This query is no longer kept.")
        return HTTPStatus.OK, page.saved_page(shown), f"query-{shown.summary.number}.html"

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing, because the request's line has the token."""

    def _send(self, status: HTTPStatus, document: str, filename: str | None) -> None:
        body = document.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        if filename:
            self.send_header("Content-Disposition", f'attachment; filename="{filename}"')
        self.end_headers()
        self.wfile.write(body)


def _error_page(status: HTTPStatus, reason: str) -> _Response:
    return status, f"<!doctype html><title>Tammar</title><p>{reason}</p>", None


def _latest(queries: list[state.Summary]) -> int:
    """Returns the number of the latest query, preferring one that runs, or 0 if there is none."""
    return max(((not it.is_over, it.number) for it in queries), default=(False, 0))[1]
