"""Google's cloud and Azure, on their emulators. These and the tests' bodies have no route out."""

import gzip
import inspect
import io
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from contextlib import redirect_stdout, suppress
from datetime import UTC, datetime, timedelta
from functools import partial, wraps
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from cloud_servers import ACCOUNT, ACCOUNT_KEY, Azure, Gcs
from killed_writers import read_while_writing
from namespaces import Host
from test_s3 import NUMBERS, ids, parquet, stored_ids
from test_s3_commits import in_threads

import tammar

CLOUDS = {}
ABFSS = f"abfss://lake@{ACCOUNT}.dfs.core.windows.net"


def set_up(folder):
    CLOUDS.update(gcs=Gcs(folder), azure=Azure(folder))
    for cloud in CLOUDS.values():
        cloud.wait()


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    for program in "azurite-blob", "fake-gcs-server":
        if not shutil.which(program):
            pytest.skip(f"needs the program {program}")
    with Host() as host:
        ambient = ("AWS_", "AZURE_", "GOOGLE_", "STORAGE_")
        host.environment = {k: v for k, v in host.environment.items() if not k.startswith(ambient)}
        # With these, no library looks for a machine's identity.
        host.environment["AWS_EC2_METADATA_DISABLED"] = host.environment["NO_GCE_CHECK"] = "true"
        host.environment["AZURE_TOKEN_CREDENTIALS"] = "EnvironmentCredential"
        with host.python() as python:
            python.call(set_up, tmp_path_factory.mktemp("clouds"))
            yield python


def run_body(name, cloud):
    CLOUDS[cloud].reset()
    globals()[name].__wrapped__(CLOUDS[cloud])


def on(*clouds):
    def decorate(body):
        @wraps(body)
        def test(python, cloud):
            python.call(run_body, body.__name__, cloud)

        test.__signature__ = inspect.signature(test, follow_wrapped=False)
        return pytest.mark.parametrize("cloud", clouds)(test)

    return decorate


on_each = on("gcs", "azure")


def run_sql(query, **variables):
    command = [sys.executable, "-m", "tammar", "sql", query, "--format", "csv"]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


@on_each
def test_files_folders_and_globs(cloud):
    keys = ["a.csv", "ab.csv", "b c%é+&/a.csv", "b/c/d/a.csv", "b/_c/a.csv", ".a.csv", "z[1].csv"]
    for number, key in enumerate(keys):
        cloud.put(f"list/{key}", f"id\n{number}\n".encode())
    ctx = cloud.context()
    for location, expected in {
        "list": [0, 1, 2, 3, 6],
        "list/a*": [0, 1],
        "li?t/b*/a.csv": [2],
        "list/**/a.csv": [0, 2, 3],
        "list/z[1].csv": [6],
        "list/b/_c/": [4],
    }.items():
        assert ids(ctx.read_csv(f"{cloud.root}/{location}")) == expected, location
    for missing in f"{cloud.root}/list/none", f"{cloud.root}-none/list":
        with pytest.raises(tammar.FileError, match="no file found"):
            ctx.read_csv(missing)


@on_each
def test_every_format_and_partitions(cloud):
    rows = pa.table({"id": range(3000)})
    pyarrow.orc.write_table(rows, orc := io.BytesIO())
    cloud.put("formats/a.orc", orc.getvalue())
    cloud.put(
        "formats/a.jsonl.gz", gzip.compress(b"".join(b'{"id": %d}\n' % n for n in range(3000)))
    )
    cloud.put("formats/year=2024/a.parquet", parquet(rows, row_group_size=500))
    ctx = cloud.context()
    for name in "a.orc", "a.jsonl.gz", "year=2024":
        assert ids(ctx.sql(f"from '{cloud.root}/formats/{name}'")) == list(range(3000))
    years = ctx.sql(f"select distinct year from '{cloud.root}/formats/*/*.parquet'")
    assert years.collect().rows() == [(2024,)]


