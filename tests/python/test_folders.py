"""Which files of a folder are read, and that a write leaves them all readable."""

import base64
import gzip
import json
import lzma
import os
from datetime import date, datetime
from pathlib import Path
from urllib.parse import quote

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_commits import read, store
from test_writing import in_empty_folder, names, numbers, tree  # noqa: F401

import tammar


def put(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data)


def add_clutter():
    for name in "README", "Makefile", "notes-2024", "schema.xml", "day=1/LICENSE.txt":
        put(f"t/{name}", b"Words for people.\n")
    for name in "SUCCESS", "day=1_$folder$":
        put(f"t/{name}", b"")
    for name in "20240101_notes", "2024", "part-list", "run1":
        put(f"t/{name}", b"echo a,b\n")
    put("t/manifest", b'{"entries": []}')
    put("t/backup.zip", b"PK\3\4\0\0")


@pytest.mark.parametrize(
    "name",
    ["000000_0", "000000_0_copy_1", "part-0-ab.c000", "data", "b.parquet.gz", "b.parquet.snappy"],
)
def test_parquet_is_known_by_its_content(ctx, name):
    store("t/day=1/a.parquet", 1)
    store(f"t/day=2/{name}", 2)
    for other in "a.parquet.bak", "a.parquet.tmp", "a_backup", "tmpab12cd", "a copy 2":
        store(f"t/day=1/{other}", 9)
    os.symlink("a.parquet", "t/day=1/latest")
    put("t/day=2/000001_0", b"id\n9\n")
    add_clutter()
    assert read(ctx, "t") == read(ctx, "t/*/*") == [1, 2]
    assert ctx.sql("select sum(id) from 't'").collect().item() == 3
    rows = ctx.sql("select 3::bigint id, 2 as day")
    rows.write_parquet("t", partition_by="day", mode="append")
    assert read(ctx, "t") == [1, 2, 3]
    rows.write_parquet("t", partition_by="day", mode="overwrite_partitions")
    assert read(ctx, "t") == [1, 3]
    assert Path("t/day=2/000001_0").exists()


def test_a_table_of_hives_takes_appends_and_overwrites(ctx):
    for number in range(70):
        store(f"t/{number:06}_0", number)
    put("t/README", b"Words")
    put("t/schema.json", b"{}")
    assert read(ctx, "t") == list(range(70))
    numbers(ctx, 70, 71).write_parquet("t", mode="append")
    assert read(ctx, "t") == list(range(71))
    numbers(ctx, 0, 1).write_parquet("t", mode="overwrite")
    assert read(ctx, "t") == [0]
    assert len(os.listdir("t")) == 3


@pytest.mark.parametrize(
    "name", ["000000_0", "part-r-00000", "000000_0.gz", "more", "more.2024-01-31", "more.0."]
)
@pytest.mark.parametrize("kind", ["csv", "json"])
def test_text_without_an_ending(ctx, kind, name):
    texts = {"csv": "id,x\n{},a\n", "json": '{{"id": {}}}\n'}
    put(f"t/a.{kind}", texts[kind].format(1).encode())
    data = texts[kind].format(2).encode()
    put(f"t/{name}", gzip.compress(data) if name.endswith(".gz") else data)
    put("t/000001_0", texts["json" if kind == "csv" else "csv"].format(9).encode())
    store("t/000002_0", 9)
    add_clutter()
    assert sorted(getattr(ctx, f"read_{kind}")("t").collect()["id"]) == [1, 2]


@pytest.mark.parametrize("name", ["b.csv.xz", "000000_0.lzo", "b.parquet.xz", "a.csv.1"])
def test_a_file_that_cannot_be_read_is_named(ctx, name):
    put("t/a.csv", b"id\n1\n")
    store("t/a.parquet", 1)
    put(f"t/{name}", lzma.compress(b"id\n2\n"))
    with pytest.raises(tammar.TammarError, match=name):
        (ctx.read_parquet if "parquet" in name else ctx.read_csv)("t").collect()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_rows_under_an_unknown_ending_are_not_left_out(ctx, kind):
    getattr(numbers(ctx, 0, 1), f"write_{kind}")(f"t/a.{kind}")
    rows = Path(f"t/a.{kind}").read_bytes()
    for name, data in ("a.bak", rows), (f"a.{kind}.partial", rows), ("run.log", b"Done\n"):
        put(f"t/{name}", data)
    assert getattr(ctx, f"read_{kind}")("t").count().item() == 1
    put("t/b.v2", rows)
    with pytest.raises(tammar.FileError, match=r"b\.v2' may hold rows"):
        getattr(ctx, f"read_{kind}")("t")


