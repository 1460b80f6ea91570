"""The manual's code runs and prints what it shows, its links hold, and its lists are current."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import tammar
from tools import chart, manual

ROOT = Path(__file__).parents[2]
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS]
DEFAULT_SERVER = "grpc://127.0.0.1:7410"


def each_page(where=lambda page: True):
    return pytest.mark.parametrize("page", list(filter(where, PAGES)), ids=lambda page: page.name)


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info in languages]


class Shell:
    """Runs a page's shell commands with this tree's `tammar`.

    A storage server is moved to a free port, and runs until `stack` closes.
    """

    def __init__(self, stack):
        self.stack, self.server = stack, DEFAULT_SERVER
        self.environment = os.environ | {
            "PYTHON": sys.executable,
            "PYTHONPATH": str(Path(tammar.__file__).parents[1]),
            "TAMMAR": str(ROOT),
        }

    def run(self, script):
        if "storage serve" in script:
            serving = script.rstrip().replace("tammar", 'exec "$PYTHON" -m tammar') + " --port 0"
            server = self.start(serving)
            self.stack.callback(server.terminate)
            self.server = server.stdout.readline().split()[-1]
            return ""
        commands = 'python() { "$PYTHON" "$@"; }; tammar() { python -m tammar "$@"; }\n'
        process = self.start(commands + script.replace(DEFAULT_SERVER, self.server))
        printed, _ = process.communicate()
        assert process.returncode == 0, script
        return printed

    def start(self, script):
        options = {"env": self.environment, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        return self.stack.enter_context(subprocess.Popen(["bash", "-ec", script], **options))


@each_page(lambda page: blocks(page, "python"))
def test_code_runs(page, tmp_path, monkeypatch, capsys):
    """A `text` block must equal what the block before it prints.

    Shell commands run only in the tutorial, because other pages' need clouds or clusters.
    """
    languages = ["python", "text", "sh"] if page.name == "tutorial.md" else ["python", "text"]
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    printed = None
    with ExitStack() as stack:
        shell = Shell(stack)
        for block in blocks(page, *languages):
            if block.info == "text":
                assert printed == block.content
            elif block.info == "sh":
                printed = shell.run(block.content)
            else:
                # The blank lines make a traceback's line numbers those of the page.
                code = "\n" * (block.map[0] + 1) + block.content
                exec(compile(code, page, "exec"), namespace)
                printed = capsys.readouterr().out


def anchors(page):
    parsed = tokens(page)
    titles = (it.content for before, it in pairwise(parsed) if before.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page()
def test_links_hold(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    for link in (token.attrs["href"] for token in inline if token.type == "link_open"):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page_and_the_code_names_no_other():
    pages = {page.name for page in DOCS}
    readme = (ROOT / "README.md").read_text()
    assert set(re.findall(r"\(docs/([\w-]+\.md)", readme)) == pages
    for pattern in "python/**/*.py", "include/**/*.h", "src/**/*.h", "src/**/*.cc":
        for source in ROOT.glob(pattern):
            assert set(re.findall(r"docs/([\w-]+\.md)", source.read_text())) <= pages, source


def test_the_contributing_page_quotes_real_code():
    page = ROOT / "docs/contributing.md"
    excerpts = blocks(page, "cpp")
    assert excerpts
    for excerpt in excerpts:
        path, _, code = excerpt.content.removeprefix("// ").partition("\n")
        source = " ".join((ROOT / path).read_text().split())
        for part in code.split("// ..."):
            assert " ".join(part.split()) in source, path


@each_page(lambda page: page.stem in ("architecture", "contributing", "recovery"))
def test_named_files_exist(page):
    for path in re.findall(r"`(\w+/[\w/]+(?:\.h|\.cc|\.py)?)`", page.read_text()):
        assert (ROOT / path).exists() or (ROOT / "src" / path).exists(), path


@each_page(lambda page: "<!-- generated" in page.read_text())
def test_generated_lists_are_current(page):
    text = page.read_text()
    assert text == manual.refreshed(text), "run: .venv/bin/python -m tools.manual"


def test_the_chart_shows_the_current_figures():
    page = chart.PAGE.read_text()
    assert dict(chart.panels(page))["Scale 10"].keys() >= {"Q1", "Q22"}
    assert chart.CHART.read_text() == chart.drawn(page), "run: .venv/bin/python -m tools.chart"


def test_every_rule_is_described(ctx):
    with pytest.raises(tammar.QueryError) as refusal:
        ctx.set_config("disabled_rules", ["?"])
    rules = re.search("some of (.*);", str(refusal.value))[1].split(", ")
    table = (ROOT / "docs/configuration.md").read_text().partition("| Rule | Effect |")[2]
    assert sorted(re.findall(r"(?m)^\| `(\w+)` \|", table)) == rules
