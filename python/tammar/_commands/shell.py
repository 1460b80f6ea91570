"""The `tammar shell` command."""

import argparse
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from tammar._commands import context_options, watching
from tammar._errors import QueryError
from tammar._shell import scripts

_EXAMPLES = """examples:
  tammar shell --table trips='trips/*.parquet'
  tammar shell --file views.sql --workers 4 --dashboard
  tammar shell --format csv < reports.sql"""


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    shell = commands.add_parser(
        "shell",
        help="run SQL statements as they are typed",
        description="Runs SQL statements as they are typed or piped. Enter .help for its commands.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    shell.set_defaults(command=_shell)
    shell.add_argument("--file", type=Path, metavar="PATH", help="run this file first")
    scripts.add_options(shell)
    context_options.add_options(shell)
    watching.add_options(shell)


def _shell(options: argparse.Namespace) -> None:
    # The other commands need not wait for these to load.
    from tammar._shell.interpreter import Interpreter

    scripts.check_options(options, may_write_later=True)  # --mode also applies to .once.
    stdout = sys.stdout
    cast(io.TextIOWrapper, stdout).reconfigure(encoding="utf-8")
    pipes_table = any(path in ("-", "/dev/stdin") for _, path in options.table)
    if pipes_table and (sys.stdin.isatty() or not stdout.isatty()):
        raise QueryError(
            "a table on standard input needs a pipe, and a terminal for the statements"
        )
    is_interactive = sys.stdin.isatty() or pipes_table
    with context_options.opened_context(options) as context, watching.watched(context, options):
        interpreter = Interpreter(context, options, stdout, is_interactive)
        if options.file is not None:
            interpreter.run_file(options.file)
        if is_interactive:
            from tammar._shell.terminal import run_prompt

            run_prompt(interpreter, options.dialect)
        else:
            interpreter.run_lines(_piped_lines(), "the input")


def _piped_lines() -> Iterator[str]:
    """Yields each line as it comes, so that a program can await an answer before it asks more."""
    for number, line in enumerate(sys.stdin.buffer, start=1):
        try:
            yield line.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise QueryError(f"line {number} of the input is not valid UTF-8") from None
