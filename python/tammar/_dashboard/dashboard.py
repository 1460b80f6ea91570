"""Dashboard: the user's handle to the page and its server."""

import html
import pathlib
from typing import Self

from tammar import _arguments as arguments
from tammar import _core
from tammar._errors import FileError, QueryError


def html_path(path: arguments.Path) -> pathlib.Path:
    """Insists on the ending .html, since a mistyped name of another kind could replace data."""
    target = pathlib.Path(arguments.locations([path])[0])
    if target.suffix.lower() not in (".html", ".htm"):
        arguments.reject("a page's path", "one that ends in .html", str(target))
    return target


class Dashboard:
    """A web page on this machine that shows a context's queries, from `Context.dashboard`.

    It is served until `close`, the end of a `with` block, or the end of the program.
    """

    def __init__(self, _context: _core.Context, _port: int) -> None:
        # Most programs have no dashboard, and need not wait for Python's web server to load.
        from tammar._dashboard.server import Server

        self._log = _core.log_queries(_context)
        try:
            self._server = Server(self._log, _port)
        except FileError:
            self._log.close()
            raise
        self._port = self._server.server_address[1]
        self._is_open = True

    @property
    def url(self) -> str:
        """The page's address, with its token."""
        return self._server.url

    def save(self, path: arguments.Path, query: int | None = None) -> None:
        """Writes the page of a query, by default the latest, as one .html file.

        It works after `close` too.
        """
        from tammar._dashboard import page, state

        target = html_path(path)
        numbers = [summary.number for summary in state.summaries(self._log)]
        if not numbers:
            raise QueryError("no query has run since the dashboard was opened")
        number = numbers[-1] if query is None else arguments.count(query, "query", 1)
        found = state.query(self._log, number)
        if found is None:
            raise QueryError(f"the dashboard has no query {number}; its latest is {numbers[-1]}")
        try:
            target.write_text(page.saved_page(found), encoding="utf-8")
        except OSError as error:
            raise FileError(f"cannot write '{target}': {error.strerror}") from None

    def close(self) -> None:
        """Stops serving the page. Later queries are not recorded."""
        self._is_open = False
        self._log.close()
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Dashboard at {self.url}>" if self._is_open else "<Dashboard, closed>"

    def _repr_html_(self) -> str | None:
        url = html.escape(self.url)
        return f'<a href="{url}" target="_blank">{url}</a>' if self._is_open else None
