"""The shell as a program meets it, and its commands."""

import io
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from terminal_support import COMMAND, environment

from tammar._commands.cli import main
from tammar._shell.lexer import Splitter


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("items.csv").write_text("id,Full Name\n1,é\n22,\n")

    def run(script, *options):
        data = script if isinstance(script, bytes) else script.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        try:
            status = main(["shell", "--format", "csv", *options])
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return run


def test_only_results_are_printed(run):
    script = """\ufeffcreate table t (x int);\r
        insert into t values (1), (2); select sum(x) as total from t;;
        -- The last one needs no semicolon.
        select '
        .quit' as text"""
    assert run(script) == (0, 'total\n3\ntext\n"\n        .quit"\n', "")
    assert run("select 1 as a;\n.quit\nselect 2;") == (0, "a\n1\n", "")
    assert run("") == (0, "", "")


def test_each_answer_comes_before_the_input_ends(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [*COMMAND, "shell", "--format", "jsonl"]
    with subprocess.Popen(command, env=environment(tmp_path), **pipes) as shell:
        for number in range(2):
            print(f"select {number} as n;", file=shell.stdin, flush=True)
            assert shell.stdout.readline() == f'{{"n":{number}}}\n'
    assert shell.returncode == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("select\nnothing;", "column 'nothing'"),
        ("select 'open;\n", "this quote is not closed"),
        ("/* open", "this comment is not closed"),
        (".mode wide", "the modes are table, line, csv, json, jsonl, not wide"),
        (".maxrows -1", ".maxrows takes a number of rows"),
        (".timer", "write .timer on|off"),
        (".timer maybe", ".timer takes on or off"),
        (".help me", ".help takes no argument"),
        (".schema absent", "'absent'"),
        (".dashboard items.csv", "ends in .html"),
    ],
)
def test_the_first_error_ends_it(run, entry, message):
    status, out, err = run(f"select 1 as a;\n\n{entry}\nselect 2 as b;")
    assert (status, out) == (1, "a\n1\n")
    assert message in err and err.endswith("begins at line 3 of the input.\n")


def test_bad_input_is_refused(run):
    assert "line 2 of the input is not valid UTF-8" in run(b"select 1;\nselect '\xff';")[2]
    assert "needs a pipe, and a terminal" in run("a,b", "--table", "t=-")[2]
    Path("loop.sql").write_text("\n.read loop.sql")
    assert run(".read loop.sql")[2].splitlines() == [
        "tammar: .read goes more than 20 files deep",
        "This is in what begins at line 2 of 'loop.sql'.",
    ]


def test_tables_and_schemas_are_listed(run):
    Path("first.sql").write_text('create schema s; create view s."order" as select [1.5] as l')
    options = "--table", "items=items.csv", "--file", "first.sql"
    assert run(".tables\n.tables s.%\n.tables IT%", *options)[1].split() == [
        *("items", 's."order"'),
        's."order"',
        "items",
    ]
    columns = '  id           BIGINT\n  "Full Name"  VARCHAR\n'
    assert run(".schema", *options)[1] == f'items\n{columns}s."order"\n  l  DECIMAL(2,1)[]\n'
    assert run(".schema 'items.csv';")[1] == f"'items.csv'\n{columns}"


def test_modes(run):
    script = ".mode line\nfrom 'items.csv' order by id;\n.mode jsonlines\n.mode"
    lines = "       id = 1\nFull Name = é\n\n       id = 22\nFull Name = NULL\n"
    assert run(script) == (0, lines + "jsonl\n", "")
    assert run(".timer on\nselect 1;")[2].startswith("Time: ")


def test_once_writes_one_result_and_replaces_nothing(run):
    script = ".once 'my rows.parquet'\nset threads = 1; from range(3); select 1 as a;"
    assert run(script) == (0, "a\n1\n", "")
    assert duckdb.sql("select sum(range) from 'my rows.parquet'").fetchall() == [(3,)]
    assert run(".once items.csv\nselect 1;")[0] == 1
    assert Path("items.csv").read_text().startswith("id,")


def test_once_replaces_a_file_in_the_mode_overwrite(run):
    assert run(".once items.csv\nselect 1 as a;", "--mode", "overwrite") == (0, "", "")
    assert Path("items.csv").read_text() == "a\n1\n"


def test_once_refuses_an_unknown_extension_at_once(run):
    status, out, errors = run(".once rows.xlsx\nselect 1;")
    assert (status, out) == (1, "")
    assert "choose another name" in errors
    assert "line 1 " in errors


def test_options_of_the_sql_command(run):
    script = "select $Least + 1 as a; select '$least?' as b; select ? || ? as c;"
    values = "--param", "least=4", "--param", "1=x;", "--param", "2='"
    assert run(script, *values) == (0, "a\n5\nb\n$least?\nc\nx;'\n", "")
    assert (
        run(r"""select 'a\';' as `x;`, "b;" as y;""", "--dialect", "spark")[1] == "x;,y\na';,b;\n"
    )
    assert run("copy (select 1) to 'x.csv'; select 2;", "--explain")[1].count("Task graph") == 2
    assert not Path("x.csv").exists()


def test_the_manual_has_each_command(run):
    page = (Path(__file__).parents[3] / "docs/shell.md").read_text()
    commands = [line.split()[0] for line in run("help")[1].splitlines() if line.startswith(".")]
    assert len(commands) > 5 and all(f"`{command}" in page for command in commands)


def split(text):
    splitter = Splitter("duckdb")
    entries = [entry for line in io.StringIO(text) for entry in splitter.feed(line)]
    return [entry.text for entry in entries + splitter.finish()]


INSIDES = st.lists(st.sampled_from([*";\n'\"\\$é", "--", "/*", "*/", "\n.quit\n"])).map("".join)
VALUES = st.one_of(
    INSIDES.map(lambda text: "'" + text.replace("'", "''") + "'"),
    INSIDES.map(lambda text: "E'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"),
    INSIDES.map(lambda text: f"$tag${text} $tag$"),
    INSIDES.map(lambda text: '1 as "x' + text.replace('"', '""') + '"'),
    INSIDES.map(lambda text: f"/* /* {text.replace('*', '')} */ ; */ 2"),
    INSIDES.map(lambda text: "-- " + text.replace("\n", "") + "\n3"),
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(VALUES, min_size=1, max_size=4), st.sampled_from([";", ";\n", " ;; "]))
def test_statements_end_where_duckdb_ends_them(values, separator):
    statements = [f"select {value}" for value in values]
    script = separator.join(statements)
    assert len(duckdb.extract_statements(script)) == len(statements)
    assert split(script) == statements


def test_a_quote_of_many_lines_is_scanned_once():
    text = "select '" + "some words;\n" * 300_000 + "'"
    assert split(text) == [text]
