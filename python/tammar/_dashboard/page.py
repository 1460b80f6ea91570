"""Whole documents: the live page, and a saved report. Neither loads anything else."""

import base64
import hashlib
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from tammar._dashboard.markup import tag
from tammar._dashboard.report import report
from tammar._dashboard.state import Query, Summary
from tammar._display.formatting import duration

_STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
_SCRIPT = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
_LONGEST_TITLE = 120

Link = Callable[[str, int | None], str]
"""Gives the address of a path, for one query or for the latest."""


def live_page(queries: list[Summary], shown: Query | None, link: Link) -> str:
    if shown is None:
        absence = "This query is no longer kept." if queries else "No query has run yet."
        main = tag("main", tag("p.quiet", absence))
    else:
        main = report(shown, tag("a.save", "Save", href=link("/save", shown.summary.number)))
    entries = (_entry(query, shown, link) for query in reversed(queries))
    home = tag("a.home", "Tammar", tag("span.quiet", "follow the latest"), href=link("/", None))
    offline = tag("p.notice", "The program has ended, or cannot be reached.", id="offline")
    body = tag("body", offline, tag("div", tag("nav", home, *entries), main, id="view"))
    body.append(_code("script", _SCRIPT))
    return _document("Tammar", body, f"script-src {_digest(_SCRIPT)}; connect-src 'self'")


def saved_page(query: Query) -> str:
    body = tag("body", tag("div", report(query), id="view"))
    return _document(f"Tammar: query {query.summary.number}", body, "")


def _entry(query: Summary, shown: Query | None, link: Link) -> Element:
    is_shown = shown is not None and shown.summary.number == query.number
    title = " ".join((query.sql or query.first_operator)[: 10 * _LONGEST_TITLE].split())
    started = datetime.fromtimestamp(query.started)
    return tag(
        "a.query.shown" if is_shown else "a.query",
        tag(f"span.dot.{query.status}", title=query.status),
        tag("strong", str(query.number)),
        tag("span.quiet", f"{started:%H:%M:%S} · {duration(query.seconds)}"),
        tag("code", title[:_LONGEST_TITLE]),
        href=link("/", query.number),
    )


def _document(title: str, body: Element, allowed: str) -> str:
    """Adds the head. Its policy would keep text that became markup from running or fetching."""
    policy = f"default-src 'none'; img-src data:; style-src {_digest(_STYLE)}; {allowed}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": policy}),
        Element("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),
        _code("style", _STYLE),
    )
    return "<!doctype html>\n" + tostring(tag("html", head, body, lang="en"), "unicode", "html")


def _code(kind: str, source: str) -> Element:
    element = Element(kind)
    element.text = source
    return element


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
