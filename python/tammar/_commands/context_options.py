"""The options that say where queries run and which tables they see."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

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
    """Adds all the options that `opened_context` reads."""
    add_table_option(parser)
    add_cluster_options(parser)
    parser.add_argument(
        "--storage", metavar="LOCATION", help="name the tables of grpc://HOST:PORT or ceph://POOL"
    )
    storage.add_settings(parser)


@contextmanager
def configured_context(options: argparse.Namespace) -> Iterator[Context]:
    """Yields a context without tables, by `add_cluster_options`. Its cluster ends with the block.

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
    """Is like `configured_context`, and adds the tables of --storage and --table."""
    with configured_context(options) as context:
        if options.storage is not None:
            connection = storage.connect(options.storage, options)
            for name in connection.catalog():
                context.register(name, context.read_storage(connection, name))
        register_tables(context, options.table)
        yield context


def setting(key: str, text: str) -> Any:
    """Parses a number, true, false or a list as JSON. Anything else stays text."""
    if key in HIDDEN_SETTINGS:
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text


def register_tables(context: Context, tables: list[tuple[str, str]]) -> None:
    """Registers the tables of --table. A repeated name has the rows of all its paths."""
    paths: dict[str, list[str]] = {}
    for name, path in tables:
        # Shells leave a ~ after = alone.
        location = "/dev/stdin" if path == "-" else os.path.expanduser(path)
        paths.setdefault(name.lower(), []).append(location)
    for name, locations in paths.items():
        readers = {_reader_for(context, location) for location in locations}
        if len(readers) > 1:
            raise QueryError(f"the files of table '{name}' have different formats")
        context.register(name, getattr(context, readers.pop())(locations))


def _reader_for(context: Context, location: str) -> str:
    """Returns the name of the method of Context that reads files of this kind."""
    reader = _core.reader_for(context._native, location)
    if not reader:
        raise QueryError(
            f"'{hide(location)}' names no Parquet, CSV, JSON, ORC or Arrow file; "
            "for other extensions, call read_parquet, read_csv or read_json in the query"
        )
    return reader
