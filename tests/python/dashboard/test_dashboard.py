import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

import cloudpickle
import page_support
import pytest
from page_support import Gate, Page, eventually, fetch

import tammar
from tammar._commands.cli import main
from tammar._dashboard import report
from tammar._dashboard.markup import size

cloudpickle.register_pickle_by_value(page_support)

GROUPS = "select range % 150000 as k, count(*), max(range::text) from range(300000) group by k"


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(report, "_STALL_SECONDS", 0.5)


@pytest.fixture
def dashboard(ctx):
    with ctx.dashboard() as opened:
        yield opened


def page_once(dashboard, is_wanted):
    return eventually(lambda: fetch(dashboard.url), is_wanted)


def check_plan(page, run):
    shown = [(row["Operator"], row["Rows"], bool(row["Spilled"])) for row in page.table("plan")]
    assert shown == [(it.description, f"{it.rows:,}", it.bytes_spilled > 0) for it in run.operators]


def test_the_token_is_needed(ctx, monkeypatch):
    monkeypatch.setenv("TAMMAR_TOKEN", "shared-secret")
    with ctx.dashboard() as dashboard:
        ctx.sql("select 'confidential'").collect()
        base, _, token = dashboard.url.partition("/?token=")
        assert urlsplit(base).hostname == "127.0.0.1"
        for path in "/", "/save", "/?token=", f"/?token={token[:-1]}", "/?token=%ff", "/other":
            with pytest.raises(HTTPError, match="403") as refusal:
                fetch(base + path)
            assert not re.search(f"confidential|{token}", refusal.value.read().decode())
        for path in f"/page.css?token={token}", f"/?query=x&token={token}":
            with pytest.raises(HTTPError, match="404"):
                fetch(base + path)
        page = fetch(base, Authorization="Bearer shared-secret")
        assert "confidential" in page.text("sql") and "shared-secret" not in page.source


def test_opening_and_closing(ctx, tmp_path):
    ctx.sql("select 'before'").collect()
    dashboard = ctx.dashboard()
    port = urlsplit(dashboard.url).port
    assert ctx.dashboard() is ctx.dashboard(port) is dashboard and dashboard.url in repr(dashboard)
    assert "No query has run yet" in fetch(dashboard.url).text("view")
    with pytest.raises(tammar.QueryError, match="no query has run"):
        dashboard.save(tmp_path / "run.html")
    with pytest.raises(tammar.QueryError, match=f"open already, on port {port}"):
        ctx.dashboard(port - 1)
    with pytest.raises(tammar.FileError, match=f"cannot use port {port}"):
        tammar.Context().dashboard(port)
    ctx.sql("select 'during'").collect()
    dashboard.close()
    dashboard.close()
    with pytest.raises(URLError):
        fetch(dashboard.url)
    ctx.sql("select 'after'").collect()
    dashboard.save(tmp_path / "run.html")
    assert Page((tmp_path / "run.html").read_text()).text("sql") == "select 'during'"
    with pytest.raises(tammar.QueryError, match="has no query 2"):
        dashboard.save(tmp_path / "run.html", query=2)
    with pytest.raises(tammar.FileError, match="cannot write"):
        dashboard.save(tmp_path / "absent" / "run.html")
    with ctx.dashboard() as another:
        assert fetch(another.url).listed() == []


@pytest.mark.parametrize("workers", [None, 2])
def test_a_finished_run_agrees_with_its_profile(cluster_of, workers):
    context = tammar.Context(workers and cluster_of(workers))
    context.set_config("memory_limit", "1MB")
    query = context.sql(GROUPS)
    with context.dashboard() as dashboard:
        query.collect()
        page, run = fetch(dashboard.url), context.last_run
    assert (page.text("status"), page.text("sql")) == ("finished", GROUPS)
    check_plan(page, run)
    spilled = sum(operator.bytes_spilled for operator in run.operators)
    assert 0 < spilled <= run.bytes_spilled and page.totals()["Spilled"] == size(spilled)
    rows = [int(row["Rows read"].replace(",", "")) for row in page.table("workers")]
    assert (len(rows), sum(rows)) == ((3, 300_000) if workers else (0, 0))


@pytest.mark.parametrize("workers", [None, 2])
def test_a_stalled_query_shows_its_rows_and_what_it_waits_for(cluster_of, workers, tmp_path):
    context, gate = tammar.Context(workers and cluster_of(workers)), Gate(tmp_path)
    held = context.sql("from range(1234) t(n)").transform(gate, {"n": int}, foldable=False)
    place = r" on 127\.0\.0\.1:\d+" if workers else ""
    notice = rf"Nothing has moved for .*Actor 1 has 1 channel{place} inside function 'Gate'"
    with context.dashboard() as dashboard:
        with gate.holding(held.groupby("n").agg_sql("count(*) as c")):
            page_once(dashboard, lambda it: re.match(notice, it.text("notices")))
            page = page_once(dashboard, lambda it: it.table("plan")[0]["Rows"] == "1,234")
            rows = [row["Rows"] for row in page.table("plan")]
            assert (page.text("status"), rows[-1]) == ("running", "0")
            assert "is computing" in page.text("actor1")
            page_once(dashboard, lambda it: "waits for input from actor 1" in it.text("actor2"))
            context.sql("select 1").collect()
            assert fetch(dashboard.url).text("status") == "running"
        page = fetch(dashboard.url + "&query=1")
        assert (page.text("status"), page.text("notices")) == ("finished", "")


