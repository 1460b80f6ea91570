"""The `tammar` command."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from tammar._commands import serve, shell, sql, storage
from tammar._errors import TammarError
from tammar._shell.failures import report
from tammar._version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"tammar: {message} (see '{self.prog} --help')\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    options = _parser().parse_args(argv)
    stdout = sys.stdout
    try:
        options.command(options)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
        return 128 + signal.SIGPIPE
    except (TammarError, OSError) as error:
        report(error, "tammar")
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = _Parser(
        prog="tammar", description="A query engine on Apache Arrow.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"tammar {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    sql.add_command(commands)
    serve.add_command(commands)
    shell.add_command(commands)
    storage.add_command(commands)
    return parser
