"""Plans, pictures, statistics, progress, and results that stream."""

import dataclasses
import io
import itertools
import re
import sys
import threading
from types import SimpleNamespace
from xml.etree import ElementTree

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from streams_support import A, in_batches

import tammar
from tammar._display import progress


@pytest.fixture
def query(ctx, tmp_path):
    pq.write_table(A, tmp_path / "a.parquet")
    stream = ctx.read_parquet(tmp_path / "a.parquet").filter("id < 77 and s <> '<&>'")
    return stream.groupby("b").agg({"k": "sum"})


def test_explain_shows_what_was_pushed_and_runs_nothing(ctx, query, capsys):
    assert query.explain() is None
    scan = next(line for line in capsys.readouterr().out.splitlines() if "a.parquet" in line)
    assert "id < 77" in scan
    assert ctx.last_run is None


def test_analyze_adds_each_operators_rows(ctx, query, capsys):
    query.explain(analyze=True)
    kept = len(pl.from_arrow(A).filter(pl.col("id") < 77, pl.col("s").is_not_null()))
    assert re.search(rf"\b{kept} +[\d.]+ +[\d.]+ .*a\.parquet", capsys.readouterr().out)
    assert ctx.last_run.operators[0].rows == kept
    assert ctx.last_run.bytes_read > 0


def test_a_picture_is_svg_in_which_a_querys_text_stays_text(query, tmp_path):
    picture = query.explain("graph")
    picture.save(tmp_path / "graph.svg")
    assert (tmp_path / "graph.svg").read_text() == picture._repr_svg_()
    assert "'<&>'" in "".join(ElementTree.fromstring(picture.svg).itertext())
    with pytest.raises(tammar.FileError, match="absent"):
        picture.save(tmp_path / "absent" / "graph.svg")


def test_a_task_graph_explains_itself(ctx, capsys):
    graph = tammar.TaskGraph(ctx)
    graph.new_blocking_node({0: graph.new_input_reader_node(in_batches(A))}, tammar.Executor())
    graph.explain()
    drawn = "".join(ElementTree.fromstring(graph.explain("graph").svg).itertext())
    for text in (capsys.readouterr().out, drawn):
        assert "reader 'BatchReader'" in text and "executor 'Executor'" in text


HOSTILE = '<script>alert("&")</script>\x1b[2J'


def cells(shown):
    page = ElementTree.fromstring(shown._repr_html_().replace("\x1b", "ESC"))
    assert page.find(".//script") is None
    return [[cell.text.replace("ESC", "\x1b") for cell in row] for row in page.iter("tr")]


def test_a_notebook_shows_the_schema_of_a_stream_that_it_must_not_run(ctx):
    stream = ctx.from_arrow(pa.table({HOSTILE: [[1]], "b": [0.5]}))
    stream = stream.transform(lambda frame: 1 / 0, stream.arrow_schema)
    assert cells(stream) == [["column", "type"], [HOSTILE, "list<item: int64>"], ["b", "double"]]
    printed = []
    stream._repr_pretty_(SimpleNamespace(text=printed.append), False)
    assert printed[0].splitlines()[-1].split() == ["b", "double"]
    assert "\x1b" not in printed[0]
    assert ctx.last_run is None


def test_contexts_clusters_and_expressions_say_what_they_are(ctx):
    assert repr(ctx) == "<Context, tables: none>"
    ctx.register("a", ctx.from_arrow(A))
    assert repr(ctx) == "<Context, tables: a>"
    assert repr(tammar.LocalCluster()) == "LocalCluster(workers=None)"
    assert repr(tammar.col("a b")) == 'Expression("a b")'
    assert repr(tammar.col("a").alias("b")) == "Expression(a).alias('b')"


def test_a_run_shows_its_profile(ctx):
    rows = ctx.from_arrow(pa.table({HOSTILE: range(2000)}))
    rows.filter(rows[HOSTILE] < 1234).collect()
    run = ctx.last_run
    header, *body = cells(run)
    assert [row[header.index("operator")] for row in body] == [
        operator.description for operator in run.operators
    ]
    assert any("<script>" in row[-1] for row in body)
    assert "1,234" in [row[header.index("rows")] for row in body]
    totals, _, *lines = repr(run).splitlines()
    assert "spilled 0.0" in totals and "lost" not in totals
    assert [line.split()[:5] for line in lines] == [row[:5] for row in body]
    assert "\x1b" not in repr(run)
    assert "workers lost 2" in repr(dataclasses.replace(run, workers_lost=2))


def test_batches_come_in_order(each_ctx):
    batches = each_ctx.from_arrow(A).sort("id", descending=True).to_batches()
    assert pa.Table.from_batches(batches) == A.sort_by([("id", "descending")])
    assert list(each_ctx.from_arrow(A).limit(0).to_batches()) == []


def test_an_endless_query_streams_and_stops_when_dropped(ctx):
    stopped = threading.Event()

    def forever(frame):
        try:
            yield from itertools.repeat(frame)
        finally:
            stopped.set()

    batches = ctx.from_arrow(A).transform(forever, ["id"]).to_batches()
    assert next(batches)["id"][0].as_py() == 0
    del batches
    assert stopped.wait(60)


def test_a_limit_stops_an_endless_function(each_ctx):
    assert (
        len(each_ctx.from_arrow(A).transform(itertools.repeat, ["id"]).limit(500).collect()) == 500
    )


@pytest.mark.parametrize("has_function", [False, True])
@pytest.mark.parametrize("rows", [0, 120])
def test_other_libraries_read_a_stream(ctx, has_function, rows):
    stream = ctx.from_arrow(A[:rows])
    if has_function:
        stream = stream.transform(lambda frame: frame, A.column_names)
    assert pa.table(stream).sort_by("id").to_pylist() == A[:rows].to_pylist()
    assert pl.DataFrame(stream).shape == (rows, A.num_columns)
    assert duckdb.sql("select count(id) from stream").fetchall() == [(rows,)]


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("is_enabled", [True, False])
def test_progress_shows_on_a_terminal_only(ctx, monkeypatch, is_terminal, is_enabled):
    screen, polled = io.StringIO(), threading.Event()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    ctx._native.observe(lambda *state: progress.observe(*state) or polled.set())
    ctx.set_config("progress", is_enabled)
    ctx.from_arrow(A).transform(lambda frame: polled.wait() and frame, ["id"]).collect()
    if is_terminal and is_enabled:
        assert re.search("Reading|Finishing", screen.getvalue())
    else:
        assert screen.getvalue() == ""
