import datetime as dt
import gzip
import json
import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

import tammar

RECORDS = [{"id": 1, "name": 'a "b"\n}{ é😀', "tags": [1.5]}, {"id": 2, "name": None, "tags": []}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture
def read(ctx, tmp_path):
    """Reads text or bytes as a file, on one thread so that the rows keep their order."""
    ctx.set_config("threads", 1)

    def read(content, name="t.json", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ctx.read_json(tmp_path / name, **options).to_arrow()

    return read


def column(*values):
    return "".join(f'{{"v": {value}}}\n' for value in values)


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES[:-1],
        "\ufeff" + LINES,
        *(LINES.replace("\n", end) for end in ["\r\n", "\r", "\n\n", " ", ""]),
        json.dumps(RECORDS, ensure_ascii=False, separators=(",", ":")),
        "\n " + json.dumps(RECORDS, indent="\t"),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
)
def test_ways_to_save_one_table_at_any_stride(read, text):
    for stride in (1, 2, 5, 40, None):
        assert read(text, stride=stride).to_pylist() == RECORDS


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (["1", "null", str(-(2**63))], pa.int64(), [1, None, -(2**63)]),
        (["1", "2.5e0", "-Infinity"], pa.float64(), [1, 2.5, float("-inf")]),
        (["true", "false"], pa.bool_(), [True, False]),
        (['"1"', '"true"', '""', '"null"'], pa.string(), ["1", "true", "", "null"]),
        (['"2024-02-29"'], pa.date32(), [dt.date(2024, 2, 29)]),
        (['"01/02/2024"'], pa.string(), ["01/02/2024"]),
        (
            ['"2024-01-02T03:00:00Z"'],
            pa.timestamp("us", "UTC"),
            [dt.datetime(2024, 1, 2, 3, tzinfo=dt.UTC)],
        ),
        (["1", '"a"', "[2, 3]"], pa.string(), ["1", "a", "[2, 3]"]),
        (["70000000000000000001"], pa.string(), ["70000000000000000001"]),
        (["null", "{}"], pa.null(), [None, None]),
        (["[]", "[null]"], pa.list_(pa.null()), [[], [None]]),
        (["[[1], null]", "[[]]"], pa.list_(pa.list_(pa.int64())), [[[1], None], [[]]]),
        (
            ['{"a": 1}', "null", '{"b": "x"}'],
            pa.struct({"a": pa.int64(), "b": pa.string()}),
            [{"a": 1, "b": None}, None, {"a": None, "b": "x"}],
        ),
    ],
)
def test_inferred_types(read, values, kind, expected):
    result = read(column(*values))["v"]
    assert (result.type, result.to_pylist()) == (kind, expected)


@pytest.mark.parametrize(
    ("kind", "good", "value", "bad"),
    [
        (pa.int8(), '"7"', 7, "128"),
        (pa.int64(), "1e2", 100, "2.5"),
        (pa.decimal128(20, 2), "90071992547409931.25", Decimal("90071992547409931.25"), "0.001"),
        (pa.date32(), '"2024-01-02"', dt.date(2024, 1, 2), '"soon"'),
        (pa.list_(pa.int8()), "[1, null]", [1, None], "1"),
        (pa.list_(pa.int8(), 2), "[1, 2]", [1, 2], "[1]"),
        (pa.struct({"a": pa.int8()}), '{"a": 1, "b": 2}', {"a": 1}, "[]"),
        (pa.map_(pa.string(), pa.int8()), '{"a": 1, "b": 2}', [("a", 1), ("b", 2)], "[]"),
    ],
)
def test_given_types_never_round(read, kind, good, value, bad):
    result = read(column(good, "null"), schema={"v": kind})["v"]
    assert (result.type, result.to_pylist()) == (kind, [value, None])
    with pytest.raises(tammar.DataError, match=r"t\.json', line 2, column 'v'"):
        read(column(good, bad), schema={"v": kind})


def test_the_type_json_takes_values_as_they_are_written(ctx, tmp_path):
    values = ['"a\\n"', '"1"', "1", '{"b": [1]}']
    (tmp_path / "t.json").write_text(column(*values))
    query = f"select v::varchar from read_json('{tmp_path}/t.json', columns = {{'v': 'JSON'}})"
    assert ctx.sql(query).collect().to_series().to_list() == values


