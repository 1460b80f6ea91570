"""A write with a `job` name goes on after its driver is lost. DuckDB checks the rows."""

import os
import random
import runpy
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import deltalake
import duckdb
import job_programs as programs
import polars as pl
import pyarrow as pa
import pytest
from mixed_rows import assert_same_rows

import tammar

KILLED_JOBS = int(os.environ.get("TAMMAR_KILLED_JOBS", 4))
STATE = Path("out/.tammar-jobs/test")


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs") / "rows"
    programs.make_rows(folder)
    return folder


@pytest.fixture(autouse=True)
def here(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows").symlink_to(rows)


def check_output(shape):
    summary = "select count(*), sum(hash(file::bigint, n)) from ({})"
    ours = duckdb.sql(summary.format("from 'out/**/*.parquet'")).fetchall()
    oracle = programs.ORACLES[shape].format(rows="rows")
    assert ours == duckdb.sql(summary.format(oracle)).fetchall()
    assert {path.name for path in STATE.iterdir()} == {"done", "job", "lock", "output"}


def snapshot():
    return {path: path.stat().st_mtime_ns for path in Path("out").rglob("*") if path.is_file()}


@pytest.mark.parametrize(("first", "second"), [(0, 2), (1, 0)])
def test_a_killed_job_repeats_a_tenth_of_its_work_at_most(first, second):
    programs.run("transform", fatal="first:25", workers=first)
    assert not list(Path("out").rglob("*.parquet"))
    programs.run("transform", workers=second, threads=2)
    check_output("transform")
    assert programs.calls("first") <= programs.FILES + 2

    before = snapshot(), programs.calls("first")
    programs.run("transform")
    assert (snapshot(), programs.calls("first")) == before


def test_a_job_with_a_shuffle_goes_on_from_its_last_kept_stage():
    programs.run("shuffle", fatal="second:1")
    programs.run("shuffle", workers=2)
    check_output("shuffle")
    assert programs.calls("first") == programs.FILES


@pytest.mark.parametrize("seed", range(KILLED_JOBS))
def test_jobs_that_are_killed_at_random(seed):
    dice = random.Random(seed)
    shape = dice.choice(list(programs.ORACLES))
    for seconds in dice.uniform(0, 0.9), None:
        command = programs.command(shape, dice.choice([0, 0, 2]), threads=dice.choice([1, 2]))
        with subprocess.Popen(command, stdout=subprocess.PIPE) as driver:
            assert driver.stdout.readline() == b"ready\n"
            with suppress(subprocess.TimeoutExpired):
                driver.wait(seconds)
            driver.kill()
    assert driver.returncode == 0
    check_output(shape)


@pytest.mark.parametrize("mode", ["error", "append", "overwrite"])
@pytest.mark.parametrize("reached", ["before", "within", "after"])
def test_a_run_that_ended_during_its_commit(ctx, mode, reached):
    # A lake table's log lets the work be done, and then stops the commit.
    def obstruct(frame):
        if not Path("again").exists():
            Path("out/_delta_log").mkdir(exist_ok=True)
            Path("out/_delta_log/00000000000000000000.json").touch()
        return frame

    def write():
        rows = ctx.sql("from range(300000)").transform(obstruct, {"range": pa.int64()}, ["range"])
        return rows.write_parquet("out", 100_000, mode=mode, job="test")

    with pytest.raises(tammar.FileError, match="Delta"):
        write()
    shutil.rmtree("out/_delta_log")
    Path("again").touch()
    if reached == "after":
        write()
        (STATE / "done").unlink()
    if reached == "within":
        name = (STATE / "output").read_text().split()[1]
        Path("out", name).write_text("half")
        Path("out/.tammar-commit").write_text(f"tammar-commit 1\nwriter 1\nnew {name}\nend\n")
    files = write().collect()["filename"]
    assert sorted(files) == sorted(str(path.resolve()) for path in Path("out").glob("*.parquet"))
    totals = duckdb.sql("select count(*), count(distinct range) from 'out/*.parquet'").fetchall()
    assert totals == [(300_000, 300_000)]


def same(stream, typed=True):
    schema = pa.schema(stream.limit(0).to_arrow().schema) if typed else list(stream.schema)
    return stream.transform(lambda frame: frame, schema, list(stream.schema))


@pytest.mark.parametrize("number", range(1, 23))
def test_tpch_as_jobs(each_ctx, tpch, number):
    context = tpch.register(each_ctx)
    context.sql(tpch.sql[number]).write_parquet("out", job="test")
    context.sql(tpch.sql[number]).write_parquet("plain")
    ours, plain = (duckdb.read_parquet(f"{name}/*.parquet") for name in ("out", "plain"))
    assert_same_rows(ours.to_arrow_table(), plain.to_arrow_table())
    before = snapshot()
    context.sql(tpch.sql[number]).write_parquet("out", job="test")
    assert snapshot() == before


@pytest.mark.parametrize(
    "sql",
    [
        "select count(*) as n from t",
        "from t where n < 0",
        "select file, count(*) as n from t where n < 0 group by file",
        "select a.n, b.file from t a join t b on a.n = b.n + 1 where a.n % 1000 = 0",
        "select n from t where n % 999 = 0 union all select -n from t where n % 998 = 0",
        "select n, rank() over (partition by file order by n desc) as r from t qualify r < 3",
        "select n from t order by n desc limit 5",
    ],
)
@pytest.mark.parametrize("typed", [True, False])
def test_stages_keep_the_answer(each_ctx, sql, typed):
    files = [f"rows/0{file}.parquet" for file in range(5)]
    each_ctx.register("t", same(each_ctx.read_parquet(files), typed))
    stream = each_ctx.sql(sql)
    stream.transform(lambda frame: frame, list(stream.schema), list(stream.schema)).write_csv(
        "out", job="test"
    )
    expected = duckdb.sql(f"with t as (from read_parquet({files})) {sql}")
    ours = duckdb.sql("from read_csv('out/*.csv', header = true)")
    assert sorted(ours.fetchall()) == sorted(expected.fetchall())


def test_kept_rows_stay_in_the_order_of_their_source(ctx):
    firsts = same(ctx.read_parquet("rows")).filter("n % 65536 < 2")
    same(firsts).sort("file").write_parquet("out", job="test")
    assert pl.read_parquet("out/*.parquet")["n"].is_sorted()


def test_a_shared_random_step_runs_once(ctx):
    ctx.register("t", ctx.read_parquet("rows").with_columns_sql("random() < 0.5 as heads"))
    ctx.register("heads", same(ctx.sql("select n from t where heads")))
    ctx.sql("from heads union all select n from t where not heads").write_parquet("out", job="test")
    totals = duckdb.sql("select count(*), count(distinct n) from 'out/*.parquet'").fetchall()
    assert totals == [(programs.FILES * programs.FILE_ROWS,) * 2]


def test_undeclared_types_and_the_time_are_the_same_in_all_files(ctx):
    def late(frame):
        if frame["file"][0] == 20 and not Path("again").exists():
            raise ValueError("not yet")
        return frame.head(1).with_columns(n=pl.lit(None if frame["file"][0] < 9 else 7))

    def write():
        rows = ctx.read_parquet("rows").with_columns_sql("now() as at")
        rows.transform(late, ["n", "at"], ["file", "at"]).write_parquet("out", job="test")

    with pytest.raises(ValueError, match="not yet"):
        write()
    Path("again").touch()
    write()
    written = pl.read_parquet("out/*.parquet")
    assert (written["n"].sum(), len(written), written["at"].n_unique()) == (21 * 7, 30, 1)


PROGRAM = """
import time, polars as pl, tammar
from os import environ
from random import random
with_columns = time.time()
NAMES = {"a", "b", "c", "d"}
FACTOR = 2
class Scaler:
    def __init__(self, by): self.by = by
    def __call__(self, frame): return frame.with_columns(n=helper(pl.col("n")) * self.by)
def helper(n): return n + FACTOR + len(NAMES) + int(random()) + len(environ.get("NONE", ""))
ctx = tammar.Context()
ctx.register("m", ctx.from_polars(pl.DataFrame({"k": [1, 2]})))
rows = ctx.sql("select n from read_csv('in/*.csv', header = true) where n in (from m) and n > 0")
rows = rows.filter(~tammar.col("n").cast("varchar").is_in(NAMES))
rows.transform(Scaler(3), ["n"], ["n"]).write_parquet("out", job="test", compression="zstd")
"""


def run_program(text):
    Path("program.py").write_text(text)
    runpy.run_path("program.py")


@pytest.fixture
def finished():
    Path("in").mkdir()
    for name in "ab":
        Path(f"in/{name}.csv").write_text("n\n1\n2\n")
    run_program(PROGRAM)
    before = snapshot()
    yield
    assert snapshot() == before


@pytest.mark.usefixtures("finished")
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("FACTOR = 2", "FACTOR = 3", "the code has changed, at: Run function"),
        ("n + FACTOR", "n - FACTOR", "the code has changed, at: Run function"),
        ("Scaler(3)", "Scaler(4)", "the code has changed, at: Run function"),
        ("n > 0", "n > 1", "the code has changed, at: Filter"),
        ("[1, 2]", "[1, 3]", "the input .* has changed"),
        ("header = true", "header = true, nullstr = '2'", "the input csv .* or the options"),
        ('"zstd"', '"gzip"', "the options of the write have changed"),
    ],
)
def test_changed_code_is_refused(old, new, message):
    with pytest.raises(tammar.QueryError, match=f"since the job 'test' began, {message}"):
        run_program(PROGRAM.replace(old, new))


