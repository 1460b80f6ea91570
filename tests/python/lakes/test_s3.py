"""A real S3 server. It and the tests' bodies run on a host with no route out."""

import gzip
import importlib
import inspect
import io
import itertools
import os
import random
import shutil
import subprocess
import sys
import traceback
from contextlib import redirect_stdout
from functools import wraps
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from namespaces import Host

import tammar
from bench.s3_server import ACCESS_KEY, PROXY, S3, SECRET_KEY, SERVER

site = SimpleNamespace()
NUMBERS = "select range id, range % 3 p from range({})"


def set_up(folder):
    site.folder, site.s3 = folder, S3(folder)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's program weed")
    with Host() as host:
        host.environment = {k: v for k, v in host.environment.items() if not k.startswith("AWS_")}
        host.environment["AWS_EC2_METADATA_DISABLED"] = "true"
        with host.python() as python:
            python.call(set_up, tmp_path_factory.mktemp("s3"))
            yield python


def run_body(module, name):
    site.s3.reset()
    getattr(importlib.import_module(module), name).__wrapped__(site.s3)


def on_host(body):
    @wraps(body)
    def test(python):
        python.call(run_body, body.__module__, body.__name__)

    test.__signature__ = inspect.signature(test, follow_wrapped=False)
    return test


def parquet(table, **options):
    pq.write_table(table, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def ids(stream):
    return stream.to_arrow()["id"].to_pylist()


def stored_ids(s3, folder):
    """Of all objects, whatever their names."""
    tables = [pq.read_table(io.BytesIO(data)) for data in s3.objects(folder).values()]
    return sorted(pa.concat_tables(tables)["id"].to_pylist())


@on_host
def test_files_folders_and_globs(s3):
    keys = ["a.csv", "ab.csv", "b c%é+/a.csv", "b/c/d/a.csv", "b/_c/a.csv", ".a.csv", "z[1].csv"]
    for number, key in enumerate(keys):
        s3.put(f"lake/list/{key}", f"id\n{number}\n".encode())
    s3.put("lake/list/README", b"no rows")
    ctx = s3.context()
    for location, expected in {
        "list": [0, 1, 2, 3, 6],
        "list/": [0, 1, 2, 3, 6],
        "list/a*": [0, 1],
        "li?t/b*/a.csv": [2],
        "list/**/a.csv": [0, 2, 3],
        "list/b*": [2, 3],
        "list/z[1].csv": [6],
        "list/b/_c": [4],
    }.items():
        assert sorted(ids(ctx.read_csv(f"s3://lake/{location}"))) == expected, location
    assert ids(ctx.read_csv(["s3a://lake/list/ab.csv", "s3://lake/list/a.csv"])) == [1, 0]
    assert ids(ctx.sql("from 's3://lake/list/b'")) == [3]
    for missing in "s3://lake/list/c*", "s3://lake/list/none.csv", "s3://no-bucket/a":
        with pytest.raises(tammar.FileError, match="no file found at 's3://"):
            ctx.read_csv(missing)


@on_host
def test_text_and_ipc(s3):
    count = 400_000
    text = "id,note\n" + "".join(f'{n},"a\n{n}"\n' for n in range(count))
    s3.put("lake/text/a.csv", text.encode())
    s3.put("lake/text/a.csv.gz", gzip.compress(text.encode(), 1))
    s3.put("lake/text/a.json", "".join(f'{{"id": {n}}}\n' for n in range(count)).encode())
    with pa.ipc.new_file(buffer := io.BytesIO(), pa.schema({"id": pa.int64()})) as writer:
        writer.write_table(pa.table({"id": range(count)}), 50_000)
    s3.put("lake/text/a.arrow", buffer.getvalue())
    for name in "a.csv", "a.csv.gz", "a.json", "a.arrow":
        s3.reset()
        assert ids(s3.context().sql(f"from 's3://lake/text/{name}'")) == list(range(count))
        assert s3.count("GET") < 30, name


@on_host
def test_a_scan_fetches_only_its_columns_in_few_requests(s3):
    rng = random.Random(1)
    noise = {f"c{i}": [rng.getrandbits(60) for _ in range(200_000)] for i in range(4)}
    table = pa.table({"id": range(200_000), **noise, "list": [[1, 2]] * 200_000})
    data = parquet(table, row_group_size=100_000, data_page_size=8192)
    s3.put("lake/wide.parquet", data)
    rows = s3.context().read_parquet("s3://lake/wide.parquet")
    s3.reset()
    assert rows.select(["c0", "c1"]).to_arrow() == table.select(["c0", "c1"])
    assert s3.count("GET") == 2
    assert s3.bytes_sent < 0.5 * len(data)
    s3.reset()
    assert rows.filter("id = 150000").select("c3").to_arrow()["c3"] == table["c3"][150_000:150_001]
    assert s3.count("GET") == 2
    assert rows.to_arrow() == table


@on_host
def test_many_files_are_listed_and_read_side_by_side(s3):
    for n in range(40):
        s3.put(f"lake/many/{n % 10}/{n}.parquet", parquet(pa.table({"id": [n]})))
    s3.delay = 0.05
    ctx = s3.context(threads=1)
    assert len(tammar._core.list_files(ctx._native, "s3://lake/many")) == 40
    assert s3.most_at_once > 4
    s3.most_at_once = 0
    rows = ctx.read_parquet("s3://lake/many")
    assert s3.most_at_once > 12
    s3.most_at_once = 0
    assert sorted(ids(rows)) == list(range(40))
    assert s3.most_at_once > 4


@on_host
def test_one_thread_reads_ahead_here_and_on_a_worker(s3):
    for n in range(64):
        s3.put(f"lake/ahead/{n}.parquet", parquet(pa.table({"id": range(n, 640_000, 64)})))
    with tammar.LocalCluster(1) as cluster:
        for where in None, cluster:
            rows = s3.context(where, threads=1).read_parquet("s3://lake/ahead")
            s3.delay, s3.most_at_once = 0.05, 0
            assert rows.sum("id").item() == sum(range(640_000))
            assert s3.most_at_once > 6


@on_host
def test_requests_are_retried(s3):
    seen = set()

    def fail_once(request):
        key = request.command, request.path, request.headers["Range"]
        if key not in seen:
            seen.add(key)
            return "cut" if request.headers["Range"] else 503

    s3.choose_fault = fail_once
    ctx = s3.context()
    ctx.sql(NUMBERS.format(200_000)).write_parquet("s3://lake/retried", partition_by="p")
    assert sorted(ids(ctx.read_parquet("s3://lake/retried"))) == list(range(200_000))
    assert any(key[2] for key in seen)


@on_host
def test_a_changed_object_is_an_error(s3):
    s3.put("lake/changed.parquet", parquet(pa.table({"id": [1]})))
    rows = s3.context().read_parquet("s3://lake/changed.parquet")
    s3.put("lake/changed.parquet", parquet(pa.table({"id": [1, 2]})))
    with pytest.raises(tammar.FileError, match="has changed since"):
        rows.collect()


@on_host
def test_writing_in_every_mode(s3):
    ctx, out = s3.context(), "s3://lake/out"
    rows = ctx.sql("select range id, ['a/b é+', '', null][range % 3 + 1] p from range(6)")
    written = rows.write_parquet(out, partition_by="p").to_arrow()["filename"].to_pylist()
    assert written == [f"s3://{path}" for path in s3.objects("lake/out")]
    assert ctx.read_parquet(out).sort("id").to_arrow() == rows.to_arrow()
    with pytest.raises(tammar.FileError, match="already holds"):
        rows.write_parquet(out, partition_by="p")
    rows.write_parquet(out, partition_by="p", mode="append")
    rows.filter("id = 0").write_parquet(out, partition_by="p", mode="overwrite_partitions")
    assert stored_ids(s3, "lake/out") == [0, 1, 1, 2, 2, 4, 4, 5, 5]
    s3.put("lake/out/README", b"stays")
    s3.put("lake/out2/a.parquet", b"stays")
    ctx.read_parquet(out).filter("id = 4").write_parquet(out, mode="overwrite")
    assert ids(ctx.read_parquet(out)) == [4, 4]
    assert s3.objects("lake/out")["lake/out/README"] == b"stays"
    assert s3.objects("lake/out2") == {"lake/out2/a.parquet": b"stays"}
    file = "'s3://lake/one/a.csv'"
    ctx.sql(f"copy (select 1 id) to {file}")
    ctx.sql(f"copy (select id + 1 id from {file}) to {file} (overwrite)")
    ctx.sql("select 1 id limit 0").write_csv("s3://lake/one/b.csv", header=False)
    assert s3.objects("lake/one") == {"lake/one/a.csv": b"id\n2\n", "lake/one/b.csv": b""}


@on_host
def test_a_failed_write_leaves_the_old_objects(s3):
    ctx = s3.context()
    long = "select range id, repeat('x', 100) x, 1 << range // {} y from range(150000)"
    for target in "s3://lake/failed/a.csv", "s3://lake/failed/a":
        ctx.sql(long.format(10**6)).write_csv(target)
        before = s3.objects("lake/failed")
        for late in 1, 2300:
            with pytest.raises(tammar.DataError):
                ctx.sql(long.format(late)).write_csv(target, mode="overwrite")
        assert s3.objects("lake/failed") == before
    assert before["lake/failed/a.csv"].count(b"\n") == 150_001
    copies = itertools.count()
    s3.choose_fault = lambda it: (
        403 if "x-amz-copy-source" in it.headers and next(copies) == 2 else None
    )
    with pytest.raises(tammar.FileError, match="cannot write"):
        ctx.sql(NUMBERS.format(9)).write_csv(target, partition_by="p", mode="overwrite")
    assert s3.objects("lake/failed") == before


@on_host
def test_workers_get_the_keys_and_write_once(s3):
    s3.context().sql(NUMBERS.format(600_000)).write_parquet("s3://lake/in", 50_000)
    with tammar.LocalCluster(2, worker_timeout=2.0) as cluster:
        ctx = s3.context(cluster, _faults=["0 3 9 0"])
        ctx.read_parquet("s3://lake/in").write_parquet("s3://lake/killed", 20_000)
        assert ctx.last_run.workers_lost == 1
    assert stored_ids(s3, "lake/killed") == list(range(600_000))


@on_host
def test_the_endpoint_and_keys_are_never_shown(s3):
    s3.put("lake/secret.parquet", parquet(pa.table({"id": [1]})))
    ctx = s3.context(s3_session_token="tammar-test-token")
    shown = [ctx.get_config(f"s3_{key}") for key in ("endpoint", "access_key", "secret_key")]
    shown.append(ctx.get_config("s3_session_token"))
    assert set(shown) == {"<hidden>"}
    ctx.set_config("s3_session_token", "")
    rows = ctx.read_parquet("s3://lake/secret.parquet")
    with redirect_stdout(io.StringIO()) as plan:
        rows.explain(analyze=True)
    shown += [plan.getvalue(), repr(ctx.last_run)]
    with_keys, in_bytes = f"s3://{ACCESS_KEY}:{SECRET_KEY}@lake/a", SECRET_KEY.encode()
    elsewhere = s3.context(s3_endpoint="http://127.0.0.1:8401")
    s3.choose_fault = lambda request: 403 if request.command != "HEAD" else None
    for attempt in (
        rows.collect,
        lambda: ctx.read_csv("s3://lake/*"),
        lambda: ctx.sql("select 1").write_csv("s3://lake/denied.csv"),
        lambda: ctx.sql("select 1").write_csv("s3://lake/denied"),
        lambda: ctx.read_delta("s3://lake/delta"),
        lambda: ctx.read_iceberg("s3://lake/secret.parquet/a.metadata.json"),
        lambda: ctx.read_parquet(with_keys),
        lambda: ctx.read_delta(with_keys),
        lambda: ctx.read_csv(f"s3://lake/a?secret_key={SECRET_KEY}"),
        lambda: ctx.sql(f"from 'https://localhost:8401/a.csv?X-Amz-Signature={SECRET_KEY}'"),
        lambda: s3.context(s3_endpoint=f"http://a:{SECRET_KEY}@{PROXY}").read_csv("s3://lake/a"),
        lambda: ctx.set_config("s3_secret_key", in_bytes),
        lambda: elsewhere.read_parquet("s3://lake/a"),
        lambda: s3.context(s3_secret_key="").read_parquet("s3://lake/a"),
    ):
        with pytest.raises(tammar.TammarError) as caught:
            attempt()
        shown += traceback.format_exception(caught.value, limit=0)
    assert "<hidden>" in "".join(shown[4:])
    for secret in ACCESS_KEY, SECRET_KEY, "127.0.0.1":
        assert not [text for text in shown if secret in text]


@on_host
def test_wrong_keys_are_refused(s3):
    for settings in {"s3_secret_key": "mistaken"}, {"s3_anonymous": True}:
        with pytest.raises(tammar.FileError, match="ACCESS_DENIED"):
            s3.context(**settings).read_csv("s3://lake/ready")


@on_host
def test_the_command_line_takes_the_usual_variables(s3):
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    environment = {**os.environ, **keys, "AWS_ENDPOINT_URL": f"http://{PROXY}"}
    s3.put("lake/cli/in/a.csv", b"id\n7\n")
    command = "sql", "from t", "--table", "t=s3://lake/cli/in", "--output", "s3://lake/cli/a.json"
    done = subprocess.run(
        [sys.executable, "-m", "tammar", *command], env=environment, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert s3.objects("lake/cli")["lake/cli/a.json"] == b'[\n\t{"id":7}\n]\n'


@on_host
def test_quokkas_readers_and_executor(s3):
    def run(reader, executor=None):
        graph = tammar.TaskGraph(s3.context())
        sink = graph.new_blocking_node(
            {0: graph.new_input_reader_node(reader)},
            executor or tammar.DistinctExecutor("filename"),
            source_target_info={0: tammar.TargetInfo(tammar.PassThroughPartitioner())},
        )
        graph.run()
        return sorted(sink.to_df().rows())

    for name in "ab", "ac", "b":
        s3.put(f"lake/quokka/{name}.parquet", parquet(pa.table({"id": [1, 2], "x": [3, 4]})))
        s3.put(f"lake/quokka-text/{name}", f"{name}|1\n".encode())
    files = ["lake/quokka/ab.parquet", "s3://lake/quokka/b.parquet"]
    reader = tammar.InputEC2ParquetDataset(files, ["x"], [("id", ">", 1)], name_column="filename")
    assert run(reader) == [(4, "ab"), (4, "b")]
    text = {"names": ["filename", "n"], "sep": "|", "header": False}
    assert run(tammar.InputS3CSVDataset("lake", prefix="quokka-text/a", **text)) == [
        ("ab", 1),
        ("ac", 1),
    ]
    assert run(tammar.InputS3CSVDataset("lake", key="quokka-text/b", **text)) == [("b", 1)]
    assert run(tammar.InputS3FilesDataset("lake", "quokka-text/b")) == [
        ("s3://lake/quokka-text/b", b"b|1\n")
    ]
    executor = tammar.OutputExecutor("lake/quokka-out", "parquet", region="us-east-1")
    assert run(tammar.InputParquetDataset("s3://lake/quokka"), executor) == [
        ("s3://lake/quokka-out/part-0-0.parquet",)
    ]
    assert stored_ids(s3, "lake/quokka-out") == [1, 1, 1, 2, 2, 2]


@on_host
def test_sorted_files_are_merged(s3):
    for start in 0, 1:
        rows = pa.table({"id": range(start, 1000, 2)})
        s3.put(f"lake/sorted/{start}.parquet", parquet(rows, row_group_size=100))
    assert ids(s3.context().read_sorted_parquet("s3://lake/sorted", "id")) == list(range(1000))
    graph = tammar.TaskGraph(s3.context())
    source = graph.new_input_reader_node(tammar.InputSortedEC2ParquetDataset("lake/sorted", "id"))
    sink = graph.new_blocking_node({0: source}, tammar.StorageExecutor(), assume_sorted={0: True})
    graph.run()
    assert ids(sink) == list(range(1000))


@on_host
def test_lake_tables(s3):
    import deltalake
    from pyiceberg.catalog.sql import SqlCatalog
    from pyiceberg.io.pyarrow import PyArrowFileIO

    rows = pa.table({"id": [1, 2, 3], "p": ["a b/%", "c", None]})
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    where = {"aws_endpoint_url": f"http://{SERVER}", "aws_region": "us-east-1"}
    options = {**keys, **where, "aws_allow_http": "true"}
    deltalake.write_deltalake("s3://lake/delta", rows, partition_by="p", storage_options=options)
    assert s3.context().read_delta("s3://lake/delta").sort("id").to_arrow() == rows

    properties = {
        "uri": f"sqlite:///{site.folder}/catalog.db",
        "warehouse": "s3://lake/iceberg",
        "s3.endpoint": f"http://{SERVER}",
        "s3.region": "us-east-1",
        "s3.access-key-id": ACCESS_KEY,
        "s3.secret-access-key": SECRET_KEY,
    }
    catalog = SqlCatalog("test", **properties)
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", rows.schema)
    table.append(rows)
    assert s3.context().read_iceberg(table.metadata_location).to_arrow() == rows
    assert tammar.Context().read_iceberg(table).to_arrow() == rows

    bare = catalog.load_table("db.t")
    bare.io = PyArrowFileIO({"s3.endpoint": f"http://{SERVER}"})
    assert s3.context().read_iceberg(bare).to_arrow() == rows
    with pytest.raises(tammar.FileError, match="ACCESS_DENIED"):
        s3.context(s3_anonymous=True).read_iceberg(bare).collect()

    for kind, folder in (
        ("delta", "s3://lake/delta"),
        ("delta", "s3://lake/delta/p=c"),
        ("iceberg", "s3://lake/iceberg"),
        ("iceberg", f"{table.location()}/data"),
    ):
        with pytest.raises(tammar.FileError, match="only reads"):
            s3.context().sql("select 1 id").write_parquet(folder, mode="overwrite")
        with pytest.raises(tammar.FileError, match=f"read_{kind}"):
            s3.context().read_parquet(folder)
