"""What Tammar's S3 client sends, and what it makes of failures. On a host with no route out."""

import datetime
import itertools
import json
import os
import signal
import ssl
import subprocess
import sys
import threading
import time
from collections import Counter
from functools import partial
from http.server import ThreadingHTTPServer

import pyarrow as pa
import pytest
from test_s3 import NUMBERS, ids, on_host, parquet, python, site  # noqa: F401

import tammar
from bench.s3_server import ACCESS_KEY, PROXY, SECRET_KEY, SERVER, Proxy


def version(number):
    """All versions have the same size and layout, so only the ETag tells them apart."""
    rows = pa.table({"id": [number] * 400_000})
    return parquet(rows, row_group_size=20_000, compression="none", use_dictionary=False)


def run_sql(query, **variables):
    command = [sys.executable, "-m", "tammar", "sql", query, "--format", "csv"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@on_host
def test_an_object_replaced_during_a_scan_is_an_error(s3):
    def replace_at_third_read(reads, ignores_conditions, request):
        if request.headers["Range"] and next(reads) == 2:
            s3.put("lake/replaced.parquet", version(2))
        if ignores_conditions:
            del request.headers["If-Match"]

    with tammar.LocalCluster(2) as cluster:
        for where, ignores in (None, False), (None, True), (cluster, False):
            s3.reset()
            s3.put("lake/replaced.parquet", version(1))
            rows = s3.context(where, threads=1).read_parquet("s3://lake/replaced.parquet")
            s3.choose_fault = partial(replace_at_third_read, itertools.count(), ignores)
            with pytest.raises(tammar.FileError, match=r"replaced\.parquet' has changed since"):
                rows.sum("id").item()


@on_host
def test_an_outage_is_outlasted(s3):
    s3.put("lake/outage.parquet", version(1))
    with tammar.LocalCluster(2) as cluster:
        ctx = s3.context(cluster)
        assert ctx.get_config("s3_retry_seconds") > 60
        rows = ctx.read_parquet("s3://lake/outage.parquet")
        fates, end = itertools.cycle([503, "reset", "cut", 500, 429]), time.monotonic() + 2
        s3.choose_fault = lambda request: next(fates) if time.monotonic() < end else None
        assert rows.sum("id").item() == 400_000
        assert ctx.last_run.workers_lost == 0


@on_host
def test_a_delta_log_outlasts_an_outage_too(s3):
    import deltalake

    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    where = {
        "aws_endpoint": f"http://{SERVER}",
        "aws_region": "us-east-1",
        "aws_allow_http": "true",
    }
    deltalake.write_deltalake("s3://lake/late", pa.table({"id": [1]}), storage_options=keys | where)
    fates = iter([503, "reset", 503])
    s3.choose_fault = lambda request: next(fates, None)
    assert ids(s3.context().read_delta("s3://lake/late")) == [1]
    s3.reset()
    s3.choose_fault = lambda request: 503
    with pytest.raises(tammar.FileError, match="503"):
        s3.context(s3_retry_seconds=0).read_delta("s3://lake/late")
    assert len(s3.requests) < 5


@on_host
def test_retries_end(s3):
    for seconds, status, tries in (0, 503, [1]), (0.3, 503, range(2, 8)), (60, 400, [1]):
        s3.reset()
        s3.choose_fault = lambda request, status=status: status
        with pytest.raises(tammar.FileError, match=f"status {status}"):
            s3.context(s3_retry_seconds=seconds).read_csv("s3://lake/ready")
        assert len(s3.requests) in tries
    with pytest.raises(tammar.FileError, match="Connection refused"):
        s3.context(s3_endpoint="http://127.0.0.1:8401", s3_retry_seconds=1e6).read_csv("s3://a/b")


@on_host
def test_ctrl_c_ends_the_retries(s3):
    def interrupt(request):
        if is_hit(request):
            if next(hits) == 2:
                os.kill(os.getpid(), signal.SIGINT)
            return 503

    s3.put("lake/stuck.parquet", version(1))
    s3.put("lake/stuck.csv", b"id\n1\n")
    with tammar.LocalCluster(1) as cluster:
        ctx, remote = (s3.context(where, s3_retry_seconds=1e6) for where in (None, cluster))
        scans = [it.read_parquet("s3://lake/stuck.parquet") for it in (ctx, remote)]
        for method, action in [
            ("HEAD", lambda: ctx.read_parquet("s3://lake/stuck.parquet")),
            ("GET", lambda: ctx.read_parquet("s3://lake/stuck.parquet")),
            ("GET", lambda: ctx.read_csv("s3://lake/stuck.csv")),
            ("GET", scans[0].collect),
            ("GET", scans[1].collect),
            ("PUT", lambda: ctx.sql("select 1").write_csv("s3://lake/unwritten.csv")),
            ("POST", lambda: ctx.sql(NUMBERS.format(2_000_000)).write_csv("s3://lake/long.csv")),
        ]:
            hits, s3.choose_fault = itertools.count(), interrupt
            is_hit = lambda request, method=method: request.command == method  # noqa: E731
            with pytest.raises(KeyboardInterrupt):
                action()
            s3.reset()
            assert scans[1].count().item() == 400_000


@on_host
def test_a_write_whose_answers_are_lost_happens_once(s3):
    seen = Counter()

    def lose_first_answer(request):
        key = request.command, request.path
        seen[key] += 1
        return "lost" if seen[key] == 1 and request.command != "GET" else None

    s3.choose_fault = lose_first_answer
    ctx = s3.context()
    long = ctx.sql("select range id, repeat('x', 1000) x from range(12000)")
    long.write_csv("s3://lake/lost/parts.csv")
    assert sum("partNumber" in path for _, path in seen) == 2
    long.write_csv("s3://lake/lost/parts")
    ctx.sql(NUMBERS.format(9)).write_csv("s3://lake/lost/folder", partition_by="p")
    s3.reset()
    for name in "parts.csv", "parts":
        assert sorted(ids(ctx.read_csv(f"s3://lake/lost/{name}"))) == list(range(12_000))
    assert sorted(ids(ctx.read_csv("s3://lake/lost/folder"))) == list(range(9))


@on_host
def test_long_listings_and_odd_keys(s3):
    names = [f"{n:04} a+b&<%41>é\t" for n in range(1100)]
    for name in names:
        s3.put(f"lake/paged/{name}", b"x")
    listed = tammar._core.list_files(s3.context()._native, "s3://lake/paged")
    assert listed == [f"s3://lake/paged/{name}" for name in names]
    assert s3.context().read_files(listed[-1]).collect()["object"].to_list() == [b"x"]


@on_host
def test_requester_pays(s3):
    import deltalake
    from pyiceberg.catalog.sql import SqlCatalog

    rows = pa.table({"id": [1, 2]})
    keys = {"access_key_id": ACCESS_KEY, "secret_access_key": SECRET_KEY, "region": "us-east-1"}
    keys["endpoint"] = f"http://{SERVER}"
    options = {f"aws_{name}": value for name, value in keys.items()} | {"aws_allow_http": "true"}
    deltalake.write_deltalake("s3://lake/paid/delta", rows, storage_options=options)
    properties = {f"s3.{name.replace('_', '-')}": value for name, value in keys.items()}
    catalog = SqlCatalog("paid", uri="sqlite://", warehouse="s3://lake/paid/ice", **properties)
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", rows.schema)
    table.append(rows)

    def demand_payment(request):
        is_signed = "x-amz-request-payer" in request.headers["Authorization"]
        return None if is_signed and request.headers["x-amz-request-payer"] == "requester" else 403

    s3.choose_fault = demand_payment
    with pytest.raises(tammar.FileError, match="ACCESS_DENIED"):
        s3.context().read_csv("s3://lake/ready")
    with tammar.LocalCluster(1) as cluster:
        ctx = s3.context(cluster, s3_requester_pays=True)
        ctx.from_arrow(rows).write_parquet("s3://lake/paid/plain")
        assert ctx.read_parquet("s3://lake/paid/plain").to_arrow() == rows
        assert ctx.read_delta("s3://lake/paid/delta", datetime.datetime.max).to_arrow() == rows
        assert ctx.read_iceberg(table.metadata_location).to_arrow() == rows


@on_host
def test_keys_from_a_profile_are_renewed(s3):
    """The first keys that the profile's program gives have expired, and the server refuses them."""
    s3.put("lake/profile.csv", b"id\n7\n")
    folder = site.folder / "profile"
    folder.mkdir()
    for name, keys, year in (
        ("old", ("stale", "wrong"), 2001),
        ("new", (ACCESS_KEY, SECRET_KEY), 2099),
    ):
        told = dict(zip(["AccessKeyId", "SecretAccessKey"], keys, strict=True))
        told |= {"Version": 1, "Expiration": f"{year}-01-01T00:00:00Z"}
        (folder / name).write_text(json.dumps(told))
    (folder / "config").write_text(f"[profile mine]\ncredential_process = cat {folder}/old\n")
    s3.choose_fault = lambda request: (
        (folder / "old").write_text((folder / "new").read_text()) and None
    )
    variables = {"AWS_CONFIG_FILE": str(folder / "config"), "AWS_PROFILE": "mine"}
    done = run_sql("from 's3://lake/profile.csv'", AWS_ENDPOINT_URL=f"http://{PROXY}", **variables)
    assert (done.stdout, done.stderr) == ("id\n7\n", "")
    s3.choose_fault = lambda request: 403 if request.command == "GET" else None
    done = run_sql("from 's3://lake/profile.csv'", AWS_ENDPOINT_URL=f"http://{PROXY}", **variables)
    assert "Credential=<hidden>" in done.stderr and "Signature=<hidden>" in done.stderr
    assert SECRET_KEY not in done.stderr


@on_host
def test_tls_checks_the_certificate(s3):
    certificate, key = str(site.folder / "certificate.pem"), str(site.folder / "key.pem")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.2"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    s3.put("lake/tls/in.parquet", version(3))
    copy = "copy (from 's3://lake/tls/in.parquet') to 's3://lake/tls/out.csv' (overwrite)"
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    with ThreadingHTTPServer(("", 8443), Proxy) as server:
        vars(server).update({name: it for name, it in vars(s3).items() if name not in vars(server)})
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        for endpoint, trusted, problem in [
            ("https://localhost:8443", certificate, ""),
            ("127.0.0.2:8443", certificate, ""),
            ("https://127.0.0.1:8443", certificate, "not trusted: IP address mismatch"),
            ("https://localhost:8443", os.devnull, "not trusted: self-signed"),
            (f"https://{PROXY}", certificate, "TLS failed"),
        ]:
            done = run_sql(copy, AWS_ENDPOINT_URL=endpoint, SSL_CERT_FILE=trusted, **keys)
            assert problem in done.stderr and bool(done.returncode) == bool(problem), done.stderr
        server.shutdown()
    assert s3.objects("lake/tls")["lake/tls/out.csv"] == b"id\n" + b"3\n" * 400_000
