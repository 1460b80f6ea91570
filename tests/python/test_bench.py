"""The benchmark's check of answers, its report, and the check of layers can each fail."""

import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from bench import data, report
from bench.answers import difference
from bench.engines import Measurement

ROOT = Path(__file__).parents[2]
SQL = "select name, total from t order by total"
ROWS = [("a", Decimal("1.00")), ("b", Decimal("1.00")), ("c", Decimal("10000000000.00"))]


def answer(rows, names=("name", "total")):
    return pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows])


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    "rows", [[ROWS[1], ROWS[0], ROWS[2]], [("a", 1.0), ("b", 1.0 + 1e-15), ("c", 1e10)]]
)
def test_ties_and_float_rounding_are_no_difference(rows):
    assert difference(answer(rows), answer(ROWS), SQL) is None


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (answer(ROWS[:2]), "2 rows, not 3"),
        (answer(ROWS[::-1]), "sort keys"),
        (answer(ROWS, ("name", "sum")), "columns"),
        (answer([ROWS[0], ROWS[0], ROWS[2]]), "'b'"),
        (answer([*ROWS[:2], ("c", Decimal("10000000000.01"))]), "10000000000.01"),
        (answer([*ROWS[:2], ("c", None)]), "None"),
        (answer([("a", 1.0), ("b", 1.00001), ("c", 1e10)]), "1.00001"),
    ],
)
def test_wrong_answers_are_found(wrong, message):
    assert message in difference(wrong, answer(ROWS), SQL)


def test_report_has_best_times_and_their_ratios():
    def run(seconds, peak, **rest):
        return Measurement(seconds, bytes_after_imports=10**7, peak_bytes=peak * 10**7, **rest)

    ours = [run({1: 0.004, 2: 0.008}, 2, errors={3: ""}), run({1: 0.002, 2: 0.009, 3: 1}, 3)]
    text = report.table({"tammar": ours, "duckdb": [run({1: 0.004, 2: 0.064, 3: 1}, 5)]}, [1, 2, 3])
    assert [" ".join(line.split()) for line in text.splitlines()[2:]] == [
        "Q1 (ms) 2.0 4.0 0.50x",
        "Q2 (ms) 8.0 64.0 0.12x",
        "Q3 (ms) failed 1000.0",
        "geometric mean of 2 4.0 16.0 0.25x",
        "peak memory (MB) 30.0 50.0",
        "less imports 20.0 40.0 0.50x",
    ]


def test_benchmark_runs_all_engines():
    folder = data.generate("tpch", 0.02)
    result = python("-m", "bench", "--data", folder, "--queries", "3", "--rounds", "1")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "/polars" in result.stdout
    assert "All timed answers equal DuckDB's." in result.stdout


def test_the_broad_benchmark_agrees_with_duckdb():
    options = "--suite broad --scale 0.002 --rounds 1 --engines tammar-sql duckdb"
    result = python("-m", "bench", *options.split())
    assert result.returncode == 0, result.stdout + result.stderr
    assert "All timed answers equal DuckDB's." in result.stdout


def test_benchmark_of_files_runs():
    result = python("-m", "bench.files", "--scale", "0.02", "--queries", "3", "--files", "20")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("geometric mean") == 2
    assert "All timed answers equal DuckDB's." in result.stdout


def test_the_benchmarks_of_the_server_get_right_answers():
    """Runs this short say nothing of speed or growth."""
    result = python("-m", "bench.serving", "--scale", "0.02", "--rounds", "1")
    assert "All answers to TPC-H equal DuckDB's." in result.stdout, result.stderr
    options = "--scale 0.02 --seconds 2 --clients 4 --rest 0"
    result = python("-m", "bench.serving_soak", *options.split())
    assert "All answers are right." in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("source", "header", "is_allowed"),
    [
        ("src/plan/a.cc", '"core/type.h"', True),
        ("src/core/a.h", "<arrow/type.h>", True),
        ("src/ops/join/a.cc", '"io/table.h"', False),
        ("src/core/a.cc", "<expr/expr.h>", False),
        ("src/core/a.cc", '"core/../expr/expr.h"', False),
        ("include/tammar/a.h", '"core/type.h"', False),
        ("src/misc/a.cc", "<vector>", False),
    ],
)
def test_includes_point_one_way(tmp_path, source, header, is_allowed):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f"#include {header}\n")
    assert (source not in python(".ci/layers.py", tmp_path).stderr) == is_allowed


@pytest.mark.parametrize(
    ("header", "is_allowed"),
    [
        ("ops/spill/deep/b.h", True),
        ("ops/sort/b.h", True),
        ("ops/join/b.h", False),
        ("ops/basic.h", False),
    ],
)
def test_the_folders_of_operators_form_no_cycle(tmp_path, header, is_allowed):
    files = {"basic.cc": "ops/join/b.h", "join/a.cc": "ops/sort/b.h", "sort/deep/a.h": header}
    for name, included in files.items():
        path = tmp_path / "src/ops" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#include "{included}"\n')
    assert ("a cycle of folders" not in python(".ci/layers.py", tmp_path).stderr) == is_allowed


@pytest.mark.parametrize(("namespace", "is_allowed"), [("a", False), ("a::b", True)])
def test_a_type_is_defined_once(tmp_path, namespace, is_allowed):
    (tmp_path / "src/core").mkdir(parents=True)
    (tmp_path / "src/core/x.h").write_text("namespace a {\nstruct Rows {\n};\n}\n")
    (tmp_path / "src/core/y.h").write_text(f"namespace {namespace} {{\nclass Rows : B {{}};\n}}\n")
    assert ("Rows is defined in" not in python(".ci/layers.py", tmp_path).stderr) == is_allowed


@pytest.mark.parametrize(
    ("text", "cycles"),
    [
        ("import os\nfrom tammar import low", []),
        ("import tammar.a.x", ["modules", "packages"]),
        ("from ..a.x import name", ["modules", "packages"]),
        ("def f():\n    from tammar.a import x", ["modules", "packages"]),
        ("if TYPE_CHECKING:\n    from tammar.a.x import Name", ["modules", "packages"]),
        ("from tammar.a import other", ["packages"]),
        ("from . import z", ["modules"]),
    ],
)
def test_python_imports_form_no_cycle(tmp_path, text, cycles):
    uses_y = "from tammar.b import y"
    modules = {"low": "", "a/x": uses_y, "a/other": "", "b/y": text, "b/z": uses_y}
    for name, source in modules.items():
        path = tmp_path / f"python/tammar/{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    result = python(".ci/layers.py", tmp_path)
    assert re.findall(r"a cycle of Python (\w+)", result.stderr) == cycles
    assert result.returncode == bool(cycles)
