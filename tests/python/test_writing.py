"""What Tammar writes is read back with DuckDB and PyArrow, and with Tammar."""

import base64
import gzip
import os
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mixed_rows import mixed_rows

import tammar

AWKWARD_TEXT = ["007", "7", "NULL", None, "a/b", "", "..", "../up", "é %41=", "\n\0", '"q",']
AWKWARD_TEXT += ["__HIVE_DEFAULT_PARTITION__", " pad ", "*"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tree(folder="."):
    """Everything below a folder, hidden or not."""
    paths = sorted(Path(folder).rglob("*"))
    return {str(path): path.read_bytes() if path.is_file() else None for path in paths}


def names(written):
    return [os.path.relpath(path) for path in written.to_arrow()["filename"].to_pylist()]


def ids(glob):
    source = f"read_{'csv' if glob.endswith('.csv') else 'parquet'}('{glob}')"
    return [row[0] for row in duckdb.sql(f"select id from {source} order by id").fetchall()]


def numbers(ctx, start, stop):
    return ctx.sql(f"select range as id, range % 3 as p from range({start}, {stop})")


def failing(ctx):
    return ctx.sql("select range as id, range % 3 as p, 1 << range // 5000 x from range(400000)")


@pytest.mark.parametrize("target", ["out.parquet", "out"])
def test_parquet_keeps_every_type(each_ctx, target):
    rows = mixed_rows(300).drop_columns("span").sort_by("id")
    each_ctx.from_arrow(rows).write_parquet(target)
    for back in pq.read_table(target), each_ctx.read_parquet(target).to_arrow():
        assert back.schema.types == rows.schema.types
        assert repr(back.sort_by("id").to_pylist()) == repr(rows.to_pylist())


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_one_file_from_many_channels_has_a_true_footer(ctx, codec):
    ctx.set_config("threads", 3)
    query = """select range id, nullif(range % 7, 0) few, (range * 31)::text word, [range] list,
                      (range / 100)::decimal(12, 2) money from range(300000)"""
    assert names(ctx.sql(query).write_parquet("new/out.parquet", compression=codec))
    file = pq.ParquetFile("new/out.parquet")
    assert file.num_row_groups > 1
    for group in range(file.num_row_groups):
        rows = file.read_row_group(group)
        for column in 0, 1, 2, 4:
            stated = file.metadata.row_group(group).column(column).statistics
            assert [stated.min, stated.max] == [*pa.compute.min_max(rows[column]).as_py().values()]
            assert stated.null_count == rows[column].null_count
    assert duckdb.sql(f"({query}) except all from 'new/out.parquet'").fetchall() == []
    assert file.metadata.num_rows == 300000
    wanted = "select count(*), sum(few) from 'new/out.parquet' where word > '5' and id > 1000"
    assert ctx.sql(wanted).collect().rows() == duckdb.sql(wanted).fetchall()


def test_csv_spells_values_as_duckdb_does(each_ctx):
    rows = mixed_rows(300)
    query = """select *, (-(id % 9) * 0.125)::decimal(4, 3) a, (id / 1000 - 0.1)::decimal(3, 3) b,
                      -9223372036854775808 c, (-999999999999999.999)::decimal(18, 3) d
               from rows order by id"""
    each_ctx.register("rows", rows)
    each_ctx.sql(query).write_csv("ours.csv")
    duckdb.sql(f"copy ({query}) to 'theirs.csv'")
    assert Path("ours.csv").read_text() == Path("theirs.csv").read_text()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("a.tsv", {}),
        ("a.csv.gz", {"sep": ";"}),
        ("a.csv.zst", {"null_value": "NULL"}),
        ("a.csv", {"sep": "1", "null_value": "7"}),
    ],
)
def test_csv_keeps_awkward_text(ctx, name, options):
    texts = [text for text in AWKWARD_TEXT if text != "\n\0"] + ["a\r\nb\tc;"]
    rows = pa.table({"id": range(len(texts)), 'the "text", quoted': texts})
    ctx.from_arrow(rows).write_csv(name, **options)
    sep = options.get("sep", "\t" if name == "a.tsv" else ",")
    null = options.get("null_value", "")
    theirs = duckdb.read_csv(name, sep=sep, na_values=null, header=True, allow_quoted_nulls=False)
    assert theirs.to_arrow_table().to_pydict() == rows.to_pydict()
    assert ctx.read_csv(name, sep=sep, null_values=null).to_arrow() == rows


