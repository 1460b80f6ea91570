import bz2
import csv
import datetime as dt
import gzip
import io
import lzma
import random
from decimal import Decimal
from functools import partial

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar

CLEAN = "id,name,price\n1,tea,2.5\n2,jam,4\n"
UNITS = "name,weight,price\ntext,kg,EUR\ntea,2,2.5\n"
CLEAN_COLUMNS = {"id": [1, 2], "name": ["tea", "jam"], "price": [2.5, 4.0]}


@pytest.fixture
def read(ctx, tmp_path):
    """Reads text or bytes as a file, on one thread so that the rows keep their order."""
    ctx.set_config("threads", 1)

    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ctx.read_csv(tmp_path / name, **options).to_arrow()

    return read


def column(*cells):
    return "id;v\n" + "".join(f"1;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN[:-1],
        "\ufeff" + CLEAN,
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", "\n\n", ",\n", "\n,,\n"]),
        *(CLEAN.replace(",", separator) for separator in ["\t", ";", "|", ", "]),
        CLEAN.replace(",", ";").replace(".", ","),
        "Prices in May\n\n" + CLEAN,
        "Prices in May,,\n" + CLEAN,
        '"id","name","price"\n"1","tea","2.5"\n"2","jam","4"\n',
    ],
)
@pytest.mark.parametrize("stride", [3, None])
def test_ways_to_save_one_table(read, text, stride):
    assert read(text, stride=stride).to_pydict() == CLEAN_COLUMNS


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,a\n2,b\n", {}, {"column0": [1, 2], "column1": ["a", "b"]}),
        ("1,a\n", {"schema": ["x", "y"]}, {"x": [1], "y": ["a"]}),
        ("n,s\n1,a\n", {"schema": ["x", "y"]}, {"x": [1], "y": ["a"]}),
        ("1,2\n", {"schema": {"x": pa.string(), "y": pa.float64()}}, {"x": ["1"], "y": [2.0]}),
        ("a\nb\n", {"has_header": False}, {"column0": ["a", "b"]}),
        ("2023,2024\n1,2\n", {"has_header": True}, {"2023": [1], "2024": [2]}),
        ("a,a,\n1,2,3\n", {}, {"a": [1], "a_1": [2], "column2": [3]}),
        ("a,b\n1,2\nTotal:,2\n", {"on_bad_rows": "reject"}, {"a": [1], "b": [2]}),
        ("a,b\n1,2\nTotal,2\n", {"types": {"a": pa.string()}}, {"a": ["1", "Total"], "b": [2, 2]}),
        (UNITS, {"on_bad_rows": "reject"}, {"name": ["tea"], "weight": [2], "price": [2.5]}),
        (
            UNITS,
            {"types": {"weight": pa.string(), "price": pa.string()}},
            {"name": ["text", "tea"], "weight": ["kg", "2"], "price": ["EUR", "2.5"]},
        ),
        (
            "a,b,c\nx,open,open\ny,1,2\n",
            {},
            {"a": ["x", "y"], "b": ["open", "1"], "c": ["open", "2"]},
        ),
        ("a,b\nA12,XL\n100,38\n", {}, {"a": ["A12", "100"], "b": ["XL", "38"]}),
        ("a,b\nA12,\n100,3\n", {}, {"a": ["A12", "100"], "b": [None, 3]}),
        ("a,b\n1,1\n2,b\n", {}, {"a": [1, 2], "b": ["1", "b"]}),
        ("Id,b\n1,2\n", {"types": {"ID": pa.string()}}, {"Id": ["1"], "b": [2]}),
        (b"a,b\ncaf\xe9,2\n", {"encoding": "latin-1"}, {"a": ["café"], "b": [2]}),
        ("a,b\npartial,1\ntotal,2\n", {}, {"a": ["partial", "total"], "b": [1, 2]}),
        ("a,b\n", {}, {"a": [], "b": []}),
        ("1,\n2,\n", {}, {"column0": [1, 2], "column1": [None, None]}),
        ('"1","2"\n"3","4"\n', {}, {"column0": [1, 3], "column1": [2, 4]}),
        ('a,"x;y;z"\n', {"has_header": False}, {"column0": ["a"], "column1": ["x;y;z"]}),
        ("v\n\\x00é\\x\n", {"types": {"v": pa.binary()}}, {"v": ["\0é\\x".encode()]}),
        ("", {"schema": ["a"]}, {"a": []}),
        ("a:b\n1,5:x\n", {"sep": ":", "types": {"a": pa.string()}}, {"a": ["1,5"], "b": ["x"]}),
        ("a,b\n'x,''y',1\n", {"quote": "'"}, {"a": ["x,'y"], "b": [1]}),
        ('a,b\n"x,1\n', {"quote": None}, {"a": ['"x'], "b": [1]}),
        ('a,b\n5" nail,1\n', {}, {"a": ['5" nail'], "b": [1]}),
        ('x,"y\n1,2\na,b\n3,4\n', {"skip_rows": 2}, {"a": [3], "b": [4]}),
        ("a,b\nNA,NA\n1,x\n", {}, {"a": [None, 1], "b": ["NA", "x"]}),
        ('a,b\n1,""\n2,\n', {}, {"a": [1, 2], "b": ["", None]}),
        ('a,b\n-,\n1,"-"\n', {"null_values": "-"}, {"a": [None, 1], "b": ["", "-"]}),
        ('"a","b"\n"1",""\n', {}, {"a": [1], "b": [None]}),
        ('"a"\n"1"\n"-"\n', {"null_values": "-"}, {"a": [1, None]}),
        ('"a","b"\n"x",""\n', {}, {"a": ["x"], "b": [""]}),
        ("a\n01/02/2024\n", {"date_format": "%d/%m/%Y"}, {"a": [dt.date(2024, 2, 1)]}),
        ("a\n20240201\n", {"date_format": "%Y%m%d"}, {"a": [dt.date(2024, 2, 1)]}),
        ("a;b\n1,234;1.000\n", {"decimal": ","}, {"a": [1.234], "b": [1000]}),
        ("a;b\n1,234;1.000\n", {"decimal": "."}, {"a": [1234], "b": [1.0]}),
        ('a\n"5\\" \\\\ \\d ""x"""\n', {"escape": "\\"}, {"a": ['5" \\ \\d "x"']}),
        ("a,b\nc:\\,1\n", {"escape": "\\"}, {"a": ["c:\\"], "b": [1]}),
        ('# a,"b\na,b\n#\n1,"#"# c\n2,y#,"\n', {"comment": "#"}, {"a": [1, 2], "b": ["#", "y"]}),
        ("a\n#\n1\n", {"comment": "#", "null_values": ""}, {"a": [1]}),
        ("a,b\n1.0,\n", {"all_varchar": True}, {"a": ["1.0"], "b": [None]}),
        ("a,b\n1,2\n", {"all_varchar": True, "types": {"b": pa.int8()}}, {"a": ["1"], "b": [2]}),
        (
            "a;b;c\n1\n2\n3;4\n",
            {"null_padding": True},
            {"a": [1, 2, 3], "b": [None, None, 4], "c": [None] * 3},
        ),
        (
            "a\nx\ny,1\n",
            {"null_padding": True, "has_header": True},
            {"a": ["x", "y"], "column1": [None, 1]},
        ),
        ("1\n2,3\n", {"null_padding": True, "schema": ["a", "b"]}, {"a": [1, 2], "b": [None, 3]}),
        (
            "a,b\n01.02.24 10h30,01/02/2024\n",
            {"timestampformat": "%d.%m.%y %Hh%M", "date_format": "%m/%d/%Y"},
            {"a": [dt.datetime(2024, 2, 1, 10, 30)], "b": [dt.date(2024, 1, 2)]},
        ),
        ('a,b\n"NA",1\n2,NA\n', {}, {"a": ["NA", "2"], "b": [1, None]}),
        ('a,b\n"NA",1\n"2",NA\n', {}, {"a": [None, 2], "b": [1, None]}),
        ("a\n€é\n".encode("cp1252"), {"encoding": "cp1252"}, {"a": ["€é"]}),
        ("a\n€é\n".encode("utf-16"), {"encoding": "utf-16"}, {"a": ["€é"]}),
    ],
)
def test_options(read, text, options, expected):
    assert read(text, **options).to_pydict() == expected


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["-1", " 2 ", "", str(2**63 - 1)], pa.int64(), [-1, 2, None, 2**63 - 1]),
        (["1", "-2.5e3", ".5", "inf"], pa.float64(), [1, -2500, 0.5, float("inf")]),
        (["1,234.5", "\N{MINUS SIGN}2"], pa.float64(), [1234.5, -2]),
        (["1.234,5", "2"], pa.float64(), [1234.5, 2]),
        (["true", "FALSE"], pa.bool_(), [True, False]),
        (["2024-02-29", "null"], pa.date32(), [dt.date(2024, 2, 29), None]),
        (["13/01/2024", "2/1/2024"], pa.date32(), [dt.date(2024, 1, 13), dt.date(2024, 1, 2)]),
        (["01/13/2024", "2/1/2024"], pa.date32(), [dt.date(2024, 1, 13), dt.date(2024, 2, 1)]),
        (["10:30", "1:02:03 pm"], pa.time64("us"), [dt.time(10, 30), dt.time(13, 2, 3)]),
        (
            ["2024-01-02", "2024-01-02T03:04:05.5"],
            pa.timestamp("us"),
            [dt.datetime(2024, 1, 2), dt.datetime(2024, 1, 2, 3, 4, 5, 500000)],
        ),
        (
            ["2024-01-02 03:00:00+02:00"],
            pa.timestamp("us", "UTC"),
            [dt.datetime(2024, 1, 2, 1, tzinfo=dt.UTC)],
        ),
        (["", ""], pa.string(), [None, None]),
    ],
)
def test_inferred_types(read, cells, kind, expected):
    values = read(column(*cells))["v"]
    assert (values.type, values.to_pylist()) == (kind, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7"],
        ["+4930123", "+4930124"],
        ["70000000000000000001", "70000000000000000002"],
        ["1" * 39, "2"],
        ["101,102,103", "104,105,106"],
        ["555 123 456", "555 987 654"],
        ["192.168.100.200", "10.100.200.100"],
        ["1.2.10", "1.3.11"],
        ["9:00-17:00", "8:30-12:00"],
        ["2024-01-02 10:00 maybe", "2024-01-02 11:00 sure"],
        ["0x1F", "1_000"],
        ["2023-02-29", "2023-02-28"],
        ["2024-01-02 24:00:00", "2024-01-02 23:00:00"],
        ["1", "true"],
        ["(1)", "2-"],
    ],
)
def test_what_a_type_would_change_stays_text(read, cells):
    assert read(column(*cells))["v"].to_pylist() == cells