@pytest.mark.usefixtures("finished")
@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a", "n\n1\n3\n", "has changed"), ("c", "n\n1\n", "is new"), ("b", None, "is gone")],
)
def test_changed_inputs_are_refused(name, text, message):
    file = Path(f"in/{name}.csv")
    time.sleep(0.02)
    file.write_text(text) if text else file.unlink()
    with pytest.raises(tammar.QueryError, match=f"the input '.*/in/{name}.csv' {message}"):
        run_program(PROGRAM)


def test_comments_and_another_process_are_no_change():
    Path("in").mkdir()
    Path("in/a.csv").write_text("n\n1\n2\n")
    for seed, start in enumerate(["", "# A comment.\n\n"]):
        Path("program.py").write_text(start + PROGRAM)
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        subprocess.run([sys.executable, "program.py"], env=environment, check=True)
    assert duckdb.sql("select sum(n) from 'out/*.parquet'").fetchall() == [(45,)]


@pytest.mark.parametrize("call", ["own.inner.scale(frame)", "getattr(own.inner, 'scale')(frame)"])
def test_a_change_in_a_module_of_the_user_is_refused(call):
    Path("own").mkdir()
    Path("program.py").write_text(f"""
import own.inner, tammar
rows = tammar.Context().sql("select 1 as n").transform(lambda frame: {call}, ["n"], ["n"])
rows.write_parquet("out", job="test")""")

    def run(factor):
        Path("own/inner.py").write_text(f"def scale(frame): return frame * {factor}")
        return subprocess.run([sys.executable, "-B", "program.py"], capture_output=True, text=True)

    assert [run(2).returncode, run(2).returncode] == [0, 0]
    assert "the code has changed" in run(3).stderr


