"""on_bad_rows="reject" sets rows aside, and rejected_rows lists them."""

import datetime as dt
import gzip
import json
import random

import polars as pl
import pyarrow as pa
import pytest

import tammar

TYPES = {"id": pa.int64(), "v": pa.float64(), "note": pa.string()}
BAD_CSV = {
    b"7": "expected 3 fields.*found 1",
    b"7,1,a,b": "expected 3 fields.*found 4",
    b"x,1,a": "column 'id': 'x'",
    b'7,y,"two\nlines"': "column 'v': 'y'",
    b"7.5,y,a": r"column 'id': '7\.5'",
    b'7,"1"2,"a,\n"': "text follows a closing quote",
    b'7,1,"a "b" c"': "text follows a closing quote",
    b"7,1,caf\xe9": "not valid UTF-8",
}
BAD_JSON = {
    b'{"id": 7,': "expected a key.*line break",
    b'{"id":': "expected a value",
    b'{"note": "a': "closing quote",
    b'{"id": 7} x': "expected a value",
    b"[7]": "must be a JSON object",
    b'{"id": 7.5}': r"column 'id': '7\.5'",
    b'{"v": [1]}': "column 'v'",
    b'{"id": 7, "id": 8}': "occurs twice",
    b'{"note": "\\x"}': "bad escape",
    b'{"note": "caf\xe9"}': "not valid UTF-8",
}


def untidy(kind, seed, count):
    """A file's bytes, the ids of its good rows, and the line and text of each bad one."""
    r = random.Random(seed)
    lines, ids, bad = [b"id,v,note"] if kind == "csv" else [], [], []
    line = 1 + len(lines)
    for number in range(count):
        if r.random() < 0.2:
            lines.append(r.choice(list(BAD_CSV if kind == "csv" else BAD_JSON)))
            bad.append((line, lines[-1]))
        else:
            note = r.choice(["plain", '"a\n1,2,b"', '"say ""x"""'])
            record = json.dumps({"id": number, "v": 0.5, "note": note})
            lines.append((f"{number},0.5,{note}" if kind == "csv" else record).encode())
            ids.append(number)
        line += 1 + lines[-1].count(b"\n")
    return r.choice([b"\n", b"\r\n"]).join(lines), ids, bad


def read(ctx, path, **options):
    if "csv" in path.name:
        return ctx.read_csv(path, types=TYPES, on_bad_rows="reject", **options)
    return ctx.read_json(path, TYPES, on_bad_rows="reject", **options)


def check(stream, path, ids, bad):
    assert sorted(stream.collect()["id"]) == ids
    assert len(stream.select(["note"]).collect()) == len(ids)
    rejected = stream.rejected_rows().sort("line").collect()
    assert rejected.drop("reason").rows() == [
        (str(path), line, text.decode(errors="replace")) for line, text in bad
    ]
    patterns = [(BAD_CSV | BAD_JSON)[text] for _, text in bad]
    assert rejected["reason"].str.contains(pl.Series(patterns)).all()


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize("seed", range(6))
def test_every_row_is_kept_or_listed_at_any_stride(ctx, tmp_path, kind, seed):
    text, ids, bad = untidy(kind, seed, 80)
    path = tmp_path / f"t.{kind}"
    path.write_bytes(text)
    for stride in (1, 13, 200, None):
        check(read(ctx, path, stride=stride), path, ids, bad)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.json", "t.json.gz"])
def test_files_of_many_blocks_on_workers(cluster_of, tmp_path, name):
    text, ids, bad = untidy(name.split(".")[1], 1, 40_000)
    path = tmp_path / name
    path.write_bytes(gzip.compress(text, 1) if name.endswith(".gz") else text)
    check(read(tammar.Context(cluster_of(2)), path, stride=300_000), path, ids, bad)