@pytest.mark.parametrize(
    ("kind", "good", "value", "bad"),
    [
        (pa.int8(), "+007", 7, "128"),
        (pa.int64(), "12.0", 12, "12.5"),
        (pa.int64(), "(12)", -12, "(-12)"),
        (pa.float64(), "1.5-", -1.5, "-"),
        (pa.uint64(), str(2**64 - 1), 2**64 - 1, "-1"),
        (pa.float32(), "0.25", 0.25, "1e39"),
        (pa.decimal128(5, 2), "-999.9", Decimal("-999.90"), "0.001"),
        (pa.decimal128(38, 2), "1e30", Decimal(10**30), "1e36"),
        (pa.bool_(), "yes", True, "2"),
        (pa.date32(), "2024-01-02 00:00:00", dt.date(2024, 1, 2), "2024-01-02 00:00:01"),
        (pa.timestamp("s"), "1969-12-31 23:59", dt.datetime(1969, 12, 31, 23, 59), "noon"),
    ],
)
def test_given_types_never_round(read, kind, good, value, bad):
    values = read(column(good), types={"v": kind})["v"]
    assert (values.type, values.to_pylist()) == (kind, [value])
    with pytest.raises(tammar.DataError, match=r"t\.csv', line 3, column 'v'"):
        read(column(good, bad), types={"v": kind})