@on_each
def test_a_listing_of_several_pages(cloud):
    def shorten_pages(request):
        request.path = request.path.replace("maxResults=1000", "maxResults=4")
        request.path = request.path.replace("maxresults=1000", "maxresults=4")

    for number in range(11):
        cloud.put(f"pages/{number:02}.csv", b"id\n%d\n" % number)
    cloud.choose_fault = shorten_pages
    # A shared access signature does not cover the query, as a key's does.
    settings = signed_access() if isinstance(cloud, Azure) else {}
    assert ids(cloud.context(**settings).read_csv(f"{cloud.root}/pages")) == list(range(11))
    assert sum("pageToken=" in it or "marker=" in it for _, it in cloud.requests) >= 2


@on_each
def test_an_object_replaced_before_or_during_a_scan_is_an_error(cloud):
    def version(number):
        table = pa.table({"id": [number] * 300_000})
        return parquet(table, row_group_size=100_000, use_dictionary=False, compression="none")

    def replace_at_second_read(request):
        if "Range" in request.headers and next(reads) == 1:
            cloud.put("changed.parquet", version(2))

    assert len(version(1)) == len(version(2))
    for fate in None, replace_at_second_read:
        cloud.put("changed.parquet", version(1))
        rows, reads = (
            cloud.context().read_parquet(f"{cloud.root}/changed.parquet"),
            itertools.count(),
        )
        if fate:
            cloud.choose_fault = fate
        else:
            cloud.put("changed.parquet", version(2))
        with pytest.raises(tammar.FileError, match=r"changed\.parquet' has changed"):
            rows.collect()


@on_each
def test_requests_are_retried_and_a_write_whose_answers_are_lost_happens_once(cloud):
    def fail_once(request):
        key = request.command, request.path, request.headers["Range"]
        seen[key] += 1
        return next(fates) if seen[key] % 2 else None

    seen = Counter()
    cloud.choose_fault, fates = fail_once, itertools.repeat("lost")
    for name in "lost", "lost.parquet":
        cloud.context().sql(NUMBERS.format(10)).write_parquet(f"{cloud.root}/retried/{name}")
    assert stored_ids(cloud, "retried/") == sorted(2 * list(range(10)))
    fates = itertools.cycle([503, "reset", 429, "cut"])
    assert ids(cloud.context().read_parquet(f"{cloud.root}/retried/lost")) == list(range(10))
    cloud.choose_fault = lambda request: 503
    with pytest.raises(tammar.FileError, match=r"status 503.*s3_retry_seconds"):
        cloud.context(s3_retry_seconds=0.2).read_csv(f"{cloud.root}/retried")


@on_each
def test_writing_in_every_mode(cloud):
    ctx, place = cloud.context(), f"{cloud.root}/modes"

    def stored():
        return sorted(ids(ctx.read_parquet(place)))

    ctx.sql(NUMBERS.format(6)).write_parquet(place, partition_by="p")
    with pytest.raises(tammar.FileError, match="mode"):
        ctx.sql(NUMBERS.format(6)).write_parquet(place, partition_by="p")
    ctx.sql("select 6::bigint id, 0 p").write_parquet(place, partition_by="p", mode="append")
    assert stored() == stored_ids(cloud, "modes/") == list(range(7))
    ctx.sql("select 9::bigint id, 0 p").write_parquet(
        place, partition_by="p", mode="overwrite_partitions"
    )
    assert stored() == stored_ids(cloud, "modes/") == [1, 2, 4, 5, 9]
    ctx.sql(
        f"copy (select 7::bigint id, 1 p) to '{place}' (format parquet, partition_by p, overwrite)"
    )
    assert stored() == stored_ids(cloud, "modes/") == [7]
    ctx.sql(NUMBERS.format(5)).write_parquet(f"{cloud.root}/job", job="numbers")
    assert sorted(ids(ctx.read_parquet(f"{cloud.root}/job"))) == list(range(5))


@on_each
def test_a_large_file_goes_in_parts_and_only_to_a_free_name(cloud):
    def take_name_before_the_end(request):
        is_last = (
            "blocklist" in request.path or request.headers.get("Content-Range", "*")[-1] != "*"
        )
        if is_last:
            cloud.put("large/taken.parquet", b"first")

    values = [random.Random(number).randbytes(1 << 20) for number in range(22)]
    rows = cloud.context().from_arrow(pa.table({"value": values}))
    rows.write_parquet(f"{cloud.root}/large/a.parquet", compression="none")
    assert cloud.count("PUT") >= 3
    [data] = cloud.objects("large/").values()
    assert pq.read_table(io.BytesIO(data))["value"].to_pylist() == values
    cloud.choose_fault = take_name_before_the_end
    with pytest.raises(tammar.FileError, match="exists"):
        rows.write_parquet(f"{cloud.root}/large/taken.parquet", compression="none")
    assert cloud.objects("large/taken") == {"large/taken.parquet": b"first"}


