"""Runs dbt, which has an environment of its own, on hosts with no route out."""

import sys
from pathlib import Path

import pytest
from namespaces import Host

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(sys.prefix) / "dbt" / "bin"


def dbt_host():
    if not (PROGRAMS / "dbt").exists():
        pytest.skip("needs the environment .venv/dbt, which `make test` makes")
    return Host(DO_NOT_TRACK="1")


def check_passes(*arguments):
    """Runs pytest on tests/dbt with these arguments, and checks that it passes."""
    with dbt_host() as host:
        pytest_command = [PROGRAMS / "python", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        host.run(*pytest_command, *arguments, cwd=ROOT / "tests/dbt", timeout=1200)