def test_an_overwrite_deletes_no_archive(ctx):
    put("t/old.csv.zip", b"PK\3\4")
    with pytest.raises(tammar.FileError, match=r"old\.csv\.zip"):
        numbers(ctx, 0, 1).write_csv("t", mode="overwrite")
    assert os.listdir("t") == ["old.csv.zip"]


def log(batch, *entries, version="v1"):
    """The sink has been moved since Spark wrote it."""
    lines = [
        json.dumps({"path": f"hdfs://old/sink/{quote(name, '/=')}", "size": 1, "action": action})
        for action, name in entries
    ]
    put(f"t/_spark_metadata/{batch}", "\n".join([version, *lines]).encode())


def test_sparks_log_says_which_files_count(ctx):
    files = [f"p=a b%3A{n % 2}/part-{n // 2}.parquet" for n in range(6)]
    for number, name in enumerate(files):
        store(f"t/{name}", number)
    log("8", ("add", files[5]))
    log("9.compact", ("add", files[0]), ("add", files[1]))
    log("10", ("add", files[2]), ("delete", files[1]))
    log("11", ("add", files[3]))
    log(".12.a1b2.tmp", ("add", files[4]))
    assert read(ctx, "t") == read(ctx, ".") == read(ctx, "t/*/*.parquet") == [0, 2, 3]
    assert read(ctx, "t/p=a b%3A1") == [3]
    before = tree()
    for target in "t", "t/p=c/", "t/one.parquet", ".":
        with pytest.raises(tammar.FileError, match="_spark_metadata"):
            numbers(ctx, 0, 1).write_parquet(target, mode="overwrite")
    assert tree() == before
    log("13", ("add", files[4]))
    with pytest.raises(tammar.FileError, match="lacks the batch 12"):
        ctx.read_parquet("t")
    log("12", version="v2")
    with pytest.raises(tammar.FileError, match="version v1"):
        ctx.read_parquet("t")


def test_file_urls(ctx, tmp_path):
    folder = tmp_path / "a b é"
    ctx.sql("select 1 id, 'x/y' p").write_parquet(folder.as_uri(), partition_by="p")
    ctx.sql(f"copy (select 2 id) to '{folder.as_uri()}/b.csv'")
    for url in (
        folder.as_uri(),
        f"file:{folder}",
        f"file://localhost{folder}",
        f"{folder.as_uri()}/*/*.parquet",
        f"file://{folder}/p=x%2Fy",
        (folder / "p=x%2Fy").as_uri(),
    ):
        assert ctx.read_parquet(url).collect().rows() == [(1, "x/y")], url
    assert ctx.sql(f"from '{folder.as_uri()}/b.csv'").collect().rows() == [(2,)]
    with pytest.raises(tammar.QueryError, match="without a host"):
        ctx.read_csv("file://elsewhere/a.csv")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 id", '2 "ID"', "'id' is spelled 'ID' here"),
        ("[1] id", "['x'] id", "cast the column"),
        ("{'a': 1} id", "{'a': 'x'} id", "cast the column"),
        ("[1] id", "1 id", "cast the column"),
        ("timestamp '2024-01-01' id", "timestamptz '2024-01-01' id", "cast the column"),
        ("9007199254740993 id", "0.5::double id", "could not be read afterwards"),
        ("0.5::double id", "9007199254740993 id", "could not be read afterwards"),
        ("[9007199254740993] id", "[0.5::double] id", "could not be read afterwards"),
        ("date '9999-12-31' id", "'2024-01-01'::timestamp_ns id", "could not be read afterwards"),
    ],
)
@pytest.mark.parametrize("keys", [None, "p"])
def test_an_append_that_would_spoil_the_folder_is_refused(ctx, old, new, message, keys):
    ctx.sql(f"select {old}, 1 p").write_parquet("t", partition_by=keys)
    before = tree()
    with pytest.raises(tammar.FileError, match=message):
        ctx.sql(f"select {new}, 2 p").write_parquet("t", partition_by=keys, mode="append")
    assert tree() == before


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_an_append_may_bring_a_column_that_no_sample_would_meet(ctx, kind):
    def append(query):
        getattr(ctx.sql(query), f"write_{kind}")("t", partition_by="p", mode="append")

    append("select range::int id, range p from range(300)")
    append("select 0.5::double id, 'x' note, 10::bigint p")
    rows = getattr(ctx, f"read_{kind}")("t").filter("p = 10").sort("id")
    assert rows.collect().rows() == [(0.5, "x", 10), (10, None, 10)]
    if kind == "parquet":
        with pytest.raises(tammar.FileError, match="'note' is VARCHAR, not INTEGER"):
            append("select 1 id, 1 note, 7::bigint p")