def test_numbers_and_moments_are_those_that_python_reads(read):
    r = random.Random(1)
    rows = [
        (
            r.randrange(-(2**63), 2**63) >> r.randrange(64),
            r.uniform(-1, 1) * 10.0 ** r.randint(-20, 20),
            round(r.uniform(-1, 1) * 10 ** r.randrange(9), r.randrange(9)),
            dt.date.fromordinal(r.randint(1, 3_652_059)),
            dt.datetime(1900, 1, 1) + dt.timedelta(0, r.randrange(2**33), r.choice([0, 120, 5000])),
        )
        for _ in range(5000)
    ]
    table = read("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert list(zip(*table.to_pydict().values(), strict=True)) == rows


def test_a_quoted_line_break_is_no_row_at_any_stride(each_ctx, tmp_path):
    text = 'id,note\n1,"a\n9,b"\n2,c\n'
    (tmp_path / "t.csv").write_text(text)
    for stride in range(1, len(text)):
        rows = each_ctx.read_csv(tmp_path / "t.csv", stride=stride).collect().rows()
        assert sorted(rows) == [(1, "a\n9,b"), (2, "c")]


@pytest.mark.parametrize("seed", range(12))
def test_random_quoting_at_tiny_strides(ctx, tmp_path, seed):
    r = random.Random(seed)
    pieces = ['"', '""', ",", "\n", "\r\n", "\r", "é", "7,x", "plain text " * 7]
    rows = [
        (row, *("".join(r.choices(pieces, k=r.randint(1, 4))) for _ in "ab")) for row in range(60)
    ]
    text = io.StringIO()
    quoting = r.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, quoting=quoting).writerows([("id", "a", "b"), *rows])
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode())
    ctx.set_config("threads", 3)
    for stride in (1, 7, 64, 1000, None):
        stream = ctx.read_csv(tmp_path / "t.csv", stride=stride)
        assert sorted(stream.collect().rows()) == rows
        assert sorted(stream.select(["id"]).collect()["id"]) == list(range(60))


