"""Tells the user of the command line what went wrong."""

import sys

from tammar._display.formatting import printable_lines


def report(error: Exception, lead: str) -> None:
    """Prints an error. It may quote data, whose control characters must not reach the terminal."""
    problem = str(error)
    if isinstance(error, OSError) and error.filename:
        problem = f"'{error.filename}': {error.strerror}"
    lines = [f"{lead}: {problem}", *getattr(error, "__notes__", ())]
    print(printable_lines("\n".join(lines)), file=sys.stderr)
