"""What the installed package promises beyond its calls: its stubs, and its version of PyArrow."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

ROOT = Path(__file__).parents[2]
MAJOR = pa.cpp_version_info.major


def python(*arguments, cwd=ROOT):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("version", [f"{MAJOR - 1}.0.1", f"{MAJOR + 1}.0.0", f"{MAJOR}0.0.0"])
def test_another_major_version_of_pyarrow_is_refused(tmp_path, version):
    (tmp_path / "pyarrow.py").write_text(f"__version__ = '{version}'")
    assert python("-c", "import tammar", cwd=tmp_path).stderr.splitlines()[-1] == (
        f"ImportError: Tammar links the libraries of PyArrow {MAJOR}, but PyArrow {version} "
        f"is installed. Run: pip install 'pyarrow=={MAJOR}.*'"
    )
