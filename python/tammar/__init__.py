"""A pipelined query engine on Apache Arrow. Start with `Context`."""

import typing as _typing

from tammar._version import __version__ as __version__

# The public names load at their first use. A worker that runs no Python code needs none of them,
# and without them it starts in half the time, which a query that has just lost a worker feels.
if _typing.TYPE_CHECKING:
    from tammar._public import *  # noqa: F403
    from tammar._public import len as len
else:

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            from tammar import _public

            if name in ("__all__", "len", *_public.__all__):
                globals()[name] = getattr(_public, name)
                return globals()[name]
        raise AttributeError(f"module 'tammar' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list({*__getattr__("__all__"), "len", *globals()})
