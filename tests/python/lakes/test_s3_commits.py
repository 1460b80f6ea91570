"""Commits on a real S3 server. It and the tests' bodies run on a host with no route out."""

import itertools
import json
import tempfile
import threading
import time
from collections import Counter
from contextlib import chdir, suppress
from pathlib import Path

import duckdb
import job_programs
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from killed_writers import Trials, read_while_writing
from test_s3 import NUMBERS, ids, on_host, parquet, python, stored_ids  # noqa: F401

import tammar
from bench.s3_server import ACCESS_KEY, SECRET_KEY, SERVER


def with_id(number):
    return parquet(pyarrow.table({"id": [number]}))


def puts_record(request):
    return request.command == "PUT" and request.path.endswith("/.tammar-commit")


def in_threads(work, count):
    threads = [threading.Thread(target=work, args=[number]) for number in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class OnS3:
    def __init__(self, s3):
        self.s3 = s3
        keys = {"s3_access_key": ACCESS_KEY, "s3_secret_key": SECRET_KEY}
        self.settings = {"s3_endpoint": f"http://{SERVER}", **keys}

    def location(self, name):
        return f"s3://lake/{name}/t"

    def names(self, name):
        return list(self.s3.objects(f"lake/{name}"))

    def is_committing(self, name):
        return self.s3.files.get_file_info(f"lake/{name}/t/.tammar-commit").is_file

    def plain_state(self, name):
        rows = pq.read_table(f"lake/{name}/t", filesystem=self.s3.files).to_pydict()
        return Counter(zip(rows["v"], rows["p"], strict=True))


@on_host
def test_killed_writers_leave_the_old_rows_or_the_new(s3):
    Trials(OnS3(s3), width=12).run()


@on_host
def test_a_job_goes_on_after_its_driver_is_killed(s3):
    options = {"output": "s3://lake/job", **OnS3(s3).settings}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        job_programs.make_rows(Path("rows"))
        job_programs.run("shuffle", fatal="first:25", **options)
        for _ in range(2):
            job_programs.run("shuffle", workers=2, **options)
        assert job_programs.calls("first") <= job_programs.FILES + 2
        expected = duckdb.sql(job_programs.ORACLES["shuffle"].format(rows="rows")).fetchall()
    written = pq.read_table("lake/job", filesystem=s3.files)
    assert sorted(zip(*written.to_pydict().values(), strict=True)) == sorted(expected)
    assert not [name for name in s3.objects("lake/job") if "/work/" in name]


@on_host
def test_readers_see_whole_writes(s3):
    ctx = s3.context(s3_endpoint=f"http://{SERVER}")
    for mode in "append", "overwrite", "overwrite_partitions", "executor":
        read_while_writing(ctx, f"s3://lake/read-{mode}", mode, width=8, writes=5)


@on_host
def test_a_whole_commit_within_one_listing(s3):
    def write(mode):
        direct.sql(NUMBERS.format(3)).write_parquet("s3://lake/torn", partition_by="p", mode=mode)

    def commit_after_one_partition(request):
        if "prefix=torn%2Fp%3D" in request.path and next(listings) == 1:
            time.sleep(0.2)
            write("append")

    direct, listings = s3.context(s3_endpoint=f"http://{SERVER}"), itertools.count()
    write("error")
    s3.choose_fault = commit_after_one_partition
    assert sorted(ids(s3.context().read_parquet("s3://lake/torn"))) == [0, 0, 1, 1, 2, 2]


@on_host
def test_one_of_several_writers_succeeds(s3):
    def write(number):
        rows = s3.context().sql(f"select {number} id")
        start.wait()
        with suppress(tammar.FileError):
            rows.write_parquet(f"s3://{folder}/{name}")
            succeeded.append(number)

    start, s3.delay = threading.Barrier(4), 0.01
    for attempt in range(6):
        folder, name, succeeded = f"lake/race-{attempt}", "a.parquet" * (attempt % 2), []
        in_threads(write, start.parties)
        assert stored_ids(s3, folder) == succeeded
        assert len(succeeded) == 1


@on_host
def test_appends_take_turns_and_a_stale_overwrite_fails(s3):
    def append(number):
        rows = s3.context().sql(f"select {number} id")
        rows.write_parquet(f"s3://lake/turns/{'inner' * (number % 2)}", mode="append")

    append(0)
    stale = s3.context().read_parquet("s3a://lake/turns")
    in_threads(lambda number: append(number + 1), 4)
    with pytest.raises(tammar.FileError, match="was written after the query listed"):
        stale.write_parquet("s3://lake/turns", mode="overwrite")
    assert stored_ids(s3, "lake/turns") == [0, 1, 2, 3, 4]


@on_host
def test_a_failure_at_any_step_leaves_one_state(s3):
    """From some request on, all are refused, as when the keys expire."""

    def write(first, mode):
        rows = ctx.sql(f"select range id, range % 2 p from range({first}, {first + 2})")
        rows.write_parquet(location, partition_by="p", mode=mode)

    def refuse_late(request):
        is_change = request.command != "HEAD" and request.command != "GET"
        return 403 if is_change and next(changes) >= step else None

    ctx, seen = s3.context(), set()
    for step in range(11):
        location, changes = f"s3://lake/step-{step}", itertools.count()
        write(0, "error")
        s3.choose_fault = refuse_late
        with suppress(tammar.FileError):
            write(2, "overwrite")
        s3.reset()
        found = sorted(ids(ctx.read_parquet(location)))
        seen.add(tuple(found))
        # This process lives on, so the next writer would wait for it to fall silent.
        s3.files.delete_dir_contents(f"lake/step-{step}/.tammar-drafts", missing_dir_ok=True)
        write(4, "append")
        assert stored_ids(s3, f"lake/step-{step}") == [*found, 4, 5]
    assert seen == {(0, 1), (2, 3)}


@on_host
def test_a_writer_that_has_lost_its_turn_cannot_commit(s3):
    def take_turn(request):
        if puts_record(request) and next(records) == 2:
            s3.files.delete_file(next(it for it in s3.objects("lake/late") if "/owner" in it))
            direct.sql("select 3 id").write_parquet("s3://lake/late", mode="append")

    direct, records = s3.context(s3_endpoint=f"http://{SERVER}"), itertools.count()
    direct.sql("select 1 id").write_parquet("s3://lake/late")
    s3.choose_fault = take_turn
    with pytest.raises(tammar.FileError, match="another has taken its turn"):
        s3.context().sql("select 2 id").write_parquet("s3://lake/late", mode="overwrite")
    assert stored_ids(s3, "lake/late") == [1, 3]


@on_host
def test_the_drafts_of_a_writer_elsewhere_stay(s3):
    s3.put("lake/busy/.tammar-drafts/1/owner", b"tammar-owner 1\nboot b\nprocess far pid:[1] 7\n")
    s3.put("lake/busy/.tammar-drafts/1/a.tmp", b"rows")
    s3.put("lake/busy/.tammar-drafts/2/a.tmp", b"rows without an owner")
    s3.context().sql("select 1 id").write_parquet("s3://lake/busy")
    drafts = "lake/busy/.tammar-drafts"
    assert list(s3.objects(drafts)) == [f"{drafts}/1/a.tmp", f"{drafts}/1/owner"]


@on_host
def test_an_append_costs_the_same_in_a_larger_folder(s3):
    def requests_of_append(parts):
        in_threads(lambda n: [s3.put(f"lake/big/p={p}/0.parquet", data) for p in parts[n::4]], 4)
        s3.reset()
        rows.write_parquet("s3://lake/big", partition_by="p", mode="append")
        return len(s3.requests)

    data, rows = with_id(1), s3.context().sql("select 2::bigint id, 5 p")
    few = requests_of_append(range(50))
    assert requests_of_append(range(50, 300)) <= few + 5


@on_host
def test_what_other_tools_leave_in_a_folder(s3):
    for name, data in {
        "": b"",
        "/day=1": b"",
        "/day=1_$folder$": b"",
        "/day=1/a.parquet": with_id(1),
        "/day=2/000000_0": with_id(2),
        "/day=2/README": b"Words",
    }.items():
        s3.put(f"lake/hive{name}", data)
    ctx = s3.context()
    assert ids(ctx.read_parquet("s3://lake/hive")) == [1, 2]
    assert ids(ctx.read_parquet("s3://lake/hive/day=1")) == [1]
    ctx.sql("select 3 id, 3 as day").write_parquet(
        "s3://lake/hive", mode="append", partition_by="day"
    )
    assert ids(ctx.sql("from 's3://lake/hive' order by id")) == [1, 2, 3]

    for number in 1, 2:
        s3.put(f"lake/sinks/a/p=1/{number}.parquet", with_id(number))
    entry = {"path": "s3a://lake/sinks/a/p=1/1.parquet", "action": "add"}
    s3.put("lake/sinks/a/_spark_metadata/0", f"v1\n{json.dumps(entry)}".encode())
    for location in "sinks", "sinks/a", "sinks/a/p=1", "sinks/a/p=1/*", "sinks/*/p=1/*.parquet":
        assert ids(ctx.read_parquet(f"s3://lake/{location}")) == [1], location
    for location in "sinks", "sinks/a", "sinks/a/p=2/b.parquet":
        with pytest.raises(tammar.FileError, match="_spark_metadata"):
            ctx.sql("select 3 id").write_parquet(f"s3://lake/{location}", mode="overwrite")
