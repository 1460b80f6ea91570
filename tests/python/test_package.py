"""What the package promises beyond its calls: its stubs, and the libraries that it loads."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from nanobind.stubgen import StubGen

import tammar
from tammar import _core

ROOT = Path(__file__).parents[2]


def python(*arguments, cwd=ROOT):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_the_engine_shares_no_library_with_pyarrow():
    program = "import tammar._core; print(open('/proc/self/maps').read())"
    loaded = python("-c", program).stdout
    assert "libtammar_arrow.so" in loaded
    assert "/pyarrow/" not in loaded


def test_librados_is_loaded_only_for_a_pool(tmp_path, monkeypatch):
    (tmp_path / "librados.so.2").write_text("This hides the system's library.")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert python("-m", "tammar", "sql", "select 6 * 7").returncode == 0
    refusal = python("-m", "tammar", "storage", "ls", "ceph://data").stderr
    assert "Ceph pools need librados: install the package librados2" in refusal


def test_a_plugin_that_links_another_arrow_is_refused(tmp_path):
    (tmp_path / "plugin.cc").write_text("""
        namespace arrow {
        struct BuildInfo { int version, version_major; };
        const BuildInfo& GetBuildInfo() { static BuildInfo info{22000000, 22}; return info; }
        }""")
    subprocess.run(["c++", "-shared", "-fPIC", "plugin.cc"], cwd=tmp_path, check=True)
    with pytest.raises(tammar.FileError, match="links Arrow 22: build it again"):
        tammar.PluginExecutor(tmp_path / "a.out", "any")


def test_a_worker_starts_without_the_public_api():
    program = "import sys, tammar._clusters.worker; print(*sys.modules)"
    loaded = set(python("-c", program).stdout.split())
    assert "tammar._core" in loaded
    assert not loaded & {"polars", "sqlglot", "tammar._api", "tammar._conversion"}


@pytest.mark.parametrize(
    "program",
    [
        "from tammar import *; print(Context.__name__)",
        "from tammar import Context; print(Context.__name__)",
        "import tammar; print(*{'Context'}.intersection(dir(tammar)))",
        "import tammar; print(getattr(tammar, 'Kontext', 'Context'))",
        "import concurrent.futures as futures, tammar; "
        "name = lambda name: getattr(tammar, name).__name__; "
        "print(list(futures.ThreadPoolExecutor(8).map(name, ['col', 'Context'] * 4))[-1])",
    ],
)
def test_public_names_are_there_at_first_use(program):
    assert python("-c", program).stdout == "Context\n"


def declarations(body, scope=""):
    """Each name, and for functions how they can be called. Types are mypy's concern."""
    for node in body:
        match node:
            case ast.ClassDef(name=name):
                yield scope + name
                yield from declarations(node.body, f"{name}.")
            case ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]):
                if scope or not name.startswith("_"):  # Otherwise an alias of a type.
                    yield f"{scope}{name} is an attribute"
            case ast.FunctionDef(name=name, args=args) if name not in ("__eq__", "__hash__"):
                decorators = "".join(map(ast.unparse, node.decorator_list))
                if "property" in decorators or "setter" in decorators:
                    yield f"{scope}{name} is an attribute"
                    continue
                positional = [arg for arg in args.posonlyargs + args.args if arg.arg != "self"]
                optional = args.args[len(args.args) - len(args.defaults) :] + args.kwonlyargs
                if positional or optional or name != "__init__":
                    yield f"{scope}{name} takes {len(positional)}, {[arg.arg for arg in optional]}"


def test_the_stub_declares_what_the_extension_has():
    generator = StubGen(_core, include_docstrings=False)
    generator.put(_core)
    actual = ast.parse(generator.get().replace("pyarrow object", "object"))
    stub = ast.parse((ROOT / "python/tammar/_core.pyi").read_text())
    declared, present = set(declarations(stub.body)), set(declarations(actual.body))
    assert declared == present, f"declared: {declared - present}, present: {present - declared}"
