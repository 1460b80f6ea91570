"""Runs the shell's statements and commands, whether they are typed, piped or in a file."""

import argparse
import io
import os
import sys
import time
from collections.abc import Callable, Iterable
from copy import copy
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple, TextIO

from tammar import _core
from tammar._api.context import Context
from tammar._display import grid
from tammar._display.formatting import duration, printable
from tammar._errors import QueryError, TammarError
from tammar._shell import catalog, scripts
from tammar._shell.lexer import Entry, Splitter, parameter_names
from tammar._shell.output import WRITERS, write_text
from tammar._streams import excerpts
from tammar._streams.stream import DataStream

_COUNTING_SECONDS = 1.0
"""How long a query goes on, only to count its rows, once its table is full."""
_DEEPEST_READ = 20
_OTHER_SHELLS_FORMATS = {"box": "table", "duckbox": "table", "jsonlines": "jsonl"}


class Interpreter:
    """Runs entries with the `options` of scripts.py. All but results goes to standard error."""

    def __init__(
        self, context: Context, options: argparse.Namespace, out: TextIO, is_interactive: bool
    ) -> None:
        self.context = context
        self._options = copy(options)
        self._out = out
        self._fits_tables = is_interactive and out.isatty()
        self._shows_time = is_interactive
        self._max_rows = 40
        self._next_output: str | None = None
        self._open_files = 0

    def run_lines(self, lines: Iterable[str], origin: str | None = None) -> None:
        """Runs until the first error. With an `origin`, the error says which line there
        caused it.
        """
        splitter = Splitter(self._options.dialect)
        for line in lines:
            for entry in splitter.feed(line):
                self._run(entry, origin)
        for entry in splitter.finish():
            self._run(entry, origin)

    def run_file(self, path: Path) -> None:
        if self._open_files == _DEEPEST_READ:
            raise QueryError(f".read goes more than {_DEEPEST_READ} files deep")
        text = scripts.decode_sql(path.read_bytes())
        self._open_files += 1
        try:
            self.run_lines(io.StringIO(text), f"'{path}'")
        finally:
            self._open_files -= 1

    def _run(self, entry: Entry, origin: str | None) -> None:
        try:
            if entry.is_command:
                self._run_command(entry.text)
            else:
                self._run_statement(entry.text)
        except TammarError as error:
            # In nested files, the innermost place is the one that helps.
            if origin and not hasattr(error, "__notes__"):
                error.add_note(f"This is in what begins at line {entry.line} of {origin}.")
            raise
        finally:
            self._out.flush()

    def _run_statement(self, text: str) -> None:
        start = time.perf_counter()
        options = copy(self._options)
        used = parameter_names(text, options.dialect) if options.param else set()
        options.param = [pair for pair in options.param if pair[0].lower() in used]
        kind, rows = scripts.run(self.context, text, options)
        if kind == _core.ResultKind.rows:
            self._show(rows, options)
        elif kind == _core.ResultKind.count and (options.explain or self._fits_tables):
            self._show_count(rows, options)
        if self._shows_time:
            self._out.flush()
            print(f"Time: {duration(time.perf_counter() - start)}", file=sys.stderr)

    def _show(self, rows: DataStream, options: argparse.Namespace) -> None:
        if self._next_output is not None:
            # As for --output, the file's name says its format.
            options.output = self._next_output
            options.format = None
            self._next_output = None
        is_table = options.output is None and scripts.format_of(options) == "table"
        if is_table and rows.schema == ["explain_key", "explain_value"]:
            plans = rows.to_arrow()["explain_value"].to_pylist()
            write_text("".join(f"{plan}".rstrip() + "\n" for plan in plans), self._out)
        elif is_table and self._fits_tables:
            excerpt = excerpts.read(rows, self._max_rows, _COUNTING_SECONDS)
            print(grid.draw_fitted(excerpt.columns, excerpt.caption(), self._out), file=self._out)
        else:
            scripts.write(rows, options, self._out)

    def _show_count(self, rows: DataStream, options: argparse.Namespace) -> None:
        if options.explain:
            scripts.write(rows, options, self._out)
        else:
            print(f"Count: {rows.to_arrow()[0][0].as_py():,}", file=self._out)

    def _run_command(self, line: str) -> None:
        word, *rest = line.split(maxsplit=1)
        name = "." + word.lower().removeprefix(".")
        command = COMMANDS.get(name)
        if command is None:
            raise QueryError(f"there is no command {word}; .help lists them")
        if not rest and command.argument and not command.argument.startswith("["):
            raise QueryError(f"write {name} {command.argument}")
        if rest and not command.argument:
            raise QueryError(f"{name} takes no argument")
        command.run(self, *rest)

    def _print(self, line: str) -> None:
        print(printable(line), file=self._out)

    def _help(self) -> None:
        for name, command in COMMANDS.items():
            self._print(f"{f'{name} {command.argument}':<20}{command.meaning}")
        self._print("")
        self._print("A statement ends with a semicolon. Query a file as in: from 'trips.csv';")
        self._print("Tab completes, Ctrl-R searches the history, and Ctrl-C stops a query.")

    def _quit(self) -> None:
        sys.exit(0)

    def _list_tables(self, pattern: str = "%") -> None:
        glob = catalog.unquoted(pattern).lower().replace("%", "*")
        for path in catalog.tables(self.context):
            if any(fnmatch(name.lower(), glob) for name in (path[-1], ".".join(path))):
                self._print(catalog.reference(path))

    def _show_schema(self, table: str | None = None) -> None:
        for name in [table] if table else map(catalog.reference, catalog.tables(self.context)):
            listed = catalog.columns(self.context, name)
            columns = [(printable(catalog.spelled(column)), kind) for column, kind in listed]
            width = max(len(column) for column, _ in columns)
            self._print(name)
            for column, kind in columns:
                self._print(f"  {column:<{width}}  {kind}")

    def _set_mode(self, name: str | None = None) -> None:
        if name is None:
            self._print(self._options.format or "table")
            return
        known = _OTHER_SHELLS_FORMATS.get(name.lower(), name.lower())
        if known not in WRITERS:
            raise QueryError(f"the modes are {', '.join(WRITERS)}, not {name}")
        self._options.format = known

    def _set_max_rows(self, count: str) -> None:
        if not (count.isdecimal() and len(count) < 10):
            raise QueryError(f".maxrows takes a number of rows, not {count}")
        self._max_rows = int(count)

    def _set_timer(self, switch: str) -> None:
        if switch.lower() not in ("on", "off"):
            raise QueryError(f".timer takes on or off, not {switch}")
        self._shows_time = switch.lower() == "on"

    def _read(self, path: str) -> None:
        self.run_file(Path(_path(path)))

    def _write_once(self, path: str) -> None:
        options = copy(self._options)
        options.output, options.format = _path(path), None
        # A name that says no format is refused now, before the query is typed.
        scripts.format_of(options, remedy="choose another name, or use COPY with FORMAT")
        self._next_output = options.output

    def _dashboard(self, path: str | None = None) -> None:
        if path is None:
            self._print(self.context.dashboard().url)
        else:
            self.context.dashboard().save(_path(path))


