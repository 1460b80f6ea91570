"""The options that say where queries run and which tables they see."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from tammar import _core
from tammar._api.context import HIDDEN_SETTINGS, Context
from tammar._arguments import assignment
from tammar._clusters.cluster import Cluster
from tammar._clusters.local_cluster import LocalCluster
from tammar._clusters.ray_cluster import RayCluster
from tammar._commands import storage
from tammar._errors import QueryError
from tammar._secrets import hide


def add_table_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--table",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=PATH",
        help="name a file, folder or glob, or with - CSV on standard input; may be repeated",
    )


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    """Adds --workers, --ray and --set."""
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--workers", type=int, metavar="N", help="run on N local worker processes")
    place.add_argument(
        "--ray", metavar="ADDRESS", help="run on the Ray cluster at HOST:PORT, or auto"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar="KEY=VALUE",
        help="change a setting, such as threads=2 or memory_limit=4GB; may be repeated",
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds all that `opened_context` reads."""
    add_table_option(parser)
    add_cluster_options(parser)
    parser.add_argument(
        "--storage", metavar="LOCATION", help="name the tables of grpc://HOST:PORT or ceph://POOL"
    )
    storage.add_settings(parser)


@contextmanager
def configured_context(options: argparse.Namespace) -> Iterator[Context]:
    """A context without tables, as `add_cluster_options` describe it. Its cluster ends with it.

    On Ray, `sys.stdout` becomes standard error for good, so take it first.
    """
    if options.ray is None:
        cluster: Cluster = LocalCluster(options.workers)
    else:
        # Ray prints notices, such as of a lost node, up to the end of the process.
        sys.stdout = sys.stderr
        cluster = RayCluster(options.ray)
    with cluster:
        context = Context(cluster)
        for key, value in options.set:
            context.set_config(key, setting(key, value))
        yield context


@contextmanager
def opened_context(options: argparse.Namespace) -> Iterator[Context]:
    """As `configured_context`, with the tables of --storage and --table."""
    with configured_context(options) as context:
        if options.storage is not None:
            connection = storage.connect(options.storage, options)
            for name in connection.catalog():
                context.register(name, context.read_storage(connection, name))
        register_tables(context, options.table)
        yield context


def setting(key: str, text: str) -> Any:
    """A number, true, false or a list as in JSON, or else the text."""
    if key in HIDDEN_SETTINGS:
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text


def register_tables(context: Context, tables: list[tuple[str, str]]) -> None:
    """A name that is given several times has the rows of all its paths."""
    paths: dict[str, list[str]] = {}
    for name, path in tables:
        # Shells leave a ~ after = alone.
        location = "/dev/stdin" if path == "-" else os.path.expanduser(path)
        paths.setdefault(name.lower(), []).append(location)
    for name, locations in paths.items():
        readers = {_core.reader_for(context._native, it) or _fail_to_place(it) for it in locations}
        if len(readers) > 1:
            raise QueryError(f"the files of table '{name}' have different formats")
        context.register(name, getattr(context, readers.pop())(locations))


def _fail_to_place(location: str) -> NoReturn:
    raise QueryError(
        f"'{hide(location)}' names no Parquet, CSV, JSON, ORC or Arrow file; "
        "for other extensions, call read_parquet, read_csv or read_json in the query"
    )