@pytest.mark.parametrize(
    ("text", "rows", "lines"),
    [
        ("1\n2,3\n4,5\n6,7\n", [(2, 3), (4, 5), (6, 7)], [1]),
        ("1|2|\n3\n4|5|\n6|7|\n", [(1, 2), (4, 5), (6, 7)], [2]),
        ('a,b\n1,2\n3,"cut', [(1, 2)], [3]),
        ("a,b\n1,2\n\n3,4\nTotal: 2 rows\n", [(1, 2), (3, 4)], [5]),
        ("a,b\n1,2\n", [(1, 2)], []),
    ],
)
def test_bad_rows_do_not_shape_the_layout(ctx, tmp_path, text, rows, lines):
    (tmp_path / "t.tbl").write_text(text)
    stream = ctx.read_csv(tmp_path / "t.tbl", on_bad_rows="reject")
    assert sorted(stream.collect().rows()) == rows
    assert stream.rejected_rows().collect()["line"].to_list() == lines


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        (pa.float64(), ["2,5", "x", "1.234", "1.234,5"], [2.5, 1234, 1234.5]),
        (pa.date32(), ["13/01/2024", "x", "2/1/2024"], [dt.date(2024, 1, 13), dt.date(2024, 1, 2)]),
    ],
)
def test_a_bad_value_does_not_hide_how_the_others_are_spelled(ctx, tmp_path, kind, cells, expected):
    path = tmp_path / "t.csv"
    path.write_text("id;v\n" + "".join(f"1;{cell}\n" for cell in cells))
    stream = ctx.read_csv(path, types={"v": kind}, on_bad_rows="reject")
    assert stream.collect()["v"].to_list() == expected
    with pytest.raises(tammar.DataError, match="line 3, column 'v': 'x'"):
        ctx.read_csv(path, types={"v": kind}).collect()


def test_a_record_of_an_array_that_does_not_fit(ctx, tmp_path):
    (tmp_path / "t.json").write_text('[{"id": 1},\n{\n"id": "x"},\n{"id": 3}]')
    stream = read(ctx, tmp_path / "t.json")
    assert stream.collect()["id"].to_list() == [1, 3]
    assert stream.rejected_rows().select(["line", "text"]).collect().rows() == [
        (2, '{\n"id": "x"}')
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", b'a,b\n1,2\n3,"open\n4,5\n', "line 3: a quote is never closed"),
        ("t.csv", b"a,b\n1,01/02/2024\n", "date_format"),
        ("t.csv", b"caf\xe9,b\n1,2\n", "encoding"),
        ("t.json", b'[{"a": 1},\n{"a": }]', "line 2: invalid JSON"),
        ("t.json", b'{\n"a": 1\n}\n{\n"a"\n}', "line 6: invalid JSON"),
    ],
)
def test_what_is_no_one_rows_fault_stays_an_error(ctx, tmp_path, name, text, message):
    (tmp_path / name).write_bytes(text)
    with pytest.raises(tammar.DataError, match=message):
        getattr(ctx, f"read_{name[2:]}")(tmp_path / name, on_bad_rows="reject").collect()


def test_a_query_lists_each_bad_row_of_its_files_once(each_ctx, tmp_path):
    for year in (1, 2):
        (tmp_path / f"line={year}").mkdir()
        (tmp_path / f"line={year}" / "t.csv").write_text("id,v\n1,2\n" + "3,4\n" * year + "5\n")
    (tmp_path / "u.json").write_text('{"id": 1}\n{"id": 3}\n{')
    csv = f"read_csv('{tmp_path}', on_bad_rows = 'reject')"
    stream = each_ctx.sql(f"""select count(*) from {csv} a join {csv} b using (id, line)
        join read_json('{tmp_path}/u.json', on_bad_rows = 'reject') using (id) where line = 1""")
    assert stream.collect().item() == 2
    assert sorted(stream.rejected_rows().collect()["line"]) == [3, 4, 5]
    listed = each_ctx.sql(f"from read_csv('{tmp_path}', rejected_rows = true) where line = 5")
    assert listed.collect()["file"].to_list() == [f"{tmp_path}/line=2/t.csv"]


def test_misuse_is_named(ctx, tmp_path):
    (tmp_path / "t.csv").write_text("a\n1\n")
    with pytest.raises(tammar.QueryError, match=r"on_bad_rows.*'reject'.*skip"):
        ctx.read_csv(tmp_path / "t.csv", on_bad_rows="skip")
    with pytest.raises(tammar.QueryError, match="on_bad_rows"):
        ctx.read_csv(tmp_path / "t.csv").rejected_rows()
