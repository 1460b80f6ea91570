"""Reads a dashboard's page without a browser."""

import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

_VOID = ("meta", "link")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self._builder = source, TreeBuilder()
        self.feed(source)
        self.root = self._builder.close()

    def handle_starttag(self, tag, attributes):
        if tag not in _VOID:
            self._builder.start(tag, dict(attributes))

    def handle_endtag(self, tag):
        self._builder.end(tag)

    def handle_data(self, data):
        self._builder.data(data)

    def text(self, identifier):
        found = self.root.findall(f".//*[@id='{identifier}']")
        return "".join(text for element in found for text in element.itertext())

    def totals(self):
        return {tile[0].text: tile[1].text for tile in self.root.iterfind(".//dl/div")}

    def table(self, identifier):
        """Returns a dict for each row that has cells."""
        section = self.root.find(f".//*[@id='{identifier}']")
        header = [cell.text for cell in section.iterfind(".//thead//th")]
        rows = (["".join(it.itertext()) for it in row.iter("td")] for row in section.iter("tr"))
        return [dict(zip(header, row, strict=True)) for row in rows if row]

    def listed(self):
        return [int(entry.text) for entry in self.root.iterfind(".//nav/a/strong")]


def fetch(url, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, headers=headers), timeout=60) as reply:
        return Page(reply.read().decode())


def eventually(get, is_wanted):
    """Calls `get` until it gives what is wanted, and returns that."""
    deadline = time.monotonic() + 120
    while True:
        found = get()
        if is_wanted(found):
            return found
        assert time.monotonic() < deadline, getattr(found, "source", found)
        time.sleep(0.05)


class Gate:
    """A function for `transform` that holds its rows until a file exists, in any process."""

    def __init__(self, folder):
        self._file = Path(folder) / "open"

    def __call__(self, rows):
        eventually(self._file.exists, bool)
        return rows

    @contextmanager
    def holding(self, stream):
        """Runs the stream on another thread. It has ended, without an error, after the block."""
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(stream.collect)
            try:
                yield
            finally:
                self._file.touch()
            run.result()