@pytest.mark.parametrize("kind", ["parquet", "delta"])
def test_a_partitioned_input_is_the_same_when_opened_again(ctx, kind):
    table = pa.table({"part": [1, 1, 2], "n": [1, 2, 3]})
    if kind == "delta":
        deltalake.write_deltalake("in", table, partition_by=["part"])
    else:
        ctx.from_arrow(table).write_parquet("in", partition_by="part")
    for _ in range(2):
        getattr(ctx, f"read_{kind}")("in").write_parquet("out", mode="append", job="test")
    assert duckdb.sql("select sum(n) from 'out/*.parquet'").fetchall() == [(6,)]


def test_the_state_of_another_build_or_a_later_version(ctx):
    def write():
        ctx.sql("from range(5)").write_parquet("out", mode="append", job="test")

    write()
    record = (STATE / "job").read_text()
    (STATE / "job").write_text(record.replace("\nbuild ", "\nbuild 0").replace("step ", "step 0"))
    write()
    assert ctx.read_parquet("out").count().item() == 5

    for path in [STATE / "done", STATE / "output", *Path("out").glob("*.parquet")]:
        path.unlink()
    (STATE / "progress").write_text("unreadable")
    write()
    assert ctx.read_parquet("out").count().item() == 5

    (STATE / "job").write_text(record.replace("tammar-job 1", "tammar-job 2"))
    with pytest.raises(tammar.FileError, match="a later version"):
        write()


def test_a_job_runs_once_at_a_time():
    def write(function):
        rows = tammar.Context().sql("select 1 as n").transform(function, ["n"], ["n"])
        rows.write_parquet("out", job="test")

    with pytest.raises(tammar.FileError, match="'test' is running elsewhere"):
        write(lambda frame: write(len))


@pytest.mark.parametrize(
    ("location", "job", "message"),
    [
        ("out.parquet", "test", "is one file, and a job writes a folder"),
        ("out", "../test", "cannot hold a slash"),
        ("out", "", "job must be a name"),
        ("rows", "test", "already holds"),
    ],
)
def test_mistakes_leave_nothing(ctx, location, job, message):
    with pytest.raises(tammar.TammarError, match=message):
        ctx.sql("select 1").write_parquet(location, job=job)
    assert os.listdir() == ["rows"]
    assert len(os.listdir("rows")) == programs.FILES