def test_a_schema_picks_keys(read):
    schema = pa.schema({"absent": pa.bool_(), "id": pa.int16()})
    assert read(LINES, schema=schema) == pa.table([[None, None], [1, 2]], schema=schema)
    assert read("", schema=schema) == read("[]", schema=schema) == schema.empty_table()


@pytest.mark.parametrize("framing", ["lines", "array"])
def test_random_records_equal_duckdbs_reading(ctx, tmp_path, framing):
    r = random.Random(1)

    def record(number):
        text = "".join(r.choices('ab"\\/\n\t\0é😀{[,', k=r.randrange(30)))
        fields = [("x", r.random() * 1e9), ("s", text), ("in", {"l": [text, None], "n": number})]
        return dict([("id", number), *r.sample(fields, r.randint(0, 3))])

    texts = [json.dumps(record(n), ensure_ascii=n % 2 == 0) for n in range(6000)]
    path = tmp_path / "t.json"
    path.write_text("\n".join(texts) if framing == "lines" else f"[{','.join(texts)}]", "utf-8")
    expected = duckdb.sql(f"from '{path}' order by id").to_arrow_table().to_pylist()
    for stride in (333, None):
        assert ctx.read_json(path, stride=stride).sort("id").to_arrow().to_pylist() == expected


@pytest.mark.parametrize("order", [1, -1])
def test_files_with_differing_keys(each_ctx, tmp_path, order):
    paths = [tmp_path / "a.jsonl", tmp_path / "b.json"]
    paths[0].write_text('{"id": 1, "v": 10}')
    paths[1].write_text('[{"w": "x", "v": 2.5, "id": 2}]')
    stream = each_ctx.read_json(paths[::order]).select(["id", "v", "w"])
    assert stream.sort("id").collect().rows() == [(1, 10.0, None), (2, 2.5, "x")]


def test_every_compressed_member_is_read(read):
    members = gzip.compress(column(10).encode()) + gzip.compress(column(20, 30).encode())
    assert read(members, "t.json.gz")["v"].to_pylist() == [10, 20, 30]


def test_the_sample_reaches_the_end(read):
    assert sum(read(column(1) * 150_000 + column(2.5))["v"].to_pylist()) == 150002.5
    assert read(column("null") * 150_000 + column(7))["v"].drop_null().to_pylist() == [7]


@pytest.mark.parametrize(
    ("usual", "late", "expected"),
    [
        ({"v": 1}, {"w": [{"x": 2}]}, {"v": None, "w": [{"x": 2}]}),
        ({"v": {"a": 1}}, {"v": {"b": True}}, {"v": {"a": None, "b": True}}),
        ({"v": []}, {"v": [3]}, {"v": [3]}),
        ({"v": None}, {"v": 7}, {"v": 7}),
        ({"v": 1}, {"v": 2.5}, {"v": 2.5}),
        ({"v": 1}, {"v": "1"}, {"v": "1"}),
        ({"v": 2**63 - 1}, {"v": 2**63}, {"v": str(2**63)}),
        ({"v": 1}, {"v": 2**63}, {"v": 2**63}),
        ({"v": {}}, {"v": {"a": 1}}, {"v": {"a": 1}}),
        ({"v": 0.5}, {"v": 2**53 + 1}, {"v": 2**53 + 1}),
        ({"v": "2024-01-02"}, {"v": "2024-02-30"}, {"v": "2024-02-30"}),
    ],
)
@pytest.mark.parametrize("name", ["lines.json", "lines.json.gz", "array.json"])
def test_what_first_appears_far_from_any_sample(read, usual, late, expected, name):
    before = 400_000 // len(json.dumps(usual)) if name == "lines.json" else 150_000
    records = [json.dumps(usual)] * before + [json.dumps(late)] + [json.dumps(usual)] * 200_000
    text = "[" + ",".join(records) + "]" if name == "array.json" else "\n".join(records)
    table = read(gzip.compress(text.encode(), 1) if name.endswith(".gz") else text, name)
    assert (len(table), table.slice(before, 1).to_pylist()) == (len(records), [expected])


@pytest.mark.parametrize("on_bad_rows", ["error", "reject"])
def test_a_value_past_the_sample_size_is_named_and_never_rejected(read, on_bad_rows):
    text = column(1) * 50_000 + column(2.5) + column(1) * 300_000
    with pytest.raises(tammar.DataError, match=r"line 50001, column 'v': '2\.5'.*sample_size"):
        read(text, sample_size=10, on_bad_rows=on_bad_rows)


