"""Where the package keeps what a C++ plugin is built with."""

from pathlib import Path


def get_cpp_dir() -> str:
    """Returns the folder with the files that you need to compile a C++ plugin.

    Its `include` has Tammar's and Arrow's headers, and its `lib` has Tammar's copy of Arrow's
    libraries. A plugin must use these rather than PyArrow's, which may be of another version.
    """
    return str(Path(__file__).parents[1] / "cpp-files")
