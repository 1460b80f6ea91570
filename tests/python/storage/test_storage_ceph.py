"""A real OSD with cephx on. The cluster and the tests' bodies run on a host with no route out."""

import ctypes
import inspect
import os
import random
import re
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import same_answers
import storage_support as support
from namespaces import Host
from storage_support import TAXI, TAXI_SUMS, context_on, field

import tammar
from bench.storage_hosts import CLASS_FOLDER, Ceph, tammar_command
from tammar._api.storage import native_settings

WIDE_ROWS = 250_000
LAYOUT_1 = Path(__file__).with_name("layout_1")
site = SimpleNamespace()
"""On the host: the cluster, and what was put into it."""


def put(name, path, object_rows):
    pool = tammar._core.StoragePool(native_settings(site.ceph.location, site.ceph.settings))
    return pool.put(name, [str(path)], object_rows)


def set_up(folder, tpch_files, tpch_sql):
    site.folder, site.tpch = folder, (tpch_files, tpch_sql)
    site.ceph = Ceph(folder)
    site.paths = support.write_tables(folder)
    for name, path in site.paths.items():
        put(name, path, 150)
    for name, path in tpch_files.items():
        put(name, path, 25_000)
    texts = [random.Random(n).randbytes(75).hex() for n in range(5000)]
    wide = pa.table({"n": range(WIDE_ROWS), "text": texts * (WIDE_ROWS // len(texts))})
    pq.write_table(wide, folder / "wide.parquet")
    put("wide", folder / "wide.parquet", WIDE_ROWS // 2)


@pytest.fixture(scope="module")
def python(tmp_path_factory, tpch):
    if not shutil.which("ceph-osd") or not (CLASS_FOLDER / "libcls_tammar.so").exists():
        pytest.skip("needs Ceph's daemons and the object class")
    with Host() as host, host.python() as python:
        python.call(set_up, tmp_path_factory.mktemp("ceph"), tpch.files["parquet"], tpch.sql)
        yield python


def run_body(name):
    globals()[name].__wrapped__(site.ceph)
    assert site.ceph.osd.poll() is None


def on_host(body):
    @wraps(body)
    def test(python):
        python.call(run_body, body.__name__)

    test.__signature__ = inspect.signature(test, follow_wrapped=False)
    return test


def objects(ceph):
    return set(ceph.run("rados", "--pool=data", "ls").split())


def taxi_bytes(context):
    sql = 'select tag, sum(cost) as total from "nyc-taxi" where year = 2019 group by tag'
    assert dict(context.sql(sql).collect().rows()) == TAXI_SUMS
    return context.last_run.bytes_read


def check_meanings(context):
    local = support.local_context(site.paths)
    for sql in support.MEANINGS:
        support.check_meaning(context, local, sql)


@on_host
def test_tpch(ceph):
    for pushdown in (True, False):
        support.check_tpch(context_on(ceph, pushdown=pushdown), *site.tpch)


@on_host
def test_tpch_on_workers(ceph):
    files, sql = site.tpch
    with tammar.LocalCluster(2) as cluster:
        support.check_tpch(context_on(ceph, cluster), files, {n: sql[n] for n in (1, 3, 6)})


@on_host
def test_pushed_part_means_the_same(ceph):
    check_meanings(context_on(ceph))


@on_host
def test_same_answers(ceph):
    paths = same_answers.write_tables(site.folder)
    for name, path in paths.items():
        put(name, path, 200 if name in ("mixed", "awkward") else 4)
    for pushdown in (True, False):
        for check in same_answers.CHECKS:
            check(context_on(ceph, pushdown=pushdown))


@on_host
def test_objects_of_layout_1(ceph):
    """The folder has what commit 5e21ad2 put into a pool for its file rows.arrow."""
    for path in LAYOUT_1.glob("tammar.*"):
        ceph.run("rados", "--pool=data", "put", path.name, path)
    entry = "tammar.catalog", "table/released", "--input-file", LAYOUT_1 / "entry"
    ceph.run("rados", "--pool=data", "setomapval", *entry)
    rows = pa.ipc.open_file(LAYOUT_1 / "rows.arrow").read_all()
    # That commit had no types for UUIDs and JSON, and Parquet has no seconds.
    for name, kind in {
        "id": pa.binary(),
        "doc": pa.string(),
        "seconds": pa.timestamp("ms"),
    }.items():
        rows = rows.set_column(rows.schema.get_field_index(name), name, rows[name].cast(kind))
    local = tammar.Context()
    local.register("released", rows)
    for pushdown in (True, False):
        context = context_on(ceph, pushdown=pushdown)
        for sql in [
            "from released",
            "from released where n > 30 and day < date '2000-01-01'",
            "select b, max(interval), sum(d), count(id) from released group by b",
        ]:
            assert support.outcome(context, sql) == support.outcome(local, sql), sql
        assert len(support.outcome(context, "from released")[1]) == 40


@on_host
def test_named_users(ceph):
    analyst, plain = (context_on(ceph, user_name=name) for name in ("client.analyst", "plain"))
    assert taxi_bytes(analyst) * 2 < taxi_bytes(plain)
    with pytest.raises(RuntimeError, match=r"cannot write .* not permitted"):
        ceph.storage("rm", "t", "--user-name=analyst")
    with pytest.raises(tammar.FileError, match=r"cannot connect as client\.nobody"):
        context_on(ceph, user_name="nobody")
    with pytest.raises(tammar.FileError, match="cannot open the pool"):
        tammar.StorageConnection("ceph://none", **ceph.settings)
    with pytest.raises(tammar.FileError, match="cannot read the configuration"):
        context_on(ceph, config_path=site.folder / "none.conf")


def run_example(program):
    return site.ceph.run(program, site.ceph.settings["config_path"], "data", "analyst", "ceph")


def test_example(python):
    support.check_example(python.call(run_example, support.example()))


@on_host
def test_put_replaces_and_rm_removes(ceph):
    before = objects(ceph)
    stored = ceph.storage("put", "new", site.paths["nyc-taxi"], "--object-rows=400")
    assert stored == "Stored new: 1000 rows in 3 objects\n"
    old = context_on(ceph)
    assert old.sql("from new order by cost").to_arrow() == TAXI

    late = site.folder / "late.csv"
    late.write_text("n\n" + "1\n" * 3_000_000 + '"unclosed\n')
    with pytest.raises(tammar.DataError, match=r"late\.csv"):
        put("new", late, 100_000)
    assert len(objects(ceph) - before) == 3
    assert old.sql("from new order by cost").to_arrow() == TAXI

    writers = [threading.Thread(target=put, args=("new", site.paths["t"], 300)) for _ in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert len(objects(ceph) - before) == 2
    assert "new\t600 rows\t2 parts\tn int64" in ceph.storage("ls")
    with pytest.raises(tammar.FileError, match="'new' has changed"):
        old.sql("from new").to_arrow()
    ceph.storage("rm", "new")
    assert objects(ceph) == before
    with pytest.raises(RuntimeError, match="unknown table 'new'"):
        ceph.storage("rm", "new")


@contextmanager
def frozen_put(ceph, name):
    """A `put` that has written some of its 1000 objects, and is stopped."""
    before = objects(ceph)
    arguments = name, site.paths["nyc-taxi"], "--object-rows=1"
    config = "--config-path", ceph.settings["config_path"]
    command = tammar_command("storage", "put", ceph.location, *arguments, *config)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as writer:
        try:
            assert any(objects(ceph) - before for _ in support.every(0.01, 1000))
            writer.send_signal(signal.SIGSTOP)
            yield writer
        finally:
            writer.kill()


def loose_keys(ceph):
    keys = ceph.run("rados", "--pool=data", "listomapkeys", "tammar.catalog").split()
    return [key for key in keys if key.startswith("loose/")]


def end_lease(ceph):
    (key,) = loose_keys(ceph)
    ceph.run("rados", "--pool=data", "getomapval", "tammar.catalog", key, site.folder / "record")
    rest = (site.folder / "record").read_text().partition(" ")[2]
    ceph.run("rados", "--pool=data", "setomapval", "tammar.catalog", key, f"1 {rest}")


@on_host
def test_objects_of_a_killed_put_are_collected(ceph):
    before = objects(ceph)
    with frozen_put(ceph, "killed"):
        pass
    left = objects(ceph)
    put("nothing", site.paths["nothing"], 1)
    assert objects(ceph) >= left > before, "the writer might still run"
    end_lease(ceph)
    put("nothing", site.paths["nothing"], 1)
    assert objects(ceph) == before

    with frozen_put(ceph, "killed"):
        pass
    ceph.storage("rm", "killed")
    assert objects(ceph) == before
    assert not loose_keys(ceph)


@on_host
def test_put_that_was_taken_for_dead_publishes_nothing(ceph):
    before = objects(ceph)
    with frozen_put(ceph, "nyc-taxi") as writer:
        end_lease(ceph)
        put("nothing", site.paths["nothing"], 1)
        writer.send_signal(signal.SIGCONT)
        assert "stalled for so long" in writer.communicate()[1]
    assert objects(ceph) == before
    assert not loose_keys(ceph)
    taxi_bytes(context_on(ceph))


@on_host
def test_intervals_are_stored(ceph):
    kind = pa.month_day_nano_interval()
    spans = [(-1, 2, -3), None, (2**31 - 1, 0, 2**63 - 1)]
    table = pa.table(
        {
            "n": [0, 1, 2],
            "span": pa.array(spans, kind),
            "list": pa.array([spans, None, []], pa.list_(kind)),
            "map": pa.array([[("k", span)] for span in spans], pa.map_(pa.string(), kind)),
        }
    )
    # These are no intervals, though they are as long.
    fixed = table.append_column("id", pa.array([bytes(16)] * 3, pa.binary(16)))
    table = table.append_column("id", pa.array([bytes(16)] * 3))
    with pa.ipc.new_file(site.folder / "spans.arrow", fixed.schema) as writer:
        writer.write_table(fixed)
    put("spans", site.folder / "spans.arrow", 2)
    for pushdown in (True, False):
        context = context_on(ceph, pushdown=pushdown)
        assert context.sql("from spans where n >= 0 order by n").to_arrow() == table
        assert context.sql("select count(span) from spans").collect().item() == 2


def open_pool(ceph):
    """A function that calls a method of the object class, and one that overwrites an object."""
    rados, cluster, pool = ctypes.CDLL("librados.so.2"), ctypes.c_void_p(), ctypes.c_void_p()
    assert rados.rados_create(ctypes.byref(cluster), None) == 0
    assert rados.rados_conf_read_file(cluster, ceph.settings["config_path"].encode()) == 0
    assert rados.rados_conf_set(cluster, b"rados_osd_op_timeout", b"20") == 0
    assert rados.rados_connect(cluster) == 0
    assert rados.rados_ioctx_create(cluster, b"data", ctypes.byref(pool)) == 0
    reply = ctypes.create_string_buffer(16 << 20)

    def sized(data):
        return data, ctypes.c_size_t(len(data))

    def run(name, request, method=b"run"):
        size = rados.rados_exec(
            pool, name.encode(), b"tammar", method, *sized(request), *sized(reply)
        )
        assert size > 0
        return reply[:size]

    def write(name, data):
        assert rados.rados_write_full(pool, name.encode(), *sized(data)) == 0

    return run, write


def put_one_object(ceph, name, path):
    before = objects(ceph)
    put(name, path, 10**6)
    return min(objects(ceph) - before)


@on_host
def test_bad_requests(ceph):
    name = put_one_object(ceph, "one", site.paths["nyc-taxi"])
    run, _ = open_pool(ceph)
    target = field(2, b"nyc-taxi") + field(3, name.split(".")[1].encode()) + b"\x20\x00"

    def run_plan(plan, kind=b"\x02"):
        """By default for Acero. The engine's own plans also need the digest of its sources."""
        digest = field(9, run(name, b"", b"version").split()[1])
        return run(name, b"\0tammar\x08\x02\x40" + kind + target + digest + field(5, plan))

    assert b"not a request" in run(name, b"garbage")
    assert b"the client has version 1" in run(name, b"\0tammar\x08\x01")
    assert run(name, b"\0tammar\x08\x02\x40\x01" + target + field(9, b"another build")) == b"B"
    for message, plan in support.BAD_PLANS.items():
        assert message.encode() in run_plan(plan), message
        assert run_plan(plan, kind=b"\x01")[:1] == b"E", message
    assert b"not 'fetch'" in run_plan(support.plan({"fetch": {"input": support.read_taxi()}}))
    gigabyte = support.call(0, support.column(1), {"literal": {"i64": 1_000_000}})
    length = {"scalarFunction": support.call(1, {"scalarFunction": gigabyte})}
    greedy = {"project": {"input": support.read_taxi(), "expressions": [length]}}
    functions = "binary_repeat", "binary_length"
    reply = run_plan(support.plan(greedy, *functions, uri=support.ARROW_FUNCTIONS))
    assert reply == b"B", reply
    for mutant in support.mutations(support.SUMS_PLAN, 500):
        assert run_plan(mutant)[:1] in (b"L", b"E")
    sums = pa.ipc.open_stream(run_plan(support.SUMS_PLAN)[9:]).read_all()
    assert {row["tag"]: row["total"] for row in sums.to_pylist()} == TAXI_SUMS


def runners(ceph):
    children = subprocess.run(["pgrep", "-P", str(ceph.osd.pid)], capture_output=True, text=True)
    return [int(child) for child in children.stdout.split()]


def answer_and_whether_pushed(context, expression):
    answer = context.sql(f"select max({expression}) from single").collect().item()
    return answer, context.last_run.bytes_read < 1000


@on_host
def test_no_plan_takes_the_osd_down(ceph):
    pq.write_table(TAXI[:2], site.folder / "single.parquet")
    put("single", site.folder / "single.parquet", 2)
    context = context_on(ceph)
    Path(f"/proc/{ceph.osd.pid}/clear_refs").write_text("5")
    idle = support.peak_megabytes(ceph.osd)
    assert answer_and_whether_pushed(context, "length(repeat(tag, 1000))") == (1000, True)
    # The client runs what a runner has no memory for.
    assert answer_and_whether_pushed(context, "length(repeat(tag, 2e8::int))") == (2e8, False)
    assert support.peak_megabytes(ceph.osd) - idle < 50

    # So it does if a runner does not answer, as in a function that takes for ever, or crashes.
    for runner in runners(ceph):
        os.kill(runner, signal.SIGSTOP)
    stopped = runners(ceph)
    assert answer_and_whether_pushed(context, "cost") == (1, False)
    assert len(runners(ceph)) == len(stopped) - 1
    for runner in runners(ceph):
        os.kill(runner, signal.SIGKILL)
    assert any(answer_and_whether_pushed(context, "cost")[1] for _ in support.every(0.05, 100))


@on_host
def test_damaged_object(ceph):
    name = put_one_object(ceph, "damaged", site.paths["nyc-taxi"])
    ceph.run("rados", "--pool=data", "get", name, site.folder / "object")
    whole = (site.folder / "object").read_bytes()
    assert pq.read_table(pa.BufferReader(whole)) == TAXI
    _, write = open_pool(ceph)
    contexts = context_on(ceph), context_on(ceph, pushdown=False)
    sql = "from damaged where cost >= 0"
    for damaged in [b"garbage", whole[:-9], whole[:2000] + b"\xff" + whole[2001:]]:
        write(name, damaged)
        for context in contexts:
            with pytest.raises(tammar.DataError, match=re.escape(name)):
                context.sql(sql).to_arrow()
    for mutant in support.mutations(whole, 150):
        write(name, mutant)
        for context in contexts:
            with suppress(tammar.TammarError):
                assert context.sql(sql).to_arrow() == TAXI


@on_host
def test_layout_of_another_version(ceph):
    ceph.run("rados", "--pool=data", "setomapval", "tammar.catalog", "table/newer", "\x08\x02")
    try:
        with pytest.raises(tammar.FileError, match=r"'newer' in ceph://data has version 2"):
            context_on(ceph)
    finally:
        ceph.run("rados", "--pool=data", "rmomapkey", "tammar.catalog", "table/newer")


def paused_peaks():
    put("large", support.write_large(site.folder), 2**18)
    # The kernel forgets the peak so far.
    Path(f"/proc/{site.ceph.osd.pid}/clear_refs").write_text("5")
    idle = support.peak_megabytes(site.ceph.osd)
    with support.paused_client(site.ceph, support.SEEMS_SELECTIVE) as client:
        time.sleep(2)
        peaks = support.peak_megabytes(site.ceph.osd), support.peak_megabytes(client)
        assert int(client.communicate("\n")[0]) > 2e9
    site.ceph.storage("rm", "large")
    return idle, *peaks


def test_paused_consumer_bounds_memory_on_both_sides(python):
    idle, osd, client = python.call(paused_peaks)
    print("MB of the idle OSD, and peaks of the OSD and the client:", idle, osd, client)
    # This OSD keeps its objects in memory.
    assert max(osd - idle, client) < 300


@on_host
def test_silent_cut_is_an_error(ceph):
    context = context_on(ceph, timeout=2)
    ceph.run("tc", "qdisc", "add", "dev", "lo", "root", "pfifo", "limit", 0)
    try:
        with pytest.raises(tammar.FileError, match="timed out"):
            taxi_bytes(context)
        with pytest.raises(tammar.FileError, match=r"cannot connect .* timed out"):
            context_on(ceph, timeout=1)
    finally:
        ceph.run("tc", "qdisc", "del", "dev", "lo", "root")
    taxi_bytes(context_on(ceph))


OLDER_CLASS = """
#include <string.h>
int cls_register(const char*, void**);
int cls_register_method(void*, const char*, int, void*, void**);
static int version(void* context, char* input, int size, char** output, int* output_size) {
  *output = strdup("1");
  *output_size = 1;
  return 0;
}
void __cls_init(void) {
  void *class, *method;
  cls_register("tammar", &class);
  cls_register_method(class, "version", 1, version, &method);
}
"""


@on_host
def test_class_of_another_version_or_without_its_runner_is_not_used(ceph):
    (folder := site.folder / "older").mkdir()
    (folder / "class.c").write_text(OLDER_CLASS)
    ceph.run("cc", "-shared", "-fPIC", folder / "class.c", "-o", folder / "libcls_tammar.so")
    (lonely := site.folder / "lonely").mkdir()
    shutil.copy(CLASS_FOLDER / "libcls_tammar.so", lonely)
    connected_before = context_on(ceph)
    try:
        for each in folder, lonely:
            ceph.start_osd(class_folder=each)
            context = context_on(ceph)
            assert not support.pushed_work(context, "select sum(n) from t")
            assert taxi_bytes(context) == taxi_bytes(connected_before)
    finally:
        ceph.start_osd()


@on_host
def test_restart_in_a_scan_loses_and_doubles_nothing(ceph):
    context = context_on(ceph)
    context.set_config("threads", 1)
    context.set_config("queue_bytes", 1)
    batches = context.sql(f"from wide where n > 0 and {support.SEEMS_SELECTIVE}").to_batches()
    first = next(batches)
    ceph.start_osd()
    rows = pa.Table.from_batches([first, *batches])
    assert rows["n"].to_pylist() == list(range(1, WIDE_ROWS))
    # Plain reads would have moved each text once.
    assert context.last_run.bytes_read > 100 * WIDE_ROWS


@on_host
def test_busy_osd_and_one_without_the_class_are_read_plainly(ceph):
    connected_before = context_on(ceph)
    pushed_bytes = taxi_bytes(connected_before)
    try:
        ceph.start_osd(TAMMAR_MAX_PLANS="0")
        assert taxi_bytes(connected_before) > 2 * pushed_bytes
        check_meanings(connected_before)
        ceph.start_osd(class_folder=site.folder / "osd")
        for context in connected_before, context_on(ceph):
            assert taxi_bytes(context) > 2 * pushed_bytes
        assert "pushed" not in support.explained(context.sql("select sum(n) from t"))
    finally:
        ceph.start_osd()
