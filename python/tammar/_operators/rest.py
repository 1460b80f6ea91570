"""Readers of JSON over HTTP. A request that fails is an error, never a missing row."""

import json
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, NoReturn
from urllib import parse

import pyarrow as pa

from tammar import _arguments as checks
from tammar import _secrets
from tammar._arguments import Names
from tammar._conversion import row_values
from tammar._conversion.literals import Types, arrow_schema
from tammar._errors import DataError, FileError, QueryError, TammarError, unchained

_REQUESTS_AT_ONCE = 16
_URL_SYNTAX = "%/:?&=+,;@!$'()*[]"
_SHORTEST_KEY = 12
"""A value this long is not shown in errors whatever its name, since APIs call keys anything."""


class _Failure(Exception):
    """A failed request. `template` has a placeholder for it, and `detail` may hold secrets."""

    def __init__(self, kind: type[TammarError], template: str, detail: str = "") -> None:
        self.kind, self.template, self.detail = kind, template, detail


class Endpoint:
    """Makes requests, each given as text, and turns their replies into tables."""

    def __init__(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None,
        schema: Names | Types,
        timeout: float,
    ) -> None:
        self._is_post = method == "POST"
        self._url = parse.quote(checks.secret_text(url, "url"), _URL_SYNTAX)
        self._origin = _origin(self._url)
        self._headers = {"Content-Type": "application/json"} if self._is_post else {}
        if not isinstance(headers or {}, Mapping):
            raise QueryError(f"headers must be a dict, not a {type(headers).__name__}")
        for name, value in (headers or {}).items():
            self._headers[checks.text(name, "a header's name").title()] = _header(name, value)
        self._types: dict[str, pa.DataType | None]
        if isinstance(schema, pa.Schema | Mapping):
            self._types = {field.name: field.type for field in arrow_schema(schema, "schema")}
        else:
            self._types = dict.fromkeys(checks.names(schema, "schema"))
        if not self._types:
            raise QueryError("a REST reader needs at least one column")
        if not isinstance(timeout, int | float) or not 0 < timeout < 1e9:
            checks.reject("timeout", "a positive number of seconds", timeout)
        self._timeout = timeout

    def requests(self, arguments: Iterable[Any]) -> list[str]:
        if isinstance(arguments, str | bytes | Mapping) or not isinstance(arguments, Iterable):
            _reject("the arguments of the requests", "a list", arguments)
        return list(map(_body if self._is_post else self._suffix, arguments))

    def fetch(self, requests: list[str]) -> Iterator[pa.Table | None]:
        """Makes the requests, and yields one table at the end.

        Before that it yields None for each reply, which lets the engine cancel the run.
        """
        import ssl
        import urllib.request
        from concurrent.futures import ThreadPoolExecutor

        # Without a handler for redirects, which would send the headers' secrets to other hosts.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.ProxyHandler())
        if self._origin.startswith("https:"):
            opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.UnknownHandler())
        rows: list[Mapping[str, Any]] = []
        threads = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
        try:
            for reply in threads.map(lambda request: self._rows(opener, request), requests):
                rows += reply
                yield None
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        yield pa.table({name: self._column(name, rows) for name in self._types})

    def _suffix(self, argument: Any) -> str:
        if isinstance(argument, Mapping):
            query = parse.urlencode(argument, doseq=True)
            if self._url.endswith(("?", "&")):
                return query
            return ("&" if "?" in self._url else "?") + query
        if not isinstance(argument, str | int):
            _reject("a request's argument", "a string, a whole number or a dict", argument)
        suffix = parse.quote(checks.secret_text(str(argument), "a request's argument"), _URL_SYNTAX)
        if parse.urlsplit(self._url).path == "" and "?" not in self._url:
            is_same_host = suffix[:1] in ("", "/", "?")
            if not is_same_host:
                shown = _redact_suffix(suffix, [])
                raise QueryError(f"the argument {shown!r} would change the host; end url in '/'")
        return suffix

    def _rows(self, opener: Any, request: str) -> list[Mapping[str, Any]]:
        with unchained():
            try:
                return self._reply_rows(opener, request)
            except _Failure as failure:
                secrets = self._own_secrets()
                shown = self._redact(request, secrets)
                quoted = reprlib.repr(_secrets.hide(shown, secrets))
                what = f"the request {quoted} to {self._origin}"
                # Servers and libraries quote what they were sent.
                detail = _secrets.hide(failure.detail, secrets)
                raise failure.kind(failure.template.format(what) + detail) from None

    def _own_secrets(self) -> list[str]:
        """Returns what errors must not show: the headers, and any long segment of the URL."""
        segments = re.split("[/?&=;]", self._url[len(self._origin) :])
        secrets = [segment for segment in segments if len(segment) >= _SHORTEST_KEY]
        for name, value in self._headers.items():
            if name not in ("Accept", "Content-Type"):
                secrets += _secrets.spellings(value)
        _redact_suffix(self._url, secrets)  # It adds the values of the URL's own parameters.
        return secrets

    def _redact(self, request: str, secrets: list[str]) -> str:
        """Returns the request without the values that may be keys, and adds those to `secrets`."""
        if self._is_post:
            return json.dumps(_redact_value("", json.loads(request), secrets))
        if "?" not in self._url:
            return _redact_suffix(request, secrets)
        # It goes on with the URL's last parameter.
        last = re.split("[?&]", self._url)[-1]
        shown = _redact_suffix(f"?{last}{request}", secrets)[1:]
        return shown.removeprefix(last) if request[:1] != "&" else "&" + shown.partition("&")[2]

    def _reply_rows(self, opener: Any, request: str) -> list[Mapping[str, Any]]:
        import http.client
        import urllib.request

        url, body = (self._url, request.encode()) if self._is_post else (self._url + request, None)
        try:
            with opener.open(
                urllib.request.Request(url, body, self._headers), timeout=self._timeout
            ) as response:
                if not 200 <= response.status < 300:
                    raise _Failure(FileError, "{} failed: ", f"{response.status} {response.reason}")
                content = response.read()
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise _Failure(FileError, "{} failed: ", str(getattr(error, "reason", error))) from None
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise _Failure(DataError, "the reply to {} is not JSON: ", str(error)) from None
        if self._is_post:
            if isinstance(reply, dict) and reply.get("error"):
                raise _Failure(FileError, "{} failed: ", str(reply["error"]))
            if not isinstance(reply, dict) or "result" not in reply:
                raise _Failure(DataError, "the reply to {} has no 'result'")
            reply = [] if reply["result"] is None else reply["result"]
        rows = reply if isinstance(reply, list) else [reply]
        if not all(isinstance(row, dict) for row in rows):
            raise _Failure(DataError, "the reply to {} is neither an object nor a list of objects")
        return rows

    def _column(self, name: str, rows: list[Mapping[str, Any]]) -> pa.Array:
        values, kind = [row.get(name) for row in rows], self._types[name]
        try:
            if kind is None:
                return pa.array(values)
            is_text = kind in (pa.string(), pa.large_string()) or pa.types.is_decimal(kind)
            if is_text or any(isinstance(value, str) for value in values):
                texts = [v if isinstance(v, str | None) else json.dumps(v) for v in values]
                return pa.array(texts, pa.string()).cast(kind)
            return row_values.encode(values, kind)
        except (pa.ArrowException, TypeError, ValueError, ArithmeticError) as error:
            target = "one type" if kind is None else kind
            raise DataError(
                f"the values of '{name}' from {self._origin} do not fit {target}: {error}"
            ) from error