def test_csv_spells_floats_of_every_magnitude_as_duckdb_does(ctx):
    digits = (1, -1, 1.25, 9.999999)
    values = [0.0, -0.0] + [each * 10.0**power for each in digits for power in range(-6, 19)]
    rows = pa.table({"double": values, "float": pa.array(values, pa.float32())})
    ctx.from_arrow(rows).write_csv("ours.csv")
    duckdb.from_arrow(rows).write_csv("theirs.csv")
    assert Path("ours.csv").read_text() == Path("theirs.csv").read_text()


def test_csv_quotes_a_special_byte_at_any_place(ctx):
    plain = ["x" * size for size in range(5, 50)]
    special = [
        text[:at] + byte + text[at + 1 :]
        for text in plain
        for at in range(len(text))
        for byte in '^,;|\t"\r\n'
    ]
    ctx.from_arrow(pa.table({"text": plain + special})).write_csv("a.csv", sep="^")
    quoted = ['"' + text.replace('"', '""') + '"' for text in special]
    assert Path("a.csv").read_bytes().decode() == "\n".join(["text", *plain, *quoted, ""])


def test_csv_of_one_column_keeps_its_rows(ctx):
    rows = pa.table({"a": [None, 1, None]})
    ctx.from_arrow(rows).write_csv("a.csv")
    assert Path("a.csv").read_text() == 'a\n""\n1\n""\n'
    assert ctx.read_csv("a.csv").to_arrow() == rows


def test_compressed_csv_of_many_pieces(ctx):
    numbers(ctx, 0, 700000).write_csv("a.csv.gz", header=False)
    lines = gzip.decompress(Path("a.csv.gz").read_bytes()).decode().splitlines()
    assert sorted(lines) == sorted(f"{n},{n % 3}" for n in range(700000))


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_sorted_rows_keep_their_order(ctx, kind):
    ctx.set_config("threads", 3)
    rows = ctx.sql("select range * 7919 % 300007 id, range % 100 p from range(300007)").sort("id")
    write = getattr(rows, f"write_{kind}")

    def in_files(files):
        return duckdb.sql(f"select id from read_{kind}({files})").to_arrow_table()["id"].to_pylist()

    assert in_files(names(write(f"one.{kind}"))) == list(range(300007))
    files = names(write("many", 25000))
    assert len(files) == 13
    assert in_files(files) == list(range(300007))
    for file in names(write("parts", partition_by="p"))[::9]:
        assert in_files([file]) == sorted(in_files([file]))


