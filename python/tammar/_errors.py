"""Tammar's exceptions. Each says who is at fault; user code's own exceptions pass through."""


class TammarError(Exception):
    """The base of every error that Tammar raises."""

    __module__ = "tammar"


class QueryError(TammarError):
    """The query or a call's arguments are wrong."""

    __module__ = "tammar"


class DataError(TammarError):
    """A value or a file's content is wrong."""

    __module__ = "tammar"


class ResourceError(TammarError):
    """Memory, disk space or a stated limit ran out."""

    __module__ = "tammar"


class FileError(TammarError):
    """A file could not be found, read or written."""

    __module__ = "tammar"


class EngineError(TammarError):
    """A bug in Tammar."""

    __module__ = "tammar"
