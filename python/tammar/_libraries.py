"""Loads the shared libraries that the extension links. Import this before `tammar._core`."""

# Loads the system's OpenSSL by itself. Loaded along with the extension, for Ceph, it would bind to
# the other OpenSSL that pyarrow's libraries export, and crash at its first use.
import hashlib  # noqa: F401

import pyarrow

_ARROW_MAJOR = 27

if not pyarrow.__version__.startswith(f"{_ARROW_MAJOR}."):
    raise ImportError(
        f"Tammar links the libraries of PyArrow {_ARROW_MAJOR}, but PyArrow {pyarrow.__version__} "
        f"is installed. Run: pip install 'pyarrow=={_ARROW_MAJOR}.*'"
    )
