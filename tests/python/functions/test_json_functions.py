"""The functions of JSON on random documents, against DuckDB."""

import json
import random

import duckdb
import pyarrow as pa
import pytest

import tammar

KEYS = ["a", "b", "c", "0", "a b", 'q"', "é"]
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    -7,
    2**63,
    1.5,
    2.5,
    1e22,
    -(2.0**63),
    2.0**50 + 0.25,
    1e-9,
    "",
    "1",
    "a\n\x01é",
    "x",
]
PATHS = ["$", "$.a", "$.a.b", "$[0]", "$[1].a", "$[#-1]", "$[#]", "$.c[0][0]", "/0", "/a/-", "a b"]


def document(choose, depth=3):
    kind = choose.randrange(5) if depth else 0
    if kind == 0:
        return choose.choice(SCALARS)
    if kind == 1:
        return [document(choose, depth - 1) for _ in range(choose.randrange(4))]
    return {key: document(choose, depth - 1) for key in choose.sample(KEYS, choose.randrange(5))}


@pytest.fixture(scope="module")
def agree():
    choose = random.Random(17)

    def texts(depth):
        values = [document(choose, depth) for _ in range(300)]
        spelled = [json.dumps(it, ensure_ascii=choose.random() < 0.5) for it in values]
        return [None if choose.random() < 0.05 else text for text in spelled]

    paths = choose.choices([*PATHS, None], k=300)
    table = pa.table({"i": range(300), "x": texts(3), "y": texts(3), "z": texts(1), "path": paths})
    ctx, oracle = tammar.Context(), duckdb.connect()
    ctx.register("t", table)
    oracle.register("t", table)

    def agree(query):
        actual, expected = ctx.sql(query).to_arrow(), oracle.sql(query).to_arrow_table()
        assert actual.num_rows == expected.num_rows
        for ours, theirs in zip(actual.columns, expected.columns, strict=True):
            assert ours.to_pylist() == theirs.to_pylist()

    return agree


@pytest.mark.parametrize(
    "expression",
    [
        *(f"{name}(x)" for name in ["json_pretty", "json_normalize", "json_strip_nulls"]),
        "json_structure(x)",
        "json_structure(json_array(x::json, y::json, z::json))",
        *(f"json_{name}(x, path, z)" for name in ["set", "insert", "replace"]),
        "json_remove(x, path)",
        *(f"json_{name}(x, y)" for name in ["merge_patch", "deep_merge", "merge_patch_diff"]),
        *(f"json_{name}(x, y, z)" for name in ["merge_patch", "deep_merge"]),
        "json_contains(x, z)",
        *(
            f"json_{name}(x, {path})"
            for name in ["extract", "extract_string", "value", "exists", "type", "keys"]
            for path in ["path", "['a', '$[0]', '/b/a']", "'$..a'", "'$.**'", "'$.*[*]'"]
        ),
        "json_array_length(x, '$.*')",
        "[x::json, z::json]::varchar",
        "try_cast(x as json[])",
        "(x::json)['0'], (x::json).\"0\", (x::json)[0]",
        "json_array(i, x, x::json, null, i / 8, [i, null], {'k': z::json})",
        "json_object('i', i, 'doc', x::json, coalesce(path, ''), date '2024-02-29')",
        "to_json({'s': z, 'd': (i / 8)::decimal(20, 3), 'm': map([i], [0.1 * i]), 'b': i > 9})",
        "json_extract({'a': [i, 2]}, '$.a[0]')",
        *(
            f"try_cast(x::json as {kind})"
            for kind in [
                "int",
                "double",
                "boolean",
                "varchar[]",
                "json[]",
                "struct(a int, b varchar, c struct(a json))",
                "map(varchar, double)",
            ]
        ),
    ],
)
def test_functions_agree_with_duckdb(agree, expression):
    agree(f"select {expression} from t order by i")


@pytest.mark.parametrize(
    ("expression", "error", "message"),
    [
        ("json_set('{}', '$.*', '1')", tammar.DataError, "wildcard"),
        ("json_set('{}', '$.a', '{')", tammar.DataError, "malformed"),
        ("json_extract('{}', '$.\"\"')", tammar.QueryError, "malformed"),
        ("json_extract('{}', '$..a..a..a')", tammar.QueryError, "at most"),
        ("json_object('a', 1, null::varchar, 2)", tammar.DataError, "cannot be null"),
        ("from_json('1', '[]')", tammar.QueryError, "structure is invalid"),
        ("from_json('1', '\"integr\"')", tammar.QueryError, "integr"),
        ("from_json_strict('{}', '{\"a\": \"int\"}')", tammar.DataError, "key is missing"),
        ("json_group_object(null, 1)", tammar.DataError, "cannot be null"),
        ("json_object(1, 2)", tammar.QueryError, "must be VARCHAR"),
        ('\'{"a": 1, "a": 2}\'::json::map(varchar, int)', tammar.DataError, "occurs twice"),
        ("'{\"a\": 1}'::json::struct(b int)", tammar.DataError, "is no field"),
        ("'\"2.5\"'::json::int", tammar.DataError, "cannot convert"),
    ],
)
def test_errors_name_their_cause(ctx, expression, error, message):
    with pytest.raises(error, match=message):
        ctx.sql(f"select {expression}").to_arrow()


@pytest.mark.parametrize(
    "structure",
    ['"INTEGER"', '"varchar"', '["double"]', '{"a": "int", "b": {"a": "json", "c": ["boolean"]}}'],
)
def test_from_json_agrees_with_duckdb(agree, structure):
    agree(f"select from_json(x, '{structure}') from t order by i")


@pytest.mark.parametrize("call", ["json_each(x)", "json_tree(x)", "json_tree(x, '$.a')"])
def test_walks_agree_with_duckdb(agree, call):
    agree(f"select i, walk.* from t, {call} walk order by i, id")


def test_aggregates_take_an_order(ctx):
    ctx.register("t", pa.table({"k": ["a", "b", "c"], "v": [1, None, 3]}))
    query = """select json_group_array(v order by k desc),
               json_group_object(k, v order by k) filter (k > 'a') from t"""
    assert ctx.sql(query).collect().rows() == [("[3,null,1]", '{"b":null,"c":3}')]


def test_aggregates_agree_with_duckdb(agree):
    agree("""select json_group_array(x::json), json_group_object(i, z),
             json_group_structure(y::json) from t group by i order by i""")
    agree("select json_normalize(json_group_object(i, z::json)) from t group by i % 7 order by 1")
    agree("select json_group_array(i) over (order by i rows 2 preceding) from t order by i")
