"""The `tammar sql` command."""

import argparse
import sys
from pathlib import Path

from tammar._commands import context_options, watching
from tammar._errors import QueryError
from tammar._shell import scripts

_EXAMPLES = """examples:
  tammar sql "select city, count(*) from 'trips/*.parquet' group by all"
  tammar sql --table trips=trips.csv --file report.sql --output report.csv
  tammar sql --param city=Oslo "from 'trips.csv' where city = \\$city"
  cat trips.csv | tammar sql "select count(*) from '/dev/stdin'"
  echo "describe 'events.json'" | tammar sql --format json"""


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    sql = commands.add_parser(
        "sql",
        help="run a SQL query over Parquet, CSV, JSON and Arrow files",
        description="Runs a SQL query, or a script of views and one query, and prints the result.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    sql.set_defaults(command=_sql)
    source = sql.add_mutually_exclusive_group()
    source.add_argument(
        "query",
        nargs="?",
        metavar="QUERY",
        help="the SQL text; by default standard input",
    )
    source.add_argument("--file", type=Path, metavar="PATH", help="read the SQL text from a file")
    scripts.add_options(sql)
    context_options.add_options(sql)
    watching.add_options(sql)


def _sql(options: argparse.Namespace) -> None:
    scripts.check_options(options)
    text = _query_text(options)
    stdout = sys.stdout
    with context_options.opened_context(options) as context, watching.watched(context, options):
        _, rows = scripts.run(context, text, options)
        scripts.write(rows, options, stdout)


def _query_text(options: argparse.Namespace) -> str:
    if options.query not in (None, "-"):
        return str(options.query)
    if not options.file and not options.query and sys.stdin.isatty():
        raise QueryError("give a query as an argument, with --file or on standard input")
    return scripts.decode_sql(
        options.file.read_bytes() if options.file else sys.stdin.buffer.read()
    )