def _path(argument: str) -> str:
    return os.path.expanduser(catalog.unquoted(argument))


class _Command(NamedTuple):
    argument: str
    """The argument's name in the help, in square brackets if it is optional."""
    meaning: str
    run: Callable[..., None]


COMMANDS = {
    ".tables": _Command("[PATTERN]", "List the tables and views", Interpreter._list_tables),
    ".schema": _Command("[TABLE]", "Show columns and their types", Interpreter._show_schema),
    ".mode": _Command("[FORMAT]", f"Print as {', '.join(WRITERS)}", Interpreter._set_mode),
    ".maxrows": _Command("N", "Show up to N rows of a table", Interpreter._set_max_rows),
    ".timer": _Command("on|off", "Print the time of each statement", Interpreter._set_timer),
    ".read": _Command("PATH", "Run a file", Interpreter._read),
    ".once": _Command("PATH", "Write the next result to a file", Interpreter._write_once),
    ".dashboard": _Command(
        "[PATH]", "Open the dashboard, or save its latest query", Interpreter._dashboard
    ),
    ".help": _Command("", "Show this list", Interpreter._help),
    ".quit": _Command("", "Leave, as Ctrl-D does", Interpreter._quit),
    ".exit": _Command("", "The same", Interpreter._quit),
}
