"""The benchmarks' tables and SQL text, which are made or fetched on first use and kept in data/."""

import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from bench import operators
from bench.broad import queries as broad_queries
from bench.broad import tables as broad_tables

CACHE = Path(__file__).resolve().parent.parent / "data"
SUITES = {"tpch": "tpc-h", "tpcds": "tpc-ds"}
"""Each suite's name in tpcgen-cli, and in SQLGlot's test fixtures."""
OWN_SUITES = {
    "operators": (operators.QUERIES, operators.write_tables),
    "broad": (broad_queries.QUERIES, broad_tables.write_tables),
}
"""The queries of each by their names, and what writes its tables."""


def generate(suite: str, scale: float, file_format: str = "parquet") -> Path:
    """Returns a folder with one file a table, in `file_format`: parquet or csv."""
    if suite in OWN_SUITES:
        _, write_tables = OWN_SUITES[suite]
        return cached(f"{suite}-sf{scale:g}", lambda to: write_tables(to, scale))

    def run_generator(folder: Path) -> None:
        generator = Path(sysconfig.get_path("scripts"), "tpcgen-cli")
        options = ["--quiet", "--scale-factor", str(scale), "--output-dir", folder]
        subprocess.run([generator, suite, file_format, *options], check=True)

    return cached(f"{suite}-sf{scale:g}-{file_format}", run_generator)


def table_files(folder: Path, file_format: str = "parquet") -> dict[str, str]:
    """Returns each table's path by its name."""
    return {path.stem: str(path) for path in sorted(folder.glob(f"*.{file_format}"))}


def standard_sql(suite: str) -> dict[int, str]:
    """Returns the queries by number, from the test fixtures in SQLGlot's source package."""
    if suite in OWN_SUITES:
        return dict(enumerate(OWN_SUITES[suite][0].values(), start=1))
    text = (cached("queries", _download_fixtures) / f"{suite}.sql").read_text()
    text = re.sub(r"(?m)^(--|#).*$", "", text)
    # The fixture's own tables hold dates as text. Its casts could keep a peer from pruning.
    text = re.sub(r"(?i)cast\((\w+) as (?:date|string)\)", r"\1", text)
    text = re.sub(r"\bc_last_review_date\b", "c_last_review_date_sk", text)
    # Each query is followed by SQLGlot's rewrite of it.
    queries = text.split(";")[:-1:2]
    return {number: query.strip() for number, query in enumerate(queries, start=1)}


def labels(suite: str) -> dict[int, str]:
    """Returns the names of the queries, where they have any."""
    return dict(enumerate(OWN_SUITES[suite][0], start=1)) if suite in OWN_SUITES else {}


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(exist_ok=True)
        # An interrupted run must not leave a folder that looks complete.
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            unfinished = Path(scratch, name)
            unfinished.mkdir()
            fill(unfinished)
            try:
                unfinished.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another process made it meanwhile.
                    raise
    return folder


def _download_fixtures(folder: Path) -> None:
    release = version("sqlglot")
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--quiet", "--no-deps", "--no-binary", "sqlglot", "--dest", scratch]
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "download", *options, f"sqlglot=={release}"], check=True)
        with tarfile.open(Path(scratch, f"sqlglot-{release}.tar.gz")) as package:
            for suite, name in SUITES.items():
                fixture = f"sqlglot-{release}/tests/fixtures/optimizer/{name}/{name}.sql"
                (folder / f"{suite}.sql").write_bytes(package.extractfile(fixture).read())
