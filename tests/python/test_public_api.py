"""What is public stays as it was released, and is documented."""

import difflib
import inspect
import subprocess
import sys
import tomllib

import pytest

import tammar
from tammar._commands import cli
from tools import public_api, python_api

ADVICE = """The public API differs from tests/public_api.txt.

A line with + is an addition. Record it with: .venv/bin/python -m tools.public_api
A line with - breaks users' programs, unless it comes back with only more that is optional at its
end. Restore it, and add the new form beside it.
"""


def test_names_and_signatures_are_as_recorded():
    recorded, actual = public_api.RECORD.read_text(), public_api.listing()
    if recorded != actual:
        changes = difflib.unified_diff(recorded.splitlines(), actual.splitlines(), n=0, lineterm="")
        pytest.fail("\n".join([ADVICE, *list(changes)[2:]]), pytrace=False)


def test_the_package_has_no_other_public_name():
    assert {name for name in dir(tammar) if name[0] != "_"} == {*tammar.__all__, "len"}


def test_each_call_has_a_docstring():
    def needs_one(entry):
        value = entry.value
        is_call = callable(value) or isinstance(value, property)
        return is_call and not entry.alias_of and "__" not in entry.name

    calls = list(filter(needs_one, python_api.entries()))
    assert {"col", "Context", "Context.last_run", "TimeMethods.day"} <= {it.name for it in calls}
    # A dataclass makes up a docstring from its signature.
    assert [it.name for it in calls if not it.doc or it.doc.startswith(f"{it.name}(")] == []
    assert "nothing comes of it" in inspect.getdoc(tammar.Consumed)


def test_a_header_is_listed_without_its_bodies_and_private_parts():
    header = """
        #pragma once
        namespace tammar {
        namespace internal { struct Hidden { int a; }; }
        class Later;
        /// Says; nothing { at all.
        class Box : public Base {
          int secret_;
         public:
          explicit Box(Names names = {}) : names_{names} {}
          int size() const { if (true) { return 1; } return 0; }
          char quote = ';';
         private:
          void Grow();
        };
        enum class Side { kLeft, kRight, };
        }"""
    assert list(public_api.declarations(header)) == [
        "class Box : public Base",
        "Box: explicit Box(Names names = {})",
        "Box: int size() const",
        "Box: char quote = ';'",
        "enum class Side { kLeft, kRight }",
    ]


def test_the_version_is_the_projects(capsys):
    project = tomllib.loads((public_api.ROOT / "pyproject.toml").read_text())["project"]
    with pytest.raises(SystemExit):
        cli.main(["--version"])
    assert capsys.readouterr().out == f"tammar {project['version']}\n"


def test_a_query_in_the_shell_imports_no_slow_library():
    program = """import sys, tammar._commands.cli
tammar._commands.cli.main(["sql", "select 1"])
sys.stderr.write(" ".join({"pandas", "polars", "pyarrow.compute", "ray"} & set(sys.modules)))"""
    folder = public_api.ROOT / "python"
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (0, "")
