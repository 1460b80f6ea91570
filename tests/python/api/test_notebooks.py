"""The first rows of a stream: `show`, and what a notebook displays unasked."""

import io
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter
from rich.cells import cell_len
from user_aggregates import WEIGHTED

import tammar
from tammar._display import grid
from tammar._streams import excerpts

HOSTILE = '<img src="x" onerror="alert(1)">&amp; $x$'


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """A loaded machine must not turn a preview into a schema."""
    monkeypatch.setattr(excerpts, "_PREVIEW_SECONDS", 100.0)


def displayed(value):
    """The caption and the rows of what IPython would send to a notebook."""
    forms, _ = DisplayFormatter().format(value)
    assert "\x1b" not in forms["text/plain"]
    page = ElementTree.fromstring(forms["text/html"].replace("<br>", " "))
    assert page.find(".//img") is None
    return page[0].text, [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]


def shows_schema(stream):
    return displayed(stream)[1][0] == ["column", "type"]


def test_a_stream_shows_its_first_rows(ctx, tmp_path):
    pl.DataFrame({"n": range(100_000)}).write_parquet(tmp_path / "n.parquet", row_group_size=999)
    stream = ctx.read_parquet(tmp_path / "n.parquet")
    assert displayed(stream) == (
        "the first 10 rows",
        [["n BIGINT"], *([f"{n}"] for n in range(10))],
    )
    ctx.set_config("preview_rows", 2)
    assert displayed(stream.top_k("n", 2, descending=True)) == (
        "2 rows",
        [["n BIGINT"], ["99999"], ["99998"]],
    )
    assert displayed(stream.filter("n < 0")) == ("0 rows", [["n BIGINT"]])
    assert ctx.last_run is None
    ctx.set_config("preview_rows", 0)
    assert shows_schema(stream)


def test_names_and_values_stay_text(ctx):
    rows = pa.table({HOSTILE: [HOSTILE, "\x1b[2J", None, "x" * 10**6], "s": [{HOSTILE: 1}] * 4})
    _, (header, *body) = displayed(ctx.from_arrow(rows))
    assert header[0] == f"{HOSTILE} VARCHAR" and "<img" in header[1]
    assert [row[0] for row in body] == [HOSTILE, "\\x1b[2J", "NULL", "x" * 200 + "…"]


def test_a_wide_stream_shows_some_columns(ctx):
    caption, rows = displayed(ctx.from_arrow(pa.table({f"c{n}": [n] for n in range(2000)})))
    assert (caption, rows[1][-1]) == ("1 row, 100 of 2,000 columns", "99")


def test_user_code_is_not_called_unasked(ctx):
    calls = []

    def record(values):
        calls.append(values)
        return values

    ctx.register_function("record", record, "bigint")
    numbers = ctx.sql("from range(3) t(n)")
    for stream in (
        numbers.transform(record, ["n"]),
        numbers.with_columns(m=record),
        ctx.sql("select sum(record(range)) over () from range(3)"),
        ctx.sql("from range(3) where range in (select record(1))"),
        ctx.sql("values (record(1))"),
    ):
        assert shows_schema(stream)
    assert not calls


def test_a_users_aggregate_is_not_called_unasked(ctx):
    ctx.register_aggregate("mine", WEIGHTED)
    for call in "mine(range, 1)", "mine(range, 1) over (order by range)":
        assert shows_schema(ctx.sql(f"select {call} from range(3)"))


def test_a_stream_of_another_library_is_not_drawn_on(ctx):
    taken = []
    batch = pa.record_batch({"n": [1]})
    batches = (taken.append(1) or batch for _ in range(3))
    stream = ctx.from_arrow(pa.RecordBatchReader.from_batches(batch.schema, batches))
    assert shows_schema(stream) and not taken
    assert stream.collect().height == 3


def test_a_slow_or_failing_stream_shows_its_schema(ctx, monkeypatch):
    assert shows_schema(ctx.sql("select (range || 'x')::int from range(3)"))
    monkeypatch.setattr(excerpts, "_PREVIEW_SECONDS", 0.1)
    assert shows_schema(ctx.sql("select sum(range % 7) from range(1000000000000000)"))


def test_a_clusters_stream_is_previewed_here(cluster_of):
    context = tammar.Context(cluster_of(2))
    stream = context.sql("select count(*) as n from range(5)")
    assert displayed(stream)[1][1:] == [["5"]] and context.last_run is None


def test_show_runs_anything(ctx, capsys):
    doubled = ctx.sql("from range(7) t(n)").transform(lambda rows: rows * 2, ["n"]).sort("n")
    for limit, last, caption in (2, "2", "the first 2 rows"), (None, "12", "7 rows"):
        doubled.show(limit)
        lines = capsys.readouterr().out.splitlines()
        assert (lines[-3].strip("│ "), lines[-1]) == (last, caption)
    with pytest.raises(tammar.QueryError, match="limit must be at least 0"):
        doubled.show(-1)


def test_show_gives_a_notebook_html():
    program = """if True:
        from IPython import InteractiveShell
        shell = InteractiveShell.instance(config=Config(HistoryManager=Config(enabled=False)))
        shell.display_formatter.active_types = ["text/plain", "text/html"]
        shell.display_pub.publish = lambda data, **rest: print(data["text/html"])
        shell.run_cell("import tammar; tammar.Context().sql('select 6 * 7').show()")"""
    command = [sys.executable, "-c", "from traitlets.config import Config\n" + program]
    folder = Path(tammar.__file__).parents[1]
    assert ">42</td>" in subprocess.check_output(command, cwd=folder, text=True)


TEXTS = st.lists(st.sampled_from([*"ax 東é\n\x1b", "e\u0301", "🙂", "long words " * 9])).map(
    "".join
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(TEXTS, TEXTS, st.none() | TEXTS), min_size=1), st.integers(20, 150))
def test_any_table_fits(texts, width):
    columns = [grid.Column(name, kind, False, [value, "1"]) for name, kind, value in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "_PAGE_WIDTH", width)
        *lines, _ = grid.draw_fitted(columns, "", io.StringIO()).split("\n")
    (drawn,) = set(map(cell_len, lines))
    assert drawn <= width and lines[0].endswith("╮") and lines[-2].startswith("│ 1")
