"""The `tammar storage` commands."""

import argparse
import os
import signal
import time
from typing import cast

from tammar import _arguments as arguments
from tammar import _core
from tammar._api.storage import (
    DEFAULT_TIMEOUT,
    StorageConnection,
    StorageKeywords,
    native_settings,
    read_pem,
)
from tammar._errors import QueryError

_SETTINGS = {
    "certificate": ("PATH", "for grpc+tls://, the server's certificate"),
    "config_path": ("PATH", "Ceph's configuration file"),
    "user_name": ("NAME", "the Ceph user; by default client.admin"),
    "cluster_name": ("NAME", "the Ceph cluster; by default ceph"),
    "timeout": ("SECONDS", f"how long to wait for an answer; by default {DEFAULT_TIMEOUT}"),
}


def add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("storage settings", "A server's token is in TAMMAR_TOKEN.")
    for key, (metavar, meaning) in _SETTINGS.items():
        kind = int if key == "timeout" else str
        group.add_argument("--" + key.replace("_", "-"), type=kind, metavar=metavar, help=meaning)


def add_command(parent: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    storage = parent.add_parser(
        "storage", help="serve tables, or keep them in a Ceph pool", allow_abbrev=False
    )
    commands = storage.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    serve = command("serve", "serve files over Arrow Flight, to those who have TAMMAR_TOKEN")
    serve.set_defaults(command=_serve)
    serve.add_argument(
        "--table",
        action="extend",
        nargs="+",
        required=True,
        type=arguments.assignment,
        metavar="NAME=PATH",
        help="name a file, folder or glob; a name may be repeated",
    )
    serve.add_argument("--host", default="127.0.0.1", help="where to listen (127.0.0.1)")
    serve.add_argument("--port", type=int, default=7410, metavar="N", help="0 picks one (7410)")
    serve.add_argument(
        "--max-plans",
        type=int,
        default=16 * (os.cpu_count() or 1),
        metavar="N",
        help="answer 'busy' while N plans run (16 a core)",
    )
    serve.add_argument(
        "--timeout",
        type=int,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"drop a client that cannot be reached for so long ({DEFAULT_TIMEOUT})",
    )
    serve.add_argument("--certificate", metavar="PATH", help="use TLS with this PEM certificate")
    serve.add_argument("--private-key", metavar="PATH", help="the certificate's PEM key")
    serve.add_argument(
        "--no-tls", action="store_true", help="listen off loopback although nothing is encrypted"
    )

    put = command("put", "store files as a table of a Ceph pool, in place of any of that name")
    put.set_defaults(command=_put)
    put.add_argument("location", metavar="ceph://POOL")
    put.add_argument("name", metavar="NAME")
    put.add_argument("paths", nargs="+", metavar="PATH", help="a file, folder or glob")
    put.add_argument(
        "--object-rows", type=int, default=2**18, metavar="N", help="the most in an object (262144)"
    )

    listing = command("ls", "list the tables of a Ceph pool or a server")
    listing.set_defaults(command=_list)
    listing.add_argument("location", metavar="LOCATION", help="ceph://POOL or grpc://HOST:PORT")

    remove = command("rm", "remove a table and its objects from a Ceph pool")
    remove.set_defaults(command=_remove)
    remove.add_argument("location", metavar="ceph://POOL")
    remove.add_argument("name", metavar="NAME")
    for client in (put, listing, remove):
        add_settings(client)


def connect(location: str, options: argparse.Namespace) -> StorageConnection:
    return StorageConnection(location, **_settings(options))


def _settings(options: argparse.Namespace) -> StorageKeywords:
    return cast(StorageKeywords, {key: getattr(options, key) for key in _SETTINGS})


def _pool(options: argparse.Namespace) -> _core.StoragePool:
    return _core.StoragePool(native_settings(options.location, _settings(options)))


def _serve(options: argparse.Namespace) -> None:
    if bool(options.certificate) != bool(options.private_key):
        raise QueryError("TLS needs both --certificate and --private-key")
    host = arguments.text(options.host, "--host")
    if not (options.certificate or options.no_tls or _core.is_loopback(host)):
        raise QueryError(
            f"on {host} the token and the rows would cross the network in the clear; "
            "give --certificate and --private-key, or --no-tls"
        )
    tables: dict[str, list[str]] = {}
    for name, path in options.table:
        tables.setdefault(arguments.text(name, "a name"), []).extend(arguments.locations(path))
    credentials = _core.Credentials(
        arguments.text(os.environ.get("TAMMAR_TOKEN", ""), "TAMMAR_TOKEN"),
        read_pem(options.certificate),
        read_pem(options.private_key),
    )
    server = _core.StorageServer(
        tables,
        host,
        arguments.integer(options.port, "--port", 0, 2**16 - 1),
        credentials,
        arguments.integer(options.max_plans, "--max-plans", 0),
        arguments.integer(options.timeout, "--timeout"),
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(f"Serving {', '.join(tables)} at {server.location()}", flush=True)
        while True:
            time.sleep(1)
    except KeyboardInterrupt:
        del server


def _put(options: argparse.Namespace) -> None:
    name = arguments.text(options.name, "a table's name")
    object_rows = arguments.integer(options.object_rows, "--object-rows", 1)
    rows, objects = _pool(options).put(name, arguments.locations(options.paths), object_rows)
    print(f"Stored {name}: {rows} rows in {objects} objects")


def _list(options: argparse.Namespace) -> None:
    connection = connect(options.location, options)
    sizes = connection._native.sizes()
    for name, schema in connection.catalog().items():
        rows, parts, is_counted = sizes[name]
        columns = ", ".join(f"{field.name} {field.type}" for field in schema)
        print(f"{name}\t{'' if is_counted else '~'}{rows} rows\t{parts} parts\t{columns}")


def _remove(options: argparse.Namespace) -> None:
    _pool(options).remove(arguments.text(options.name, "a table's name"))