class RestRequests:
    """An executor that makes the requests in its input, `batch_size` at a time."""

    def __init__(self, endpoint: Endpoint, batch_size: int) -> None:
        self._endpoint = endpoint
        self._batch_size = checks.count(batch_size, "batch_size", least=1)

    def input_table(self, arguments: Iterable[Any]) -> pa.Table:
        """Returns the requests as the executor's input, which is to be partitioned by `number`."""
        requests = pa.array(self._endpoint.requests(arguments), pa.string())
        return pa.table({"number": pa.arange(0, len(requests)), "request": requests})

    def execute(self, batches: list[pa.Table], stream: int, channel: int) -> Iterator[Any]:
        for batch in pa.concat_tables(batches).to_batches(self._batch_size):
            yield from self._endpoint.fetch(batch["request"].to_pylist())

    def done(self, channel: int) -> None:
        return None


class _RestReader:
    _METHOD: ClassVar[str]

    def __init__(
        self,
        url: str,
        arguments: Iterable[Any],
        headers: Mapping[str, str] | None,
        projection: Names | Types,
        batch_size: int = 1000,
        *,
        timeout: float = 60,
    ) -> None:
        self._endpoint = Endpoint(self._METHOD, url, headers, projection, timeout)
        self._requests = self._endpoint.requests(arguments)
        self._batch_size = checks.count(batch_size, "batch_size", least=1)

    def get_own_state(self, num_channels: int) -> dict[int, list[slice]]:
        """Divides the requests among the channels."""
        count = len(self._requests)
        size = min(self._batch_size, count // num_channels + 1)
        items = [slice(start, start + size) for start in range(0, max(count, 1), size)]
        return {channel: items[channel::num_channels] for channel in range(num_channels)}

    def execute(self, channel: int, state: slice) -> tuple[None, Iterator[Any]]:
        """Makes the requests of one work item."""
        return None, self._endpoint.fetch(self._requests[state])


class InputRestGetAPIDataset(_RestReader):
    """Reads the replies to GET requests, as `Context.read_rest_get` does.

    `projection` is that call's `schema`.
    """

    _METHOD = "GET"


class InputRestPostAPIDataset(_RestReader):
    """Reads the replies to POST requests, as `Context.read_rest_post` does.

    `projection` is that call's `schema`.
    """

    _METHOD = "POST"


def _origin(url: str) -> str:
    try:
        parts = parse.urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if "@" in parts.netloc:
                raise QueryError("give a user and password in the header Authorization, not in url")
            return f"{parts.scheme}://{parts.netloc}"
    except ValueError:
        pass
    raise QueryError("url must be an http:// or https:// address")


def _header(name: str, value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch("[ -~]*", name + value):
        shown = name.partition(":")[0]
        raise QueryError(f"the header {shown!r} must be one line of ASCII text")
    return value


def _body(argument: Any) -> str:
    try:
        return json.dumps(argument, allow_nan=False)
    except (TypeError, ValueError):
        _reject("a request's argument", "what JSON can hold", argument)


def _reject(what: str, wanted: str, value: object) -> NoReturn:
    """Raises the error for a bad argument without quoting its value, which may hold a key."""
    raise QueryError(f"{what} must be {wanted}, not this {type(value).__name__}")


def _redact_suffix(suffix: str, secrets: list[str]) -> str:
    path, separator, query = suffix.partition("?")
    parameters = []
    for parameter in query.split("&"):
        name, equals, value = parameter.partition("=") if "=" in parameter else ("", "", parameter)
        parameters.append(name + equals + _redact_value(name, value, secrets))
    return path + separator + "&".join(parameters)


def _redact_value(name: str, value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        inherited = name if _secrets.is_secret_name(name) else ""
        return {key: _redact_value(inherited or key, it, secrets) for key, it in value.items()}
    if isinstance(value, list):
        return [_redact_value(name, it, secrets) for it in value]
    is_long = isinstance(value, str) and len(value) >= _SHORTEST_KEY and name != "method"
    if not is_long and not _secrets.is_secret_name(name):
        return value
    secrets.append(str(value))
    return _secrets.HIDDEN