@on_each
def test_one_of_several_writers_succeeds_and_appends_take_turns(cloud):
    def write(name, mode, number):
        rows = cloud.context().sql(f"select {number} id")
        start.wait()
        with suppress(tammar.FileError):
            rows.write_parquet(f"{cloud.root}/{folder}{name}", mode=mode)
            succeeded.append(number)

    start, cloud.delay = threading.Barrier(3), 0.005
    for attempt, (name, mode) in enumerate([("", "error"), ("a.parquet", "error"), ("", "append")]):
        folder, succeeded = f"race-{attempt}/", []
        in_threads(partial(write, name, mode), start.parties)
        assert stored_ids(cloud, folder) == sorted(succeeded)
        assert len(succeeded) == (start.parties if mode == "append" else 1)


@on_each
def test_readers_see_whole_writes(cloud):
    ctx = cloud.context(**cloud.settings(cloud.upstream))
    read_while_writing(ctx, f"{cloud.root}/whole", "overwrite", width=4, writes=3)


@on_each
def test_a_commit_that_is_cut_short_shows_the_old_rows(cloud):
    def fail_from_second_copy(request):
        is_copy = "rewriteTo" in request.path or "x-ms-copy-source" in request.headers
        copies.extend([request] * is_copy)
        return 400 if len(copies) > 1 else None

    ctx, place, copies = cloud.context(), f"{cloud.root}/cut", []
    ctx.sql(NUMBERS.format(3)).write_parquet(place, partition_by="p")
    cloud.choose_fault = fail_from_second_copy
    # The next writer would wait for one whose process lives.
    copy = f"copy ({NUMBERS.format(9)}) to '{place}' (format parquet, partition_by p, overwrite)"
    assert "status 400" in run_sql(cloud.statements() + copy).stderr
    cloud.reset()
    assert len([it for it in cloud.names("cut/p=") if it.endswith(".parquet")]) == 4
    assert sorted(ids(ctx.read_parquet(place))) == [0, 1, 2]
    ctx.sql("select 3::bigint id, 0 p").write_parquet(place, partition_by="p", mode="append")
    assert stored_ids(cloud, "cut/") == [0, 1, 2, 3]


@on_each
def test_workers_get_the_keys_and_write_once_though_one_is_killed(cloud):
    cloud.context().sql(NUMBERS.format(600_000)).write_parquet(f"{cloud.root}/in", 50_000)
    with tammar.LocalCluster(2, worker_timeout=2.0) as cluster:
        ctx = cloud.context(cluster, _faults=["0 3 9 0"])
        ctx.read_parquet(f"{cloud.root}/in").write_parquet(f"{cloud.root}/killed", 50_000)
        assert ctx.last_run.workers_lost == 1
    assert stored_ids(cloud, "killed/") == list(range(600_000))


@on_each
def test_the_endpoint_and_keys_are_never_shown(cloud):
    cloud.put("secret.parquet", parquet(pa.table({"id": [1]})))
    ctx = cloud.context(s3_retry_seconds=1)
    rows = ctx.read_parquet(f"{cloud.root}/secret.parquet")
    with redirect_stdout(plan := io.StringIO()):
        rows.explain()
    shown = [plan.getvalue(), *(str(ctx.get_config(key)) for key in cloud.settings(""))]
    cloud.choose_fault = lambda request: 403
    for attempt in (
        rows.collect,
        lambda: ctx.sql("select 1").write_csv(f"{cloud.root}/denied"),
        lambda: ctx.read_delta(f"{cloud.root}/delta"),
        lambda: ctx.read_csv(f"{cloud.root}/a.csv?sv=1&sig={cloud.secret}"),
        lambda: ctx.read_csv(cloud.root.replace("//", f"//me:{cloud.secret}@")),
        lambda: cloud.context(**cloud.settings("127.0.0.1:8401")).read_csv(cloud.root),
    ):
        with pytest.raises(tammar.TammarError) as caught:
            attempt()
        shown += traceback.format_exception(caught.value, limit=0)
    assert "ACCESS_DENIED" in "".join(shown)
    assert not [text for text in shown if cloud.secret in text or "127.0.0.1" in text]