@pytest.mark.parametrize("seed", range(6))
def test_escapes_and_comments_at_tiny_strides(ctx, tmp_path, seed):
    r = random.Random(seed)
    pieces = ['"', "\\", ",", "\n", "#", "7,x", ',"']
    rows = [(row, "".join(r.choices(pieces, k=r.randint(1, 4)))) for row in range(60)]
    text = "id,a\n"
    for row, value in rows:
        escaped = value.replace("\\", "\\\\").replace('"', '\\"')
        text += f'{row},"{escaped}"' + r.choice(["", "", '#,"', '\n#,"x']) + "\n"
    (tmp_path / "t.csv").write_text(text)
    for stride in (1, 7, 64, None):
        stream = ctx.read_csv(tmp_path / "t.csv", stride=stride, escape="\\", comment="#")
        assert sorted(stream.collect().rows()) == rows


def test_a_file_of_many_blocks_equals_duckdbs_reading(ctx, tmp_path):
    path = tmp_path / "t.csv"
    duckdb.sql(f"""copy (select i, i / 7 as x, date '2000-01-01' + (i % 999)::int as day,
        case when i % 5 > 0 then repeat('a,"\n', i % 4 + 1) end as s from range(60000) r(i))
        to '{path}'""")
    expected = duckdb.sql(f"from '{path}' where i % 3 = 0 order by i").fetchall()
    stream = ctx.read_csv(path, stride=700_000).filter_sql("i % 3 = 0")
    assert stream.sort("i").collect().rows() == expected


def test_a_late_fraction_is_not_rounded(read):
    assert sum(read("v\n" + "1\n" * 50_000 + "2.5\n")["v"].to_pylist()) == 50002.5


def test_a_column_that_starts_empty(read):
    assert read("id,v\n" + "1,\n" * 300_000 + "2,7\n")["v"].drop_null().to_pylist() == [7]


@pytest.mark.parametrize(
    ("ending", "codec"),
    [("gz", "gzip"), ("zst", "zstd"), ("bz2", "bz2"), ("lz4", "lz4"), ("br", "brotli")],
)
def test_every_compressed_member_is_read(read, ending, codec):
    compress = bz2.compress if codec == "bz2" else partial(pa.compress, codec=codec, asbytes=True)
    members = [compress(text) for text in (b"v\n10\n", b"20\n30\n")]
    assert read(b"".join(members), f"t.csv.{ending}")["v"].to_pylist() == [10, 20, 30]


def test_a_compression_that_is_not_read_is_named(ctx, tmp_path):
    (tmp_path / "1.csv").write_text(CLEAN)
    (tmp_path / "2.csv.xz").write_bytes(lzma.compress(CLEAN.encode()))
    with pytest.raises(tammar.FileError, match=r"2\.csv\.xz'.*compression"):
        ctx.read_csv(tmp_path)


def test_a_cut_gzip_file_is_named(read):
    with pytest.raises(tammar.DataError, match=r"t\.csv\.gz"):
        read(gzip.compress(CLEAN.encode())[:-12], "t.csv.gz")