def test_a_silent_worker_its_loss_and_the_replay(tmp_path):
    gate = Gate(tmp_path)
    with tammar.LocalCluster(2, worker_timeout=300) as cluster:
        context = tammar.Context(cluster)
        context.set_config("min_workers", 2)
        numbers = context.sql("select range % 1000 as k from range(3000000)")
        held = numbers.groupby("k").agg_sql("count(*) as c").transform(gate, {"k": int, "c": int})
        with context.dashboard() as dashboard:
            with gate.holding(held):
                page_once(dashboard, lambda it: it.text("notices").count("inside function") == 2)
                victim = cluster.worker_pids[0]
                os.kill(victim, signal.SIGSTOP)
                try:
                    page_once(dashboard, lambda it: "has not answered for" in it.text("notices"))
                finally:
                    os.kill(victim, signal.SIGKILL)
                page_once(dashboard, lambda it: "replays" in it.text("events"))
            page, run = fetch(dashboard.url), context.last_run
    check_plan(page, run)
    assert page.totals()["Workers lost"] == "1"
    assert page.totals()["Steps replayed"] == f"{run.steps_replayed:,}" != "0"
    (lost,) = [row["Process"] for row in page.table("workers") if "lost" in row["Process"]]
    assert f"the worker at {lost.removesuffix('lost')} is lost" in page.text("events")


def test_a_query_that_ends_early_says_why(ctx, dashboard):
    with pytest.raises(tammar.DataError):
        ctx.sql("select (range || 'x')::int from range(1)").collect()
    page = fetch(dashboard.url)
    assert page.text("status") == "stopped" and "'0x'" in page.text("notices")
    with pytest.raises(ZeroDivisionError):
        ctx.sql("from range(1)").transform(lambda rows: 1 / 0, ["x"]).collect()
    assert "ZeroDivisionError" in fetch(dashboard.url).text("notices")
    batches = ctx.sql("from range(1000000000000000)").to_batches()
    next(batches)
    page_once(dashboard, lambda it: "inside Stream" in it.text("notices"))
    batches.close()
    assert "closed" in fetch(dashboard.url).text("notices")


def test_each_kind_of_query_is_listed_under_its_text(ctx, dashboard, tmp_path):
    for text in (
        "create table t as from range(5)",
        "update t set range = 1 where range > 2",
        f"copy t to '{tmp_path}/t.parquet'",
        "explain analyze select sum(range) from t",
    ):
        ctx.sql(text)
        assert fetch(dashboard.url).text("sql") == text
    before = fetch(dashboard.url).listed()
    text = "with recursive r(n) as (select 1 union all select n + 1 from r where n < 99) from r"
    ctx.sql(text).filter("n > 3").collect()
    page = fetch(dashboard.url)
    assert page.listed()[1:] == before and page.text("sql") == text
    assert re.match(r"Plan of run \d+", page.text("plan"))


def test_secrets_and_huge_texts_are_left_out(ctx, dashboard):
    ctx.sql("set s3_secret_key = 'hunter2'; select 1").collect()
    assert "hunter2" not in fetch(dashboard.url).source
    ctx.sql(f"select range::text || '{'é' * 10**6}' as s from range(1)").collect()
    assert len(fetch(dashboard.url).source) < 100_000


def test_many_queries_at_once_leave_the_latest(ctx, dashboard):
    def run(number):
        return fetch(dashboard.url) if number % 10 == 0 else ctx.sql(f"select {number}").collect()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(300)))
    ctx.sql("select 0").collect()
    assert fetch(dashboard.url).listed()[0] == 271 and len(fetch(dashboard.url).listed()) == 50
    assert "no longer kept" in fetch(dashboard.url + "&query=999").text("view")


def test_a_client_that_says_nothing_holds_nobody_up(ctx, dashboard):
    with socket.create_connection(("127.0.0.1", urlsplit(dashboard.url).port)):
        assert fetch(dashboard.url).listed() == []
        dashboard.close()


def test_the_command_serves_the_page_and_saves_it_after_ctrl_c(tmp_path):
    text = "select sum(range % 7) from range(1000000000000000)"
    options = ["--dashboard", "--save-dashboard", tmp_path / "run.html", "--set", "threads=1"]
    command = [sys.executable, "-m", "tammar", "sql", text, *options]
    folder = Path(tammar.__file__).parents[1]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            eventually(lambda: fetch(url), lambda it: re.search(r"\d,\d{3}", it.text("plan")))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    page = Page((tmp_path / "run.html").read_text())
    assert (page.text("sql"), page.text("status")) == (text, "stopped")


def test_a_page_that_cannot_be_saved_hides_no_error(tmp_path, capsys):
    assert main(["sql", "select 1", "--save-dashboard", f"{tmp_path}/data.csv"]) == 1
    assert capsys.readouterr().out == ""
    assert main(["sql", "select absent", "--save-dashboard", f"{tmp_path}/run.html"]) == 1
    assert re.search("(?s)no page was saved.*'absent'", capsys.readouterr().err)