class Files:
    """As much of PyIceberg's FileIO as a write uses, on the emulators."""

    def __init__(self, properties):
        self.properties = properties

    def new_input(self, location):
        return File(location)

    new_output = new_input


class File:
    def __init__(self, location):
        self.location, self.key = location, location.split("/", 3)[3]
        self.cloud = CLOUDS["gcs" if location.startswith("gs:") else "azure"]

    def __len__(self):
        return len(self.open().getvalue())

    def open(self, seekable=True):
        return io.BytesIO(self.cloud.objects(self.key)[self.key])

    def create(self, overwrite=False):
        class Output(io.BytesIO):
            def close(stream):
                if not stream.closed:
                    self.cloud.put(self.key, stream.getvalue())
                super().close()

        return Output()


@on_each
def test_lake_tables(cloud):
    import deltalake
    from pyiceberg.catalog.sql import SqlCatalog

    rows = pa.table({"id": [1, 2, 3], "p": ["a b", "c", None]})
    with tempfile.TemporaryDirectory() as folder:
        deltalake.write_deltalake(f"{folder}/delta", rows, partition_by="p")
        for path in Path(folder).glob("delta/**/*.*"):
            cloud.put(str(path.relative_to(folder)), path.read_bytes())
        roots = [cloud.root, ABFSS] if isinstance(cloud, Azure) else [cloud.root]
        for root in roots:
            assert (
                cloud.context(s3_retry_seconds=1).read_delta(f"{root}/delta").sort("id").to_arrow()
                == rows
            )

        properties = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"{roots[-1]}/iceberg"}
        if isinstance(cloud, Azure):
            properties |= {"adls.account-name": ACCOUNT, "adls.account-key": ACCOUNT_KEY}
            keyless = cloud.context(azure_account_key="")
        else:
            properties["gcs.service.host"] = f"http://{cloud.upstream}"
            properties["gcs.oauth2.token"] = cloud.secret
            keyless = tammar.Context()
        catalog = SqlCatalog("test", **properties, **{"py-io-impl": "test_clouds.Files"})
        catalog.create_namespace("db")
        table = catalog.create_table("db.t", rows.schema)
        table.append(rows)
        assert cloud.context().read_iceberg(table.metadata_location).to_arrow() == rows
        assert keyless.read_iceberg(table).to_arrow() == rows
    for kind in "delta", "iceberg":
        with pytest.raises(tammar.FileError, match=f"read_{kind}"):
            cloud.context().read_parquet(f"{cloud.root}/{kind}")


@on_each
def test_statements_write_lake_tables(cloud):
    root = ABFSS if isinstance(cloud, Azure) else cloud.root
    with tempfile.TemporaryDirectory() as folder:
        for attachment in (
            f"'{root}/deltas' as lake (type delta)",
            f"'{root}/icebergs' as lake (type iceberg)",
            f"'sqlite:///{folder}/a.db' as lake (type iceberg, warehouse '{root}/catalog')",
        ):
            ctx = cloud.context(s3_retry_seconds=1)
            ctx.sql(f"attach {attachment}; create schema lake.s")
            ctx.sql(f"create table lake.s.t as {NUMBERS.format(4)}")
            ctx.sql("delete from lake.s.t where id = 1; update lake.s.t set id = 7 where id = 2")
            assert ids(ctx.sql("select id from lake.s.t order by id")) == [0, 3, 7], attachment


def signed_access():
    from azure.storage.blob import generate_container_sas

    expiry = datetime.now(UTC) + timedelta(hours=1)
    token = generate_container_sas(ACCOUNT, "lake", ACCOUNT_KEY, permission="racwdl", expiry=expiry)
    return {"azure_account_key": "", "azure_sas_token": f"?{token}"}


