"""`tammar sql`. Most tests call it in this process, which is quicker."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

import tammar
from tammar._commands.cli import main

AWKWARD = """select * from (values (1, 'a,"b"' || chr(10), 0.10, date '2024-02-29', [1.5::double]),
                                   (2, '', null, null, ['nan'::double])) t(id, s, d, day, list)
             order by id"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("items.csv").write_text("id,name\n1,é\n22,\n")

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(["sql", *arguments])
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return run


def start(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(Path(tammar.__file__).parent.parent)}
    command = [sys.executable, "-m", "tammar", *arguments]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    )


def test_table(run):
    drawn = """\
╭────┬──────╮
│ id │ name │
├────┼──────┤
│  1 │ é    │
│ 22 │ NULL │
╰────┴──────╯
2 rows
"""
    assert run("from 'items.csv' order by id") == (0, drawn, "")


def test_a_table_shows_data_as_text_and_says_what_it_leaves_out(run):
    _, out, _ = run("select '[red]:smile:' || chr(27) || repeat('x', 200) as \"[b]\"")
    assert f"[red]:smile:\\x1b{'x' * 200}" in out
    assert "[b]" in out
    _, out, _ = run("from range(1500) order by 1")
    assert out.splitlines()[-3].strip("│ ") == "999"
    assert out.endswith("1,500 rows, of which 1,000 are shown; --format csv gives all\n")


def test_parameters_are_text_that_takes_the_type_of_its_place(run):
    query = "select id + $Step as n, $zip as zip, $empty as e from 'items.csv' where id > $least"
    values = ["step=1", "zip=007'; --=", "empty=", "least=3"]
    options = [word for value in values for word in ("--param", value)]
    assert run(query, "--format", "jsonl", *options)[1] == """{"n":23,"zip":"007'; --=","e":""}\n"""
    assert run("from read_csv(?) limit ?", "--param", "2=1", "--param", "1=items.csv")[1].endswith(
        "1 row\n"
    )
    assert "no value for the parameter" in run("select $x")[2]
    assert "which the query lacks" in run("select 1", "--param", "x=1")[2]
    assert run("select $x", "--param", "x")[0] == 2


def test_csv(run):
    expected = 'id,s,d,day,list\n1,"a,""b""\n",0.10,2024-02-29,[1.5]\n2,"",,,[nan]\n'
    assert run(AWKWARD, "--format", "csv") == (0, expected, "")
    assert run("select 1 as x where false", "--format", "csv") == (0, "x\n", "")


def test_json(run):
    _, out, _ = run(AWKWARD, "--format", "json")
    assert json.loads(out, parse_float=Decimal) == [
        {"id": 1, "s": 'a,"b"\n', "d": Decimal("0.10"), "day": "2024-02-29", "list": [1.5]},
        {"id": 2, "s": "", "d": None, "day": None, "list": ["nan"]},
    ]
    _, out, _ = run("select map {1: {'day': date '2024-02-29'}} as m", "--format", "json")
    assert json.loads(out) == [{"m": {"1": {"day": "2024-02-29"}}}]
    assert run("select 1 where false", "--format", "json") == (0, "[]\n", "")


def test_json_holds_sums_past_64_bits(run):
    query = f"select sum(x) s, [sum(x)] l from (values ({2**63 - 1}), ({2**63 - 1})) t(x)"
    _, out, _ = run(query, "--format", "json")
    assert json.loads(out) == [{"s": 2**64 - 2, "l": [2**64 - 2]}]


@pytest.mark.parametrize("name", ["a.jsonl", "a.NDJSON"])
def test_json_lines(run, name):
    assert run(AWKWARD, "--output", name, "--set", "batch_rows=1") == (0, "", "")
    lines = Path(name).read_text().splitlines()
    assert list(map(json.loads, lines)) == json.loads(run(AWKWARD, "--format", "json")[1])
    assert run("select 1 where false", "--format", "jsonl") == (0, "", "")


def test_many_batches_keep_their_order(run):
    arguments = "from range(9) t(i) order by -i", "--set", "batch_rows=2", "--format"
    expected = list(range(8, -1, -1))
    assert [row["i"] for row in json.loads(run(*arguments, "json")[1])] == expected
    assert [int(row["i"]) for row in csv.DictReader(run(*arguments, "csv")[1].split())] == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_query_can_come_from_a_file_or_standard_input(run, encoding):
    text = "-- A report.\r\ncreate view v as select 'é' as x;\r\nfrom v; -- Done.\r\n".encode(
        encoding
    )
    Path("report.sql").write_bytes(text)
    for arguments in (["--file", "report.sql"], ["-"], []):
        assert run(*arguments, "--format=csv", stdin=text) == (0, "x\né\n", "")