def test_an_ordered_stream_keeps_its_order(ctx):
    ctx.set_config("threads", 3)
    for start in 0, 1:
        rows = pa.table({"id": range(start, 60000, 2), "p": [1, 2, 3] * 10000})
        pq.write_table(rows, f"in{start}.parquet", row_group_size=2000)
    merged = ctx.read_sorted_parquet("in*.parquet", "id")
    for target, limit in ("one.parquet", None), ("many", 7000):
        files = names(merged.write_parquet(target, limit))
        assert pq.read_table(files)["id"].to_pylist() == list(range(60000))
    files = names(merged.write_parquet("parts", partition_by="p"))
    found = [pq.read_table(file)["id"].to_pylist() for file in files]
    assert found == [[n for n in range(60000) if n // 2 % 3 == p] for p in range(3)]


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("values", [AWKWARD_TEXT, AWKWARD_TEXT[:2]])
def test_partition_values_come_back(each_ctx, kind, values):
    rows = pa.table({"id": range(len(values)), ".p/": values, "_q": values})
    getattr(each_ctx.from_arrow(rows), f"write_{kind}")("in/out", partition_by=[".p/", "_q"])
    assert getattr(each_ctx, f"read_{kind}")("in/out").sort("id").to_arrow() == rows
    assert os.listdir() == ["in"]
    assert os.listdir("in") == ["out"]
    assert len(os.listdir("in/out")) == len({value or None for value in values})


def test_partition_folders_and_their_types(ctx):
    keys = {
        "text": ["a/b c", "", None, "__HIVE_DEFAULT_PARTITION__"],
        "digits": ["1"] * 4,
        "small": pa.array([-1] * 4, pa.int8()),
        "day": [date(2024, 2, 29)] * 4,
        "at": [datetime(2024, 1, 1, 1, 2, 3, 4, UTC)] * 4,
        "money": [Decimal("1.50")] * 4,
        "real": [0.1, float("inf"), -0.0, 1e300],
        "bytes": [b"\xff/"] * 4,
    }
    rows = pa.table({"id": range(4), **keys})
    files = names(ctx.from_arrow(rows).write_parquet("out", partition_by=list(keys)))
    assert sorted(os.listdir("out")) == [
        "text=%5F_HIVE_DEFAULT_PARTITION__",
        "text=__HIVE_DEFAULT_PARTITION__",
        "text=a%2Fb c",
    ]
    footer = pq.read_metadata(files[0])
    assert footer.schema.names == ["id"]
    recorded = base64.b64decode(footer.metadata[b"tammar.partition_schema"])
    assert pa.ipc.read_schema(pa.py_buffer(recorded)) == rows.drop_columns("id").schema
    assert ctx.read_parquet("out").sort("id").to_arrow() == rows


@pytest.mark.parametrize("limit", ["1GB", "1MB"])
def test_many_partitions_wait_on_disk_and_get_one_file_each(ctx, limit):
    ctx.set_config("memory_limit", limit)
    query = "select range id, range * 7919 % 500 p, repeat('x', range % 40) x from range(150000)"
    written = ctx.sql(query).write_parquet("out", partition_by="p")
    assert (ctx.last_run.bytes_spilled > 0) == (limit == "1MB")
    assert len(names(written)) == 500
    back = "select id, p, x from 'out/*/*.parquet'"
    assert duckdb.sql(f"from ({back}) order by id").fetchall() == duckdb.sql(query).fetchall()


@pytest.mark.parametrize("keys", ["None", "'p'"])
def test_memory_does_not_grow_with_the_rows(keys):
    def peak(rows):
        query = f"select range % 300 p, range::text || repeat('x', 400) x from range({rows})"
        script = f"""import tammar
ctx = tammar.Context(); ctx.set_config("threads", 1)
ctx.sql("{query}").write_parquet("out{rows}", partition_by={keys})
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
        environment = {**os.environ, "PYTHONPATH": str(Path(tammar.__file__).parents[1])}
        return 1024 * int(subprocess.check_output([sys.executable, "-c", script], env=environment))

    # The larger result has 800 MB more. Freed memory that the allocator has not yet returned moves
    # a peak by up to 100 MB, whatever the rows, so a smaller difference would prove nothing.
    assert peak(2_200_000) - peak(200_000) < 200e6


def test_modes(ctx):
    numbers(ctx, 0, 6).write_parquet("out", partition_by="p")
    for name in "README.md", "p=0/notes.csv", "_SUCCESS", ".hidden/a.parquet":
        Path("out", name).parent.mkdir(exist_ok=True)
        Path("out", name).write_text(name)
    others = {path: data for path, data in tree().items() if data and "part-" not in path}
    with pytest.raises(tammar.FileError, match="already holds"):
        numbers(ctx, 6, 9).write_parquet("out", partition_by="p")
    numbers(ctx, 6, 9).write_parquet("out", partition_by="p", mode="append")
    assert ids("out/p=*/*.parquet") == list(range(9))
    numbers(ctx, 10, 11).write_parquet("out", partition_by="p", mode="overwrite_partitions")
    assert ids("out/p=*/*.parquet") == [0, 2, 3, 5, 6, 8, 10]
    for mode in "append", "overwrite_partitions":
        with pytest.raises(tammar.FileError, match="partition columns differ"):
            numbers(ctx, 0, 1).write_parquet("out", partition_by="id", mode=mode)
    [file] = names(numbers(ctx, 20, 22).write_parquet("out", mode="overwrite"))
    assert ids(file) == [20, 21]
    assert {path: data for path, data in tree().items() if data and path != file} == others
    assert not Path("out/p=1").exists()


def test_a_partition_is_replaced_however_it_was_escaped(ctx):
    for folder in "p=a b", "p=other":
        Path("out", folder).mkdir(parents=True)
        pq.write_table(pa.table({"id": [1]}), f"out/{folder}/0.parquet")
    rows = ctx.sql("select 2::bigint id, 'a b' p")
    rows.write_parquet("out", partition_by="p", mode="overwrite_partitions")
    assert ctx.read_parquet("out").sort("id").collect().rows() == [(1, "other"), (2, "a b")]


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize(
    ("value", "same", "other"),
    [
        (datetime(2024, 1, 2), "2024-01-02%2000%3A00%3A00.000000", "2024-01-02 00:00:00.0000001"),
        (datetime(2024, 1, 2, tzinfo=UTC), "2024-01-02 01:00:00.000000+0100", "2024-01-02 01:00Z"),
        (date(2024, 1, 2), "2024-01-02 00:00:00", "2024-01-02 10:30:00"),
        (3, "03", "3.4"),
        (Decimal("1.50"), "1.5", "1.501"),
        (1.0, "1", "1.1"),
        (True, "True", "False"),
        ("3", "%33", "03"),
    ],
)
def test_a_partition_is_replaced_however_it_was_spelled(ctx, kind, value, same, other):
    for text in same, other:
        getattr(ctx.sql("select 1 id"), f"write_{kind}")(f"out/p={text}/0.{kind}")
    # After user code the plan does not know the types.
    rows = ctx.from_arrow(pa.table({"id": [2], "p": [value]}))
    rows = rows.transform(lambda frame: frame, ["id", "p"], None)
    getattr(rows, f"write_{kind}")("out", partition_by="p", mode="overwrite_partitions")
    assert [str(path) for path in Path().glob("out/*/0.*")] == [f"out/p={other}/0.{kind}"]


@pytest.mark.parametrize("name", ["o.dat", "o.csv", "o.json.gz"])
def test_append_hides_no_file(ctx, name):
    os.mkdir("out")
    Path("out/README").write_text("no data")
    pq.write_table(pa.table({"id": [1]}), f"out/{name}")
    cause = "' may hold rows of the table" if name == "o.dat" else "', which is not read beside"
    with pytest.raises(tammar.FileError, match=name + cause):
        numbers(ctx, 0, 1).write_parquet("out", mode="append")
    os.rename(f"out/{name}", "out/0.parquet")
    numbers(ctx, 0, 1).write_parquet("out", mode="append")
    assert ctx.read_parquet("out").sort("id").collect().rows() == [(0, 0), (1, None)]


@pytest.mark.parametrize("mode", ["append", "overwrite_partitions"])
@pytest.mark.parametrize(("row", "column"), [("'x' id, 1 p", "id"), ("1 id, 'x' p", "p")])
def test_added_parquet_has_the_old_types(ctx, mode, row, column):
    numbers(ctx, 0, 3).write_parquet("out", partition_by="p")
    before = tree()
    with pytest.raises(tammar.FileError, match=f"part-.*'{column}' is BIGINT, not VARCHAR"):
        ctx.sql(f"select {row}").write_parquet("out", partition_by="p", mode=mode)
    assert tree() == before


@pytest.mark.parametrize(
    ("old", "options", "message"),
    [
        ("id,p\n1,2\n", {"header": False}, "has a header"),
        ("x,y\n1,2\n", {"header": False}, "has a header"),
        ("1,2\n", {}, "no header"),
        ("ann,x\n", {}, "no header"),
        ("1,2,3\n", {"header": False}, "3 columns, not 2"),
        ("id;p\n1;2\n", {}, "another separator"),
    ],
)
def test_added_csv_has_the_old_layout(ctx, old, options, message):
    os.mkdir("out")
    Path("out/0.csv").write_text(old)
    with pytest.raises(tammar.FileError, match=rf"0\.csv'.*{message}"):
        numbers(ctx, 0, 1).write_csv("out", mode="append", **options)
    assert os.listdir("out") == ["0.csv"]


@pytest.mark.parametrize("options", [{}, {"header": False}, {"sep": ":", "compression": "gzip"}])
def test_csv_is_added_to_its_like(ctx, options):
    for _ in range(3):
        ctx.sql("select 'x' a, 'y' b").write_csv("out", mode="append", **options)
    back = ctx.read_csv("out", has_header=options.get("header", True), sep=options.get("sep"))
    assert back.collect().rows() == [("x", "y")] * 3


def test_one_of_many_writers_of_a_file_succeeds(ctx):
    def write(path, number):
        rows = ctx.sql(f"select {number} id")
        start.wait()
        with suppress(tammar.FileError):
            rows.write_csv(path)
            succeeded.append(number)

    start = threading.Barrier(6)
    for attempt in range(60):
        path, succeeded = f"{attempt}/a/b/c.csv", []
        threads = [threading.Thread(target=write, args=[path, n]) for n in range(start.parties)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert [f"id\n{number}\n" for number in succeeded] == [Path(path).read_text()]


def test_nothing_behind_a_link_is_deleted(ctx):
    numbers(ctx, 0, 3).write_parquet("elsewhere")
    os.mkdir("out")
    os.symlink("../elsewhere", "out/link")
    before = tree()
    with pytest.raises(tammar.FileError, match="behind a link"):
        numbers(ctx, 0, 1).write_parquet("out", mode="overwrite")
    assert tree() == before


@pytest.mark.parametrize(
    ("target", "options"), [("a.parquet", {}), ("a", {}), ("a", {"partition_by": "p"})]
)
def test_a_failed_write_changes_nothing(ctx, target, options):
    with pytest.raises(tammar.DataError):
        failing(ctx).write_parquet(f"new/{target}", **options)
    assert tree() == {}
    numbers(ctx, 0, 5).write_parquet(target, **options)
    before = tree()
    with pytest.raises(tammar.DataError):
        failing(ctx).write_parquet(target, mode="overwrite", **options)
    with pytest.raises(tammar.FileError, match="give the mode overwrite"):
        numbers(ctx, 0, 1).write_parquet(target, **options)
    assert tree() == before


def test_a_commit_that_fails_half_way_is_undone(ctx):
    numbers(ctx, 1, 2).write_parquet("out", partition_by="p")
    Path("out/p=2").write_text("a file where a folder must go")
    before = tree()
    with pytest.raises(tammar.FileError, match="cannot write"):
        numbers(ctx, 0, 9).write_parquet("out", partition_by="p", mode="overwrite")
    assert tree() == before


def test_a_full_disk_is_named(ctx):
    with pytest.raises(tammar.ResourceError, match="'/dev/full': No space left"):
        numbers(ctx, 0, 9).write_csv("/dev/full")


@pytest.mark.parametrize("target", ["a.parquet", "a"])
def test_a_query_may_overwrite_what_it_reads(ctx, target):
    numbers(ctx, 0, 300000).write_parquet(target)
    old = ctx.read_parquet(target)
    old.union(old).filter("p = 0").write_parquet(target, mode="overwrite")
    assert sorted(pq.read_table(target)["id"].to_pylist()) == sorted([*range(0, 300000, 3)] * 2)


def test_nothing_shows_while_the_query_runs(ctx):
    seen = []

    def look(frame):
        seen.append(list(Path().rglob("*.parquet")))
        return frame

    os.mkdir("out")
    numbers(ctx, 0, 300000).transform(look, ["id", "p"], None).write_parquet("out", 10000)
    assert len(seen) > 2
    assert not any(seen)
    assert ids("out/*") == list(range(300000))


@pytest.mark.parametrize("mode", ["error", "append", "overwrite"])
def test_writers_take_turns(ctx, mode):
    succeeded = []

    def write(start):
        try:
            numbers(ctx, start, start + 30).write_parquet("out", partition_by="p", mode=mode)
            succeeded.append(start)
        except tammar.FileError:
            pass

    threads = [threading.Thread(target=write, args=[start]) for start in range(0, 180, 30)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    found = ids("out/*/*")
    assert len(succeeded) == (1 if mode == "error" else 6)
    assert found == list(range(180) if mode == "append" else range(found[0], found[0] + 30))
    assert os.listdir() == ["out"]


def test_no_rows_leave_the_columns(ctx):
    rows = numbers(ctx, 0, 9).filter("id < 0")
    for target in "a.parquet", "a":
        rows.write_parquet(target)
        assert pq.read_table(target) == rows.to_arrow()
        assert ctx.read_parquet(target).to_arrow() == rows.to_arrow()
    assert names(rows.write_parquet("a", mode="append")) == []
    assert names(rows.write_parquet("b", partition_by="p")) == []
    rows.transform(lambda frame: frame, ["id", "p"], None).write_csv("a.csv")
    assert Path("a.csv").read_text() == "id,p\n"


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda rows: rows.write_parquet("a", mode="replace"), "mode must be one of"),
        (lambda rows: rows.write_parquet("a", mode="overwrite_partitions"), "needs partition_by"),
        (lambda rows: rows.write_parquet("a.parquet", mode="append"), "is one file"),
        (lambda rows: rows.write_parquet("a", 0), "at least 1"),
        (lambda rows: rows.write_parquet("a.csv"), "no name for a Parquet file"),
        (lambda rows: rows.write_parquet("a", partition_by="q"), "unknown column 'q'"),
        (lambda rows: rows.write_parquet("a", partition_by=["p", "p"]), "twice"),
        (lambda rows: rows.write_parquet("a", partition_by=["p", "id"]), "leaves no column"),
        (lambda rows: rows.write_parquet("a", compression="zip"), "one of none, gzip"),
        (lambda rows: rows.write_parquet("ftp://b/a"), "not with ftp://"),
        (lambda rows: rows.write_parquet(""), "a path is empty"),
        (lambda rows: rows.write_csv("a.csv", compression="gzip"), "expect .gz"),
        (lambda rows: rows.write_csv("a", sep='"'), "cannot be a quote"),
        (lambda rows: rows.write_csv("a", null_value="a,b"), "cannot hold the separator"),
        (
            lambda rows: rows.with_columns_sql("[p] as q").write_csv("a", partition_by="q"),
            "nested type",
        ),
        (
            lambda rows: rows.with_columns_sql("interval 1 month as q").write_parquet("a"),
            "'q' has intervals of months",
        ),
        (
            lambda rows: rows.with_columns_sql("repeat('/', 90) q").write_csv(
                "a", partition_by="q"
            ),
            "the limit is 255",
        ),
    ],
)
def test_refusals_leave_nothing(ctx, write, message):
    with pytest.raises(tammar.TammarError, match=message):
        write(numbers(ctx, 0, 5))
    assert tree() == {}


def test_copy(ctx):
    ctx.register("t", numbers(ctx, 0, 6))
    script = """copy t to 'parts' (format parquet, partition_by (P), compression zstd);
                copy (from 'parts' where p = 1 order by id) to 'a' (delimiter '|', header false);
                copy t (id) to ?;
                copy (from t where id = 0) to 'parts' (format parquet, partition_by p, append)"""
    assert ctx.sql(script, params=["ids.parquet"]).collect().to_dicts() == [{"Count": 1}]
    assert Path("a").read_text() == "1|1\n4|1\n"
    assert pq.read_table("ids.parquet").to_pydict() == {"id": list(range(6))}
    assert ids("parts/*/*") == [0, *range(6)]
    again = "copy (select 7 id) to 'ids.parquet' (overwrite); from 'ids.parquet'"
    assert ctx.sql(again).collect().rows() == [(7,)]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("copy t from 'a.csv'", "COPY FROM is not supported"),
        ("copy t to 'a.arrow'", "format 'ipc' is not supported"),
        ("copy t to 'a.csv' (delimeter ';')", "did you mean 'delimiter'"),
        ("copy t to 'a.parquet' (header)", "for CSV only"),
        ("copy t to 'a' (append, overwrite)", "given twice"),
        ("from t; copy t to 'a.csv'", "must come before"),
    ],
)
def test_copy_refuses(ctx, statement, message):
    ctx.register("t", numbers(ctx, 0, 6))
    with pytest.raises(tammar.QueryError, match=message):
        ctx.sql(statement)
    assert tree() == {}


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_output_executor(ctx, kind):
    numbers(ctx, 0, 10).filter("p < 2").write_parquet("in.parquet")

    def run(rows_per_file, **options):
        graph = tammar.TaskGraph(ctx)
        sink = graph.new_blocking_node(
            {0: graph.new_input_reader_node(tammar.InputParquetDataset("in.parquet"))},
            tammar.OutputExecutor("out", kind, row_group_size=rows_per_file, **options),
            placement_strategy=tammar.CustomChannelsStrategy(3),
            source_target_info={0: tammar.TargetInfo(tammar.HashPartitioner("p"))},
        )
        graph.run()
        assert sink.to_arrow().column_names == ["filename"]
        return sorted(names(sink))

    expected = [f"out/part-{name}.{kind}" for name in ("0-0", "0-1", "1-0")]
    assert run(3) == expected == list(tree("out"))
    assert ids(f"out/*.{kind}") == [0, 1, 3, 4, 6, 7, 9]
    with pytest.raises(tammar.FileError, match="already holds"):
        run(3)
    kept = run(9, prefix="other") + run(9, mode="overwrite")
    assert kept == list(tree("out"))
    assert ids(f"out/part*.{kind}") == [0, 1, 3, 4, 6, 7, 9]


def test_a_double_star_finds_files_at_any_depth(ctx):
    for number, path in enumerate(
        ["a.csv", "b[/a.csv", "b[/c/_d=1/a.csv", "b/_c/a.csv", "b/x.csv"]
    ):
        ctx.sql(f"select {number} id").write_csv(f"top/{path}")
    assert ctx.read_csv("top/**/a.csv").collect()["id"].to_list() == [0, 1, 2]
    assert ctx.read_csv("**/c/**/*.csv").collect()["id"].to_list() == [2]