@on("azure")
def test_the_ways_to_name_and_enter_a_container(cloud):
    ctx = cloud.context(azure_account="", **signed_access())
    ctx.sql(NUMBERS.format(4)).write_parquet(f"{ABFSS}/signed", partition_by="p")
    assert sorted(ids(ctx.read_parquet("az://lake/signed"))) == [0, 1, 2, 3]
    assert stored_ids(cloud, "signed/") == [0, 1, 2, 3]
    endpoint = f"http://{cloud.upstream}/{ACCOUNT}"
    connection = f"AccountName={ACCOUNT};AccountKey={ACCOUNT_KEY};BlobEndpoint={endpoint};"
    done = run_sql(
        f"select sum(id) s from '{ABFSS}/signed'", AZURE_STORAGE_CONNECTION_STRING=connection
    )
    assert done.stdout == "s\n6\n", done.stderr
    with pytest.raises(tammar.FileError, match="ACCESS_DENIED"):
        cloud.context(azure_account_key="d3Jvbmc=").read_parquet("az://lake/signed")
    with pytest.raises(tammar.QueryError, match="base 64"):
        cloud.context(azure_account_key="not a key!").read_parquet("az://lake/signed")
    with pytest.raises(tammar.QueryError, match="set azure_account"):
        tammar.Context().read_parquet("az://lake/signed")
    with pytest.raises(tammar.QueryError, match="set azure_endpoint"):
        tammar.Context().read_parquet("abfss://lake@127.0.0.1/signed")


@on("azure")
def test_the_folders_of_data_lake_storage_are_no_files(cloud):
    for folder in "tree", "tree/p=1", "tree/p=1/old.parquet", "tree/p=2":
        cloud.put(folder, b"", metadata={"hdi_isfolder": "true"})
    cloud.put("tree/p=1/old.parquet/a.parquet", parquet(pa.table({"id": [1]})))
    ctx = cloud.context()
    assert ctx.read_parquet(f"{ABFSS}/tree").collect().rows() == [(1, 1)]
    assert ids(ctx.read_parquet(f"{ABFSS}/tree/*/*.parquet")) == [1]
    assert len(ctx.read_files(f"{ABFSS}/tree").collect()) == 1


class Identities(BaseHTTPRequestHandler):
    """Google's token endpoint, and that of a managed identity on Azure."""

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = {"access_token": "found-token", "expires_in": 3600, "token_type": "Bearer"}
        data = json.dumps({**token, "expires_on": int(time.time()) + 3600}).encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = answer


@on_each
def test_the_vendors_library_finds_a_token_or_its_absence_is_told(cloud):
    def demand_token(request):
        if request.headers["Authorization"] != "Bearer found-token":
            return 401
        del request.headers["Authorization"]
        request.path += ("&" if "?" in request.path else "?") + signature

    cloud.put("token.csv", b"id\n7\n")
    cloud.choose_fault = demand_token
    signature = signed_access()["azure_sas_token"][1:]
    name, package = ("azure", "azure") if isinstance(cloud, Azure) else ("gcs", "google")
    script = cloud.statements(without=cloud.secret) + f"from '{cloud.root}/token.csv'"
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Identities) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/token"
        key = subprocess.run(["openssl", "genrsa"], capture_output=True, text=True).stdout
        account = {"type": "service_account", "client_email": "a@b", "project_id": "c"}
        account_file = Path(folder, "account.json")
        account_file.write_text(json.dumps({**account, "private_key": key, "token_uri": url}))
        done = run_sql(
            script,
            GOOGLE_APPLICATION_CREDENTIALS=str(account_file),
            AZURE_TOKEN_CREDENTIALS="ManagedIdentityCredential",
            IDENTITY_ENDPOINT=url,
            IDENTITY_HEADER="header",
        )
        server.shutdown()
        assert done.stdout == "id\n7\n", done.stderr
        Path(folder, f"{package}.py").write_text("raise ImportError")
        done = run_sql(script, PYTHONPATH=f"{folder}:{os.environ['PYTHONPATH']}")
        assert "ACCESS_DENIED" in done.stderr
        assert f"pip install 'tammar[{name}]'" in done.stderr