def test_an_append_is_compared_with_every_file_if_it_brings_a_column(ctx):
    for number in range(200):
        store(f"t/{number:03}.parquet", number)
    pq.write_table(pa.table({"note": ["x"]}), "t/001.parquet")
    with pytest.raises(tammar.FileError, match=r"001\.parquet'.*'note' is VARCHAR"):
        ctx.sql("select 1 note").write_parquet("t", mode="append")


@pytest.mark.parametrize(("old", "new"), [("10x", "7"), ("2024-01-02 10:30", "date '2024-01-02'")])
def test_a_partitions_recorded_type_gives_way_to_the_old_folders(ctx, old, new):
    store(f"t/p={old}/0.parquet", 1)
    ctx.sql(f"select 2 id, {new} p").write_parquet("t", partition_by="p", mode="append")
    assert ctx.read_parquet("t").filter("id = 1").collect().rows() == [(1, old)]
    with pytest.raises(tammar.FileError, match="partition columns differ"):
        ctx.sql("""select 1 id, 'x' "P" """).write_parquet("t", partition_by="P", mode="append")


def test_folders_are_named_as_hive_names_them(ctx):
    values = ["München", "a b+c,d@e", "50%/:=#", "日本", "\t"]
    rows = pa.table({"id": range(5), "é": values})
    ctx.from_arrow(rows).write_parquet("t", partition_by="é")
    escaped = ["München", "a b+c,d@e", "50%25%2F%3A%3D%23", "日本", "%09"]
    assert sorted(os.listdir("t")) == sorted(f"é={text}" for text in escaped)
    assert duckdb.sql("from 't/*/*.parquet' order by id").to_arrow_table() == rows


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_the_empty_string_shares_a_folder_with_null_and_stays_apart(ctx, kind):
    def write(values, mode):
        rows = ctx.sql(f"select id, a::text a, b::text b from (values {values}) t(id, a, b)")
        getattr(rows, f"write_{kind}")("t", partition_by=["a", "b"], mode=mode)

    def stored(location="t"):
        return getattr(ctx, f"read_{kind}")(location).sort("id").collect().rows()

    write("(1, '', ''), (2, '', null), (3, null, ''), (4, null, null)", "error")
    default = "t/a=__HIVE_DEFAULT_PARTITION__/b=__HIVE_DEFAULT_PARTITION__"
    assert len(os.listdir(default)) == 4
    write("(5, '', null)", "overwrite_partitions")
    write("(6, null, null)", "overwrite_partitions")
    assert (
        stored() == stored(default) == [(1, "", ""), (3, None, ""), (5, "", None), (6, None, None)]
    )


def test_a_folder_of_the_first_release(ctx):
    """It escaped all but letters, digits and -_. and had no digest in the files' names."""
    keys = pa.schema({"the town": pa.string(), "at": pa.timestamp("us")})
    recorded = {"tammar.partition_schema": base64.b64encode(keys.serialize().to_pybytes())}
    towns = {"M%C3%BCnchen": "München", "": "", "__HIVE_DEFAULT_PARTITION__": None, "007": "007"}
    for number, town in enumerate(towns):
        folder = Path(f"t/the%20town={town}/at=2024-01-02%2003%3A04%3A05")
        folder.mkdir(parents=True)
        name = f"part-1798761600000000-123456789-000000-{number:06}.parquet"
        pq.write_table(pa.table({"id": [number]}, metadata=recorded), folder / name)
    moment = datetime(2024, 1, 2, 3, 4, 5)

    def write(first, values, mode):
        columns = {"id": range(first, first + len(values)), "the town": values}
        rows = pa.table({**columns, "at": [moment] * len(values)})
        ctx.from_arrow(rows).write_parquet("t", partition_by=keys.names, mode=mode)

    def stored():
        rows = ctx.read_parquet("t").sort("id").collect().rows()
        assert {row[2] for row in rows} == {moment}
        return {row[0]: row[1] for row in rows}

    old = dict(enumerate(towns.values()))
    assert stored() == old
    write(4, ["München", ""], "append")
    assert stored() == {**old, 4: "München", 5: ""}
    write(6, ["München", ""], "overwrite_partitions")
    assert stored() == {2: None, 3: "007", 6: "München", 7: ""}
    assert not Path("t/the%20town=").exists()