@pytest.mark.parametrize("order", [1, -1])
def test_files_with_differing_columns(each_ctx, tmp_path, order):
    files = {"a.csv": "id,v\n1,10\n", "b.csv": "w;v;id\nx;2.5;2\n", "empty.csv": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    stream = each_ctx.read_csv([tmp_path / name for name in files][::order])
    rows = stream.select(["id", "v", "w"]).sort("id").collect().rows()
    assert rows == [(1, 10.0, None), (2, 2.5, "x")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "3,oil\n", "line 4: expected 3 fields.*found 2.*on_bad_rows"),
        (CLEAN + "3,oil,1,2\n", "line 4: expected 3 fields.*found 4.*on_bad_rows"),
        ('a,b\r\n1,"x\r\ny"\r\n2,z\r\n3\r\n', "line 5: expected 2 fields"),
        (CLEAN + '3,"oil,1\n', "line 4: a quote is never closed"),
        (CLEAN + '3,"oil"y,1\n', "line 4: text follows a closing quote"),
        (CLEAN.encode() + b"3,caf\xe9,1\n", "line 4: .*not valid UTF-8; set encoding"),
        (column("01/02/2024"), "line 2, column 'v'.*date_format"),
        (CLEAN + "Total,,6.5\n", "line 4, column 'id'.*row of totals.*on_bad_rows"),
        (UNITS, "line 2, column 'weight': 'kg' .*row of units.*on_bad_rows"),
        ("name,price\n,EUR\ntea,2\n", "line 2, column 'price': 'EUR' .*row of units"),
        (CLEAN + CLEAN, "line 4, column 'id'.*repeated header.*on_bad_rows"),
        (column("1,234"), "line 2, column 'v'.*decimal"),
        ("", "is empty"),
        (b"PAR1\x15\x04\xff", "use read_parquet"),
    ],
)
def test_bad_or_ambiguous_text_is_named(read, text, message):
    with pytest.raises(tammar.DataError, match=rf"t\.csv'.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sep": "ab"}, "sep"),
        ({"types": {"id": pa.int64(), "ID": pa.string()}}, "two types"),
        ({"sep": "\n"}, "separator"),
        ({"sep": '"'}, "quote"),
        ({"decimal": ";"}, "decimal"),
        ({"date_format": "dd/mm"}, "date_format"),
        ({"encoding": "runes"}, "runes"),
        ({"schema": ["a", "a", "b"]}, "'a' is given twice"),
        ({"types": {"prise": pa.int64()}}, "prise.*price"),
        ({"stride": 0}, "stride"),
        ({"sample_size": 0}, "sample_size"),
        ({"comment": '"'}, "comment"),
        ({"escape": ",", "sep": ","}, "escape"),
        ({"timestampformat": "%Q"}, "%Q"),
        ({"filename": "ID"}, "'id' already"),
        ({"delimiter": ","}, "delimiter"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(tammar.QueryError, match=message):
        read(CLEAN, **options)


def test_limits(read):
    with pytest.raises(tammar.ResourceError, match=r"line 2.*32 MiB"):
        read('a\n"' + "x" * 2**25)
    with pytest.raises(tammar.ResourceError, match=r"line 1.*100000 fields"):
        read("a," * 100_001)


def test_changed_bytes_give_valid_rows_or_an_error(read):
    r = random.Random(1)
    original = ("id,note,day\n" + '1.5,"a,""\né",2024-01-02\r\n' * 8).encode()
    errors = []
    for _ in range(400):
        damaged = bytearray(original)
        for _ in range(r.randint(1, 3)):
            damaged[r.randrange(len(damaged))] = r.choice(b'",;\n\r\0\xff 1e-')
        try:
            whole = read(damaged)
        except tammar.DataError as error:
            errors.append(str(error))
        else:
            whole.validate(full=True)
            assert read(damaged, stride=r.randint(1, 30)) == whole
    assert 10 < len(errors) < 390
    assert [error for error in errors if "t.csv" not in error] == []


SPARSE_ROWS = "ann,,\nbob,,\nal,x,n/k\ncy,y,2\n"
SPARSE_HEADER = "id,name,,\n1,ann,,\n2,bob,,\nx,y,z,w\n3,c,4,5\n"


@pytest.mark.parametrize(
    ("text", "options", "first", "expected"),
    [
        (SPARSE_ROWS, {"schema": ["a", "b", "c"]}, "a", ["ann", "bob", "al", "cy"]),
        (SPARSE_ROWS[6:], {"schema": ["a", "b", "c"]}, "a", ["bob", "al", "cy"]),
        (SPARSE_ROWS, {"skip_rows": 2}, "al", ["cy"]),
        (SPARSE_HEADER, {"has_header": True}, "id", ["1", "2", "x", "3"]),
        (SPARSE_HEADER, {"skip_rows": 0}, "id", ["1", "2", "x", "3"]),
        ("Prices,,\nMay,,\n" + CLEAN, {"schema": list(CLEAN_COLUMNS)}, "id", [1, 2]),
        ("Prices,,\nMay 2024,,\n,,\n" + CLEAN, {}, "id", [1, 2]),
        ("Prices,,\n" + CLEAN, {"has_header": True}, "id", [1, 2]),
    ],
)
def test_rows_with_empty_fields_are_no_title(read, text, options, first, expected):
    assert read(text, **options)[first].to_pylist() == expected


@pytest.mark.parametrize(("text", "lines"), [(SPARSE_ROWS, 2), (SPARSE_HEADER, 3)])
def test_what_may_be_a_title_or_rows_is_named(read, text, lines):
    with pytest.raises(tammar.DataError, match=f"line {lines + 1}.*skip_rows to {lines}"):
        read(text)


@pytest.mark.parametrize("spelling", ["%r", "%.17g", "%.16e", "%.18e", "%.25f"])
def test_printed_doubles_stay_doubles(read, spelling):
    r = random.Random(2)
    values = [r.uniform(-1, 1) * 10.0 ** r.randint(-8, 15) for _ in range(3000)] + [2.0**-44]
    cells = [spelling % value for value in values]
    assert read(column(*cells))["v"].to_pylist() == list(map(float, cells))


def test_only_files_like_tpchs_end_in_a_spare_separator(read):
    assert read("1|a|\n2|b|\n", "t.tbl").num_columns == 2
    assert read("1|a|\n2|b|\n", "t.csv").num_columns == 3


@pytest.mark.parametrize("pattern", ["*/*.csv", "**/*.csv", "**", "*/", "[_a]*/t.csv"])
def test_wildcards_leave_out_hidden_folders(ctx, tmp_path, pattern):
    for folder in ("a", "_temporary", ".trash"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "t.csv").write_text(f"folder,n\n{folder},1\n")
    assert ctx.read_csv(f"{tmp_path}/{pattern}").collect().rows() == [("a", 1)]
    assert ctx.read_csv(f"{tmp_path}/_temporary/*.csv").collect().rows() == [("_temporary", 1)]


@pytest.mark.parametrize("pattern", ["", "**/*.csv", "*/t.csv"])
def test_a_folder_that_a_link_also_leads_to_is_read_once(ctx, tmp_path, pattern):
    for folder in ("day=1", "_apart"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "t.csv").write_text("n\n7\n")
    (tmp_path / "current").symlink_to("day=1")
    (tmp_path / "day=2").symlink_to("_apart")
    assert sorted(ctx.read_csv(f"{tmp_path}/{pattern}").collect().rows()) == [(7, 1), (7, 2)]


def test_a_dead_link_is_named(ctx, tmp_path):
    (tmp_path / "t.csv").symlink_to("nowhere")
    with pytest.raises(tammar.FileError, match=r"cannot read .*t\.csv"):
        ctx.sql(f"from '{tmp_path}'")


def test_headers_that_differ_in_letter_case(ctx, tmp_path):
    for number, name in enumerate(["city", "City"]):
        (tmp_path / f"{number}.csv").write_text(f"{name},n\nOslo,{number}\n")
        pq.write_table(pa.table({name: ["Oslo"]}), tmp_path / f"{number}.parquet")
    assert ctx.read_csv(tmp_path).to_arrow().to_pydict() == {"city": ["Oslo"] * 2, "n": [0, 1]}
    with pytest.raises(tammar.DataError, match=r"'City' of .*1\.parquet' is spelled 'city'"):
        ctx.read_parquet(tmp_path)


@pytest.mark.parametrize("pattern", ["", "**/*.csv"])
def test_a_cycle_of_links_is_refused_rather_than_read_many_times(ctx, tmp_path, pattern):
    (tmp_path / "t.csv").write_text(CLEAN)
    (tmp_path / "here").symlink_to(".")
    with pytest.raises(tammar.FileError, match="symbolic links"):
        ctx.read_csv(f"{tmp_path}/{pattern}")