def test_tables_settings_and_dialect(run):
    Path("more=.csv").write_text("id,name\n3,c\n")
    tables = "--table", "t=items.csv", "--table", "t=more=.csv"
    settings = "--set", "threads=1", "--set", "memory_limit=64MB", "--set", "progress=false"
    result = run("select sum(`id`) n from t", *tables, *settings, "--dialect=spark", "--format=csv")
    assert result == (0, "n\n26\n", "")


def test_output_may_replace_an_input_but_only_whole(run):
    output = "--output", "items.csv", "--mode", "overwrite"
    assert run("select max(id) as id from 'items.csv'", *output) == (0, "", "")
    for kind in "csv", "json":
        assert run("select (id || 'x')::int from 'items.csv'", *output, "--format", kind)[0] == 1
        assert "already exists" in run("select 1", *output[:2], "--format", kind)[2]
    assert Path("items.csv").read_text() == "id\n22\n"
    assert os.listdir() == ["items.csv"]


def test_output_as_parquet_and_in_partitions(run):
    assert run("from 'items.csv'", "--output", "new/all.parquet") == (0, "", "")
    parts = "--output", "parts", "--partition-by", "name", "--compression", "zstd"
    assert run("from 'new'", *parts) == (0, "", "")
    assert run("from 'new'", *parts, "--mode", "append") == (0, "", "")
    assert sorted(os.listdir("parts")) == ["name=__HIVE_DEFAULT_PARTITION__", "name=é"]
    assert run("from 'parts' order by id", "--format=csv")[1] == "id,name\n1,é\n1,é\n22,\n22,\n"
    assert run("select 1 a", "--output", "a.json") == (0, "", "")
    assert json.loads(Path("a.json").read_text()) == [{"a": 1}]


def test_explain_does_not_copy(run):
    assert "items.csv" in run("copy 'items.csv' to 'a.csv'", "--explain")[1]
    assert os.listdir() == ["items.csv"]


def test_explain_does_not_run_the_query(run):
    status, out, _ = run("select name::int from 'items.csv' where id > 0", "--explain")
    assert status == 0
    assert "items.csv" in out
    assert "id > 0" in out


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["select\nnme from 'items.csv'"], 1, "(line 2, column 1)\nnme from 'items.csv'\n^"),
        (["select 'a\nb'::int", "--format=csv"], 1, "INTEGER"),
        (["from 'gone.csv'"], 1, "gone.csv"),
        ([], 1, "the SQL text is empty"),
        (["--file", "gone.sql"], 1, "'gone.sql': No such file"),
        (["--file", sys.executable], 1, "not valid UTF-8"),
        (
            ["select 1", "--table", "t=gone"],
            1,
            "'gone' names no Parquet, CSV, JSON, ORC or Arrow file",
        ),
        (["select 1", "--set", "thread=2"], 1, "threads"),
        (["select 1", "--set", "threads=many"], 1, "a whole number"),
        (["select 1", "--output", "items.csv/out.csv"], 1, "Not a directory"),
        (["select 1", "--format", "parquet"], 1, "need --output"),
        (["select 1", "--output", "out.xlsx"], 1, "give --format"),
        (["select 1", "--table", "items.csv"], 2, "expected a name, '=' and a value"),
        (["select 1", "--format", "xml"], 2, "invalid choice"),
        (["select 1", "--file", "a.sql"], 2, "not allowed with"),
    ],
)
def test_an_error_names_its_cause(run, arguments, status, message):
    actual_status, out, err = run(*arguments)
    assert (actual_status, out) == (status, "")
    assert "Traceback" not in err
    assert err.startswith("tammar: ")
    assert message in err


def test_help_has_examples(run):
    status, out, _ = run("--help")
    assert status == 0
    assert "tammar sql --table trips=trips.csv" in out


@pytest.mark.parametrize(("stop", "status"), [("close", 141), ("interrupt", 130)])
def test_stops_quietly(stop, status):
    with start("sql", "from range(1_000_000_000_000) t(i)", "--format", "csv") as process:
        assert process.stdout.readline() == b"i\n"
        if stop == "close":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        assert (process.wait(), process.stderr.read()) == (status, b"")


def test_workers(run):
    query = ["select sum(id) as n from 'items.csv'", "--format", "csv"]
    assert run(*query, "--workers", "2") == (0, "n\n23\n", "")
    # A worker that kills itself shows that the query ran on one.
    fatal = ["--set", '_faults=["0 1 9 0"]', "--set", "fault_tolerance=false"]
    assert "fault_tolerance is off" in run(*query, "--workers", "1", *fatal)[2]
    assert run(*query, "--workers", "0") == (1, "", "tammar: workers must be at least 1, not 0\n")
    assert run(*query, "--workers", "2", "--ray", "auto")[0] == 2


def test_ray_needs_its_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(sys, "stdout", sys.stdout)  # The command replaces it for good.
    status, out, err = run("select 1", "--ray", "auto")
    assert (status, out) == (1, "")
    assert "install the extra tammar[ray]" in err
