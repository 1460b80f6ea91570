"""A client needs the token, and then reaches only what the server serves."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import adbc_driver_flightsql.dbapi as adbc
import pyarrow as pa
import pytest
from pyarrow import flight
from serving_support import BareClient, connect, rows

import tammar
from tammar._commands import cli

FAILURES = (adbc.Error, pa.ArrowException, OSError)

# Each would read or write the folder of the test, or tell what it holds, for the context's owner.
OUTSIDE = [
    "from '{file}'",
    'from "private.csv"',
    "from private.csv",
    "from '{folder}/*.csv'",
    "describe '{file}'",
    "summarize '{file}'",
    "from read_csv('{file}')",
    "from read_text('{file}')",
    "from read_blob(['{file}'])",
    "from glob('{folder}/*')",
    "call read_csv('{file}')",
    "from query_table('{file}')",
    "from histogram('{file}', word)",
    "select (select max(word) from '{file}')",
    "from t limit (select count(*) from '{file}')",
    "with c as (from '{file}') from t, c",
    "pivot '{file}' on word",
    "from t, lateral (from read_csv('{file}'))",
    "from any_file('{file}')",
    "from any_table('{file}')",
    "from chosen_file",
    "create view v as from '{file}'",
    "create temp view v as from read_csv('{file}')",
    "create table stolen as from '{file}'",
    "create macro m() as table from '{file}'; from m()",
    "create macro m() as (from read_csv('{file}')); select m()",
    "insert into t select 1, word from '{file}'",
    "update t set s = word from '{file}'",
    "copy t to '{folder}/out.csv'",
    "attach '{folder}' as other (type delta)",
    "explain from served",
    "explain analyze from '{file}'",
    "set threads = 1",
    "reset memory_limit",
    "set TimeZone = 'Asia/Tokyo'",
    "set variable x = 1",
    "select current_setting('spill_dir')",
    "select getvariable('password')",
]


@pytest.fixture
def folder(ctx, serve, tmp_path, monkeypatch):
    """The context serves one file of it, and has macros that take any."""
    monkeypatch.chdir(tmp_path)
    Path("private.csv").write_text("word\nswordfish\n")
    Path("served.csv").write_text("n\n1\n")
    ctx.register("served", ctx.read_csv("served.csv"))
    ctx.sql("""
        set variable password = 'swordfish';
        create table choice as select 'private.csv' as path;
        create view chosen_file as from read_csv((select path from choice));
        create macro any_file(path) as table from read_csv(path);
        create macro any_table(name) as table from query_table(name)""")
    return tmp_path


def refusal(client, text, values=None):
    with pytest.raises(FAILURES) as raised:
        rows(client, text, values)
    return str(raised.value)


@pytest.mark.parametrize("text", OUTSIDE)
def test_no_route_leads_outside(ctx, serve, folder, text):
    script = text.format(folder=folder, file=folder / "private.csv")
    with connect(serve(writable=True)) as client:
        message = refusal(client, script)
    assert "a client of a server" in message or "unknown table" in message
    assert "swordfish" not in message
    assert sorted(os.listdir(folder)) == ["private.csv", "served.csv"]
    ctx.sql(script).to_arrow()  # It is sound SQL.


def test_parameters_dialects_and_other_readers_lead_nowhere_either(serve, folder):
    with connect(serve()) as client:
        for reader in "parquet", "json", "delta", "iceberg", "database", "ipc", "orc":
            assert "a client of" in refusal(client, f"from read_{reader}(?)", [str(folder)])
        assert "unknown table" in refusal(client, "from query_table(?)", ["private.csv"])
    for dialect, text in ("spark", "csv.`private.csv`"), ("postgres", '"private.csv"'):
        with connect(serve(dialect=dialect)) as client:
            assert "swordfish" not in refusal(client, f"select * from {text}")


def test_a_refusal_does_not_tell_whether_a_file_exists(serve, folder):
    (folder / "present").mkdir()
    with connect(serve()) as client:
        for text in "from {}", "from '{}'", "from './{}/'", "from read_csv('{}')":
            there, absent = (refusal(client, text.format(it)) for it in ("present", "missing"))
            assert there.replace("present", "missing") == absent


def test_the_owners_views_read_their_files_and_keep_their_text(ctx, serve, folder):
    ctx.sql("""
        create view by_path as from 'served.csv';
        create view by_call as
            from read_csv(['served' || '.csv'], header = true, types = {n: 'int'});
        create macro above(least) as table from 'served.csv' where n > least;
        create macro calls_it() as x""")
    with connect(serve()) as client:
        for source in "by_path", "by_call", "above(0)", "any_table('by_path')":
            assert rows(client, f"from {source}") == [(1,)]
        assert rows(client, "select distinct view_definition from information_schema.views") == [
            (None,)
        ]
        assert "unknown table" in refusal(client, "select (from 'private.csv') as x, calls_it()")


@pytest.mark.parametrize("content", [None, b"PAR1 damaged PAR1", b"n\n1,2,3\n"])
def test_errors_do_not_tell_where_tables_are(ctx, serve, folder, content):
    ctx.sql("""
        copy t to 'hidden.parquet'; copy (select n from t) to 'hidden.csv';
        create view parquet_view as from 'hidden.parquet';
        create view csv_view as from read_csv('hidden.csv', schema = {n: 'int'})""")
    for kind in "parquet", "csv":
        ctx.register(f"{kind}_table", ctx.sql(f"from 'hidden.{kind}'"))
        Path(f"hidden.{kind}").unlink()
        if content:
            Path(f"hidden.{kind}").write_bytes(content + b"\nx" * 100)
    with connect(serve()) as client:
        for name in "parquet_table", "parquet_view", "csv_table", "csv_view":
            message = refusal(client, f"from {name}")
            assert "hidden" not in message and folder.name not in message
        assert rows(client, "from information_schema.columns where table_name = 'served'")


def test_the_owners_exceptions_go_to_the_log(ctx, serve, caplog):
    def fail(column):
        raise RuntimeError("swordfish")

    ctx.register_function("fail", fail, int)
    with connect(serve()) as client:
        assert "swordfish" not in refusal(client, "select fail(n) from t")
    assert "swordfish" in caplog.text


def test_a_server_is_read_only_unless_it_is_told_otherwise(ctx, serve, tmp_path):
    ctx.sql(f"attach '{tmp_path}' as lake (type delta); create table lake.t as select n from t")
    writes = [
        *(f"insert into {name} (n) values (1)" for name in ("t", "lake.t")),
        *("update t set n = 1", "delete from lake.t", "drop table t", "optimize lake.t"),
        *("alter table t rename to u", "create view v as from t", "create temp table u (n int)"),
        *("select 1; truncate t", "create schema s"),
    ]
    with connect(serve()) as client, client.cursor() as cursor:
        for text in writes:
            assert "read-only" in refusal(client, text)
            with pytest.raises(adbc.Error, match="read-only"):
                cursor.executescript(text)
        with pytest.raises(adbc.Error, match="read-only"):
            cursor.adbc_ingest("t", pa.table({"n": [1]}), "append")
        assert rows(client, "select sum(n) from (select n from t union all from lake.t)") == [(20,)]
    with connect(serve(writable=True)) as client:
        for text in "detach lake", "vacuum lake.t", "use lake":
            assert "a client of a server" in refusal(client, text)


@pytest.mark.parametrize("name", ['"../other"', '"..".other', 'main."../../other"', '"{}/other"'])
def test_a_name_in_a_lake_is_no_path(ctx, serve, tmp_path, name):
    ctx.sql("from t").write_delta(tmp_path / "other")
    (tmp_path / "lake").mkdir()
    ctx.sql(f"attach '{tmp_path}/lake' as lake (type delta); create table lake.t (n int)")
    name = f"lake.{name.format(tmp_path)}"
    with connect(serve(writable=True)) as client:
        for text in f"from {name}", f"delete from {name}", f"drop table {name}":
            refusal(client, text)
    assert ctx.read_delta(tmp_path / "other").collect().height == 5


@pytest.mark.parametrize("uses_handshake", [False, True])
def test_temporary_objects_are_a_clients_own(ctx, serve, uses_handshake):
    server = serve(writable=True)
    options = {"username": "same", "password": server.token} if uses_handshake else {}
    with connect(server, **options) as one, connect(server, **options) as other:
        script = """
            create temp table t as select 'mine' as s; insert into t values ('too');
            create temp table draft (n int); alter table draft rename to own;
            insert into own values (1);
            create temp view own_view as from own; create temp macro own_macro() as 1;
            create temp type own_type as int; create table temp.spelled (n int);
            create table shared as from own"""
        rows(one, script)
        with one.cursor() as cursor:
            cursor.adbc_ingest("uploaded", pa.table({"n": [1]}), temporary=True)
        assert rows(one, "select max(s), (select count(*) from main.t) from t") == [("too", 5)]
        for text in (
            *(f"from {name}" for name in ("own", "temp.own", "own_view", "spelled", "uploaded")),
            *("select own_macro()", "select 1::own_type"),
        ):
            rows(one, text)
            assert re.search("unknown|not supported", refusal(other, text))
        listing = "select table_name from information_schema.tables order by all"
        assert rows(other, listing) == ctx.sql(listing).collect().rows() == [("shared",), ("t",)]
        rows(one, "drop table t")
        assert rows(one, "select count(*) from t") == [(5,)]


def test_a_prepared_statement_is_a_clients_own_until_it_is_closed(serve):
    server = serve()
    with BareClient(server) as one, BareClient(server) as other:
        handle = one.prepare("select 1").handle
        assert one.command("CommandPreparedStatementQuery", handle=handle).num_rows == 1
        with pytest.raises(KeyError):
            other.info("CommandPreparedStatementQuery", handle=handle)
        one.close_prepared(handle)
        with pytest.raises(KeyError):
            one.info("CommandPreparedStatementQuery", handle=handle)


def test_each_call_needs_the_token(serve):
    server = serve()
    command = flight.FlightDescriptor.for_command(b"")
    with flight.connect(server.address) as client:
        _, session = client.authenticate_basic_token("anyone", server.token)
        assert server.token.encode() not in session
        assert client.list_actions(flight.FlightCallOptions(headers=[(b"authorization", session)]))
        with pytest.raises(flight.FlightUnauthenticatedError):
            client.authenticate_basic_token(server.token, "wrong")
        calls = [
            lambda options: client.get_flight_info(command, options),
            lambda options: client.get_schema(command, options),
            lambda options: client.do_get(flight.Ticket(b""), options),
            lambda options: client.do_put(command, pa.schema([]), options)[0].close(),
            lambda options: list(client.do_action("CloseSession", options)),
            lambda options: list(client.list_flights(options=options)),
            lambda options: client.list_actions(options),
        ]
        wrong = [b"Bearer ", b"Bearer wrong", b"Basic !", b"Basic A", server.token.encode()]
        for header in None, *wrong, session + b"0", session.replace(b" ", b" 0"):
            options = flight.FlightCallOptions(headers=header and [(b"authorization", header)])
            for call in calls:
                with pytest.raises((flight.FlightError, OSError), match="Unauthenticated"):
                    call(options)


def test_tls_and_its_need_off_loopback(serve, tls_files, tmp_path):
    with pytest.raises(tammar.QueryError, match="in the clear"):
        serve(host="0.0.0.0")
    (tmp_path / "empty").touch()
    with pytest.raises(tammar.QueryError, match="no certificate"):
        serve(tls=(tmp_path / "empty", tls_files[1]))
    server = serve(tls=tls_files)
    bearer = flight.FlightCallOptions(
        headers=[(b"authorization", f"Bearer {server.token}".encode())]
    )
    trust = {"tls_root_certs": tls_files[0].read_bytes(), "override_hostname": "tammar"}
    assert flight.connect(server.address, **trust).list_actions(bearer)
    with pytest.raises(flight.FlightUnavailableError):
        flight.connect(server.address.replace("+tls", "")).list_actions(bearer)


def test_the_command(folder):
    Path("init.sql").write_text("create view twice as select 2 * n as n from a")
    options = "--table a=served.csv b=served.csv --init init.sql --port 0"
    environment = os.environ | {
        "TAMMAR_TOKEN": "open sesame",
        "PYTHONPATH": str(Path(tammar.__file__).parents[1]),
    }
    command = [sys.executable, "-m", "tammar", "serve", *options.split()]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            assert address.startswith("grpc://127.0.0.1:")
            server = SimpleNamespace(address=address, token="open sesame")
            with connect(server) as client, BareClient(server) as stalled:
                assert rows(client, "from twice, b") == [(2, 1)]
                unread = stalled.query("from range(1_000_000_000_000)")
                process.send_signal(signal.SIGTERM)
                assert process.wait() == 0
                unread.cancel()
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("token", "options", "problem"),
    [
        ("", "--table a=served.csv", "TAMMAR_TOKEN"),
        ("x", "", "nothing to serve"),
        ("x", "--table a=served.csv --host 0.0.0.0", "in the clear"),
        ("x", "--table a=served.csv --certificate c.pem", "both"),
        ("x", "--table a=served.csv --max-queries 0", "at least 1"),
        ("x", "--table a=served.csv --dialect cobol", "unknown dialect"),
    ],
)
def test_the_command_refuses_to_start(folder, monkeypatch, capsys, token, options, problem):
    monkeypatch.setenv("TAMMAR_TOKEN", token)
    assert cli.main(["serve", *options.split()]) == 1
    assert problem in capsys.readouterr().err
