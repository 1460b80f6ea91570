"""The options that open a dashboard."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tammar._api.context import Context
from tammar._dashboard.dashboard import Dashboard, html_path
from tammar._errors import QueryError
from tammar._shell.failures import report


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("watching")
    group.add_argument(
        "--dashboard", action="store_true", help="serve a page that shows the queries as they run"
    )
    group.add_argument(
        "--dashboard-port", type=int, metavar="N", help="the same, on this port of loopback"
    )
    group.add_argument(
        "--save-dashboard", metavar="PATH", help="at the end, write the last query's page as HTML"
    )


@contextmanager
def watched(context: Context, options: argparse.Namespace) -> Iterator[None]:
    """Opens a dashboard if the options ask for one. Its page is saved after an error or
    Ctrl-C too.
    """
    is_shown = options.dashboard or options.dashboard_port is not None
    if not is_shown and options.save_dashboard is None:
        yield
        return
    target = None if options.save_dashboard is None else html_path(options.save_dashboard)
    with context.dashboard(options.dashboard_port or 0) as dashboard:
        if is_shown:
            print(f"Dashboard at {dashboard.url}", file=sys.stderr, flush=True)
        try:
            yield
        finally:
            if target is not None:
                _save(dashboard, target)


def _save(dashboard: Dashboard, path: Path) -> None:
    """Only reports that no query has run, so as not to hide the error that caused that."""
    try:
        dashboard.save(path)
    except QueryError as error:
        report(error, "tammar: no page was saved")
