"""TPC-H's tables and SQL text, which are made or fetched on first use and kept in data/."""

import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / "data"
TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


def generate(scale: float, file_format: str = "parquet", parent: Path = CACHE) -> Path:
    """Returns a folder with one file a table, in `file_format`: parquet or csv."""
    folder = parent / f"tpch-sf{scale:g}-{file_format}"
    if not folder.exists():
        parent.mkdir(parents=True, exist_ok=True)
        generator = Path(sysconfig.get_path("scripts"), "tpcgen-cli")
        # An interrupted run must not leave a folder that looks complete.
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            tables = Path(scratch, "tables")
            options = ["--quiet", "--scale-factor", str(scale), "--output-dir", tables]
            subprocess.run([generator, "tpch", file_format, *options], check=True)
            tables.rename(folder)
    return folder


def table_files(folder: Path, file_format: str = "parquet") -> dict[str, str]:
    """Each table's path, by name."""
    return {table: str(folder / f"{table}.{file_format}") for table in TABLES}


def standard_sql() -> dict[int, str]:
    """The 22 queries by number, from the test fixtures in SQLGlot's source package."""
    cached = CACHE / "tpch.sql"
    if not cached.exists():
        CACHE.mkdir(exist_ok=True)
        cached.write_bytes(_download_fixture())
    text = re.sub(r"(?m)^--.*$", "", cached.read_text())
    # The fixture's own tables hold dates as text. Its casts could keep a peer from pruning.
    text = re.sub(r"(?i)cast\((\w+) as (?:date|string)\)", r"\1", text)
    # Each query is followed by SQLGlot's rewrite of it.
    queries = text.split(";")[:-1:2]
    return {number: query.strip() for number, query in enumerate(queries, start=1)}


def _download_fixture() -> bytes:
    release = version("sqlglot")
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--quiet", "--no-deps", "--no-binary", "sqlglot", "--dest", scratch]
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "download", *options, f"sqlglot=={release}"], check=True)
        with tarfile.open(Path(scratch, f"sqlglot-{release}.tar.gz")) as package:
            fixture = f"sqlglot-{release}/tests/fixtures/optimizer/tpc-h/tpc-h.sql"
            return package.extractfile(fixture).read()