@pytest.mark.parametrize(
    "value",
    [
        "'00000000-0000-0000-0000-00000000000a'::uuid",
        "'[1]'::json",
        "7::hugeint",
        "interval 3 hour",
    ],
)
def test_partitions_of_any_type_are_appended_to_and_replaced(ctx, value):
    rows = ctx.sql(f"select {value} x, {value} p")
    for mode, count in ("error", 1), ("append", 2), ("overwrite_partitions", 1):
        rows.write_parquet("t", partition_by="P", mode=mode)
        assert ctx.read_parquet("t").collect().rows() == rows.collect().rows() * count


def test_a_number_does_not_replace_a_partition_of_text(ctx):
    ctx.sql("select 1 id, '007' p").write_parquet("t", partition_by="p")
    with pytest.raises(tammar.FileError, match="'p' is VARCHAR, not INTEGER"):
        ctx.sql("select 2 id, 7 p").write_parquet(
            "t", partition_by="p", mode="overwrite_partitions"
        )


def test_an_append_to_one_partition_must_fit_the_table(ctx):
    numbers(ctx, 0, 2).write_parquet("t", partition_by="p")
    with pytest.raises(tammar.FileError, match="'id' is BIGINT, not VARCHAR"):
        ctx.sql("select 'x' id").write_parquet("t/p=2", mode="append")
    ctx.sql("select 2 id").write_parquet("t/p=2", mode="append")
    assert read(ctx, "t") == [0, 1, 2]
    for name, value in ("a", "1"), ("b", "'x'"):
        ctx.sql(f"select {value} id").write_parquet(f"all/table={name}", mode="append")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("2,5", "1.125", "a decimal comma"), ("25/12/2020", "date '2021-01-02'", "not ISO's")],
)
def test_added_csv_spells_values_as_the_old_does(ctx, old, new, message):
    rows = ctx.sql(f"select 2 id, {new} v")
    put("t/a.csv", f"id;v\n1;{old}\n".encode())
    with pytest.raises(tammar.FileError, match=message):
        rows.write_csv("t", sep=";", mode="append")
    ctx.read_csv("t").write_csv("t/a.csv", sep=";", mode="overwrite")
    rows.write_csv("t", sep=";", mode="append")
    assert str(ctx.read_csv("t").sort("id").collect()["v"][1]) in new


def test_a_partitions_type_may_widen(ctx):
    for value in date(2024, 1, 1), datetime(2024, 1, 2, 3):
        rows = ctx.from_arrow(pa.table({"id": [1], "p": [value]}))
        rows.write_parquet("t", partition_by="p", mode="append")
    found = ctx.read_parquet("t").collect()["p"].to_list()
    assert found == [datetime(2024, 1, 1), datetime(2024, 1, 2, 3)]


@pytest.mark.parametrize("name", ["t.xlsx", "t.AVRO", "t.orc.gz", "t.csv.bz2", "t.zip"])
def test_another_formats_ending_is_refused(ctx, name):
    for write in numbers(ctx, 0, 1).write_csv, numbers(ctx, 0, 1).write_parquet:
        with pytest.raises(tammar.QueryError, match="give it another ending"):
            write(name)
    with pytest.raises(tammar.QueryError, match=r"FORMAT|not supported|does not fit"):
        ctx.sql(f"copy (select 1 id) to '{name}'")
    assert tree() == {}


def test_a_format_can_be_given_for_any_name(ctx):
    with pytest.raises(tammar.QueryError, match="give FORMAT"):
        ctx.sql("copy (select 1 id) to 'a.foo'")
    for target in "'a.foo' (format csv)", "'a.psv' (delimiter '|')", "'a.txt'", "'2024.01'", "'a'":
        ctx.sql(f"copy (select 1 id) to {target}")
    assert set(tree().values()) == {b"id\n1\n"}
    for folder in "out.v2", "out.xlsx/":
        assert names(numbers(ctx, 0, 1).write_csv(folder))[0].startswith(folder)