@pytest.mark.parametrize("schema", [None, {"day": pa.date32(), "at": pa.timestamp("us")}])
def test_given_formats(read, schema):
    formats = {"date_format": "%d/%m/%Y", "timestampformat": "%Y%m%d %H%M"}
    table = read('{"day": "01/02/2024", "at": "20240102 0304"}', schema=schema, **formats)
    assert table.to_pylist() == [{"day": dt.date(2024, 2, 1), "at": dt.datetime(2024, 1, 2, 3, 4)}]


@pytest.mark.parametrize(
    "line",
    [
        *(column(value) for value in ["", "1,", "01", "1.", "tru", "'a'", "[1,]", "[1}", '"a']),
        *(column(f'"{text}"') for text in [r"\x", r"\u12", r"\ud83d"]),
        '{"v": 1',
        "{v: 1}",
        '{"v": 1, "v": 2}',
        "7",
        "[1]",
    ],
)
def test_bad_json_is_named(read, line):
    with pytest.raises(tammar.DataError, match=r"t\.json', line 3\b"):
        read(column(1, 2) + line)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"v": 1}', "ends before"),
        ('[{"v": 1} {"v": 2}]', "expected ','"),
        ('[{"v": 1}] x', "text follows"),
        (b'{"v": "caf\xe9"}', "UTF-8"),
        (LINES.encode("utf-16"), "UTF-8"),
        ("", "is empty"),
    ],
)
def test_bad_files_are_named(read, text, message):
    with pytest.raises(tammar.DataError, match=rf"t\.json'.*{message}"):
        read(text)


def test_limits(read):
    deepest = "[" * 59 + "1" + "]" * 59
    assert read(column(deepest))["v"].to_pylist() == [json.loads(deepest)]
    with pytest.raises(tammar.ResourceError, match=r"line 1.*60"):
        read(column("[" * 100_000))
    many_keys = json.dumps(dict.fromkeys(range(2001), 1))
    with pytest.raises(tammar.ResourceError, match="2000 different keys"):
        read(many_keys)
    assert read(column(many_keys))["v"].to_pylist() == [many_keys]


def test_changed_bytes_give_what_python_reads_or_an_error(read):
    r = random.Random(1)
    errors = []
    for _ in range(500):
        damaged = bytearray(json.dumps(RECORDS).encode())
        damaged[r.randrange(len(damaged))] = r.choice(b'"\\,:{}[]\xff 1e-')
        try:
            table = read(damaged, schema={"name": pa.string()})
        except tammar.DataError as error:
            errors.append(str(error))
        else:
            assert table["name"].to_pylist() == [row.get("name") for row in json.loads(damaged)]
    assert 10 < len(errors) < 490
    assert [error for error in errors if "t.json" not in error] == []


@pytest.mark.parametrize("before", [1, 60_000])
def test_a_long_amount_keeps_its_digits(read, before):
    values = ["1.5"] * before + ["1234567890123456.78"] + ["0.125"] * 4 * before
    assert read(column(*values))["v"].to_pylist() == list(map(Decimal, values))
    assert read(column("0.10000000000000001"))["v"].to_pylist() == [0.1]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("[[1, 2], [3], null]", {}),
        ("[null, 1.5, 2]", {}),
        ('"a"\n"b"\n', {}),
        ('[{"a": 1}]\n[{"a": 2}, null]\n', {}),
        ("[[1, 2], [3]]", {"format": "newline_delimited"}),
        ('{"a": 1}\nnull\n', {"records": "false"}),
        *(('{"a":{"b":{"c":1}},"l":[[1]]}', {"maximum_depth": depth}) for depth in range(4)),
    ],
)
def test_rows_that_are_no_objects_are_one_column(read, tmp_path, text, options):
    table = read(text, **options)
    expected = duckdb.read_json(str(tmp_path / "t.json"), **options).to_arrow_table()
    assert table.to_pylist() == expected.to_pylist()


def test_a_schema_names_the_one_column(read):
    assert read("[1, 2]", schema={"n": pa.int8()}) == pa.table({"n": pa.array([1, 2], pa.int8())})
    with pytest.raises(tammar.QueryError, match="one column"):
        read("[1, 2]", schema={"n": pa.int8(), "m": pa.int8()}, records=False)
    with pytest.raises(tammar.DataError, match="no JSON array"):
        read(LINES, format="array")
